#include "frontends/array/cuda/compiler.hpp"

#include "base/loader/cuda_library.hpp"
#include "embedded_sources.hpp"
#include "frontends/array/cuda/disk_cache.hpp"
#include "frontends/array/cuda/gpu.hpp"
#include "frontends/array/types/errors.hpp"

#include <cuda.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nvrtc.h>

#include <algorithm>
#include <filesystem>

namespace quiesce::arrays::gpu {
namespace {

struct nvrtc_functions {
  nvrtc_functions() {
    nvrtcVersion(&major, &minor);
    load_builtins();
    int count = 0;
    nvrtcGetNumSupportedArchs(&count);
    architectures.resize(static_cast<std::size_t>(count));
    nvrtcGetSupportedArchs(architectures.data());
  }

  /// NVRTC asks the loader for this library by its name alone, which finds nothing in a folder that
  /// is not on the loader's path, unless the library is loaded already.
  void load_builtins() const {
    Dl_info own{};
    if (dladdr(reinterpret_cast<void*>(nvrtcVersion), &own) == 0) return;
    const std::filesystem::path folder = std::filesystem::path(own.dli_fname).parent_path();
    const auto file = folder / fmt::format("libnvrtc-builtins.so.{}.{}", major, minor);
    dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL); // If it fails, NVRTC searches and says so.
  }

  cuda::shared_library library{fmt::format("libnvrtc.so.{}", CUDA_VERSION / 1000)};
  QUIESCE_IMPORT(library, nvrtcCompileProgram);
  QUIESCE_IMPORT(library, nvrtcCreateProgram);
  QUIESCE_IMPORT(library, nvrtcDestroyProgram);
  QUIESCE_IMPORT(library, nvrtcGetCUBIN);
  QUIESCE_IMPORT(library, nvrtcGetCUBINSize);
  QUIESCE_IMPORT(library, nvrtcGetErrorString);
  QUIESCE_IMPORT(library, nvrtcGetNumSupportedArchs);
  QUIESCE_IMPORT(library, nvrtcGetPTX);
  QUIESCE_IMPORT(library, nvrtcGetPTXSize);
  QUIESCE_IMPORT(library, nvrtcGetProgramLog);
  QUIESCE_IMPORT(library, nvrtcGetProgramLogSize);
  QUIESCE_IMPORT(library, nvrtcGetSupportedArchs);
  QUIESCE_IMPORT(library, nvrtcVersion);
  int major = 0;
  int minor = 0;
  /// In ascending order.
  std::vector<int> architectures;
};

const nvrtc_functions& nvrtc() {
  static const auto* const functions = new nvrtc_functions; // Exit still needs it.
  return *functions;
}

/// The newest that NVRTC has of those whose PTX a GPU of `architecture` can run.
int nearest_known(int architecture) {
  const std::vector<int>& known = nvrtc().architectures;
  const auto later = std::ranges::upper_bound(known, architecture);
  if (later != known.begin()) return *std::prev(later);
  throw device_error(fmt::format("NVRTC {}.{} cannot compile for a GPU as old as sm_{}; build "
                                 "Quiesce with an older CUDA toolkit",
                                 nvrtc().major, nvrtc().minor, architecture));
}

class nvrtc_program {
public:
  explicit nvrtc_program(const std::string& source) {
    check(nvrtc().nvrtcCreateProgram(&program_, source.c_str(), "kernel.cu",
                                     std::ssize(embedded_names), embedded_texts.data(),
                                     embedded_names.data()));
  }
  nvrtc_program(const nvrtc_program&) = delete;
  ~nvrtc_program() { nvrtc().nvrtcDestroyProgram(&program_); }

  std::string compile(std::span<const char* const> options, bool to_ptx) {
    check(nvrtc().nvrtcCompileProgram(program_, static_cast<int>(options.size()), options.data()));
    std::size_t size = 0;
    check((to_ptx ? nvrtc().nvrtcGetPTXSize : nvrtc().nvrtcGetCUBINSize)(program_, &size));
    std::string code(size, '\0');
    check((to_ptx ? nvrtc().nvrtcGetPTX : nvrtc().nvrtcGetCUBIN)(program_, code.data()));
    return code;
  }

private:
  void check(nvrtcResult result) const {
    if (result == NVRTC_SUCCESS) return;
    std::size_t size = 1;
    if (program_) nvrtc().nvrtcGetProgramLogSize(program_, &size);
    std::string log(size, '\0');
    if (program_) nvrtc().nvrtcGetProgramLog(program_, log.data());
    throw device_error(fmt::format("NVRTC could not compile an array kernel: {}\n{}",
                                   nvrtc().nvrtcGetErrorString(result), log.c_str()));
  }

  nvrtcProgram program_ = nullptr;
};

} // namespace

void require_compiler() {
  try {
    nvrtc();
  } catch (const device_error& missing) {
    throw value_error(fmt::format("arrays on a GPU need NVRTC from CUDA {}: {}",
                                  CUDA_VERSION / 1000, missing.what()));
  }
}

std::string compile(const std::string& source, int architecture) {
  const int known = nearest_known(architecture);
  const bool to_ptx = known != architecture;
  const std::string target =
      fmt::format("--gpu-architecture={}_{}", to_ptx ? "compute" : "sm", known);
  // A contracted multiply-add would make a result depend on what was fused with it.
  const std::array options{"--std=c++20", "--device-as-default-execution-space", "--fmad=false",
                           target.c_str()};
  const std::string key = fmt::format("NVRTC {}.{} {} {}\n{}", nvrtc().major, nvrtc().minor,
                                      fmt::join(options, " "), embedded_digest, source);
  if (std::optional<std::string> cached = find_cached(key)) return std::move(*cached);
  std::string code = nvrtc_program(source).compile(options, to_ptx);
  keep_cached(key, code);
  return code;
}

} // namespace quiesce::arrays::gpu
