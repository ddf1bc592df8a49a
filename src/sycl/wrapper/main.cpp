// quiesce-c++: runs a C++ compiler with its arguments, plus what SYCL on Quiesce needs.
#include "sycl/wrapper/gpu_build.hpp"

#include <iostream>
#include <utility>

namespace {

using namespace quiesce::wrapper;

constexpr const char* usage = R"(Usage: quiesce-c++ [--gpu ARCHITECTURES] [compiler options] app.cpp

Builds a SYCL program for Quiesce. It optimises with -O2 unless told otherwise, raises the
language to C++20, and drops the options of SYCL compilers, such as -fsycl.

  --gpu sm_80,sm_90  Also compile the kernels for these NVIDIA GPUs, with clang 22 and the CUDA
                     toolkit. Give it when linking too, or set QUIESCE_SYCL_GPU.
  --show             Print the commands instead of running them.

QUIESCE_CXX names the compiler, QUIESCE_GPU_CXX that for --gpu, and CUDA_PATH the toolkit.

Example: quiesce-c++ --gpu sm_90 app.cpp -o app
)";

int build(const request& asked) {
  const installation quiesce;
  const words libraries{"-L" + quiesce.library.string(),
                        "-Xlinker",
                        "-rpath",
                        "-Xlinker",
                        quiesce.library,
                        "-lquiesce-sycl",
                        "-lquiesce"};
  if (!asked.architectures.empty()) return build_for_gpus(asked, quiesce, libraries);

  words command{quiesce.compiler, "-O2", quiesce.include_option, quiesce.include, "-pthread"};
  const auto add = [&](const words& more) {
    command.insert(command.end(), more.begin(), more.end());
  };
  add(asked.standard);
  add(quiesce.flags);
  // Unless it is told a language, g++ takes a .c file for C++.
  for (std::string language = "none"; const auto& [is, text] : asked.arguments) {
    const bool repeats =
        is >= argument::role::source && std::exchange(language, text[1]) == text[1];
    add(repeats ? words{text.back()} : text);
  }
  if (asked.links()) add(libraries);
  if (!asked.shows) become(command);
  std::cout << quoted(command) << '\n';
  return 0;
}

} // namespace

int main(int count, char** given) try {
  const words arguments(given + 1, given + count);
  if (!arguments.empty() && arguments.front() != "--help") return build(read_request(arguments));
  std::cout << usage;
  return arguments.empty() ? 2 : 0;
} catch (const std::exception& error) {
  std::cerr << "quiesce-c++: error: " << error.what() << '\n';
  return 1;
}
