// The options of DPC++, and what they ask of us.
#pragma once

#include "tools/sycl_compiler/words.hpp"

namespace quiesce::wrapper {

struct dpcpp_options {
  /// `-fsycl` was given.
  bool is_sycl = false;
  /// A target is an NVIDIA GPU, whether or not its architecture is named.
  bool targets_nvidia = false;
  words architectures;
  /// A target is an Intel GPU, or SPIR-V by that name.
  bool targets_spirv = false;
  /// The targets that are none of those, nor a CPU.
  words other_targets;
  bool flushes_subnormals = false;
  std::string cuda_path;
  /// For builds for GPUs alone.
  std::vector<words> for_gpus;
};

/// Takes them out of `all`, which has an entry for each option with its value. Those that other
/// compilers spell differently stay, in that spelling.
dpcpp_options take_dpcpp_options(std::vector<words>& all);

} // namespace quiesce::wrapper
