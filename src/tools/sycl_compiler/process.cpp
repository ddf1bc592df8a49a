#include "tools/sycl_compiler/process.hpp"

#include "base/process/spawn.hpp"
#include "base/text/escape.hpp"

#include <unistd.h>

#include <csignal>
#include <fstream>
#include <sstream>

namespace quiesce::wrapper {

int run(const words& command, const redirection& streams) {
  const pid_t child =
      detail::spawn(command, {.streams = {streams.input, streams.output, streams.errors}});
  // Ctrl-C reaches the child too, and this process stays to remove its scratch files.
  const auto before = std::signal(SIGINT, SIG_IGN);
  const int status = detail::wait_for_child(child);
  static_cast<void>(std::signal(SIGINT, before));
  return status;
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
    line += (line.empty() ? "" : " ") + detail::shell_word(word);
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
