#include "tools/sycl_compiler/spirv_build.hpp"

#include "tools/spirv_kernels/link_mark.hpp"
#include "tools/sycl_compiler/capture_check.hpp"
#include "tools/sycl_compiler/clang_sources.hpp"
#include "tools/sycl_compiler/module_text.hpp"

#include <algorithm>
#include <cfloat>
#include <fstream>
#include <iostream>

namespace quiesce::wrapper {
namespace {

using enum argument::role;

/// Those that only the host's pass can take.
bool is_for_host_alone(const argument& each) {
  static const std::regex pattern("-m(arch|tune|cpu)=.*|-m(no-)?(avx|sse|fma|bmi|f16c|popcnt).*|"
                                  "-fpass-plugin=.*|-fopenmp.*");
  return each.is != option || is_about_output(each.text) || matches(each.text.front(), pattern);
}

class spirv_build {
public:
  spirv_build(request asked, const installation& quiesce, const host_build& build)
      : asked_(std::move(asked)), quiesce_(quiesce), build_(build), tools_(quiesce, scratch_) {
    asked_.arguments.push_back({option, {"-DQUIESCE_DETAIL_SYCL_SPIRV"}});
    // A build system may have chosen its options for g++.
    asked_.arguments.insert(asked_.arguments.begin(),
                            {option,
                             {"-Qunused-arguments", "-Wno-unknown-warning-option",
                              "-Wno-ignored-optimization-argument"}});
    // The lambdas of this mode, and of CUDA's, have the mangled names that the pass for SPIR-V
    // gives.
    if (!asked_.is_for_gpus()) asked_.arguments.push_back({host_option, {"-Wp,-fsycl-is-host"}});
  }

  int run_all() {
    const auto is_source = [](const argument& each) { return each.is == source; };
    const bool has_sources = std::ranges::any_of(asked_.arguments, is_source);
    if (asked_.last == request::stage::preprocess || (!has_sources && !asked_.links()))
      return build_(asked_, tools_.clang);
    // What is not a source stays for the last step, as do the objects of a link.
    request rest = asked_;
    const bool keeps_objects = asked_.links() || asked_.has_option("-r");
    for (argument& each : rest.arguments) {
      if (!is_source(each)) continue;
      const std::string object = keeps_objects ? new_file(".o") : "";
      if (const int status = compile(each, object); status != 0) return status;
      if (keeps_objects) each = {other_input, {"-x", "none", object}};
    }
    std::erase_if(rest.arguments, is_source);
    if (const int status = rest.links() ? add_linked_kernels(rest) : 0; status != 0) return status;
    return rest.has_input() ? build_(rest, tools_.clang) : 0;
  }

private:
  std::string new_file(const char* ending) {
    return scratch_ / ("part" + std::to_string(files_++) + ending).c_str();
  }

  int start(const words& command) const {
    if (!asked_.shows) return run(command);
    std::cout << quoted(command) << '\n';
    return 0;
  }

  words own_options() const {
    words command{tools_.clang,         "-O2", "-pthread",
                  "-Qunused-arguments", "-w",  quiesce_.include_option,
                  quiesce_.include};
    add(command, asked_.standard);
    std::ranges::remove_copy_if(
        quiesce_.flags, std::back_inserter(command),
        [](const std::string& each) { return each.starts_with("-fstack"); });
    return command;
  }

  /// These come after the user's options, which must not undo them.
  words for_device() const {
    words options{"-fsycl",  "-fsycl-device-only",  "-USPIRV", "-USPIRV64",
                  "-Xclang", "-disable-llvm-passes"};
    // With the host's format, types that have a long double are laid out alike.
    add(options, {"-Xclang", LDBL_MANT_DIG == 64 ? "-mlong-double-80" : "-mlong-double-128"});
    // Library functions stay plain calls, which support.hpp defines.
    add(options, {"-fmath-errno", "-U_FORTIFY_SOURCE", "-fno-delete-null-pointer-checks"});
    for (const std::string each : {"modf", "modff", "frexp", "frexpf"})
      add(options, {"-fno-builtin-" + each, "-D__builtin_" + each + "=::" += each});
    return options;
  }

  /// The request's own options for a source, and nothing about what to make of it.
  words reading(const std::string& file) const {
    words command = own_options();
    for (const argument& each : asked_.arguments) {
      if (!is_for_host_alone(each)) add(command, each.text);
    }
    if (asked_.is_for_gpus()) { // The program has to read the same as in the host's pass.
      add(command, {"-DSYCL_EXT_ONEAPI_BACKEND_CUDA=1", "-idirafter",
                    gpu_tools(scratch_, asked_.dpcpp.cuda_path).cuda / "include"});
    }
    add(command, {"-x", "c++", file});
    return command;
  }

  /// Runs the plug-in, which writes a module for the host.
  int make_spirv(const words& inputs, const std::string& module) {
    if (support_.empty()) {
      support_ = new_file(".bc");
      words command = own_options();
      add(command, for_device());
      add(command, {"-fno-builtin", "-x", "c++", quiesce_.include / "sycl/detail/spirv/support.hpp",
                    "-o", support_});
      if (const int status = start(command); status != 0) return status;
    }
    words command{tools_.opt,
                  "-load-pass-plugin=" + tools_.plug_in.string(),
                  "-passes=quiesce-spirv",
                  "-disable-output",
                  "-quiesce-support=" + support_,
                  "-quiesce-output=" + module};
    if (asked_.has_option("-w")) command.emplace_back("-quiesce-quiet");
    add(command, inputs);
    return start(command);
  }

  /// Prints what is wrong with the captures of the file's kernels. False if anything is.
  bool captures_agree(const words& reads, const clang_sources& sources) {
    if (!sources.mention("__SYCL_DEVICE_ONLY__") && !sources.mention("__SPIRV") &&
        !(asked_.has_option("-fopenmp") && sources.mention("_OPENMP")))
      return true;
    const auto described = [&](const words& side) {
      const std::string module = new_file(".ll");
      words command = reads;
      add(command, side);
      add(command, {"-S", "-emit-llvm", "-Xclang", "-disable-llvm-passes", "-Xclang",
                    "-debug-info-kind=standalone", "-o", module});
      return run(command, {{}, {}, "/dev/null"}) == 0 ? contents_of(module) : std::string();
    };
    words for_host{"-Wp,-fsycl-is-host"};
    if (asked_.has_option("-fopenmp")) for_host.emplace_back("-fopenmp");
    const std::string faults = check_captures(described(for_host), described(for_device()));
    std::cerr << faults;
    return faults.empty();
  }

  /// `object` is empty if the request says where the result goes.
  int compile(argument file, const std::string& object) {
    if (file.text.back() == "-") { // Every pass has to read it.
      file.text.back() = new_file(".cpp");
      if (!asked_.shows) std::ofstream(file.text.back()) << std::cin.rdbuf();
    }
    const words reads = reading(file.text.back());
    const std::string kernels = new_file(".ll");
    const std::string module = new_file(".bc");
    words command = reads;
    add(command, for_device());
    add(command, {"-include", quiesce_.include / "sycl/detail/gpu/canonical.hpp"});
    add(command, {"-S", "-emit-llvm", "-o", kernels});
    // It has to see the files as the host's pass does, since a lambda's column is part of its key.
    clang_sources sources(quiesce_, scratch_, asked_.is_for_gpus());
    if (!asked_.shows) sources.read(reads);
    if (const int status = asked_.shows ? start(command) : sources.compile(command); status != 0)
      return status;
    if (!captures_agree(reads, sources)) return 1;
    const std::string device_code = without_host_code(contents_of(kernels));
    std::ofstream(kernels) << device_code;
    if (const int status = make_spirv({kernels}, module); status != 0) return status;

    request one = asked_;
    std::erase_if(one.arguments, [&](const argument& each) {
      const std::string& word = each.text.front();
      return each.is >= source || (!object.empty() && (word == "-o" || word == "-r"));
    });
    if (!object.empty()) {
      one.last = request::stage::compile;
      one.arguments.push_back({option, {"-c"}});
      one.arguments.push_back({option, {"-o", object}});
    }
    one.arguments.push_back(file);
    // The link could not find its bitcode inside other bitcode.
    one.arguments.push_back({host_option, {"-fno-lto"}});
    one.arguments.push_back({host_option, {"-Wno-linker-warnings"}});
    one.arguments.push_back({host_option, {"-Wp,-mlink-builtin-bitcode," + module}});
    return build_(one, tools_.clang);
  }

  /// The objects and archives that a link names, by their paths or with `-l`.
  static std::vector<fs::path> inputs_of(const request& link) {
    std::vector<fs::path> files;
    words folders;
    words libraries;
    for (const auto& [is, text] : link.arguments) {
      const std::string value = text.size() > 1 ? text.back() : text.back().substr(2);
      if (is == other_input) files.emplace_back(text.back());
      if (text.front().starts_with("-L")) folders.push_back(value);
      if (text.front().starts_with("-l")) libraries.push_back("lib" + value + ".a");
    }
    for (const fs::path folder : folders) {
      for (const std::string& each : libraries) files.push_back(folder / each);
    }
    std::erase_if(files, [](const fs::path& each) {
      return !fs::is_regular_file(each) ||
             each.filename().string().find(".so") != std::string::npos;
    });
    return files;
  }

  int add_linked_kernels(request& link) {
    words inputs;
    for (const fs::path& each : inputs_of(link)) {
      if (contents_of(each).find(spirv_kernels::link_mark) != std::string::npos)
        inputs.push_back("-quiesce-input=" + each.string());
    }
    if (inputs.empty()) return 0;
    inputs.emplace_back("/dev/null");
    const std::string module = new_file(".bc");
    const std::string object = new_file(".o");
    if (const int status = make_spirv(inputs, module); status != 0) return status;
    link.arguments.push_back({other_input, {"-x", "none", object}});
    return start({tools_.clang, "-w", "-fPIC", "-c", module, "-o", object});
  }

  request asked_;
  const installation& quiesce_;
  const host_build& build_;
  const scratch_folder scratch_;
  const spirv_tools tools_;
  std::string support_;
  int files_ = 0;
};

} // namespace

int build_with_spirv(const request& asked, const installation& quiesce, const host_build& build) {
  return spirv_build(asked, quiesce, build).run_all();
}

} // namespace quiesce::wrapper
