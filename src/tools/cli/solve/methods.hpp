// What each method is called in a summary, and what it costs.
#pragma once

#include "tools/cli/matrices/file_job.hpp"
#include "tools/cli/matrices/flops.hpp"
#include "tools/io/shape.hpp"

namespace quiesce::cli {

inline const char* title_of(method how, const io::shape& a) noexcept {
  if (how == method::cholesky) return "Cholesky (posv)";
  if (how == method::lu) return "LU with partial pivoting (gesv)";
  if (a.rows == a.columns) return "QR (gels)";
  return a.rows > a.columns ? "least squares by QR (gels)"
                            : "least squares of least norm by QR (gels)";
}

/// For real elements.
inline double flops_of(method how, const io::shape& a, std::size_t right_sides) {
  const auto rows = static_cast<double>(a.rows);
  const auto sides = static_cast<double>(right_sides);
  if (how == method::cholesky) return flops::posv(rows, sides);
  if (how == method::lu) return flops::gesv(rows, sides);
  return flops::gels(rows, static_cast<double>(a.columns), sides);
}

} // namespace quiesce::cli
