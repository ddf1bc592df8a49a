// Loads and launches the library's own GPU kernels. They are PTX, which the driver compiles, so
// that building needs no CUDA compiler.
#pragma once

#include "base/loader/cuda_api.hpp"
#include "frontends/linalg/tiles/tiling.hpp"

#include <quiesce/cuda.hpp>

#include <cuda.h>

#include <array>
#include <cstdint>
#include <string>

namespace quiesce::linalg {

/// A CUlibrary serves every context. Like the shared libraries, it is never unloaded.
inline CUkernel compile(const std::string& source, const char* name) {
  CUlibrary code = nullptr;
  CUkernel kernel = nullptr;
  cuda::check(cuda::api().cuLibraryLoadData(&code, source.c_str(), nullptr, nullptr, 0, nullptr,
                                            nullptr, 0),
              "loading a kernel of the linear algebra");
  cuda::check(cuda::api().cuLibraryGetKernel(&kernel, code, name),
              "finding a kernel of the linear algebra");
  return kernel;
}

/// With at least `threads.down` along x, in each of `threads.across` blocks along y.
template <class... Parameters>
void launch(cuda::context& gpu, CUkernel kernel, rectangle threads, Parameters... parameters) {
  constexpr unsigned block_size = 128;
  std::array addresses{static_cast<void*>(&parameters)...};
  cuda::check(cuda::api().cuLaunchKernel(reinterpret_cast<CUfunction>(kernel),
                                         static_cast<unsigned>(divide_up(threads.down, block_size)),
                                         static_cast<unsigned>(threads.across), 1, block_size, 1, 1,
                                         0, gpu.stream(), addresses.data(), nullptr),
              "launching a kernel of the linear algebra");
}

inline std::uint32_t narrow(std::size_t size) noexcept { return static_cast<std::uint32_t>(size); }

} // namespace quiesce::linalg
