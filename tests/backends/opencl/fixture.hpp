// What OpenCL's own tests share.
#pragma once

#include "backends/conformance/opencl_target.hpp"
#include "backends/opencl/hardware.hpp"

namespace quiesce::testing {

// NOLINTNEXTLINE(readability-identifier-naming)
class OpenCl : public ::testing::Test {
protected:
  void SetUp() override { target::require(); }

  const std::string one = target::name();
};

inline opencl::hardware& hardware_under_test() {
  const std::string name = target::name();
  return *opencl::all_hardware().at(std::stoul(name.substr(name.find(':') + 1)));
}

/// Runs `scenario` in a new process, and fails if an expectation there does.
template <class Scenario> void in_a_new_process(Scenario scenario) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto run = [&scenario] {
    scenario();
    const auto& result = *::testing::UnitTest::GetInstance()->current_test_info()->result();
    for (int i = 0; i < result.total_part_count(); ++i) std::cerr << result.GetTestPartResult(i);
    std::exit(::testing::Test::HasFailure() ? 1 : 0);
  };
  EXPECT_EXIT(run(), ::testing::ExitedWithCode(0), "");
}

} // namespace quiesce::testing
