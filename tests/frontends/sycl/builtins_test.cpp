// The built-ins on rows and mixed arguments, and the integer, common, geometric and relational
// ones.
#include <sycl/detail/builtins/all.hpp>

#include <sycl/detail/kernel/multi_ptr.hpp>

#include <gtest/gtest.h>

#include <algorithm>
#include <math.h>
#include <random>
#include <vector>

namespace {

using sycl::half;
using sycl::ext::oneapi::bfloat16;
using list = std::vector<double>;
__extension__ using int128 = __int128;
__extension__ using uint128 = unsigned __int128;

template <class Row> list elements(const Row& row) {
  list all;
  for (int i = 0; i < static_cast<int>(Row::size()); ++i)
    all.push_back(static_cast<double>(row[i]));
  return all;
}

/// Compiles only for a value of exactly the type `T`.
template <class T> T typed(std::same_as<T> auto value) { return value; }

template <class T> struct wrapped {
  T value;
  operator T() const { return value; }
};

TEST(arguments, scalars_of_mixed_types_meet_in_the_widest) {
  EXPECT_EQ(typed<float>(sycl::pow(2.0F, 3)), 8);
  EXPECT_EQ(typed<double>(sycl::fmax(2.0F, 3.0)), 3);
  EXPECT_EQ(typed<float>(sycl::fmin(half(2), 3.0F)), 2);
  EXPECT_EQ(typed<half>(sycl::max(half(2), 3)), 3);
  EXPECT_EQ(typed<double>(sycl::sqrt(9)), 3);
  EXPECT_EQ(typed<float>(sycl::abs(-2.5F)), 2.5F);
  EXPECT_EQ(typed<float>(sycl::native::divide(1.0, 4)), 0.25F);
  EXPECT_EQ(typed<float>(sycl::half_precision::recip(4.0F)), 0.25F);
  EXPECT_EQ(typed<float>(sycl::pown(2.0F, std::size_t{3})), 8);
  EXPECT_EQ(sycl::max<int>(1, 2), 2);
}

TEST(arguments, signed_and_unsigned_compare_by_value) {
  EXPECT_EQ(typed<unsigned>(sycl::max(-1, 2U)), 2U);
  EXPECT_EQ(static_cast<int>(sycl::min(-1, std::size_t{2})), -1);
  EXPECT_EQ(sycl::clamp(-5, 0, 9U), 0U);
}

TEST(arguments, classes_and_enumerations_pass_for_the_number_they_convert_to) {
  enum { limit = 4 };
  EXPECT_EQ(typed<std::size_t>(sycl::min(wrapped<std::size_t>{7}, limit)), 4U);
  EXPECT_EQ(typed<float>(sycl::sqrt(wrapped<float>{4})), 2);
  EXPECT_EQ(typed<half>(sycl::sqrt(wrapped<half>{4})), 2);
  const volatile float shared = -1;
  EXPECT_EQ(sycl::fabs(shared), 1);
}

template <class... A>
concept has_fmax = requires(A... a) { sycl::fmax(a...); };
template <class... A>
concept has_add_sat = requires(A... a) { sycl::add_sat(a...); };

TEST(arguments, that_do_not_fit_are_refused) {
  static_assert(has_fmax<sycl::float4, int> && !has_fmax<sycl::float4, sycl::float2> &&
                !has_fmax<sycl::float4, sycl::mfloat4>);
  static_assert(!has_fmax<sycl::int4, sycl::int4> && !has_fmax<float> && !has_fmax<float, float*> &&
                !has_fmax<>);
  static_assert(has_add_sat<int, unsigned> && !has_add_sat<std::uint8_t, int> &&
                !has_add_sat<float, float>);
}

namespace program {

float rsqrt(float /*x*/) { return 42; }
template <class T> T sign(T /*x*/) { return 42; }

} // namespace program

TEST(arguments, unqualified_calls_are_not_ambiguous) {
  using namespace std;
  using namespace sycl;
  using namespace program;
  EXPECT_EQ(sqrt(4.0F) + sqrt(4.0) + sqrt(4) + exp(0.0F) + pow(2.0F, 2) + fma(1, 2.0F, 3.0), 16);
  EXPECT_EQ(min(1, 2) + max(1.0F, 2.0F) + max(1, 2.0) + clamp(5, 0, 3) + abs(-1) + abs(-1.0F), 10);
  EXPECT_EQ(popcount(7U) + popcount(7) + isnan(1.0F) + bit_cast<int>(0.0F) + ldexp(1, 2), 10);
  int exponent = 0;
  EXPECT_EQ(frexp(8.0F, &exponent) + frexp(8, &exponent), 1);
  EXPECT_EQ(rsqrt(4.0F) + sign(4.0F), 84);
  EXPECT_EQ(elements(sqrt(float2(4, 9))), (list{2, 3}));
  EXPECT_EQ(distance(float2(0, 0), float2(3, 4)), 5);
  EXPECT_EQ(elements(sycl::max(int2(1, 5), int2(3, 2))), (list{3, 5}));
}

TEST(arguments, rows_take_swizzles_and_scalars) {
  const sycl::float4 v(1, 4, 9, 16);
  EXPECT_EQ(elements(typed<sycl::float2>(sycl::sqrt(v.hi()))), (list{3, 4}));
  EXPECT_EQ(elements(sycl::fmin(v.swizzle<3, 2, 1, 0>(), v)), (list{1, 4, 4, 1}));
  EXPECT_EQ(elements(sycl::fmax<sycl::float4>(v, 5)), (list{5, 5, 9, 16}));
  EXPECT_EQ(elements(sycl::mad(v, 2, v.swizzle<0>())), (list{3, 9, 19, 33}));
  EXPECT_EQ(elements(sycl::ldexp(v.lo(), sycl::int2(1, -1))), (list{2, 2}));
  EXPECT_EQ(elements(sycl::pown(sycl::mhalf3(1, 2, 3), 2)), (list{1, 4, 9}));
  EXPECT_EQ(elements(typed<sycl::int4>(sycl::ilogb(v))), (list{0, 2, 3, 4}));
  EXPECT_EQ(elements(sycl::native::divide(v, v.x() * 2)), (list{0.5, 2, 4.5, 8}));
  EXPECT_TRUE(sycl::all(sycl::isnan(typed<sycl::half2>(sycl::nan(sycl::ushort2(0, 0xffff))))));
}

TEST(arguments, second_results_go_through_either_kind_of_pointer) {
  sycl::float2 v(1.5F, -6.25F);
  sycl::int2 ints;
  EXPECT_EQ(elements(sycl::frexp(v, sycl::private_ptr<sycl::int2>(&ints))), (list{0.75, -0.78125}));
  EXPECT_EQ(elements(ints), (list{1, 3}));
  EXPECT_EQ(elements(sycl::remquo(v, sycl::float2(1, 2), &ints)), (list{-0.5, -0.25}));
  EXPECT_EQ(elements(ints), (list{2, -3}));
  EXPECT_EQ(elements(sycl::modf(v.swizzle<1, 0>(), &v)), (list{-0.25, 0.5}));
  EXPECT_EQ(elements(v), (list{-6, 1}));
  double cosine = 0;
  EXPECT_DOUBLE_EQ(sycl::sincos(1.0, sycl::raw_private_ptr<double>(&cosine)), std::sin(1.0));
  EXPECT_DOUBLE_EQ(cosine, std::cos(1.0));
}

TEST(bfloat16_math, only_the_extension_rounds_to_bfloat16) {
  namespace extension = sycl::ext::oneapi::experimental;
  const bfloat16 two = 2;
  EXPECT_EQ(typed<float>(sycl::sqrt(two)), std::sqrt(2.0F));
  EXPECT_EQ(typed<bfloat16>(extension::sqrt(two)), 1.4140625F);
  EXPECT_EQ(typed<bfloat16>(extension::fma(two, two, two)), 6);
  const sycl::marray<bfloat16, 2> pair(NAN, 3);
  EXPECT_EQ(elements(extension::fmax(pair, sycl::marray<bfloat16, 2>(two))), (list{2, 3}));
  EXPECT_EQ(elements(extension::isnan(pair)), (list{1, 0}));
  EXPECT_EQ(elements(extension::exp2(sycl::vec<bfloat16, 2>(1, 3))), (list{2, 8}));
}

/// The name of a function that disagrees with arithmetic in 128 bits, if any does.
template <class T> const char* integer_fault(T x, T y, T z) {
  constexpr int width = 8 * sizeof(T);
  using wide = std::conditional_t<std::is_signed_v<T>, int128, uint128>;
  const auto saturate = []<class W>(W exact) {
    return static_cast<T>(
        std::clamp<W>(exact, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
  };
  const int128 a = +x;
  const int128 b = +y;
  const wide product = static_cast<wide>(a) * y;
  if (sycl::abs(x) != static_cast<T>(a < 0 ? -a : a)) return "abs";
  if (sycl::abs_diff(x, y) != static_cast<T>(a < b ? b - a : a - b)) return "abs_diff";
  if (sycl::add_sat(x, y) != saturate(a + b)) return "add_sat";
  if (sycl::sub_sat(x, y) != saturate(a - b)) return "sub_sat";
  if (sycl::hadd(x, y) != (a + b) >> 1) return "hadd";
  if (sycl::rhadd(x, y) != (a + b + 1) >> 1) return "rhadd";
  if (sycl::mul_hi(x, y) != static_cast<T>(product >> width)) return "mul_hi";
  if (sycl::mad_hi(x, y, z) != static_cast<T>((product >> width) + z)) return "mad_hi";
  if (sycl::mad_sat(x, y, z) != saturate(product + z)) return "mad_sat";

  const T rotated = sycl::rotate(x, y);
  int ones = 0;
  int lowest = width;
  int highest = -1;
  for (int i = 0; i < width; ++i) {
    const bool set = ((x >> i) & 1) != 0;
    if (set != (((rotated >> ((i + b) & (width - 1))) & 1) != 0)) return "rotate";
    if (!set) continue;
    ++ones;
    lowest = std::min(lowest, i);
    highest = i;
  }
  if (static_cast<int>(sycl::popcount(x)) != ones) return "popcount";
  if (static_cast<int>(sycl::ctz(x)) != lowest) return "ctz";
  return static_cast<int>(sycl::clz(x)) != width - 1 - highest ? "clz" : nullptr;
}

template <class T> void check_integers() {
  using limits = std::numeric_limits<T>;
  std::vector<T> values{0, 1, static_cast<T>(-1), limits::min(), limits::max()};
  std::mt19937_64 random(1);
  for (int i = 0; i < 256; ++i)
    values.push_back(
        static_cast<T>(sizeof(T) == 1 ? i : static_cast<T>(random()) >> (i % 2 * i % 16)));
  for (const T x : values)
    for (const T y : values)
      ASSERT_STREQ(integer_fault(x, y, values[random() % values.size()]), nullptr)
          << +x << ", " << +y;
}

TEST(integer, agrees_with_128_bit_arithmetic) {
  check_integers<std::int8_t>();
  check_integers<std::uint8_t>();
  check_integers<std::uint16_t>();
  check_integers<std::int32_t>();
  check_integers<std::int64_t>();
  check_integers<std::uint64_t>();
}

TEST(integer, widths_follow_the_arguments) {
  EXPECT_EQ(typed<std::uint8_t>(sycl::rotate(std::uint8_t{0x81}, 1)), 3);
  EXPECT_EQ(typed<std::int16_t>(sycl::upsample(std::int8_t{-1}, std::uint8_t{2})), -254);
  EXPECT_EQ(elements(typed<sycl::ulong2>(sycl::upsample(sycl::uint2(1, 0), sycl::uint2(2, 3)))),
            (list{0x1p32 + 2, 3}));
  EXPECT_EQ(sycl::mad24(-3, 4, 5) + sycl::mul24(2, 8), 9);
  EXPECT_EQ(elements(sycl::add_sat(sycl::uchar2(250, 1), 10)), (list{255, 11}));
  EXPECT_EQ(elements(sycl::clamp(sycl::mint3(-1, 5, 10), 0, 9)), (list{0, 5, 9}));
}

TEST(common, functions) {
  const sycl::float3 v(-2, 0.5F, 4);
  EXPECT_EQ(elements(sycl::step(0.5F, v)), (list{0, 1, 1}));
  EXPECT_EQ(elements(sycl::smoothstep(0.0F, 2.0F, v)), (list{0, 0.15625, 1}));
  EXPECT_EQ(elements(sycl::step<sycl::float3>(1, v)), (list{0, 0, 1}));
  EXPECT_EQ(elements(sycl::smoothstep<sycl::float3>(0, 1, v)), (list{0, 0.5, 1}));
  EXPECT_EQ(sycl::step(1.0F, v.swizzle<2>())[0], 1);
  EXPECT_EQ(elements(sycl::mix(v, -v, 0.25F)), (list{-1, 0.25, 2}));
  EXPECT_EQ(elements(sycl::sign(sycl::half4(-3, 0, 0.5, NAN))), (list{-1, 0, 1, 0}));
  EXPECT_TRUE(std::signbit(sycl::sign(-0.0)));
  EXPECT_EQ(sycl::clamp(NAN, 1.0F, 2.0F), 1);
  EXPECT_DOUBLE_EQ(sycl::degrees(M_PI), 180);
  EXPECT_FLOAT_EQ(sycl::radians(90.0F), M_PI_2);
}

TEST(common, smoothstep_of_halves_rounds_at_each_step) {
  for (int i = 0; i <= 64; ++i) {
    const half t = half(i) / 67;
    ASSERT_EQ(sycl::smoothstep(half(0), half(67), half(i)), t * t * (3 - 2 * t));
  }
}

TEST(geometric, products_and_lengths) {
  const sycl::float4 p(1, 2, 3, 4);
  EXPECT_EQ(sycl::dot(p, p), 30);
  EXPECT_EQ(sycl::dot(2.0, 3.0), 6);
  EXPECT_EQ(elements(sycl::cross(p, p.swizzle<3, 2, 1, 0>())), (list{-5, 10, -5, 0}));
  EXPECT_EQ(sycl::length(p.hi()) + sycl::fast_length(p.hi()) + sycl::length(-2.0F), 12);
  EXPECT_EQ(sycl::fast_distance(sycl::mfloat2(4, 5), sycl::mfloat2(1)), 5);
  EXPECT_FLOAT_EQ(sycl::fast_normalize(p.hi()).y(), 0.8F);
  EXPECT_EQ(sycl::normalize(-3.0), -1);
  EXPECT_EQ(elements(sycl::normalize(sycl::float2(0))), (list{0, 0}));
}

TEST(geometric, squares_out_of_range_do_no_harm) {
  EXPECT_EQ(sycl::length(sycl::half2(3000, 4000)), 5000);
  for (const int exponent : {-140, 120}) {
    const sycl::float2 p = sycl::ldexp(sycl::float2(3, 4), exponent);
    EXPECT_EQ(sycl::length(p), std::ldexp(5.0F, exponent));
    EXPECT_FLOAT_EQ(sycl::normalize(p).x(), 0.6F);
  }
  for (const int exponent : {-1070, -520, 520, 1020}) {
    const sycl::double2 p = sycl::ldexp(sycl::double2(3, 4), exponent);
    EXPECT_EQ(sycl::distance(p, -p), std::ldexp(10.0, exponent));
    EXPECT_DOUBLE_EQ(sycl::normalize(p).x(), 0.6);
  }
}

TEST(relational, tests_agree_with_the_c_library) {
  const float values[] = {0, -0.0F, 1, -2, 1e-40F, INFINITY, -INFINITY, NAN};
  for (const float x : values) {
    EXPECT_EQ((list{1. * sycl::isnan(x), 1. * sycl::isinf(x), 1. * sycl::isfinite(x),
                    1. * sycl::isnormal(x), 1. * sycl::signbit(x)}),
              (list{1. * std::isnan(x), 1. * std::isinf(x), 1. * std::isfinite(x),
                    1. * std::isnormal(x), 1. * std::signbit(x)}));
    for (const float y : values) {
      EXPECT_TRUE(sycl::isequal(x, y) == (x == y) && sycl::isnotequal(x, y) == (x != y) &&
                  sycl::isless(x, y) == (x < y) && sycl::islessequal(x, y) == (x <= y) &&
                  sycl::isgreater(x, y) == (x > y) && sycl::isgreaterequal(x, y) == (x >= y) &&
                  sycl::islessgreater(x, y) == std::islessgreater(x, y) &&
                  sycl::isunordered(x, y) == std::isunordered(x, y) &&
                  sycl::isordered(x, y) != std::isunordered(x, y))
          << x << ", " << y;
    }
  }
}

TEST(relational, a_vec_is_true_in_its_highest_bit_and_an_marray_as_a_bool) {
  EXPECT_EQ(elements(typed<sycl::long2>(sycl::isinf(sycl::double2(1, INFINITY)))), (list{0, -1}));
  EXPECT_EQ(elements(typed<sycl::mbool2>(sycl::signbit(sycl::mhalf2(-1, 1)))), (list{1, 0}));
  EXPECT_EQ(typed<int>(sycl::any(sycl::int2(1, -1))), 1);
  EXPECT_EQ(sycl::all(sycl::int2(1, -1)), 0);
  EXPECT_TRUE(typed<bool>(sycl::all(sycl::mbool2(true))) && sycl::any(-1) && !sycl::any(1));

  EXPECT_EQ(elements(sycl::select(sycl::float2(1), sycl::float2(2), sycl::uint2(1, 1U << 31))),
            (list{1, 2}));
  EXPECT_EQ(elements(sycl::select(sycl::mint2(1), sycl::mint2(2), sycl::mbool2(true, false))),
            (list{2, 1}));
  EXPECT_EQ(sycl::select(1.0F, 2.0F, true), 2);
  EXPECT_EQ(sycl::bitselect(0xf0, 0x0f, 0x3c), 0xcc);
  EXPECT_EQ(sycl::bitselect(half(3), half(-1), half(-0.0F)), -3);
}

} // namespace
