// A device with memory of its own, as the rest of the library sees it. It is called a GPU here,
// whatever it is. gpu/ implements it for CUDA, and opencl/ for OpenCL.
#pragma once

#include <sycl/detail/memory/transfer.hpp>
#include <sycl/detail/queue/usm.hpp>

#include <quiesce/allocation.hpp>
#include <quiesce/cuda.hpp>
#include <quiesce/opencl.hpp>

namespace sycl::detail {

/// A command of a graph, which can be enqueued any number of times.
class gpu_command {
public:
  virtual ~gpu_command() = default;
  /// See `quiesce::task_builder::repeatable`.
  bool is_repeatable = false;
  double size = 0;
};

/// For each kind of device. `buffers` are in the order of its requirements.
class cuda_command : public gpu_command {
public:
  virtual void enqueue(quiesce::cuda::context& gpu, const quiesce::cuda::arguments& buffers) = 0;
};
class opencl_command : public gpu_command {
public:
  /// `errors` gets those that show only when the work has finished.
  virtual void enqueue(quiesce::opencl::context& device, const quiesce::opencl::arguments& buffers,
                       async_errors& errors) = 0;
};

/// CUDA's own objects for one GPU. Any thread may call any member.
class gpu_driver {
public:
  virtual CUctx_st* context() = 0;
  /// These are for the calling thread. Unless it is forced, the first leaves another context alone.
  virtual void make_current(bool by_force) = 0;
  virtual void push_context() = 0;
  virtual void pop_context() noexcept = 0;

  /// Streams are kept for reuse, so giving one back needs no driver. A priority is -1, 0 or 1.
  virtual CUstream_st* take_stream(int priority) = 0;
  virtual void give_back(CUstream_st* stream, int priority) noexcept = 0;
  virtual bool is_captured(CUstream_st* stream) = 0;
  /// Blocks until the work on every stream has finished.
  virtual void wait_for_all() = 0;
  /// An event that is recorded behind the task. It blocks until that is enqueued.
  virtual CUevent_st* event_after(const quiesce::event& task, location where) = 0;

  virtual bool reaches(int ordinal, ext::oneapi::peer_access how) = 0;
  virtual void enable_peer(int ordinal) = 0;

protected:
  ~gpu_driver() = default;
};

/// OpenCL's own queue behind a SYCL queue. Any thread may call any member.
class opencl_queue {
public:
  virtual ~opencl_queue() = default;

  /// Whether the program has it. The next two are only for such a one.
  virtual bool is_exposed() const noexcept = 0;
  /// Ends with the work that a command or a barrier would wait for if it were put on it now. If
  /// that fails, the SYCL queue gets an asynchronous error.
  virtual quiesce::event work_before(bool barrier, location where) = 0;
  /// Puts on it a command or a barrier that ends with that one.
  virtual void stand_in_for(const quiesce::event& command, bool barrier, location where) = 0;
  /// Returns when the task, and the work that it has put on its handles' queue, have ended.
  virtual void run_host_task(const std::function<void(opencl_handles&)>& task, location where) = 0;
};

/// Never destroyed. Any thread may call any member.
class gpu_device {
public:
  virtual const device_info& get_info() const noexcept = 0;
  virtual const platform_state& platform() const noexcept = 0;
  bool is_cuda() const noexcept { return platform().kind == backend::ext_oneapi_cuda; }

  /// Empty if there is no room. The memory is aligned to `usm_alignment`.
  virtual quiesce::allocation allocate(std::size_t bytes, usm::alloc kind) = 0;
  /// No command may still use it.
  virtual void release(quiesce::allocation memory) noexcept = 0;
  /// Whether the address is in device or shared memory.
  virtual bool holds(const void* address) const = 0;
  /// Returns when the copy is done. At most one side has gaps.
  virtual void copy_now(const byte_block& to, const byte_block& from) const = 0;

  /// 0 if the kernel cannot run here.
  virtual std::size_t largest_group(gpu_kernel& kernel) = 0;
  /// For at most `largest_group` items.
  virtual std::size_t resident_groups(gpu_kernel& kernel, std::size_t items,
                                      std::size_t local_bytes) = 0;
  /// False for a host task, and for the memory commands that a CPU core has to do.
  virtual bool takes(command_group& group) const = 0;
  virtual quiesce::event submit(command_group& group, std::shared_ptr<command_record> record) = 0;
  /// For a group that it `takes`.
  virtual std::unique_ptr<gpu_command> prepare(command_group& group) = 0;
  virtual const quiesce::device& place() const noexcept = 0;
  /// Throws `errc::backend_mismatch` unless it `is_cuda`.
  virtual gpu_driver& driver() = 0;
  /// Null if it `is_cuda`.
  virtual std::shared_ptr<opencl_queue> make_opencl_queue() { return nullptr; }

protected:
  ~gpu_device() = default;
};

inline constexpr std::size_t usm_alignment = quiesce::allocation::alignment;

struct gpu_search {
  std::vector<gpu_device*> usable;
  /// If none is: a clause that says why.
  std::string why_none;
};

/// The default runtime's GPUs that can run code for one of the architectures, such as
/// `sm_80,sm_90`.
gpu_search find_gpus(std::string_view architectures);
/// Called as a module with SPIR-V is loaded, before any driver is.
void expect_opencl_devices() noexcept;
/// The default runtime's OpenCL devices that take SPIR-V.
gpu_search find_opencl_devices();
/// Appends the ends of the work on all OpenCL queues that the program has been given.
void add_opencl_work(std::vector<quiesce::event>& pending, location where);

/// Null for the CPU.
gpu_device* gpu_of(const device& subject) noexcept;
/// Null for host memory, and whenever no GPU has been listed.
const gpu_device* gpu_holding(const void* address);

} // namespace sycl::detail
