// The copies of other ranks' data that this rank holds, and the budget that they count against.
//
// A slot stands for one piece of one owner. While a task that was admitted needs it, it has room
// set aside; after that its copy stays until a newer version, a lack of room or a hint pushes it
// out.
#pragma once

#include "engine/cluster/comm_context.hpp"

#include <list>

namespace quiesce::detail {

struct remote_input;

struct received_copy {
  handle<datum> contents;
  std::uint64_t version = 0;
  /// Its slot, tasks and transfers.
  std::size_t holders = 0;
  bool cleared = false;
  bool complete = false;
  /// What waits for it to be complete.
  std::vector<remote_input*> inputs;
  std::vector<std::pair<int, control::forward>> forwards;
};

/// Data for what another rank sends. It has no storage yet.
handle<datum> make_received(core& owner, const shape& extent, location where);

class copy_cache {
public:
  using key = std::pair<int, global_region>;

  struct slot {
    key name;
    /// What it is expected to take, and what is set aside for it now.
    std::size_t estimate = 0;
    std::size_t reserved = 0;
    /// The inputs that name it, and those of them that have been admitted.
    std::size_t references = 0;
    std::size_t admitted = 0;
    /// Its copy is worth keeping when no input names it.
    bool wanted = false;
    received_copy* latest = nullptr;
    /// Its place among the idle ones, if it is one.
    std::optional<std::list<slot*>::iterator> idle;
  };

  copy_cache(comm_context& comm, std::size_t budget) noexcept : comm_(comm), budget_(budget) {}
  copy_cache(const copy_cache&) = delete;
  ~copy_cache();

  /// An input's life: it names a slot, is admitted, and is done.
  slot& reference(const key& what, std::size_t estimate, bool wanted);
  /// How much admitting it would add to what cannot be evicted.
  static std::size_t cost_of(const slot& entry) noexcept;
  bool has_room(std::size_t bytes) const noexcept;
  void admit(slot& entry);
  void done(slot& entry);

  /// Null unless that version is here or on its way.
  received_copy* find(const key& what, std::uint64_t version) const noexcept;
  /// Whether `replace` would stay within the budget.
  bool can_replace(const slot& entry, std::size_t bytes) const noexcept;
  /// Storage for a newer version. Throws `out_of_memory`.
  received_copy& replace(slot& entry, std::uint64_t version, const shape& extent, location where);
  void unref(received_copy& copy);
  /// The copies of a datum are not worth keeping beyond the inputs so far.
  void forget(int owner, std::uint64_t id);

  /// The budget counts so many times.
  std::size_t budget_factor = 1;

private:
  void set_idle(slot& entry, bool idle);
  void reserve(slot& entry, std::size_t bytes) noexcept;
  void drop_copy(slot& entry);
  void erase_if_unused(slot& entry);

  comm_context& comm_;
  const std::size_t budget_;
  std::map<key, slot> slots_;
  /// Slots with a copy that no admitted task needs, the longest unused first.
  std::list<slot*> idle_;
  std::size_t held_ = 0;
  std::size_t idle_bytes_ = 0;
  std::size_t reserved_ = 0;
};

} // namespace quiesce::detail
