#include "engine/graph/node_pool.hpp"

#include "base/sync/spin_lock.hpp"

#include <pthread.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <new>
#include <optional>
#include <utility>

namespace quiesce::detail {
namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr bool pooling = false; // A pool would hide a use after free.
#else
constexpr bool pooling = true;
#endif
constexpr std::size_t class_count = largest_pooled / cache_line;
constexpr std::size_t batch = 32;
constexpr std::size_t slab_size = std::size_t{256} * 1024;

constexpr std::size_t class_of(std::size_t size) { return (size - 1) / cache_line; }
constexpr std::size_t size_of(std::size_t size_class) { return (size_class + 1) * cache_line; }

/// Sits at the start of its own memory, which is aligned to its size.
struct alignas(cache_line) slab {
  slab* next = nullptr;
  slab* previous = nullptr;
  /// Blocks that have come back, each holding the address of the next.
  void* returned = nullptr;
  std::size_t fresh_offset = sizeof(slab);
  std::size_t lent = 0;
  bool listed = false;
};

class alignas(cache_line) depot {
public:
  spin_lock lock;

  /// Fills `blocks` with up to a batch, and returns how many.
  std::size_t take(void** blocks, std::size_t size, std::size_t most) {
    const std::lock_guard guard(lock);
    if (loose_count_ >= most) {
      loose_count_ -= most;
      std::copy_n(&loose_[loose_count_], most, blocks);
      return most;
    }
    if (!open_) list(*::new (::operator new(slab_size, std::align_val_t{slab_size})) slab);
    slab& from = *open_;
    std::size_t count = 0;
    for (; count < most && from.returned; ++count) {
      blocks[count] = std::exchange(from.returned, *static_cast<void**>(from.returned));
    }
    for (; count < most && from.fresh_offset + size <= slab_size; ++count) {
      blocks[count] = reinterpret_cast<char*>(&from) + from.fresh_offset;
      from.fresh_offset += size;
    }
    from.lent += count;
    if (!from.returned && from.fresh_offset + size > slab_size) unlist(from);
    return count;
  }

  void give(void* const* blocks, std::size_t count) noexcept {
    const std::lock_guard guard(lock);
    if (loose_count_ + count <= loose_.size()) {
      std::copy_n(blocks, count, loose_.data() + loose_count_);
      loose_count_ += count;
      return;
    }
    for (std::size_t i = 0; i < count; ++i) return_to_slab(blocks[i]);
  }

private:
  void return_to_slab(void* block) noexcept {
    const auto offset = reinterpret_cast<std::uintptr_t>(block) % slab_size;
    slab& home = *reinterpret_cast<slab*>(static_cast<char*>(block) - offset);
    *static_cast<void**>(block) = std::exchange(home.returned, block);
    if (!home.listed) list(home);
    if (--home.lent == 0) {
      unlist(home);
      ::operator delete(&home, std::align_val_t{slab_size});
    }
  }
  void list(slab& entry) noexcept {
    entry.previous = nullptr;
    entry.next = std::exchange(open_, &entry);
    if (entry.next) entry.next->previous = &entry;
    entry.listed = true;
  }
  void unlist(slab& entry) noexcept {
    (entry.previous ? entry.previous->next : open_) = entry.next;
    if (entry.next) entry.next->previous = entry.previous;
    entry.listed = false;
  }

  /// Slabs with a block to give.
  slab* open_ = nullptr;
  /// Free blocks that are passed on without being touched.
  std::size_t loose_count_ = 0;
  std::array<void*, 16384> loose_{};
};

// Constant-initialised and never destroyed, so that events in other globals can end in any order.
constinit std::array<depot, class_count> depots;

[[maybe_unused]] const int fork_handlers = [] {
  const auto unlock_all = [] {
    for (depot& each : depots) each.lock.unlock();
  };
  return pthread_atfork(
      [] {
        for (depot& each : depots) each.lock.lock();
      },
      unlock_all, unlock_all);
}();

struct shelf {
  std::size_t count = 0;
  std::array<void*, 2 * batch> blocks;
};
using cache = std::array<shelf, class_count>;

[[gnu::tls_model("initial-exec")]] constinit thread_local cache* local_cache = nullptr;
[[gnu::tls_model("initial-exec")]] constinit thread_local bool cache_closed = false;

void close_cache(void* opened) noexcept {
  const std::unique_ptr<cache> shelves(static_cast<cache*>(opened));
  local_cache = nullptr;
  cache_closed = true;
  for (std::size_t i = 0; shelf& each : *shelves) depots[i++].give(each.blocks.data(), each.count);
}

/// Null once the thread has begun to end.
[[gnu::noinline]] cache* open_cache() noexcept {
  // A key and not a thread-local with a destructor: registering one of those takes the dynamic
  // loader's lock, which a thread that waits for us inside dlopen or dlclose holds.
  static const std::optional<pthread_key_t> key = [] {
    pthread_key_t made{};
    return pthread_key_create(&made, close_cache) == 0 ? std::optional(made) : std::nullopt;
  }();
  if (cache_closed || !key) return nullptr;
  std::unique_ptr<cache> shelves(new (std::nothrow) cache);
  if (shelves && pthread_setspecific(*key, shelves.get()) == 0) local_cache = shelves.release();
  return local_cache;
}

} // namespace

void* allocate_node(std::size_t size) {
  if (!pooling || size > largest_pooled) return ::operator new(size, std::align_val_t{cache_line});
  const std::size_t size_class = class_of(size);
  cache* const shelves = local_cache ? local_cache : open_cache();
  if (!shelves) {
    void* block = nullptr;
    depots[size_class].take(&block, size_of(size_class), 1);
    return block;
  }
  shelf& from = (*shelves)[size_class];
  if (from.count == 0) {
    from.count = depots[size_class].take(from.blocks.data(), size_of(size_class), batch);
  }
  void* const block = from.blocks[--from.count];
  if (from.count > 1) {
    // The blocks were last written by a worker, on another core.
    const char* const soon = static_cast<char*>(from.blocks[from.count - 2]);
    for (std::size_t offset = 0; offset < size; offset += cache_line) {
      __builtin_prefetch(soon + offset, 1);
    }
  }
  return block;
}

void free_node(void* block, std::size_t size) noexcept {
  if (!pooling || size > largest_pooled)
    return ::operator delete(block, std::align_val_t{cache_line});
  const std::size_t size_class = class_of(size);
  cache* const shelves = local_cache ? local_cache : open_cache();
  if (!shelves) return depots[size_class].give(&block, 1);
  shelf& to = (*shelves)[size_class];
  if (to.count == to.blocks.size()) {
    to.count -= batch;
    depots[size_class].give(&to.blocks[to.count], batch);
  }
  to.blocks[to.count++] = block;
}

} // namespace quiesce::detail
