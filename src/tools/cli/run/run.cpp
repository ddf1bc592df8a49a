#include "tools/cli/run/run.hpp"

#include "base/loader/loaded_objects.hpp"
#include "base/process/spawn.hpp"
#include "tools/io/error.hpp"

#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <system_error>

namespace quiesce::cli {
namespace {

constexpr std::array changed_signals{SIGPIPE, SIGXFSZ};
std::array<struct sigaction, changed_signals.size()> first_actions;

/// After the user's own folders, so that the program finds the libraries that it found before.
void add_to_library_path(const std::string& folder) {
  const char* const given = std::getenv("LD_LIBRARY_PATH");
  const std::string all = given && *given != 0 ? fmt::format("{}:{}", given, folder) : folder;
  setenv("LD_LIBRARY_PATH", all.c_str(), 1);
}

/// Those that are beside the engine's own library. A space would split an entry of LD_PRELOAD, so
/// a folder with one goes into LD_LIBRARY_PATH instead.
std::string libraries_to_preload() {
  const std::filesystem::path folder =
      std::filesystem::canonical(detail::libraries_named("libquiesce.so").at(0)).parent_path();
  const bool has_space = folder.string().find(' ') != std::string::npos;
  if (folder.string().find_first_of(has_space ? ":;" : ":") != std::string::npos) {
    throw io::error("the loader cannot preload from '{}', since that has a colon or a semicolon in "
                    "it; install Quiesce in another folder",
                    folder.string());
  }
  if (const auto serial = folder / QUIESCE_LAPACK_LIBRARY; !std::filesystem::exists(serial))
    throw io::error("{} is missing", serial.string());
  if (has_space) add_to_library_path(folder);
  const std::filesystem::path prefix = has_space ? std::filesystem::path() : folder;
  std::string all = prefix / QUIESCE_LAPACK_LIBRARY;
  if (std::filesystem::exists(folder / QUIESCE_SCALAPACK_LIBRARY))
    all.append(":").append(prefix / QUIESCE_SCALAPACK_LIBRARY);
  return all;
}

/// A sanitizer has to come first. The user's other libraries follow ours, since one may be a BLAS.
std::string preloaded_with(const std::string& ours) {
  const char* const given = std::getenv("LD_PRELOAD");
  if (!given || *given == 0) return ours;
  const std::string_view theirs = given;
  const std::size_t first_end = std::min(theirs.find_first_of(" :"), theirs.size());
  const std::string_view first = theirs.substr(0, first_end);
  if (first.find("san.so") == std::string::npos && first.find("san-") == std::string::npos)
    return fmt::format("{}:{}", ours, theirs);
  return fmt::format("{}:{}{}", first, ours, theirs.substr(first_end));
}

} // namespace

void note_signals() noexcept {
  for (std::size_t i = 0; i < changed_signals.size(); ++i)
    sigaction(changed_signals[i], nullptr, &first_actions[i]);
}

void run_program(const run_plan& plan) {
  setenv("LD_PRELOAD", preloaded_with(libraries_to_preload()).c_str(), 1);
  // AddressSanitizer wants to be the first library, but ours hide nothing from it.
  const char* const checks = std::getenv("ASAN_OPTIONS");
  setenv("ASAN_OPTIONS", fmt::format("verify_asan_link_order=0:{}", checks ? checks : "").c_str(),
         1);
  if (plan.min_size) setenv("QUIESCE_MIN_SIZE", std::to_string(*plan.min_size).c_str(), 1);
  if (plan.summary) setenv("QUIESCE_SUMMARY", "1", 1);
  setenv("QUIESCE_STARTED_PROCESS", std::to_string(getpid()).c_str(), 1);
  for (std::size_t i = 0; i < changed_signals.size(); ++i)
    sigaction(changed_signals[i], &first_actions[i], nullptr);
  try {
    detail::exec(plan.command);
  } catch (const std::system_error& failure) {
    std::fprintf(stderr, "quiesce: cannot run %s: %s\n", io::excerpt(plan.command[0]).c_str(),
                 failure.code().message().c_str());
    // As a shell gives them.
    std::exit(failure.code() == std::errc::no_such_file_or_directory ? 127 : 126);
  }
}

} // namespace quiesce::cli
