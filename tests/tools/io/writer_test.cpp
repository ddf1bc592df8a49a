// Writing: every digit comes back, and a file appears whole or not at all.
#include "support/scratch_folder.hpp"
#include "tools/io/samples.hpp"
#include "tools/io/writer.hpp"

#include <gmock/gmock.h>
#include <sys/resource.h>

#include <bit>
#include <csignal>
#include <random>

namespace quiesce::io {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
namespace fs = std::filesystem;

void replace(const std::string& path, std::string_view contents) {
  output_file file(path);
  file.write(contents);
  file.finish();
  file.commit();
}

TEST(writer, keeps_every_bit) {
  std::mt19937_64 random(1);
  std::vector<std::complex<double>> values{{-0.0, 5e-324}, {1.7976931348623157e308, 0.1}};
  while (values.size() < 20'000) {
    const std::complex value(std::bit_cast<double>(random()), std::bit_cast<double>(random()));
    if (std::isfinite(std::abs(value))) values.push_back(value);
  }
  const scratch_folder folder;
  for (const char* name : {"x.mtx", "x.MTX.gz", "x.npy"}) {
    writer out(folder / name);
    out.write({200, 100}, true, [&](const part_sink& sink) {
      const std::span parts = parts_of<std::complex<double>>(values);
      sink(parts.first(6));
      sink(parts.subspan(6));
    });
    out.commit();
    const auto read = elements_of<std::complex<double>>(input::from_file(folder / name));
    EXPECT_TRUE(bytes_of(read) == bytes_of(values)) << name;
  }
}

TEST(writer, refuses_a_bad_path_at_once) {
  const scratch_folder folder;
  fs::create_symlink("loop.npy", folder / "loop.npy");
  const auto refusal = [&](const std::string& name) {
    return error_from([&] { const writer out(folder / name); });
  };
  EXPECT_THAT(refusal("x.xls"), HasSubstr("x.xls: unknown output format"));
  EXPECT_THAT(refusal("absent/x.npy"), HasSubstr("No such file or directory"));
  EXPECT_THAT(refusal("."), HasSubstr("it is a directory"));
  EXPECT_THAT(refusal("loop.npy"), HasSubstr("symbolic links"));
  EXPECT_THAT(refusal(std::string(300, 'x') + ".npy"), HasSubstr("too long"));
  EXPECT_THAT(folder.names(), ElementsAre("loop.npy"));
}

TEST(output_file, changes_nothing_until_committed) {
  const scratch_folder folder;
  folder.put("x", "old");
  {
    output_file file(folder / "x");
    file.write("new");
    file.finish();
  }
  EXPECT_EQ(folder.get("x"), "old");
  EXPECT_THAT(folder.names(), ElementsAre("x"));
}

TEST(output_file, keeps_links_and_permissions) {
  const scratch_folder folder;
  fs::create_symlink("target", folder / "link");
  replace(folder / "link", "first");
  constexpr auto mode = fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_read;
  fs::permissions(folder / "target", mode);
  replace(folder / "link", "second");
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  EXPECT_EQ(folder.get("target"), "second");
  EXPECT_EQ(fs::status(folder / "target").permissions(), mode);
  EXPECT_THAT(folder.names(), ElementsAre("link", "target"));
}

TEST(output_file, a_signal_leaves_nothing_behind) {
  const scratch_folder folder;
  folder.put("x", "old");
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    const auto interrupted = [&] {
      std::signal(number, SIG_DFL);
      output_file file(folder / "x");
      file.write("new");
      std::raise(number);
    };
    EXPECT_EXIT(interrupted(), testing::KilledBySignal(number), "");
    EXPECT_EQ(folder.get("x"), "old");
    EXPECT_THAT(folder.names(), ElementsAre("x"));
  }
}

TEST(output_file, a_signal_finds_several_files_all_old_or_all_new) {
  const scratch_folder folder;
  for (const bool has_begun : {false, true}) {
    for (const char* const name : {"x", "y"}) folder.put(name, "old");
    const auto interrupted = [&] {
      std::signal(SIGINT, SIG_DFL);
      output_file first(folder / "x");
      output_file second(folder / "y");
      for (output_file* const each : {&first, &second}) {
        each->write("new");
        each->finish();
      }
      if (!has_begun) std::raise(SIGINT);
      const deferred_signals until_both;
      first.commit();
      std::raise(SIGINT);
      second.commit();
    };
    EXPECT_EXIT(interrupted(), testing::KilledBySignal(SIGINT), "");
    EXPECT_EQ(folder.get("x") + folder.get("y"), has_begun ? "newnew" : "oldold");
    EXPECT_EQ(folder.names().size(), 2);
  }
}

TEST(output_file, the_size_limit_is_an_error_that_leaves_nothing_behind) {
  const scratch_folder folder;
  const auto too_large = [&] {
    const rlimit limit{4096, 4096};
    setrlimit(RLIMIT_FSIZE, &limit);
    const std::string message = error_from([&] { replace(folder / "x", std::string(5000, 'x')); });
    std::fputs(message.c_str(), stderr);
    std::_Exit(0);
  };
  EXPECT_EXIT(too_large(), testing::ExitedWithCode(0), "x: cannot write: File too large");
  EXPECT_THAT(folder.names(), ElementsAre());
}

} // namespace
} // namespace quiesce::io
