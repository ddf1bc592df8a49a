// Makes any bytes safe for a terminal, for JSON or for a shell.
#pragma once

#include <string>
#include <string_view>

namespace quiesce::detail {

/// `text` with control characters, line separators and invalid UTF-8 written as escapes. Applying
/// it twice changes nothing more.
std::string one_line(std::string_view text);

/// `text` in double quotes. A byte that is not UTF-8 becomes U+FFFD. The ASCII characters in
/// `also_escaped` are written as numbers, like the control characters.
std::string json_string(std::string_view text, std::string_view also_escaped = {});

/// What any POSIX shell reads as the one word `text`. Its only control characters are newlines.
std::string shell_word(std::string_view text);

} // namespace quiesce::detail
