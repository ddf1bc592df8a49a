"""Fails a test that skips for want of something which QUIESCE_TEST_LACKS does not list.

docs/testing.md has the rule.
"""

import os
import re

import pytest

ALL_SKIPPED = 77


def is_expected(reason, lacks):
    # The second form is pytest.importorskip's.
    need = re.match(r"needs ([^:]+)|could not import '(\w+)'", reason)
    return need[need.lastindex] in lacks if need else reason.startswith("not applicable: ")


def fail_if_unexpected(report):
    lacks = os.environ.get("QUIESCE_TEST_LACKS")
    if lacks is None or not report.skipped or hasattr(report, "wasxfail"):
        return
    reason = report.longrepr[2].removeprefix("Skipped: ")
    if not is_expected(reason, lacks.split()):
        report.outcome, report.longrepr = "failed", f"unexpected skip: {reason}"


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    fail_if_unexpected((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    fail_if_unexpected((yield).get_result())


def pytest_runtest_setup(item):
    sanitizer = os.environ.get("QUIESCE_TEST_SANITIZER", "")
    if item.get_closest_marker("limits_memory") and sanitizer:
        pytest.skip("not applicable: a sanitizer needs more address space than the limit leaves")
    if (mark := item.get_closest_marker("not_under_tsan")) and "thread" in sanitizer:
        pytest.skip(f"not applicable: under ThreadSanitizer, {mark.args[0]}")


def pytest_sessionfinish(session, exitstatus):
    """Lets CTest show a file whose tests were all skipped as skipped, not as passed."""
    outcomes = session.config.pluginmanager.get_plugin("terminalreporter").stats
    ended_well = exitstatus in (pytest.ExitCode.OK, pytest.ExitCode.NO_TESTS_COLLECTED)
    if ended_well and "skipped" in outcomes and "passed" not in outcomes:
        session.exitstatus = ALL_SKIPPED
