"""A loop of tiled routines does not copy its operands for steps that cannot start yet."""

import numpy as np
import pytest
import quiesce
import quiesce.array as xp
from oracle import run_script

STEPS = 40


@pytest.mark.not_under_tsan("the resident size includes shadow memory")
@pytest.mark.parametrize(
    "step", ["a @ x", "x @ a", "whole_numbers @ x", "xp.tensordot(a, x, axes=1)"]
)
def test_products_wait_for_both_operands_before_they_take_memory(step, device, tmp_path):
    script = f"""
        import resource, threading
        def used():
            if "{device}" == "cpu":
                return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss << 10
            return quiesce._core.usage("{device}")["peak_memory"]
        def loop(steps):
            x = xp.ones((500, 500), device="{device}")
            gate = threading.Event()
            first = quiesce.task(gate.wait)
            quiesce.task(lambda view, **stream: None, quiesce.update(x), after=[first])
            for _ in range(steps):
                x = {step}
            assert float(xp.sum(a + 0)) == 500  # The workers have had time for what was ready.
            blocked = used()
            gate.set()
            assert float(xp.min(x)) == 1
            # A GPU is given a few milliseconds of work at a time, which may be all these steps.
            return used() if "{device}" == "cpu" else blocked
        a = xp.eye(500, device="{device}")
        whole_numbers = xp.astype(a, xp.int32)
        few = loop(1)
        print((loop({STEPS}) - few) // (8 * a.size))
    """
    assert int(run_script(tmp_path, script, QUIESCE_THREADS="2")) < STEPS // 2


@pytest.mark.parametrize("left", ["bool", "int16", "float32", "complex64"])
def test_tiles_convert_their_elements(left, device, rng):
    a = rng.integers(0, 4, (40, 50)).astype(left)
    b = rng.integers(-4, 4, (50, 30)).astype("float64")
    product = xp.asarray(a, device=device) @ xp.asarray(b, device=device)
    np.testing.assert_array_equal(np.asarray(product), a @ b, strict=True)


def test_a_spoilt_operand_spoils_the_product_and_not_the_other_operand(device):
    a, b = xp.ones((40, 40), device=device), xp.ones((40, 40), device=device)
    quiesce.task(lambda view, **stream: 1 / 0, quiesce.update(b))
    with pytest.raises(ZeroDivisionError):
        float((a @ b)[0, 0])
    assert float((a @ a)[0, 0]) == 40
