#include "base/loader/plugins.hpp"

#include "base/loader/call_stack.hpp"
#include "base/sync/spin_lock.hpp"

#include <array>
#include <atomic>
#include <future>
#include <thread>
#include <utility>

namespace quiesce::detail {
namespace {

using namespace std::chrono_literals;

/// Only grows, so that it needs no lock. It has an entry for each library or source file.
/// Every submission from a shared library reads one, so it shares no line with what workers write.
template <class Value> class alignas(cache_line) growing_list {
public:
  template <class... Arguments> Value& add(Arguments&&... arguments) {
    auto* const added = new entry{Value{std::forward<Arguments>(arguments)...}, first_.load()};
    while (!first_.compare_exchange_weak(added->next, added)) {
    }
    return added->value;
  }
  template <class Test> const Value* find(Test test) const noexcept {
    for (const entry* each = first_.load(std::memory_order_acquire); each; each = each->next) {
      if (test(each->value)) return &each->value;
    }
    return nullptr;
  }

private:
  struct entry {
    Value value;
    entry* next;
  };

  std::atomic<entry*> first_{nullptr};
};

struct pin_request {
  address_range memory;
  /// Another thread waits for the loader's lock.
  std::atomic<bool> is_open{true};
};

constinit growing_list<address_range> pinned_ranges;
constinit growing_list<pin_request> pin_requests;
constinit growing_list<std::string> copied_texts;

/// Remembers addresses that are in no library, such as the names of an interpreter's files.
std::atomic<const void*>& heap_slot(const void* address) noexcept {
  static constinit std::array<std::atomic<const void*>, 509> slots{};
  return slots[reinterpret_cast<std::uintptr_t>(address) % slots.size()];
}

/// The library that holds `address`, unless there is nothing to pin.
std::optional<loaded_object> library_to_pin(const void* address) {
  if (is_pinned(address)) return std::nullopt;
  std::optional<loaded_object> library = object_holding(address);
  if (library && !library->path.empty()) return library;
  heap_slot(address).store(address, std::memory_order_relaxed); // A cache.
  return std::nullopt;
}

bool pin(const loaded_object& library, const void* address) {
  // One that `dlopen` does not know by this name is in a namespace of its own, or has gone.
  dlopen(library.path.c_str(), RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
  const std::optional<loaded_object> now = object_holding(address);
  if (!now || now->path != library.path || now->memory != library.memory) return false;
  pinned_ranges.add(library.memory);
  return true;
}

} // namespace

const address_range program_memory = main_program().memory;

bool is_pinned(const void* address) noexcept {
  return program_memory.contains(address) ||
         heap_slot(address).load(std::memory_order_relaxed) == address ||
         pinned_ranges.find([address](address_range each) { return each.contains(address); });
}

address_range plugin_holding(const void* address) {
  return library_to_pin(address).value_or(loaded_object{}).memory;
}

bool pin_library(const void* address) noexcept {
  const std::optional<loaded_object> library = library_to_pin(address);
  return !library || (!called_from_dlclose() && pin(*library, address));
}

bool pin_library_from_worker(const void* address) noexcept {
  const auto covers = [address](const pin_request& each) {
    return each.memory.contains(address) && each.is_open;
  };
  if (pin_requests.find(covers)) return false;
  const std::optional<loaded_object> library = library_to_pin(address);
  if (!library) return true;
  pin_request& request = pin_requests.add(library->memory);
  std::packaged_task<void()> job([&request, library, address] {
    pin(*library, address);
    request.is_open = false;
  });
  const std::future<void> done = job.get_future();
  try {
    std::thread(std::move(job)).detach();
    done.wait_for(100ms);
  } catch (const std::system_error&) {
    request.is_open = false;
  }
  return is_pinned(address);
}

const char* copy_unless_pinned(const char* text) noexcept {
  if (!text || is_pinned(text)) return text;
  const std::string* const known =
      copied_texts.find([text](const std::string& each) { return each == text; });
  if (known) return known->c_str();
  return library_to_pin(text) ? copied_texts.add(text).c_str() : text;
}

} // namespace quiesce::detail
