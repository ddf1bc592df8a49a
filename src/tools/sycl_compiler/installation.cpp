#include "tools/sycl_compiler/installation.hpp"

#include "wrapper_settings.hpp"

namespace quiesce::wrapper {
namespace {

constexpr const char* how_to_get_clang =
    "; on Debian: apt-get install clang-22 clang-tools-22 llvm-22, or name it in QUIESCE_GPU_CXX";

std::string setting(const char* name, const std::string& otherwise = {}) {
  const char* const value = std::getenv(name);
  return value && *value ? value : otherwise;
}

fs::path libraries_of(const fs::path& toolkit) {
  if (!fs::exists(toolkit / "bin/ptxas") || !fs::exists(toolkit / "nvvm/libdevice")) return {};
  for (const char* const folder : {"lib64", "lib"}) {
    if (fs::exists(toolkit / folder / "libcudart_static.a")) return toolkit / folder;
  }
  return {};
}

fs::path find_toolkit(const std::string& option) {
  for (const auto& [name, folder] :
       {std::pair("--cuda-path", option), std::pair("CUDA_PATH", setting("CUDA_PATH")),
        std::pair("CUDA_HOME", setting("CUDA_HOME"))}) {
    if (folder.empty()) continue;
    if (!libraries_of(folder).empty()) return folder;
    throw std::runtime_error(std::string("--gpu needs the CUDA toolkit, and ") + name + '=' +
                             folder +
                             " lacks bin/ptxas, nvvm/libdevice or libcudart_static.a; install the "
                             "toolkit, 12.1 or later");
  }
  const fs::path nvcc = find_program("nvcc");
  for (const fs::path& folder :
       {nvcc.empty() ? nvcc : fs::canonical(nvcc).parent_path().parent_path(),
        fs::path("/usr/local/cuda"), fs::path(settings::toolkit)}) {
    if (!folder.empty() && !libraries_of(folder).empty()) return folder;
  }
  throw std::runtime_error("--gpu needs the CUDA toolkit, 12.1 or later; install it from NVIDIA, "
                           "and name its folder in CUDA_PATH unless that is /usr/local/cuda");
}

/// Returns its resource folder.
fs::path find_clang(const scratch_folder& scratch, fs::path& clang) {
  const std::string name =
      setting("QUIESCE_GPU_CXX", find_program("clang++-22").empty() ? "clang++" : "clang++-22");
  clang = find_program(name);
  if (clang.empty())
    throw std::runtime_error("--gpu needs clang 22, and there is no " + name + how_to_get_clang);

  // The recipe borrows an option made for HIP, which another version may treat differently.
  const fs::path answer = scratch / "resources";
  run({clang, "-print-resource-dir"}, {{}, answer, "/dev/null"});
  const std::string line = contents_of(answer);
  const fs::path resources = line.substr(0, line.find('\n'));
  if (resources.filename() != "22")
    throw std::runtime_error("--gpu needs clang 22, which " + name + " is not" + how_to_get_clang);
  return resources;
}

/// The folder of LLVM's programs, which has those.
fs::path tools_beside(const fs::path& resources, std::initializer_list<const char*> needed) {
  const fs::path tools = resources.parent_path().parent_path().parent_path() / "bin";
  for (const char* const tool : needed) {
    if (!fs::exists(tools / tool))
      throw std::runtime_error("--gpu needs all of clang 22, which lacks " +
                               (tools / tool).string() + how_to_get_clang);
  }
  return tools;
}

} // namespace

installation::installation(const dpcpp_options& asked)
    : compiler(setting("QUIESCE_CXX",
                       find_program(settings::compiler).empty() ? "c++" : settings::compiler)) {
  const fs::path here = fs::canonical("/proc/self/exe").parent_path();
  const bool installed = fs::exists(here / settings::installed_include / "sycl/sycl.hpp");
  include = fs::weakly_canonical(
      here / (installed ? settings::installed_include : settings::built_include));
  include_option = fs::exists(include / "stdlib.h") ? "-I" : "-isystem";
  library = fs::weakly_canonical(
      here / (installed ? settings::installed_library : settings::built_library));
  flags = split(settings::flags);
  // GROMACS prints it. No release of DPC++ has so low a number, so no program takes us for one.
  if (asked.is_sycl)
    flags.push_back(std::string("-D__SYCL_COMPILER_VERSION=") + settings::version_number);
}

std::string installation::version() { return settings::version; }

words installation::loops_options(const fs::path& program) const {
  const fs::path plug_in = library / settings::loops_plug_in;
  std::error_code absent;
  if (!fs::equivalent(program, settings::loops_clang, absent) || !fs::exists(plug_in)) return {};
  return {"-DQUIESCE_DETAIL_SYCL_LOOPS", "-fpass-plugin=" + plug_in.string()};
}

spirv_tools::spirv_tools(const installation& quiesce, const scratch_folder& scratch)
    : plug_in(quiesce.library / settings::spirv_plug_in) {
  opt = tools_beside(find_clang(scratch, clang), {"opt"}) / "opt";
  if (!fs::exists(plug_in)) {
    throw std::runtime_error("--gpu spirv needs a Quiesce that was built with LLVM 22's headers; "
                             "on Debian: apt-get install llvm-22-dev, and build it again");
  }
  std::error_code absent;
  if (!fs::equivalent(clang, settings::loops_clang, absent)) {
    throw std::runtime_error(std::string("--gpu spirv works only with the clang that Quiesce was "
                                         "built for; name that in QUIESCE_GPU_CXX: ") +
                             settings::loops_clang);
  }
}

gpu_tools::gpu_tools(const scratch_folder& scratch, const std::string& toolkit) {
  const fs::path resources = find_clang(scratch, clang);
  clang_headers = resources / "include";

  const fs::path tools = tools_beside(resources, {"clang-linker-wrapper", "clang-nvlink-wrapper",
                                                  "llvm-offload-binary", "llvm-cxxfilt"});
  demangler = tools / "llvm-cxxfilt";
  if (const fs::path runtime = tools.parent_path() / "lib/libomp.so"; fs::exists(runtime))
    openmp = runtime;
  cuda = find_toolkit(toolkit);
  cuda_libraries = libraries_of(cuda);
}

words gpu_tools::native_architectures(const scratch_folder& scratch) const {
  const fs::path finder = demangler.parent_path() / "nvptx-arch";
  const fs::path answer = scratch / "architectures";
  const bool ran = fs::exists(finder) && run({finder}, {{}, answer, "/dev/null"}) == 0;
  if (const words found = ran ? split(contents_of(answer)) : words(); !found.empty())
    return checked_architectures(found, "quiesce-c++");
  throw std::runtime_error(
      "the target is an NVIDIA GPU, but no architecture is named and this machine has no GPU to "
      "take it from; add one, as in -fsycl-targets=nvidia_gpu_sm_90 or QUIESCE_SYCL_GPU=sm_90");
}

} // namespace quiesce::wrapper
