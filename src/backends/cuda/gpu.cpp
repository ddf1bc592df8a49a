#include "backends/cuda/gpu.hpp"

#include "backends/cuda/block_copy.hpp"
#include "backends/cuda/body_context.hpp"
#include "backends/cuda/gpu_memory.hpp"
#include "backends/cuda/graph_capture.hpp"
#include "backends/cuda/pointers.hpp"
#include "backends/cuda/small_copies.hpp"
#include "backends/cuda/staged_copier.hpp"
#include "backends/cuda/stream_event.hpp"
#include "base/loader/cuda_copy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>

namespace quiesce::cuda {
namespace {

/// What a guest has to put back. A thread is the guest of one GPU at a time.
constinit thread_local CUstreamCaptureMode guests_capture_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

class gpu final : public detail::backend {
public:
  explicit gpu(int ordinal) : ordinal_(ordinal), memory_(std::make_shared<gpu_memory>(ordinal)) {}
  ~gpu() override {
    memory_->close();
    if (!open_) return;
    const context_scope current(open_->context);
    graphs_->close();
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
    CUstream stream = (what.to_device ? open_->upload : open_->download).get();
    if (what.bytes() <= small_copies::largest) {
      if (auto end = open_->small.copy(what, stream, open_->plain_events)) return end;
    }
    if (!is_direct(what)) return open_->copier.copy(what);
    enqueue_copy(what, stream);
    return std::make_unique<stream_event>(&open_->plain_events, CU_EVENT_DISABLE_TIMING, stream);
  }

  bool reaches(const backend& source) const noexcept override {
    const auto* const other = dynamic_cast<const gpu*>(&source);
    int can = 0;
    return other &&
           (other->ordinal_ == ordinal_ ||
            (api().cuDeviceCanAccessPeer(&can, ordinal_, other->ordinal_) == CUDA_SUCCESS &&
             can != 0));
  }
  std::unique_ptr<detail::device_event> copy_from(backend& source,
                                                  const detail::device_transfer& what) override {
    // If this is refused, as it is beyond eight peers, the driver copies through the host.
    if (const int other = static_cast<gpu&>(source).ordinal_;
        other != ordinal_ && open_->peers.insert(other).second) {
      api().cuCtxEnablePeerAccess(primary_context(other), 0);
    }
    const bool packed = what.from_pitch == what.column_bytes && what.to_pitch == what.column_bytes;
    copy_columns(static_cast<std::byte*>(what.to), what.to_pitch,
                 static_cast<const std::byte*>(what.from), what.from_pitch,
                 packed ? what.bytes() : what.column_bytes, packed ? 1 : what.columns,
                 open_->direct.get());
    return std::make_unique<stream_event>(&open_->plain_events, CU_EVENT_DISABLE_TIMING,
                                          open_->direct.get());
  }
  std::unique_ptr<detail::small_result> fetch(std::size_t stream,
                                              const detail::transfer& what) override {
    return open_->small.fetch(what, open_->streams[stream].get());
  }

  bool takes_guests() const noexcept override { return true; }
  void enter_as_guest() noexcept override {
    guests_capture_mode = ignore_captures();
    api().cuCtxPushCurrent(open_->context);
  }
  void leave_as_guest() noexcept override {
    CUcontext popped = nullptr;
    api().cuCtxPopCurrent(&popped);
    api().cuThreadExchangeStreamCaptureMode(&guests_capture_mode);
  }

  std::unique_ptr<detail::work_capture> begin_capture() override {
    if (!open_->captured.stream) open_->captured.stream = make_stream();
    return graphs_->begin_capture(open_->captured);
  }
  void enqueue(detail::captured_work& work, std::size_t stream) override {
    graph_store::launch(work, open_->streams[stream].get());
  }

  void launch(const detail::launch_request& request) override {
    body_context context(ordinal_, open_->context, open_->streams[request.stream], open_->statuses,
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
    // An open capture would swallow the work of later tasks.
    if (discard_capture(context.stream()))
      throw usage_error("a CUDA body returned without ending the graph capture on its stream");
    context.fetch_statuses();
  }

  std::unique_ptr<detail::device_event> mark(std::size_t stream, bool timed) override {
    return std::make_unique<stream_event>(timed ? &open_->timed_events : &open_->plain_events,
                                          timed ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING,
                                          open_->streams[stream].get());
  }
  void wait(std::size_t stream, detail::device_event& point) override {
    check(api().cuStreamWaitEvent(open_->streams[stream].get(), stream_event::event_of(point), 0),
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
  void check_stream(void* foreign) override {
    if (foreign == CU_STREAM_PER_THREAD)
      throw usage_error(
          "a task cannot run on the per-thread stream, since any thread may launch it");
    own_stream(foreign);
  }
  void bind(std::size_t stream, void* foreign) noexcept override {
    open_->streams[stream].foreign = static_cast<CUstream>(foreign);
  }
  void check_lent(const void* first, std::size_t bytes) override {
    const context_scope current(primary_context(ordinal_));
    require_device_memory(ordinal_, first, bytes);
  }

  void drain() noexcept override {
    if (!open_) return;
    open_->copier.drain();
    for (const compute_stream& each : open_->streams) api().cuStreamSynchronize(each.stream.get());
    api().cuStreamSynchronize(open_->upload.get());
    api().cuStreamSynchronize(open_->download.get());
    api().cuStreamSynchronize(open_->direct.get());
    // The program's streams may be gone, though their work is not.
    if (std::ranges::none_of(open_->streams, &compute_stream::foreign)) return;
    try {
      wait_for_context();
    } catch (const device_error&) { // NOLINT(bugprone-empty-catch): it has stopped for good.
    }
  }

private:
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
      for (std::size_t i = 0; i < streams.size(); ++i) {
        streams[i].stream = make_stream(i < detail::first_urgent_stream ? least : greatest);
      }
      available = memory.initially_free();
      // Libraries load kernels and keep workspaces in memory of their own.
      available -= std::min(available / 8, std::size_t{2} << 30);
    }

    CUcontext context;
    std::size_t available = 0;
    std::array<compute_stream, detail::stream_count> streams;
    unique_stream upload = make_stream();
    unique_stream download = make_stream();
    unique_stream direct = make_stream();
    /// Its stream is made when it is first needed.
    compute_stream captured;
    std::set<int> peers;
    small_copies small;
    event_pool plain_events;
    event_pool timed_events;
    status_slots statuses;
    staged_copier copier;
  };

  int ordinal_;
  std::shared_ptr<gpu_memory> memory_;
  std::shared_ptr<graph_store> graphs_ = std::make_shared<graph_store>(ordinal_);
  std::unique_ptr<open_device> open_;
};

} // namespace

std::unique_ptr<detail::backend> make_gpu(int ordinal) { return std::make_unique<gpu>(ordinal); }

} // namespace quiesce::cuda
