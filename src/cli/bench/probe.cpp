// Matrix-vector products in higher precision. They share no code with the routines that they check.
#include "cli/bench/probe.hpp"

#include "cli/bench/random.hpp"

namespace quiesce::cli {

/// A matrix as it is applied, after any transposition.
template <linalg::scalar T> struct probe<T>::factor {
  const T* data;
  std::size_t row_step;
  std::size_t column_step;
  double imaginary_sign;
  /// Which elements count.
  bool below;
  bool diagonal;
  bool above;
};

template <linalg::scalar T> probe<T>::probe(runtime& rt, std::size_t size) : rt_(&rt), rows_(size) {
  constexpr std::uint64_t seed = 0xffff;
  for (std::size_t i = 0; i < size; ++i) {
    for (std::size_t v = 0; v < vectors; ++v) {
      rows_[i].real[v] = (random_bits(seed, i) >> v) % 2 == 0 ? 1 : -1;
    }
    rows_[i].squares = 1;
  }
}

template <linalg::scalar T>
void probe<T>::add_product(const factor& a, std::size_t first, std::size_t end,
                           std::vector<row>& to) const {
  // Across columns, a few at a time stay in the cache from one row to the next.
  const std::size_t band = a.column_step == 1 ? 1024 : 8;
  for (std::size_t left = 0; left < rows_.size(); left += band) {
    const std::size_t right = std::min(rows_.size(), left + band);
    for (std::size_t i = first; i < end; ++i) {
      const std::size_t from = a.below ? left : std::max(left, a.diagonal ? i : i + 1);
      const std::size_t until = a.above ? right : std::min(right, i + 1);
      if (from >= until) continue;
      row sum = to[i];
      for (std::size_t j = from; j < until; ++j) {
        const T element = a.data[(i * a.row_step) + (j * a.column_step)];
        const double real = std::real(element);
        const row& x = rows_[j];
        for (std::size_t v = 0; v < vectors; ++v) sum.real[v] += real * x.real[v];
        double square = real * real;
        if constexpr (io::is_complex<T>) {
          const double imaginary = a.imaginary_sign * element.imag();
          for (std::size_t v = 0; v < vectors; ++v) {
            sum.real[v] -= imaginary * x.imaginary[v];
            sum.imaginary[v] += (real * x.imaginary[v]) + (imaginary * x.real[v]);
          }
          square += imaginary * imaginary;
        }
        sum.squares += square * x.squares;
      }
      to[i] = sum;
    }
  }
}

template <linalg::scalar T>
probe<T> probe<T>::multiplied_by(matrix_view<const T> a, structure kind, linalg::op how) const {
  const bool general = kind == structure::general;
  const bool mirrored = kind == structure::symmetric || kind == structure::hermitian;
  const double sign = how == linalg::op::adjoint || kind == structure::hermitian ? -1 : 1;
  const factor as_stored{a.data(), 1, a.ld(), 1, true, true, general};
  const factor transposed{a.data(), a.ld(), 1, sign, general, !mirrored, true};

  std::vector<row> result(how == linalg::op::none ? a.rows() : a.columns());
  const std::size_t share = result.size() / (4 * static_cast<std::size_t>(rt_->threads()));
  parallel_for(*rt_, result.size(), std::clamp<std::size_t>(share, 32, 1024),
               [&](std::size_t first, std::size_t end) {
                 if (how == linalg::op::none) add_product(as_stored, first, end, result);
                 if (how != linalg::op::none || mirrored)
                   add_product(transposed, first, end, result);
               });
  return {rt_, std::move(result)};
}

template <linalg::scalar T> probe<T> probe<T>::operator+(const probe& other) const {
  std::vector<row> sum = rows_;
  for (std::size_t i = 0; i < sum.size(); ++i) {
    for (std::size_t v = 0; v < vectors; ++v) {
      sum[i].real[v] += other.rows_[i].real[v];
      sum[i].imaginary[v] += other.rows_[i].imaginary[v];
    }
    sum[i].squares += other.rows_[i].squares;
  }
  return {rt_, std::move(sum)};
}

template <linalg::scalar T> double probe<T>::distance(const probe& other, std::size_t depth) const {
  constexpr double roundoff = std::numeric_limits<linalg::real_t<T>>::epsilon() / 2;
  // A complex term is two real ones. A few more roundings come from scaling, dividing and roots.
  const double roundings = static_cast<double>(io::is_complex<T> ? 2 * depth : depth) + 4;
  const double allowed = 6 * roundoff * std::sqrt(roundings);
  double worst = 0;
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    const row& x = rows_[i];
    const row& y = other.rows_[i];
    double gap = 0;
    for (std::size_t v = 0; v < vectors; ++v) {
      gap += std::norm(std::complex(static_cast<double>(x.real[v] - y.real[v]),
                                    static_cast<double>(x.imaginary[v] - y.imaginary[v])));
    }
    const double squares = x.squares + y.squares;
    if (!std::isfinite(gap + squares)) return std::numeric_limits<double>::infinity();
    if (gap > 0) worst = std::max(worst, std::sqrt(gap / vectors / squares) / allowed);
  }
  return worst;
}

template class probe<float>;
template class probe<double>;
template class probe<std::complex<float>>;
template class probe<std::complex<double>>;

} // namespace quiesce::cli
