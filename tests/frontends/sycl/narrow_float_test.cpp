// half, bfloat16 and the rounding modes, against arithmetic in long double.
#include <sycl/detail/values/all.hpp>

#include <gtest/gtest.h>

#include <cfenv>
#include <cmath>
#include <random>
#include <sstream>

namespace {

using sycl::half;
using sycl::rounding_mode;
using sycl::ext::oneapi::bfloat16;

template <class T> T from_bits(int bits) {
  return sycl::bit_cast<T>(static_cast<std::uint16_t>(bits));
}
template <class T> int bits(T x) { return sycl::bit_cast<std::uint16_t>(x); }

template <class T> constexpr int fraction_bits = std::is_same_v<T, half> ? 10 : 7;
template <class T> constexpr int infinity_bits = 0x8000 - (1 << fraction_bits<T>);

/// The value of a positive pattern by the format's definition. Infinity reads as a power of two.
template <class T> long double value_of(int pattern) {
  constexpr int bias = (1 << (14 - fraction_bits<T>)) - 1;
  const int field = pattern >> fraction_bits<T>;
  const int fraction = pattern & ((1 << fraction_bits<T>)-1);
  return std::ldexp(
      static_cast<long double>(field == 0 ? fraction : fraction + (1 << fraction_bits<T>)),
      std::max(field, 1) - bias - fraction_bits<T>);
}

template <class To, rounding_mode Mode, class From> To rounded(From x) {
  return sycl::vec<From, 1>(x).template convert<To, Mode>()[0];
}

template <class T> class narrow : public testing::Test {};
using narrow_types = testing::Types<half, bfloat16>;
TYPED_TEST_SUITE(narrow, narrow_types, );

TYPED_TEST(narrow, every_pattern_widens_exactly_and_comes_back) {
  using type = TypeParam;
  static_assert(sizeof(type) == 2 && std::is_trivial_v<type>);
  for (int pattern = 0; pattern < 0x10000; ++pattern) {
    const int size = pattern & 0x7fff;
    const float wide = from_bits<type>(pattern);
    ASSERT_EQ(std::signbit(wide), pattern >= 0x8000);
    if (size > infinity_bits<type>) {
      ASSERT_TRUE(std::isnan(wide) && std::isnan(static_cast<float>(type(wide))));
      continue;
    }
    ASSERT_EQ(std::fabs(wide), size == infinity_bits<type> ? INFINITY : value_of<type>(size));
    ASSERT_EQ(bits(type(wide)), pattern);
    ASSERT_EQ(bits(type(static_cast<double>(wide))), pattern);
  }
}

template <class T, class From> void check_midpoints() {
  for (int low = 0; low < infinity_bits<T>; ++low) {
    const auto middle = static_cast<From>((value_of<T>(low) + value_of<T>(low + 1)) / 2);
    ASSERT_EQ(bits(T(middle)), low + (low & 1));
    ASSERT_EQ(bits(T(std::nextafter(middle, From{0}))), low);
    ASSERT_EQ(bits(T(-std::nextafter(middle, 2 * middle))), 0x8000 + low + 1);
    ASSERT_EQ(bits(rounded<T, rounding_mode::rtz>(middle)), low);
    ASSERT_EQ(bits(rounded<T, rounding_mode::rtp>(middle)), low + 1);
    ASSERT_EQ(bits(rounded<T, rounding_mode::rtp>(-middle)), 0x8000 + low);
    ASSERT_EQ(bits(rounded<T, rounding_mode::rtn>(-middle)), 0x8000 + low + 1);
  }
}

TYPED_TEST(narrow, rounds_once_around_every_midpoint) {
  check_midpoints<TypeParam, float>();
  check_midpoints<TypeParam, double>();
}

TYPED_TEST(narrow, overflows_and_underflows_in_the_direction_asked) {
  using type = TypeParam;
  EXPECT_EQ(bits(type(1e300)), infinity_bits<type>);
  EXPECT_EQ(bits(type(std::numeric_limits<float>::max())), infinity_bits<type>);
  EXPECT_EQ(bits(rounded<type, rounding_mode::rtz>(1e300)), infinity_bits<type> - 1);
  EXPECT_EQ(bits(rounded<type, rounding_mode::rtz>(INFINITY)), infinity_bits<type>);
  EXPECT_EQ(bits(type(-1e-300)), 0x8000);
  EXPECT_EQ(bits(rounded<type, rounding_mode::rtp>(5e-324)), 1);
  EXPECT_TRUE(std::isnan(type(sycl::bit_cast<float>(0x7f800001))));
  EXPECT_TRUE(std::isnan(type(sycl::bit_cast<float>(0xffffffff))));
}

TYPED_TEST(narrow, counts_compares_hashes_and_streams) {
  using type = TypeParam;
  constexpr type three = type(1) + 2.0F;
  static_assert(three == 3 && three > 2.5 && 4U > three && -three < 0 && !type{});
  type x = three;
  EXPECT_EQ(x++, 3);
  EXPECT_EQ(--x, 3);
  x *= 2.0;
  x -= 1;
  x /= type(2);
  x += 0.25F;
  EXPECT_EQ(x, 2.75F);
  float sum = 1;
  sum += x;
  EXPECT_EQ(sum, 3.75F);
  EXPECT_EQ(std::hash<type>()(0.0F), std::hash<type>()(-0.0F));
  EXPECT_NE(std::hash<type>()(1), std::hash<type>()(2));

  std::stringstream text;
  text << x;
  EXPECT_EQ(text.str(), "2.75");
  type read = 0;
  text >> read;
  EXPECT_EQ(read, x);
}

TEST(narrow_float, mixed_arithmetic_has_the_types_that_programs_expect) {
  constexpr half h = 1;
  constexpr bfloat16 b = h;
  static_assert(std::is_same_v<decltype(h * h), half>);
  static_assert(std::is_same_v<decltype(2 * h), half>);
  static_assert(std::is_same_v<decltype(h / std::size_t{2}), half>);
  static_assert(std::is_same_v<decltype(h + 1.0F), float> &&
                std::is_same_v<decltype(1.0 - h), double>);
  static_assert(std::is_same_v<decltype(b * b), bfloat16>);
  static_assert(std::is_same_v<decltype(b * 2.0F), bfloat16>);
  static_assert(std::is_same_v<decltype(b + h), float> && b == h && half(b) == 1);
  // Out of the range of half, which shows that sycl::exp was not the function found.
  EXPECT_GT(exp(half(20)), 1e8); // NOLINT(performance-type-promotion-in-math-fn)
  EXPECT_EQ(bfloat16((std::int64_t{257} << 50) + 1), std::ldexp(258.0F, 50));
}

TEST(narrow_float, limits) {
  using h = std::numeric_limits<half>;
  static_assert(h::is_specialized && h::is_iec559 && h::digits == 11 && h::digits10 == 3 &&
                h::max_digits10 == 5);
  static_assert(h::min_exponent == -13 && h::max_exponent == 16 && h::min_exponent10 == -4 &&
                h::max_exponent10 == 4);
  static_assert(h::max() == 65504 && h::lowest() == -65504 && h::min() == 0x1p-14);
  static_assert(h::epsilon() == 0x1p-10 && h::denorm_min() == 0x1p-24);
  using b = std::numeric_limits<bfloat16>;
  static_assert(b::digits == 8 && b::max() == 0x1.fep127 && b::epsilon() == 0x1p-7 &&
                b::max_exponent10 == 38);
  EXPECT_TRUE(std::isinf(h::infinity()) && std::isnan(h::quiet_NaN()) &&
              std::isnan(h::signaling_NaN()));
}

/// What the processor makes of the conversion under its own rounding mode.
template <class To> To by_processor(long double x, int mode) {
  const volatile long double in = x;
  std::fesetround(mode);
  const volatile To out = static_cast<To>(in);
  std::fesetround(FE_TONEAREST);
  return out;
}

template <class To, class From> void check_directions(From x) {
  const auto exact = static_cast<long double>(x);
  ASSERT_EQ((rounded<To, rounding_mode::rte>(x)), by_processor<To>(exact, FE_TONEAREST)) << x;
  ASSERT_EQ((rounded<To, rounding_mode::rtz>(x)), by_processor<To>(exact, FE_TOWARDZERO)) << x;
  ASSERT_EQ((rounded<To, rounding_mode::rtp>(x)), by_processor<To>(exact, FE_UPWARD)) << x;
  ASSERT_EQ((rounded<To, rounding_mode::rtn>(x)), by_processor<To>(exact, FE_DOWNWARD)) << x;
}

TEST(rounding, to_float_and_double_agrees_with_the_processor) {
  std::mt19937_64 random(1);
  for (int i = 0; i < 20000 && !HasFailure(); ++i) {
    const std::uint64_t word = random();
    const std::int64_t integer = static_cast<std::int64_t>(word) >> (i % 64);
    check_directions<float>(integer);
    check_directions<double>(integer);
    check_directions<double>(word);
    check_directions<float>(std::ldexp(static_cast<double>(integer), i % 330 - 200));
  }
  check_directions<float>(std::numeric_limits<std::int64_t>::min());
  check_directions<float>(std::numeric_limits<std::uint64_t>::max());
}

TEST(rounding, to_integers) {
  const sycl::float4 v(-2.5F, -0.5F, 1.5F, 2.25F);
  const auto list = [](const sycl::int4& r) { return std::vector{r[0], r[1], r[2], r[3]}; };
  EXPECT_EQ(list(v.convert<int>()), (std::vector{-2, 0, 1, 2}));
  EXPECT_EQ(list(v.convert<int, rounding_mode::rte>()), (std::vector{-2, 0, 2, 2}));
  EXPECT_EQ(list(v.convert<int, rounding_mode::rtp>()), (std::vector{-2, 0, 2, 3}));
  EXPECT_EQ(list(v.convert<half>().convert<int, rounding_mode::rtn>()),
            (std::vector{-3, -1, 1, 2}));
}

} // namespace
