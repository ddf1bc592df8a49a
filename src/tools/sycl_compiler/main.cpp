// quiesce-c++: runs a C++ compiler with its arguments, plus what SYCL on Quiesce needs.
#include "base/process/spawn.hpp"
#include "tools/sycl_compiler/clang_sources.hpp"
#include "tools/sycl_compiler/gpu_build.hpp"
#include "tools/sycl_compiler/openmp.hpp"
#include "tools/sycl_compiler/spirv_build.hpp"
#include "tools/sycl_compiler/whole_program.hpp"

#include <algorithm>
#include <iostream>
#include <utility>

namespace {

using namespace quiesce::wrapper;

constexpr const char* usage = R"(Usage: quiesce-c++ [--gpu ARCHITECTURES] [compiler options] app.cpp

Builds a SYCL program for Quiesce. It optimises with -O2 unless told otherwise, raises the
language to C++20, and takes the options of DPC++, such as -fsycl-targets=nvidia_gpu_sm_90.

  --gpu sm_80,sm_90  Also compile the kernels for these NVIDIA GPUs, with clang 22 and the CUDA
                     toolkit. Give it when linking too, or set QUIESCE_SYCL_GPU.
  --gpu spirv        The same for OpenCL devices that take SPIR-V, with clang 22. It combines with
                     the others, as in --gpu sm_90,spirv.
  --show             Print the commands instead of running them.
  --version          Print the version of Quiesce, and then the compiler's.

QUIESCE_CXX names the compiler, QUIESCE_GPU_CXX that for --gpu, and CUDA_PATH the toolkit.

Example: quiesce-c++ --gpu sm_90 app.cpp -o app
)";

/// `start` is the command before the request's own arguments.
void read_sources(clang_sources& sources, const request& asked, words start) {
  bool has_files = false;
  for (const auto& [is, text] : asked.arguments) {
    const bool is_file = is == argument::role::source && text.back() != "-";
    if (is_file || (is < argument::role::source && !is_about_output(text))) add(start, text);
    has_files = has_files || is_file;
  }
  if (has_files) sources.read(start);
}

int build_for_the_cpu(const request& asked, const installation& quiesce, const words& libraries) {
  words command{quiesce.compiler, "-O2", quiesce.include_option, quiesce.include, "-pthread"};
  add(command, asked.standard);
  add(command, quiesce.flags);
  const fs::path found = find_program(quiesce.compiler);
  add(command, quiesce.loops_options(found));
  const words start = command;
  // Unless it is told a language, g++ takes a .c file for C++.
  for (std::string language = "none"; const auto& [is, text] : asked.arguments) {
    const bool repeats =
        is >= argument::role::source && std::exchange(language, text[1]) == text[1];
    add(command, repeats ? words{text.back()} : text);
  }
  if (asked.links()) add(command, libraries);
  if (asked.shows) {
    std::cout << quoted(command) << '\n';
    return 0;
  }
  const bool rewrites = asked.last != request::stage::preprocess && !found.empty() &&
                        fs::canonical(found).filename().string().find("clang") != std::string::npos;
  if (!rewrites && !asked.links()) quiesce::detail::exec(command);

  const scratch_folder scratch;
  clang_sources sources(quiesce, scratch, false);
  if (rewrites) read_sources(sources, asked, start);
  const auto compile = [&](const words& whole) { return sources.compile(whole); };
  // Standard input cannot be read for a second link.
  return asked.links() && std::ranges::count(command, "-") == 0
             ? link_with_one_openmp(command, asked.output, scratch, compile)
             : compile(command);
}

int build(const request& asked) {
  const installation quiesce(asked.dpcpp);
  if (asked.has_option("--version"))
    std::cout << "quiesce-c++ (Quiesce) " << installation::version() << '\n' << std::flush;
  for (const std::string& each : asked.dpcpp.other_targets) {
    std::cerr << "quiesce-c++: warning: there will be no code for " << each
              << "; kernels run on the CPU, on NVIDIA's GPUs and through SPIR-V\n";
  }
  const words libraries{"-L" + quiesce.library.string(),
                        "-Xlinker",
                        "-rpath",
                        "-Xlinker",
                        quiesce.library,
                        "-lquiesce-sycl",
                        "-lquiesce"};
  const auto build_with = [&](const request& part, const fs::path& compiler) {
    installation own = quiesce;
    own.compiler = compiler;
    return part.is_for_gpus() ? build_for_gpus(part, own, libraries)
                              : build_for_the_cpu(part, own, libraries);
  };
  return asked.wants_spirv ? build_with_spirv(asked, quiesce, build_with)
                           : build_with(asked, quiesce.compiler);
}

} // namespace

int main(int count, char** given) try {
  const words arguments(given + 1, given + count);
  if (const auto status = act_as_tool(given[0], arguments)) return *status;
  if (!arguments.empty() && arguments.front() != "--help")
    return stopping_in_order([&] { return build(read_request(arguments)); });
  std::cout << usage;
  return arguments.empty() ? 2 : 0;
} catch (const std::exception& error) {
  std::cerr << "quiesce-c++: error: " << error.what() << '\n';
  return 1;
}
