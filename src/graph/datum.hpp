// What a `data` handle points to. It lives until its last handle and its last use have gone.
#pragma once

#include "graph/access_queue.hpp"
#include "memory/host_memory.hpp"

#include <atomic>
#include <memory>
#include <string>

namespace quiesce::detail {

struct residence;
struct trace_history;

class datum {
public:
  datum(handle<core> runtime, const detail::shape& extent, location where) noexcept
      : owner(std::move(runtime)), shape(extent), ld(extent.rows > 0 ? extent.rows : 1),
        made_at(where) {}
  datum(const datum&) = delete;
  ~datum() {
    if (failure* const cause = poison.load()) release(cause);
  }

  std::size_t bytes() const noexcept { return shape.rows * shape.columns * shape.element_size; }

  /// Its lock also guards `name` and the allocation of `host`.
  access_queue queue;

  // This line is read for every task and hardly ever written.
  alignas(cache_line) const handle<core> owner;
  /// The contents in host memory; null until they are first needed there.
  std::atomic<void*> host{nullptr};
  /// Counted. Only the holder of an exclusive use changes it, as that use ends.
  std::atomic<failure*> poison{nullptr};
  const detail::shape shape;
  /// Set while the devices keep a record of it, so that host tasks have to ask them.
  std::atomic<bool> on_devices{false};
  bool borrowed = false;
  bool writable = true;
  /// These two belong to the runtime's submission lock.
  bool written = false;
  bool loan_ended = false;

  std::size_t ld;
  /// Belongs to the devices' mutex.
  residence* copies = nullptr;
  host_block storage;
  std::atomic<std::size_t> handles{1};
  const location made_at;
  /// For a loan made inside a task, that task's sequence number.
  std::uint64_t made_by = 0;
  std::string name;
  /// Null unless the runtime is traced.
  std::shared_ptr<trace_history> history;
};

/// `data "x"`, or `the data made at solver.cpp:12`. Takes the datum's lock.
std::string describe(datum& subject);

/// Gives the datum host storage if it has none, and returns it. Throws `out_of_memory`.
buffer host_buffer(datum& subject);

/// For the thread that finds it orphaned and unused.
void destroy(datum& subject) noexcept;

} // namespace quiesce::detail
