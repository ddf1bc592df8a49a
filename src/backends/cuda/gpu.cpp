#include "backends/cuda/gpu.hpp"

#include "backends/cuda/block_copy.hpp"
#include "backends/cuda/gpu_memory.hpp"
#include "backends/cuda/library_handles.hpp"
#include "backends/cuda/staged_copier.hpp"
#include "backends/cuda/status_slot.hpp"

#include <fmt/core.h>

#include <array>
#include <optional>

namespace quiesce::cuda {
namespace {

using event_pool = std::vector<unique_event>;

class stream_event final : public detail::device_event {
public:
  /// Without a pool, it may be made and destroyed on any thread.
  stream_event(event_pool* pool, unsigned flags, CUstream stream) : pool_(pool) {
    if (pool && !pool->empty()) {
      event_ = std::move(pool->back());
      pool->pop_back();
    } else {
      event_ = make_event(flags);
    }
    check(api().cuEventRecord(event_.get(), stream), "recording an event");
  }
  ~stream_event() override {
    if (pool_) pool_->push_back(std::move(event_));
  }

  bool reached() override {
    const CUresult result = api().cuEventQuery(event_.get());
    if (result == CUDA_ERROR_NOT_READY) return false;
    check(result, "running its work");
    // It returns at once. Unlike the query, it prints what kernels have given to printf.
    check(api().cuEventSynchronize(event_.get()), "running its work");
    return true;
  }
  static CUevent event_of(detail::device_event& point) noexcept {
    return static_cast<stream_event&>(point).event_.get();
  }

private:
  event_pool* pool_;
  unique_event event_;
};

struct compute_lane {
  unique_stream stream;
  library_handles handles;
};

class body_context final : public context {
public:
  body_context(int ordinal, CUcontext primary, compute_lane& lane, status_pool& statuses,
               detail::launch_services& services) noexcept
      : ordinal_(ordinal), primary_(primary), lane_(lane), statuses_(statuses), services_(services),
        handles_(lane.handles, primary, lane.stream.get()) {}

  CUstream_st* stream() const noexcept override { return lane_.stream.get(); }
  int ordinal() const noexcept override { return ordinal_; }
  cublasContext* cublas() override { return handles_.cublas(); }
  cusolverDnContext* cusolver() override { return handles_.cusolver(); }

  int* late_status(std::function<void(int)> on_failure) override {
    const context_scope current(primary_);
    const std::shared_ptr<const status_slot> slot = statuses_.take();
    services_.on_completion([slot, on_failure = std::move(on_failure)] {
      if (*slot->host != 0) on_failure(*slot->host);
    });
    slots_.push_back(*slot);
    check(api().cuMemsetD32Async(to_device_pointer(slot->device), 0, 1, stream()),
          "clearing a status");
    return slot->device;
  }

  /// After the body.
  void fetch_statuses() {
    for (const status_slot& slot : slots_) {
      check(
          api().cuMemcpyDtoHAsync(slot.host, to_device_pointer(slot.device), sizeof(int), stream()),
          "fetching a status");
    }
  }

private:
  void* allocate(std::size_t count, std::size_t element_size) override {
    const context_scope current(primary_);
    std::size_t bytes = 0;
    return services_.scratch(__builtin_mul_overflow(count, element_size, &bytes) ? SIZE_MAX
                                                                                 : bytes);
  }

  int ordinal_;
  /// The body may have selected another device.
  CUcontext primary_;
  compute_lane& lane_;
  status_pool& statuses_;
  detail::launch_services& services_;
  library_handles::lease handles_;
  std::vector<status_slot> slots_;
};

/// The number of the page-locked range that holds `address`, or 0.
unsigned long long pinned_range(const void* address) noexcept {
  unsigned type = 0;
  unsigned long long buffer = 0;
  std::array attributes{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_BUFFER_ID};
  std::array<void*, 2> results{&type, &buffer};
  const CUresult result = api().cuPointerGetAttributes(2, attributes.data(), results.data(),
                                                       to_device_pointer(address));
  return result == CUDA_SUCCESS && type == CU_MEMORYTYPE_HOST ? buffer + 1 : 0;
}

/// Whether the copy engines can do it alone. They refuse memory that is only partly locked.
bool is_direct(const detail::transfer& what) noexcept {
  const char* const first = static_cast<const char*>(what.host);
  const std::size_t extent = ((what.columns - 1) * what.host_pitch) + what.column_bytes;
  const unsigned long long range = pinned_range(first);
  return range != 0 && range == pinned_range(first + extent - 1);
}

/// Ends a capture that a body has left open, which would swallow the work of later tasks. False if
/// there is none.
bool discard_capture(CUstream stream) noexcept {
  CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
  api().cuStreamIsCapturing(stream, &status);
  if (status == CU_STREAM_CAPTURE_STATUS_NONE) return false;
  CUgraph graph = nullptr;
  api().cuStreamEndCapture(stream, &graph);
  if (graph) api().cuGraphDestroy(graph);
  return true;
}

class gpu final : public detail::backend {
public:
  explicit gpu(int ordinal) : ordinal_(ordinal), memory_(std::make_shared<gpu_memory>(ordinal)) {}
  ~gpu() override {
    memory_->close();
    if (!open_) return;
    const context_scope current(open_->context);
    open_.reset();
  }

  std::size_t enter() override {
    ignore_captures();
    CUcontext context = primary_context(ordinal_);
    check(api().cuCtxSetCurrent(context), "selecting the device");
    if (!open_) open_ = std::make_unique<open_device>(context, *memory_);
    return open_->available;
  }

  void* allocate(std::size_t bytes) override {
    CUdeviceptr address = 0;
    const CUresult result = api().cuMemAlloc(&address, bytes);
    if (result == CUDA_ERROR_OUT_OF_MEMORY) return nullptr;
    check(result, "allocating memory");
    return from_device_pointer(address);
  }
  void free(void* address) noexcept override { device_deleter{}(address); }
  std::shared_ptr<detail::addressable_memory> addressable() override { return memory_; }

  bool pin(const void* first, std::size_t bytes) noexcept override {
    try {
      const context_scope current(primary_context(ordinal_));
      return api().cuMemHostRegister(const_cast<void*>(first), bytes,
                                     CU_MEMHOSTREGISTER_PORTABLE) == CUDA_SUCCESS;
    } catch (const std::exception&) {
      return false;
    }
  }
  void unpin(const void* first) noexcept override {
    const context_scope current(primary_context(ordinal_)); // `pin` has made it.
    api().cuMemHostUnregister(const_cast<void*>(first));
  }

  std::unique_ptr<detail::device_event> copy(const detail::transfer& what) override {
    if (!is_direct(what)) return open_->copier.copy(what);
    CUstream stream = (what.to_device ? open_->upload : open_->download).get();
    enqueue_copy(what, stream);
    return std::make_unique<stream_event>(&open_->plain_events, CU_EVENT_DISABLE_TIMING, stream);
  }

  void launch(const detail::launch_request& request) override {
    body_context context(ordinal_, open_->context, open_->lanes[request.stream], open_->statuses,
                         request.services);
    try {
      request.body(request.closure, static_cast<cuda::context*>(&context), request.buffers);
    } catch (...) {
      api().cuCtxSetCurrent(open_->context);
      discard_capture(context.stream());
      throw;
    }
    // The body may have selected another device.
    if (CUcontext current = nullptr;
        api().cuCtxGetCurrent(&current) != CUDA_SUCCESS || current != open_->context) {
      check(api().cuCtxSetCurrent(open_->context), "selecting the device");
    }
    if (discard_capture(context.stream()))
      throw usage_error("a CUDA body returned without ending the graph capture on its stream");
    context.fetch_statuses();
  }

  std::unique_ptr<detail::device_event> mark(std::size_t stream, bool timed) override {
    return std::make_unique<stream_event>(timed ? &open_->timed_events : &open_->plain_events,
                                          timed ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING,
                                          open_->lanes[stream].stream.get());
  }
  void wait(std::size_t stream, detail::device_event& point) override {
    check(api().cuStreamWaitEvent(open_->lanes[stream].stream.get(), stream_event::event_of(point),
                                  0),
          "ordering two streams");
  }
  double seconds_between(detail::device_event& start, detail::device_event& end) override {
    float milliseconds = 0;
    check(api().elapsed_time(&milliseconds, stream_event::event_of(start),
                             stream_event::event_of(end)),
          "timing a task");
    return milliseconds * 1e-3;
  }

  std::unique_ptr<detail::device_event> mark_foreign(void* foreign) override {
    const context_scope current(primary_context(ordinal_));
    return std::make_unique<stream_event>(nullptr, CU_EVENT_DISABLE_TIMING, own_stream(foreign));
  }
  void hand_over(detail::device_event& point, void* foreign) override {
    const context_scope current(primary_context(ordinal_));
    check(api().cuStreamWaitEvent(own_stream(foreign), stream_event::event_of(point), 0),
          "ordering the program's stream");
  }
  void* seen_from_any_thread(void* foreign) const noexcept override {
    return foreign == CU_STREAM_PER_THREAD ? CU_STREAM_LEGACY : foreign;
  }
  std::function<void()> foreign_wait(void* foreign) override {
    CUcontext context = primary_context(ordinal_);
    const context_scope current(context);
    if (!is_captured(static_cast<CUstream>(foreign))) return {};
    return [context] {
      const context_scope waiting(context);
      wait_for_context();
    };
  }
  void check_lent(const void* first, std::size_t bytes) override {
    const context_scope current(primary_context(ordinal_));
    const auto refuse_range = [&](const char* reason) {
      throw usage_error(fmt::format("the {} bytes at {} are borrowed as memory of cuda:{}, but {}",
                                    bytes, first, ordinal_, reason));
    };
    const CUdeviceptr last = to_device_pointer(first) + bytes - 1;
    std::optional<address_range> range = range_at(to_device_pointer(first));
    if (!range) refuse_range("they are not");
    // A program may grow virtual memory by reserving the addresses that follow.
    while (range && range->end <= last) range = range->alone ? std::nullopt : range_at(range->end);
    if (!range || !range_at(last)) refuse_range("that memory ends before they do");
  }

  void drain() noexcept override {
    if (!open_) return;
    open_->copier.drain();
    for (const compute_lane& lane : open_->lanes) api().cuStreamSynchronize(lane.stream.get());
    api().cuStreamSynchronize(open_->upload.get());
    api().cuStreamSynchronize(open_->download.get());
  }

private:
  /// An allocation, or a whole reservation of virtual addresses, however that is mapped.
  struct address_range {
    CUdeviceptr end;
    /// It is from `cudaMalloc`, so a neighbour is there by chance. Pools and virtual memory lack
    /// the attribute that says so.
    bool alone;
  };

  /// Nothing unless the byte is memory of this device.
  std::optional<address_range> range_at(CUdeviceptr byte) const {
    unsigned type = 0;
    int ordinal = -1;
    CUdeviceptr start = 0;
    std::size_t size = 0;
    unsigned legacy = 0;
    std::array attributes{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                          CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
                          CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE};
    std::array<void*, attributes.size()> results{&type, &ordinal, &start, &size, &legacy};
    if (api().cuPointerGetAttributes(attributes.size(), attributes.data(), results.data(), byte) !=
            CUDA_SUCCESS ||
        type != CU_MEMORYTYPE_DEVICE || ordinal != ordinal_ || start + size <= byte) {
      return std::nullopt;
    }
    return address_range{start + size, legacy != 0};
  }

  /// The program's stream, having checked that it is in this device's primary context, which is
  /// current, and that no capture would draw our streams in.
  CUstream own_stream(void* foreign) const {
    auto* const stream = static_cast<CUstream>(foreign);
    if (is_captured(stream)) {
      throw usage_error("tasks cannot be ordered with a stream while a CUDA graph is being "
                        "captured on it, or on a stream that it synchronises with; do this before "
                        "the capture begins, or after it ends");
    }
    CUcontext context = nullptr;
    check(api().cuStreamGetCtx(stream, &context), "looking at the program's stream");
    if (context != primary_context(ordinal_)) {
      throw usage_error(
          fmt::format("the stream is not in the primary context of cuda:{}", ordinal_));
    }
    return stream;
  }

  struct open_device {
    open_device(CUcontext primary, gpu_memory& memory) : context(primary), copier(primary) {
      int least = 0;
      int greatest = 0;
      check(api().cuCtxGetStreamPriorityRange(&least, &greatest), "asking for stream priorities");
      for (std::size_t i = 0; i < lanes.size(); ++i) {
        lanes[i].stream = make_stream(i < detail::first_urgent_stream ? least : greatest);
      }
      available = memory.initially_free();
      // Libraries load kernels and keep workspaces in memory of their own.
      available -= std::min(available / 8, std::size_t{2} << 30);
    }

    CUcontext context;
    std::size_t available = 0;
    std::array<compute_lane, detail::stream_count> lanes;
    unique_stream upload = make_stream();
    unique_stream download = make_stream();
    event_pool plain_events;
    event_pool timed_events;
    status_pool statuses;
    staged_copier copier;
  };

  int ordinal_;
  std::shared_ptr<gpu_memory> memory_;
  std::unique_ptr<open_device> open_;
};

} // namespace

std::unique_ptr<detail::backend> make_gpu(int ordinal) { return std::make_unique<gpu>(ordinal); }

} // namespace quiesce::cuda
