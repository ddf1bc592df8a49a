"""Kernels that the plug-in turns into loops, beside the same kernels on fibers."""

import os
import re
import subprocess
from pathlib import Path

import random_kernels

WRAPPER = os.environ["QUIESCE_TEST_WRAPPER"]
REMARKS = ["-gline-tables-only", "-Rpass=quiesce-loops", "-Rpass-missed=quiesce-loops"]
# At the first two, LLVM 22 miscompiled a division under a condition.
SEEDS = [147, 180, *range(10)]

AWKWARD = """#include <sycl/sycl.hpp>
#include <cstdio>
using item = sycl::nd_item<1>;
int elsewhere(item it, int v);
int depth(item it, int n) { return n == 0 ? 0 : depth(it, n - 1) + (it.barrier(), 1); }
template <class Kernel> void run(Kernel kernel) {
  sycl::queue queue;
  int* const out = sycl::malloc_shared<int>(81, queue);
  out[80] = 0;
  queue.parallel_for(sycl::nd_range<1>(80, 40), [=](item it) {
    out[it.get_global_id(0)] = kernel(it, int(it.get_local_id(0)), out + 80);
  }).wait_and_throw();
  std::printf("%d ", out[1] + out[79]);
  sycl::free(out, queue);
}
int main() {
  run([](item it, int i, int*) { it.barrier(); return elsewhere(it, i); });
  run([](item it, int i, int* zero) { return i + depth(it, 3 + *zero); });
  run([](item it, int i, int* zero) {
    int large[20000];
    large[i + *zero] = i;
    it.barrier();
    return large[i];
  });
  run([](item it, int i, int* zero) {
    int fits[10000];
    fits[i + *zero] = 2 * i;
    it.barrier();
    return fits[i];
  });
}
"""
ORDERLY = """#include <sycl/sycl.hpp>
#include <cstdio>
using counter = sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device>;
struct counted { int* ends; ~counted() { ++*ends; } };
int main() {
  sycl::queue queue([](sycl::exception_list) {});
  int* const out = sycl::malloc_shared<int>(18, queue);
  out[0] = out[17] = 0;
  queue.parallel_for(sycl::nd_range<1>(16, 16), [=](sycl::nd_item<1> it) {
    const counted own{out};
    it.barrier();
    if (it.get_local_id(0) == 3) throw 1;
  }).wait_and_throw();
  queue.parallel_for(sycl::nd_range<1>(16, 16), [=](sycl::nd_item<1> it) {
    it.barrier();
    out[1 + it.get_local_id(0)] = counter(out[17])++;
    if (it.get_local_id(0) < 8) counter(out[17])++;
    it.barrier();
  }).wait();
  for (int i = 0; i < 17; ++i) std::printf("%d ", out[i]);
  in_lockstep(queue);
}
"""
# These have races, which a sub-group in lockstep decides. Each cell starts as its index plus 1,
# times the number of the run, so that what an earlier run left in local memory is wrong.
LOCKSTEP = """#include <sycl/sycl.hpp>
#include <cstdio>
int runs = 0;
template <class Kernel> void run(sycl::queue& queue, Kernel kernel) {
  const int number = ++runs;
  int* const out = sycl::malloc_shared<int>(65, queue);
  out[64] = 32;
  queue.submit([&](sycl::handler& h) {
    const sycl::local_accessor<int> cells(64, h);
    h.parallel_for(sycl::nd_range<1>(64, 64), [=](sycl::nd_item<1> it) {
      const int i = it.get_local_id(0);
      cells[i] = (i + 1) * number;
      out[i] = kernel(it, &cells[0], i, out[64]);
    });
  }).wait();
  std::printf("\\n");
  for (int i = 0; i < 64; ++i) std::printf("%d ", out[i]);
}
// No call to it can be inlined. That the program has it must not cost other kernels their loops.
[[gnu::weak]] int own_index() noexcept {
  return sycl::ext::oneapi::this_work_item::get_nd_item<1>().get_local_id(0);
}
void in_lockstep(sycl::queue& queue) {
  run(queue, [](auto it, int*, int, int) { it.barrier(); return own_index(); });
  run(queue, [](auto it, volatile int* all, int i, int) {
    it.barrier();
    if (i < 32) for (int far = 32; far > 0; far /= 2) all[i] = all[i] + all[i + far];
    return all[0];
  });
  run(queue, [](auto, volatile int* all, int i, int lanes) {
    for (int far = 1; far < lanes; far *= 2) {
      if (i % lanes >= far) all[i] = all[i] + all[i - far];
    }
    return all[i ^ 1];
  });
  run(queue, [](auto, int* all, int i, int) { return all[i ^ 31]; });
  run(queue, [](auto it, int* all, int i, int lanes) {
    it.barrier();
    for (int far = 1; far < lanes; far *= 2) {
      if (i % lanes + far < lanes) all[i] += all[i + far];
      sycl::group_barrier(it.get_sub_group());
    }
    return all[i];
  });
  // No race: the steps are inside a group function, whose other items have to wait for them.
  run(queue, [](auto it, int* all, int i, int lanes) {
    if (i < lanes) sycl::group_barrier(it.get_sub_group());
    it.barrier();
    sycl::joint_inclusive_scan(it.get_group(), all, all + lanes, all + lanes, sycl::plus<>());
    return all[lanes + (i % lanes)];
  });
}
"""
ELSEWHERE = """#include <sycl/sycl.hpp>
int elsewhere(sycl::nd_item<1> it, int v) {
  return sycl::reduce_over_group(it.get_group(), v, sycl::plus<>());
}
"""


def run(folder, *command, **settings):
    done = subprocess.run(
        command,
        cwd=folder,
        env=os.environ | settings,
        capture_output=True,
        text=True,
        timeout=200,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done


def test_random_kernels_give_the_results_of_fibers_at_every_vector_width(tmp_path):
    (tmp_path / "a.cpp").write_text(random_kernels.program(SEEDS))
    run(tmp_path, WRAPPER, "-w", "-O0", "a.cpp", "-o", "fibers")
    remarks = run(tmp_path, WRAPPER, "-w", *REMARKS, "a.cpp", "-o", "loops").stderr
    assert remarks.count("runs as loops") == len(SEEDS), remarks
    expected = run(tmp_path, "./fibers").stdout.splitlines()
    assert len(expected) == 6 * len(SEEDS)
    for bits in ["128", "256", "512"]:
        found = run(tmp_path, "./loops", QUIESCE_SYCL_VECTOR_BITS=bits).stdout
        assert found.splitlines() == expected, bits


def test_the_tests_of_groups_pass_as_loops(tmp_path):
    tests = Path(__file__).parents[2]
    sources = [f"-I{tests}", f"-I{tests.parent / 'src'}", tests / "frontends/sycl/group_test.cpp"]
    libraries = [os.environ[f"QUIESCE_TEST_{each}"] for each in ["MAIN", "GMOCK", "GTEST"]]
    remarks = run(tmp_path, WRAPPER, "-O1", *REMARKS, *sources, *libraries, "-o", "a").stderr
    assert remarks.count("runs as loops") >= 6, remarks
    run(tmp_path, "./a", "--gtest_filter=SyclGroup.*")


def test_a_kernel_that_stays_on_fibers_says_why_and_is_right(tmp_path):
    (tmp_path / "a.cpp").write_text(AWKWARD)
    (tmp_path / "b.cpp").write_text(ELSEWHERE)
    remarks = run(tmp_path, WRAPPER, *REMARKS, "a.cpp", "b.cpp", "-o", "a").stderr
    assert re.search(r"a\.cpp:17:\d+: remark: .* use fibers, because .* in another file", remarks)
    assert remarks.count("that is recursive") == 2
    assert remarks.count("over 64 KiB of private arrays") == 1
    assert remarks.count("runs as loops") == 1
    assert run(tmp_path, "./a").stdout.split() == ["1560", "46", "40", "80"]


def test_throwing_and_atomics_are_as_on_fibers_and_sub_groups_are_in_lockstep(tmp_path):
    (tmp_path / "a.cpp").write_text(LOCKSTEP + ORDERLY)
    run(tmp_path, WRAPPER, "a.cpp", "-o", "a")
    tickets = [*range(0, 16, 2), *range(16, 24)]
    lines = run(tmp_path, "./a").stdout.splitlines()
    cells = range(1, 65)
    assert [[int(each) for each in line.split()] for line in lines] == [
        [16, *tickets],
        [*range(64)],
        [2 * sum(cells)] * 64,
        [3 * sum(cells[i & 32 : (i ^ 1) + 1]) for i in range(64)],
        [4 * cells[i ^ 31] for i in range(64)],
        [5 * sum(cells[i : (i | 31) + 1]) for i in range(64)],
        [6 * sum(cells[: i % 32 + 1]) for i in range(64)],
    ]


def test_a_large_frame_is_made_in_the_first_block(tmp_path):
    """Anywhere else, LLVM 22's loop that probes it may overwrite a value in r11."""
    source = "void use(char*);\nvoid f(int n) { if (n > 0) { char all[60000]; use(all); } }"
    (tmp_path / "a.cpp").write_text(source)
    text = run(tmp_path, WRAPPER, "-S", "a.cpp", "-o", "-").stdout
    assert text.index("%rsp") < text.index("%edi")


def test_only_the_clang_that_it_was_built_for_loads_the_plug_in(tmp_path):
    assert "-fpass-plugin" in run(tmp_path, WRAPPER, "--show", "a.cpp").stdout
    other = run(tmp_path, WRAPPER, "--show", "a.cpp", QUIESCE_CXX="g++").stdout
    assert "-fpass-plugin" not in other
