#include "support/checks.hpp"
#include "support/simulated_device.hpp"

#include <bit>
#include <latch>
#include <random>
#include <set>

namespace quiesce::testing {
namespace {

auto add(int value) {
  return [value](auto v) { v.data()[0] += value; };
}

TEST(Reduce, FoldsIntoTheValueOrElseIntoTheIdentity) {
  checked_runtime rt{{.threads = 4}};
  const data<int> total = make_value(rt, 100);
  const auto least = rt.make<double>(2);
  const auto most = rt.make<std::int8_t>(1);
  const auto product = rt.make<long>(1);
  for (int i = 1; i <= 10; ++i) {
    rt.task(reduce(total), reduce(least, minimum), reduce(most, maximum),
            reduce(product, 1, std::multiplies<>{}))
        .run([i](std::span<int> a, std::span<double> b, std::span<std::int8_t> c,
                 std::span<long> d) {
          a[0] += i;
          b[0] = std::min<double>(b[0], i);
          c[0] = std::max(c[0], static_cast<std::int8_t>(-i));
          d[0] *= i;
        });
  }
  EXPECT_EQ(value_of(rt, total), 155);
  EXPECT_THAT(rt.acquire(read(least)),
              ::testing::ElementsAre(1, std::numeric_limits<double>::infinity()));
  EXPECT_EQ(rt.acquire(read(most))[0], -1);
  EXPECT_EQ(rt.acquire(read(product))[0], 3628800);
}

TEST(Reduce, TasksRunTogetherOnOneCopyForEachWorker) {
  checked_runtime rt{{.threads = 3}};
  const data<int> x = make_value(rt, 0);
  std::latch all_running(3);
  std::mutex mutex;
  std::set<const int*> copies;
  for (int i = 0; i < 1000; ++i) {
    rt.task(reduce(x)).run([&, i](std::span<int> v) {
      if (i < 3) all_running.arrive_and_wait();
      ++v[0];
      const std::lock_guard lock(mutex);
      copies.insert(v.data());
    });
  }
  EXPECT_EQ(value_of(rt, x), 1000);
  EXPECT_EQ(copies.size(), 3);
}

TEST(Reduce, AnotherOperatorOrAnotherAccessComesInOrder) {
  checked_runtime rt;
  const data<int> x = make_value(rt, 1);
  const auto modulo = [](int base) { return [base](int a, int b) { return (a + b) % base; }; };
  rt.task(reduce(x)).run(add(9));
  rt.task(reduce(x, minimum)).run([](std::span<int> v) { v[0] = 7; });
  rt.task(reduce(x, 0, modulo(5))).run(add(1));
  rt.task(reduce(x, 0, modulo(100))).run(add(20));
  rt.task(read(x), reduce(x)).run([](std::span<const int> old, std::span<int> v) {
    v[0] += old[0];
  });
  EXPECT_EQ(value_of(rt, x), 46);
}

TEST(Reduce, InOrderGivesTheBitsOfASequentialSum) {
  for (const int threads : {1, 2, 8}) {
    checked_runtime rt{{.threads = threads}};
    const auto x = rt.make<double>(1);
    std::mt19937_64 random(7);
    double expected = 0;
    for (int i = 0; i < 2000; ++i) {
      const double term =
          std::ldexp(static_cast<double>(random()) - 0x1p63, -static_cast<int>(random() % 60));
      expected += term;
      rt.task(reduce(x).in_order()).priority(i % 7).run([term](std::span<double> v) {
        v[0] += term;
      });
    }
    EXPECT_EQ(std::bit_cast<std::uint64_t>(rt.acquire(read(x))[0]),
              std::bit_cast<std::uint64_t>(expected));
  }
}

TEST(Reduce, ATaskMayWaitForAChildThatReducesIntoTheSameData) {
  checked_runtime rt{{.threads = 1}};
  const data<int> x = make_value(rt, 0);
  rt.task(reduce(x)).run([&](std::span<int> v) {
    const int before = v[0];
    rt.task(reduce(x)).run(add(1)).wait();
    v[0] = before + 10;
  });
  rt.wait();
  EXPECT_EQ(value_of(rt, x), 11);
}

TEST(Reduce, ThreadsReduceAndReadAtOnce) {
  checked_runtime rt{{.threads = 4}};
  const data<int> x = make_value(rt, 0);
  {
    std::vector<std::jthread> threads(4);
    for (std::jthread& each : threads) {
      each = std::jthread([&] {
        for (int i = 1; i <= 500; ++i) {
          rt.task(reduce(x)).run(add(1));
          ASSERT_TRUE(i % 10 != 0 || value_of(rt, x) >= i);
        }
      });
    }
  }
  EXPECT_EQ(value_of(rt, x), 2000);
}

TEST(Reduce, AFailurePoisonsTheResultAndIsDeliveredOnlyByItsGroup) {
  checked_runtime rt;
  const data<int> x = make_value(rt, 0);
  group members(rt);
  rt.task(reduce(x)).in(members).run(throw_planted);
  rt.task(reduce(x)).run(add(1)).wait();
  const event reader = rt.task(read(x)).in(members).run(nothing);
  rt.wait();
  EXPECT_EQ(reader.status(), status::cancelled);
  EXPECT_THROW(members.wait(), planted_error);
  EXPECT_THROW(value_of(rt, x), planted_error);
}

TEST(Reduce, ALoanHoldsTheResultEvenIfItOutlivesTheRuntime) {
  const sim::machine machine;
  std::vector<int> memory{5};
  loan<int> lent;
  {
    checked_runtime rt{{.devices = "cpu,sim:0,sim:1"}};
    lent = rt.borrow(std::span{memory});
    for (int i = 0; i < 30; ++i) {
      sim::with_kernel(rt.task(reduce(lent)).on(rt.devices()[i % 3]).cpu(add(i)), add(i)).submit();
    }
    rt.wait();
    EXPECT_EQ(rt.usage(rt.devices()[1]).bytes_in, sizeof(int));
  }
  lent.release();
  EXPECT_EQ(memory[0], 440);
}

TEST(Reduce, ARefusedTaskLeavesNoReduction) {
  checked_runtime rt;
  const auto x = rt.make<int>(2);
  EXPECT_THAT([&] { rt.task(reduce(x), reduce(x.part(0, 1), maximum)).run(nothing); },
              ThrowsMessage<usage_error>(HasSubstr("overlaps another of its reductions")));
  EXPECT_THAT([&] { return rt.acquire(read(x.part(0, 1))); },
              ThrowsMessage<usage_error>(HasSubstr("never been written")));
}

TEST(Reduce, ABodyThatAlsoReadsTheDataGetsAPrivateCopy) {
  checked_runtime rt;
  const data<int> x = make_value(rt, 3);
  rt.task(read(x), reduce(x)).run([](std::span<const int> old, std::span<int> v) {
    EXPECT_EQ(v[0], 0);
    for (int i = 0; i < 2; ++i) v[0] += old[0];
  });
  EXPECT_EQ(value_of(rt, x), 9);
}

TEST(Reduce, ATaskCannotResizeWhatItReducesInto) {
  checked_runtime rt;
  const data<int> x = make_value(rt, 3);
  const auto cut = rt.make<int>(2);
  cut.split(2);
  rt.task(write(cut)).run(nothing);
  EXPECT_THROW(rt.task(resize(x), reduce(x)).run(nothing), usage_error);
  EXPECT_THROW(rt.task(resize(x), reduce(x), write(cut)).run(nothing), usage_error);
  EXPECT_EQ(x.size(), 1);
}

TEST(Reduce, UnmergedCopiesOfAnObjectAreDestroyedInATask) {
  struct needs_a_task {
    ~needs_a_task() { EXPECT_TRUE(!touched || in_task()); }
    static bool in_task() try {
      parallel_for(0, nothing);
      return true;
    } catch (const usage_error&) {
      return false;
    }
    bool touched = false;
  };
  checked_runtime rt;
  promise gate(rt);
  {
    const auto x = rt.make_object<needs_a_task>();
    rt.task(read(x)).after(gate.event()).run(nothing);
    rt.task(reduce(x, nothing)).run([](needs_a_task& copy) { copy.touched = true; }).wait();
  }
  gate.complete();
}

TEST(Reduce, TheStandardOperatorsHaveTheirIdentities) {
  checked_runtime rt;
  const auto total = rt.make<int>(1);
  const auto product = rt.make<int>(1);
  const auto named = reduce(total, std::plus<>{});
  rt.task(named.in_order(), reduce(product, std::multiplies<>{}))
      .run([](std::span<int> a, std::span<int> b) {
        a[0] += 3;
        b[0] *= 4;
      });
  EXPECT_EQ(value_of(rt, total), 3);
  EXPECT_EQ(value_of(rt, product), 4);
}

TEST(Reduce, EpochsRunOnlySoFarAheadOfTheirMerges) {
  checked_runtime rt{{.threads = 2}};
  const data<int> x = make_value(rt, 0);
  promise gate(rt);
  rt.task(update(x)).after(gate.event()).run(nothing);
  std::vector<event> all(100);
  for (event& each : all) each = rt.task(reduce(x).in_order()).run(add(1));
  all[15].wait();
  EXPECT_TRUE(stays_pending(all[16]));
  gate.complete();
  EXPECT_EQ(value_of(rt, x), 100);
}

TEST(Reduce, AFailedMergeCancelsNoEpochThatWaitsForIt) {
  checked_runtime rt{{.threads = 1}};
  const data<int> x = make_value(rt, 0);
  promise gate(rt);
  rt.task(update(x)).after(gate.event()).run(throw_planted);
  event last;
  for (int i = 0; i < 100; ++i) last = rt.task(reduce(x).in_order()).run(add(1));
  gate.complete();
  EXPECT_NO_THROW(last.wait());
  EXPECT_THROW(rt.wait(), planted_error);
}

TEST(Reduce, AChildIsNotHeldBackByItsParentsMerge) {
  checked_runtime rt{{.threads = 1}};
  const data<int> x = make_value(rt, 0);
  promise gate(rt);
  const event parent = rt.task(reduce(x)).after(gate.event()).run([&](std::span<int>) {
    rt.task(reduce(x)).run(add(1)).wait();
    for (int i = 0; i < 50; ++i) rt.task(reduce(x).in_order()).run(add(1)).wait();
  });
  for (int i = 0; i < 50; ++i) {
    rt.task(read(x)).run(nothing);
    rt.task(reduce(x)).run(add(1));
  }
  gate.complete();
  parent.wait();
  EXPECT_EQ(value_of(rt, x), 101);
}

TEST(Reduce, ASeedExposesABodyThatAssigns) {
  checked_runtime rt{{.threads = 4, .schedule = 1}};
  const data<int> x = make_value(rt, 0);
  for (int i = 0; i < 4; ++i) rt.task(reduce(x)).run([](std::span<int> v) { v[0] = 1; });
  EXPECT_EQ(value_of(rt, x), 1);
}

TEST(Reduce, TryAcquireStartsTheMerge) {
  checked_runtime rt;
  const data<int> x = make_value(rt, 0);
  rt.task(reduce(x)).run(add(1)).wait();
  EXPECT_FALSE(rt.try_acquire(read(x)));
  rt.wait();
  EXPECT_TRUE(rt.try_acquire(read(x)));
}

} // namespace
} // namespace quiesce::testing
