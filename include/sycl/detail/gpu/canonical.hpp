// The real distributions of <random> draw through `std::generate_canonical`, which libstdc++
// computes in long double. quiesce-c++ starts each pass for a GPU with this overload, which wins by
// its constraint and follows the standard's formula in double.
//
// It includes nothing, so that a program may still define macros before its first header.
#pragma once
#pragma clang system_header

namespace std {

template <class Real, decltype(sizeof 0) Bits, class Engine>
  requires(sizeof(Real) <= sizeof(double))
Real generate_canonical(Engine& engine) {
  constexpr bool is_float = sizeof(Real) == sizeof(float);
  constexpr decltype(Bits) digits = is_float ? __FLT_MANT_DIG__ : __DBL_MANT_DIG__;
  const auto largest = engine.max() - engine.min();
  const double base = static_cast<double>(largest) + 1;
  decltype(Bits) whole_bits = 0;
  for (auto rest = largest; rest != 0; rest = (rest - 1) / 2) ++whole_bits;

  Real sum = 0;
  Real scale = 1;
  decltype(Bits) drawn = 0;
  do {
    sum += static_cast<Real>(engine() - engine.min()) * scale;
    scale = static_cast<Real>(scale * base);
    drawn += whole_bits;
  } while (drawn < Bits && drawn < digits);
  const Real below_one = 1 - (static_cast<Real>(is_float ? __FLT_EPSILON__ : __DBL_EPSILON__) / 2);
  return sum < scale ? sum / scale : below_one;
}

} // namespace std
