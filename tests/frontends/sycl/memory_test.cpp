// Buffers, accessors and USM.
#include "frontends/sycl/checks.hpp"

#include <list>
#include <random>
#include <sstream>

namespace quiesce::testing {
namespace {

using sycl::errc;
using sycl::handler;

static_assert(std::is_trivially_copyable_v<sycl::accessor<int, 3>> &&
              std::is_trivially_copyable_v<sycl::local_accessor<int>>);
static_assert(std::random_access_iterator<sycl::accessor<int, 2>::iterator>);
static_assert(
    std::is_same_v<decltype(sycl::buffer(std::declval<bool*>(), {3})), sycl::buffer<bool>>);
static_assert(
    std::is_same_v<
        decltype(sycl::accessor<int, 1, sycl::access_mode::read, sycl::target::constant_buffer>()
                     .get_pointer()),
        sycl::constant_ptr<int>>);

template <class Buffer>
sycl::event add_one(sycl::queue& queue, Buffer& values, const sycl::event& after = {}) {
  return queue.submit([&](handler& h) {
    h.depends_on(after);
    h.parallel_for(values.get_range(), [all = sycl::accessor(values, h)](auto i) { ++all[i]; });
  });
}

template <class Buffer> std::vector<int> contents(Buffer& values) {
  const sycl::host_accessor all(values, sycl::read_only);
  return {all.begin(), all.end()};
}

TEST(SyclBuffer, WritesBackOnlyWhereItsRulesSay) {
  sycl::queue queue;
  std::vector<int> host{1, 2};
  const auto use = [&](sycl::buffer<int> values, auto... settings) {
    (settings(values), ...);
    add_one(queue, values);
  };
  use(sycl::buffer(host));
  EXPECT_THAT(host, ElementsAre(2, 3));
  use(sycl::buffer(std::as_const(host).data(), sycl::range(2)));
  use(sycl::buffer(host.begin(), host.end()));
  use(sycl::buffer(host), [](auto& b) { b.set_write_back(false); });
  use(sycl::buffer(host), [](auto& b) { b.set_final_data(); });
  std::list<int> listed;
  use(sycl::buffer(host), [&](auto& b) { b.set_final_data(std::back_inserter(listed)); });
  EXPECT_THAT(listed, ElementsAre(3, 4));
  const auto watched = std::make_shared<int[]>(2);
  use(sycl::buffer(host), [&](auto& b) { b.set_final_data(std::weak_ptr(watched)); });
  EXPECT_EQ(watched[1], 4);
  use(sycl::buffer(watched, sycl::range(2)));
  EXPECT_EQ(watched[1], 5);
  queue.wait();
  EXPECT_THAT(host, ElementsAre(2, 3));

  std::istringstream text("7 8");
  {
    sycl::buffer<int> only_read{std::istream_iterator<int>(text), std::istream_iterator<int>()};
    only_read.set_final_data(host.data());
    EXPECT_THAT(contents(only_read), ElementsAre(7, 8));
  }
  EXPECT_THAT(host, ElementsAre(2, 3));
}

TEST(SyclBuffer, WithoutHostMemoryItsDestructorDoesNotWaitAndItsMemoryStays) {
  sycl::queue queue;
  gate closed(queue);
  std::array<int, 2> result{};
  std::weak_ptr<int> watched;
  {
    auto given = std::make_shared<int>(41);
    watched = given;
    sycl::buffer shared(std::exchange(given, nullptr), sycl::range(1));
    sycl::buffer<int> own(1);
    sycl::host_accessor{own}[0] = 1;
    for (int* to = result.data(); sycl::buffer<int>* each : {&shared, &own}) {
      add_one(queue, *each, closed.event());
      queue.submit([&](handler& h) { h.copy(sycl::accessor(*each, h, sycl::read_only), to++); });
    }
  }
  EXPECT_FALSE(watched.expired());
  closed.open();
  queue.wait();
  EXPECT_THAT(result, ElementsAre(42, 2));
}

TEST(SyclBuffer, ItsLastCopyMayGoInsideAHostTaskThatUsesIt) {
  sycl::queue queue;
  gate closed(queue);
  int result = 0;
  {
    sycl::buffer<int> value(1);
    value.set_final_data(&result);
    queue.submit([&](handler& h) {
      h.depends_on(closed.event());
      h.host_task([value, x = sycl::accessor(value, h, sycl::write_only_host_task)] { x[0] = 1; });
    });
    add_one(queue, value);
  }
  closed.open();
  queue.wait();
  EXPECT_EQ(result, 2);
}

TEST(SyclBuffer, DroppedByAHostTaskItDoesNotTieThatQueueToItsOtherUsers) {
  sycl::queue first;
  sycl::queue second;
  gate start(first);
  gate closed(second);
  {
    sycl::buffer<int> value(1);
    first.submit([&](handler& h) {
      h.depends_on(start.event());
      h.host_task([value] {});
    });
    add_one(second, value, closed.event());
  }
  start.open();
  first.wait();
  EXPECT_FALSE(is_complete(closed.event()));
}

TEST(SyclBuffer, AFinalDestinationThatThrowsIsReported) {
  struct full {
    using value_type = int;
    void push_back(int /*value*/) { throw std::runtime_error("planted"); }
  } destination;
  ::testing::internal::CaptureStderr();
  {
    sycl::buffer<int> value(1);
    value.set_final_data(std::back_inserter(destination));
    sycl::host_accessor{value}[0] = 1;
  }
  EXPECT_THAT(::testing::internal::GetCapturedStderr(),
              AllOf(HasSubstr("planted"), HasSubstr(__FILE__)));
}

TEST(SyclBuffer, MayBeReadUnwrittenAndKeepsWhatAWriterLeavesAlone) {
  sycl::queue queue;
  sycl::buffer<int> values(3);
  EXPECT_EQ(contents(values).size(), 3U);
  queue.submit([&](handler& h) { h.fill(sycl::accessor(values, h, sycl::no_init), 4); });
  queue.submit([&](handler& h) {
    h.single_task([all = sycl::accessor(values, h, sycl::write_only)] { all[0] = 5; });
  });
  queue.submit([&](handler& h) {
    h.fill(sycl::accessor(values, h, sycl::range(1), sycl::id(2), sycl::write_only, sycl::no_init),
           6);
  });
  EXPECT_THAT(contents(values), ElementsAre(5, 4, 6));
}

TEST(SyclBuffer, SubBuffersAreIndependentAndReinterpretingSharesTheMemory) {
  sycl::queue queue;
  std::vector<int> host(6);
  std::vector<int> lower_copy(3);
  {
    sycl::buffer whole(host.data(), sycl::range(2, 3));
    sycl::buffer<int, 2> upper(whole, {0, 0}, {1, 3});
    {
      sycl::buffer<int, 2> lower(whole, {1, 0}, {1, 3});
      lower.set_final_data(lower_copy.data());
      const sycl::host_accessor held(upper);
      add_one(queue, lower).wait();
      add_one(queue, lower);
    }
    EXPECT_THAT(lower_copy, Each(2));
    auto flat = whole.reinterpret<unsigned, 1>();
    add_one(queue, flat);
    EXPECT_THAT([&] { (sycl::buffer<int, 2>(whole, {0, 0}, {2, 2})); },
                refuses(errc::invalid, "contiguous"));
    EXPECT_THAT([&] { (sycl::buffer<int, 2>(whole, {2, 0}, {1, 3})); },
                refuses(errc::invalid, "past"));
    EXPECT_THAT([&] { (sycl::buffer<int, 2>(upper, {0, 0}, {1, 1})); },
                refuses(errc::invalid, "own"));
    EXPECT_THAT([&] { whole.reinterpret<double>(sycl::range(4)); }, refuses(errc::invalid, "size"));
  }
  EXPECT_THAT(host, ElementsAre(1, 1, 1, 3, 3, 3));
}

TEST(SyclBuffer, TwoMayShareHostMemoryAndUpdateHostBringsACopyBack) {
  sycl::queue queue;
  std::vector<int> host{1};
  sycl::buffer first(host);
  sycl::buffer second(host);
  EXPECT_THAT(contents(first), ElementsAre(1));
  add_one(queue, second);
  queue.update_host(sycl::accessor(second, sycl::read_only)).wait();
  EXPECT_THAT(host, ElementsAre(2));
}

TEST(SyclBuffer, HonoursItsMutexAndItsContextAndRefusesWhatCannotBe) {
  QUIESCE_SKIP_ON_OPENCL("use_mutex is refused");
  sycl::queue queue(sycl::cpu_selector_v);
  std::mutex guard;
  int host = 0;
  sycl::buffer<int> value(&host, 1, {sycl::property::buffer::use_mutex(guard)});
  for (int i = 0; i < 500; ++i) {
    add_one(queue, value);
    const std::lock_guard lock(guard);
    ++host;
  }
  queue.wait();
  EXPECT_EQ(host, 1000);

  sycl::buffer<int> bound(1, {sycl::property::buffer::context_bound(sycl::context())});
  sycl::host_accessor{bound}[0] = 1;
  add_one(queue, bound); // The property is a promise that no device needs.
  EXPECT_EQ(sycl::host_accessor{bound}[0], 2);
  EXPECT_THAT([] { (sycl::buffer<int, 2>({SIZE_MAX / 2, 2})); },
              refuses(errc::memory_allocation, "larger"));
  EXPECT_THAT([&] { sycl::host_accessor(value, sycl::range(2)); }, refuses(errc::invalid, "past"));
  EXPECT_THAT([&] { sycl::accessor(value, sycl::read_only, sycl::no_init); },
              refuses(errc::invalid, "no_init"));
}

TEST(SyclAccessor, APlaceholderHasToBeRequiredAndItsBufferAlive) {
  sycl::queue queue;
  std::optional<sycl::buffer<int>> value(std::in_place, 1);
  const sycl::accessor placeholder(*value);
  const auto store = [&](bool required) {
    queue.submit([&](handler& h) {
      h.single_task([=] { placeholder[0] = 9; });
      if (required) h.require(placeholder);
    });
  };
  EXPECT_THAT([&] { store(false); }, refuses(errc::kernel_argument, "require"));
  store(true);
  EXPECT_THAT(contents(*value), ElementsAre(9));
  value.reset();
  EXPECT_THAT([&] { store(true); }, refuses(errc::invalid, "destroyed"));
}

TEST(SyclAccessor, RangedCopiesAndFillsAgreeWithPlainLoops) {
  sycl::queue queue;
  std::mt19937 random(7);
  const sycl::range<3> whole(4, 5, 6);
  std::vector<int> model(whole.size());
  std::iota(model.begin(), model.end(), 0);
  sycl::buffer<int, 3> values(std::as_const(model).data(), whole);
  for (int round = 0; round < 100; ++round) {
    sycl::range<3> size;
    sycl::id<3> start;
    for (int d = 0; d < 3; ++d) {
      size[d] = random() % (whole[d] + 1);
      start[d] = random() % (whole[d] - size[d] + 1);
    }
    std::vector<int> expected;
    for (std::size_t i = 0; i < model.size(); ++i) {
      const sycl::id<3> at = sycl::id(i / 30, i / 6 % 5, i % 6) - start;
      if (at[0] >= size[0] || at[1] >= size[1] || at[2] >= size[2]) continue;
      expected.push_back(std::exchange(model[i], round));
    }
    {
      const sycl::host_accessor block(values, size, start, sycl::read_only);
      ASSERT_EQ(std::vector(block.begin(), block.end()), expected);
      if (!block.empty()) {
        ASSERT_EQ(block[size[0] - 1][size[1] - 1][size[2] - 1], expected.back());
      }
    }
    sycl::buffer<int> flat(size.size());
    queue.copy(sycl::accessor(values, size, start, sycl::read_only), sycl::accessor(flat));
    queue.fill(sycl::accessor(values, size, start), round);
    ASSERT_EQ(contents(flat), expected);
    ASSERT_EQ(contents(values), model);
  }
}

TEST(SyclAccessor, TheOlderSpellingsWork) {
  using mode = sycl::access::mode;
  sycl::queue queue;
  sycl::buffer<int> total(1);
  total.get_access<mode::discard_write>()[0] = 0;
  queue.submit([&](handler& h) {
    const auto sum = total.get_access<mode::atomic>(h);
    const sycl::accessor<int, 1, mode::read_write, sycl::access::target::local> shared(4, h);
    h.parallel_for<class older>(sycl::nd_range<1>(8, 4), [=](sycl::nd_item<1> item) {
      const sycl::local_ptr<int> first = shared.get_pointer();
      *(first + item.get_local_id(0)) = static_cast<int>(item.get_global_id(0));
      item.barrier(sycl::access::fence_space::local_space);
      sum[0].fetch_add(first[3]);
    });
  });
  EXPECT_EQ(total.get_access<mode::read>()[0], (4 * 3) + (4 * 7));
}

TEST(SyclUsm, LargeCopiesAndOddPatternsAreExact) {
  sycl::queue queue{sycl::property::queue::in_order()};
  using pattern = std::array<char, 3>;
  constexpr std::size_t count = 700'001;
  pattern* const first = sycl::malloc_device<pattern>(count + 1, queue);
  std::vector<pattern> host(count + 1);
  queue.memset(first, 9, (count + 1) * 3);
  queue.fill(first, pattern{1, 2, 3}, count);
  queue.copy(first, host.data(), count + 1).wait();
  sycl::free(first, queue);
  EXPECT_EQ(std::count(host.begin(), host.end(), pattern{1, 2, 3}), count);
  EXPECT_EQ(host.back(), (pattern{9, 9, 9}));
}

TEST(SyclUsm, FreeReturnsAtOnceAndTheMemoryOutlastsEarlierCommandsOfEveryQueue) {
  constexpr std::size_t count = 1 << 24; // So large that freeing it unmaps it.
  sycl::queue queue;
  std::optional<sycl::queue> dropped(std::in_place);
  gate closed(*dropped);
  int* const values = sycl::malloc_shared<int>(count, queue);
  values[count / 2] = 5;
  int result = 0;
  const sycl::event read = dropped->copy(values + (count / 2), &result, 1, closed.event());
  dropped.reset();
  sycl::free(values, queue);
  queue.single_task([] {}).wait();
  closed.open();
  read.wait();
  EXPECT_EQ(result, 5);
}

TEST(SyclUsm, KnowsItsPointersAndRefusesOthers) {
  const sycl::queue queue;
  const sycl::context in = queue.get_context();
  char* const block = sycl::aligned_alloc_host<char>(4096, 10, queue);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(block) % 4096, 0U);
  EXPECT_EQ(sycl::get_pointer_type(block + 9, in), sycl::usm::alloc::host);
  EXPECT_EQ(sycl::get_pointer_type(block + 10, in), sycl::usm::alloc::unknown);
  EXPECT_EQ(sycl::get_pointer_type(block, sycl::context()), sycl::usm::alloc::unknown);
  EXPECT_THAT([&] { sycl::free(block + 1, queue); }, refuses(errc::invalid, line_text(__LINE__)));
  sycl::free(block, queue);
  EXPECT_THAT([&] { sycl::free(block, queue); }, refuses(errc::invalid, "freed already"));
  EXPECT_EQ(sycl::malloc_device<double>(SIZE_MAX / 4, queue), nullptr);
  EXPECT_EQ(sycl::aligned_alloc_device(3, 8, queue), nullptr);
}

} // namespace
} // namespace quiesce::testing
