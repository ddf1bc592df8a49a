// What the copies of a queue share.
#pragma once

#include "frontends/sycl/async_errors.hpp"
#include "frontends/sycl/native_stream.hpp"
#include "frontends/sycl/usm_users.hpp"

#include <sycl/detail/queue/queue.hpp>

#include <quiesce/runtime.hpp>

namespace sycl::detail {

class modifiable_graph;

class queue_state : public std::enable_shared_from_this<queue_state> {
public:
  queue_state(context in, device on, const async_handler& on_error, const property_list& list,
              location where);
  queue_state(const queue_state&) = delete;
  /// Does not wait: the commands go on.
  ~queue_state();

  [[nodiscard]] std::unique_lock<std::mutex> take_turn() {
    return properties.has(property_kind::in_order) ? std::unique_lock(turn)
                                                   : std::unique_lock<std::mutex>();
  }

  /// Null unless the program has it.
  CUstream_st* exposed_stream() const noexcept { return native ? native->exposed() : nullptr; }

  opencl_queue* exposed_opencl_queue() const noexcept {
    return opencl && opencl->is_exposed() ? opencl.get() : nullptr;
  }

  const location made_at;
  const context owner;
  const device target;
  /// Null on the CPU.
  gpu_device* const gpu;
  const property_values properties;
  /// That of its tasks: -1, 0 or 1.
  const int priority;
  /// Null unless it is CUDA's. Its host tasks share it.
  const std::shared_ptr<native_stream> native;
  /// The same for an OpenCL device.
  const std::shared_ptr<opencl_queue> opencl;
  /// It lives at least until the last command has ended, so commands need not count it.
  const std::shared_ptr<async_errors> errors;
  quiesce::runtime& runtime;
  quiesce::group commands;
  /// Data of no size, which orders the commands. Those of an in-order queue and barriers write it,
  /// and the others read it.
  const quiesce::data<char> order;
  /// Held while submitting to an in-order queue, since a graph's submission is several tasks.
  std::mutex turn;
  /// It outlives the queue while commands are pending.
  const std::shared_ptr<usm_users> users = std::make_shared<usm_users>();
  /// The graph that its commands go to, or null. It is changed under the graphs' lock.
  std::atomic<modifiable_graph*> recording{nullptr};
};

/// Data of no size that may be read at once.
quiesce::data<char> make_empty_datum(quiesce::runtime& runtime, location where);

/// Runs `action` once the commands submitted so far to that GPU have ended; at once if they have.
void after_earlier_commands(const gpu_device& on, std::function<void()> action, const char* name,
                            location where);

/// Called when USM has been allocated. Returns the allocation's number.
std::uint64_t announce_allocation();
/// As `after_earlier_commands`, for those of any queue that may use the block of that allocation.
void after_users_of(std::uint64_t allocation, std::span<const std::byte> block,
                    std::function<void()> action, const char* name, location where);
/// Before an allocation: delays the caller while too many of those blocks have yet to be freed.
void catch_up_with_frees();

} // namespace sycl::detail
