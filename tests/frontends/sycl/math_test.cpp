// The accuracy and the edge cases of the math built-ins, against the C library's long double. The
// accuracy is that within a kernel.
#include "frontends/sycl/checks.hpp"

#include <cmath>
#include <numbers>
#include <random>
#include <vector>

namespace {

using sycl::half;
using exact = long double;
constexpr exact pi = std::numbers::pi_v<exact>;

/// Every half; for the others, edge cases and numbers of both moderate and extreme size.
template <class T> std::vector<T> make_samples() {
  using limits = std::numeric_limits<T>;
  std::vector<T> all;
  if constexpr (std::is_same_v<T, half>) {
    for (int bits = 0; bits < 0x10000; ++bits)
      all.push_back(sycl::bit_cast<half>(static_cast<std::uint16_t>(bits)));
  } else {
    all = {0,
           -T{0},
           1,
           -1,
           0.5,
           2,
           -3,
           limits::max(),
           limits::denorm_min(),
           limits::infinity(),
           -limits::infinity(),
           limits::quiet_NaN()};
    std::mt19937 random(1);
    std::uniform_real_distribution<T> unit(-1, 1);
    for (int i = 0; i < 4000; ++i) {
      const int range = i % 4 == 0 ? limits::max_exponent : 7;
      all.push_back(std::ldexp(unit(random), std::uniform_int_distribution(-range, range)(random)));
    }
  }
  return all;
}
template <class T> const std::vector<T> samples = make_samples<T>();

template <class T> exact error_in_ulps(T got, exact wanted) {
  using limits = std::numeric_limits<T>;
  const exact result = got;
  if (std::isnan(wanted) || std::isnan(result))
    return std::isnan(wanted) == std::isnan(result) ? 0 : INFINITY;
  if (result == static_cast<exact>(static_cast<T>(wanted))) return 0;
  if (std::isinf(wanted)) return INFINITY;
  const int exponent = std::max(std::ilogb(wanted), limits::min_exponent - 1);
  return std::ldexp(std::fabs(result - wanted), limits::digits - 1 - exponent);
}

using oracle = const std::function<exact(exact, exact)>&;

template <class T> struct trial {
  T x, y, result;
};
template <class T> using trials = quiesce::testing::shared_vector<trial<T>>;

template <class T> trials<T> make_trials() {
  const std::vector<T>& all = samples<T>;
  trials<T> made = quiesce::testing::shared<trial<T>>(0);
  // A dozen edge cases come first, and meet each other.
  for (std::size_t i = 0; i < all.size() + 144; ++i) {
    const bool edge = i >= all.size();
    const T x = all[edge ? (i - all.size()) / 12 : i];
    const T y = all[edge ? i % 12 : i * 7919 % all.size()];
    // A signalling NaN turns quiet on its way to the oracle.
    if (edge || !std::is_same_v<T, half> || !std::isnan(x * y)) made.push_back({x, y, 0});
  }
  return made;
}

template <class T> void judge(const char* name, exact ulps, const trials<T>& all, oracle wanted) {
  for (const auto& [x, y, result] : all) {
    ASSERT_LE(error_in_ulps(result, wanted(x, y)), ulps)
        << name << " of " << x << ", " << y << " in " << sizeof(T) << " bytes";
  }
}

struct all_trials {
  trials<float> floats = make_trials<float>();
  trials<double> doubles = make_trials<double>();
  trials<half> halves = make_trials<half>();
};

all_trials& the_trials() {
  static all_trials all;
  return all;
}

template <class F> void check_all(const char* name, exact ulps, F f, oracle wanted) {
  all_trials& all = the_trials();
  sycl::queue()
      .single_task([f, floats = std::span(all.floats), doubles = std::span(all.doubles),
                    halves = std::span(all.halves)] {
        for (auto& [x, y, result] : floats) result = f(x, y);
        for (auto& [x, y, result] : doubles) result = f(x, y);
        for (auto& [x, y, result] : halves) result = f(x, y);
      })
      .wait();
  judge(name, ulps, all.floats, wanted);
  judge(name, ulps, all.doubles, wanted);
  judge(name, std::min<exact>(ulps, 1), all.halves, wanted);
}

// The bounds are OpenCL's, to which the specification refers.
#define CHECK_ULPS(ulps, call, wanted)                                                             \
  check_all(                                                                                       \
      #call, ulps, [=](auto x, [[maybe_unused]] auto y) { return sycl::call; },                    \
      [=](exact x, [[maybe_unused]] exact y) -> exact { return wanted; })
#define CHECK_UNARY(ulps, name) CHECK_ULPS(ulps, name(x), name##l(x))
#define CHECK_BINARY(ulps, name) CHECK_ULPS(ulps, name(x, y), name##l(x, y))

TEST(math, functions_of_the_c_library) {
  CHECK_UNARY(4, acos);
  CHECK_UNARY(4, acosh);
  CHECK_UNARY(4, asin);
  CHECK_UNARY(4, asinh);
  CHECK_UNARY(5, atan);
  CHECK_UNARY(5, atanh);
  CHECK_UNARY(2, cbrt);
  CHECK_UNARY(0, ceil);
  CHECK_UNARY(4, cos);
  CHECK_UNARY(4, cosh);
  CHECK_UNARY(16, erf);
  CHECK_UNARY(16, erfc);
  CHECK_UNARY(3, exp);
  CHECK_UNARY(3, exp2);
  CHECK_UNARY(3, exp10);
  CHECK_UNARY(3, expm1);
  CHECK_UNARY(0, fabs);
  CHECK_UNARY(0, floor);
  CHECK_ULPS(16, lgamma(sycl::fabs(x)),
             lgammal(fabsl(x))); // No bound is set near its negative zeros.
  CHECK_UNARY(3, log);
  CHECK_UNARY(3, log2);
  CHECK_UNARY(3, log10);
  CHECK_UNARY(2, log1p);
  CHECK_UNARY(0, logb);
  CHECK_UNARY(0, rint);
  CHECK_UNARY(0, round);
  CHECK_UNARY(4, sin);
  CHECK_UNARY(4, sinh);
  CHECK_UNARY(0.5, sqrt);
  CHECK_UNARY(5, tan);
  CHECK_UNARY(5, tanh);
  CHECK_UNARY(16, tgamma);
  CHECK_UNARY(0, trunc);
  CHECK_BINARY(6, atan2);
  CHECK_BINARY(0, copysign);
  CHECK_BINARY(0.5, fdim);
  CHECK_BINARY(0, fmax);
  CHECK_BINARY(0, fmin);
  CHECK_BINARY(0, fmod);
  CHECK_BINARY(4, hypot);
  CHECK_BINARY(16, pow);
  CHECK_BINARY(0, remainder);
  CHECK_ULPS(0.5, fma(x, y, x), fmal(x, y, x));
}

/// sin(pi * x) after folding x into [-1/2, 1/2], which is exact.
exact sin_pi(exact x) {
  const exact folded = remainderl(x, 2);
  return sinl(pi * (fabsl(folded) > 0.5 ? copysignl(1, folded) - folded : folded));
}
exact cos_pi(exact x) { return sinl(pi * (0.5 - fabsl(remainderl(x, 2)))); }

TEST(math, functions_in_half_turns) {
  CHECK_ULPS(5, acospi(x), acosl(x) / pi);
  CHECK_ULPS(5, asinpi(x), asinl(x) / pi);
  CHECK_ULPS(5, atanpi(x), atanl(x) / pi);
  CHECK_ULPS(6, atan2pi(x, y), atan2l(x, y) / pi);
  CHECK_ULPS(4, sinpi(x), sin_pi(x));
  CHECK_ULPS(4, cospi(x), cos_pi(x));
  CHECK_ULPS(6, tanpi(x), sin_pi(x) / cos_pi(x));
  EXPECT_FALSE(std::signbit(sycl::sinpi(3.0)) || std::signbit(sycl::cospi(0.5F)));
  EXPECT_TRUE(std::signbit(sycl::sinpi(-2.0)) && std::signbit(sycl::tanpi(1.0F)));
}

TEST(math, powers_and_roots) {
  CHECK_ULPS(2, rsqrt(x), 1 / sqrtl(x));
  CHECK_ULPS(16, powr(sycl::fabs(x), y), powl(fabsl(x), y));
  for (const int n : {0, 1, 2, 3, 8, 9, 63, 64, -1, -2, -63, 16777217, INT32_MIN}) {
    SCOPED_TRACE(n);
    CHECK_ULPS(16, pown(x, n), powl(x, n));
    CHECK_ULPS(16, rootn(x, n),
               n == 0 || (x < 0 && n % 2 == 0)
                   ? NAN
                   : copysignl(powl(fabsl(x), 1.0L / n), n % 2 == 0 ? 1 : x));
    CHECK_ULPS(0, ldexp(x, n), ldexpl(x, n));
  }
}

TEST(math, choices_by_magnitude) {
  CHECK_ULPS(0, maxmag(x, y), fmaxmagl(x, y));
  CHECK_ULPS(0, minmag(x, y), fminmagl(x, y));
}

TEST(math, half_steps_and_classifies_in_its_own_precision) {
  const half infinity = INFINITY;
  for (int bits = 0; bits < 0x7c00; ++bits) {
    const half x = samples<half>[bits];
    const half next = samples<half>[bits + 1];
    ASSERT_TRUE(sycl::nextafter(x, infinity) == next && sycl::nextafter(next, -infinity) == x);
    ASSERT_TRUE(sycl::nextafter(-x, -infinity) == -next && sycl::nextafter(-next, half(0)) == -x);
    ASSERT_EQ(sycl::isnormal(x), x >= 0x1p-14);
  }
  EXPECT_EQ(sycl::ilogb(half(0x1p-24)), -24);
  // The exact result lies just short of a tie, which rounding to float first would reach.
  EXPECT_EQ(sycl::fma(half(3), half(683), half(0x1p-24)), 2050);
}

TEST(math, remquo_gives_seven_bits_of_the_quotient) {
  for (int x = -3000; x <= 3000; x += 7) {
    for (const int y : {-10, 3, 4}) {
      const long whole = std::lrint(static_cast<exact>(x) / y);
      int quotient = 0;
      ASSERT_EQ(sycl::remquo(static_cast<float>(x), static_cast<float>(y), &quotient),
                x - whole * y);
      ASSERT_EQ(quotient, whole % 128);
    }
  }
  int quotient = 1;
  EXPECT_TRUE(std::isnan(sycl::remquo(1.0, 0.0, &quotient)) && quotient == 0);
  EXPECT_EQ(sycl::remquo(0x1.fp1023, 0x1p1023, &quotient), -0x1p1019);
  EXPECT_EQ(quotient, 2);
}

TEST(math, fract_stays_below_one) {
  float whole = 0;
  EXPECT_EQ(sycl::fract(-1.25F, &whole), 0.75F);
  EXPECT_EQ(whole, -2);
  EXPECT_EQ(sycl::fract(-1e-20F, &whole), std::nextafter(1.0F, 0.0F));
  EXPECT_TRUE(sycl::fract(INFINITY, &whole) == 0 && std::isinf(whole));
  EXPECT_TRUE(std::isnan(sycl::fract(NAN, &whole)) && std::isnan(whole));
  half narrow = 0;
  EXPECT_EQ(sycl::fract(half(-1e-6), &narrow), 1 - 0x1p-11);
}

TEST(math, lgamma_leaves_the_global_sign_alone) {
  signgam = 7;
  int sign = 0;
  const volatile float x = -0.5F;
  EXPECT_EQ(sycl::lgamma(x), sycl::lgamma_r(x, &sign));
  EXPECT_EQ(sign, -1);
  EXPECT_EQ(signgam, 7);
}

} // namespace
