// Takes the place of the decoder in a build without ICU, to say so.
#include "tools/io/encoding.hpp"
#include "tools/io/error.hpp"

namespace quiesce::io {

input decode_text(input file) {
  const std::string_view start = file.peek(1);
  if (start.empty() || static_cast<unsigned char>(start.front()) < 0x80) return file;
  throw error("{}: it does not start with plain text, and this build has no ICU to read a byte "
              "order mark; save it as UTF-8 without one, or install libicu-dev and build again",
              file.name());
}

} // namespace quiesce::io
