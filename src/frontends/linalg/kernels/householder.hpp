// Blocks of Householder reflectors on one device. A block is Q = I - V T V^H, where V has a unit
// lower triangle on top and T is upper triangular.
#pragma once

#include "frontends/linalg/kernels/kernels.hpp"

namespace quiesce::linalg {

/// For op(Q) C on the left, or C op(Q) on the right. `op_q` is `none` or `adjoint`.
struct reflection {
  side side_q;
  op op_q;
};

/// The middle of a reflection, which is all that needs V's triangle. On the left, `sum` comes in as
/// the rest of V^H C, if there is a rest; `c` is the part of C that the triangle meets, and is
/// finished; and `sum` goes out as the W for which the rest of C still lacks C - V W. On the right
/// all is mirrored. `room` has the shape of `c`.
template <class T>
void reflect_top(kernels<T>& device, reflection how, matrix_view<const T> v, matrix_view<const T> t,
                 matrix_view<T> c, matrix_view<T> sum, bool has_rest, matrix_view<T> room);

/// The QR factorisation of a panel, in `blocks` of its diagonal that each lie in one tile. Each
/// block's T goes at the top of its columns of `t`.
template <class T>
void factorise_panel(kernels<T>& device, const tile_stack<T>& a, std::span<const interval> blocks,
                     matrix_view<T> t);

} // namespace quiesce::linalg
