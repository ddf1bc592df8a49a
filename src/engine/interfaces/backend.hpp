// All that the engine asks of a device. A back end executes; the engine decides.
//
// Except where a member says otherwise, one thread at a time calls a back end, after `enter`, and
// no call blocks on the device. An exception from any member but `launch` means that the device is
// lost: the engine then calls `drain`, and enqueues nothing more.
#pragma once

#include <quiesce/allocation.hpp>
#include <quiesce/detail/submission.hpp>

#include <functional>
#include <memory>
#include <string>

namespace quiesce::detail {

/// Streams run their work in order, and beside one another. The last few are for urgent tasks,
/// which the device should let overtake the rest.
inline constexpr std::size_t stream_count = 6;
inline constexpr std::size_t first_urgent_stream = 4;

/// A point in a stream, or the end of a copy.
class device_event {
public:
  virtual ~device_event() = default;
  virtual bool reached() = 0;
  /// For a point from `mark`, on a back end that takes guests. Blocks until it is reached or the
  /// device has failed. A guest calls it while another thread may be calling the back end.
  virtual void await() noexcept {}
};

/// A copy of a column-major block. A pitch is the bytes from one column's start to the next's.
struct transfer {
  void* host;
  void* device;
  std::size_t column_bytes;
  std::size_t columns;
  std::size_t host_pitch;
  std::size_t device_pitch;
  bool to_device;

  std::size_t bytes() const noexcept { return column_bytes * columns; }
};

/// The same within a device, or between two.
struct device_transfer {
  const void* from;
  void* to;
  std::size_t column_bytes;
  std::size_t columns;
  std::size_t from_pitch;
  std::size_t to_pitch;

  std::size_t bytes() const noexcept { return column_bytes * columns; }
};

/// Data up to this size can come back in the stream of the task that writes it.
inline constexpr std::size_t largest_result = 4096;

/// Such data, in a buffer of the back end's.
class small_result {
public:
  virtual ~small_result() = default;
  /// Copies it to its place on the host, once the stream has got past it. It makes no driver call.
  virtual void deliver() noexcept = 0;
};

/// The work of several bodies, to be enqueued again without them. It may be destroyed on any
/// thread, also after its back end.
class captured_work {
public:
  virtual ~captured_work() = default;
};

/// Collects such work. Nothing of it runs. If a member throws, the capture is of no further use.
class work_capture {
public:
  virtual ~work_capture() = default;
  /// Calls a body. Its work comes after that of the earlier calls with these numbers.
  virtual void add(body_table::runner body, void* closure, std::span<const buffer> buffers,
                   std::span<const std::uint32_t> after) = 0;
  virtual std::unique_ptr<captured_work> finish() = 0;
};

/// What the engine does for a body while it runs.
class launch_services {
public:
  /// Device memory until the task's work has finished. Throws `out_of_memory`.
  virtual void* scratch(std::size_t bytes) = 0;
  /// Called once the task's work has finished. What it throws fails the task.
  virtual void on_completion(std::function<void()> check) = 0;

protected:
  ~launch_services() = default;
};

struct launch_request {
  std::size_t stream;
  body_table::runner body;
  void* closure;
  std::span<const buffer> buffers;
  launch_services& services;
};

/// The memory of a device whose addresses the program can use. Any thread may call any member at
/// any time, even after the back end has gone. Each may block, and what it throws fails only the
/// caller.
class addressable_memory {
public:
  virtual ~addressable_memory() = default;

  /// Aligned to 256 bytes; null if there is no room.
  virtual void* allocate(std::size_t bytes, allocation_kind kind) = 0;
  /// It also takes what `backend::allocate` gave, as device memory.
  virtual void free(void* address, allocation_kind kind) noexcept = 0;
  /// What the driver says is free on the device.
  virtual std::size_t free_bytes() = 0;
  /// Returns when the copy is done. The views have one shape, and may be in any kind of memory.
  virtual void copy(matrix_view<const std::byte> from, matrix_view<std::byte> to) = 0;
};

class backend {
public:
  /// Gives back everything. It may run on any thread.
  virtual ~backend() = default;

  /// Starts the device if need be, binds the calling thread to it for good, and returns the bytes
  /// that may be allocated, counting those that `addressable` has given out.
  virtual std::size_t enter() = 0;

  /// Aligned to 256 bytes; null if there is no room.
  virtual void* allocate(std::size_t bytes) = 0;
  /// Only for memory that no enqueued work uses.
  virtual void free(void* address) noexcept = 0;
  /// The engine has cut a block from what `allocate` gave, and will use no address outside such a
  /// block. A back end may find the memory only now; false if there is no room.
  virtual bool commit(void* /*first*/, std::size_t /*bytes*/) { return true; }
  /// No larger block can be committed. Any thread may call it.
  virtual std::size_t largest_block() const noexcept { return SIZE_MAX; }
  /// No enqueued work uses the block any more. Any thread may call it, and it makes no driver call.
  virtual void decommit(void* /*first*/) noexcept {}

  /// Null if the device has none. It makes no driver call.
  virtual std::shared_ptr<addressable_memory> addressable() { return nullptr; }

  /// Page-locks host memory for all devices of this kind, or returns false. These two may be called
  /// from any thread at any time, and leave its current device as it was.
  virtual bool pin(const void* first, std::size_t bytes) noexcept = 0;
  virtual void unpin(const void* first) noexcept = 0;

  /// Starts a copy, which is ordered with no stream and no other copy.
  virtual std::unique_ptr<device_event> copy(const transfer& what) = 0;

  /// Whether it can copy from that one's memory, which may be its own. It makes no driver call that
  /// needs a device to be open.
  virtual bool reaches(const backend& /*source*/) const noexcept { return false; }
  /// The same as `copy`, from a back end that it `reaches`.
  virtual std::unique_ptr<device_event> copy_from(backend& /*source*/,
                                                  const device_transfer& /*what*/) {
    refuse("this device cannot copy from a device");
  }
  /// Enqueues a copy to the host of at most `largest_result` bytes. Null if it cannot just now.
  virtual std::unique_ptr<small_result> fetch(std::size_t /*stream*/, const transfer& /*what*/) {
    return nullptr;
  }

  /// A guest is a thread of the program that calls an open back end between these two, which leave
  /// that thread's own state as it was. Both may be called while another thread calls the back end,
  /// and so may `launch` while that one only asks about events that it has.
  virtual bool takes_guests() const noexcept { return false; }
  virtual void enter_as_guest() noexcept {}
  virtual void leave_as_guest() noexcept {}

  /// These two are called from a body, and what they throw fails only its task. The first gives
  /// null if the device cannot capture.
  virtual std::unique_ptr<work_capture> begin_capture() { return nullptr; }
  virtual void enqueue(captured_work& /*work*/, std::size_t /*stream*/) {}

  /// Calls the body with this back end's context. What that throws fails only the task. A body may
  /// block, and another thread then calls the back end until it resumes.
  virtual void launch(const launch_request& request) = 0;
  virtual std::unique_ptr<device_event> mark(std::size_t stream, bool timed) = 0;
  /// Later work on `stream` waits for `point`, which came from `mark`.
  virtual void wait(std::size_t stream, device_event& point) = 0;
  /// For two timed events that have been reached.
  virtual double seconds_between(device_event& start, device_event& end) = 0;

  /// These two are for a stream that is the program's own. Any thread may call them at any time,
  /// and what they throw fails only the caller. The result of `mark_foreign` is for `wait`, and may
  /// be destroyed on any thread. `hand_over` makes later work on `foreign` wait for `point`, which
  /// came from `mark`.
  virtual std::unique_ptr<device_event> mark_foreign(void* /*foreign*/) {
    refuse(no_foreign_streams);
  }
  virtual void hand_over(device_event& /*point*/, void* /*foreign*/) { refuse(no_foreign_streams); }
  /// A stream by which any thread can follow `foreign`, whose name may be local to one thread.
  virtual void* seen_from_any_thread(void* foreign) const noexcept { return foreign; }
  /// For when `mark_foreign` has refused a stream whose work has to be followed all the same. The
  /// result blocks until that work has finished, and may outlive the back end. It is null if the
  /// stream was refused for good.
  virtual std::function<void()> foreign_wait(void* /*foreign*/) { return {}; }
  /// Whether tasks can be enqueued on `foreign` just now. What it throws fails only the task.
  virtual void check_stream(void* /*foreign*/) { refuse(no_foreign_streams); }
  /// From now on `stream` stands for `foreign`, or for its own again if that is null. It orders
  /// nothing, and makes no driver call.
  virtual void bind(std::size_t /*stream*/, void* /*foreign*/) noexcept {}
  /// Throws `usage_error` unless the program may lend this range as the device's memory. Any thread
  /// may call it at any time.
  virtual void check_lent(const void* /*first*/, std::size_t /*bytes*/) {
    refuse("only memory of a CUDA device can be borrowed");
  }

  /// Blocks until the device has stopped touching host memory, whatever state it is in.
  virtual void drain() noexcept = 0;

private:
  static constexpr const char* no_foreign_streams =
      "only a CUDA device takes the program's streams";
};

/// A family of devices, such as CUDA's.
struct backend_family {
  /// The part of a device's name before the colon.
  std::string name;
  /// Its devices in order, or one entry that is not usable and says why there are none.
  std::function<std::vector<device_finding>()> find;
  std::function<std::unique_ptr<backend>(int ordinal)> make;
  /// Whether it is used when `QUIESCE_DEVICES` is not set.
  bool by_default = true;
  /// Optional, and cheaper than `find`: false if that has no device to be used by default. It
  /// starts no driver, but for those of earlier families whose own answer is true.
  std::function<bool()> worth_finding{}; // NOLINT(readability-redundant-member-init)
  /// Optional: whether a usable device is used by default although it is no GPU.
  std::function<bool(int ordinal)> is_wanted{}; // NOLINT(readability-redundant-member-init)
};

} // namespace quiesce::detail
