#include "frontends/c/handles.hpp"

#include <fmt/format.h>
#include <pthread.h>

#include <mutex>
#include <set>

namespace quiesce::c::handle_table {
namespace {

constexpr std::uint32_t no_slot = UINT32_MAX;
constexpr std::array kind_names{"",        "a runtime", "data",    "a hold", "an event",
                                "a group", "a promise", "a graph", "a grid", "a matrix"};

/// Guards the slots that are free, and the lasting names.
constinit std::mutex mutex;
constinit std::uint32_t first_free = no_slot;
constinit std::uint32_t never_used = 0;

[[maybe_unused]] const int fork_handlers =
    pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); }, [] { mutex.unlock(); });

slot& slot_at(std::uint32_t number) noexcept {
  return pages[number >> page_bits].load()[number % (1U << page_bits)];
}

std::uint32_t take_slot() {
  if (first_free != no_slot) return std::exchange(first_free, slot_at(first_free).next_free);
  if (never_used == 1U << number_bits)
    throw out_of_memory(fmt::format("the program has {} handles; destroy some", never_used));
  if (never_used % (1U << page_bits) == 0)
    pages[never_used >> page_bits] = new slot[1U << page_bits]{};
  return never_used++;
}

} // namespace

constinit decltype(pages) pages{};

void refuse(std::uintptr_t handle, handle_kind wanted) {
  const char* const name = kind_names[static_cast<std::size_t>(wanted)];
  if (handle == 0) throw usage_error(fmt::format("the handle that should be {} is null", name));
  const auto number = static_cast<std::uint32_t>(handle % (1U << number_bits));
  const bool is_live = pages[number >> page_bits].load() && slot_at(number).handle == handle;
  throw usage_error(
      fmt::format("the handle that should be {} {}{}", name,
                  is_live ? "is " : "has been destroyed, or was never made",
                  is_live ? kind_names[(handle >> number_bits) % (1U << kind_bits)] : ""));
}

void* insert(void* object, handle_kind kind) {
  const std::lock_guard lock(mutex);
  const std::uint32_t number = take_slot();
  slot& taken = slot_at(number);
  const std::uintptr_t stamp =
      (std::uintptr_t{++taken.generation} << kind_bits) + static_cast<unsigned>(kind);
  taken.object = object;
  taken.is_closing = false;
  taken.handle = (stamp << number_bits) + number;
  return reinterpret_cast<void*>(taken.handle.load()); // NOLINT(performance-no-int-to-ptr)
}

void erase(slot& used) noexcept {
  const std::lock_guard lock(mutex);
  const auto number = static_cast<std::uint32_t>(used.handle.exchange(0) % (1U << number_bits));
  used.object = nullptr;
  used.next_free = std::exchange(first_free, number);
}

} // namespace quiesce::c::handle_table

const char* qs_lasting_name(const char* name, size_t length) try {
  const std::lock_guard lock(quiesce::c::handle_table::mutex);
  static auto* const names = new std::set<std::string, std::less<>>; // Exit's reports need them.
  const std::string_view wanted(name, name ? length : 0);
  const auto known = names->find(wanted);
  return (known != names->end() ? known : names->emplace(wanted).first)->c_str();
} catch (const std::bad_alloc&) {
  return "";
}
