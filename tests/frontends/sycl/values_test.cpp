// vec, its swizzles and marray.
#define SYCL_SIMPLE_SWIZZLES
#include <sycl/detail/values/all.hpp>

#include <sycl/detail/kernel/multi_ptr.hpp>

#include <gtest/gtest.h>

#include <array>
#include <complex>
#include <vector>

namespace {

using namespace sycl;
using list = std::vector<double>;

template <class Row> list elements(const Row& row) {
  list all;
  for (int i = 0; i < static_cast<int>(Row::size()); ++i)
    all.push_back(static_cast<double>(row[i]));
  return all;
}

template <class T, std::size_t Size, std::size_t Alignment>
constexpr bool laid_out = sizeof(T) == Size && alignof(T) == Alignment &&
                          std::is_trivially_copyable_v<T> && std::is_standard_layout_v<T>;

static_assert(laid_out<float4, 16, 16> && laid_out<float3, 16, 16> && laid_out<uchar3, 4, 4>);
static_assert(laid_out<half2, 4, 4> && laid_out<double16, 128, 64> && laid_out<vec<bool, 1>, 1, 1>);
static_assert(laid_out<mfloat3, 12, 4> && laid_out<marray<half, 5>, 10, 2> &&
              laid_out<marray<float4, 2>, 32, 16>);
static_assert(std::is_trivial_v<float4> && float3::byte_size() == 16 && float3::size() == 3);
static_assert(std::is_same_v<cl_float4, float4> && std::is_same_v<char2, vec<std::int8_t, 2>> &&
              std::is_same_v<mulong8, marray<std::uint64_t, 8>> &&
              std::is_same_v<opencl::cl_half, half>);

template <class A, class B>
concept adds = requires(A a, B b) { a + b; };
template <class A, class B>
concept adds_in_place = requires(A a, B b) { a += b; };
template <class A>
concept has_remainder = requires(A a) { a % a; };
template <class A>
concept has_z = requires(A a) { a.z(); };

TEST(vec, is_built_from_scalars_vecs_and_swizzles) {
  constexpr float2 pair(1, 2.0);
  constexpr float4 joined(0, pair, half(3));
  static_assert(joined.w() == 3 && float3(7).z() == 7 && int2{}.y() == 0);
  EXPECT_EQ(elements(float8(joined.wzy(), pair, joined.lo(), vec<int, 1>(9))),
            (list{3, 2, 1, 1, 2, 0, 1, 9}));
  static_assert(std::is_same_v<decltype(vec(1U, 2U, 3U)), uint3> &&
                std::is_same_v<decltype(vec(joined.xy())), float2>);

  float4 v = {1, 2, 3, 4};
  v = 5;
  EXPECT_EQ(elements(v), (list{5, 5, 5, 5}));
  v = int4(1, 2, 3, 4);
  EXPECT_EQ(elements(v), (list{1, 2, 3, 4}));
  EXPECT_EQ(elements(float2(vec<half, 1>(1), half2(2, 3).hi())), (list{1, 3}));
}

TEST(vec, refuses_what_does_not_fit) {
  static_assert(!std::is_constructible_v<float4, float, float> &&
                !std::is_constructible_v<float4, int4>);
  static_assert(!std::is_convertible_v<float, float4> && !std::is_convertible_v<float4, float>);
  static_assert(!adds<float4, float2> && !adds<float4, int4> && !adds<float4, mfloat4>);
  static_assert(!adds<vec<std::byte, 2>, std::byte> && !adds_in_place<const float4, float>);
  static_assert(has_remainder<int2> && !has_remainder<float2> && !has_remainder<half2>);
  static_assert(has_z<int3> && !has_z<int2>);
}

TEST(vec, of_one_element_passes_for_a_scalar) {
  vec<int, 1> one = 3;
  const int numbers[] = {0, 10, 20, 30};
  EXPECT_EQ(numbers[one], 30);
  EXPECT_TRUE(one == 3 && 2 < one);
  double sum = 0.5;
  sum += one;
  EXPECT_EQ(sum, 3.5);
  EXPECT_EQ(elements(one * float2(1, 2)), (list{3, 6}));
  EXPECT_EQ(static_cast<int>(vec<half, 1>(2.5F)), 2);
  EXPECT_EQ(half(vec<float, 1>(2.5F)), 2.5F);
  EXPECT_EQ(static_cast<std::byte>(one), std::byte{3});
}

TEST(vec, operators_work_on_each_element) {
  int4 v(1, -2, 3, 8);
  EXPECT_EQ(elements(10 - v * 2), (list{8, 14, 4, -6}));
  EXPECT_EQ(elements((v >> 1) ^ int4(0, 0, 1, 1)), (list{0, -1, 0, 5}));
  EXPECT_EQ(elements(-~v % 4), (list{2, -1, 0, 1}));
  EXPECT_EQ(elements(v++), (list{1, -2, 3, 8}));
  EXPECT_EQ(&(--v <<= 1), &v);
  v /= v[0];
  EXPECT_EQ(elements(v), (list{1, -2, 3, 8}));
  v += {1, 2, 3, 4};
  v.lo() -= {2, 1};
  EXPECT_EQ(elements(v), (list{0, -1, 6, 12}));
  EXPECT_EQ(elements(uchar2(200, 1) + 100), (list{44, 101}));
  EXPECT_EQ(elements(half2(1, 2) * 0.5F + half(1)), (list{1.5, 2}));
  EXPECT_EQ(elements(~vec<std::byte, 2>(std::byte{1}) & std::byte{7}), (list{6, 6}));
  // The unused fourth element is zero, and takes no part.
  EXPECT_EQ(elements(int3(6) / int3(1, 2, 3)), (list{6, 3, 2}));
}

TEST(vec, tests_give_masks_as_wide_as_the_elements) {
  const double3 v(0, 2, NAN);
  static_assert(std::is_same_v<decltype(v < 1), long3> &&
                std::is_same_v<decltype(!half2()), short2>);
  EXPECT_EQ(elements(v < 1), (list{-1, 0, 0}));
  EXPECT_EQ(elements(2 != v), (list{-1, 0, -1}));
  EXPECT_EQ(elements(!v), (list{-1, 0, 0}));
  EXPECT_EQ(elements(v && double3(1, 1, 0)), (list{0, -1, 0}));
}

struct position : float2 {
  using float2::float2;
};
float2 operator*(float2 a, float2 b) { return {a.x() * b.x() - a.y() * b.y(), 0}; }

TEST(vec, serves_as_a_base_and_yields_to_the_operators_of_a_program) {
  position p(1, 2);
  p += p + 1;
  EXPECT_EQ(elements(p), (list{3, 5}));
  EXPECT_EQ(elements(float2(1, 2) * float2(3, 4)), (list{-5, 0}));
}

TEST(vec, loads_stores_and_reinterprets) {
  std::array<int, 7> memory{0, 1, 2, 3, 4, 5, 6};
  int3 v;
  v.load(1, memory.data());
  EXPECT_EQ(elements(v), (list{3, 4, 5}));
  v.zyx().store(0, global_ptr<int>(memory.data()));
  (v * 2).store<addrspace_global>(1, raw_global_ptr<int>(memory.data()));
  EXPECT_EQ(memory, (std::array{5, 4, 3, 6, 8, 10, 6}));
  v.zx().load(2, raw_global_ptr<const int>(memory.data()));
  EXPECT_EQ(elements(v), (list{10, 4, 8}));
  EXPECT_EQ(elements(vec<int, 1>(0x04030201).as<uchar4>()), (list{1, 2, 3, 4}));
  EXPECT_EQ(float2(0, 1).yx().as<uint2>()[0], 0x3f800000U);
}

[[gnu::noinline]] int overwrite(int* first, float4* all) {
  *first = 1;
  *all = float4(0);
  return *first;
}

TEST(vec, may_be_laid_over_other_types) {
  alignas(16) int memory[4];
  EXPECT_EQ(overwrite(memory, reinterpret_cast<float4*>(memory)), 0);
}

TEST(swizzle, reads_and_composes) {
  const int8 v(0, 1, 2, 3, 4, 5, 6, 7);
  EXPECT_EQ(elements(v.odd()), (list{1, 3, 5, 7}));
  EXPECT_EQ(elements(v.hi().even()), (list{4, 6}));
  EXPECT_EQ(elements(v.swizzle<elem::s7, 0, 0>().zx() + v.lo().ab()), (list{3, 9}));
  EXPECT_EQ(elements(v.lo().wwxy().convert<float>()), (list{3, 3, 0, 1}));
  EXPECT_EQ(v.hi().hi().hi() + 1, 8);
  EXPECT_EQ(v.s6(), 6);
}

TEST(swizzle, writes_as_if_from_a_copy) {
  int4 v(1, 2, 3, 4);
  v.wzyx() = v;
  EXPECT_EQ(elements(v), (list{4, 3, 2, 1}));
  v = v.yzwx();
  v.xy() = v.yx();
  EXPECT_EQ(elements(v), (list{2, 3, 1, 4}));
  v.yz() += v.xy();
  v.hi().y() = 9;
  ++v.lo();
  EXPECT_EQ(elements(v.xw()--), (list{3, 9}));
  EXPECT_EQ(elements(v), (list{2, 6, 4, 8}));

  int4 other(0);
  other.xy() = v.xy();
  other.hi() = 7.0;
  other.zy() = {1, other.y()};
  EXPECT_EQ(elements(other), (list{2, 6, 1, 7}));
}

TEST(swizzle, ignores_the_fourth_of_three_elements) {
  int4 v(1, 2, 3, 4);
  v.xyz().hi() = int2(8, 9);
  v.xyz().odd() = int2(6, 7);
  EXPECT_EQ(elements(v), (list{1, 6, 8, 4}));
}

TEST(swizzle, cannot_write_to_a_constant_or_twice_to_one_element) {
  using repeated = decltype(std::declval<int4&>().xx());
  using constant = decltype(std::declval<const int4&>().xy());
  static_assert(!std::is_assignable_v<repeated, int2> &&
                !std::is_assignable_v<repeated, repeated> && !adds_in_place<repeated, int>);
  static_assert(!std::is_assignable_v<constant, int> && !std::is_assignable_v<constant, constant> &&
                adds<constant, repeated>);
}

TEST(marray, has_any_length_and_tests_give_bools) {
  constexpr marray<int, 5> m(marray(1, 2), 3.0, mint2(4));
  static_assert(m[4] == 4 && std::is_same_v<decltype(m < 2), marray<bool, 5>>);
  EXPECT_EQ(elements(m >= 3 && !(m == 4)), (list{0, 0, 1, 0, 0}));
  marray<double, 40> wide;
  wide += 1;
  ++wide;
  wide = 1 / wide;
  EXPECT_EQ(list(wide.begin(), wide.end()), list(40, 0.5));
  const int only = marray<int, 1>(6) << 1;
  EXPECT_EQ(only, 12);
}

TEST(marray, takes_any_numeric_type) {
  using complex = std::complex<float>;
  const marray<complex, 2> z(complex(0, 1), 2.0F);
  EXPECT_EQ((z * z + 1.0F)[0], complex(0));
  const marray<float2, 2> rows(float2(1, 2), float2(3, 4));
  EXPECT_EQ(elements((rows + float2(10, 20))[1]), (list{13, 24}));
}

} // namespace
