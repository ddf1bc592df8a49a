// What an OpenCL body is given. Including this needs no OpenCL header. docs/opencl.md is its
// manual.
#pragma once

#include <quiesce/access_list.hpp>
#include <quiesce/opencl_kernel.hpp>

#include <functional>

// These are the types behind cl_command_queue, cl_context and cl_device_id.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
struct _cl_command_queue;
struct _cl_context;
struct _cl_device_id;
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace quiesce::opencl {

/// Valid until the body returns. The body enqueues its work on `queue()` and returns without
/// waiting; the task ends when that work has.
class QUIESCE_API context {
public:
  static constexpr device_kind kind = device_kind::opencl;

  context(const context&) = delete;
  context& operator=(const context&) = delete;

  /// An in-order queue, which the runtime flushes.
  virtual _cl_command_queue* queue() const noexcept = 0;
  /// The device and its context, which are the same in every runtime and last as the process does.
  virtual _cl_context* native_context() const noexcept = 0;
  virtual _cl_device_id* native_device() const noexcept = 0;

  /// Enqueues `code`, having built it if this is its first use on the device. An argument is an
  /// `array`, a `matrix`, a `local` or a plain value. Throws `usage_error` if they do not match the
  /// kernel's parameters, and `device_error`, with the compiler's log, if it does not build.
  template <class... Arguments>
  void launch(const kernel& code, const grid& items, const Arguments&... arguments) {
    const std::array<detail::kernel_argument, sizeof...(Arguments)> erased{
        detail::erase_argument(arguments)...};
    enqueue(code, items, erased);
  }

  /// Uninitialised device memory that lasts until the task ends. When the size is known at
  /// submission prefer `quiesce::scratch`, which never has to wait for room.
  template <class T> array<T> scratch(std::size_t size) {
    const position first = locate(allocate(size, sizeof(T)), size);
    return {first.buffer, first.bytes / sizeof(T), size};
  }

  /// One device integer, set to zero, for the enqueued work to leave a status in. If it is not zero
  /// once the work has finished, `on_failure` is called with it, and what that throws fails the
  /// task.
  virtual array<int> late_status(std::function<void(int)> on_failure) = 0;

protected:
  struct position {
    _cl_mem* buffer = nullptr;
    std::size_t bytes = 0;
  };

  context() = default;
  ~context() = default;

private:
  friend struct detail::views_for<context>;

  virtual void* allocate(std::size_t count, std::size_t element_size) = 0;
  /// Where the engine's address of `count` elements is.
  virtual position locate(const void* address, std::size_t count) const = 0;
  virtual void enqueue(const kernel& code, const grid& items,
                       std::span<const detail::kernel_argument> arguments) = 0;
};

/// What an OpenCL body gets for an `access_list`.
using arguments = detail::basic_arguments<context>;

} // namespace quiesce::opencl

namespace quiesce::detail {

template <> struct views_for<opencl::context> {
  template <class T, int Rank> static auto make(opencl::context* device, const buffer& storage) {
    static_assert(Rank > 0, "an object stays in host memory, so only a CPU body can take it");
    const auto first = device->locate(storage.data, storage.rows * storage.columns);
    const std::size_t offset = first.bytes / sizeof(T);
    if constexpr (Rank == 2) {
      return opencl::matrix<T>(first.buffer, offset, storage.rows, storage.columns, storage.ld);
    } else {
      return opencl::array<T>(first.buffer, offset, storage.rows);
    }
  }
};

} // namespace quiesce::detail
