#include "frontends/array/cpu/loops.hpp"

#include "frontends/array/cpu/types.hpp"
#include "frontends/array/cpu/vector_math.hpp"
#include "frontends/array/types/errors.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#ifdef __clang__
#define QUIESCE_INDEPENDENT
#else
#define QUIESCE_INDEPENDENT _Pragma("GCC ivdep")
#endif

namespace quiesce::arrays::cpu {
namespace {

#define QUIESCE_FUNCTION(name, arity, kinds)                                                       \
  struct name##_function {                                                                         \
    template <class... T> static auto of(T... values) { return math::name(values...); }            \
  };
QUIESCE_COMPUTED_OPERATIONS(QUIESCE_FUNCTION)
#undef QUIESCE_FUNCTION

template <class Function, class T, std::size_t Arity> struct mapping {
  [[gnu::always_inline]] static void run(void* result, const void* a, const void* b, const void*,
                                         std::int64_t count) {
    const auto at = [x = static_cast<const T*>(a), y = static_cast<const T*>(b)](std::int64_t i) {
      if constexpr (Arity == 1) {
        static_cast<void>(y);
        return Function::of(x[i]);
      } else {
        return Function::of(x[i], y[i]);
      }
    };
    auto* const out = static_cast<decltype(at(0))*>(result);
    QUIESCE_INDEPENDENT
    for (std::int64_t i = 0; i < count; ++i) out[i] = at(i);
  }
};

/// Division of 64-bit integers, which has no vector instruction. Doubles give the same quotients
/// while the numbers are small, and adding `shift` converts those without one either.
template <class Function, class T> struct wide_division {
  using word = std::uint64_t;
  [[gnu::always_inline]] static void run(void* result, const void* a, const void* b, const void*,
                                         std::int64_t count) {
    constexpr word bound = word{1} << 50;
    constexpr double shift = 0x1.8p52;
    constexpr auto shift_bits = std::bit_cast<word>(shift);
    const auto* const x = static_cast<const word*>(a);
    const auto* const y = static_cast<const word*>(b);
    word odd = 0;
    for (std::int64_t i = 0; i < count; ++i)
      odd |= (x[i] + bound) | (y[i] + bound) | (y[i] == 0 ? ~word{0} : 0);
    if (odd >= 2 * bound) return mapping<Function, T, 2>::run(result, a, b, nullptr, count);
    QUIESCE_INDEPENDENT
    for (std::int64_t i = 0; i < count; ++i) {
      const double top = std::bit_cast<double>(x[i] + shift_bits) - shift;
      const double bottom = std::bit_cast<double>(y[i] + shift_bits) - shift;
      double value = std::floor(top / bottom);
      if constexpr (std::is_same_v<Function, remainder_function>) value = top - (value * bottom);
      static_cast<word*>(result)[i] = std::bit_cast<word>(value + shift) - shift_bits;
    }
  }
};

template <class To> struct conversion_to {
  template <class From> static To of(From x) { return math::converter<To, From>::convert(x); }
};

template <class T> struct selection {
  [[gnu::always_inline]] static void run(void* result, const void* a, const void* b, const void* c,
                                         std::int64_t count) {
    QUIESCE_INDEPENDENT
    for (std::int64_t i = 0; i < count; ++i) {
      const T yes = static_cast<const T*>(b)[i];
      const T no = static_cast<const T*>(c)[i];
      static_cast<T*>(result)[i] = static_cast<const math::truth*>(a)[i] != 0 ? yes : no;
    }
  }
};

template <class T> struct multiply_add {
  [[gnu::always_inline]] static void run(void* result, const void* a, const void* b, const void* c,
                                         std::int64_t count) {
    QUIESCE_INDEPENDENT
    for (std::int64_t i = 0; i < count; ++i) {
      const T term = static_cast<const T*>(a)[i] * static_cast<const T*>(b)[i];
      static_cast<T*>(result)[i] = static_cast<const T*>(c)[i] + term;
    }
  }
};

/// Each part rounds only one of its two terms, as in NumPy on a processor that can do that. Left to
/// itself, GCC 12 contracts these in the vectors of a loop and not in its tail, whatever it is
/// told.
template <class T> struct contracted_product {
  static T of(T a, T b) {
    return {std::fma(a.re, b.re, -(a.im * b.im)), std::fma(a.re, b.im, a.im * b.re)};
  }
};

/// It goes by sign bits, for which every processor has vector instructions.
struct index_wrapping {
  [[gnu::always_inline]] static void run(void* result, const void* indices, const void* sizes,
                                         const void*, std::int64_t count) {
    const auto* const given = static_cast<const std::uint64_t*>(indices);
    const std::uint64_t size = *static_cast<const std::uint64_t*>(sizes);
    std::uint64_t signs = 0;
    for (std::int64_t i = 0; i < count; ++i) signs |= (given[i] + size) | (size - 1 - given[i]);
    for (std::int64_t i = 0; i < count && signs >> 63 != 0; ++i) {
      const auto index = static_cast<std::int64_t>(given[i]);
      const auto extent = static_cast<std::int64_t>(size);
      if (index < -extent || index >= extent) refuse_index(index, extent);
    }
    QUIESCE_INDEPENDENT
    for (std::int64_t i = 0; i < count; ++i)
      static_cast<std::uint64_t*>(result)[i] = given[i] + (size & (0 - (given[i] >> 63)));
  }
};

template <class T, bool WithEqual>
void search(void* result, const void* values, const void* sizes, const void* table,
            std::int64_t count) {
  const auto* const sorted = static_cast<const T*>(table);
  const auto is_before = [](T element, T value) {
    return WithEqual ? math::sort_key(element) <= math::sort_key(value)
                     : math::sort_key(element) < math::sort_key(value);
  };
  // Values that ascend have the last place or the next, so those are tried while that pays.
  bool is_near = false;
  for (std::int64_t i = 0, place = 0; i < count; ++i) {
    const T value = static_cast<const T*>(values)[i];
    const std::int64_t size = static_cast<const std::int64_t*>(sizes)[i];
    const std::int64_t last = place;
    if (is_near && place < size && is_before(sorted[place], value)) ++place;
    if (!is_near || (place > 0 && !is_before(sorted[place - 1], value)) ||
        (place < size && is_before(sorted[place], value))) {
      place = math::count_before<WithEqual>(sorted, size, value);
    }
    is_near = static_cast<std::uint64_t>(place - last) <= 1;
    static_cast<std::int64_t*>(result)[i] = place;
  }
}

/// For any processor, for one with AVX2, and for one with AVX-512.
using versions = std::array<loop, 3>;

template <class Body>
void plain(void* result, const void* a, const void* b, const void* c, std::int64_t count) {
  Body::run(result, a, b, c, count);
}

#ifdef __x86_64__
template <class Body>
[[gnu::target("avx2,f16c"), gnu::flatten]] void wide(void* result, const void* a, const void* b,
                                                     const void* c, std::int64_t count) {
  Body::run(result, a, b, c, count);
}
template <class Body>
[[gnu::target("avx512f,avx512bw,avx512dq,avx512vl"), gnu::flatten]] void
widest(void* result, const void* a, const void* b, const void* c, std::int64_t count) {
  Body::run(result, a, b, c, count);
}
template <class Body>
[[gnu::target("avx2,fma"), gnu::flatten]] void
wide_with_fma(void* result, const void* a, const void* b, const void* c, std::int64_t count) {
  Body::run(result, a, b, c, count);
}
template <class Plain, class Body>
constexpr versions with_fma{plain<Plain>, wide_with_fma<Body>, widest<Body>};
template <class Body> constexpr versions both{plain<Body>, wide<Body>, wide<Body>};
template <class Body> constexpr versions all_three{plain<Body>, wide<Body>, widest<Body>};
#else
template <class Body> constexpr versions both{plain<Body>, plain<Body>, plain<Body>};
template <class Body> constexpr versions all_three = both<Body>;
template <class Plain, class> constexpr versions with_fma = both<Plain>;
#endif

/// Whether the loop waits for its arithmetic and not for memory, or narrows its results to bools.
constexpr bool gains_from_avx512(op code, dtype type) noexcept {
  if (code == op::random_bits) return true;
  if (is_complex(type)) return code == op::abs;
  constexpr std::array on_reals{op::less,    op::less_equal, op::equal,       op::not_equal,
                                op::isnan,   op::maximum,    op::minimum,     op::sqrt,
                                op::divide,  op::ldexp,      op::exponent_of, op::mantissa_of,
                                op::sort_key};
  return is_floating(type) ? std::ranges::count(on_reals, code) > 0
                           : type == dtype::int64 && code == op::multiply;
}

/// Whether the loop is mostly calls to the C library, which wider instructions do not speed up.
constexpr bool calls_library(op code, dtype type) noexcept {
  constexpr std::array inlined{op::add,   op::subtract,  op::multiply, op::divide,   op::negative,
                               op::equal, op::not_equal, op::conj,     op::real,     op::imag,
                               op::round, op::isnan,     op::isinf,    op::isfinite, op::abs};
  constexpr std::array inlined_if_real{op::ceil,        op::floor,        op::trunc,    op::less,
                                       op::less_equal,  op::maximum,      op::minimum,  op::sign,
                                       op::signbit,     op::sqrt,         op::copysign, op::fmax,
                                       op::cube,        op::fourth_power, op::fmin,     op::ldexp,
                                       op::exponent_of, op::mantissa_of,  op::sort_key};
  const auto has = [code](const auto& list) { return std::ranges::count(list, code) > 0; };
  if (code == op::fmod || code == op::gcd) return true; // These divide.
  return is_floating(type) && !has(inlined) && (is_complex(type) || !has(inlined_if_real));
}

/// Where the sign makes no difference to the bits, one loop serves both.
constexpr dtype stand_in(op code, dtype type) noexcept {
  constexpr std::array blind{
      op::add,         op::subtract,       op::multiply,           op::negative,
      op::equal,       op::not_equal,      op::bitwise_and,        op::bitwise_or,
      op::bitwise_xor, op::bitwise_invert, op::bitwise_left_shift, op::where};
  if (kind_of(type) != kind::signed_integer || std::ranges::count(blind, code) == 0) return type;
  return static_cast<dtype>(index_of(type) + index_of(dtype::uint8) - index_of(dtype::int8));
}

template <op Code, class Function> constexpr auto loops_of() {
  return for_each_dtype([]<dtype Type>() {
    using body = mapping<Function, type_of<stand_in(Code, Type)>, info_of(Code).arity>;
    if constexpr (!accepts(Code, Type) || computed_in(Code, Type) != Type) {
      return versions{};
    } else if constexpr (Type == dtype::int64 &&
                         (Code == op::floor_divide || Code == op::remainder)) {
      return all_three<wide_division<Function, type_of<Type>>>;
    } else if constexpr (is_complex(Type) && Code == op::multiply) {
      return with_fma<body, mapping<contracted_product<type_of<Type>>, type_of<Type>, 2>>;
    } else if constexpr (calls_library(Code, Type)) {
      return versions{plain<body>, plain<body>, plain<body>};
    } else if constexpr (gains_from_avx512(Code, Type)) {
      return all_three<body>;
    } else {
      return both<body>;
    }
  });
}

#define QUIESCE_LOOPS(name, arity, kinds) loops_of<op::name, name##_function>(),
constexpr std::array function_loops{QUIESCE_COMPUTED_OPERATIONS(QUIESCE_LOOPS)};
#undef QUIESCE_LOOPS

constexpr auto selection_loops = for_each_dtype(
    []<dtype Type>() { return both<selection<type_of<stand_in(op::where, Type)>>>; });

constexpr auto search_loops = for_each_dtype([]<dtype Type>() {
  if constexpr (is_complex(Type) || Type == dtype::float16) {
    return std::array<loop, 2>{};
  } else {
    return std::array<loop, 2>{search<type_of<Type>, false>, search<type_of<Type>, true>};
  }
});

constexpr auto conversion_loops = for_each_dtype([]<dtype From>() {
  return for_each_dtype([]<dtype To>() {
    if constexpr (To == dtype::boolean || (is_complex(From) && !is_complex(To)) ||
                  !converts_directly(From, To)) {
      return versions{};
    } else {
      constexpr dtype target = is_floating(From) ? To : stand_in(op::where, To);
      using body = mapping<conversion_to<type_of<target>>, type_of<From>, 1>;
      // AVX2 has no instruction for these.
      if constexpr (size_of(From) == 8 && size_of(To) == 8 && is_integer(From) != is_integer(To) &&
                    !is_complex(To)) {
        return all_three<body>;
      } else {
        return both<body>;
      }
    }
  });
});

std::size_t widest_version() noexcept { return static_cast<std::size_t>(vector_bytes() / 32); }

/// By operation and type.
auto choose_loops() noexcept {
  std::array<std::array<loop, dtype_count>, all_operations.size()> all{};
  const std::size_t version = widest_version();
  for (std::size_t type = 0; type < dtype_count; ++type) {
    all[static_cast<std::size_t>(op::where)][type] = selection_loops[type][version];
    all[static_cast<std::size_t>(op::wrap_index)][type] = all_three<index_wrapping>[version];
    all[static_cast<std::size_t>(op::search_left)][type] = search_loops[type][0];
    all[static_cast<std::size_t>(op::search_right)][type] = search_loops[type][1];
    for (std::size_t code = 0; code < function_loops.size(); ++code)
      all[code][type] = function_loops[code][type][version];
  }
  for (const dtype type : {dtype::float32, dtype::float64}) {
    for (std::size_t code = 0; code < function_loops.size(); ++code) {
      if (const loop vectorised = find_vector_math(static_cast<op>(code), type))
        all[code][index_of(type)] = vectorised;
    }
  }
  return all;
}

} // namespace

loop find_loop(op code, dtype from) noexcept {
  static const auto chosen = choose_loops();
  return chosen[static_cast<std::size_t>(code)][index_of(from)];
}

loop find_multiply_add(dtype type) noexcept {
  static const std::size_t version = widest_version();
  if (type == dtype::float32) return all_three<multiply_add<float>>[version];
  return type == dtype::float64 ? all_three<multiply_add<double>>[version] : nullptr;
}

loop find_conversion(dtype from, dtype to) noexcept {
  static const std::size_t version = widest_version();
  return conversion_loops[index_of(from)][index_of(to)][version];
}

} // namespace quiesce::arrays::cpu
