"""Python functions as tasks."""

import gc
import json
import sys
import threading
import traceback
import weakref

import numpy as np
import pytest
import quiesce
import quiesce.array as xp
from oracle import LARGE, assert_same, finish_script, ours, run_script, start_script
from quiesce import read, task, update, write
from waits import once_waiting


class Planted(Exception):
    def __init__(self, code):
        super().__init__(f"code {code}")
        self.code = code


def planted_failure(*views):
    raise Planted(7)


def test_tasks_and_operations_give_the_sequential_result(rng):
    def blend(source, target):
        target[...] = 3 * target[::-1] + source.sum()

    mirrors = list(rng.integers(9, size=(4, LARGE)))
    arrays = [ours(each, "cpu") for each in mirrors]
    for _ in range(300):
        i, j = rng.permutation(4)[:2]
        part = slice(*sorted(rng.integers(LARGE, size=2)), rng.choice([1, 1, 3]))
        if rng.random() < 0.6:
            task(blend, read(arrays[i]), update(arrays[j][part]))
            blend(mirrors[i], mirrors[j][part])
        else:
            arrays[j], mirrors[j] = arrays[j] ^ arrays[i], mirrors[j] ^ mirrors[i]
    assert_same(xp.stack(arrays), np.stack(mirrors))


def test_views_are_numpy_s_and_only_writable_if_declared():
    x = xp.reshape(xp.arange(6), (2, 3))
    facts = task(
        lambda *views: [(type(v), v.flags.writeable, v.tolist()) for v in views],
        read(x.T),
        update(x[1]),
    )
    assert facts.result() == [
        (np.ndarray, False, [[0, 3], [1, 4], [2, 5]]),
        (np.ndarray, True, [3, 4, 5]),
    ]


def test_writing_a_view_keeps_the_rest():
    x = xp.ones(6)
    for part in (x[:1], x[2::2]):
        task(lambda view: view.fill(0), write(part))
    assert_same(x, [0.0, 1, 0, 1, 0, 1])


def test_tasks_on_separate_stretches_run_side_by_side(tmp_path):
    script = """
        import threading
        meeting = threading.Barrier(2)
        rows = xp.ones((2, 9))
        tasks = [quiesce.task(lambda _: meeting.wait(), quiesce.update(row)) for row in rows]
        print(sorted(each.result() for each in tasks))
    """
    assert run_script(tmp_path, script, QUIESCE_THREADS="2") == "[0, 1]\n"


def test_a_task_comes_after_the_futures_that_it_names(gate):
    blocked = task(gate.wait)
    later = task(blocked.done, after=blocked)
    with pytest.raises(TimeoutError):
        later.exception(0.01)
    gate.set()
    assert later.result() and later.exception() is None


def test_an_exception_keeps_its_traceback_and_spoils_only_what_was_written():
    source, spoilt = xp.ones(3), xp.ones(3)
    future = task(planted_failure, read(source), update(spoilt))
    follower = task(lambda _: pytest.fail("it ran"), read(spoilt))
    for look in (future.result, follower.result, lambda: float(xp.sum(spoilt + 1))):
        with pytest.raises(Planted, match="code 7") as caught:
            look()
        assert caught.value is future.exception()
        assert traceback.extract_tb(caught.tb)[-1].line == "raise Planted(7)"
    assert float(xp.sum(source)) == 3
    spoilt[...] = 2
    assert float(xp.sum(spoilt)) == 6


def test_wait_raises_the_error_of_a_dropped_future_once():
    task(planted_failure)
    with pytest.raises(Planted, match="^code 7$") as caught:
        quiesce.wait()
    assert caught.value.code == 7 and caught.traceback[-1].name == "planted_failure"
    quiesce.wait()


def test_wait_takes_every_error_and_the_others_stay_reachable():
    def fail(code):
        raise Planted(code)

    for code in range(3):
        task(lambda code=code: fail(code))
    with pytest.raises(Planted, match="^code 0$"):
        quiesce.wait()
    others = quiesce.other_errors()
    assert [each.code for each in others] == [1, 2]
    assert traceback.extract_tb(others[0].__traceback__)[-1].name == "fail"
    quiesce.wait()
    assert quiesce.other_errors() == []


def test_a_failure_keeps_no_memory_for_good():
    def fail_and_look():
        memory = np.ones(3)
        x = xp.asarray(memory)
        future = task(planted_failure, update(x))
        with pytest.raises(Planted):
            future.result()
        return weakref.ref(memory)

    alive = fail_and_look()
    for _ in range(3):
        quiesce.wait()
        gc.collect()
    assert alive() is None


def test_a_task_may_use_arrays_and_submit_tasks():
    def descend(depth):
        below = task(lambda: descend(depth - 1)).result() if depth else 0
        return below + int(xp.sum(xp.ones(LARGE, dtype=xp.int8)))

    assert task(lambda: descend(20)).result() == 21 * LARGE


def test_nested_tasks_each_have_the_recursion_limit_and_the_context_to_themselves():
    def recurse(depth):
        return recurse(depth - 1) + 1 if depth else 0

    def nest(depth):
        assert np.geterr()["divide"] == "warn"
        if depth % 7 == 0:
            room = sys.getrecursionlimit() * 9 // 10
            assert recurse(room) == room
        with np.errstate(divide="raise"):
            return task(lambda: nest(depth - 1)).result() + 1 if depth else 0

    assert task(lambda: nest(1200)).result() == 1200


def test_threads_share_arrays():
    total = xp.zeros(LARGE)

    def work():
        mine = xp.zeros(LARGE)
        for _ in range(200):
            mine = mine + 1
            total.__iadd__(1)
            task(lambda view: np.add(view, 1, out=view), update(total))
            assert float(xp.max(total * 0 + mine)) == float(mine[0])
        done.append(float(mine[0]))

    done = []
    threads = [threading.Thread(target=work) for _ in range(4)]
    for each in threads:
        each.start()
    for each in threads:
        each.join()
    assert done == [200] * 4
    assert_same(total, np.full(LARGE, 1600.0))


def test_a_deadlock_names_python_lines(tmp_path):
    script = """\
        x = xp.zeros(3)
        def greedy(view):
            return x.__array__()
        future = quiesce.task(greedy, quiesce.update(x))
        error = future.exception()
        print(type(error).__name__, error)
    """
    report = run_script(tmp_path, script)
    assert report.startswith("DeadlockError") and '"greedy"' in report
    assert "script.py:4" in report and "script.py:5" in report


def test_a_trace_names_python_lines(tmp_path):
    script = """\
        x = xp.sort(xp.arange(10_000))
        quiesce.task(lambda view: None, quiesce.read(x), name='a "b" \\xe9')
    """
    run_script(tmp_path, script, QUIESCE_TRACE=str(tmp_path / "trace.json"))
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    spans = {each["name"]: json.dumps(each) for each in events if each["ph"] == "X"}
    assert "script.py:2" in spans["sort"] and "script.py:3" in spans['a "b" \xe9']


def test_an_error_that_nobody_looked_at_is_printed(tmp_path):
    result = finish_script(start_script(tmp_path, "quiesce.task(lambda: 1 / 0)"))
    assert result.returncode == 0
    assert "ZeroDivisionError" in result.stderr and 'script.py", line 2' in result.stderr


@pytest.mark.parametrize("uses_the_stream", [True, False])
def test_a_task_on_a_gpu(uses_the_stream, gpu):
    cupy = pytest.importorskip("cupy")

    def add(source, target, *, stream):
        with cupy.cuda.ExternalStream(stream) if uses_the_stream else cupy.cuda.Stream.null:
            a, b = cupy.from_dlpack(source), cupy.from_dlpack(target)
            for _ in range(20):
                b += a
        return source

    x, y = xp.ones(1 << 24, device=gpu), xp.zeros(1 << 24, device=gpu)
    for _ in range(3):
        x += 1
        future = task(add, read(x), update(y))
        y *= 2
    assert float(xp.min(y)) == float(xp.max(y)) == 20 * (2 * 8 + 3 * 4 + 4 * 2)
    with pytest.raises(BufferError, match="has ended"):
        cupy.from_dlpack(future.result())


def test_a_failed_function_that_refers_to_its_array_does_not_keep_it():
    def fail():
        x = xp.zeros(3)

        def body(view):
            try:
                raise KeyError(x.shape)
            except KeyError as cause:
                raise np.exceptions.AxisError(4, 1) from cause

        task(body, update(x)).exception()
        gc.collect()
        try:
            float(x[0])
        except np.exceptions.AxisError as error:
            return weakref.ref(x), "".join(traceback.format_exception(error))

    alive, text = fail()
    quiesce.wait()
    gc.collect()
    assert alive() is None
    assert "raise KeyError(x.shape)" in text and "in body" in text
    assert "AxisError: axis 4 is out of bounds" in text


def test_a_future_returns_an_exit_like_any_exception(gate):
    future = task(lambda: gate.wait() and sys.exit(3))
    once_waiting(gate.set)
    assert future.exception().code == 3


def test_a_mask_that_changes_during_a_wait_is_used_as_it_was(gate):
    x, mask = xp.arange(8) + 100, xp.zeros(8, dtype=xp.bool)
    task(lambda view: gate.wait() and view[4:].fill(True), update(mask))

    def overwrite():
        mask[...] = xp.arange(8) < 4
        gate.set()

    once_waiting(overwrite)
    assert list(np.asarray(x[mask])) in ([104, 105, 106, 107], [100, 101, 102, 103])


def test_threads_that_assign_through_disjoint_masks_lose_nothing():
    x, lost = xp.zeros(2, dtype=xp.int64), []

    def work(own):
        mask = xp.arange(2) == own
        for i in range(5000):
            x[mask] = i
            lost.extend([i] * (int(x[own]) != i))

    threads = [threading.Thread(target=work, args=(own,)) for own in (0, 1)]
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    for each in threads:
        each.start()
    for each in threads:
        each.join()
    sys.setswitchinterval(interval)
    assert lost == []
