// How one of our libraries has an error of its own travel between ranks.
#pragma once

#include <quiesce/packing.hpp>

#include <exception>
#include <string>

namespace quiesce::detail {

/// An error type that keeps its type on other ranks.
struct error_type {
  /// The same on every rank.
  const char* name;
  /// Writes what `rebuild` needs and returns true, if the error is of this type.
  bool (*describe)(const std::exception& error, packer& out);
  /// `origin` says on which rank and in which task it arose.
  std::exception_ptr (*rebuild)(const std::string& origin, unpacker& in);
};

/// It wins over the types that were added before it. The library that calls this stays loaded.
QUIESCE_API void add_error_type(const error_type& type);

} // namespace quiesce::detail
