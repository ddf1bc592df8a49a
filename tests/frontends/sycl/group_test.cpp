// Barriers, local memory and collectives.
#include "frontends/sycl/checks.hpp"
#include "frontends/sycl/cpu/work_item_scheduler.hpp"

#include <random>

namespace quiesce::testing {
namespace {

using sycl::handler;
using item = sycl::nd_item<1>;

/// What each item of three work-groups returns.
template <class Kernel> auto results_of(std::size_t group_size, Kernel kernel) {
  auto results = shared<int>(3 * group_size);
  sycl::queue()
      .parallel_for(sycl::nd_range<1>(results.size(), group_size),
                    [=, at = results.data()](item self) {
                      at[self.get_global_id(0)] =
                          kernel(self, static_cast<int>(self.get_local_id(0)));
                    })
      .wait();
  return results;
}

template <class Kernel, class Oracle> void expect_in_every_size(Kernel kernel, Oracle oracle) {
  for (const int size : {1, 2, 31, 32, 33, 100, 1024}) {
    const auto results = results_of(size, kernel);
    for (int i = 0; i < 3 * size; ++i) {
      ASSERT_EQ(results[i], oracle(i % size, size)) << "item " << i << " in groups of " << size;
    }
  }
}

int triangle(int n) { return n * (n - 1) / 2; }

TEST(SyclGroup, ATiledProductInThreeDimensionsIsRight) {
  constexpr std::size_t n = 24;
  constexpr std::size_t tile = 8;
  auto a = shared<int>(2 * n * n);
  std::iota(a.begin(), a.end(), -500);
  auto product = shared<int>(a.size());
  sycl::queue()
      .submit([&](handler& h) {
        const sycl::local_accessor<int, 3> tiles({2, tile, tile}, h);
        h.parallel_for(sycl::nd_range<3>({2, n, n}, {1, tile, tile}),
                       [=, in = a.data(), out = product.data()](sycl::nd_item<3> self) {
                         const sycl::id<3> own = self.get_local_id();
                         const int* const matrix = in + (self.get_global_id(0) * n * n);
                         int sum = 0;
                         for (std::size_t start = 0; start < n; start += tile) {
                           tiles[0][own[1]][own[2]] =
                               matrix[(self.get_global_id(1) * n) + start + own[2]];
                           tiles[1][own[1]][own[2]] =
                               matrix[((start + own[1]) * n) + self.get_global_id(2)];
                           sycl::group_barrier(self.get_group());
                           for (std::size_t k = 0; k < tile; ++k)
                             sum += tiles[0][own[1]][k] * tiles[1][k][own[2]];
                           sycl::group_barrier(self.get_group());
                         }
                         out[self.get_global_linear_id()] = sum;
                       });
      })
      .wait();
  for (std::size_t i = 0; i < a.size(); ++i) {
    int sum = 0;
    for (std::size_t k = 0; k < n; ++k)
      sum += a[(i / n * n) + k] * a[(i / (n * n) * n * n) + (k * n) + (i % n)];
    ASSERT_EQ(product[i], sum);
  }
}

TEST(SyclGroup, FoldsAndVotesCoverTheWorkGroup) {
  expect_in_every_size(
      [](item self, int i) {
        const sycl::group<1> all = self.get_group();
        return sycl::reduce_over_group(all, i, 5, sycl::plus<>()) +
               (3 * sycl::exclusive_scan_over_group(all, i, sycl::plus<>())) +
               (7 * sycl::inclusive_scan_over_group(all, i % 50, sycl::maximum<>())) +
               (sycl::any_of_group(all, i == 32) ? 11 : 0) +
               (sycl::all_of_group(all, i < 32) ? 13 : 0) +
               sycl::group_broadcast(all, i, all.get_local_linear_range() - 1);
      },
      [](int i, int size) {
        return 5 + triangle(size) + (3 * triangle(i)) + (7 * std::min(i, 49)) +
               (size > 32 ? 11 : 13) + size - 1;
      });
}

TEST(SyclGroup, ShufflesAndFoldsStayInTheSubGroup) {
  expect_in_every_size(
      [](item self, int i) [[sycl::reqd_sub_group_size(32)]] {
        const sycl::sub_group lanes = self.get_sub_group();
        int result = sycl::reduce_over_group(lanes, 1, sycl::plus<>());
        result += 100 * sycl::shift_group_left(lanes, i, 2);
        sycl::group_barrier(self.get_group());
        return result + sycl::select_from_group(lanes, i, 0) -
               sycl::permute_group_by_xor(lanes, i, 1);
      },
      [](int i, int size) {
        const int first = i / 32 * 32;
        const int end = std::min(first + 32, size);
        return end - first + (100 * (i + 2 < end ? i + 2 : i)) + first -
               ((i ^ 1) < end ? i ^ 1 : i);
      });
}

TEST(SyclGroup, ACollectiveThatTheFirstItemNeverReachesWorks) {
  if (is_pocl(sycl::device())) GTEST_SKIP() << "not applicable: it is refused there";
  expect_in_every_size(
      [](item self, int i) {
        const sycl::sub_group lanes = self.get_sub_group();
        return lanes.get_group_linear_id() % 2 == 0 ? -1 : sycl::group_broadcast(lanes, i);
      },
      [](int i, int) { return i / 32 % 2 == 0 ? -1 : i / 32 * 32; });
}

TEST(SyclGroup, ItemsThatEndEarlyAreNotWaitedFor) {
  if (on_a_gpu() || on_opencl())
    GTEST_SKIP() << "not applicable: SYCL leaves it undefined, and only the CPU allows it";
  expect_in_every_size(
      [](item self, int i) {
        return i % 3 == 0 ? 0 : sycl::reduce_over_group(self.get_group(), 1, sycl::plus<>());
      },
      [](int i, int size) { return i % 3 == 0 ? 0 : size - ((size + 2) / 3); });
}

TEST(SyclGroup, LocalObjectsJointAlgorithmsAndCopiesWork) {
  static constexpr std::array<int, 8> source{1, 0, 2, 0, 3, 0, 4, 0};
  expect_in_every_size(
      [](item self, int) {
        const sycl::group<1> all = self.get_group();
        int& count = *sycl::ext::oneapi::group_local_memory<int>(all, 1000);
        auto& values = *sycl::ext::oneapi::group_local_memory_for_overwrite<int[4]>(all);
        ++sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::work_group>(count);
        all.async_work_group_copy(sycl::local_ptr<int>(values),
                                  sycl::global_ptr<const int>(source.data()), 4, 2)
            .wait();
        sycl::joint_exclusive_scan(all, values, values + 4, values, sycl::plus<>());
        return count + sycl::joint_reduce(all, values, values + 4, sycl::plus<>());
      },
      [](int, int size) { return 1000 + size + 1 + 3 + 6; });
}

TEST(SyclGroup, AGlobalPointerMayComeFromATableOfConstants) {
  static constexpr std::array<int, 2> first{1, 2};
  static constexpr std::array<int, 2> second{3, 4};
  static constexpr std::array<const int*, 2> rows{first.data(), second.data()};
  const auto kernel = [](item, int i) { return sycl::global_ptr<const int>(rows[i % 2])[1]; };
  EXPECT_THAT(results_of(2, kernel), ElementsAre(2, 4, 2, 4, 2, 4));
}

TEST(SyclGroup, AnItemHasRoomForALargePrivateArray) {
  if (on_a_gpu())
    GTEST_SKIP() << "not applicable: a GPU would reserve it for every thread that it can run";
  const auto kernel = [](item self, int i) {
    std::array<volatile int, 100'000> large;
    large.front() = i;
    large.back() = 1;
    sycl::group_barrier(self.get_group());
    return large.front() + large.back();
  };
  EXPECT_THAT(results_of(2, kernel), ElementsAre(1, 2, 1, 2, 1, 2));
}

#if !defined(QUIESCE_DETAIL_SYCL_GPU) &&                                                           \
    !defined(QUIESCE_DETAIL_SYCL_SPIRV) // It would not compile.
TEST(SyclGroup, AnItemThatThrowsIsAnAsynchronousErrorAndTheNextKernelIsRight) {
  for (const std::size_t thrower : {0U, 5U}) {
    error_log log;
    sycl::queue queue(log.handler());
    queue.parallel_for(sycl::nd_range<1>(8, 8), [=](item self) {
      sycl::group_barrier(self.get_group());
      if (self.get_local_id(0) == thrower) throw std::runtime_error("planted");
      sycl::reduce_over_group(self.get_group(), 1, sycl::plus<>());
    });
    queue.wait_and_throw();
    EXPECT_THAT(log.messages, ElementsAre("planted"));
    EXPECT_THAT(results_of(8,
                           [](item self, int) {
                             return sycl::reduce_over_group(self.get_group(), 1, sycl::plus<>());
                           }),
                Each(8));
  }
}
#endif

TEST(SyclWorkItemScheduler, NoItemPassesABarrierBeforeTheOthersHaveReachedItOrEnded) {
  std::mt19937 random(11);
  for (int round = 0; round < 300; ++round) {
    const unsigned lanes = 1U << random() % 7;
    const unsigned items = 1 + (random() % 150);
    const unsigned first = round % 2 == 0 ? random() % items : 0;
    // An item's place is its count of work-group barriers, then of sub-group ones since the last.
    using place = std::pair<int, int>;
    constexpr place ended{INT_MAX, 0};
    std::vector<place> places(items);
    std::fill_n(places.begin(), first, ended);
    sycl::detail::work_item_scheduler scheduler;
    scheduler.start(items, lanes, first);
    // Half of the rounds begin with whole turns at work-group barriers alone.
    unsigned calm = round % 2 == 0 ? 0 : random() % (3UL * items);
    for (unsigned item = first;;
         item = scheduler.steady() ? scheduler.step_from(item) : scheduler.advance()) {
      place& own = places.at(item);
      ASSERT_NE(own, ended);
      for (unsigned other = 0; other < items; ++other) {
        ASSERT_GE(places[other], other / lanes == item / lanes ? own : place(own.first, 0));
      }
      const auto choice = calm > 0 ? 1 : random() % 8;
      calm -= calm > 0 ? 1 : 0;
      if (choice == 0) {
        own = ended;
        if (!scheduler.retire()) break;
      } else if (choice < 4) {
        own = {own.first + 1, 0};
      } else {
        ++own.second;
        scheduler.gather();
      }
    }
    ASSERT_THAT(places, Each(ended));
  }
}

} // namespace
} // namespace quiesce::testing
