"""`quiesce explore` and the runtime's schedules together, on programs that forget a dependency."""

import os
import re
import subprocess

import pytest

EXAMPLE = os.environ["QUIESCE_TEST_EXAMPLE"]
MISTAKES = os.environ["QUIESCE_TEST_MISTAKES"]
WRONG_RESULTS = ["after", "read", "write", "wait", "chain"]


def replayed(command):
    result = subprocess.run(
        command, shell=True, stdout=subprocess.PIPE, text=True, timeout=60, check=False
    )
    return result.returncode, result.stdout


def test_the_example_is_caught_and_replayed(quiesce):
    text, replay = quiesce.finding("--", EXAMPLE, "--forget")
    assert re.match(r"Seed [1-9]\d* failed with exit status 1", text)
    assert {replayed(replay) for _ in range(5)} == {(1, "total: 0\n")}


def test_the_corrected_example_passes(quiesce):
    assert quiesce("explore", "--", EXAMPLE).startswith("20 runs passed")


@pytest.mark.parametrize("threads", ["1", "4"])
@pytest.mark.parametrize("name", WRONG_RESULTS)
def test_a_wrong_result_is_caught_and_replayed(quiesce, name, threads):
    text, replay = quiesce.finding("--", MISTAKES, name, env={"QUIESCE_THREADS": threads})
    _, wrong = re.findall(r'seed +\d+: "(\d+)"', text)
    assert {replayed(replay) for _ in range(5)} == {(0, f"{wrong}\n")}


def test_a_hang_comes_with_its_stall_report(quiesce):
    text, _ = quiesce.finding("--timeout", 4, "--", MISTAKES, "hang")
    assert re.match(r"Seed [1-9]\d* hung", text)
    assert re.search(r"quiesce: stall: .*finish.*promise", text, re.DOTALL)


@pytest.mark.parametrize("name", [*WRONG_RESULTS, "hang"])
def test_the_corrected_programs_pass(quiesce, name):
    assert quiesce("explore", "--", MISTAKES, name, "fixed").startswith("20 runs passed")
