// Data, loans, views and closures: what they hold, and when they let go.
#include "support/checks.hpp"

#include <malloc.h>

#include <numeric>

namespace quiesce::testing {
namespace {

TEST(Data, MatricesArriveWithTheirShape) {
  checked_runtime rt;
  const data<float, 2> m = rt.make<float>(3, 2);
  EXPECT_EQ(m.rows(), 3);
  EXPECT_EQ(m.columns(), 2);
  EXPECT_EQ(m.size(), 6);
  rt.task(write(m), scratch<float>(6)).run([](matrix_view<float> out, std::span<float> work) {
    std::iota(work.begin(), work.end(), 0.0F);
    for (std::size_t i = 0; i < 6; ++i) out(i % 3, i / 3) = work[i];
  });
  const auto view = rt.acquire(read(m));
  EXPECT_EQ(view.ld(), 3);
  EXPECT_EQ(view(2, 1), 5);
}

TEST(Data, OverAlignedElementsAndClosuresAreAligned) {
  struct alignas(256) wide {
    char byte;
  };
  checked_runtime rt;
  const auto aligned = [](const wide* p) { return reinterpret_cast<std::uintptr_t>(p) % 256 == 0; };
  for (int i = 0; i < 10; ++i) {
    rt.task(write(rt.make<wide>(2))).name("wide").run([=, captured = wide{}](std::span<wide> v) {
      const wide* volatile address = &captured;
      EXPECT_TRUE(aligned(v.data()) && aligned(address));
    });
  }
  rt.wait();
}

TEST(Data, AClosureIsDestroyedBeforeItsEventEnds) {
  checked_runtime rt{{.threads = 2}};
  for (int i = 0; i < 200; ++i) {
    auto shared = std::make_shared<int>(0);
    const std::weak_ptr<int> watch = shared;
    const event earlier = i % 2 == 0 ? event{} : rt.task().run(throw_planted);
    const event task = rt.task().after(earlier).run(
        [only = std::make_unique<std::shared_ptr<int>>(std::move(shared))] {});
    until([&] { return task.status() != status::pending; });
    EXPECT_TRUE(watch.expired());
    if (i % 2 == 1) {
      EXPECT_THROW(task.wait(), planted_error);
    }
  }
}

TEST(Data, ViewsHoldBackConflictingTasksOnly) {
  checked_runtime rt;
  const data<int> x = make_value(rt, 1);
  event writer;
  {
    const auto view = rt.acquire(read(x));
    rt.task(read(x)).run(nothing).wait();
    rt.wait();
    writer = rt.task(update(x)).run([](std::span<int> v) { ++v[0]; });
    EXPECT_TRUE(stays_pending(writer));
    EXPECT_EQ(view[0], 1);
  }
  EXPECT_EQ(value_of(rt, x), 2);
}

TEST(Loan, LeavesTheResultInStridedMemoryAndThePaddingAlone) {
  checked_runtime rt;
  std::vector<int> memory(6, 1);
  {
    const auto block = rt.borrow(matrix_view(memory.data(), 2, 2, 3));
    rt.task(update(block)).run([&rt](matrix_view<int> m) {
      until_waiting(rt);
      for (std::size_t i = 0; i < 4; ++i) m(i % 2, i / 2) = 7;
    });
  }
  EXPECT_THAT(memory, ::testing::ElementsAre(7, 7, 1, 7, 7, 1));
}

TEST(Loan, ItsEndWaitsForReadersAndForTheirChildren) {
  checked_runtime rt{{.threads = 2}};
  const std::vector<int> memory{4};
  std::atomic<int> seen = 0;
  {
    const loan<int> lent = rt.borrow(std::span{memory});
    rt.task(read(lent)).run([&, handle = data<int>(lent)](auto) {
      until([&] { return rt.report().find("end of a loan") != std::string::npos; });
      rt.task(read(handle)).run([&](std::span<const int> v) { seen = v[0]; });
    });
  }
  EXPECT_EQ(seen, 4);
}

TEST(Loan, ReleaseRethrowsItsPoisonAndStillEndsIt) {
  checked_runtime rt;
  std::vector<int> memory(1);
  loan<int> lent = rt.borrow(std::span{memory});
  rt.task(update(lent)).run(throw_planted);
  EXPECT_THROW(lent.release(), planted_error);
  EXPECT_NO_THROW(rt.borrow(std::span{memory}).release());
}

TEST(Loan, EndingInsideATaskThatNeedsItIsDeferred) {
  checked_runtime rt{{.threads = 1}};
  std::vector<int> memory{1};
  for (const bool directly : {true, false}) {
    auto lent = std::make_unique<loan<int>>(rt.borrow(std::span{memory}));
    const data<int> handle = *lent;
    promise gate(rt);
    const event owner = (directly ? rt.task(read(handle)) : rt.task(read(make_value(rt, 0))))
                            .after(gate.event())
                            .run([lent = std::move(lent)](auto) {});
    rt.task(update(handle)).after(owner).run([](std::span<int> v) { v[0] *= 2; });
    gate.complete();
    rt.wait();
    EXPECT_THAT([&] { rt.task(read(handle)).run(nothing); },
                ThrowsMessage<usage_error>(HasSubstr("loan has ended")));
  }
  EXPECT_EQ(memory[0], 4);
}

TEST(Loan, MemoryCanBeBorrowedAgainOnceADeferredEndHasBeenWaitedFor) {
  checked_runtime rt{{.threads = 2}};
  std::vector<int> memory{0};
  for (int i = 0; i < 20000; ++i) {
    loan<int> lent = rt.borrow(std::span{memory});
    rt.task(update(data<int>(lent)))
        .run([lent = std::move(lent)](std::span<int> v) { ++v[0]; })
        .wait();
  }
  EXPECT_EQ(memory[0], 20000);
}

TEST(History, MillionsOfUpdatesAndReadsLeaveMemoryFlat) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  GTEST_SKIP() << "not applicable: a sanitizer's allocator keeps no such figures";
#endif
  checked_runtime rt{{.threads = 2}};
  const data<int> x = make_value(rt, 0);
  const auto in_use = [] { return mallinfo2().uordblks + mallinfo2().hblkhd; };
  const std::size_t before = in_use();
  std::size_t peak = 0;
  for (int i = 0; i < 20000000; ++i) {
    if (i < 10000000) {
      rt.task(update(x)).run([](std::span<int> v) { ++v[0]; });
    } else {
      rt.task(read(x)).run(nothing);
    }
    if (i % 100000 == 0) peak = std::max(peak, in_use());
  }
  EXPECT_EQ(value_of(rt, x), 10000000);
  EXPECT_LT(peak - before, std::size_t{64} << 20);
}

} // namespace
} // namespace quiesce::testing
