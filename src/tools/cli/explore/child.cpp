// Starts, watches and kills a process group.
#include "tools/cli/explore/child.hpp"

#include "tools/io/error.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <filesystem>
#include <system_error>

namespace quiesce::cli {
namespace {

std::vector<char*> null_terminated(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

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

channel::channel() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) {
    throw io::error("cannot make a pipe: {}", io::system_reason());
  }
  read_end = io::descriptor(ends[0]);
  write_end = io::descriptor(ends[1]);
}

child::child(invocation what, const std::array<int, 3>& streams) {
  const std::vector<char*> words = null_terminated(what.words);
  const std::vector<char*> environment = null_terminated(what.environment);

  // The command ignores these for its own sake, which the program would inherit.
  sigset_t restored;
  sigemptyset(&restored);
  sigaddset(&restored, SIGPIPE);
  sigaddset(&restored, SIGXFSZ);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &restored);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF);

  posix_spawn_file_actions_t actions;
  int code = posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (code == 0) code = posix_spawn_file_actions_adddup2(&actions, streams[stream], stream);
  }
  if (code == 0) {
    code = posix_spawnp(&id_, words[0], &actions, &attributes, words.data(), environment.data());
  }
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (code != 0) {
    throw io::error("{}: cannot run: {}", what.words[0], why_not_started(what.words[0], code));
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
