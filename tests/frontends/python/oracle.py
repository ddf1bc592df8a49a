"""Random arrays in pairs, ours and NumPy's, and the comparison of results."""

import os
import shutil
import subprocess
import sys
import textwrap

import numpy as np
import quiesce.array as xp
import waits
from quiesce import _core

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
REALS = ["float32", "float64"]
COMPLEXES = ["complex64", "complex128"]
DTYPES = ["bool", *INTEGERS, *REALS, *COMPLEXES]
# On the CPU, an operation on fewer elements is neither deferred nor handed to a worker.
LARGE = 5000
SANITIZED = bool(os.environ.get("QUIESCE_TEST_SANITIZER"))


def random_values(rng, shape, dtype, scale=4.0):
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.asarray(rng.random(shape) < 0.5)
    if dtype.kind in "iu":
        limits = np.iinfo(dtype)
        wide = rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)
        narrow = rng.integers(max(limits.min, -9), 10, shape, dtype)
        return np.where(rng.random(shape) < 0.3, wide, narrow)
    values = rng.normal(0, scale, shape)
    return np.asarray(
        values + 1j * rng.normal(0, scale, shape) if dtype.kind == "c" else values, dtype
    )


def ours(values, device):
    return xp.asarray(values, device=device, copy=True)


def random_pair(rng, shape, dtype, device):
    """The same values in the same random layout: permuted, reversed and with gaps."""
    order = tuple(int(d) for d in rng.permutation(len(shape)))
    steps = [int(rng.choice([1, 1, -1, 2])) for _ in shape]
    base = random_values(rng, [shape[d] * abs(steps[d]) for d in order], dtype)
    back = tuple(int(d) for d in np.argsort(order))
    key = (*(slice(None, None, step) for step in steps), ...)
    return xp.permute_dims(ours(base, device), back)[key], base.transpose(back)[key]


def random_shape(rng, most=40_000):
    while True:
        shape = tuple(int(n) for n in rng.choice([1, 2, 3, 7, 33, 130, 700], rng.integers(1, 5)))
        if np.prod(shape) <= most:
            return shape


def assert_same(actual, expected, ulps=0, atol=0.0):
    expected = np.asarray(expected)
    actual = np.array(actual)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    if expected.dtype.kind in "fc" and (ulps or atol):
        limits = np.finfo(expected.dtype)
        np.testing.assert_allclose(actual, expected, ulps * limits.eps, atol + limits.tiny)
    else:
        np.testing.assert_array_equal(actual, expected)


class Counter:
    """What the runtime has done on a device since this was made."""

    def __init__(self, device):
        _core.wait()
        self._device, self._before = device, _core.usage(device)

    def __getitem__(self, what):
        _core.wait()
        return _core.usage(self._device)[what] - self._before[what]


def start_script(folder, source, **environment):
    """Runs `source` in a process of its own, as script.py. It can import `waits`."""
    shutil.copy(waits.__file__, folder)
    path = folder / "script.py"
    path.write_text("import quiesce, quiesce.array as xp\n" + textwrap.dedent(source))
    return subprocess.Popen(
        [sys.executable, str(path)],
        env=os.environ | environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish_script(process):
    try:
        out, err = process.communicate(timeout=100)
    finally:
        process.kill()
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)


def run_script(folder, source, **environment):
    """Returns the output of a script that has to end well and silently."""
    result = finish_script(start_script(folder, source, **environment))
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout
