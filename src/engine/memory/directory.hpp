// Keeps data coherent between the host and the devices, and decides what device memory holds.
//
// It starts no copy itself: it lists the ones it wants, and is told when they end. Storage is only
// ever copied, evicted or freed while no enqueued task writes it, so copies need no ordering with
// kernels. Every member needs the devices' mutex; those that allocate on a device also need to be
// called by that device's driver.
#pragma once

#include "engine/memory/block_pool.hpp"
#include "engine/memory/replica_set.hpp"

#include <quiesce/device.hpp>

#include <deque>
#include <map>
#include <unordered_set>

namespace quiesce::detail {

struct copy_order {
  residence* data;
  coherence::move step;
  transfer what;
  /// Host memory to lock first, unless its size is zero.
  host_block to_pin;
};

struct device_memory {
  explicit device_memory(backend& source) : pool(source) {}

  block_pool pool;
  std::unordered_set<residence*> residents;
  /// The copies that no task has pinned.
  std::map<eviction_key, residence*> evictable;
  /// Bytes that write-backs under way will free.
  std::size_t leaving = 0;
  /// Copies for the driver to start.
  std::vector<copy_order> orders;
  device_usage usage;
  handle<failure> lost;
};

/// What has to be done once the mutex is released.
struct aftermath {
  /// Host tasks and views whose data has arrived.
  ready_list fed;
  std::vector<datum*> unwanted;
  std::vector<handle<failure>> dropped;
};

enum class reservation : std::uint8_t { made, later, no_room };

struct need;

class directory {
public:
  void add_device(backend& source) { devices_.emplace_back(source); }
  device_memory& on(int place) noexcept { return devices_[static_cast<std::size_t>(place - 1)]; }

  /// Whether the data of a ready host task or view is there. If not, the copies are started,
  /// and if it `waits` it is added to `aftermath::fed` later. If the data cannot be had, that
  /// becomes the node's cause.
  bool feed_host(node& subject, bool waits = true) noexcept;

  /// Gives all of a task's data storage on a device, or none of it. Copies next needed before
  /// `spare_before` are not evicted. `later` means that write-backs, or the return of arenas, will
  /// make room.
  reservation reserve(const node& task, int place, std::uint64_t spare_before);
  /// The same for scratch memory.
  reservation reserve(std::size_t bytes, int place, void*& address);
  /// Orders the copies that a task with a reservation needs, and says whether it can be launched.
  bool feed(const node& task, int place);
  /// Whether a copy to the device is under way for the task.
  static bool uploading(const node& task, int place) noexcept;
  /// The task is about to be launched. Fills in a buffer for each use.
  void begin_use(const node& task, int place, buffer* buffers) noexcept;
  /// Ends a reservation, and the use if it had begun.
  void release(const node& task, int place, bool used) noexcept;

  /// Records that a new datum's contents are in the program's memory on its home device.
  void adopt(datum& loan, void* address, std::size_t ld);
  /// The relay follows every use of such a loan, which has ended. All its copies go.
  void disown(const node& relay) noexcept;
  /// The relay's data has been copied back, and no use after it is expected to need it at `place`.
  void evict_after(const node& relay, int place) noexcept;
  /// Evicts every copy that is not pinned, and says whether there was one.
  bool evict_all(int place);
  void finish_copy(const copy_order& order, bool succeeded) noexcept;
  /// The datum has no handle or use left. It goes to `aftermath::unwanted`, now or later.
  void forget(datum& subject) noexcept;
  /// The device is gone, and all its copies under way have been finished as failures.
  void lose(int place, const handle<failure>& cause) noexcept;
  /// The runtime is ending: has loans, or all data, written back, and drops the rest. True when
  /// all are gone.
  bool vacate(int place, bool keep_data) noexcept;

  static bool needs_lost_data(const node& task) noexcept;

  bool has_aftermath() const noexcept {
    return !aftermath_.fed.empty() || !aftermath_.unwanted.empty() || !aftermath_.dropped.empty();
  }
  aftermath take_aftermath() noexcept { return std::exchange(aftermath_, {}); }
  /// The places whose `orders` have grown since the last call, as bits.
  std::uint64_t take_ordered() noexcept { return std::exchange(ordered_, 0); }

private:
  residence& residence_of(datum& subject);
  bool fetch(residence& data, int place);
  bool await_copies(node& view) noexcept;
  reservation gather(std::span<need> needs, int place);
  reservation allocate(std::span<need> needs, int place, std::uint64_t spare_before);
  void attach(datum& subject, int place, const std::shared_ptr<slab>& shared, void* own);
  void leave_slab(slab& shared, datum& whole, int place) noexcept;
  bool drop_if_unwanted(residence& data, int place) noexcept;
  void overwrite(residence& data, int place, mode how) noexcept;
  reservation make_room(int place, std::span<const std::size_t> sizes, std::span<void*> addresses,
                        std::uint64_t spare_before);
  residence* next_victim(int place) noexcept;
  void evict(residence& data, int place);
  void pin(residence& data, int place) noexcept;
  void unpin(residence& data, int place) noexcept;
  void rank(residence& data, int place) noexcept;
  void unrank(residence& data, int place) noexcept;
  void drop(residence& data, int place) noexcept;
  void drop_all_but(residence& data, int place) noexcept;
  void wake_waiting(residence& data) noexcept;
  void tidy(residence& data) noexcept;

  std::deque<device_memory> devices_;
  aftermath aftermath_;
  std::uint64_t ordered_ = 0;
  std::uint64_t clock_ = 0;
};

/// The bytes that a task needs of a device's pool. Without a place, borrowed device memory counts
/// too.
std::size_t footprint(const node& task, int place = host_place) noexcept;

} // namespace quiesce::detail
