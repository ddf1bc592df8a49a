"""Tasks and array operations inside a task take its place in the order."""

import numpy as np
import quiesce
import quiesce.array as xp


def quicksort(x):
    def split(view):
        if len(view) <= 50:
            view.sort()
            return
        half = len(view) // 2
        view.partition(half)
        quicksort(x[:half])
        quicksort(x[half:])

    quiesce.task(split, quiesce.update(x))


def test_a_recursive_sort_comes_out_sorted(rng):
    a = rng.random(6000)
    x = xp.asarray(a, copy=True)
    quicksort(x)
    doubled = x * 2
    x += 1
    np.testing.assert_array_equal(np.asarray(x), np.sort(a) + 1)
    np.testing.assert_array_equal(np.asarray(doubled), np.sort(a) * 2)


def test_so_does_one_of_numpy_s_memory(rng):
    a = rng.random(1000)
    expected = np.sort(a)
    x = xp.asarray(a)
    quicksort(x)
    np.testing.assert_array_equal(np.asarray(x), expected)


def test_operations_inside_a_task_come_before_later_ones(gate):
    x = xp.ones(10_000)

    def parent(view):
        gate.wait()
        view[...] = 2
        tripled = x * 3
        x[...] += tripled
        return tripled, float(xp.sum(x))

    inside = quiesce.task(parent, quiesce.update(x))
    later = x + 100
    x *= 10
    gate.set()
    tripled, total = inside.result()
    assert (float(tripled[5]), total, float(later[5]), float(x[5])) == (6, 80_000, 108, 80)


def test_a_child_that_cannot_nest_is_not_overtaken_and_an_unnested_one_waits_its_turn(gate):
    x, y, foreign = xp.ones(3), xp.ones(3), xp.full(3, 10.0)

    def double(view):
        view *= 2

    def parent(*_):
        gate.wait()
        x[...] += foreign
        quiesce.task(double, quiesce.update(x))
        quiesce.task(double, quiesce.update(y), unnested=True)

    inside = quiesce.task(parent, quiesce.update(x), quiesce.update(y))
    y += 1
    gate.set()
    inside.result()
    assert (float(x[0]), float(y[0])) == (22, 4)


def test_a_later_parent_s_operation_does_not_overtake_one_that_cannot_nest(gate):
    x, foreign = xp.ones(3), xp.full(3, 10.0)
    quiesce.task(lambda _: (gate.wait(), x.__iadd__(foreign)), quiesce.update(x))
    quiesce.task(lambda _: x.__imul__(2), quiesce.update(x))
    gate.set()
    quiesce.wait()
    assert float(x[0]) == 22


def test_a_task_on_a_slice_works_on_that_slice_and_multiplies_it(gate):
    x = xp.reshape(xp.arange(80_000.0), (400, 200))
    top = x[:200]

    def parent(_):
        gate.wait()
        top[...] *= 2
        return float(top[0, 1]), float((top @ xp.eye(200))[0, 2])

    inside = quiesce.task(parent, quiesce.update(top))
    x += 1
    gate.set()
    assert (inside.result(), float(x[0, 1]), float(x[200, 0])) == ((2, 4), 3, 40_001)
