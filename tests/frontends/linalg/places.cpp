// The runtimes that the tests share.
#include "frontends/linalg/places.hpp"

#include <algorithm>
#include <map>
#include <mutex>

namespace quiesce::linalg::test {
namespace {

/// A test may ask for its runtime from several threads.
std::mutex runtimes_mutex;
std::map<std::string, runtime> runtimes;

class stop_runtimes : public testing::Environment {
  void TearDown() override { runtimes.clear(); }
};

[[maybe_unused]] const auto* const registered =
    testing::AddGlobalTestEnvironment(new stop_runtimes);

} // namespace

bool has_gpu() {
  static const bool found = std::ranges::any_of(find_devices(), [](const device_finding& each) {
    return each.kind == device_kind::cuda && each.usable;
  });
  return found;
}

runtime& runtime_for(const place& where) {
  options settings{.threads = 3, .devices = where.devices};
  if (where.device_memory > 0) settings.device_memory = where.device_memory;
  const std::scoped_lock lock(runtimes_mutex);
  return runtimes.try_emplace(where.name, settings).first->second;
}

device_usage gpu_usage(const runtime& owner) {
  device_usage sum;
  for (const device& each : owner.devices().subspan(1)) {
    const device_usage one = owner.usage(each);
    sum.tasks += one.tasks;
    sum.bytes_in += one.bytes_in;
    sum.bytes_out += one.bytes_out;
    sum.evictions += one.evictions;
    sum.peak_memory += one.peak_memory;
  }
  return sum;
}

void on_each_place::SetUp() {
  const std::string_view devices = GetParam().devices;
  if (devices != "cpu" && !has_gpu()) GTEST_SKIP() << "needs gpu";
  if (!devices.starts_with("cpu")) gpu_tasks_before_ = gpu_usage(rt()).tasks;
}

void on_each_place::TearDown() {
  if (!gpu_tasks_before_) return;
  EXPECT_GT(gpu_usage(rt()).tasks, *gpu_tasks_before_) << "nothing ran on a GPU";
}

} // namespace quiesce::linalg::test
