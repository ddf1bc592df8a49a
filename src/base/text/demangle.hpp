// Turns the compiler's name of a type into the one that people write.
#pragma once

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <optional>
#include <string>

namespace quiesce::detail {

inline std::optional<std::string> demangled(const std::string& name) {
  const std::unique_ptr<char, decltype(&std::free)> plain(
      abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr), &std::free);
  return plain ? std::optional<std::string>(plain.get()) : std::nullopt;
}

} // namespace quiesce::detail
