"""No test sleeps. waits.hpp and waits.py have what to do instead."""

import re
from pathlib import Path

SUPPORT = Path(__file__).parent
ALLOWED = {SUPPORT / "waits.hpp", SUPPORT / "waits.py", Path(__file__)}
SOURCES = {".cpp", ".hpp", ".cu", ".py", ".sh"}
# It reads text, so it also finds those in the programs that a test keeps in strings.
SLEEP = re.compile(
    r"sleep_(for|until)|(\b|nano|\bu)sleep\(|\bsleep +[\d.$]|\bTimer\(|setitimer|\balarm\("
    r"|Event\(\)\.wait\(\d"
)


def test_only_the_support_functions_sleep():
    files = [path for path in SUPPORT.parent.rglob("*") if path.suffix in SOURCES]
    found = [
        (path, f"{path}:{number}: {line.strip()}")
        for path in files
        for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1)
        if SLEEP.search(line)
    ]
    assert {path for path, _ in found} >= ALLOWED, "the search misses the sleeps that are known"
    sleeps = "\n".join(text for path, text in found if path not in ALLOWED)
    assert not sleeps, f"wait for a condition, with tests/support/waits.hpp or waits.py:\n{sleeps}"
