// Rewinds or records standard input.
#include "tools/cli/explore/repeated_input.hpp"

#include "tools/cli/explore/child.hpp"
#include "tools/io/error.hpp"
#include "tools/io/output_file.hpp"
#include "tools/io/temporary_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <filesystem>

namespace quiesce::cli {
namespace {

constexpr off_t most_recorded = off_t{1} << 30;
constexpr std::string_view recording_name = "the copy of standard input";

using block = std::array<char, 65536>;

struct input_copy : io::temporary_file {
  input_copy() : temporary_file("quiesce-input") {
    if (!file) throw io::error("{}: cannot keep standard input: {}", path, io::system_reason());
  }
};

/// Never empty.
std::string_view read_at(int file, off_t offset, block& buffer) {
  const ssize_t count = pread(file, buffer.data(), buffer.size(), offset);
  if (count <= 0) throw io::error("{}: cannot read: {}", recording_name, io::system_reason());
  return {buffer.data(), static_cast<std::size_t>(count)};
}

std::string save(int file, off_t from, off_t until) {
  const input_copy copy;
  block buffer;
  while (from < until) {
    const std::string_view bytes = read_at(file, from, buffer);
    io::write_fully(copy.file.get(), bytes, copy.path);
    from += std::ssize(bytes);
  }
  return copy.path;
}

} // namespace

repeated_input::repeated_input() {
  struct stat input{};
  if (fstat(STDIN_FILENO, &input) != 0 || isatty(STDIN_FILENO) != 0) return;
  // nohup leaves an input that is open only for writing.
  if ((fcntl(STDIN_FILENO, F_GETFL) & O_ACCMODE) == O_WRONLY) return;
  source_ = S_ISREG(input.st_mode) ? source::file : source::stream;
  if (source_ == source::file) start_ = lseek(STDIN_FILENO, 0, SEEK_CUR);
}

io::descriptor repeated_input::restart() {
  if (source_ == source::stream) {
    pipe_ends pipe;
    fcntl(pipe.write_end.get(), F_SETFL, O_NONBLOCK);
    to_run_ = std::move(pipe.write_end);
    fed_ = 0;
    if (stream_ended_ && recorded_ == 0) to_run_.close();
    return std::move(pipe.read_end);
  }
  if (source_ == source::file) lseek(STDIN_FILENO, start_, SEEK_SET);
  io::descriptor input(source_ == source::file ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                               : open("/dev/null", O_RDONLY | O_CLOEXEC));
  if (!input) throw io::error("cannot open the program's input: {}", io::system_reason());
  return input;
}

pollfd repeated_input::awaited() const {
  if (to_run_ && fed_ == recorded_) return {STDIN_FILENO, POLLIN, 0};
  return {to_run_.get(), POLLOUT, 0};
}

void repeated_input::advance() {
  if (fed_ == recorded_) {
    record();
  } else {
    feed();
  }
  if (stream_ended_ && fed_ == recorded_) to_run_.close();
}

void repeated_input::record() {
  block buffer;
  const ssize_t count = read(STDIN_FILENO, buffer.data(), buffer.size());
  if (count < 0 && errno != EAGAIN && errno != EINTR) {
    throw io::error("standard input: cannot read: {}", io::system_reason());
  }
  stream_ended_ = count == 0;
  if (count <= 0) return;
  if (recorded_ + count > most_recorded) {
    throw io::error("standard input: more than 1 GiB came through a pipe; give it as a file");
  }
  if (!recording_) {
    input_copy made;
    unlink(made.path.c_str());
    recording_ = std::move(made.file);
  }
  io::write_fully(recording_.get(), {buffer.data(), static_cast<std::size_t>(count)},
                  recording_name);
  recorded_ += count;
}

void repeated_input::feed() {
  block buffer;
  const std::string_view bytes = read_at(recording_.get(), fed_, buffer);
  const ssize_t count = write(to_run_.get(), bytes.data(), bytes.size());
  if (count >= 0) {
    fed_ += count;
  } else if (errno == EPIPE) {
    to_run_.close();
  } else if (errno != EAGAIN && errno != EINTR) {
    throw io::error("cannot write to the program's input: {}", io::system_reason());
  }
}

std::optional<std::string> repeated_input::as_file() const {
  if (recorded_ > 0) return save(recording_.get(), 0, recorded_);
  struct stat input{};
  if (source_ != source::file || fstat(STDIN_FILENO, &input) != 0 || input.st_size <= start_) {
    return std::nullopt;
  }
  // A shell's here-document is a file without a name.
  std::error_code nameless;
  const std::filesystem::path path = std::filesystem::canonical("/proc/self/fd/0", nameless);
  return start_ == 0 && !nameless ? path.string() : save(STDIN_FILENO, start_, input.st_size);
}

} // namespace quiesce::cli
