#include "sycl/wrapper/gpu_build.hpp"

#include "sycl/wrapper/kernel_check.hpp"

#include <unistd.h>

#include <fstream>
#include <iostream>

namespace quiesce::wrapper {
namespace {

void add(words& command, const words& more) {
  command.insert(command.end(), more.begin(), more.end());
}

void add_each(words& command, const char* before, const words& more) {
  for (const std::string& each : more) add(command, {before, each});
}

class gpu_build {
public:
  gpu_build(const request& asked, const installation& quiesce)
      : asked_(asked), quiesce_(quiesce), tools_(scratch_) {}

  int compile() const {
    words command = with_arguments();
    if (asked_.last == request::stage::preprocess) command.emplace_back("--cuda-host-only");
    return start(command);
  }

  int link(const words& libraries) const {
    const std::string support = scratch_ / "support.o";
    words command = with_own_options();
    add(command, for_device_passes());
    add(command, {"-w", "-fPIC", "-c", "-x", "cuda",
                  quiesce_.include / "sycl/detail/gpu/support.hpp", "-o", support});
    if (const int status = start(command); status != 0) return status;

    const fs::path dumps = scratch_ / "modules";
    command = with_arguments();
    add(command, {"-x", "none", support});
    add(command, libraries);
    add(command, {"-L" + tools_.cuda_libraries.string(), "-lcudart_static", "-ldl", "-lrt"});
    add_each(command, "-Xoffload-linker",
             {"--lto-newpm-passes=internalize,globaldce,no-op-module,lto<O2>",
              "--plugin-opt=-internalize-public-api-list=*quiesce_sycl_*",
              "--plugin-opt=-print-after=no-op-module",
              "--plugin-opt=-ir-dump-directory=" + dumps.string()});
    if (isatty(STDERR_FILENO) != 0) command.insert(command.begin() + 1, "-fcolor-diagnostics");
    const fs::path messages = scratch_ / "messages";
    const int status = start(command, {{}, {}, messages});
    const std::string faults = faults_in(dumps);
    print_demangled(faults.empty() ? contents_of(messages) : faults);
    if (faults.empty()) return status;
    if (fs::is_regular_file(asked_.output)) fs::remove(asked_.output);
    return 1;
  }

private:
  int start(const words& command, const redirection& streams = {}) const {
    if (!asked_.shows) return run(command, streams);
    std::cout << quoted(command) << '\n';
    return 0;
  }

  words with_own_options() const {
    words command{tools_.clang};
    add(command, asked_.standard);
    add(command, {"-O2", "-pthread", "-Qunused-arguments", "-Wno-unknown-cuda-version",
                  "-Wno-unknown-warning-option", "--cuda-path=" + tools_.cuda.string(), "-fgpu-rdc",
                  "--offload-new-driver", "-foffload-lto", "-Xclang", "--hipstdpar", "-nocudainc",
                  "-nobuiltininc", "-isystem", tools_.clang_headers, quiesce_.include_option,
                  quiesce_.include, "-idirafter", tools_.cuda / "include"});
    std::string all;
    for (const std::string& each : asked_.architectures) {
      command.push_back("--cuda-gpu-arch=" + each);
      all += (all.empty() ? "" : ",") + each;
    }
    command.push_back("-DQUIESCE_DETAIL_SYCL_GPU=\"" + all + '"');
    for (const std::string& each : quiesce_.flags) {
      if (each.starts_with("-fstack")) command.emplace_back("-Xarch_host");
      command.push_back(each);
    }
    return command;
  }

  /// These come after the user's options, which must not undo them.
  static words for_device_passes() {
    const auto each = [](const words& options) {
      words marked;
      add_each(marked, "-Xarch_device", options);
      return marked;
    };
    // The host's pass gives the same warnings.
    words options = each({"-w", "-U__CUDA_ARCH__", "-D__SYCL_DEVICE_ONLY__=1"});
    // Library functions stay plain calls, which support.hpp defines. modf would otherwise become an
    // operation that the code generator for GPUs lacks.
    add(options,
        each({"-fmath-errno", "-U_FORTIFY_SOURCE", "-fno-builtin-modf", "-fno-builtin-modff",
              "-D__builtin_modf=::modf", "-D__builtin_modff=::modff"}));
    // A virtual call stays, for the check to find. So does a mark in the place of a thread-local,
    // which would crash the linker.
    const std::string mark =
        "__attribute__((annotate(\"" + std::string(thread_local_mark) + "\")))";
    add(options,
        each({"-fno-delete-null-pointer-checks", "-D__thread=", "-Dthread_local=" + mark}));
    return options;
  }

  words with_arguments() const {
    words command = with_own_options();
    for (const auto& [is, text] : asked_.arguments) {
      if (is == argument::role::source) {
        add(command, {"-x", "cuda", text.back() == "-" ? saved_input() : text.back()});
      } else {
        if (is == argument::role::host_option) command.emplace_back("-Xarch_host");
        add(command, text);
      }
    }
    add(command, for_device_passes());
    return command;
  }

  /// Every pass has to read it.
  std::string saved_input() const {
    const fs::path file = scratch_ / "stdin.cpp";
    if (!asked_.shows) std::ofstream(file) << std::cin.rdbuf();
    return file;
  }

  /// Empty if there are none.
  static std::string faults_in(const fs::path& dumps) {
    std::error_code absent;
    for (const fs::path& each : fs::directory_iterator(dumps, absent)) {
      if (std::string report = check_kernels(contents_of(each)); !report.empty()) return report;
    }
    return {};
  }

  void print_demangled(const std::string& text) const {
    if (text.empty()) return;
    const fs::path mangled = scratch_ / "mangled";
    const fs::path plain = scratch_ / "plain";
    std::ofstream(mangled) << text;
    std::cerr << (run({tools_.demangler}, {mangled, plain, {}}) == 0 ? contents_of(plain) : text);
  }

  const request& asked_;
  const installation& quiesce_;
  const scratch_folder scratch_;
  const gpu_tools tools_;
};

} // namespace

int build_for_gpus(const request& asked, const installation& quiesce, const words& libraries) {
  const gpu_build build(asked, quiesce);
  return asked.links() ? build.link(libraries) : build.compile();
}

} // namespace quiesce::wrapper
