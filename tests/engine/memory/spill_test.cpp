// Data beyond the cap on host memory, against a sequential run; and what happens when it cannot
// fit.
#include "support/checks.hpp"
#include "support/random_parts.hpp"
#include "support/scratch_folder.hpp"
#include "support/simulated_device.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <numeric>

namespace quiesce::testing {
namespace {

constexpr std::size_t kibibyte = 1024;
constexpr std::size_t mebibyte = 1024 * kibibyte;

class Spill : public ::testing::Test { // NOLINT(readability-identifier-naming)
protected:
  options capped(std::size_t bytes, options settings = {.threads = 2}) const {
    settings.host_memory = bytes;
    settings.spill = folder / ".";
    return settings;
  }

  /// The path under /proc of the one spill file.
  std::string spill_file() const {
    const std::string own = std::filesystem::canonical(folder / ".");
    for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
      std::error_code closed;
      if (std::filesystem::read_symlink(entry, closed).string().starts_with(own))
        return entry.path();
    }
    throw std::logic_error("there is no spill file");
  }

  scratch_folder folder;
};

event count_up(runtime& rt, const data<word>& x, word first) {
  return rt.task(write(x)).name("count").run(
      [first](std::span<word> all) { std::iota(all.begin(), all.end(), first); });
}

data<word> counting_from(runtime& rt, word first, std::size_t bytes) {
  data<word> x = rt.make<word>(bytes / sizeof(word));
  count_up(rt, x, first);
  return x;
}

bool counts_from(runtime& rt, const data<word>& x, word first) {
  const auto view = rt.acquire(read(x));
  return std::all_of(view.data(), view.data() + view.size(),
                     [&](word each) { return each == first++; });
}

TEST_F(Spill, RandomGraphsMatchASequentialRun) {
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    sim::machine machine;
    machine.seed = seed;
    const std::size_t cap = (128 + (32 * (seed % 2))) * kibibyte;
    options settings{.threads = 1 + static_cast<int>(seed % 3), .check = seed % 5 == 0};
    if (seed % 3 > 0) settings.devices = "cpu,sim:0,sim:1";
    settings.device_memory = 96 * kibibyte;
    if (seed % 6 == 3) settings.schedule = seed;
    checked_runtime rt{capped(cap, settings)};
    ASSERT_EQ(run_random_graph(
                  rt, seed, {.tasks = 200, .data = 60, .largest = 2500, .failures = seed % 4 == 1},
                  submit_with_simulated_body),
              "");
    EXPECT_GT(rt.usage(rt.cpu()).bytes_in, 0) << seed;
    EXPECT_LE(rt.usage(rt.cpu()).peak_memory, cap + (8 * kibibyte)) << seed;
  }
}

TEST_F(Spill, RandomProgramsOnPartsMatchASequentialRun) {
  std::uint64_t loaded = 0;
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    sim::machine machine;
    machine.seed = seed;
    checked_runtime rt{
        capped(400 * kibibyte, {.threads = 2, .devices = seed % 2 == 0 ? "cpu" : "cpu,sim:0"})};
    ASSERT_EQ(
        run_random_parts(rt, seed,
                         {.tasks = 150, .matrices = 80, .largest = 80, .failures = seed % 3 == 1},
                         submit_block_with_simulated_body),
        "");
    loaded += rt.usage(rt.cpu()).bytes_in;
  }
  EXPECT_GT(loaded, 0);
}

TEST_F(Spill, OneArrayMayBeLargerThanTheCapIfItIsUsedByParts) {
  constexpr std::size_t cap = 10 * mebibyte;
  checked_runtime rt{capped(cap)};
  const data<word> x = rt.make<word>(24 * mebibyte / sizeof(word));
  const std::vector<data<word>> parts = x.split(7);
  for (word first = 0; const data<word>& each : parts)
    count_up(rt, each, std::exchange(first, first + each.size()));
  // Children keep addresses in it.
  const data<word> middle = x.part(x.size() / 2, x.size() / 8);
  rt.task(update(middle)).run([&rt, middle](auto) {
    for (const data<word>& each : middle.split(3)) count_up(rt, each, 7);
  });
  EXPECT_TRUE(counts_from(rt, parts[0], 0));
  EXPECT_TRUE(counts_from(rt, parts[6], x.size() - parts[6].size()));
  EXPECT_TRUE(counts_from(rt, x.part(x.size() / 3, x.size() / 2 - (x.size() / 3)), x.size() / 3));
  EXPECT_TRUE(counts_from(rt, middle.split(3)[2], 7));

  // The kernel's own count of its pages.
  auto* const first = const_cast<word*>(rt.acquire(read(parts[0])).data());
  const auto page = static_cast<std::size_t>(getpagesize());
  std::vector<unsigned char> in_memory(24 * mebibyte / page);
  ASSERT_EQ(mincore(first, 24 * mebibyte, in_memory.data()), 0);
  EXPECT_LE(std::size_t(std::ranges::count(in_memory, 1)) * page, cap);

  EXPECT_THAT([&] { rt.task(read(x)).name("all").run(nothing).wait(); },
              ThrowsMessage<out_of_memory>(AllOf(HasSubstr("\"all\""), HasSubstr("needs 24 MiB"),
                                                 HasSubstr("allows 10 MiB"))));
}

TEST_F(Spill, EvictsWhatIsNeededLastAndLoadsNothingThatIsOverwritten) {
  constexpr std::size_t size = 64 * kibibyte;
  checked_runtime rt{capped((16 * size) + kibibyte, {.threads = 1})};
  std::vector<data<word>> all(20);
  for (word i = 0; i < 20; ++i) all[i] = counting_from(rt, i, size);
  const data<int> total = make_value(rt, 0);
  promise start(rt);
  rt.task(update(total)).after(start.event()).run(nothing);
  for (int sweep = 0; sweep < 10; ++sweep) {
    for (const data<word>& each : all) {
      rt.task(read(each), update(total)).run([](auto x, auto sum) { sum[0] += int(x[0]); });
    }
  }
  start.complete();
  EXPECT_EQ(value_of(rt, total), 1900);
  // Evicting the longest unused would load all 200. The best is 4 or 5 in each sweep.
  const device_usage before = rt.usage(rt.cpu());
  EXPECT_LE(before.bytes_in, 80 * size);
  EXPECT_LE(before.bytes_out, 20 * size);
  for (const data<word>& each : all) count_up(rt, each, 0);
  rt.wait();
  EXPECT_EQ(rt.usage(rt.cpu()).bytes_in, before.bytes_in);
}

TEST_F(Spill, TheInputsOfTheNextTaskInAChainAreLoadedWhileOneRuns) {
  constexpr std::size_t size = 64 * kibibyte;
  checked_runtime rt{capped((16 * size) + kibibyte)};
  std::vector<data<word>> all;
  for (word i = 0; i < 40; ++i) {
    all.push_back(counting_from(rt, i, size));
    rt.wait();
  }
  const data<int> total = make_value(rt, 0);
  promise start(rt);
  rt.task(read(all[0]), update(total)).after(start.event()).run([&rt](auto, auto) {
    until([&rt] { return rt.usage(rt.cpu()).bytes_in >= 2 * size; });
  });
  rt.task(read(all[1]), update(total)).run([](auto x, auto sum) { sum[0] = int(x[5]); });
  start.complete();
  EXPECT_EQ(value_of(rt, total), 6);
}

TEST_F(Spill, ResizedArraysReductionsAndAnchorsWork) {
  checked_runtime rt{capped(mebibyte)};
  const data<word> anchored = counting_from(rt, 5, 64 * kibibyte);
  rt.anchor(anchored, rt.cpu());
  const word* const address = rt.acquire(read(anchored)).data();
  std::vector<data<word>> all(24);
  const data<word> sums = rt.make<word>(8 * kibibyte);
  for (word round = 0; round < 2; ++round) {
    for (word i = 0; data<word>& each : all) {
      if (round == 0) each = rt.make<word>(0);
      rt.task(resize(each)).run([i, round](resizable<word> list) {
        for (word j = 0; j < ((i + round) % 3 == 0 ? 10 : 12'000); ++j) list.push_back(i + j);
      });
      rt.task(read(each), reduce(sums)).run([](auto x, auto sum) { sum[7] += x[0]; });
      ++i;
    }
  }
  rt.wait(); // Now they exist at once, and so some are on the disk.
  for (word i = 0; const data<word>& each : all) EXPECT_TRUE(counts_from(rt, each, i++));
  EXPECT_EQ(rt.acquire(read(sums))[7], 23 * 24);
  EXPECT_GT(rt.usage(rt.cpu()).bytes_in, 0);
  EXPECT_EQ(address[100], 105);
  until([&] { return rt.try_acquire(read(all[1])).has_value(); });
}

TEST_F(Spill, ATaskWaitsForTheRoomThatAViewHoldsAndSmallerOnesPassIt) {
  checked_runtime rt{capped(mebibyte)};
  const data<word> held = counting_from(rt, 0, 600 * kibibyte);
  const data<word> large = rt.make<word>(600 * kibibyte / sizeof(word));
  {
    const auto view = rt.acquire(read(held));
    const event waiting = count_up(rt, large, 1);
    EXPECT_TRUE(counts_from(rt, counting_from(rt, 2, 64 * kibibyte), 2));
    EXPECT_EQ(waiting.status(), status::pending);
    EXPECT_THAT(rt.report(), AllOf(HasSubstr("needs 600 KiB"), HasSubstr("QUIESCE_HOST_MEMORY")));
  }
  EXPECT_TRUE(counts_from(rt, large, 1));
  EXPECT_TRUE(counts_from(rt, held, 0));
}

TEST_F(Spill, WithoutAFolderWhatCannotFitFailsWithTheSizes) {
  checked_runtime rt{{.threads = 2, .host_memory = mebibyte}};
  data<word> kept = counting_from(rt, 0, 600 * kibibyte);
  const data<word> more = rt.make<word>(600 * kibibyte / sizeof(word));
  EXPECT_THAT(
      [&] { count_up(rt, more, 0).wait(); },
      ThrowsMessage<out_of_memory>(AllOf(HasSubstr("needs 600 KiB"), HasSubstr("allows 1 MiB"),
                                         HasSubstr("QUIESCE_SPILL"))));
  EXPECT_TRUE(counts_from(rt, kept, 0));
  kept = {};
  // As in the sequential program, one temporary at a time fits.
  const data<int> total = make_value(rt, 0);
  for (word i = 0; i < 50; ++i) {
    rt.task(read(counting_from(rt, i, 600 * kibibyte)), update(total)).run([](auto x, auto sum) {
      sum[0] += int(x[0]);
    });
  }
  EXPECT_EQ(value_of(rt, total), 49 * 25);
  EXPECT_EQ(rt.usage(rt.cpu()).bytes_out, 0);
}

TEST_F(Spill, AnAnchorHoldsWhatItsPartsHaveUsedUntilItIsReleased) {
  checked_runtime rt{capped(8 * mebibyte)};
  const data<word> x = rt.make<word>(4 * mebibyte / sizeof(word));
  rt.anchor(x, rt.cpu());
  for (const data<word>& each : x.split(2)) count_up(rt, each, 3);
  const word* const address = rt.acquire(read(x)).data();
  EXPECT_TRUE(counts_from(rt, counting_from(rt, 0, 4 * mebibyte), 0));
  const data<word> large = rt.make<word>(6 * mebibyte / sizeof(word));
  EXPECT_THROW(count_up(rt, large, 0).wait(), out_of_memory);
  EXPECT_EQ(address[x.size() / 2], 3);
  runtime::release_anchor(x);
  count_up(rt, large, 0).wait();
  EXPECT_TRUE(counts_from(rt, x.split(2)[1], 3));
}

TEST_F(Spill, AViewThatIsRefusedLeavesTheDevicesCopy) {
  const sim::machine machine;
  checked_runtime rt{capped(mebibyte, {.threads = 2, .devices = "cpu,sim:0"})};
  const data<word> x = rt.make<word>(600 * kibibyte / sizeof(word));
  sim::with_kernel(rt.task(write(x)),
                   [](auto all) { std::iota(all.data(), all.data() + all.size(), 9); })
      .submit()
      .wait();
  const data<word> other = counting_from(rt, 0, 600 * kibibyte);
  {
    const auto view = rt.acquire(read(other));
    EXPECT_FALSE(rt.try_acquire(write(x)));
  }
  EXPECT_TRUE(counts_from(rt, x, 9));
}

TEST_F(Spill, AResizeMayOvertakeTheLoadThatATryStarted) {
  checked_runtime rt{capped(mebibyte)};
  const data<word> x = counting_from(rt, 0, 600 * kibibyte);
  for (word round = 0; round < 20; ++round) {
    const data<word> other = counting_from(rt, 0, 600 * kibibyte);
    rt.wait();
    std::ignore = rt.try_acquire(read(x));
    rt.task(resize(x)).run([round](resizable<word> list) {
      const std::span<word> all = list.resize(70'000 + round);
      std::iota(all.begin(), all.end(), round);
    });
    EXPECT_TRUE(counts_from(rt, x, round));
  }
}

TEST_F(Spill, ParentsThatWaitLeaveRoomForTheirChildren) {
  constexpr std::size_t size = 64 * kibibyte;
  checked_runtime rt{capped(16 * size)};
  std::vector<data<word>> all;
  for (word i = 0; i < 64; ++i) {
    rt.task(write(all.emplace_back(rt.make<word>(size / sizeof(word)))))
        .run([&rt, i](std::span<word> out) {
          const auto made = rt.acquire(read(counting_from(rt, i, size)));
          std::copy_n(made.data(), made.size(), out.data());
        });
  }
  for (word i = 0; const data<word>& each : all) EXPECT_TRUE(counts_from(rt, each, i++));
}

TEST_F(Spill, AWaitForRoomThatItsOwnThreadHoldsFails) {
  checked_runtime rt{capped(mebibyte)};
  const data<word> a = counting_from(rt, 1, 600 * kibibyte);
  const data<word> b = counting_from(rt, 2, 600 * kibibyte);
  rt.wait();
  {
    const auto view = rt.acquire(read(a));
    EXPECT_THAT([&] { std::ignore = rt.acquire(read(b)); },
                ThrowsMessage<out_of_memory>(
                    AllOf(HasSubstr("needs 600 KiB"), HasSubstr("views that wait"))));
  }
  EXPECT_TRUE(counts_from(rt, b, 2));
}

TEST_F(Spill, AReductionMakesOnlyAsManyCopiesAsFit) {
  constexpr std::size_t size = 256 * kibibyte;
  for (const bool in_order : {false, true}) {
    checked_runtime rt{capped(7 * size / 2, {.threads = 4})};
    const data<word> sums = counting_from(rt, 0, size);
    std::atomic<bool> has_a_copy{false};
    for (int i = 0; i < 40; ++i) {
      if (i > 0) until_set(has_a_copy);
      rt.task(in_order ? reduce(sums).in_order() : reduce(sums)).run([i, &has_a_copy](auto own) {
        has_a_copy = true;
        if (i < 4) take_time(std::chrono::milliseconds(100)); // The pager sees nothing move.
        for (word& each : own) ++each;
      });
    }
    EXPECT_TRUE(counts_from(rt, sums, 40));
  }
}

TEST_F(Spill, WithoutAFolderLaterStepsLeaveTheRoomThatEarlierOnesNeed) {
  constexpr std::size_t size = 400 * kibibyte;
  checked_runtime rt{{.threads = 2, .host_memory = mebibyte}};
  const data<int> total = make_value(rt, 0);
  for (word i = 0; i < 20; ++i) {
    const data<word> first = counting_from(rt, i, size);
    const data<word> second = rt.make<word>(first.size());
    rt.task(read(first), write(second)).run([](auto in, auto out) { out[0] = in[0]; });
    rt.task(read(second), update(total)).run([](auto x, auto sum) { sum[0] += int(x[0]); });
  }
  EXPECT_EQ(value_of(rt, total), 190);
}

TEST_F(Spill, TheFileHasNoNameAndIsPrivate) {
  checked_runtime rt{capped(mebibyte)};
  struct stat facts{};
  ASSERT_EQ(stat(spill_file().c_str(), &facts), 0);
  EXPECT_EQ(facts.st_nlink, 0);
  EXPECT_EQ(facts.st_mode & 0777, 0600);
  EXPECT_TRUE(folder.names().empty());
  EXPECT_THAT([&] { runtime({.spill = folder / "missing"}); },
              ThrowsMessage<usage_error>(AllOf(HasSubstr("missing"), HasSubstr("No such file"))));
}

TEST_F(Spill, AFullDiskFailsOnlyTheTaskThatNeededTheRoom) {
  constexpr std::size_t size = 256 * kibibyte;
  checked_runtime rt{capped(4 * size)};
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{2 * size, usual.rlim_max};
  std::vector<data<word>> all;
  std::string message;
  setrlimit(RLIMIT_FSIZE, &small);
  try {
    for (word i = 0; i < 10; ++i)
      count_up(rt, all.emplace_back(rt.make<word>(size / sizeof(word))), i).wait();
  } catch (const out_of_memory& refusal) {
    message = refusal.what();
  }
  setrlimit(RLIMIT_FSIZE, &usual);
  EXPECT_THAT(message, AllOf(HasSubstr("writing to the spill file"), HasSubstr("File too large")));
  ASSERT_EQ(all.size(), 7);
  count_up(rt, all.back(), 6);
  for (word i = 0; const data<word>& each : all) EXPECT_TRUE(counts_from(rt, each, i++));
}

TEST_F(Spill, AFailedReadFailsOnlyThoseThatNeedThatData) {
  constexpr std::size_t size = 256 * kibibyte;
  const sim::machine machine;
  checked_runtime rt{capped(4 * size, {.threads = 2, .devices = "cpu,sim:0"})};
  std::vector<data<word>> all;
  for (word i = 0; i < 5; ++i)
    count_up(rt, all.emplace_back(rt.make<word>(size / sizeof(word))), i).wait();
  all.pop_back(); // So that the loads need no write.
  ASSERT_EQ(truncate(spill_file().c_str(), 0), 0);
  const auto is_failed_read =
      ThrowsMessage<out_of_memory>(HasSubstr("reading from the spill file"));
  EXPECT_THAT([&] { rt.task(read(all[0])).run(nothing).wait(); }, is_failed_read);
  EXPECT_THAT([&] { counts_from(rt, all[0], 0); }, is_failed_read);
  EXPECT_THAT([&] { sim::with_kernel(rt.task(read(all[0])), nothing).submit().wait(); },
              is_failed_read);
  count_up(rt, all[0], 0);
  for (word i = 0; const data<word>& each : all) EXPECT_TRUE(counts_from(rt, each, i++));
}

} // namespace
} // namespace quiesce::testing
