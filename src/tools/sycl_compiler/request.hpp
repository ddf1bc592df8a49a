// What the arguments of quiesce-c++ ask for.
#pragma once

#include "tools/sycl_compiler/dpcpp_options.hpp"

namespace quiesce::wrapper {

/// An option with its value, or a file after its language: `-x none app.cpp`.
struct argument {
  enum class role { option, host_option, source, other_input };

  role is;
  words text;
};

struct request {
  enum class stage { preprocess, compile, link };

  stage last = stage::link;
  bool shows = false;
  /// For NVIDIA's GPUs. Empty for a plain build, and for one that wants those of this machine.
  words architectures;
  bool wants_spirv = false;
  dpcpp_options dpcpp;
  words standard{"-std=gnu++20"};
  std::string output = "a.out";
  /// Less our own and those of other SYCL compilers.
  std::vector<argument> arguments;

  bool is_for_gpus() const { return !architectures.empty() || dpcpp.targets_nvidia; }
  bool has_option(std::string_view start) const;
  bool has_input() const;
  bool links() const { return last == stage::link && has_input(); }
};

/// These throw `std::runtime_error`.
request read_request(const words& given);
/// Sorted, and each once. `origin` is the option or the setting that has named them.
words checked_architectures(words names, const std::string& origin);

} // namespace quiesce::wrapper
