// The error for a file that cannot be read or written, and how outside text gets into a message.
#pragma once

#include "base/text/escape.hpp"

#include <fmt/format.h>

#include <stdexcept>
#include <string>
#include <string_view>

namespace quiesce::io {

/// The start of `text` in quotes, for showing a piece of a file.
std::string excerpt(std::string_view text);

/// What `errno` says now.
std::string system_reason();

/// Its message is one printable line, whatever went into it.
class error : public std::runtime_error {
public:
  template <class... Values>
  explicit error(fmt::format_string<Values...> pattern, Values&&... values)
      : std::runtime_error(
            detail::one_line(fmt::format(pattern, std::forward<Values>(values)...))) {}
};

} // namespace quiesce::io
