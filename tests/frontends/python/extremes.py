"""Random arguments that lie where functions go wrong: extreme, special and of mixed signs."""

import functools
import math

import numpy as np
from oracle import DTYPES, LARGE

ORDERED = [each for each in DTYPES if "complex" not in each]
PYTHON_SCALARS = [
    *(True, False, 0, 1, -1, 2, 3, -7, 127, 128, -129, 255, 256, 2**24 + 1, 2**31, 2**53 + 1),
    *(2**63 - 1, 2**63, -(2**63), 2**64 - 1, 2**64, -(2**70)),
    *(0.0, -0.0, 0.1, 0.5, -1.0, 2.0, 2.5, 1e-320, 1e39, -1e300, math.inf, -math.inf, math.nan),
    *(1j, 2 - 0.5j),
]


@functools.cache
def edges_of(dtype):
    """The values of a real or integer type at which a limit is reached, with their neighbours."""
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        powers = [0, 2, 8, 32, 64, *(2**n for n in (7, 8, 15, 16, 24, 31, 32, 53, 62, 63, 64))]
        near = {sign * each + step for each in powers for sign in (1, -1) for step in (-1, 0, 1)}
        return np.array(sorted(each for each in near if limits.min <= each <= limits.max), dtype)
    limits = np.finfo(dtype)
    top, tiny, least = (float(x) for x in (limits.max, limits.tiny, limits.smallest_subnormal))
    marks = [0, least, tiny, top, top / 2, limits.eps, 0.1, 0.5, 1, 1.5, 2, 2.5, 3, math.pi / 2]
    marks += [f(each) for f in (math.sqrt, math.log, math.log2) for each in (top, tiny, least)]
    marks += [math.log(top) - 4e-7, math.log2(top) - 1e-7, math.log(top) + math.log(2)]
    marks += [2.0**n for n in (7, 8, 16, 24, 31, 32, 53, 63, 64)]
    values = np.array([*marks, math.inf, math.nan], dtype)
    values = np.concatenate([values, np.nextafter(values, 0), np.nextafter(values, np.inf)])
    return np.concatenate([values, -values])


class Draw:
    def __init__(self, rng):
        self.rng = rng

    def chance(self, probability=0.5):
        return bool(self.rng.random() < probability)

    def integer(self, least, most):
        return int(self.rng.integers(least, most, endpoint=True))

    def one_of(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def dtype(self, names=DTYPES):
        # Most edges are those of the floating and the 64-bit types.
        names = [*names, *(each for each in names if each.startswith("f") or each.endswith("t64"))]
        return np.dtype(self.one_of(*names))

    def shape(self, least=0, most=3):
        shape = [self.one_of(1, 2, 3, 4, 7, 9) for _ in range(self.integer(least, most))]
        if shape and self.chance(0.3):
            long = self.one_of(0, 70, 600, LARGE)
            shape = [min(each, 2) for each in shape]
            shape[self.integer(0, len(shape) - 1)] = long
        return tuple(shape)

    def axis(self, x):
        return self.integer(-x.ndim, x.ndim - 1)

    def axes(self, x):
        return tuple(d - x.ndim * self.integer(0, 1) for d in range(x.ndim) if self.chance())

    def _values(self, shape, dtype):
        rng = self.rng
        if dtype.kind == "b":
            return rng.random(shape) < 0.5
        if dtype.kind == "c":
            values = np.empty(shape, dtype)
            values.real, values.imag = (self._values(shape, values.real.dtype) for _ in range(2))
            return values
        if dtype.kind == "f":
            reach = math.log2(np.finfo(dtype).max) * self.one_of(0, 0.02, 1)
            usual = rng.normal(0, 2, shape) * 2.0 ** (rng.uniform(-1, 1, shape) * reach)
        else:
            usual = rng.integers(0 if dtype.kind == "u" or self.chance(0.3) else -4, 9, shape)
        edges = edges_of(dtype)
        # A few neighbouring edges make ties, and near ties that rounding would confuse.
        edges = edges[self.integer(0, edges.size - 4) :][:4] if self.chance(0.3) else edges
        is_edge = rng.random(shape) < self.one_of(0, 0.1, 0.5, 1)
        return np.where(is_edge, rng.choice(edges, shape), np.asarray(usual).astype(dtype))

    def array(self, shape=None, dtype=None):
        shape = self.shape() if shape is None else shape
        return np.array(self._values(shape, self.dtype() if dtype is None else np.dtype(dtype)))

    def lines(self, dtype=None):
        return self.array(self.shape(least=1), dtype)

    def matrices(self):
        return self.array(self.shape(least=2))

    def beside(self, x, shape=None, names=DTYPES):
        """An array that broadcasts with `x`, often of its type, and often with its values."""
        if shape is None:
            kept = x.shape[self.one_of(0, self.integer(0, x.ndim)) :]
            shape = tuple(n if self.chance(0.85) else 1 for n in kept)
        dtype = x.dtype if self.chance(0.4) else self.dtype(names)
        if x.dtype.kind in "iu" and x.itemsize == 8 and self.chance(0.4):
            dtype = np.dtype("uint64" if x.dtype.kind == "i" else "int64")
        other = self.array(shape, dtype)
        if x.size and x.dtype.kind != "c" and self.chance(0.4):
            taken = np.asarray(self.rng.choice(x.ravel(), shape)).astype(dtype)
            other = np.where(self.rng.random(shape) < 0.5, taken, other)
        return other

    def scalar(self):
        return self.one_of(*PYTHON_SCALARS)

    def real_scalar(self):
        return self.one_of(*(each for each in PYTHON_SCALARS if not isinstance(each, complex)))

    def operand(self, x):
        """What `beside` gives, or a scalar of Python's or of NumPy's."""
        if self.chance(0.2):
            return self.scalar()
        return self.beside(x, ())[()] if self.chance(0.1) else self.beside(x)
