#include "tools/io/error.hpp"

#include <cerrno>
#include <system_error>

namespace quiesce::io {

std::string excerpt(std::string_view text) {
  constexpr std::size_t longest = 48;
  return fmt::format("'{}{}'", text.substr(0, longest), text.size() > longest ? "..." : "");
}

std::string system_reason() { return std::generic_category().message(errno); }

} // namespace quiesce::io
