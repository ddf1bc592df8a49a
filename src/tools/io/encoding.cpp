// Streams through ICU, which reads the byte order mark and knows the encodings.
#include "tools/io/encoding.hpp"

#include "tools/io/error.hpp"

#include <unicode/ucnv.h>

#include <array>
#include <memory>

namespace quiesce::io {
namespace {

class decoder {
public:
  decoder(input file, const char* encoding) : file_(std::move(file)) {
    UErrorCode status = U_ZERO_ERROR;
    from_.adoptInstead(ucnv_open(encoding, &status));
    to_.adoptInstead(ucnv_open("UTF-8", &status));
    check(status);
  }
  decoder(const decoder&) = delete;
  decoder& operator=(const decoder&) = delete;

  std::size_t read(std::span<char> out) {
    char* written = out.data();
    while (written == out.data() && !finished_) {
      const std::string_view bytes = file_.peek(std::size_t{1} << 14U);
      const char* used = bytes.data();
      const bool last = bytes.empty();
      UErrorCode status = U_ZERO_ERROR;
      if (last &&
          ucnv_toUCountPending(from_.getAlias(), &status) % ucnv_getMinCharSize(from_.getAlias()) !=
              0) {
        throw error("{}: truncated: it ends within a character", file_.name());
      }
      ucnv_convertEx(to_.getAlias(), from_.getAlias(), &written, out.data() + out.size(), &used,
                     bytes.data() + bytes.size(), pivot_.data(), &pivot_read_, &pivot_written_,
                     pivot_.data() + pivot_.size(), /*reset=*/0, static_cast<UBool>(last), &status);
      file_.take(static_cast<std::size_t>(used - bytes.data()));
      if (status == U_BUFFER_OVERFLOW_ERROR) break; // `out` is full.
      check(status);
      finished_ = last;
    }
    return static_cast<std::size_t>(written - out.data());
  }

private:
  void check(UErrorCode status) const {
    if (U_FAILURE(status) != 0) {
      throw error("{}: cannot decode the text ({}); save it as UTF-8", file_.name(),
                  u_errorName(status));
    }
  }

  input file_;
  icu::LocalUConverterPointer from_;
  icu::LocalUConverterPointer to_;
  /// ICU converts by way of UTF-16, and keeps here what has not gone out yet.
  std::array<UChar, 1024> pivot_{};
  UChar* pivot_read_ = pivot_.data();
  UChar* pivot_written_ = pivot_.data();
  bool finished_ = false;
};

} // namespace

input decode_text(input file) {
  const std::string_view start = file.peek(8);
  std::int32_t mark = 0;
  UErrorCode status = U_ZERO_ERROR;
  const char* const encoding = ucnv_detectUnicodeSignature(
      start.data(), static_cast<std::int32_t>(start.size()), &mark, &status);
  if (!encoding) return file;
  file.take(static_cast<std::size_t>(mark));
  std::string name = file.name();
  return {std::move(name), [state = std::make_shared<decoder>(std::move(file), encoding)](
                               std::span<char> out) { return state->read(out); }};
}

} // namespace quiesce::io
