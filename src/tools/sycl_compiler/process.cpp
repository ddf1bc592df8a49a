#include "tools/sycl_compiler/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <sstream>

namespace quiesce::wrapper {
namespace {

std::vector<char*> pointers_to(const words& command) {
  std::vector<char*> all;
  all.reserve(command.size() + 1);
  for (const std::string& each : command) all.push_back(const_cast<char*>(each.c_str()));
  all.push_back(nullptr);
  return all;
}

[[noreturn]] void cannot_run(const words& command, int error) {
  throw std::system_error(error, std::generic_category(), "cannot run " + command.front());
}

} // namespace

int run(const words& command, const redirection& streams) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  const auto open = [&](int number, const fs::path& file, int flags) {
    if (!file.empty())
      posix_spawn_file_actions_addopen(&actions, number, file.c_str(), flags, 0600);
  };
  open(STDIN_FILENO, streams.input, O_RDONLY);
  open(STDOUT_FILENO, streams.output, O_WRONLY | O_CREAT | O_TRUNC);
  open(STDERR_FILENO, streams.errors, O_WRONLY | O_CREAT | O_TRUNC);
  pid_t child = 0;
  const int error = posix_spawnp(&child, command.front().c_str(), &actions, nullptr,
                                 pointers_to(command).data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) cannot_run(command, error);

  // Ctrl-C reaches the child too, and this process stays to remove its scratch files.
  const auto before = std::signal(SIGINT, SIG_IGN);
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) cannot_run(command, errno);
  }
  static_cast<void>(std::signal(SIGINT, before));
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

void become(const words& command) {
  execvp(command.front().c_str(), pointers_to(command).data());
  cannot_run(command, errno);
}

fs::path find_program(const std::string& name) {
  const char* const path = std::getenv("PATH");
  std::istringstream folders(name.find('/') == std::string::npos && path ? path : ":");
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (fs::path file = fs::path(folder) / name; access(file.c_str(), X_OK) == 0) return file;
  }
  return {};
}

std::string contents_of(const fs::path& file) {
  std::ostringstream text;
  text << std::ifstream(file).rdbuf();
  return std::move(text).str();
}

std::string quoted(const words& command) {
  std::string line;
  for (const std::string& word : command) {
    line += line.empty() ? "" : " ";
    const bool plain = !word.empty() && std::ranges::all_of(word, [](unsigned char each) {
      return std::isalnum(each) != 0 ||
             std::string_view("+,-./:=@_").find(static_cast<char>(each)) != std::string_view::npos;
    });
    std::string escaped;
    for (const char each : word)
      escaped += each == '\'' ? std::string("'\\''") : std::string(1, each);
    line += plain ? word : '\'' + escaped + '\'';
  }
  return line;
}

scratch_folder::scratch_folder() {
  std::string name = fs::temp_directory_path() / "quiesce-XXXXXX";
  if (!mkdtemp(name.data()))
    throw std::system_error(errno, std::generic_category(), "cannot make " + name);
  path_ = name;
}

scratch_folder::~scratch_folder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

} // namespace quiesce::wrapper
