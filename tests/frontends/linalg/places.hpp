// The sets of devices that every routine is tested on. Tests that need a GPU have "Gpu" in their
// names, and share a few runtimes, because starting one is slow.
#pragma once

#include "frontends/linalg/dense.hpp"

#include <cstdint>
#include <optional>
#include <string>

namespace quiesce::linalg::test {

struct place {
  const char* name;
  const char* devices;
  std::size_t tile;
  /// Bytes; zero for no cap.
  std::size_t device_memory = 0;
};

inline constexpr place cpu_place{"cpu", "cpu", 8};
inline constexpr std::array gpu_places{
    place{"alone", "cuda:0", 8}, place{"twice", "cuda:0,cuda:0", 8},
    place{"twice_with_cpu", "cpu,cuda:0,cuda:0", 8}, place{"capped", "cuda:0", 96, 1 << 20}};

bool has_gpu();
/// The runtime for `where`, which lasts until the last test has run.
runtime& runtime_for(const place& where);
/// The sum over the runtime's GPUs.
device_usage gpu_usage(const runtime& owner);

/// Skips if the place needs a GPU and there is none. If the place leaves out the CPU, fails a test
/// that ran nothing on a GPU.
class on_each_place : public testing::TestWithParam<place> {
protected:
  void SetUp() override;
  void TearDown() override;

  static runtime& rt() { return runtime_for(GetParam()); }
  static std::size_t tile() { return GetParam().tile; }
  /// A size that the tile does not divide.
  static std::size_t ragged(std::size_t whole_tiles) { return (whole_tiles * tile()) + 5; }
  /// Orders of square matrices: nothing, one element, and either side of the edges of tiles.
  static std::vector<std::size_t> orders() {
    return {0, 1, tile() - 1, tile(), tile() + 1, ragged(3)};
  }

  template <class T> static matrix<T> lend(dense<T>& memory) {
    return {rt(), memory.view(), tile()};
  }
  template <class T> static matrix<T> lend(const dense<T>& memory) {
    return {rt(), memory.view(), tile()};
  }

private:
  std::optional<std::uint64_t> gpu_tasks_before_;
};

// NOLINTNEXTLINE(readability-identifier-naming): GoogleTest looks for this name
inline void PrintTo(const place& where, std::ostream* out) { *out << where.name; }

} // namespace quiesce::linalg::test

/// Declares a suite whose `TEST_P`s run on each place.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define QUIESCE_SUITE_ON_EACH_PLACE(suite)                                                         \
  using suite = on_each_place;                                                                     \
  INSTANTIATE_TEST_SUITE_P(Cpu, suite, testing::Values(cpu_place),                                 \
                           testing::PrintToStringParamName());                                     \
  INSTANTIATE_TEST_SUITE_P(Gpu, suite, testing::ValuesIn(gpu_places),                              \
                           testing::PrintToStringParamName())
// NOLINTEND(bugprone-macro-parentheses)
