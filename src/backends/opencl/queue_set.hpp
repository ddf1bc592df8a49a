// The engine's streams as in-order command queues. They belong to the thread that drives the
// device.
//
// OpenCL leaves it undefined to change a buffer in one queue while another uses it, even in another
// range. The engine lets tasks and copies on different parts of one block run side by side, so
// those are ordered here. Uses that the engine has ordered, or has seen finish, cost nothing more.
#pragma once

#include "backends/opencl/buffer_table.hpp"
#include "backends/opencl/lent_thread.hpp"

namespace quiesce::opencl {

class queue_set {
public:
  explicit queue_set(hardware& device) noexcept : device_(device) {}

  /// Made on first use.
  cl_command_queue queue(std::size_t stream);
  void flush(std::size_t stream);
  /// The stream's next event fails if `work` does, which OpenCL does not promise by itself.
  void watch(std::size_t stream, unique_event work);

  /// Makes the stream's next work wait for the conflicting uses of `target`, and notes its own. It
  /// blocks while a conflicting copy has yet to be enqueued.
  void use(std::size_t stream, block& target, bool writes);
  /// What a copy to or from `target` has to wait for.
  command_list before_copy(block& target, bool to_device);

  /// As in `detail::backend`.
  std::unique_ptr<detail::device_event> mark(std::size_t stream);
  void wait(std::size_t stream, detail::device_event& other);
  static double seconds_between(detail::device_event& start, detail::device_event& end);
  void drain() noexcept;

private:
  class point;
  struct stream_state {
    unique_queue queue;
    std::vector<unique_event> watched;
    /// Its uses of buffers are counted; so many are known to have finished.
    std::uint64_t uses = 0;
    std::uint64_t finished = 0;
    /// The uses in other streams that its later work follows.
    use_counts follows{};
  };

  unique_event enqueue_marker(std::size_t stream);
  /// Adds to `known` the uses in streams that the result covers.
  command_list conflicts(block& target, bool writes, use_counts& known);

  hardware& device_;
  std::array<stream_state, detail::stream_count> streams_;
  lent_thread lent_;
};

} // namespace quiesce::opencl
