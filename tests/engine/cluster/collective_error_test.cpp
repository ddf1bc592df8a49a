// An error reaches every rank once, and no rank is left with data that is stale or was never sent.
#include "engine/cluster/ranks.hpp"

#include <cstring>
#include <unordered_map>

namespace quiesce::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::IsEmpty;

auto ends_with(const char* text) { return ThrowsMessage<std::runtime_error>(EndsWith(text)); }

template <class Wait> bool throws(const Wait& wait) {
  try {
    wait();
  } catch (const std::runtime_error&) {
    return true;
  }
  return false;
}

TEST(CollectiveWait, TakesEveryRanksErrorsAndEachRankCanSeeThemAll) {
  on_ranks(2, {}, [](runtime& rt) {
    rt.task().on(rank(rt.ranks() - 1)).run(throwing("third"));
    rt.task().on(rank(0)).run(throwing("first"));
    rt.task().on(rank(0)).run(throwing("second"));
    EXPECT_THAT([&] { rt.wait(); }, ends_with("first"));
    EXPECT_THAT(messages_of(rt.other_errors()), ElementsAre(EndsWith("second"), EndsWith("third")));
    rt.wait();
    EXPECT_THAT(rt.other_errors(), IsEmpty());
  });
}

TEST(CollectiveWait, ThrowsOnEveryRankWhatOneHasCaughtInAnyWay) {
  on_ranks(2, {}, [](runtime& rt) {
    const int last = rt.ranks() - 1;
    group members(rt);
    for (int way = 0; way < 5; ++way) {
      int memory = 0;
      auto x = rt.borrow(std::span(&memory, 1), owner(last));
      auto task = rt.task(write(x));
      const event failing = (way == 0 ? task.in(members) : task).run(throw_planted);
      const std::array<std::function<void()>, 5> catchers{
          [&] { members.wait(); }, [&] { failing.wait(); }, [&] { x.release(); },
          [&] { rt.wait_for(100s); },
          [&] { until([&] { return rt.rank() != last || rt.try_acquire(read(x)).has_value(); }); }};
      EXPECT_EQ(throws(catchers[way]), rt.rank() == last) << way;
      EXPECT_THAT([&] { rt.wait(); }, ends_with("planted")) << way;
      rt.wait();
    }
  });
}

TEST(CollectiveWait, ATimedWaitSaysThatAnotherRanksErrorCancelledThisRanksShare) {
  on_ranks(2, {}, [](runtime& rt) {
    const auto fail_on_all = [&rt] {
      const event failing = rt.task().on(rank(1)).run(throw_planted);
      for (int r = 0; r < rt.ranks(); ++r) rt.task().on(rank(r)).after(failing).run(nothing);
    };
    fail_on_all();
    EXPECT_THAT([&] { rt.wait_for(100s); }, ends_with("planted"));
    rt.wait();
    fail_on_all();
    EXPECT_THAT([&] { rt.wait(); }, ends_with("planted"));
    EXPECT_TRUE(rt.wait_for(100s));
  });
}

TEST(CollectiveWait, DoesNotThrowWhatEveryRankHasCaughtOrATaskHasDealtWith) {
  on_ranks(2, {}, [](runtime& rt) {
    const event failing = rt.task().on(rank(1)).run(throw_planted);
    std::vector<event> followers;
    followers.reserve(static_cast<std::size_t>(rt.ranks()));
    for (int r = 0; r < rt.ranks(); ++r)
      followers.push_back(rt.task().on(rank(r)).after(failing).run(nothing));
    EXPECT_THAT([&] { followers[rt.rank()].wait(); }, ends_with("planted"));
    EXPECT_THROW(rt.task().run(throw_planted).wait(), planted_error);
    rt.task().on(rank(1)).run(
        [&] { EXPECT_THROW(rt.task().run(throw_planted).wait(), planted_error); });
    rt.wait();

    // The same error again, which this time only one rank has.
    for (int round = 0; round < 2; ++round) {
      throws([&] {
        rt.task().run([&] { round == 0 || rt.rank() == 1 ? throw_planted() : nothing(); }).wait();
      });
    }
    EXPECT_THAT([&] { rt.wait(); }, ends_with("planted"));
  });
}

TEST(CollectiveWait, StillTellsOfErrorsThatWereCaughtThousandsOfErrorsAgo) {
  on_ranks(
      2, {},
      [](runtime& rt) {
        for (int i = 0; i < 3000; ++i) {
          const bool fails = i != 1500 || rt.rank() == 0;
          throws([&] { rt.task().run([=] { fails ? throw_planted() : nothing(); }).wait(); });
        }
        EXPECT_THAT([&] { rt.wait(); }, ends_with("planted"));
        rt.wait();
      },
      true);
}

TEST(CollectiveWait, LeavesOutThousandsOfErrorsThatEveryRankHasCaught) {
  on_ranks(
      2, {},
      [](runtime& rt) {
        const data<int> x = make_run(rt, 0, 1, 0);
        for (int i = 0; i < 1500; ++i) {
          EXPECT_TRUE(throws([&] { rt.task().run(throw_planted).wait(); }));
          event own = rt.task(write(x)).run(throw_planted);
          for (int r = 1; r < rt.ranks(); ++r) {
            const event reader = rt.task(read(x)).on(rank(r)).run(nothing);
            if (r == rt.rank()) own = reader;
          }
          EXPECT_TRUE(throws([&] { own.wait(); }));
        }
        rt.wait();
      },
      true);
}

TEST(CollectiveWait, WhatItHasTakenDoesNotComeAgainFromATimedWait) {
  on_ranks(
      2, {},
      [](runtime& rt) {
        std::vector<data<int>> all;
        for (int i = 0; i < 400; ++i)
          rt.task(write(all.emplace_back(rt.make<int>(1, owner(0))))).run(throw_planted);
        EXPECT_THAT([&] { rt.wait(); }, ends_with("planted"));
        EXPECT_EQ(rt.other_errors().size(), rt.rank() == 0 ? 399 : 99);
        for (const data<int>& x : all)
          rt.task(read(x)).on(rank(1)).run([](auto) { ADD_FAILURE(); });
        EXPECT_FALSE(throws([&] { rt.wait_for(100s); }));
        rt.wait();
      },
      true);
}

TEST(LocalData, ATaskOfOneRankMayChangeItOnlyIfItNamesThatRank) {
  on_ranks(2, {}, [](runtime& rt) {
    const data<int> x = make_run(rt, 1, 1, 42);
    const data<int> local = make_value(rt, 0);
    const auto refused = ThrowsMessage<usage_error>(HasSubstr(".on(rank(1))"));
    const auto submitting = [&rt](const auto&... accesses) {
      return [&rt, accesses...] { rt.task(accesses...).run(nothing); };
    };
    EXPECT_THAT(submitting(read(x), update(local)), refused);
    EXPECT_THAT(submitting(update(x), write(local)), refused);
    EXPECT_THAT(submitting(read(x), access_list{reduce(local)}), refused);
    rt.task(read(local), update(x), scratch<int>(4)).run(nothing);
    rt.task(read(x), update(local)).on(rank(1)).run(add_last);
    EXPECT_EQ(value_of(rt, local), rt.rank() == 1 ? 42 : 0);
    rt.wait();
  });
}

TEST(CleanUpTask, SeesAndChangesWhatTheOwnerHoldsAndHealsNothing) {
  on_ranks(2, {}, [](runtime& rt) {
    for (const std::size_t size : {2, 1000}) {
      const data<int> x = make_run(rt, 0, size, 10);
      const auto text = rt.make_object(std::string("open"), owner(0));
      rt.task(update(x), update(text)).run([](std::span<int> v, std::string& words) {
        v[0] = -1;
        words += "ed";
        throw_planted();
      });
      std::vector<int> seen;
      const auto look = [&seen](std::span<const int> v, const std::string& words) {
        seen.insert(seen.end(), {v[0], v.back(), static_cast<int>(words.size())});
      };
      const event first = rt.task(read(x), read(text)).on(rank(1)).always().run(look);
      rt.task(read(x)).on(rank(1)).run([](auto) { ADD_FAILURE(); });
      rt.task(read(text)).on(rank(1)).run([](const auto&) { ADD_FAILURE(); });
      rt.task(update(x), update(text)).on(rank(1)).always().run([](auto v, std::string& words) {
        v[0] *= 7;
        words += '!';
      });
      rt.task(read(x), read(text)).on(rank(1)).after(first).always().run(look);
      EXPECT_THAT([&] { rt.wait(); }, ends_with("planted"));
      const int back = 9 + static_cast<int>(size);
      if (rt.rank() == 1) {
        EXPECT_THAT(seen, ElementsAre(-1, back, 6, -7, back, 7));
      }
      EXPECT_THAT([&] { value_of(rt, x); }, ends_with("planted"));
      EXPECT_THAT([&] { return rt.acquire(read(text)); }, ends_with("planted"));
    }
  });
}

TEST(CleanUpTask, IsCancelledIfItsDataCannotBeSentAndPoisonsWhatItFailsOn) {
  on_ranks(2, {}, [](runtime& rt) {
    const auto never_written = rt.make<int>(1000, owner(0));
    const auto told = ThrowsMessage<usage_error>(HasSubstr("never been written"));
    rt.task(read(never_written)).on(rank(1)).always().run([](auto) { ADD_FAILURE(); });
    EXPECT_THAT([&] { rt.wait(); }, told);
    rt.task(update(never_written)).on(rank(1)).always().run([](auto) { ADD_FAILURE(); });
    EXPECT_THAT([&] { rt.wait(); }, told);
    const data<int> x = make_run(rt, 0, 1000, 0);
    rt.task(update(x)).on(rank(1)).always().run(throw_planted);
    EXPECT_THAT([&] { value_of(rt, x); }, ends_with("planted"));
    rt.wait();
  });
}

TEST(SharedView, MayBeWrittenAlikeOrByTheOwnerAloneAndHeldAcrossAWait) {
  on_ranks(2, {}, [](runtime& rt) {
    const data<int> x = rt.make<int>(1000, owner(1));
    if (const auto view = rt.acquire(write(x)); rt.rank() == 1) std::ranges::fill(view, 3);
    rt.acquire(write(x.part(0, 10)))[0] = 4;
    {
      const auto view = rt.acquire(update(x.part(10, 990)));
      rt.wait();
      // Each of the others writes a share of what the owner does.
      for (int i = 0; i < 990; ++i) {
        if (rt.rank() == 1 || i % rt.ranks() == rt.rank()) view[i] += i;
      }
    }
    rt.wait();
    const auto view = rt.acquire(read(x));
    EXPECT_EQ(view[0], 4);
    EXPECT_EQ(view[999], 3 + 989);
  });
}

TEST(SharedView, EqualValuesAreAlikeWhateverTheirBytes) {
  on_ranks(2, {}, [](runtime& rt) {
    using table = std::unordered_map<int, std::string>;
    const auto words = rt.make_object<table>(owner(0));
    for (int step = 0; step < 2; ++step) {
      const auto view = rt.acquire(update(words));
      for (int i = 0; i < 20; ++i) view->emplace((20 * step) + ((i + rt.rank()) % 20), "word");
    }
    EXPECT_EQ(rt.acquire(read(words))->size(), 40);
    struct padded {
      char small;
      double large;
    };
    for (padded& each : rt.acquire(write(rt.make<padded>(3, owner(1))))) {
      each.small = 1;
      each.large = 2;
    }
#if __has_builtin(__builtin_clear_padding)
    const auto set = [&rt](padded& each) {
      std::memset(&each, rt.rank(), sizeof each);
      each.small = 1;
      each.large = 2;
    };
    set(rt.acquire(write(rt.make<padded>(1, owner(0))))[0]);
    set(*rt.acquire(write(rt.make_object<padded>(owner(0)))));
#endif
    rt.wait();
  });
}

TEST(SharedView, WritesThatDifferAreTheErrorOfTheNextCollectiveCall) {
  on_ranks(2, {}, [](runtime& rt) {
    const auto lost = ThrowsMessage<usage_error>(
        AllOf(HasSubstr("rank 1 wrote other values"), HasSubstr("the owner, rank 0")));
    const data<int> x = make_run(rt, 0, 1000, 0);
    std::ranges::fill(rt.acquire(write(x)), rt.rank());
    EXPECT_THAT([&] { value_of(rt, x); }, lost);
    if (const auto view = rt.acquire(update(x)); rt.rank() == 1) view[777] = 1;
    EXPECT_THAT([&] { rt.wait(); }, lost);

    using pair = std::array<int, 2>;
    std::ranges::fill(rt.acquire(write(rt.make<pair>(9, owner(0)))), pair{7, rt.rank()});
    EXPECT_THAT([&] { rt.wait(); }, lost);

    const auto list = rt.make_object<std::vector<int>>(owner(0));
    std::optional view(rt.acquire(update(list)));
    (*view)->push_back(rt.rank());
    if (rt.rank() != 0) view.reset();
    rt.wait();
    view.reset(); // The owner's ends last.
    EXPECT_THAT([&] { rt.wait(); }, lost);
    rt.wait();
  });
}

TEST(SharedView, EachLossIsThrownOnceHoweverLateItIsFound) {
  on_ranks(2, {}, [](runtime& rt) {
    const auto lost = [](const char* name) { return ThrowsMessage<usage_error>(HasSubstr(name)); };
    std::vector<data<int>> all;
    for (const char* const name : {"first", "second", "third"})
      all.emplace_back(rt.make<int>(1, owner(0))).name(name);
    for (const data<int>& x : all) rt.acquire(write(x))[0] = rt.rank();
    EXPECT_THAT([&] { value_of(rt, all[0]); }, lost("first"));
    EXPECT_THAT([&] { value_of(rt, all[0]); }, lost("second"));
    EXPECT_THAT([&] { rt.wait(); }, lost("third"));

    std::optional view(rt.acquire(write(all[0])));
    (*view)[0] = rt.rank();
    if (rt.rank() != 0) view.reset();
    rt.wait();
    view.reset();
    EXPECT_THAT([&] { value_of(rt, all[0]); }, lost("first"));
    rt.wait();
  });
}

TEST(SharedView, TheOwnerMaySetMoreMembersThanTheOthers) {
  on_ranks(2, {}, [](runtime& rt) {
    struct state {
      int count = 0;
      int flag = 0;
    };
    const auto set = [&rt](state& each) {
      each.count = 5;
      if (rt.rank() == 0) each.flag = 1;
    };
    const auto array = rt.make<state>(1, owner(0));
    const auto object = rt.make_object<state>(owner(0));
    rt.acquire(write(array))[0] = {};
    set(rt.acquire(update(array))[0]);
    set(*rt.acquire(update(object)));
    EXPECT_EQ(rt.acquire(read(array))[0].flag, 1);
    EXPECT_EQ(rt.acquire(read(object))->flag, 1);
    rt.acquire(update(array))[0].count = rt.rank();
    EXPECT_THROW(rt.wait(), usage_error);
    rt.acquire(update(object))->count = rt.rank();
    EXPECT_THROW(rt.wait(), usage_error);
  });
}

TEST(SharedView, OneThatIsTooLargeToKeepIsStillCompared) {
  on_ranks(
      2, {},
      [](checked_runtime& rt) {
        constexpr std::size_t size = 1200001; // More than 8 MiB.
        const auto x = rt.make<double>(size, owner(0));
        const auto change = [&](const auto& access, auto edit) {
          edit(rt.acquire(access).data());
          rt.wait();
        };
        const auto fill_and_end_with = [](double last) {
          return [last](double* v) {
            std::fill_n(v, size, 1);
            v[size - 1] = last;
          };
        };
        const bool owns = rt.rank() == 0;
        change(write(x), fill_and_end_with(2));
        change(write(x), [&](double* v) { std::fill_n(v, owns ? size : 0, 3); });
        change(update(x), [](double* v) { v[size - 1] = 4; });
        EXPECT_THROW(change(write(x), fill_and_end_with(owns ? 5 : 6)), usage_error);
        EXPECT_THROW(change(update(x), [&](double* v) { v[size - 1] += owns ? 0 : 1; }),
                     usage_error);
        EXPECT_THROW(
            change(update(x), [&](double* v) { std::fill_n(v + size - 2000, 2000, owns ? 7 : 8); }),
            usage_error);
        EXPECT_EQ(rt.take_reports(), "");
        change(update(x), [&](double* v) { std::fill_n(v, owns ? size : 5, 9); });
        EXPECT_EQ(rt.take_reports().find("too large to tell") != std::string::npos, owns);
      },
      true);
}

TEST(SharedView, APartOfAMatrixIsComparedWithoutItsGaps) {
  on_ranks(2, {}, [](runtime& rt) {
    const auto whole = rt.make<int>(100, 50, owner(0));
    const auto fill_and_end_with = [&](int last) {
      const auto view = rt.acquire(write(whole.part(10, 5, 70, 40)));
      for (int j = 0; j < 40; ++j) {
        for (int i = 0; i < 70; ++i) view(i, j) = i + (100 * j);
      }
      view(69, 39) = last;
    };
    fill_and_end_with(0);
    rt.wait();
    fill_and_end_with(rt.rank());
    EXPECT_THROW(rt.wait(), usage_error);
  });
}

TEST(SharedView, OneToWriteHasTheSizeThatTheOwnersDataHasBeenGiven) {
  on_ranks(2, {}, [](runtime& rt) {
    const data<int> x = rt.make<int>(10, owner(0));
    for (const std::size_t size : {3000, 3, 0}) {
      rt.task(resize(x)).run([size](auto v) { v.resize(size); });
      {
        const auto view = rt.acquire(write(x));
        EXPECT_EQ(view.size(), size);
        std::ranges::fill(view, 7);
      }
      EXPECT_EQ(std::ranges::count(rt.acquire(read(x)), 7), size);
    }
  });
}

template <class Ours, class Theirs> void expect_types_to_diverge() {
  on_ranks(
      2, {},
      [](runtime& rt) {
        const auto use = [&rt]<class T>(const data<T>& x) {
          rt.task(write(x)).run([](std::span<T> v) { v[0] = {}; });
          rt.task(read(x)).on(rank(1)).run([](auto) { ADD_FAILURE(); });
        };
        rt.rank() == 0 ? use(rt.make<Ours>(1, owner(0))) : use(rt.make<Theirs>(1, owner(0)));
        EXPECT_THAT([&] { rt.wait(); }, ThrowsMessage<divergence_error>(HasSubstr("types")));
      },
      true);
}

TEST(Divergence, DataOfAnotherTypeOfTheSameSizeIsNeverRead) {
  expect_types_to_diverge<int, float>();
  expect_types_to_diverge<std::array<int, 2>, std::array<float, 2>>();
}

} // namespace
} // namespace quiesce::testing
