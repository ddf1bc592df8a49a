// Basic and hierarchical kernels, reductions, atomics and streams, against plain loops.
#include "frontends/sycl/checks.hpp"

#include <random>

namespace quiesce::testing {
namespace {

using sycl::handler;

TEST(SyclKernel, VisitsEveryIndexOnceInEveryShape) {
  sycl::queue queue;
  for (const sycl::range<3> shape : {sycl::range(1, 1, 1), {7, 1, 1}, {3, 5, 67}, {2, 301, 3}}) {
    auto seen = shared<std::size_t>(shape.size());
    const sycl::id<3> offset(1, 2, 3);
    queue
        .submit([&](handler& h) {
          h.parallel_for(shape, offset, [=, at = seen.data()](sycl::item<3> item) {
            const sycl::id<3> i = item.get_id() - offset;
            at[(((i[0] * shape[1]) + i[1]) * shape[2]) + i[2]] += item.get_linear_id() + 1;
          });
        })
        .wait();
    for (std::size_t i = 0; i < seen.size(); ++i) ASSERT_EQ(seen[i], i + 1);
  }
}

TEST(SyclKernel, AnItemSeesItsOwnStoresThroughAnotherName) {
  sycl::queue queue;
  auto pairs = shared<int>(8192);
  static volatile std::size_t zero = 0;
  const auto step = [at = pairs.data(), axis = +zero](std::size_t i, int value) {
    at[2 * i] = value;
    at[(2 * i) + 1] = at[(2 * i) + axis] + 1;
  };
  queue.parallel_for(4096, [=](std::size_t i) { step(i, 3); }).wait();
  EXPECT_EQ(std::count(pairs.begin(), pairs.end(), 4), 4096);
  queue
      .parallel_for(sycl::nd_range<1>(4096, 64), [=](auto item) { step(item.get_global_id(0), 5); })
      .wait();
  EXPECT_EQ(std::count(pairs.begin(), pairs.end(), 6), 4096);
}

TEST(SyclKernel, IndicesPastAnIntAreExact) {
  sycl::queue queue{sycl::property::queue::in_order()};
  static constexpr std::size_t start = (std::size_t{1} << 31) - 2;
  auto seen = shared<std::size_t>(4);
  queue.submit([&](handler& h) {
    h.parallel_for(sycl::range(4), sycl::id(start),
                   [at = seen.data()](sycl::id<1> i) { at[i - start] = i; });
  });
  queue
      .parallel_for(sycl::nd_range<1>(4, 2, start),
                    [at = seen.data()](sycl::nd_item<1> item) {
                      at[item.get_global_linear_id()] +=
                          sycl::group_broadcast(item.get_group(), item.get_global_id(0), 1);
                    })
      .wait();
  EXPECT_THAT(seen,
              ElementsAre((2 * start) + 1, (2 * start) + 2, (2 * start) + 5, (2 * start) + 6));
}

TEST(SyclKernel, MayBeLargeOverAlignedAndTakeAPlainIndex) {
  struct alignas(256) table {
    std::array<int, 1000> values;
  } squares{};
  for (int i = 0; i < 1000; ++i) squares.values.at(i) = i * i;
  auto result = shared<int>(1000);
  sycl::queue()
      .parallel_for(1000,
                    [squares, at = result.data()](int i) {
                      at[i] = squares.values[i] +
                              static_cast<int>(reinterpret_cast<std::uintptr_t>(&squares) % 256);
                    })
      .wait();
  EXPECT_THAT(result, ::testing::ElementsAreArray(squares.values));
}

TEST(SyclKernel, MayTakeItsIndexByReference) {
  sycl::queue queue{sycl::property::queue::in_order()};
  auto counts = shared<int>(4);
  int* const at = counts.data();
  queue.parallel_for(4, [=](auto& i) { ++at[i]; });
  queue.parallel_for(4, [=](sycl::id<1>& i) { ++at[i]; });
  queue.parallel_for(sycl::nd_range<1>(4, 2), [=](auto& item) { ++at[item.get_global_id(0)]; });
  queue.submit([&](handler& h) {
    h.parallel_for_work_group(sycl::range(2), sycl::range(2), [=](auto& group) {
      group.parallel_for_work_item([&](auto& item) { ++at[item.get_global_id(0)]; });
    });
  });
  queue.wait();
  EXPECT_THAT(counts, Each(4));
}

TEST(SyclKernel, LocalMemoryIsAlignedForItsTypeOrRefused) {
  struct alignas(128) line {
    char first;
  };
  struct alignas(8192) pages {
    char first;
  };
  sycl::queue queue;
  auto address = shared<std::uintptr_t>(1, 1);
  queue.submit([&](handler& h) {
    const sycl::local_accessor<char> before(1, h);
    const sycl::local_accessor<line> local(1, h);
    h.parallel_for(sycl::nd_range<1>(1, 1), [=, at = address.data()](sycl::nd_item<1>) {
      *at = reinterpret_cast<std::uintptr_t>(&local[0]);
    });
  });
  queue.wait();
  EXPECT_EQ(address[0] % alignof(line), 0U);
  EXPECT_THAT([&] { queue.submit([](handler& h) { sycl::local_accessor<pages>(1, h); }); },
              refuses(sycl::errc::memory_allocation, "aligned to 8192"));
}

TEST(SyclKernel, AHierarchicalOneSharesGroupVariablesAndKeepsPrivateOnes) {
  auto result = shared<std::size_t>(24);
  sycl::queue()
      .submit([&](handler& h) {
        h.parallel_for_work_group(
            sycl::range(2, 2), sycl::range(2, 3), [at = result.data()](sycl::group<2> group) {
              std::size_t logical_items = 0;
              sycl::private_memory<std::size_t, 2> own(group);
              group.parallel_for_work_item(
                  [&](sycl::h_item<2> item) { own(item) = item.get_global().get_linear_id(); });
              group.parallel_for_work_item({5, 5}, [&](sycl::h_item<2>) { ++logical_items; });
              group.parallel_for_work_item([&](sycl::h_item<2> item) {
                at[(item.get_global_id(0) * 6) + item.get_global_id(1)] = own(item) + logical_items;
              });
            });
      })
      .wait();
  for (std::size_t i = 0; i < result.size(); ++i) EXPECT_EQ(result[i], i + 25);
}

TEST(SyclReduction, SeveralAtOnceAgreeWithSequentialFolds) {
  sycl::queue queue;
  std::mt19937 random(3);
  for (const std::size_t size : {0U, 1U, 33U, 5000U, 100001U}) {
    auto values = shared<int>(size);
    for (int& each : values) each = static_cast<int>(random() % 1000);
    struct results {
      long sum = 10;
      int most = 2000;
      int divisor = 0;
      std::array<int, 4> counts{1, 1, 1, 1};
      std::array<int, 1000> all_counts{};
    };
    auto memory = shared<results>(1);
    auto& [sum, most, divisor, counts, all_counts] = memory[0];
    const int* const at = values.data();
    const sycl::property_list fresh{sycl::property::reduction::initialize_to_identity()};
    queue.parallel_for(size, sycl::reduction(&sum, sycl::plus<>()),
                       sycl::reduction(&most, sycl::maximum<int>(), fresh),
                       [=](auto i, auto& total, auto& greatest) {
                         total += at[i];
                         greatest.combine(at[i]);
                       });
    queue.parallel_for(size, sycl::reduction(sycl::span(counts), sycl::plus<>()),
                       sycl::reduction(&divisor, [](int a, int b) { return std::gcd(a, b); }),
                       [=](auto i, auto& bins, auto& common) {
                         ++bins[at[i] % 4];
                         common.combine(6 * at[i]);
                       });
    queue.parallel_for(size, sycl::reduction(sycl::span(all_counts), sycl::plus<>()),
                       [=](auto i, auto& bins) { ++bins[at[i]]; });
    queue.wait();
    for (const int value : {0, 500, 999})
      EXPECT_EQ(all_counts.at(value), std::count(values.begin(), values.end(), value));
    EXPECT_EQ(sum, std::accumulate(values.begin(), values.end(), 10L));
    EXPECT_EQ(most, size == 0 ? INT_MIN : *std::max_element(values.begin(), values.end()));
    EXPECT_EQ(divisor, 6 * std::accumulate(values.begin(), values.end(), 0, std::gcd<int, int>));
    EXPECT_EQ(counts[3],
              1 + std::count_if(values.begin(), values.end(), [](int x) { return x % 4 == 3; }));
  }
}

TEST(SyclReduction, GivesTheSameBitsEveryTime) {
  sycl::queue queue;
  auto sums = shared<float>(20);
  for (float& each : sums) {
    queue.parallel_for(200'000, sycl::reduction(&each, sycl::plus<>()),
                       [](std::size_t i, auto& sum) { sum += 1 / static_cast<float>(i + 1); });
  }
  queue.wait();
  EXPECT_THAT(sums, Each(sums[0]));
  EXPECT_NEAR(sums[0], std::log(200'000) + 0.5772157, 1e-4);
}

TEST(SyclReduction, IntoABufferWorksAcrossBarriers) {
  int total = 0;
  {
    sycl::buffer<int> result(&total, 1);
    sycl::queue().submit([&](handler& h) {
      h.parallel_for(sycl::nd_range<2>({30, 20}, {3, 10}),
                     sycl::reduction(result, h, sycl::plus<>()),
                     [](sycl::nd_item<2> item, auto& sum) {
                       sum += 1;
                       sycl::group_barrier(item.get_group());
                       sum += static_cast<int>(item.get_global_linear_id());
                     });
    });
  }
  EXPECT_EQ(total, 600 * 601 / 2);
}

TEST(SyclAtomic, LosesNoUpdate) {
  struct totals {
    std::array<unsigned, 7> bins{};
    double sum = 0;
    float least = 1e9;
    int* cursor = nullptr;
  };
  auto memory = shared<totals>(1);
  totals& all = memory[0];
  auto slots = shared<int>(70000);
  all.cursor = slots.data();
  sycl::queue()
      .parallel_for(
          slots.size(),
          [at = &all](std::size_t i) {
            const auto atomic = []<class T>(T& object) {
              return sycl::atomic_ref<T, sycl::memory_order::relaxed, sycl::memory_scope::device>(
                  object);
            };
            ++atomic(at->bins[i % 7]);
            atomic(at->sum) += 0.5;
            atomic(at->least).fetch_min(-static_cast<float>(i));
            ++*atomic(at->cursor)++;
          })
      .wait();
  EXPECT_THAT(all.bins, Each(10000U));
  EXPECT_EQ(all.sum, 35000);
  EXPECT_EQ(all.least, -69999);
  EXPECT_THAT(slots, Each(1));
}

TEST(SyclStream, ThatDiesAtOncePrintsEachItemsTextWholeAndOnceBeforeTheEventEnds) {
  sycl::queue queue;
  gate closed(queue);
  ::testing::internal::CaptureStdout();
  const sycl::event printed = queue.submit([&](handler& h) {
    h.depends_on(closed.event());
    const sycl::stream out(16, 4, h);
    h.parallel_for(sycl::nd_range<1>(64, 8), [=](sycl::nd_item<1> item) {
      const std::size_t i = item.get_global_id(0);
      out << (i % 2 == 0 ? sycl::hex : sycl::dec) << '<' << i;
      sycl::group_barrier(item.get_group());
      out << ' ' << i << '>';
    });
  });
  closed.open();
  printed.wait();
  const std::string text = ::testing::internal::GetCapturedStdout();
  std::size_t length = 0;
  for (int i = 0; i < 64; ++i) {
    std::array<char, 16> piece{};
    length += std::snprintf(piece.data(), piece.size(), i % 2 == 0 ? "<%x %x>" : "<%d %d>", i, i);
    EXPECT_THAT(text, HasSubstr(piece.data()));
  }
  EXPECT_EQ(text.size(), length);
}

TEST(SyclStream, FormatsValuesAndLeavesTextAlone) {
  ::testing::internal::CaptureStdout();
  sycl::queue()
      .submit([](handler& h) {
        h.single_task([out = sycl::stream(256, 256, h)] {
          out << "%s {} " << true << sycl::setw(4) << -7 << ' ' << sycl::fixed
              << sycl::setprecision(2) << sycl::half(1.5F) << ' ' << sycl::int2(1, 2) << ' '
              << sycl::id(3, 4) << sycl::endl;
        });
      })
      .wait();
  EXPECT_EQ(::testing::internal::GetCapturedStdout(), "%s {} true  -7 1.50 1, 2 {3, 4}\n");
}

} // namespace
} // namespace quiesce::testing
