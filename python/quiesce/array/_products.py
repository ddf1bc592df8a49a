"""Products of vectors, matrices and tensors."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from math import prod
from operator import index
from typing import Any

from quiesce import _core
from quiesce._core import Array, DType
from quiesce.array._arguments import Axes, distinct_axes, one_axis
from quiesce.array._conversion import ArrayLike, DTypeLike, as_arrays, into
from quiesce.array._dtypes import astype
from quiesce.array._views import moveaxis, reshape

# Below so many multiply-adds for a matrix, one pass over a stack beats a task for each.
_WORTH_TILES = 16**3
_WORTH_TILES_IN_A_STACK_ON_A_GPU = 192**3
# So many pay for a call of BLAS, in a product with a vector and in one of matrices.
_WORTH_A_CALL_OF_BLAS = 7**2, 3**3
# On the CPU, one core takes a whole matrix of up to so many, or the second if the stack is long.
_MOST_FOR_ONE_CORE = 128**3, 512**3
# A thin product is cut into pieces for one core each, since copying it to tiles would take about as
# long as multiplying it. Its result has a side of at most this, and is long or small.
_THIN = 128
_FEWEST_PIECES, _MOST_PIECES = 4, 256


def _as_stacks(a: Array, b: Array) -> tuple[Array, Array]:
    """Views of both with the same leading dimensions."""
    if a.shape[:-2] == b.shape[:-2]:
        return a, b
    stack = _core.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    return _core.broadcast_to(a, stack + a.shape[-2:]), _core.broadcast_to(b, stack + b.shape[-2:])


def _on_tiles(a: Array, b: Array, dtype: DType) -> Array:
    a, b = _as_stacks(a, b)
    result = _core.allocate((*a.shape[:-1], b.shape[-1]), dtype, a.device)
    for place in itertools.product(*map(range, a.shape[:-2])):
        _core.tiled_product(a[place], b[place], result[place])
    return result


def _is_symmetric(a: Array, b: Array) -> bool:
    """Whether `b` looks like the transpose of `a`. Tiles then compute one triangle."""
    return (
        a.shape == b.shape[::-1] and a._strides == b._strides[::-1] and _core.shares_storage(a, b)
    )


def _suits_blas(a: Array, b: Array) -> bool:
    """For stacks of one shape. Otherwise tiles or a fused pass suit the product better."""
    (m, k), n = a.shape[-2:], b.shape[-1]
    each = m * n * k
    if a.device != "cpu":
        is_halved = a.ndim == 2 and _is_symmetric(a, b)
        return min(m, n, k) > 1 and each >= _WORTH_TILES and a.size > 0 and not is_halved
    if k == 1 or m == n == 1 or each < _WORTH_A_CALL_OF_BLAS[min(m, n) > 1]:
        return False
    count = a.size // (m * k)
    is_thin = min(m, n) == 1 or (min(m, n) <= _THIN and max(m, n) >= 8 * _THIN)
    if is_thin or each <= _MOST_FOR_ONE_CORE[count >= 32]:
        return count * each >= _WORTH_TILES
    # Tiles also divide the inner axis among the cores.
    has_blocks = min(m, n) > _THIN and count * m * n >= _core.threads() * _THIN**2
    return (has_blocks or _core.threads() == 1) and not _is_symmetric(a, b)


def _on_blas(a: Array, b: Array, dtype: DType) -> Array | None:
    m, n = a.shape[-2], b.shape[-1]
    stacks = _as_stacks(a, b)
    if not _suits_blas(*stacks):
        return None
    if a.dtype is b.dtype and (product := _core.blas_product(*stacks)) is not None:
        return product
    # A copy that BLAS can take pays for an operand whose elements are used more than once.
    a, b = (
        _core.row_major_copy(astype(x, dtype, copy=False)) if uses > 1 else x
        for x, uses in ((a, n), (b, m))
    )
    return _core.blas_product(*_as_stacks(a, b)) if a.dtype is b.dtype else None


def _along_inner_axis(a: Array, b: Array) -> Array:
    """For a small result: the sum of a stack of products, each for a stretch of the inner axis."""
    (m, k), n = a.shape, b.shape[1]
    length = max(_MOST_FOR_ONE_CORE[0] // (m * n), k // _MOST_PIECES)
    count, end = k // length, k - k % length
    left = moveaxis(reshape(a[:, :end], (m, count, length)), 1, 0)
    pieces = matrix_product(left, reshape(b[:end], (count, length, n)))
    total = _core.reduce("add", pieces, 0, pieces.dtype, False)
    return total + matrix_product(a[:, end:], b[end:]) if end < k else total


def _has_small_result(m: int, n: int, k: int) -> bool:
    return (
        min(m, n, k) > 1
        and m * n <= _THIN**2
        and m * n * k > _FEWEST_PIECES * _MOST_FOR_ONE_CORE[0]
    )


def matrix_product(a: Array, b: Array) -> Array:
    """For matrices, or stacks of them, whose shapes are known to match."""
    if (small := _core.small_product(a, b)) is not None:
        return small
    (m, k), n = a.shape[-2:], b.shape[-1]
    if a.ndim > 2 and b.ndim == 2:
        rows = reshape(a, (prod(a.shape[:-1]), k))
        return reshape(matrix_product(rows, b), (*a.shape[:-1], n))
    dtype = _core.promote(a.dtype, b.dtype)
    if dtype.kind in "fc":
        if dtype is _core.float16:
            wide = (astype(x, _core.float32) for x in (a, b))
            return astype(matrix_product(*wide), dtype)
        if (product := _on_blas(a, b, dtype)) is not None:
            return product
        on_cpu = a.device == "cpu"
        if on_cpu and a.ndim == b.ndim == 2 and _has_small_result(m, n, k):
            return _along_inner_axis(a, b)
        worth = _WORTH_TILES if on_cpu or b.ndim == 2 else _WORTH_TILES_IN_A_STACK_ON_A_GPU
        # A product with a vector only reads the matrix, which a copy to tiles would do as well.
        if min(m, n, k) > 1 and m * n * k >= worth:
            return _on_tiles(a, b, dtype)
    return _core.sum_of_products(a[..., None], b[..., None, :, :], max(a.ndim, b.ndim) - 1)


def sum_of_products(a: Array, b: Array, axes: Axes) -> Array:
    """The sum of `a * b` over `axes`, in one pass. Half precision is summed in single."""
    dtype = _core.promote(a.dtype, b.dtype)
    if dtype is _core.float16:
        return astype(_core.sum_of_products(astype(a, _core.float32), b, axes), dtype)
    return _core.sum_of_products(a, b, axes)


def conjugate(x: Array) -> Array:
    """`x` itself if it is real."""
    return _core.unary("conj", x) if x.dtype.kind == "c" else x


def operands(x1: ArrayLike, x2: ArrayLike, dtype: DTypeLike) -> list[Array]:
    """Both as arrays, in the type that a product was asked to have, if any."""
    both = as_arrays(x1, x2)
    if dtype is None:
        return both
    dtype = _core.as_dtype(dtype)
    for x in both:
        if "buifc".index(x.dtype.kind) > "buifc".index(dtype.kind):
            raise TypeError(f"a product of {dtype} cannot have an operand of {x.dtype}")
    return [astype(x, dtype, copy=False) for x in both]


def _product(a: Array, b: Array) -> Array:
    left, right = a.shape, b.shape
    if not left or not right or left[-1] != right[-2 if len(right) > 1 else 0]:
        raise ValueError(f"arrays of shapes {left} and {right} have no matrix product")
    if len(right) == 1:
        return matrix_product(a, b[:, None])[..., 0] if len(left) > 1 else sum_of_products(a, b, 0)
    if len(left) == 1:
        return matrix_product(a[None], b)[..., 0, :]
    if left[:-2] != right[:-2]:
        _core.broadcast_shapes(left[:-2], right[:-2])
    return matrix_product(a, b)


def matmul(x1: ArrayLike, x2: ArrayLike, /, out: Any = None, *, dtype: DTypeLike = None) -> Array:
    """The matrix product. Stacks broadcast, and a vector counts as a row or a column."""
    if out is None and dtype is None and (small := _core.small_product(x1, x2)) is not None:
        return small
    return into(out, _product(*operands(x1, x2, dtype)))


def dot(a: ArrayLike, b: ArrayLike, out: Any = None) -> Array:
    """The sum of products over the last axis of `a` and the last but one, or only one, of `b`."""
    if out is None and (small := _core.small_product(a, b)) is not None:
        return small
    a, b = as_arrays(a, b)
    if a.ndim == 0 or b.ndim == 0:
        return into(out, a * b)
    return into(out, tensordot(a, b, (-1, -2)) if b.ndim > 2 else _product(a, b))


def tensordot(a: ArrayLike, b: ArrayLike, axes: int | Sequence[Axes] = 2) -> Array:
    """The contraction over two lists of axes, or the last `axes` of `a` and the first of `b`."""
    a, b = as_arrays(a, b)
    if not isinstance(axes, Sequence) and getattr(axes, "ndim", 0) == 0:
        if index(axes) < 0:
            raise ValueError(f"the number of axes cannot be negative, but is {axes}")
        axes = (range(-axes, 0), range(axes))
    of_a, of_b = axes  # type: ignore[misc]
    inner_a, inner_b = distinct_axes(of_a, a.ndim), distinct_axes(of_b, b.ndim)
    inner = [a.shape[d] for d in inner_a]
    if inner != [b.shape[d] for d in inner_b]:
        raise ValueError(f"the shapes {a.shape} and {b.shape} differ along the contracted axes")
    a = _core.pick_axes(a, (*(d for d in range(a.ndim) if d not in inner_a), *inner_a))
    b = _core.pick_axes(b, (*inner_b, *(d for d in range(b.ndim) if d not in inner_b)))
    rows, columns = a.shape[: a.ndim - len(inner)], b.shape[len(inner) :]
    product = matrix_product(
        reshape(a, (prod(rows), prod(inner))), reshape(b, (prod(inner), prod(columns)))
    )
    return reshape(product, rows + columns)


def vecdot(
    x1: ArrayLike,
    x2: ArrayLike,
    /,
    out: Any = None,
    *,
    axis: int = -1,
    keepdims: bool = False,
    dtype: DTypeLike = None,
) -> Array:
    """The sum along `axis` of the conjugate of `x1` times `x2`."""
    x1, x2 = operands(x1, x2, dtype)
    a, b = (moveaxis(x, one_axis(axis, x.ndim), -1) for x in (x1, x2))
    if a.shape[-1] != b.shape[-1]:
        raise ValueError(f"the shapes {x1.shape} and {x2.shape} differ along axis {axis}")
    product = sum_of_products(conjugate(a), b, max(a.ndim, b.ndim) - 1)
    return into(out, moveaxis(product[..., None], -1, axis) if keepdims else product)
