#include "base/process/spawn.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <system_error>

namespace quiesce::detail {
namespace {

std::vector<char*> null_terminated(const std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (const std::string& text : texts) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

[[noreturn]] void cannot_run(const std::string& program, int code) {
  throw std::system_error(code, std::generic_category(), "cannot run " + program);
}

/// Returns 0, or the number of the error.
int redirect(posix_spawn_file_actions_t& actions, int number, const child_stream& stream) noexcept {
  if (const int* const own = std::get_if<int>(&stream))
    return posix_spawn_file_actions_adddup2(&actions, *own, number);
  const std::filesystem::path& file = *std::get_if<std::filesystem::path>(&stream);
  if (file.empty()) return 0;
  const int flags = number == STDIN_FILENO ? O_RDONLY : O_WRONLY | O_CREAT | O_TRUNC;
  return posix_spawn_file_actions_addopen(&actions, number, file.c_str(), flags, 0600);
}

} // namespace

pid_t spawn(const std::vector<std::string>& command, const spawn_options& options) {
  const std::vector<char*> words = null_terminated(command);
  const std::vector<char*> environment =
      options.environment ? null_terminated(*options.environment) : std::vector<char*>();

  sigset_t restored;
  sigemptyset(&restored);
  for (const int signal : options.default_signals) sigaddset(&restored, signal);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigdefault(&attributes, &restored);
  posix_spawnattr_setflags(&attributes, options.own_group
                                            ? POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETPGROUP
                                            : POSIX_SPAWN_SETSIGDEF);

  posix_spawn_file_actions_t actions;
  int code = posix_spawn_file_actions_init(&actions);
  for (const int number : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (code == 0) code = redirect(actions, number, options.streams[number]);
  }
  pid_t child = 0;
  if (code == 0) {
    code = posix_spawnp(&child, command.front().c_str(), &actions, &attributes, words.data(),
                        options.environment ? environment.data() : environ);
  }
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (code != 0) cannot_run(command.front(), code);
  return child;
}

int wait_for_child(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR)
      throw std::system_error(errno, std::generic_category(), "cannot wait for a program");
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void exec(const std::vector<std::string>& command) {
  const std::vector<char*> words = null_terminated(command);
  execvp(command.front().c_str(), words.data());
  cannot_run(command.front(), errno);
}

} // namespace quiesce::detail
