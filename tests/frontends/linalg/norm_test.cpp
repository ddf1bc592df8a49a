// The norms against LAPACK. They run on the CPU; composition_test.cpp feeds them from a GPU.
#include "frontends/linalg/places.hpp"

#include <cmath>

namespace quiesce::linalg::test {
namespace {

constexpr std::size_t tile = 4;
constexpr std::array every_kind{norm_kind::one, norm_kind::infinity, norm_kind::max,
                                norm_kind::frobenius};

char letter_of(norm_kind kind) { return "OIMF"[static_cast<std::size_t>(kind)]; }

template <class Real> double value_of(const data<Real>& result) {
  return runtime_for(cpu_place).acquire(read(result))[0];
}

template <class Real> void expect_close(const data<Real>& found, double expected) {
  EXPECT_NEAR(value_of(found), expected, 16 * std::numeric_limits<Real>::epsilon() * expected);
}

template <class T> double general_norm(norm_kind kind, const dense<T>& a) {
  runtime& rt = runtime_for(cpu_place);
  return value_of(norm(rt, kind, matrix(rt, a.view(), tile)));
}

template <class T> void check_norms(norm_kind kind, std::size_t rows, std::size_t columns) {
  SCOPED_TRACE(fmt::format("{} {} x {}", letter_of(kind), rows, columns));
  runtime& rt = runtime_for(cpu_place);
  const auto whole = dense<T>::random(rows, columns, 1);
  const dense<wide> z = whole.widened();
  std::vector<double> work(rows + columns + 1);
  const char which = letter_of(kind);
  expect_close(norm(rt, kind, matrix(rt, whole.view(), tile)),
               LAPACKE_zlange_work(LAPACK_COL_MAJOR, which, z.rows(), z.columns(), z.data(), z.ld(),
                                   work.data()));

  for (const triangle part : every_triangle) {
    SCOPED_TRACE(letter(part));
    auto half = whole;
    half.set_outside(part, narrow<T>(not_a_number));
    const matrix a(rt, half.view(), tile);
    for (const diagonal diagonal_a : {diagonal::non_unit, diagonal::unit}) {
      dense<wide> filled = z;
      filled.set_outside(part, 0);
      for (std::size_t i = 0; i < std::min(rows, columns); ++i) {
        if (diagonal_a == diagonal::unit) filled(i, i) = 1;
      }
      expect_close(triangular_norm(rt, kind, part, diagonal_a, a),
                   LAPACKE_zlange_work(LAPACK_COL_MAJOR, which, z.rows(), z.columns(),
                                       filled.data(), z.ld(), work.data()));
    }
    if (rows != columns) continue;
    const auto mirrored = [&](auto lapack) {
      return lapack(LAPACK_COL_MAJOR, which, letter(part), z.rows(), z.data(), z.ld(), work.data());
    };
    expect_close(hermitian_norm(rt, kind, part, a), mirrored(LAPACKE_zlanhe_work));
    expect_close(symmetric_norm(rt, kind, part, a), mirrored(LAPACKE_zlansy_work));
  }
}

TEST(norms, of_every_kind_structure_and_shape) {
  const std::vector<std::array<std::size_t, 2>> shapes{{0, 0}, {0, 3},   {3, 0},  {1, 1}, {4, 4},
                                                       {5, 5}, {14, 14}, {13, 6}, {3, 11}};
  for_each_scalar([&]<class T>(T) {
    for (const norm_kind kind : every_kind) {
      for (const auto& [rows, columns] : shapes) check_norms<T>(kind, rows, columns);
    }
  });
}

TEST(norms, neither_overflow_nor_underflow) {
  for_each_scalar([&]<class T>(T) {
    using limits = std::numeric_limits<real_t<T>>;
    for (const double size : {double{limits::max()} / 32, double{limits::min()} * 2}) {
      const T element = narrow<T>({size, size});
      const dense<T> a(10, 10, element);
      const double magnitude = std::abs(element);
      EXPECT_NEAR(general_norm(norm_kind::frobenius, a) / magnitude, 10, 100 * limits::epsilon());
      EXPECT_NEAR(general_norm(norm_kind::one, a) / magnitude, 10, 100 * limits::epsilon());
    }
  });
}

TEST(norms, keep_a_nan_wherever_it_is_and_otherwise_an_infinity) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  for_each_scalar([&]<class T>(T) {
    for (const norm_kind kind : every_kind) {
      auto a = dense<T>::random(9, 9, 1);
      a(5, 5) = a(6, 5) = narrow<T>(-infinity);
      EXPECT_EQ(general_norm(kind, a), infinity) << letter_of(kind);
      for (const std::size_t i : {0, 4, 5, 8}) {
        auto spoilt = a;
        spoilt(i, i) = narrow<T>({not_a_number, infinity});
        EXPECT_TRUE(std::isnan(general_norm(kind, spoilt))) << letter_of(kind) << i;
      }
    }
  });
}

TEST(norms, of_a_mirrored_triangle_need_a_square) {
  runtime& rt = runtime_for(cpu_place);
  const matrix<double> a(rt, 3, 2);
  EXPECT_THAT([&] { (void)hermitian_norm(rt, norm_kind::one, triangle::lower, a); },
              is_refused("must be square"));
  EXPECT_THAT([&] { (void)symmetric_norm(rt, norm_kind::one, triangle::lower, a); },
              is_refused("must be square"));
}

} // namespace
} // namespace quiesce::linalg::test
