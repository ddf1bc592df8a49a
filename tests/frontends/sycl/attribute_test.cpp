// Kernel attributes are checked at submission, wherever they stand and whatever gives their values.
#include "frontends/sycl/checks.hpp"

// g++ shows them to the library only on x86-64, and clang only through quiesce-c++.
#if (!defined(__clang__) && defined(__x86_64__)) || defined(QUIESCE_DETAIL_SYCL_GPU) ||            \
    defined(QUIESCE_DETAIL_SYCL_SPIRV)

namespace quiesce::testing {
namespace {

using sycl::errc;

template <int Dimensions = 1, class Kernel>
auto launch_in_groups(sycl::range<Dimensions> items, const Kernel& kernel) {
  return [=] { sycl::queue().parallel_for(sycl::nd_range(items * 2, items), kernel).wait(); };
}

template <class Kernel> void expect_groups_of(std::size_t items, const Kernel& kernel) {
  EXPECT_NO_THROW(launch_in_groups<1>(items, kernel)());
  EXPECT_THAT(launch_in_groups<1>(items / 2, kernel),
              refuses(errc::nd_range, "reqd_work_group_size of " + std::to_string(items)));
}

struct leading {
  [[sycl::reqd_work_group_size(4)]] void operator()(sycl::nd_item<1> /*item*/) const {}
};
template <class T, std::size_t Items> struct trailing {
  void operator()(sycl::nd_item<1> /*item*/) const [[sycl::reqd_work_group_size(Items)]] {}
};
template <int Items> struct generic {
  template <int Dimensions>
  [[sycl::reqd_work_group_size(Items)]] void operator()(sycl::nd_item<Dimensions> /*item*/) const {}
};
struct derived : trailing<int, 12> {};

template <class T, int Items> void expect_in_a_template() {
  constexpr int fixed = 6;
  expect_groups_of(Items, [](sycl::nd_item<1>) [[sycl::reqd_work_group_size(Items)]] {});
  expect_groups_of(Items + 2, [](auto) [[sycl::reqd_work_group_size((Items >> 1) * 2 + 2)]] {});
  expect_groups_of(fixed, [](auto&) noexcept [[sycl::reqd_work_group_size(fixed)]] {});
}

TEST(SyclAttribute, AWorkGroupSizeIsCheckedOnEveryKindOfKernel) {
  const auto named = [](sycl::nd_item<1>) [[sycl::reqd_work_group_size(8)]] {};
  const auto without = [](sycl::nd_item<1>) {};
  expect_groups_of(8, named);
  EXPECT_NO_THROW(launch_in_groups<1>(3, without)());
  expect_groups_of(4, leading());
  expect_groups_of(10, trailing<float, 10>());
  expect_groups_of(14, generic<14>());
  expect_groups_of(12, derived());
  expect_in_a_template<float, 16>();
  expect_in_a_template<float, 64>();
}

template <int Before, int... Pack, int After>
void expect_around_a_pack(std::integer_sequence<int, Pack...> /*pack*/,
                          std::integral_constant<int, After> /*after*/) {
  expect_groups_of(Before, [](sycl::nd_item<1>) [[sycl::reqd_work_group_size(Before)]] {});
  const auto after = [](sycl::nd_item<1>) [[sycl::reqd_work_group_size(After)]] {};
  EXPECT_NO_THROW(launch_in_groups<1>(After, after)());
}

TEST(SyclAttribute, APackAmongTheTemplateParametersRefusesNoValidLaunch) {
  expect_around_a_pack<8>(std::integer_sequence<int, 2, 4>(), std::integral_constant<int, 16>());
}

TEST(SyclAttribute, AKernelIsInstantiatedOnlyAsItIsCalled) {
  sycl::queue queue;
  auto sums = shared<int>(2);
  const auto add = [](auto& sum) { ++sum; };
  const auto forwarding = [add]<class Item, class Named>(Item, Named& first, auto&& second)
                              [[sycl::reqd_work_group_size(4)]] {
                                first += typename Named::value_type{2};
                                add(std::forward<decltype(second)>(second));
                              };
  const auto sum_in = [&](std::size_t items) {
    queue
        .parallel_for(sycl::nd_range<1>(8, items), sycl::reduction(sums.data(), sycl::plus<>()),
                      sycl::reduction(&sums[1], sycl::plus<>()), forwarding)
        .wait();
  };
  sum_in(4);
  EXPECT_THAT(sums, ElementsAre(16, 8));
  EXPECT_THAT([&] { sum_in(2); }, refuses(errc::nd_range, "reqd_work_group_size of 4"));

  expect_groups_of(6, [](auto, sycl::kernel_handler&&) [[sycl::reqd_work_group_size(6)]] {});
  expect_groups_of(6, [](sycl::nd_item<1>, auto&) [[sycl::reqd_work_group_size(6)]] {});
}

TEST(SyclAttribute, AWorkGroupsShapeCountsAndARefusedKernelDoesNotRun) {
  sycl::queue queue;
  auto count = shared<int>(1);
  const auto count_in = [&](sycl::range<2> items) {
    queue
        .parallel_for(
            sycl::nd_range<2>({8, 8}, items), sycl::reduction(count.data(), sycl::plus<>()),
            [](sycl::nd_item<2>, auto& sum) [[sycl::reqd_work_group_size(2, 4)]] { ++sum; })
        .wait();
  };
  EXPECT_THAT([&] { count_in({4, 2}); }, refuses(errc::nd_range, "4 x 2", "2 x 4"));
  count_in({2, 4});
  EXPECT_EQ(count[0], 64);

  const auto padded = [](sycl::nd_item<1>) [[sycl::reqd_work_group_size(1, 1, 8)]] {};
  EXPECT_NO_THROW(launch_in_groups<1>(8, padded)());
  EXPECT_THAT(launch_in_groups<1>(2048, [](auto) [[sycl::reqd_work_group_size(2048)]] {}),
              refuses(errc::kernel_not_supported, "2048"));
}

TEST(SyclAttribute, AHierarchicalKernelWithoutASizeGetsTheRequiredOne) {
  sycl::queue queue;
  auto items = shared<std::size_t>(1);
  const auto kernel = [at = items.data()](sycl::group<2> group)
                          [[sycl::reqd_work_group_size(2, 3)]] { *at = group.get_local_range(1); };
  queue.submit([&](sycl::handler& h) { h.parallel_for_work_group(sycl::range(1, 1), kernel); });
  queue.wait();
  EXPECT_EQ(items[0], 3U);
  const auto wrong = [&](sycl::handler& h) {
    h.parallel_for_work_group(sycl::range(1, 1), sycl::range(3, 2), kernel);
  };
  EXPECT_THAT([&] { queue.submit(wrong); }, refuses(errc::nd_range, "2 x 3"));
}

template <int Lanes> class sub_group_kernel;

template <int Lanes> std::size_t sub_group_size_given() {
  auto size = shared<std::size_t>(1);
  sycl::queue()
      .submit([&](sycl::handler& h) {
        h.parallel_for<sub_group_kernel<Lanes>>(
            sycl::nd_range<1>(64, 64),
            [at = size.data()](sycl::nd_item<1> item)
                [[sycl::reqd_work_group_size(64), intel::reqd_sub_group_size(Lanes)]] {
                  if (item.get_global_id(0) == 0) *at = item.get_sub_group().get_local_range()[0];
                });
      })
      .wait();
  return size[0];
}

TEST(SyclAttribute, AnotherSubGroupSizeCompilesAndIsRefusedAtSubmission) {
  EXPECT_EQ(sub_group_size_given<32>(), 32U);
  EXPECT_THAT(sub_group_size_given<16>, refuses(errc::kernel_not_supported, "size(16)"));
  EXPECT_THAT(launch_in_groups<1>(64, [](sycl::nd_item<1>) [[sycl::reqd_sub_group_size(64)]] {}),
              refuses(errc::kernel_not_supported, "QUIESCE_SYCL_SUB_GROUP_SIZE"));

  const sycl::device device;
  EXPECT_FALSE(sycl::is_compatible<sub_group_kernel<16>>(device));
  EXPECT_TRUE(sycl::is_compatible<sub_group_kernel<32>>(device));
  namespace asked = sycl::info::kernel_device_specific;
  const sycl::kernel kernel =
      sycl::get_kernel_bundle<sycl::bundle_state::executable>(sycl::context())
          .get_kernel<sub_group_kernel<32>>();
  EXPECT_EQ(kernel.get_info<asked::compile_sub_group_size>(device), 32U);
  EXPECT_EQ(kernel.get_info<asked::compile_work_group_size>(device), sycl::range(1, 1, 64));
}

template <sycl::aspect Needed> void run_with_aspect() {
  sycl::queue()
      .parallel_for(1, [](auto) [[sycl::device_has(sycl::aspect::fp64, Needed)]] {})
      .wait();
}

TEST(SyclAttribute, AnAspectThatTheDeviceLacksIsNamed) {
  EXPECT_NO_THROW(run_with_aspect<sycl::aspect::atomic64>());
  EXPECT_THAT(run_with_aspect<sycl::aspect::image>,
              refuses(errc::kernel_not_supported, "aspect::image"));
  sycl::queue cpu(sycl::cpu_selector_v);
  cpu.single_task([]() [[sycl::device_has()]] {}).wait();
  EXPECT_THAT([&] { cpu.single_task([]() [[sycl::device_has(sycl::aspect::gpu)]] {}); },
              refuses(errc::kernel_not_supported, "aspect::gpu"));
}

} // namespace
} // namespace quiesce::testing

#endif
