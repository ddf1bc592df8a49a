// quiesce-c++: runs a C++ compiler with its arguments, plus what SYCL on Quiesce needs.
#include "base/process/spawn.hpp"
#include "tools/sycl_compiler/clang_sources.hpp"
#include "tools/sycl_compiler/gpu_build.hpp"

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

/// `start` is the command before the request's own arguments.
int build_with_clang(const request& asked, const installation& quiesce, words start,
                     const words& command) {
  const scratch_folder scratch;
  clang_sources sources(quiesce, scratch);
  bool has_files = false;
  for (const auto& [is, text] : asked.arguments) {
    const bool is_file = is == argument::role::source && text.back() != "-";
    if (is_file || (is < argument::role::source && !is_about_output(text)))
      start.insert(start.end(), text.begin(), text.end());
    has_files = has_files || is_file;
  }
  if (has_files) sources.read(start);
  return sources.compile(command);
}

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
  const words start = command;
  // Unless it is told a language, g++ takes a .c file for C++.
  for (std::string language = "none"; const auto& [is, text] : asked.arguments) {
    const bool repeats =
        is >= argument::role::source && std::exchange(language, text[1]) == text[1];
    add(repeats ? words{text.back()} : text);
  }
  if (asked.links()) add(libraries);
  if (asked.shows) {
    std::cout << quoted(command) << '\n';
    return 0;
  }
  const fs::path found = find_program(quiesce.compiler);
  if (asked.last != request::stage::preprocess && !found.empty() &&
      fs::canonical(found).filename().string().find("clang") != std::string::npos)
    return build_with_clang(asked, quiesce, start, command);
  quiesce::detail::exec(command);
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
