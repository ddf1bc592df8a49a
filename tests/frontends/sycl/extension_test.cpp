// The extensions of DPC++ that GROMACS, Kokkos and other programs use.
#include "checks.hpp"

#include <bitset>
#include <sstream>

namespace quiesce::testing {
namespace {

namespace oneapi = sycl::ext::oneapi;
namespace experimental = oneapi::experimental;

TEST(SyclExtensions, AQueueHasOnePriority) {
  namespace asks = oneapi::property::queue;
  const sycl::queue high({asks::priority_high(), asks::discard_events()});
  EXPECT_TRUE(high.has_property<asks::priority_high>());
  EXPECT_FALSE(high.has_property<asks::priority_low>());
  EXPECT_THAT([] { sycl::queue({asks::priority_high(), asks::priority_normal()}); },
              refuses(sycl::errc::invalid, "priority"));
}

TEST(SyclExtensions, ABallotHasABitForEachItemOfASubGroupThatMayBePartial) {
  constexpr unsigned items = 45;
  auto bits = shared<std::uint32_t>(items);
  sycl::queue()
      .parallel_for(sycl::nd_range<1>(items, items),
                    [out = bits.data()](sycl::nd_item<1> item) {
                      const std::size_t i = item.get_global_id(0);
                      oneapi::group_ballot(item.get_sub_group(), i % 3 == 0).extract_bits(out[i]);
                    })
      .wait();
  for (unsigned i = 0; i < items; ++i) {
    std::bitset<32> expected;
    for (unsigned other = i - (i % 32); other < items && other / 32 == i / 32; ++other)
      expected[other % 32] = other % 3 == 0;
    EXPECT_EQ(bits[i], expected.to_ulong()) << i;
  }
}

/// D = 2 (A B + C), where B and D are stored by columns.
template <class Factor, class Sum, int Rows, int Inner, int Columns> void expect_joint_product() {
  namespace matrix = experimental::matrix;
  using enum matrix::layout;
  using sycl::sub_group;
  constexpr int stride = 48;
  auto factors = shared<Factor>(std::size_t{stride} * stride);
  auto sums = shared<Sum>(2 * factors.size());
  for (std::size_t i = 0; i < factors.size(); ++i) {
    factors[i] = static_cast<Factor>(static_cast<int>(i % 7) - 3);
    sums[i] = static_cast<Sum>(static_cast<int>(i % 5));
  }
  const sycl::raw_global_ptr<Factor> in(factors.data());
  const sycl::raw_global_ptr<Sum> start(sums.data());
  const sycl::raw_global_ptr<Sum> out(sums.data() + factors.size());
  const auto kernel = [=](sycl::nd_item<1> item) {
    const sub_group lanes = item.get_sub_group();
    matrix::joint_matrix<sub_group, Factor, matrix::use::a, Rows, Inner, row_major> a;
    matrix::joint_matrix<sub_group, Factor, matrix::use::b, Inner, Columns, col_major> b;
    matrix::joint_matrix<sub_group, Sum, matrix::use::accumulator, Rows, Columns> c, two;
    joint_matrix_load(lanes, a, in, stride);
    joint_matrix_load(lanes, b, in + 1, stride);
    joint_matrix_load(lanes, c, start, stride, row_major);
    joint_matrix_fill(lanes, two, 2);
    joint_matrix_mad(lanes, c, a, b, c);
    joint_matrix_apply(lanes, c, two, [](Sum& each, const Sum& by) { each *= by; });
    joint_matrix_store(lanes, c, out, stride, col_major);
  };
  sycl::queue().parallel_for(sycl::nd_range<1>(32, 32), kernel).wait();
  for (int i = 0; i < stride; ++i) {
    for (int j = 0; j < stride; ++j) {
      int sum = ((i * stride) + j) % 5;
      for (int k = 0; k < Inner; ++k)
        sum += ((((i * stride) + k) % 7) - 3) * ((((j * stride) + k + 1) % 7) - 3);
      ASSERT_EQ(static_cast<int>(out[(j * stride) + i]), i < Rows && j < Columns ? 2 * sum : 0)
          << i << ", " << j;
    }
  }
}

TEST(SyclExtensions, JointMatricesMultiplyAsPlainLoopsDo) {
  expect_joint_product<sycl::half, float, 16, 16, 16>();
  expect_joint_product<std::int8_t, int, 8, 40, 35>();
  EXPECT_EQ(experimental::matrix::round_to_tf32(1 + 0x1p-11F), 1 + 0x1p-10F);
  EXPECT_EQ(experimental::matrix::round_to_tf32(1 + 0x1p-12F), 1);
}

TEST(SyclExtensions, AMaskActsAsABitset) {
  const auto plain = [](oneapi::sub_group_mask mask) {
    std::uint64_t bits = 0;
    mask.extract_bits(bits);
    return bits;
  };
  oneapi::sub_group_mask mask(0x8000'0f10);
  std::bitset<32> expected(0x8000'0f10);
  EXPECT_EQ(mask.count(), expected.count());
  EXPECT_EQ(mask.find_low()[0], 4U);
  EXPECT_EQ(mask.find_high()[0], 31U);
  EXPECT_EQ(oneapi::sub_group_mask().find_high()[0], mask.size());
  for (const std::size_t by : {0U, 5U, 32U, 70U})
    EXPECT_EQ(plain(~(mask << by) ^ (mask >> by)),
              (~(expected << by) ^ (expected >> by)).to_ulong());
  mask[0] = mask[4];
  mask.reset_high();
  mask.insert_bits(sycl::marray<char, 2>('\xff', char{2}), 6);
  EXPECT_EQ(plain(mask), 0x11U | (0x02ffU << 6));
  sycl::marray<std::uint8_t, 3> bytes;
  mask.extract_bits(bytes, 14);
  EXPECT_THAT(bytes, ElementsAre(2, 0, 0));
}

TEST(SyclExtensions, AShiftPastTheEndOfASubGroupGivesAnItemItsOwnValue) {
  constexpr int items = 39;
  auto got = shared<sycl::int4>(items);
  sycl::queue()
      .parallel_for(
          sycl::nd_range<1>(items, items),
          [out = got.data()](sycl::nd_item<1> item) {
            const sycl::sub_group own = item.get_sub_group();
            const auto i = static_cast<int>(item.get_global_id(0));
            out[i] = {sycl::shift_group_left(own, i, 5), sycl::shift_group_right(own, i, 5),
                      sycl::permute_group_by_xor(own, i, 5), sycl::shift_group_left(own, i, 33)};
          })
      .wait();
  for (int i = 0; i < items; ++i) {
    const auto from = [i](int other) {
      return other >= 0 && other < items && other / 32 == i / 32 ? other : i;
    };
    const sycl::int4 each = got[static_cast<std::size_t>(i)];
    EXPECT_THAT((std::array{each[0], each[1], each[2], each[3]}),
                ElementsAre(from(i + 5), from(i - 5), from(i ^ 5), i));
  }
}

bool knows_its_place(sycl::nd_item<2> item) {
  const sycl::nd_item<3> wider = experimental::this_nd_item<3>();
  return oneapi::this_work_item::get_nd_item<2>() == item &&
         oneapi::this_work_item::get_work_group<2>().get_local_id() == item.get_local_id() &&
         experimental::this_sub_group() == item.get_sub_group() &&
         wider.get_global_linear_id() == item.get_global_linear_id() &&
         wider.get_global_range(0) == 1;
}

TEST(SyclExtensions, AFunctionFindsItsItemBeforeAndAfterBarriers) {
  auto sums = shared<int>(std::size_t{6} * 40);
  sycl::queue()
      .parallel_for(sycl::nd_range<2>({6, 40}, {3, 20}),
                    [out = sums.data()](sycl::nd_item<2> item) {
                      const bool before = knows_its_place(item);
                      sycl::group_barrier(item.get_sub_group());
                      out[item.get_global_linear_id()] =
                          sycl::reduce_over_group(oneapi::this_work_item::get_work_group<2>(),
                                                  before && knows_its_place(item) ? 1 : 0,
                                                  sycl::plus<>()) +
                          (knows_its_place(item) ? 100 : 0);
                    })
      .wait();
  EXPECT_THAT(sums, Each(160));
}

TEST(SyclExtensions, TheItemsOfAnOpportunisticGroupTakeDistinctPlaces) {
  constexpr int count = 300;
  auto places = shared<int>(count + 1);
  sycl::queue()
      .parallel_for(
          sycl::nd_range<1>(std::size_t{3} * count, 90),
          [at = places.data()](sycl::nd_item<1> item) {
            if (item.get_global_id(0) % 3 != 1) return;
            const auto own = experimental::this_kernel::get_opportunistic_group();
            const int all = sycl::reduce_over_group(own, 1, sycl::plus<>());
            const sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device>
                next(at[count]);
            const int first = sycl::group_broadcast(own, own.leader() ? next.fetch_add(all) : -1);
            at[first + sycl::exclusive_scan_over_group(own, 1, sycl::plus<>())] += 1;
          })
      .wait();
  EXPECT_EQ(places.back(), count);
  places.pop_back();
  EXPECT_THAT(places, Each(1));
}

TEST(SyclExtensions, AGroupTransposesARangeInPlaceByLoadingBlocksAndStoringStripes) {
  constexpr int items = 5;
  constexpr int each = 4;
  auto values = shared<int>(std::size_t{items} * each);
  std::iota(values.begin(), values.end(), 0);
  sycl::queue()
      .parallel_for(sycl::nd_range<1>(items, items),
                    [at = values.data()](sycl::nd_item<1> item) {
                      sycl::vec<float, each> own;
                      experimental::group_load(item.get_group(), at, own);
                      experimental::group_store(
                          item.get_group(), own, at,
                          experimental::properties{experimental::alignment<16>,
                                                   experimental::data_placement_striped});
                    })
      .wait();
  for (int i = 0; i < items * each; ++i)
    EXPECT_EQ(values[static_cast<std::size_t>(i)], (i % items * each) + (i / items));
}

TEST(SyclExtensions, ADotProductTakesBytesAsSignedOrNot) {
  auto got = shared<int>(5);
  sycl::queue()
      .single_task([out = got.data(), bits = 0xff02'80ffU] {
        const auto as_signed = static_cast<int>(bits);
        out[0] = oneapi::dot_acc(as_signed, as_signed, 7);
        out[1] = oneapi::dot_acc(as_signed, bits, 7);
        out[2] = oneapi::dot_acc(bits, as_signed, 7);
        out[3] = oneapi::dot_acc(bits, bits, 7);
        out[4] = oneapi::dot_acc(sycl::vec<std::int8_t, 4>(-2), sycl::vec<std::uint8_t, 4>(200), 7);
      })
      .wait();
  constexpr int mixed = 7 - 255 - (128 * 128) + 4 - 255;
  EXPECT_THAT(got, ElementsAre(7 + 1 + (128 * 128) + 4 + 1, mixed, mixed,
                               7 + (2 * 255 * 255) + (128 * 128) + 4, 7 - 1600));
}

TEST(SyclExtensions, AKernelsClockAdvances) {
  QUIESCE_SKIP_ON_OPENCL("it is refused");
  auto times = shared<std::uint64_t>(2);
  sycl::queue queue;
  for (std::uint64_t& each : times) {
    queue
        .single_task(
            [at = &each] { *at = experimental::clock<experimental::clock_scope::device>(); })
        .wait();
  }
  EXPECT_LT(times[0], times[1]);
}

experimental::device_global<const int[3]> weights{2, 3, 5};
experimental::device_global<long> total;

TEST(SyclExtensions, ADeviceGlobalKeepsItsValueBetweenKernelsAndCopies) {
  QUIESCE_SKIP_ON_OPENCL("it is refused");
  sycl::queue queue{sycl::property::queue::in_order()};
  const auto add = [] { total = total + weights[0] + weights[1] + weights[2]; };
  const long start = 100;
  const int other = 30;
  long sum = 0;
  queue.copy(&start, total);
  queue.single_task(add);
  queue.copy(&other, weights, 1, 1);
  queue.single_task(add);
  queue.memcpy(&sum, total).wait();
  EXPECT_EQ(sum, start + (2 + 3 + 5) + (2 + other + 5));
  EXPECT_THAT([&] { queue.memcpy(weights, &sum, sizeof(sum), 8); },
              refuses(sycl::errc::invalid, "8 bytes at offset 8", "has 12"));
  const int first_value = 3;
  queue.copy(&first_value, weights, 1, 1).wait();
}

TEST(SyclExtensions, DecoratedPointersReachTheirSpacesAndKeepNull) {
  auto got = shared<int>(4);
  sycl::queue()
      .submit([&](sycl::handler& h) {
        const sycl::local_accessor<int> local(2, h);
        const sycl::ext::intel::device_ptr<int> out(got.data());
        h.parallel_for(sycl::nd_range<1>(1, 1), [=](sycl::nd_item<1> /*item*/) {
          sycl::decorated_local_ptr<int> at = local.get_multi_ptr<sycl::access::decorated::yes>();
          const sycl::local_ptr<int> none = nullptr;
          out[0] = at != nullptr && none == nullptr && none.get() == nullptr;
          *at++ = 5;
          at[0] = 6;
          // Kokkos names the global space for all of its atomics.
          sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device,
                           sycl::addrspace_global>(local[1]) += 10;
          out[1] = local[0] + local[1];
          *(out + 2) = at.get() == &local[1];
          out[3] = sycl::address_space_cast<sycl::addrspace_local, sycl::access::decorated::no>(
              &local[0])[0];
        });
      })
      .wait();
  EXPECT_THAT(got, ElementsAre(1, 21, 1, 5));
}

TEST(SyclExtensions, LocalAccessorsWithRowsAreRightAtAnyWidth) {
  for (const std::size_t width : {8U, 7U}) {
    auto got = shared<std::size_t>(3 * width);
    sycl::queue()
        .submit([&](sycl::handler& h) {
          const sycl::local_accessor<float, 2> tile({3, width}, h);
          const auto kernel = [=, out = got.data()](sycl::nd_item<2> item) {
            tile[item.get_local_id()] = static_cast<float>(item.get_local_linear_id());
            sycl::group_barrier(item.get_group());
            const float flat = tile.get_pointer()[item.get_local_linear_id()];
            out[item.get_local_linear_id()] =
                static_cast<std::size_t>(flat + tile[2][item.get_local_id(1)]);
          };
          h.parallel_for(sycl::nd_range<2>({3, width}, {3, width}), kernel);
        })
        .wait();
    for (std::size_t i = 0; i < got.size(); ++i) EXPECT_EQ(got[i], i + (2 * width) + (i % width));
  }
}

TEST(SyclExtensions, ADeviceAnswersTheirQueriesOrSaysThatItCannot) {
  const sycl::device own;
  EXPECT_EQ(own.get_info<oneapi::info::device::num_compute_units>(),
            own.get_info<sycl::info::device::max_compute_units>());
  const sycl::id<3> most = own.get_info<experimental::info::device::max_work_groups<3>>();
  EXPECT_EQ(most[2], std::size_t{INT32_MAX});
  EXPECT_EQ(most[0], on_a_gpu() ? 65535U : std::size_t{INT32_MAX});
  EXPECT_EQ((std::ostringstream() << own.get_backend()).str(), on_a_gpu()    ? "ext_oneapi_cuda"
                                                               : on_opencl() ? "opencl"
                                                                             : "ext_quiesce");

  using free_memory = sycl::ext::intel::info::device::free_memory;
  const sycl::device cpu(sycl::cpu_selector_v);
  EXPECT_THAT([&] { cpu.get_info<free_memory>(); }, refuses(sycl::errc::feature_not_supported));
  if (on_a_gpu()) {
    EXPECT_GT(own.get_info<free_memory>(), 0U);
    EXPECT_LE(own.get_info<free_memory>(), own.get_info<sycl::info::device::global_mem_size>());
  }
  EXPECT_FALSE(own.ext_oneapi_can_access_peer(cpu));
  EXPECT_THAT([&] { own.ext_oneapi_enable_peer_access(cpu); },
              refuses(sycl::errc::feature_not_supported));
  EXPECT_THAT([&] { own.ext_oneapi_disable_peer_access(cpu); }, refuses(sycl::errc::invalid));
}

TEST(SyclExtensions, LaunchQueriesGiveSizesThatRun) {
  namespace asked = experimental::info::kernel_queue_specific;
  sycl::queue queue;
  const sycl::device own = queue.get_device();
  const sycl::kernel kernel =
      sycl::get_kernel_bundle<sycl::bundle_state::executable>(queue.get_context())
          .get_kernel<class counts_items>();
  const auto groups = [&](const auto& size, std::size_t local_bytes) {
    return kernel.ext_oneapi_get_info<asked::max_num_work_groups>(queue, size, local_bytes);
  };
  const std::size_t items = kernel.ext_oneapi_get_info<asked::max_work_group_size>(queue);
  const std::size_t units = own.get_info<sycl::info::device::max_compute_units>();
  const std::size_t room = own.get_info<sycl::info::device::local_mem_size>();
  EXPECT_EQ(kernel.ext_oneapi_get_info<asked::max_work_item_sizes<2>>(queue)[1], items);
  EXPECT_EQ(groups(sycl::range(8, 4), 0), groups(32U, 0));
  EXPECT_EQ(groups(32, room * 3 / 4), units);
  EXPECT_EQ(groups(32, room + 1), 0U);
  EXPECT_EQ(groups(items + 1, 0), 0U);
  EXPECT_THAT([&] { groups(sycl::range(8, 0), 0); }, refuses(sycl::errc::invalid));
  EXPECT_EQ(kernel.ext_oneapi_get_info<asked::num_sub_groups>(queue, sycl::range(3, 11)), 2U);
  EXPECT_EQ(kernel.ext_oneapi_get_info<asked::max_sub_group_size>(queue, sycl::range(64)), 32U);

  const std::size_t all = groups(items, 0) * items;
  EXPECT_GE(all, units * items);
  auto* const seen = sycl::malloc_shared<char>(all, queue);
  queue
      .parallel_for<class counts_items>(
          sycl::nd_range<1>(all, items),
          [=](sycl::nd_item<1> item) { seen[item.get_global_id(0)] = 'x'; })
      .wait();
  EXPECT_EQ(std::string(seen, all), std::string(all, 'x'));
  sycl::free(seen, queue);
}

TEST(SyclExtensions, TheCpuHasNoNativeObjectsOfCuda) {
  constexpr auto cuda = sycl::backend::ext_oneapi_cuda;
  sycl::queue queue(sycl::cpu_selector_v);
  const auto mismatch = refuses(sycl::errc::backend_mismatch);
  EXPECT_THAT([&] { sycl::get_native<cuda>(queue); }, mismatch);
  EXPECT_THAT([&] { sycl::get_native<cuda>(queue.get_device()); }, mismatch);
  EXPECT_THAT([&] { sycl::get_native<cuda>(queue.get_context()); }, mismatch);
  EXPECT_THAT([&] { sycl::get_native<cuda>(queue.single_task([] {})); }, mismatch);
}

} // namespace
} // namespace quiesce::testing
