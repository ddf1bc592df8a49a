// A block's columns are halved until the device's own QR is the faster, which leaves most of the
// arithmetic to gemm on the tiles where they are.
#include "frontends/linalg/kernels/householder.hpp"

#include "frontends/linalg/kernels/scalars.hpp"

namespace quiesce::linalg {
namespace {

template <class T> class panel_factoriser {
public:
  panel_factoriser(kernels<T>& device, const tile_stack<T>& a, std::size_t widest_block)
      : device_(device), leaf_(device.room_for(a, std::min(widest_block, device.widest_geqrt()))),
        sum_(device.scratch(widest_block, a.columns())),
        room_(device.scratch(widest_block, a.columns())) {}

  /// The triangle of `a` lies in its top tile.
  void factorise(const tile_stack<T>& a, matrix_view<T> t) {
    const std::size_t width = a.columns();
    const std::size_t leaf = device_.widest_geqrt();
    if (width <= leaf) {
      return device_.in_one_piece(a, leaf_, [&](matrix_view<T> whole) { device_.geqrt(whole, t); });
    }
    const interval left{0, (width + leaf) / (2 * leaf) * leaf};
    const interval right{left.last, width};
    factorise(a.from(0, left), cut_out(t, left, left));
    reflect(a.from(0, left), cut_out(t, left, left), a.from(0, right));
    factorise(a.from(left.last, right), cut_out(t, right, right));

    // T12 = -T11 V1^H V2 T22.
    const matrix_view<T> coupling = cut_out(t, left, right);
    device_.copy(op::adjoint, cut_out(a.top(), right, left), coupling);
    device_.trmm({side::right, triangle::lower, op::none, diagonal::unit, T(1)},
                 cut_out(a.top(), right, right), coupling);
    add_inner_product(a.from(width, left), a.from(width, right), T(1), coupling);
    device_.trmm({side::left, triangle::upper, op::none, diagonal::non_unit, T(-1)},
                 cut_out(t, left, left), coupling);
    device_.trmm({side::right, triangle::upper, op::none, diagonal::non_unit, T(1)},
                 cut_out(t, right, right), coupling);
  }

  /// C = Q^H C.
  void reflect(const tile_stack<T>& v, matrix_view<const T> t, const tile_stack<T>& c) {
    const interval top{0, v.columns()};
    const interval columns{0, c.columns()};
    const tile_stack<T> rest_of_v = v.from(top.last, top);
    const tile_stack<T> rest_of_c = c.from(top.last, columns);
    const matrix_view<T> sum(sum_.data(), top.size(), columns.size());
    add_inner_product(rest_of_v, rest_of_c, T(0), sum);
    reflect_top<T>(device_, {side::left, op::adjoint}, cut_out(v.top(), top, top), t,
                   cut_out(c.top(), top, columns), sum, rest_of_v.rows() > 0,
                   {room_.data(), top.size(), columns.size()});
    for (std::size_t i = 0; i < rest_of_v.pieces().size(); ++i) {
      device_.gemm({op::none, op::none, T(-1), T(1)}, rest_of_v.pieces()[i].view, sum,
                   rest_of_c.pieces()[i].view);
    }
  }

private:
  /// sum = X^H Y + beta sum, if they have any rows.
  void add_inner_product(const tile_stack<T>& x, const tile_stack<T>& y, T beta,
                         matrix_view<T> sum) {
    for (std::size_t i = 0; i < x.pieces().size(); ++i) {
      device_.gemm({op::adjoint, op::none, T(1), i == 0 ? beta : T(1)}, x.pieces()[i].view,
                   y.pieces()[i].view, sum);
    }
  }

  kernels<T>& device_;
  matrix_view<T> leaf_;
  matrix_view<T> sum_;
  matrix_view<T> room_;
};

} // namespace

template <class T>
void reflect_top(kernels<T>& device, reflection how, matrix_view<const T> v, matrix_view<const T> t,
                 matrix_view<T> c, matrix_view<T> sum, bool has_rest, matrix_view<T> room) {
  const auto times_v = [&](bool inwards, matrix_view<T> x) {
    const op op_v = inwards == (how.side_q == side::left) ? op::adjoint : op::none;
    device.trmm({how.side_q, triangle::lower, op_v, diagonal::unit, T(1)}, v, x);
  };
  const matrix_view<T> term = has_rest ? room : sum;
  device.copy(op::none, c, term);
  times_v(true, term);
  if (has_rest) device.add(T(1), term, sum);
  device.trmm({how.side_q, triangle::upper, how.op_q, diagonal::non_unit, T(1)}, t, sum);
  device.copy(op::none, sum, room);
  times_v(false, room);
  device.add(T(-1), room, c);
}

template <class T>
void factorise_panel(kernels<T>& device, const tile_stack<T>& a, std::span<const interval> blocks,
                     matrix_view<T> t) {
  panel_factoriser<T> panel(device, a, t.rows());
  for (const interval block : blocks) {
    const tile_stack<T> v = a.from(block.first, block);
    const matrix_view<T> own = cut_out(t, {0, block.size()}, block);
    panel.factorise(v, own);
    if (block.last < a.columns())
      panel.reflect(v, own, a.from(block.first, {block.last, a.columns()}));
  }
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define QUIESCE_INSTANTIATE(T)                                                                     \
  template void reflect_top<T>(kernels<T>&, reflection, matrix_view<const T>,                      \
                               matrix_view<const T>, matrix_view<T>, matrix_view<T>, bool,         \
                               matrix_view<T>);                                                    \
  template void factorise_panel<T>(kernels<T>&, const tile_stack<T>&, std::span<const interval>,   \
                                   matrix_view<T>);
// NOLINTEND(bugprone-macro-parentheses)
QUIESCE_FOR_EACH_SCALAR(QUIESCE_INSTANTIATE)
#undef QUIESCE_INSTANTIATE

} // namespace quiesce::linalg
