// Streams through zlib.
#include "tools/io/gzip.hpp"

#include "tools/io/error.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <memory>
#include <new>

namespace quiesce::io {
namespace {

constexpr std::string_view magic = "\x1f\x8b";
constexpr int gzip_window_bits = MAX_WBITS + 16;
constexpr std::size_t chunk_size = std::size_t{1} << 16U;

void set_input(z_stream& stream, std::string_view bytes) {
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
}

void set_output(z_stream& stream, std::span<char> room) {
  stream.next_out = reinterpret_cast<Bytef*>(room.data());
  stream.avail_out = static_cast<uInt>(room.size());
}

class inflater {
public:
  explicit inflater(input file) : file_(std::move(file)) {
    if (inflateInit2(&stream_, gzip_window_bits) != Z_OK) throw std::bad_alloc();
  }
  inflater(const inflater&) = delete;
  inflater& operator=(const inflater&) = delete;
  ~inflater() { inflateEnd(&stream_); }

  std::size_t read(std::span<char> out) {
    set_output(stream_, out);
    while (stream_.avail_out == out.size() && (in_member_ || start_member())) {
      const std::string_view bytes = file_.peek(chunk_size / 4);
      set_input(stream_, bytes);
      const int status = inflate(&stream_, Z_NO_FLUSH);
      file_.take(bytes.size() - stream_.avail_in);
      if (status == Z_STREAM_END) {
        in_member_ = false;
      } else if (status == Z_BUF_ERROR) {
        throw error("{}: truncated: the gzip data ends early", file_.name());
      } else if (status != Z_OK) {
        throw error("{}: the gzip data is corrupt: {}", file_.name(),
                    stream_.msg != nullptr ? stream_.msg : zError(status));
      }
    }
    return out.size() - stream_.avail_out;
  }

private:
  /// A file may hold several members, as `cat` and bgzip make them, and be padded with zeros.
  bool start_member() {
    while (file_.peek(1) == std::string_view("\0", 1)) file_.take(1);
    if (file_.peek(1).empty()) return false;
    if (file_.peek(2) != magic) {
      throw error("{}: the gzip data is followed by something else", file_.name());
    }
    inflateReset(&stream_);
    in_member_ = true;
    return true;
  }

  input file_;
  z_stream stream_{};
  bool in_member_ = true;
};

} // namespace

input decompress(input file) {
  if (file.peek(2) != magic) return file;
  std::string name = file.name();
  return {std::move(name), [state = std::make_shared<inflater>(std::move(file))](
                               std::span<char> out) { return state->read(out); }};
}

void compress(const byte_sink& out, const std::function<void(const byte_sink&)>& produce) {
  z_stream stream{};
  // Digits hardly repeat: a harder search takes several times as long and saves a few percent.
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, gzip_window_bits, 8, Z_DEFAULT_STRATEGY) !=
      Z_OK) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<z_stream, decltype(&deflateEnd)> end_stream(&stream, deflateEnd);
  std::vector<char> packed(chunk_size);
  const auto feed = [&](std::string_view bytes, int flush) {
    set_input(stream, bytes);
    do {
      set_output(stream, packed);
      deflate(&stream, flush);
      out({packed.data(), packed.size() - stream.avail_out});
    } while (stream.avail_out == 0);
  };
  produce([&](std::string_view bytes) {
    for (std::size_t done = 0; done < bytes.size(); done += chunk_size) {
      feed(bytes.substr(done, chunk_size), Z_NO_FLUSH);
    }
  });
  feed({}, Z_FINISH);
}

} // namespace quiesce::io
