// Runs `quiesce`. This is the one place where a failure becomes a message and a status.
#include "base/host/address_space.hpp"
#include "base/text/escape.hpp"
#include "tools/cli/command_line.hpp"
#include "tools/cli/ranks/invocation.hpp"
#include "tools/cli/ranks/ranks.hpp"
#include "tools/cli/run/run.hpp"

#include <quiesce/error.hpp>

#include <fcntl.h>
#include <malloc.h>
#include <sched.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <string_view>
#include <thread>

namespace quiesce::cli {
namespace {

constexpr int status_failed = 1;
constexpr int status_bad_usage = 2;

/// A closed standard stream would give its number to the next file opened, and our output with it.
void reserve_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
}

/// Our BLAS may bring OpenMP along, whose constructor binds this thread to one place.
constinit std::array<cpu_set_t, 16> first_cpus{};

void note_cpus(int /*argc*/, char** /*argv*/, char** /*environment*/) {
  sched_getaffinity(0, sizeof first_cpus, first_cpus.data());
}

[[gnu::used, gnu::section(".preinit_array")]] constexpr auto cpus_before_libraries = &note_cpus;

/// The programs that these two run would inherit that binding.
void restore_cpus_for(std::string_view subcommand) {
  if (subcommand == "run" || subcommand == "explore")
    sched_setaffinity(0, sizeof first_cpus, first_cpus.data());
}

/// glibc reserves 64 MiB for each thread's heap. Under a tight `ulimit -v` that can take the last
/// of the room, and a thread that then gets no heap cannot even report its failure.
void share_heap_if_space_is_short() {
  constexpr std::size_t ample_per_core = std::size_t{512} << 20;
  if (host::ulimit_of(RLIMIT_AS) / ample_per_core < std::thread::hardware_concurrency())
    mallopt(M_ARENA_MAX, 1);
}

ranks::failure_origin origin_of(const std::exception& failure) {
  if (dynamic_cast<const divergence_error*>(&failure)) return ranks::failure_origin::divergence;
  return dynamic_cast<const remote_error*>(&failure) ? ranks::failure_origin::remote
                                                     : ranks::failure_origin::local;
}

} // namespace
} // namespace quiesce::cli

int main(int argc, char** argv) {
  namespace cli = quiesce::cli;
  cli::reserve_standard_streams();
  cli::share_heap_if_space_is_short();
  cli::note_signals();
  cli::restore_cpus_for(argc > 1 ? argv[1] : "");
  // A write that fails is then an error like any other.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);

  int status = cli::status_failed;
  auto origin = cli::ranks::failure_origin::local;
  std::string message;
  try {
    cli::request command;
    try {
      command = cli::parse(argc, argv);
    } catch (const std::exception&) {
      // Other ranks may have good arguments, and be waiting for this one.
      if (argc < 2 || !cli::needs_no_ranks(argv[1])) cli::ranks::join();
      status = cli::status_bad_usage;
      throw;
    }
    if (command.shared) {
      cli::ranks::join();
      cli::require_same_on_all_ranks(*command.shared);
    }
    command.run();
    status = 0;
    origin = cli::ranks::failure_origin::none;
  } catch (const std::bad_alloc&) {
    message = "out of memory";
    if (quiesce::host::address_space_is_limited()) message += "; raise the limit (ulimit -v or -d)";
  } catch (const std::exception& failure) {
    message = quiesce::detail::one_line(failure.what());
    origin = cli::origin_of(failure);
  }
  const cli::ranks::job_status outcome = cli::ranks::conclude(status, origin);
  if (outcome.status != 0 && outcome.reports)
    std::fprintf(stderr, "quiesce: %s\n", message.c_str());
  cli::ranks::leave();
  return outcome.status;
}
