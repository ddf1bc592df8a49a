#include "array/cuda/compiler.hpp"

#include "array/cuda/disk_cache.hpp"
#include "array/cuda/gpu.hpp"
#include "array/errors.hpp"
#include "embedded_sources.hpp"
#include "loader/cuda_library.hpp"

#include <cuda.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <nvrtc.h>

namespace quiesce::arrays::gpu {
namespace {

struct nvrtc_functions {
  cuda::shared_library library{fmt::format("libnvrtc.so.{}", CUDA_VERSION / 1000)};
  QUIESCE_IMPORT(library, nvrtcCompileProgram);
  QUIESCE_IMPORT(library, nvrtcCreateProgram);
  QUIESCE_IMPORT(library, nvrtcDestroyProgram);
  QUIESCE_IMPORT(library, nvrtcGetCUBIN);
  QUIESCE_IMPORT(library, nvrtcGetCUBINSize);
  QUIESCE_IMPORT(library, nvrtcGetErrorString);
  QUIESCE_IMPORT(library, nvrtcGetProgramLog);
  QUIESCE_IMPORT(library, nvrtcGetProgramLogSize);
  QUIESCE_IMPORT(library, nvrtcVersion);
};

const nvrtc_functions& nvrtc() {
  static const auto* const functions = new nvrtc_functions; // Exit still needs it.
  return *functions;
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

  std::string compile(std::span<const char* const> options) {
    check(nvrtc().nvrtcCompileProgram(program_, static_cast<int>(options.size()), options.data()));
    std::size_t size = 0;
    check(nvrtc().nvrtcGetCUBINSize(program_, &size));
    std::string code(size, '\0');
    check(nvrtc().nvrtcGetCUBIN(program_, code.data()));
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
  const std::string target = fmt::format("--gpu-architecture=sm_{}", architecture);
  // A contracted multiply-add would make a result depend on what was fused with it.
  const std::array options{"--std=c++20", "--device-as-default-execution-space", "--fmad=false",
                           target.c_str()};
  int major = 0;
  int minor = 0;
  nvrtc().nvrtcVersion(&major, &minor);
  const std::string key = fmt::format("NVRTC {}.{} {} {}\n{}", major, minor,
                                      fmt::join(options, " "), embedded_digest, source);
  if (std::optional<std::string> known = find_cached(key)) return std::move(*known);
  std::string code = nvrtc_program(source).compile(options);
  keep_cached(key, code);
  return code;
}

} // namespace quiesce::arrays::gpu
