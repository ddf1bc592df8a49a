// The cost of a task in a chain of empty kernels, beside a raw loop of launches.
#include "compare.hpp"

#include <quiesce/quiesce.hpp>

namespace qs = quiesce;

namespace {

__global__ void empty(int*) {}

constexpr int tasks = 50000;

double microseconds_each(double seconds) { return seconds * 1e6 / tasks; }

} // namespace

int main() {
  if (const qs::device_finding gpu = qs::find_devices()[1]; !gpu.usable) {
    std::fprintf(stderr, "gpu_chain: %s\n", gpu.description.c_str());
    return 1;
  }
  qs::runtime rt{{.devices = "cpu,cuda:0"}};
  const qs::data<int> x = rt.make<int>(1);
  rt.acquire(qs::write(x))[0] = 0;
  const auto chain = [&] {
    for (int i = 0; i < tasks; ++i) {
      rt.task(qs::update(x))
          .cuda([](qs::cuda::context& c, qs::device_span<int> v) {
            empty<<<1, 1, 0, c.stream()>>>(v.data());
          })
          .submit();
    }
    rt.wait();
  };

  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
  const auto raw = [stream] {
    for (int i = 0; i < tasks; ++i) empty<<<1, 1, 0, stream>>>(nullptr);
    if (cudaStreamSynchronize(stream) != cudaSuccess || cudaGetLastError() != cudaSuccess) {
      throw std::runtime_error("the raw launches failed");
    }
  };
  qs::bench::compare(
      "chain of empty kernels", "us per task",
      {{"Quiesce", [&] { return microseconds_each(qs::bench::seconds_of(chain)); }},
       {"raw launches", [&] { return microseconds_each(qs::bench::seconds_of(raw)); }}},
      5);
}
