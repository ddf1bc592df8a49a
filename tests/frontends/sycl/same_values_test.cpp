// The value types and the built-ins give in a kernel what they give on the host, where the other
// tests check them. A GPU has code of its own for many.
#include "frontends/sycl/checks.hpp"

#include <sycl/ext/oneapi/experimental/cuda/builtins.hpp>

#include <complex>
#include <random>

namespace quiesce::testing {
namespace {

using sycl::half;
using sycl::ext::oneapi::bfloat16;

/// `function` takes 32 scrambled bits and returns an array of numbers.
template <class Function> void expect_the_same(double tolerance, Function function) {
  const auto bits_for = [](std::size_t i) { return static_cast<std::uint32_t>(i * 2654435761U); };
  auto results = shared<decltype(function(0U))>(1 << 16);
  sycl::queue()
      .parallel_for(results.size(),
                    [=, at = results.data()](std::size_t i) { at[i] = function(bits_for(i)); })
      .wait();
  for (std::size_t i = 0; i < results.size(); ++i) {
    const auto wanted = function(bits_for(i));
    for (std::size_t k = 0; k < wanted.size(); ++k) {
      const double got = results[i][k];
      const double right = wanted[k];
      ASSERT_TRUE(got == right || (std::isnan(got) && std::isnan(right)) ||
                  std::abs(got - right) <= tolerance * std::max(1.0, std::abs(right)))
          << "result " << k << " for " << bits_for(i) << " is " << got << ", not " << right;
    }
  }
}

template <class... Numbers> auto numbers(Numbers... all) {
  return std::array{static_cast<double>(all)...};
}

TEST(SyclInAKernel, NarrowFloatsConvertAndComputeAlike) {
  expect_the_same(0, [](std::uint32_t bits) {
    const auto low = static_cast<std::uint16_t>(bits);
    const auto high = static_cast<std::uint16_t>(bits >> 16);
    const auto a = sycl::bit_cast<half>(low);
    const auto b = sycl::bit_cast<half>(high);
    const auto c = sycl::bit_cast<bfloat16>(low);
    const auto d = sycl::bit_cast<bfloat16>(high);
    const auto wide = sycl::bit_cast<float>(bits);
    const sycl::float2 pair(wide, static_cast<float>(bits) / 70000);
    return numbers(a, c, a + b, a * b, a / b, a < b, c - d, c * d, c / d, half(wide),
                   bfloat16(wide), half(pair.y() * 1.000001), sycl::fma(a, b, a), sycl::sqrt(a),
                   pair.convert<half, sycl::rounding_mode::rtz>().y(),
                   pair.convert<int, sycl::rounding_mode::rtp>().y());
  });
}

TEST(SyclInAKernel, IntegerBuiltInsAndVectorsAreAlike) {
  expect_the_same(0, [](std::uint32_t bits) {
    const auto x = static_cast<int>(sycl::ext::oneapi::experimental::cuda::ldg(&bits));
    const auto wide = static_cast<std::int64_t>(std::uint64_t{bits} * 0x1234'5679'abcdULL);
    auto bytes = sycl::bit_cast<sycl::uchar4>(bits);
    bytes.swizzle<3, 0>() = sycl::add_sat(sycl::uchar2(bytes.lo()), sycl::uchar2(bytes.hi()));
    const sycl::int4 each = bytes.convert<int>();
    const sycl::marray<int, 3> three(each.x(), each.y(), each.w());
    return numbers(sycl::clz(bits >> bits % 32), sycl::ctz(bits), sycl::popcount(wide),
                   sycl::mul_hi(x, x), sycl::mul_hi(wide, -wide) % 1000, sycl::mad_sat(x, 3, x),
                   sycl::rotate(bits, bits), sycl::hadd(x, 77), sycl::any(each > 200),
                   sycl::select(each, -each, each < 100).z(), ((three * 3) % 7)[2]);
  });
}

TEST(SyclInAKernel, TheStandardLibrarysSimplerPartsWork) {
  expect_the_same(1e-5, [](std::uint32_t bits) {
    std::minstd_rand engine(bits);
    return numbers(std::uniform_real_distribution<double>()(engine), std::nanf(""),
                   std::string_view("quiescent").find(static_cast<char>('a' + (bits % 26))));
  });
}

TEST(SyclInAKernel, GeometryComplexNumbersAndNativeFunctionsAreClose) {
  expect_the_same(2e-5, [](std::uint32_t bits) {
    const sycl::float4 v = (sycl::bit_cast<sycl::uchar4>(bits).convert<float>() + 1.0F) / 200.0F;
    const std::complex<float> z(v.x(), -v.y());
    const std::complex<double> w(-v.z(), v.w());
    float whole = 0;
    float cosine = 0;
    int exponent = 0;
    int quotient = 0;
    const float rest = sycl::remquo(v.x() * 4, v.y(), &quotient) + sycl::sincos(v.x(), &cosine);
    const float parts = sycl::modf(v.x(), &whole) + sycl::frexp(v.y(), &exponent);
    return numbers(sycl::length(v), sycl::normalize(v).y(),
                   sycl::cross(v, sycl::float4(v.swizzle<3, 2, 1, 0>())).x(),
                   sycl::smoothstep(0.0F, 1.0F, v.x()), rest, parts, whole, cosine, exponent,
                   quotient, (z / (z * z + 3.0F)).imag(), std::abs(z), std::exp(z).real(),
                   std::sqrt(w).real(), std::pow(w, w).imag(), std::sin(w).imag(),
                   std::tanh(z).real(), std::log(w).imag(), std::erf(v.x()) + std::pow(v.y(), 3));
  });
  // OpenCL sets no bound for these. That of half_precision:: is 8,192 ulps.
  expect_the_same(on_opencl() ? 1e-3 : 2e-5, [](std::uint32_t bits) {
    const sycl::float4 v = (sycl::bit_cast<sycl::uchar4>(bits).convert<float>() + 1.0F) / 200.0F;
    return numbers(sycl::native::exp(v.x()), sycl::native::log(v.y()), sycl::native::tan(v.z() / 2),
                   sycl::native::powr(v.x(), v.y()), sycl::native::rsqrt(v.w()));
  });
}

} // namespace
} // namespace quiesce::testing
