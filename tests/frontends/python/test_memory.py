"""Loops keep flat memory, arrays spill under a cap, and interleaved views do not alias."""

import numpy as np
import pytest
import quiesce
import quiesce.array as xp
from oracle import run_script


@pytest.mark.not_under_tsan("the resident size includes shadow memory")
@pytest.mark.parametrize(
    "temporary", ["xp.full(N, 1.0) * 1", "xp.asarray(np.ones(N))", "xp.asarray(ones, copy=True)"]
)
def test_a_loop_that_makes_temporaries_for_a_slower_task_keeps_flat_memory(temporary, tmp_path):
    script = f"""
        import resource, waits, numpy as np
        N = 1 << 19
        ones, total = np.ones(N), xp.zeros(1)
        def consume(t, sum):
            waits.take_time(0.004)
            sum += t[-1]
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        for _ in range(100):
            t = {temporary}
            quiesce.task(consume, quiesce.read(t), quiesce.update(total))
        assert float(total[0]) == 100
        print((resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) >> 10)
    """
    assert int(run_script(tmp_path, script, QUIESCE_THREADS="2", QUIESCE_DEVICES="cpu")) < 130


def test_arrays_beyond_the_cap_spill_and_those_that_numpy_has_stay(device, tmp_path):
    script = f"""
        import numpy as np
        kept = quiesce.task(lambda view: view, quiesce.read(xp.arange(1 << 17) + 1)).result()
        shared = np.asarray(xp.arange(1 << 17) * 2)
        arrays = [xp.arange(1 << 17, device="{device}") + i for i in range(40)]
        quiesce.wait()
        for x in arrays:
            x *= 2
        for i, x in enumerate(arrays):
            assert (np.asarray(x.to_device("cpu")) - 2 * i == shared).all()
        assert kept[-1] == 1 << 17
        a = xp.ones((300, 300), device="{device}")
        assert float(xp.min(a @ a)) == 300
        quiesce.save({str(tmp_path / "run")!r}, {{"x": xp.arange(1 << 20)}})
        assert int(xp.max(quiesce.restore({str(tmp_path / "run")!r})["x"])) == (1 << 20) - 1
        try:
            xp.ones(1 << 22)
        except MemoryError as error:
            print(quiesce._core.usage("cpu")["bytes_in"] > 20 << 20, error)
    """
    limits = {"QUIESCE_HOST_MEMORY": "16M", "QUIESCE_DEVICE_MEMORY": "8M"}
    said = run_script(tmp_path, script, QUIESCE_SPILL=str(tmp_path), **limits)
    assert said.startswith("True an array of 33554432 bytes does not fit")


@pytest.mark.parametrize("shape", [(8, 6), (3, 4, 6)])
def test_interleaved_views_are_independent_and_crossing_ones_are_ordered(shape, gate):
    a = np.zeros(shape)
    first, second, row = (xp.asarray(each) for each in (a[..., 0], a[..., 1], a[1]))
    quiesce.task(lambda view: (gate.wait(), view.fill(1)), quiesce.update(first))
    quiesce.task(lambda view: view.fill(2), quiesce.update(second)).result(timeout=30)
    total = quiesce.task(np.sum, quiesce.read(row))
    gate.set()
    assert total.result() == 3 * a[1].size / 6
