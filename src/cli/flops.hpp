// The customary counts of floating-point operations, for real elements.
#pragma once

namespace quiesce::cli::flops {

/// A complex multiplication and addition take four times the operations of real ones.
constexpr double factor(bool complex) { return complex ? 4 : 1; }

constexpr double gemm(double m, double n, double k) { return 2 * m * n * k; }
constexpr double syrk(double n, double k) { return k * n * (n + 1); }
constexpr double trsm(double m, double n) { return m * m * n; }
constexpr double potrf(double n) { return n * (n + 1) * ((2 * n) + 1) / 6; }
constexpr double potrs(double n, double right_sides) { return 2 * trsm(n, right_sides); }
constexpr double posv(double n, double right_sides) { return potrf(n) + potrs(n, right_sides); }

} // namespace quiesce::cli::flops
