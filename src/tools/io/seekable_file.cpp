#include "tools/io/seekable_file.hpp"

#include "base/text/bytes.hpp"
#include "tools/io/error.hpp"
#include "tools/io/host_memory.hpp"
#include "tools/io/temporary_file.hpp"

namespace quiesce::io {

seekable_file::seekable_file(input& file) : path_(file.name()) {
  if (file.size_on_disk()) return;
  temporary_file made("quiesce");
  const auto cannot_copy = [&] {
    return error("{}: cannot make a temporary copy in {}: {}", file.name(), made.folder,
                 system_reason());
  };
  if (!made.file) throw cannot_copy();
  unlink(made.path.c_str());
  copy_ = std::move(made.file);
  path_ = fmt::format("/proc/self/fd/{}", copy_.get());

  const double limit = available_memory();
  for (double copied = 0;;) {
    const std::string_view bytes = file.peek(std::size_t{1} << 16U);
    if (bytes.empty()) return;
    const ssize_t count = ::write(copy_.get(), bytes.data(), bytes.size());
    if (count < 0) throw cannot_copy();
    file.take(static_cast<std::size_t>(count));
    copied += static_cast<double>(count);
    if (copied > limit) {
      throw error("{}: it is larger than the {} of available memory; give it as a plain file",
                  file.name(), detail::format_bytes(limit));
    }
  }
}

} // namespace quiesce::io
