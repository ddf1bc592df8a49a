// The wording of the errors about operands.
#include "frontends/linalg/routines/checks.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace quiesce::linalg {

void checks::same_extent(const dimension& x, const dimension& y) const {
  if (x.cut.extent == y.cut.extent) return;
  refuse(fmt::format("the shapes do not match: {} has {} {}, but {} has {} {}", x.operand,
                     x.cut.extent, x.direction, y.operand, y.cut.extent, y.direction));
}

void checks::conform(const dimension& x, const dimension& y) const {
  same_extent(x, y);
  tiles_differ_ = tiles_differ_ || !x.cut.matches(y.cut);
}

void checks::square(const operand& a) const {
  if (a.rows.cut.extent == a.columns.cut.extent) return;
  refuse(fmt::format("{} must be square, but is {} x {}", a.name, a.rows.cut.extent,
                     a.columns.cut.extent));
}

void checks::column(const operand& a) const {
  if (a.columns.cut.extent == 1) return;
  refuse(fmt::format("{} must be one column, but is {} x {}", a.name, a.rows.cut.extent,
                     a.columns.cut.extent));
}

void checks::writable(const operand& output) const {
  if (output.writable) return;
  refuse(fmt::format("{} is overwritten, but is a loan of const elements", output.name));
}

void checks::writable(const operand& output, const operand& input) const {
  writable(output);
  both_spread_or_neither(output, input);
  if (output.address == input.address) {
    refuse(fmt::format("{} is overwritten, so it cannot be the same matrix as {}", output.name,
                       input.name));
  }
  const auto meet = [](interval x, interval y) {
    return std::max(x.first, y.first) < std::min(x.last, y.last);
  };
  if (output.whole == input.whole && meet(output.elements.rows, input.elements.rows) &&
      meet(output.elements.columns, input.elements.columns))
    refuse(fmt::format("{} is overwritten, so it cannot overlap {}", output.name, input.name));
}

void checks::system(const operand& a, const operand& b) const {
  square(a);
  conform(a.rows, b.rows);
  writable(b, a);
}

void checks::same_shape(const operand& x, const operand& y) const {
  same_extent(x.rows, y.rows);
  same_extent(x.columns, y.columns);
  both_spread_or_neither(x, y);
}

void checks::same_layout(const operand& x, const operand& y) const {
  conform(x.rows, y.rows);
  conform(x.columns, y.columns);
  both_spread_or_neither(x, y);
}

void checks::both_spread_or_neither(const operand& x, const operand& y) const {
  if (x.distributed == y.distributed) return;
  refuse(fmt::format("{} is on a grid, but {} is not. grid::only makes a grid of one rank",
                     (x.distributed ? x : y).name, (x.distributed ? y : x).name));
}

void checks::refuse(std::string_view reason) const {
  throw usage_error(fmt::format("{} at {}:{}: {}", routine_, where_.file, where_.line, reason));
}

} // namespace quiesce::linalg
