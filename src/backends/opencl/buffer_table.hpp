// Gives the engine's addresses a meaning on a device that has buffers and no pointers.
//
// An arena is only a range of a made-up address space, and each block that the engine cuts from it
// gets a buffer of its own. Drivers order, place and migrate whole buffers, so with one for an
// arena no copy could overlap a kernel; sub-buffers need an alignment that the engine does not
// give. Buffers are reused by size, and those in use and the spare ones never add up to more than
// the arenas do.
#pragma once

#include "backends/opencl/command.hpp"
#include "backends/opencl/hardware.hpp"

#include <atomic>
#include <map>

namespace quiesce::opencl {

/// For each stream, a count of its uses of buffers.
using use_counts = std::array<std::uint64_t, detail::stream_count>;

/// A buffer and its latest uses, which belong to the thread that drives the device.
struct block {
  unique_buffer buffer;
  std::size_t size = 0;
  use_counts last_write{};
  use_counts last_use{};
  /// At first, `upload` is the command that makes the driver find memory for it.
  std::shared_ptr<command> upload;
  std::shared_ptr<command> download;
};

/// The first four members are those of `detail::backend`, and have its rules. But any thread may
/// call `free`.
class buffer_table {
public:
  explicit buffer_table(hardware& device) : device_(device), queue_(device.make_queue()) {}

  void* allocate(std::size_t bytes);
  void free(void* arena) noexcept;
  bool commit(void* first, std::size_t bytes);
  void decommit(void* first) noexcept;

  struct position {
    block& holder;
    std::size_t offset;
  };
  position locate(const void* address);

private:
  /// Null if there is no room.
  std::unique_ptr<block> make_block(std::size_t bytes);
  /// Releases spare buffers until at most `bytes` are held, or none is spare.
  void shrink_to(std::size_t bytes) noexcept;

  hardware& device_;
  unique_queue queue_;
  /// No processor accepts these as addresses, so using one as a pointer faults.
  std::uintptr_t next_address_ = std::uintptr_t{1} << 62;
  std::atomic<std::size_t> arena_bytes_{0};
  std::atomic<std::size_t> held_bytes_{0};

  /// Guards the three maps. It is not held across a driver call.
  std::mutex mutex_;
  std::map<void*, std::size_t> arenas_;
  std::map<std::uintptr_t, std::unique_ptr<block>> in_use_;
  std::multimap<std::size_t, std::unique_ptr<block>> spare_;
};

} // namespace quiesce::opencl
