// What the arguments of quiesce-c++ ask for.
#pragma once

#include <string>
#include <vector>

namespace quiesce::wrapper {

using words = std::vector<std::string>;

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
  /// For GPUs; empty for a plain build.
  words architectures;
  words standard{"-std=gnu++20"};
  std::string output = "a.out";
  /// Less our own and those of other SYCL compilers.
  std::vector<argument> arguments;

  bool has_input() const;
  bool links() const { return last == stage::link && has_input(); }
};

/// Throws `std::runtime_error`.
request read_request(const words& given);

} // namespace quiesce::wrapper
