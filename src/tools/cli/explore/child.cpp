// Starts, watches and kills a process group.
#include "tools/cli/explore/child.hpp"

#include "base/process/spawn.hpp"
#include "tools/io/error.hpp"

#include <fcntl.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <filesystem>
#include <system_error>

namespace quiesce::cli {
namespace {

/// The system's own words mislead in the common mistakes.
std::string why_not_started(const std::string& program, int code) {
  std::error_code ignored;
  const bool exists = std::filesystem::exists(program, ignored);
  const bool is_path = program.find('/') != std::string::npos;
  if (code == ENOENT && !is_path) {
    return exists ? fmt::format("it is not in PATH; write ./{}", program) : "it is not in PATH";
  }
  if (code == ENOENT && exists) return "the interpreter that it names does not exist";
  if (code == ENOEXEC) return "it is not a program for this machine, nor a script with a #! line";
  if (code == EACCES && is_path && exists) {
    return std::filesystem::is_directory(program, ignored) ? "it is a directory"
                                                           : "it is not executable";
  }
  return std::generic_category().message(code);
}

} // namespace

pipe_ends::pipe_ends() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw io::error("cannot make a pipe: {}", io::system_reason());
  }
  read_end = io::descriptor(ends[0]);
  write_end = io::descriptor(ends[1]);
}

child::child(program_call what, const std::array<int, 3>& streams) {
  try {
    // The command ignores these signals for its own sake, which the program would inherit.
    id_ = detail::spawn(what.words, {.streams = {streams[0], streams[1], streams[2]},
                                     .environment = std::move(what.environment),
                                     .own_group = true,
                                     .default_signals = {SIGPIPE, SIGXFSZ}});
  } catch (const std::system_error& failure) {
    throw io::error("{}: cannot run: {}", what.words[0],
                    why_not_started(what.words[0], failure.code().value()));
  }
}

child::~child() {
  kill(-id_, SIGKILL);
  // It may have moved to another group. One that has become another user's cannot be waited out.
  const int options = kill(id_, SIGKILL) == 0 ? 0 : WNOHANG;
  while (waitpid(id_, nullptr, options) < 0 && errno == EINTR) {
  }
}

std::optional<child::ending> child::ended() const {
  siginfo_t news{};
  if (waitid(P_PID, static_cast<id_t>(id_), &news, WEXITED | WNOHANG | WNOWAIT) != 0) {
    throw io::error("cannot wait for the program: {}", io::system_reason());
  }
  if (news.si_pid == 0) return std::nullopt;
  return ending{.by_signal = news.si_code != CLD_EXITED, .number = news.si_status};
}

} // namespace quiesce::cli
