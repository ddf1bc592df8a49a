// Finds Quiesce itself, and the tools for GPUs.
#pragma once

#include "tools/sycl_compiler/process.hpp"

namespace quiesce::wrapper {

/// Found from this program's own place, so an installed prefix can be moved.
struct installation {
  explicit installation(const dpcpp_options& asked);

  static std::string version();
  /// The options that load the plug-in for kernels on the CPU. None if it is not for that compiler.
  words loops_options(const fs::path& program) const;

  fs::path include;
  /// What names that folder. `-isystem` would put the system's own before the C++ library's.
  std::string include_option;
  fs::path library;
  /// For builds without GPUs.
  std::string compiler;
  /// What every file with kernels is compiled with.
  words flags;
};

/// If one is missing it throws, and says what to install.
struct spirv_tools {
  spirv_tools(const installation& quiesce, const scratch_folder& scratch);

  fs::path clang;
  fs::path opt;
  fs::path plug_in;
};

/// The same for NVIDIA's GPUs.
struct gpu_tools {
  /// `toolkit` is empty unless an option names it.
  gpu_tools(const scratch_folder& scratch, const std::string& toolkit);

  /// Those of this machine's GPUs. It throws if there are none.
  words native_architectures(const scratch_folder& scratch) const;

  fs::path clang;
  fs::path clang_headers;
  fs::path demangler;
  /// LLVM's OpenMP runtime; empty if it is not installed.
  fs::path openmp;
  fs::path cuda;
  fs::path cuda_libraries;
};

} // namespace quiesce::wrapper
