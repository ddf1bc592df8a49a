// Beside a capture of a CUDA graph in the default, global mode. Every case skips without a GPU.
#include "backends/conformance/cuda_target.hpp"

#include <future>

namespace quiesce::testing {
namespace {

__global__ void set_late(int* x, int value, long long cycles) {
  for (const long long start = clock64(); clock64() - start < cycles;) {
  }
  *x = value;
}

struct add_one {
  void operator()(cuda::context& c, device_span<int> x) const {
    target::apply(c, {fold::add, 1}, device_span<int>(), x);
  }
};

/// The parameter is the flags of the captured stream.
class Capture : public ::testing::TestWithParam<unsigned> { // NOLINT(readability-identifier-naming)
protected:
  void SetUp() override {
    target::require();
    if (IsSkipped()) return;
    ASSERT_EQ(cudaStreamCreateWithFlags(&stream, GetParam()), cudaSuccess);
    ASSERT_EQ(cudaMalloc(&memory, 2 * sizeof(int)), cudaSuccess);
    set_late<<<1, 1, 0, stream>>>(memory, 0, 0);
    set_late<<<1, 1, 0, stream>>>(memory + 1, 5, 0);
    ASSERT_EQ(cudaStreamSynchronize(stream), cudaSuccess);
  }
  void TearDown() override {
    if (!stream) return;
    cudaFree(memory);
    cudaStreamDestroy(stream);
  }

  void begin() {
    ASSERT_EQ(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal), cudaSuccess);
    set_late<<<1, 1, 0, stream>>>(memory, 7, 0);
  }
  bool intact() const {
    cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
    return cudaStreamIsCapturing(stream, &status) == cudaSuccess &&
           status == cudaStreamCaptureStatusActive;
  }
  /// The graph has to hold the program's one kernel and nothing of ours, and to work.
  void end_and_replay() {
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t ready = nullptr;
    std::size_t nodes = 0;
    int result = 0;
    ASSERT_EQ(cudaStreamEndCapture(stream, &graph), cudaSuccess);
    cudaGraphGetNodes(graph, nullptr, &nodes);
    EXPECT_EQ(nodes, 1);
    cudaGraphInstantiate(&ready, graph);
    cudaGraphLaunch(ready, stream);
    cudaMemcpyAsync(&result, memory, sizeof(int), cudaMemcpyDeviceToHost, stream);
    EXPECT_EQ(cudaStreamSynchronize(stream), cudaSuccess);
    EXPECT_EQ(result, 7);
    cudaGraphExecDestroy(ready);
    cudaGraphDestroy(graph);
  }

  /// Makes each kind of driver call that a runtime has.
  void live_a_life() {
    {
      checked_runtime rt{{.devices = "cuda:0"}};
      const device& gpu = rt.devices()[1];
      for (const bool locked : {false, true}) {
        std::vector<int> values(std::size_t{1} << 20, 1);
        const pinned_memory pinned = locked ? rt.pin(std::span{values}) : pinned_memory();
        loan<int> x = rt.borrow(std::span{values});
        rt.task(update(x)).cuda(add_one{}).submit();
        x.release();
        EXPECT_EQ(std::ranges::count(values, 2), values.size());
      }
      ASSERT_TRUE(intact()) << "after copies";
      const auto needy = [](cuda::context& c) {
        c.scratch<int>(std::size_t{1} << 24);
        c.late_status(nothing);
      };
      rt.task().cuda(needy).submit().wait();
      const loan<int> borrowed = rt.borrow(device_span(memory + 1, 1), gpu);
      rt.task(update(borrowed)).cuda(add_one{}).submit();
      EXPECT_EQ(value_of(rt, borrowed), 6);
      rt.trim(gpu).wait();
      ASSERT_TRUE(intact()) << "after allocating and freeing";
      rt.task().cuda([](cuda::context& c) { c.cublas(); }).submit().wait();
      ASSERT_TRUE(intact()) << "after making a cuBLAS handle";
      rt.task().cuda([](cuda::context& c) { c.cusolver(); }).submit().wait();
      ASSERT_TRUE(intact()) << "after making a cuSOLVER handle";
    }
    ASSERT_TRUE(intact()) << "after the runtime's end";
    cudaStreamCaptureMode mode = cudaStreamCaptureModeGlobal;
    cudaThreadExchangeStreamCaptureMode(&mode);
    EXPECT_EQ(mode, cudaStreamCaptureModeGlobal);
  }

  cudaStream_t stream = nullptr;
  int* memory = nullptr;
};

TEST_P(Capture, ARuntimeLivesAndEndsOnTheCapturingThread) {
  begin();
  live_a_life();
  end_and_replay();
}

TEST_P(Capture, ARuntimeLivesAndEndsOnAnotherThread) {
  begin();
  std::async(std::launch::async, [this] { live_a_life(); }).get();
  end_and_replay();
}

// CUDA answers one of its questions with an error, which compute-sanitizer counts.
TEST_P(Capture, UsingTheCapturedStreamIsAFaultThatLosesNothing) {
  checked_runtime rt{{.devices = "cuda:0"}};
  const device& gpu = rt.devices()[1];
  const data<int> x = make_value(rt, 1);
  rt.task(update(x)).cuda(add_one{}).submit();
  begin();
  const auto refused = ThrowsMessage<usage_error>(HasSubstr("graph is being captured"));
  EXPECT_THAT([&] { cuda::record(rt, gpu, stream); }, refused);
  EXPECT_THAT([&] { static_cast<void>(cuda::acquire(rt, update(x), gpu, stream)); }, refused);
  if (GetParam() == cudaStreamDefault) {
    EXPECT_THAT([&] { cuda::record(rt, gpu, nullptr); }, refused);
  } else {
    cuda::record(rt, gpu, nullptr).wait();
  }
  EXPECT_EQ(value_of(rt, x), 2);
  end_and_replay();
}

TEST_P(Capture, AViewThatEndsDuringOneIsStillFollowed) {
  checked_runtime rt{{.devices = "cuda:0"}};
  const data<int> x = make_value(rt, 1);
  rt.task(update(x)).cuda(add_one{}).submit();
  EXPECT_EQ(value_of(rt, x), 2); // All that would wait for the device by chance has happened.
  {
    const auto view = cuda::acquire(rt, update(x), rt.devices()[1], stream);
    set_late<<<1, 1, 0, stream>>>(view.data(), 40, 200'000'000);
    begin();
  }
  rt.task(update(x)).cuda(add_one{}).submit();
  EXPECT_EQ(value_of(rt, x), 41);
  end_and_replay();
}

TEST_P(Capture, ABodyThatLeavesItsOwnOpenFailsAlone) {
  checked_runtime rt{{.devices = "cuda:0"}};
  const data<int> x = make_value(rt, 1);
  rt.task(update(x)).cuda(add_one{}).submit();
  const auto leave_open = [&rt](bool throws) {
    const auto body = [throws](cuda::context& c) {
      cudaStreamBeginCapture(c.stream(), cudaStreamCaptureModeGlobal);
      if (throws) throw planted_error("planted");
    };
    rt.task().cuda(body).submit().wait();
  };
  EXPECT_THROW(leave_open(true), planted_error);
  EXPECT_THAT([&] { leave_open(false); }, ThrowsMessage<usage_error>(HasSubstr("graph capture")));
  rt.task(update(x)).cuda(add_one{}).submit();
  EXPECT_EQ(value_of(rt, x), 3);
}

INSTANTIATE_TEST_SUITE_P(Gpu, Capture, ::testing::Values(cudaStreamNonBlocking, cudaStreamDefault));

} // namespace
} // namespace quiesce::testing
