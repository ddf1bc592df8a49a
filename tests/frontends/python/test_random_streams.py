"""A seed fixes the random numbers, and no two calls, threads or children get the same ones."""

import copy
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import quiesce.array as xp
from oracle import LARGE, Counter, assert_same, ours, run_script
from quiesce import _core
from quiesce.array import random


def threefry(counter, key):
    """Of Python's integers, whose low halves are the first words."""
    mask = 2**32 - 1
    keys = [key & mask, key >> 32, 0x1BD11BDA ^ (key & mask) ^ (key >> 32)]
    a, b = counter + keys[0] & mask, (counter >> 32) + keys[1] & mask
    for step in range(20):
        turn = (13, 15, 26, 6, 17, 29, 16, 24)[step % 8]
        a = a + b & mask
        b = (b << turn & mask | b >> 32 - turn) ^ a
        if step % 4 == 3:
            i = step // 4 + 1
            a, b = a + keys[i % 3] & mask, b + keys[(i + 1) % 3] + i & mask
    return b << 32 | a


def mixed(generator, device):
    """From each way of drawing: a block, NumPy's generator, a pass and rejection."""
    return np.hstack(
        [
            generator.random(),
            generator.normal(),
            generator.gamma(2.0),
            generator.zipf(2.0),
            np.array(generator.poisson(3, 5, device=device)),
            np.array(generator.normal(size=LARGE, device=device)[-5:]),
            np.array(generator.gamma(0.5, size=LARGE, device=device)[-5:]),
        ]
    )


@pytest.mark.parametrize(
    ("counter", "key", "bits"),
    [
        (0, 0, 0x99BA4EFE_6B200159),
        (2**64 - 1, 2**64 - 1, 0xBB002BE7_1CB996FC),
        (0x85A308D3_243F6A88, 0x03707344_13198A2E, 0x483DF7A0_C4923A9C),
    ],
)
def test_the_known_answers_of_random123(counter, key, bits, device):
    assert threefry(counter, key) == bits
    counters = xp.full(LARGE, counter, dtype=xp.uint64, device=device)
    assert_same(_core.binary("random_bits", counters, key), np.full(LARGE, bits, "uint64"))


@pytest.mark.parametrize("counter", [2**32 - 1000, 2**63 - 1000, 2**64 - 1000])
def test_the_stream_is_the_same_however_it_is_cut(counter, device):
    generator = random.default_rng(1)
    state = generator.bit_generator.state
    state["state"]["counter"] = counter
    generator.bit_generator.state = state
    sizes = [None, 3, (2, 500), None, 1000, 1000, (70, 1, 70), None, 0, (), 1500]
    drawn = np.hstack([np.array(generator.random(size, device=device)).ravel() for size in sizes])
    words = [threefry((counter + i) % 2**64, state["state"]["key"]) for i in range(drawn.size)]
    assert_same(drawn, [(each >> 11) / 2**53 for each in words])


def test_normal_numbers_are_the_same_one_by_one(device):
    generator = random.default_rng(2)
    singly = [generator.normal(1, 2) for _ in range(LARGE)]
    assert_same(random.default_rng(2).normal(1, 2, LARGE, device=device), singly, atol=1e-13)


def test_the_device_makes_no_difference(gpu):
    assert_same(mixed(random.default_rng(3), gpu), mixed(random.default_rng(3), "cpu"), atol=1e-12)


def test_the_threads_make_no_difference(tmp_path):
    source = """
        import zlib
        r, n = xp.random.default_rng(5), 150_000
        p = r.random(n)
        for x in (p, r.normal(size=n), r.beta(p, 2), r.poisson(9 * p), r.permutation(n),
                  r.integers(3 << 61, size=n), r.choice(n, n, p=p / xp.sum(p))):
            print(zlib.crc32(bytes(x)))
    """
    assert len({run_script(tmp_path, source, QUIESCE_THREADS=each) for each in "12"}) == 1


@pytest.mark.parametrize(
    "draw",
    [
        lambda r, **where: r.random(**where),
        lambda r, **where: r.normal(1, 2, **where),
        lambda r, **where: r.integers(1, 7, **where),
        lambda r, **where: r.exponential(3, **where),
    ],
)
@pytest.mark.parametrize("size", [LARGE, (90, 80)])
def test_a_draw_fuses(draw, size, device):
    counter = Counter(device)
    total = xp.sum(draw(random.default_rng(4), size=size, device=device) ** 2)
    assert counter["passes"] == 1
    values = np.array(draw(random.default_rng(4), size=size, device=device))
    assert_same(total, np.sum(values**2), ulps=100)


def test_a_seed_in_each_form(device):
    expected = mixed(random.default_rng(7), device)
    for seed in (
        7,
        [7],
        [xp.int64(7)],
        np.uint8(7),
        ours([7], device),
        random.SeedSequence(7),
        random.Threefry(7),
    ):
        assert_same(mixed(random.default_rng(seed), device), expected)
    for make in (random.PCG64, random.MT19937, np.random.default_rng, np.random.RandomState):
        first, same, other = (random.default_rng(make(seed)).random() for seed in (7, 7, 8))
        assert first == same != other
    generator = random.Generator(random.PCG64(7))
    assert random.default_rng(generator) is generator
    for seed, error in [(-1, ValueError), (1.5, TypeError), ([1, -1], ValueError)]:
        with pytest.raises(error):
            random.default_rng(seed)


def test_streams_do_not_meet(device):
    parent = random.default_rng(0)
    children = [*parent.spawn(3), *parent.spawn(3)]
    jumped = [random.Generator(parent.bit_generator.jumped(n)) for n in (1, 2)]
    others = [random.default_rng(seed) for seed in (1, 2, 2**64, [0, 1], None, None)]
    streams = [parent, *children, *children[0].spawn(2), *jumped, *others]
    drawn = np.array([np.array(each.random(LARGE, device=device)) for each in streams])
    assert np.unique(drawn).size == drawn.size
    assert abs(np.corrcoef(drawn) - np.eye(len(streams))).max() < 0.1
    assert len({each.gamma(2.0) for each in streams}) == len(streams)


@pytest.mark.parametrize("make", [random.default_rng, random.RandomState])
@pytest.mark.parametrize("is_used", [False, True])
def test_a_copy_goes_on_as_the_original(make, is_used, device):
    generator = make(8)
    if is_used:
        mixed(generator, device)
    copies = [pickle.loads(pickle.dumps(generator)), copy.deepcopy(generator)]
    expected = mixed(generator, device)
    for each in copies:
        assert type(each) is type(generator)
        assert_same(mixed(each, device), expected)


def test_a_copy_remembers_its_children():
    generator = random.default_rng(9)
    generator.spawn(2)
    twin = pickle.loads(pickle.dumps(generator))
    assert twin.spawn(1)[0].random() == generator.spawn(1)[0].random()


def test_the_global_state(device):
    random.seed(10)
    first = mixed(random, device)
    state = random.get_state()
    second = mixed(random, device)
    assert not np.array_equal(first, second)
    random.set_state(state)
    assert_same(mixed(random, device), second)
    random.seed(10)
    assert_same(mixed(random, device), first)
    with pytest.raises(ValueError, match="Threefry"):
        random.set_state(np.random.get_state(legacy=False))


def test_every_name_of_numpy_is_ours():
    for name in np.random.__all__:
        if not isinstance(getattr(np.random, name), type) and name not in ("default_rng", "seed"):
            assert isinstance(getattr(random, name).__self__, random.RandomState)
    for name in ("Generator", "RandomState"):
        public = {each for each in dir(getattr(np.random, name)) if not each.startswith("_")}
        assert public <= set(dir(getattr(random, name)))


def test_threads_share_out_one_stream(device):
    generator = random.default_rng(11)

    def draw(size):
        return [np.array(generator.random(each, device=device)) for each in [None, size] * 100]

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            drawn = np.hstack(sum(pool.map(draw, [None, 3, 900, 1100]), []))
    finally:
        sys.setswitchinterval(interval)
    assert_same(np.sort(drawn), np.sort(np.array(random.default_rng(11).random(drawn.size))))


def test_a_forked_child_goes_on_as_its_parent(tmp_path):
    source = """
        import os
        xp.random.rand(), xp.random.gamma(2), xp.random.rand(5000)
        if child := os.fork():
            assert os.waitpid(child, 0)[1] == 0
        print(xp.random.rand(), xp.random.gamma(2), xp.random.rand(2), xp.random.rand(5000)[-1])
    """
    child, parent = run_script(tmp_path, source).splitlines()
    assert child == parent


def test_the_global_seed_also_fixes_what_other_libraries_draw():
    xp.random.seed(7)
    assert np.random.rand() == np.random.RandomState(7).rand()
