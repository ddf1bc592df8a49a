// Quiesce inside a CUDA program that has contexts, streams and memory of its own. Every case skips
// where there is no GPU.
#include "support/checks.hpp"

#include <cuda.h>
#include <dlfcn.h>

#include <numeric>

namespace quiesce::testing {
namespace {

void ok(cudaError_t result) {
  if (result != cudaSuccess) throw std::runtime_error(cudaGetErrorString(result));
}

/// Steps that do not commute, so that the result shows their order.
__host__ __device__ constexpr unsigned mixed(unsigned value, unsigned salt) {
  return (value * 31) + salt;
}

__global__ void mix(matrix_view<unsigned> x, unsigned salt) {
  const std::size_t step = std::size_t{gridDim.x} * blockDim.x;
  for (std::size_t k = (blockIdx.x * blockDim.x) + threadIdx.x; k < x.rows() * x.columns();
       k += step) {
    unsigned& element = x(k % x.rows(), k / x.rows());
    element = mixed(element, salt);
  }
}

/// Runs until `flags[0]` is set; or gives up after ten seconds or so, and sets `flags[1]`.
__global__ void hold(volatile int* flags) {
  for (const long long start = clock64(); flags[0] == 0;) {
    if (clock64() - start > 20'000'000'000) {
      flags[1] = 1;
      return;
    }
  }
}

matrix_view<unsigned> as_matrix(matrix_view<unsigned> x) { return x; }
matrix_view<unsigned> as_matrix(device_span<unsigned> x) { return {x.data(), x.size(), 1}; }
matrix_view<unsigned> as_matrix(std::span<unsigned> x) { return {x.data(), x.size(), 1}; }

/// A CPU body and a CUDA body for `update` of data of either rank.
struct mixing {
  unsigned salt;

  template <class View> void operator()(const View& view) const {
    const matrix_view<unsigned> x = as_matrix(view);
    for (std::size_t j = 0; j < x.columns(); ++j) {
      for (std::size_t i = 0; i < x.rows(); ++i) x(i, j) = mixed(x(i, j), salt);
    }
  }
  template <class View> void operator()(cuda::context& c, const View& view) const {
    enqueue(c.stream(), as_matrix(view));
  }
  void enqueue(cudaStream_t stream, matrix_view<unsigned> x) const {
    mix<<<256, 256, 0, stream>>>(x, salt);
  }
};

std::vector<unsigned> counting(std::size_t size) {
  std::vector<unsigned> values(size);
  std::iota(values.begin(), values.end(), 1U);
  return values;
}

/// A short message, however large the arrays.
::testing::AssertionResult same(std::span<const unsigned> a, std::span<const unsigned> b) {
  const auto [left, right] = std::ranges::mismatch(a, b);
  if (left == a.end() && right == b.end()) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "they first differ at " << left - a.begin();
}

/// The program's own device memory. It starts as `counting`, in the padding of a matrix too.
class allocation {
public:
  explicit allocation(std::size_t size) : rows_(size), columns_(1), ld_(size) {
    ok(cudaMalloc(&first_, size * sizeof(unsigned)));
    fill();
  }
  allocation(std::size_t rows, std::size_t columns) : rows_(rows), columns_(columns) {
    std::size_t pitch = 0;
    ok(cudaMallocPitch(&first_, &pitch, rows * sizeof(unsigned), columns));
    ld_ = pitch / sizeof(unsigned);
    fill();
  }
  allocation(const allocation&) = delete;
  ~allocation() { cudaFree(first_); }

  device_span<unsigned> all() const { return {first_, ld_ * columns_}; }
  matrix_view<unsigned> matrix() const { return {first_, rows_, columns_, ld_}; }
  /// The copy does not wait for the runtime's streams.
  std::vector<unsigned> contents() const {
    std::vector<unsigned> values(all().size());
    ok(cudaMemcpy(values.data(), first_, all().size_bytes(), cudaMemcpyDeviceToHost));
    return values;
  }

private:
  void fill() const {
    ok(cudaMemcpy(first_, counting(all().size()).data(), all().size_bytes(),
                  cudaMemcpyHostToDevice));
    ok(cudaDeviceSynchronize()); // A copy from pageable memory may return before it has arrived.
  }

  unsigned* first_ = nullptr;
  std::size_t rows_;
  std::size_t columns_;
  std::size_t ld_ = 0;
};

/// Work that is as slow as a test needs: it ends when the test says. A call that waits for it by
/// mistake fails the test instead of hanging it. Allocating or freeing may wait for the whole
/// device, so tests do that before they close the gate, and declare it last.
class gate {
public:
  gate() {
    ok(cudaHostAlloc(&memory_, 2 * sizeof(int), cudaHostAllocMapped));
    flags()[0] = 0;
    flags()[1] = 0;
  }
  gate(const gate&) = delete;
  ~gate() {
    open();
    EXPECT_EQ(cudaDeviceSynchronize(), cudaSuccess);
    const bool gave_up = flags()[1] != 0;
    EXPECT_FALSE(gave_up) << "something waited for work that it should only have followed";
    cudaFreeHost(memory_);
  }

  void close(cudaStream_t stream) const { hold<<<1, 1, 0, stream>>>(flags()); }
  void open() const { flags()[0] = 1; }

private:
  volatile int* flags() const { return static_cast<int*>(memory_); }

  void* memory_ = nullptr;
};

/// Linking the driver would keep the program from starting where there is none.
template <class... Arguments> void call_driver(const char* name, Arguments... arguments) {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  const auto function = reinterpret_cast<CUresult (*)(Arguments...)>(dlsym(library, name));
  if (!function || function(arguments...) != CUDA_SUCCESS) throw std::runtime_error(name);
}

CUcontext current_context() {
  CUcontext context = nullptr;
  call_driver("cuCtxGetCurrent", &context);
  return context;
}

/// A context other than the primary one, current while it lives.
struct own_context {
  own_context() { call_driver("cuCtxCreate_v2", &context, 0U, CUdevice{0}); }
  own_context(const own_context&) = delete;
  ~own_context() { call_driver("cuCtxDestroy_v2", context); }

  CUcontext context = nullptr;
};

class Interop : public ::testing::Test { // NOLINT(readability-identifier-naming)
protected:
  void SetUp() override {
    if (const device_finding found = find_devices()[1]; !found.usable) {
      GTEST_SKIP() << "needs gpu: " << found.description;
    }
    ok(cudaSetDevice(0));
    ok(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    // A kernel is loaded at its first use, which may wait for the kernels that are running.
    cudaFuncAttributes attributes{};
    ok(cudaFuncGetAttributes(&attributes, mix));
    ok(cudaFuncGetAttributes(&attributes, hold));
  }
  void TearDown() override {
    if (!stream) return;
    EXPECT_EQ(cudaStreamDestroy(stream), cudaSuccess);
    EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  }

  std::array<cudaStream_t, 4> every_kind_of_stream() const {
    return {stream, nullptr, cudaStreamLegacy, cudaStreamPerThread};
  }

  /// Makes every call that reaches the driver, none of which may change the current context.
  void expect_context_kept(const allocation& memory, CUcontext primary) const {
    const CUcontext before = current_context();
    const auto expect_kept = [before](const char* call) {
      EXPECT_EQ(current_context(), before) << "after " << call;
    };
    {
      checked_runtime rt{{.devices = "cpu,cuda:0"}};
      const device& gpu = rt.devices()[1];
      std::vector<unsigned> on_host(100'000);
      const pinned_memory locked = rt.pin(std::span{on_host});
      expect_kept("pin");
      auto lent = rt.borrow(memory.all(), gpu);
      expect_kept("borrow");
      const event recorded = cuda::record(rt, gpu, stream);
      expect_kept("record");
      rt.task(update(lent), scratch<int>(1))
          .after(recorded)
          .cuda([primary](cuda::context& c, device_span<unsigned> x, device_span<int>) {
            EXPECT_EQ(current_context(), primary);
            mixing{1}(c, x);
          })
          .submit()
          .wait();
      expect_kept("a task");
      static_cast<void>(cuda::acquire(rt, read(lent), gpu, stream));
      expect_kept("a view for a stream");
      static_cast<void>(rt.acquire(update(lent)));
      expect_kept("a host view");
      rt.trim(gpu).wait();
      lent.release();
      expect_kept("trim and release");
    }
    expect_kept("the end of the runtime");
  }

  cudaStream_t stream = nullptr;
};

TEST_F(Interop, BodiesRunInThePrimaryContextWhateverTheCallerHasCurrent) {
  const allocation memory(1);
  const CUcontext primary = current_context();
  expect_context_kept(memory, primary);
  {
    const own_context other;
    expect_context_kept(memory, primary);
  }
  std::jthread([&] {
    ASSERT_EQ(current_context(), nullptr);
    expect_context_kept(memory, primary);
  }).join();
  // The primary context has outlived three runtimes, and the program's memory with it.
  EXPECT_EQ(memory.contents()[0], mixed(mixed(mixed(1, 1), 1), 1));
}

TEST_F(Interop, TheCallersCurrentDeviceStays) {
  const allocation memory(1);
  const CUcontext primary = current_context();
  int count = 0;
  ok(cudaGetDeviceCount(&count));
  ok(cudaSetDevice(count - 1));
  expect_context_kept(memory, primary);
  int current = -1;
  ok(cudaGetDevice(&current));
  EXPECT_EQ(current, count - 1);
  ok(cudaSetDevice(0));
}

TEST_F(Interop, AStreamOfAnotherContextIsRefused) {
  checked_runtime rt{{.devices = "cpu,cuda:0"}};
  const data<int> x = make_value(rt, 7);
  const own_context other;
  cudaStream_t foreign = nullptr;
  call_driver("cuStreamCreate", &foreign, 0U);
  const auto refused = ThrowsMessage<usage_error>(HasSubstr("not in the primary context"));
  EXPECT_THAT([&] { return cuda::record(rt, rt.devices()[1], foreign); }, refused);
  EXPECT_THAT([&] { return cuda::acquire(rt, read(x), rt.devices()[1], foreign); }, refused);
  EXPECT_EQ(value_of(rt, x), 7);
}

TEST_F(Interop, AViewForThePerThreadStreamMayEndOnAnotherThread) {
  const allocation memory(1000);
  checked_runtime rt{{.devices = "cpu,cuda:0"}};
  const device& gpu = rt.devices()[1];
  auto lent = rt.borrow(memory.all(), gpu);
  const gate slow;
  auto view = cuda::acquire(rt, update(lent), gpu, cudaStreamPerThread);
  slow.close(cudaStreamPerThread);
  mixing{1}.enqueue(cudaStreamPerThread, as_matrix(device_span(view.data(), view.size())));
  std::jthread([&view] { const auto ending = std::move(view); }).join();
  EXPECT_FALSE(rt.task(update(lent)).cuda(mixing{2}).submit().wait_for(20ms));
  slow.open();
  lent.release();
  EXPECT_EQ(memory.contents()[0], mixed(mixed(1, 1), 2));
}

TEST_F(Interop, ABorrowedArrayIsUsedInPlaceAndHoldsTheResult) {
  const allocation memory(1'000'003);
  checked_runtime rt{{.devices = "cpu,cuda:0"}};
  const device& gpu = rt.devices()[1];
  auto lent = rt.borrow(memory.all(), gpu);
  rt.task(update(lent))
      .cuda([&memory](cuda::context& c, device_span<unsigned> x) {
        EXPECT_EQ(x.data(), memory.all().data());
        mixing{1}(c, x);
      })
      .submit()
      .wait();
  EXPECT_EQ(rt.usage(gpu).bytes_in + rt.usage(gpu).bytes_out + rt.usage(gpu).peak_memory, 0);
  rt.task(update(lent)).run(mixing{2});
  rt.task(update(lent.part(5, 700'000))).cuda(mixing{3}).submit();
  rt.task(update(lent.part(600'001, 400'002))).run(mixing{4});
  lent.release();

  std::vector<unsigned> expected = counting(1'000'003);
  mixing{1}(std::span{expected});
  mixing{2}(std::span{expected});
  mixing{3}(std::span{expected}.subspan(5, 700'000));
  mixing{4}(std::span{expected}.subspan(600'001));
  EXPECT_TRUE(same(memory.contents(), expected));
}

/// Columns of 12,004 bytes never end where a staging buffer does, and a block needs several.
constexpr std::size_t rows = 3001;
constexpr std::size_t columns = 1777;

/// Mixes overlapping blocks of `a` on the GPU and the CPU in turn. Returns what memory that began
/// as `counting` has to hold afterwards, in the padding between its columns too.
std::vector<unsigned> mix_blocks(runtime& rt, const data<unsigned, 2>& a, std::size_t ld) {
  struct step {
    std::size_t row, column, rows, columns;
    bool on_gpu;
  };
  std::vector<unsigned> expected = counting(ld * columns);
  unsigned salt = 0;
  for (const step& each : std::initializer_list<step>{{0, 0, rows, columns, true},
                                                      {7, 3, 2903, 1501, false},
                                                      {7, 3, 2903, 1501, true},
                                                      {1000, 0, 1, columns, false},
                                                      {501, 900, 2500, 877, true},
                                                      {0, 1776, rows, 1, false},
                                                      {0, 0, rows, columns, true},
                                                      {1, 1, 2999, 1775, false}}) {
    const mixing body{++salt};
    const data<unsigned, 2> block = a.part(each.row, each.column, each.rows, each.columns);
    // Waiting makes each cut meet data that is where the step before has left it.
    rt.task(update(block))
        .on(rt.devices()[each.on_gpu ? 1 : 0])
        .cpu(body)
        .cuda(body)
        .submit()
        .wait();
    body(matrix_view(&expected[each.row + (each.column * ld)], each.rows, each.columns, ld));
  }
  return expected;
}

TEST_F(Interop, BlocksOfABorrowedPitchedMatrixTravelAndLeaveItsPaddingAlone) {
  const allocation memory(rows, columns);
  ASSERT_GT(memory.matrix().ld(), rows);
  checked_runtime rt{{.devices = "cpu,cuda:0"}};
  auto lent = rt.borrow(memory.matrix(), rt.devices()[1]);
  rt.task(read(lent.part(7, 3, 2903, 1501)))
      .cuda([whole = memory.matrix()](cuda::context&, matrix_view<const unsigned> block) {
        EXPECT_EQ(block.data(), whole.data() + 7 + (3 * whole.ld()));
        EXPECT_EQ(block.ld(), whole.ld());
      })
      .submit();
  const std::vector<unsigned> expected = mix_blocks(rt, lent, memory.matrix().ld());
  lent.release();
  EXPECT_TRUE(same(memory.contents(), expected));
  EXPECT_EQ(rt.usage(rt.devices()[1]).peak_memory, 0);
}

TEST_F(Interop, LargeStridedBlocksTravelFromPageableAndPinnedMemory) {
  constexpr std::size_t ld = rows + 10;
  for (const std::size_t halves_pinned : {0U, 1U, 2U}) {
    // The cap leaves room for the matrix once, so that blocks have to make way for one another.
    for (const std::size_t cap : {rows * columns * sizeof(unsigned), std::size_t{1} << 30}) {
      checked_runtime rt{{.devices = "cpu,cuda:0", .device_memory = cap}};
      std::vector<unsigned> memory = counting(ld * columns);
      const pinned_memory locked =
          rt.pin(std::span{memory}.first(memory.size() * halves_pinned / 2));
      auto lent = rt.borrow(matrix_view(memory.data(), rows, columns, ld));
      const std::vector<unsigned> expected = mix_blocks(rt, lent, ld);
      lent.release();
      EXPECT_TRUE(same(memory, expected)) << halves_pinned << " halves pinned, cap " << cap;
    }
  }
}

TEST_F(Interop, BorrowedMemoryIsOutsideTheCapAndIsNeverEvicted) {
  constexpr std::size_t small = 1000;
  constexpr std::size_t cap = 2 * small * sizeof(unsigned);
  const allocation memory(1'000'000);
  checked_runtime rt{{.devices = "cpu,cuda:0", .device_memory = cap}};
  const device& gpu = rt.devices()[1];
  auto lent = rt.borrow(memory.all(), gpu);
  std::vector<data<unsigned>> others(10);
  std::vector<unsigned> expected = counting(memory.all().size());
  for (data<unsigned>& other : others) {
    other = rt.make<unsigned>(small);
    rt.task(write(other)).run([](std::span<unsigned> x) { std::ranges::fill(x, 1); });
    rt.task(update(lent)).cuda(mixing{1}).submit().wait();
    rt.task(update(other)).cuda(mixing{2}).submit().wait();
    mixing{1}(std::span{expected});
  }
  rt.trim(gpu).wait();
  EXPECT_GT(rt.usage(gpu).evictions, 0);
  EXPECT_LE(rt.usage(gpu).peak_memory, cap);
  EXPECT_LT(rt.usage(gpu).bytes_in + rt.usage(gpu).bytes_out, memory.all().size_bytes());
  lent.release();
  EXPECT_TRUE(same(memory.contents(), expected));
  for (const data<unsigned>& other : others) EXPECT_EQ(rt.acquire(read(other))[0], mixed(1, 2));
}

TEST_F(Interop, HostMemoryIsRefusedAsDeviceMemory) {
  checked_runtime rt{{.devices = "cpu,cuda:0"}};
  std::vector<unsigned> on_host(100'000);
  const auto borrow = [&] {
    return rt.borrow(device_span(on_host.data(), on_host.size()), rt.devices()[1]);
  };
  EXPECT_THAT(borrow, ThrowsMessage<usage_error>(HasSubstr("they are not")));
  const pinned_memory locked = rt.pin(std::span{on_host});
  EXPECT_THAT(borrow, ThrowsMessage<usage_error>(HasSubstr("they are not")));
  EXPECT_NO_THROW(rt.borrow(std::span{on_host}).release());
}

TEST_F(Interop, ARangePastItsAllocationIsRefused) {
  const allocation memory(1000);
  checked_runtime rt{{.devices = "cpu,cuda:0"}};
  const device& gpu = rt.devices()[1];
  unsigned* const first = memory.all().data();
  const auto refused = ThrowsMessage<usage_error>(HasSubstr("ends before they do"));
  constexpr std::size_t far = std::size_t{1} << 40;
  EXPECT_THAT([&] { return rt.borrow(device_span(first, far), gpu); }, refused);
  EXPECT_THAT([&] { return rt.borrow(matrix_view(first, 10, 2, far), gpu); }, refused);
  EXPECT_NO_THROW(rt.borrow(device_span(first + 1, 999), gpu).release());
}

TEST_F(Interop, ARangeThatEndsInAnotherAllocationIsRefused) {
  const allocation one(1000);
  const allocation other(1000);
  checked_runtime rt{{.devices = "cpu,cuda:0"}};
  const auto [low, high] = std::minmax({one.all().data(), other.all().data()}, std::less<>{});
  const device_span<unsigned> both(low, static_cast<std::size_t>(high - low) + 1);
  EXPECT_THROW(static_cast<void>(rt.borrow(both, rt.devices()[1])), usage_error);
}

TEST_F(Interop, MemoryFromAStreamOrderedPoolCanBeBorrowed) {
  checked_runtime rt{{.devices = "cpu,cuda:0"}};
  for (const std::size_t size : {std::size_t{1000}, std::size_t{1} << 25}) {
    unsigned* first = nullptr;
    ok(cudaMallocAsync(&first, size * sizeof(unsigned), nullptr));
    ok(cudaDeviceSynchronize());
    EXPECT_NO_THROW(rt.borrow(device_span(first, size), rt.devices()[1]).release());
    ok(cudaFree(first));
  }
}

TEST_F(Interop, TasksFollowSlowWorkOnTheCallersStream) {
  checked_runtime rt{{.devices = "cpu,cuda:0"}};
  const device& gpu = rt.devices()[1];
  for (const cudaStream_t own : every_kind_of_stream()) {
    SCOPED_TRACE(own);
    const allocation memory(1);
    std::atomic<bool> enqueued{false};
    auto lent = rt.borrow(memory.all(), gpu);
    rt.task(update(lent)).cuda(mixing{1}).submit().wait();

    const gate slow;
    slow.close(own);
    mixing{2}.enqueue(own, memory.matrix());
    const event recorded = cuda::record(rt, gpu, own);
    const event on_gpu = rt.task(update(lent))
                             .after(recorded)
                             .cuda([&enqueued](cuda::context& c, device_span<unsigned> x) {
                               mixing{3}(c, x);
                               enqueued = true;
                             })
                             .submit();
    const event on_cpu = rt.task().after(recorded).run(nothing);
    until_set(enqueued);
    EXPECT_FALSE(on_gpu.wait_for(20ms));
    EXPECT_EQ(recorded.status(), status::pending);
    EXPECT_EQ(on_cpu.status(), status::pending);
    slow.open();
    on_cpu.wait();
    lent.release();
    EXPECT_EQ(memory.contents()[0], mixed(mixed(mixed(1, 1), 2), 3));
  }
}

TEST_F(Interop, ACpuTaskSeesWhatTheCallersStreamWroteToBorrowedMemory) {
  const allocation memory(1);
  checked_runtime rt{{.devices = "cpu,cuda:0"}};
  const device& gpu = rt.devices()[1];
  rt.task().cuda(nothing).submit().wait();
  auto lent = rt.borrow(memory.all(), gpu);

  const gate slow;
  slow.close(stream);
  mixing{1}.enqueue(stream, memory.matrix());
  const event task = rt.task(update(lent)).after(cuda::record(rt, gpu, stream)).run(mixing{2});
  EXPECT_FALSE(task.wait_for(20ms));
  slow.open();
  lent.release();
  EXPECT_EQ(memory.contents()[0], mixed(mixed(1, 1), 2));
}

TEST_F(Interop, AViewForAStreamComesWhileItsProducerRunsAndLaterTasksFollowTheCallersKernel) {
  checked_runtime rt{{.devices = "cpu,cuda:0"}};
  const device& gpu = rt.devices()[1];
  for (const cudaStream_t own : every_kind_of_stream()) {
    SCOPED_TRACE(own);
    const auto x = rt.make<unsigned>(1);
    rt.acquire(write(x))[0] = 1;
    rt.task(update(x)).cuda(mixing{1}).submit().wait();

    const std::array<gate, 2> gates;
    const gate& slow_producer = gates[0];
    const gate& slow_caller = gates[1];
    const event producer = rt.task(update(x))
                               .cuda([&slow_producer](cuda::context& c, device_span<unsigned> v) {
                                 slow_producer.close(c.stream());
                                 mixing{2}(c, v);
                               })
                               .submit();
    {
      const auto view = cuda::acquire(rt, update(x), gpu, own);
      EXPECT_EQ(producer.status(), status::pending);
      EXPECT_EQ(cudaStreamQuery(own), cudaErrorNotReady);
      static_cast<void>(cudaGetLastError());
      mixing{3}.enqueue(own, as_matrix(view));
      slow_caller.close(own);
      mixing{4}.enqueue(own, as_matrix(view));
    }
    const event consumer = rt.task(update(x)).cuda(mixing{5}).submit();
    EXPECT_FALSE(producer.wait_for(20ms));
    slow_producer.open();
    EXPECT_FALSE(consumer.wait_for(20ms));
    slow_caller.open();
    unsigned expected = 1;
    for (unsigned salt = 1; salt <= 5; ++salt) expected = mixed(expected, salt);
    EXPECT_EQ(rt.acquire(read(x))[0], expected);
  }
}

TEST_F(Interop, AViewOfABlockComesFromTheHostAndGoesBackThere) {
  checked_runtime rt{{.devices = "cpu,cuda:0"}};
  std::vector<unsigned> memory = counting(rows * columns);
  std::vector<unsigned> expected = memory;
  auto lent = rt.borrow(matrix_view(memory.data(), rows, columns));
  rt.task(update(lent)).run(mixing{1});
  {
    const auto view =
        cuda::acquire(rt, update(lent.part(5, 6, 2001, 999)), rt.devices()[1], stream);
    mixing{2}.enqueue(stream, view);
  }
  lent.release();
  mixing{1}(std::span{expected});
  mixing{2}(matrix_view(&expected[5 + (6 * rows)], 2001, 999, rows));
  EXPECT_TRUE(same(memory, expected));
}

TEST_F(Interop, TrimGivesMemoryBackToTheDriverAndLosesNothing) {
  // Large, because other processes change the free memory too.
  constexpr std::size_t bytes = std::size_t{2} << 30;
  const auto free_memory = [] {
    std::size_t available = 0;
    std::size_t total = 0;
    ok(cudaMemGetInfo(&available, &total));
    return available;
  };
  if (free_memory() < 2 * bytes) GTEST_SKIP() << "needs gpu-memory: 4 GiB have to be free";
  checked_runtime rt{{.devices = "cpu,cuda:0"}};
  const auto kept = rt.make<unsigned>(1);
  rt.acquire(write(kept))[0] = 1;
  rt.task(update(kept)).cuda(mixing{1}).submit();
  rt.task(scratch<std::byte>(bytes)).cuda(nothing).submit();
  rt.wait();

  const std::size_t before = free_memory();
  rt.trim(rt.devices()[1]).wait();
  EXPECT_GT(free_memory(), before + (bytes / 2));
  rt.task(update(kept)).cuda(mixing{2}).submit();
  EXPECT_EQ(rt.acquire(read(kept))[0], mixed(mixed(1, 1), 2));
}

} // namespace
} // namespace quiesce::testing
