// Quotes text for pasting into a shell.
#pragma once

#include <string>
#include <string_view>

namespace quiesce::cli {

/// What any POSIX shell reads as the one word `text`. Its only control characters are newlines.
std::string shell_word(std::string_view text);

} // namespace quiesce::cli
