// Lets an exception of the program's own type keep that type on other ranks.
#pragma once

#include <quiesce/location.hpp>
#include <quiesce/packing.hpp>

#include <exception>
#include <functional>
#include <string>
#include <typeinfo>

namespace quiesce {

namespace detail {

struct error_type {
  std::string name;
  /// Writes what `rebuild` needs and returns true, if the error is of this type.
  std::function<bool(const std::exception& error, packer& out)> describe;
  /// `origin` says on which rank and in which task it arose.
  std::function<std::exception_ptr(const std::string& origin, unpacker& in)> rebuild;
};

QUIESCE_API void add_error_type(error_type type, location where);

} // namespace detail

/// From now on, an exception of exactly this type reaches other ranks as what `unpack` makes of the
/// values that `pack` wrote. Call it on every rank with the same `name`, before such an error can
/// arrive. A rank that has not, or on which either function throws, gets a `remote_error`. The two
/// run under the runtime's locks, so they must not call it. The calling library stays loaded.
template <std::derived_from<std::exception> Error>
void register_error(std::string name, void (*pack)(packer& out, const Error& error),
                    Error (*unpack)(unpacker& in), location where = location::current()) {
  const auto describe = [pack](const std::exception& error, packer& out) {
    if (typeid(error) != typeid(Error)) return false;
    pack(out, dynamic_cast<const Error&>(error));
    return true;
  };
  const auto rebuild = [unpack](const std::string& /*origin*/, unpacker& in) {
    return std::make_exception_ptr(unpack(in));
  };
  detail::add_error_type({std::move(name), describe, rebuild}, where);
}

} // namespace quiesce
