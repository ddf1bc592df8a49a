// A command group with its types erased, as the handler gives it to the library.
#pragma once

#include <sycl/detail/common/access.hpp>
#include <sycl/detail/common/specialization.hpp>
#include <sycl/detail/gpu/work.hpp>
#include <sycl/detail/runtime/event.hpp>

#include <cstring>
#include <new>
#include <span>
#include <string_view>

namespace sycl {

class handler;

namespace ext::oneapi::experimental {

enum class graph_state { modifiable, executable };
enum class queue_state { executing, recording };
template <graph_state State = graph_state::modifiable> class command_graph;

} // namespace ext::oneapi::experimental

namespace detail {

class buffer_state;
class executable_graph;
class queue_state;
struct kernel_attributes;
struct text_log;

/// What a running command knows of its group.
struct launch_context {
  const constant_table* constants;
  std::size_t local_bytes;
  bool has_streams;
  /// For a native command, or a host task on a GPU's queue.
  class native_handles* native = nullptr;
  /// The same for an OpenCL device.
  class opencl_handles* opencl = nullptr;
};

/// Specialized, with `describe`, for the command bodies that a GPU can run.
template <class Function> struct for_gpus {};

/// A function of a `launch_context`, called once unless it is in a graph. A small and plain one
/// needs no allocation.
class command_body {
public:
  static constexpr std::size_t inline_bytes = 224;

  command_body() noexcept {} // NOLINT(modernize-use-equals-default): the room stays untouched.
  command_body(command_body&& other) noexcept
      : run_(other.run_), describe_(other.describe_), destroy_(other.destroy_),
        held_(std::exchange(other.held_, nullptr)), size_(other.size_),
        is_trivial_(other.is_trivial_) {
    if (!held_) std::memcpy(room_, other.room_, size_);
  }
  ~command_body() {
    if (held_) destroy_(held_);
  }

  template <class Function, class... Arguments> void emplace(Arguments&&... arguments) {
    if constexpr (sizeof(Function) <= sizeof(room_) && alignof(Function) <= 16 &&
                  std::is_trivially_copy_constructible_v<Function> &&
                  std::is_trivially_destructible_v<Function>) {
      ::new (room_) Function{std::forward<Arguments>(arguments)...};
    } else {
      held_ = new Function{std::forward<Arguments>(arguments)...};
      destroy_ = [](void* held) noexcept { delete static_cast<Function*>(held); };
    }
    size_ = sizeof(Function);
    is_trivial_ = std::is_trivially_destructible_v<Function>;
    run_ = [](void* self, const launch_context& in) { (*static_cast<Function*>(self))(in); };
    if constexpr (requires(Function& self, gpu_work& work) {
                    for_gpus<Function>::describe(self, work);
                  }) {
      describe_ = [](void* self, gpu_work& work) {
        for_gpus<Function>::describe(*static_cast<Function*>(self), work);
      };
    }
  }
  /// Valid until the body moves.
  gpu_work work() {
    gpu_work described;
    if (describe_) describe_(bytes().data(), described);
    return described;
  }
  void operator()(const launch_context& in) {
    if (run_) run_(held_ ? held_ : room_, in);
  }
  /// It can be copied as plain bytes, and has at most `inline_bytes`.
  bool is_plain() const noexcept { return !held_; }
  /// Destroying it runs none of the program's code.
  bool is_trivial() const noexcept { return is_trivial_; }
  std::size_t size() const noexcept { return size_; }
  std::span<std::byte> bytes() noexcept {
    return {held_ ? static_cast<std::byte*>(held_) : room_, size_};
  }

private:
  void (*run_)(void* self, const launch_context& in) = nullptr;
  void (*describe_)(void* self, gpu_work& work) = nullptr;
  void (*destroy_)(void* held) noexcept = nullptr;
  void* held_ = nullptr;
  std::size_t size_ = 0;
  bool is_trivial_ = true;
  alignas(16) std::byte room_[inline_bytes];
};

enum class command_kind {
  none,
  basic_kernel,
  group_kernel,
  host_task,
  native,
  memory,
  prefetch,
  barrier,
  graph
};

/// What a command does to a whole buffer or sub-buffer.
enum class use_kind { read, update, overwrite };

struct requirement {
  std::shared_ptr<buffer_state> target;
  use_kind how;
};

/// Identifies an accessor. Its two words differ by a magic number, so the library can find it among
/// the bytes of a kernel that has captured it. A buffer accessor's pointer lies just before it.
struct accessor_mark {
  static constexpr std::uint64_t bound = 0x9c1e'55a3'7b42'd0f1;
  static constexpr std::uint64_t placeholder = 0x4f6b'e2d9'18c7'a35d;
  static constexpr std::uint64_t local = 0xd37a'0b8e'c651'29f7;

  std::uint64_t serial = 0;
  std::uint64_t sealed = 0;

  static accessor_mark make(std::uint64_t kind) noexcept {
    const std::uint64_t serial = next_serial();
    return {serial, serial ^ kind};
  }
  bool is(std::uint64_t kind) const noexcept { return (serial ^ sealed) == kind; }
};

struct command_group {
  queue_state& queue;
  location where;
  command_kind kind = command_kind::none;
  bool has_streams = false;
  bool has_local_accessors = false;
  /// Of its local accessors; see `launch_mark`.
  bool has_aligned_rows = false;
  bool has_ragged_rows = false;
  std::size_t local_bytes = 0;
  std::string_view name;
  std::vector<requirement> requirements;
  /// The serials of the placeholders that it has required.
  std::vector<std::uint64_t> placeholders;
  std::vector<event> after;
  std::unique_ptr<constant_table> constants;
  std::vector<std::shared_ptr<text_log>> logs;
  std::shared_ptr<executable_graph> graph;
  command_body body;

  command_group(queue_state& on, location at) noexcept : queue(on), where(at) {}

  /// Throws an exception that names the group's line. The reason completes a sentence about it.
  [[noreturn]] QUIESCE_API void refuse(errc code, std::string_view reason) const;
  /// Returns the buffer's memory.
  QUIESCE_API void* require(const std::shared_ptr<buffer_state>& target, use_kind how);
  QUIESCE_API void require_placeholder(accessor_mark mark, std::uint64_t buffer, use_kind how);
  /// Returns the offset.
  QUIESCE_API std::size_t reserve_local(std::size_t bytes, std::size_t alignment);
  /// Refuses a shape that no device runs. `local` is empty for a basic kernel.
  QUIESCE_API void check_shape(std::span<const std::size_t> global,
                               std::span<const std::size_t> local) const;
  /// Refuses a kernel whose attributes the device, or the local range, does not meet.
  QUIESCE_API void check_attributes(const kernel_attributes& required, std::string_view kernel,
                                    std::span<const std::size_t> local) const;
  /// Refuses the accessors that a kernel or host task has captured and cannot use.
  void check_captures();
  QUIESCE_API event submit();
};

/// The handler's group, for the classes that are declared before it.
QUIESCE_API command_group& group_of(handler& of) noexcept;

} // namespace detail

} // namespace sycl
