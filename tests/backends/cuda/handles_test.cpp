// What one body sets on a library's handle reaches no other. Every case skips without a GPU.
#include "support/checks.hpp"

#include <cublas_v2.h>
#include <cusolverDn.h>

namespace quiesce::testing {
namespace {

class Handles : public ::testing::Test { // NOLINT(readability-identifier-naming)
protected:
  void SetUp() override {
    if (const device_finding gpu = find_devices()[1]; !gpu.usable)
      GTEST_SKIP() << "needs gpu: " << gpu.description;
  }
};

cublasMath_t math_mode(cuda::context& c) {
  cublasMath_t mode{};
  cublasGetMathMode(c.cublas(), &mode);
  return mode;
}

void meddle(cuda::context& c) {
  cublasSetMathMode(c.cublas(), CUBLAS_TF32_TENSOR_OP_MATH);
  cublasSetPointerMode(c.cublas(), CUBLAS_POINTER_MODE_DEVICE);
  cublasSetAtomicsMode(c.cublas(), CUBLAS_ATOMICS_ALLOWED);
  cublasSetSmCountTarget(c.cublas(), 2);
  cublasSetStream(c.cublas(), nullptr);
  cublasSetWorkspace(c.cublas(), c.scratch<char>(256).data(), 256);
  cusolverDnSetStream(c.cusolver(), nullptr);
  EXPECT_EQ(math_mode(c), CUBLAS_TF32_TENSOR_OP_MATH);
}

void expect_defaults(cuda::context& c) {
  cublasPointerMode_t pointers{};
  cublasAtomicsMode_t atomics{};
  int processors = -1;
  cudaStream_t of_cublas = nullptr;
  cudaStream_t of_cusolver = nullptr;
  cublasGetPointerMode(c.cublas(), &pointers);
  cublasGetAtomicsMode(c.cublas(), &atomics);
  cublasGetSmCountTarget(c.cublas(), &processors);
  cublasGetStream(c.cublas(), &of_cublas);
  cusolverDnGetStream(c.cusolver(), &of_cusolver);
  EXPECT_EQ(math_mode(c), CUBLAS_DEFAULT_MATH);
  EXPECT_EQ(pointers, CUBLAS_POINTER_MODE_HOST);
  EXPECT_EQ(atomics, CUBLAS_ATOMICS_NOT_ALLOWED);
  EXPECT_EQ(processors, 0);
  EXPECT_EQ(of_cublas, c.stream());
  EXPECT_EQ(of_cusolver, c.stream());
}

TEST_F(Handles, EachBodyFindsTheDefaults) {
  checked_runtime rt{{.devices = "cuda:0"}};
  const auto inspect_and_meddle = [](cuda::context& c) {
    expect_defaults(c);
    meddle(c);
    throw planted_error("planted");
  };
  // There are more than the runtime has streams.
  for (int i = 0; i < 8; ++i) {
    rt.task().cuda(meddle).submit().wait();
    EXPECT_THROW(rt.task().cuda(inspect_and_meddle).submit().wait(), planted_error);
    rt.task().cuda(expect_defaults).submit().wait();
  }
}

TEST_F(Handles, SoDoesTheNextRuntime) {
  for (int i = 0; i < 3; ++i) {
    checked_runtime rt{{.devices = "cuda:0"}};
    rt.task().cuda(expect_defaults).submit().wait();
    rt.task().cuda(meddle).submit().wait();
  }
}

TEST_F(Handles, ABlockedBodyKeepsItsOwnSettings) {
  checked_runtime rt{{.devices = "cuda:0"}};
  const auto outer = [&rt](cuda::context& c) {
    cublasSetMathMode(c.cublas(), CUBLAS_PEDANTIC_MATH);
    rt.task().cuda(expect_defaults).submit().wait();
    rt.task().cuda(meddle).submit().wait();
    EXPECT_EQ(math_mode(c), CUBLAS_PEDANTIC_MATH);
  };
  rt.task().cuda(outer).submit().wait();
}

TEST_F(Handles, AProductIsExactAfterABodyHasChosenTf32) {
  constexpr int side = 512;
  constexpr float value = 1 + 0x1p-15F; // TF32 rounds it to 1.
  checked_runtime rt{{.devices = "cuda:0"}};
  std::vector<float> ones(std::size_t{side} * side, value);
  std::vector<float> identity(ones.size());
  for (std::size_t i = 0; i < side; ++i) identity[i * (side + 1)] = 1;
  const loan<float> a = rt.borrow(std::span{ones});
  const loan<float> b = rt.borrow(std::span{identity});
  const data<float> product = rt.make<float>(ones.size());
  rt.task().cuda(meddle).submit().wait();
  rt.task(read(a), read(b), write(product))
      .cuda([](cuda::context& c, auto x, auto y, auto z) {
        const float one = 1;
        const float zero = 0;
        cublasSgemm(c.cublas(), CUBLAS_OP_N, CUBLAS_OP_N, side, side, side, &one, x.data(), side,
                    y.data(), side, &zero, z.data(), side);
      })
      .submit();
  const auto result = rt.acquire(read(product));
  EXPECT_EQ(std::count(result.begin(), result.end(), value), ones.size());
}

} // namespace
} // namespace quiesce::testing
