// Starting other programs.
#include "base/process/spawn.hpp"
#include "support/scratch_folder.hpp"

#include <gmock/gmock.h>
#include <unistd.h>

#include <csignal>

namespace quiesce::detail {
namespace {

int status_of(const std::string& script, const spawn_options& options = {}) {
  return wait_for_child(spawn({"sh", "-c", script}, options));
}

TEST(spawn, gives_the_status_as_a_shell_would) {
  EXPECT_EQ(status_of("exit 3"), 3);
  EXPECT_EQ(status_of("kill -KILL $$"), 128 + SIGKILL);
}

TEST(spawn, takes_streams_from_files_and_descriptors) {
  const scratch_folder folder;
  folder.put("in", "question\n");
  folder.put("out", "a longer text from before\n");
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  EXPECT_EQ(status_of("cat; printf e >&2", {.streams = {folder / "in", folder / "out", ends[1]}}),
            0);
  EXPECT_EQ(folder.get("out"), "question\n");
  close(ends[1]);
  char error = 0;
  EXPECT_EQ(read(ends[0], &error, 1), 1);
  EXPECT_EQ(error, 'e');
  close(ends[0]);
}

TEST(spawn, passes_on_our_environment_unless_it_is_given_one) {
  setenv("SPAWN_TEST", "4", 1);
  EXPECT_EQ(status_of("exit ${SPAWN_TEST-5}"), 4);
  EXPECT_EQ(status_of("exit ${SPAWN_TEST-5}", {.environment = std::vector<std::string>()}), 5);
  EXPECT_EQ(
      status_of("exit ${SPAWN_TEST-5}", {.environment = std::vector<std::string>{"SPAWN_TEST=6"}}),
      6);
  unsetenv("SPAWN_TEST");
}

TEST(spawn, starts_a_process_group_if_asked) {
  for (const bool own_group : {false, true}) {
    const pid_t child = spawn({"true"}, {.own_group = own_group});
    EXPECT_EQ(getpgid(child), own_group ? child : getpgrp());
    wait_for_child(child);
  }
}

TEST(spawn, restores_the_signals_that_it_is_told_to) {
  const auto before = std::signal(SIGUSR1, SIG_IGN);
  EXPECT_EQ(status_of("kill -USR1 $$"), 0);
  EXPECT_EQ(status_of("kill -USR1 $$", {.default_signals = {SIGUSR1}}), 128 + SIGUSR1);
  static_cast<void>(std::signal(SIGUSR1, before));
}

TEST(spawn, names_a_program_that_cannot_start) {
  const auto names_it =
      testing::ThrowsMessage<std::system_error>(testing::HasSubstr("cannot run /no/such"));
  EXPECT_THAT([] { spawn({"/no/such"}); }, names_it);
  EXPECT_THAT([] { exec({"/no/such"}); }, names_it);
}

} // namespace
} // namespace quiesce::detail
