"""The page of `quiesce report`, as headless Chromium shows it."""

import json
import re
import shutil
import subprocess
from pathlib import Path
from urllib.parse import unquote

import pytest
from traces import AWKWARD_NAMES, Trace, diamond

# What a test's script can do. Places are a share of the timeline's width, and a row.
PRELUDE = """
const point = (share, row) => {
  const box = canvas.getBoundingClientRect();
  return { clientX: box.left + gutter + share * plotWidth(),
           clientY: box.top + axisHeight + (row + 0.8) * rowHeight, cancelable: true };
};
const hover = (share, row) => {
  canvas.dispatchEvent(new PointerEvent("pointermove", point(share, row)));
  return element("tip").hidden ? "" : element("tip").textContent;
};
const colour = (share, row) => {
  const y = axisHeight + (row + 0.8) * rowHeight;
  return [...pen.getImageData(gutter + share * plotWidth(), y, 1, 1).data].join();
};
const wheel = (share, deltaY) =>
  canvas.dispatchEvent(new WheelEvent("wheel", { ...point(share, 0), deltaY }));
const range = () => element("range").textContent;
"""


@pytest.fixture
def browse(quiesce):
    """Returns the value of a function's body in the page of a trace."""
    browser = shutil.which("chromium") or pytest.skip("needs chromium")

    def run(trace, body):
        quiesce("report", trace.save(), "-o", "page.html")
        answer = f"encodeURIComponent(JSON.stringify((() => {{ {body} }})()))"
        script = f"<script>{PRELUDE} document.body.dataset.answer = {answer};</script></body>"
        before, _, after = Path("page.html").read_text().rpartition("</body>")
        Path("tried.html").write_text(before + script + after)
        flags = ["--headless", "--no-sandbox", "--disable-gpu", "--window-size=1200,800"]
        flags += ["--host-resolver-rules=MAP * ~NOTFOUND", "--disable-background-networking"]
        flags += [f"--user-data-dir={Path('profile').resolve()}", "--enable-logging=stderr"]
        result = subprocess.run(
            [browser, *flags, "--dump-dom", Path("tried.html").resolve().as_uri()],
            capture_output=True,
            encoding="utf-8",
            timeout=120,
            check=True,
        )
        assert not re.search("Uncaught|Content Security Policy", result.stderr)
        return json.loads(unquote(re.search(r'<body data-answer="(.*?)"', result.stdout)[1]))

    return run


def test_names_stay_text_and_the_tables_are_the_terminal_s(browse, quiesce):
    title, images, scripts, tips, rows = browse(
        diamond(AWKWARD_NAMES),
        """return [document.title, document.images.length, document.scripts.length,
                   [hover(0.05, 0), hover(0.4, 0), hover(0.2, 1), hover(0.9, 0)],
                   [...document.querySelectorAll("tr")].map(
                       (row) => [...row.cells].map((cell) => cell.textContent))];""",
    )
    assert (title, images, scripts) == ("trace.json: 4 tasks in 10.0 ms.", 0, 3)
    assert [tip.split("\n")[0] for tip in tips] == AWKWARD_NAMES
    assert ["critical path" in tip for tip in tips] == [True, True, False, True]
    printed = [
        re.split("  +", each.strip()) for each in quiesce("report", "trace.json").split("\n")
    ]
    assert [[*row[1:], row[0]] for row in rows] == [each for each in printed if len(each) > 1]
    assert not re.search(r"https?:|<link|url\(", Path("page.html").read_text())


def test_the_timeline_is_drawn_and_zooms_and_moves(browse):
    seen = browse(
        diamond(),
        """const seen = { all: range(), left: colour(0.4, 0), right: colour(0.25, 1),
                          gap: colour(0.75, 0), nothing: hover(0.75, 0) };
           element("critical").click();
           Object.assign(seen, { kept: colour(0.4, 0), dimmed: colour(0.25, 1) });
           element("zoom-in").click();
           seen.half = range();
           dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight" }));
           seen.moved = range();
           element("zoom-all").click();
           wheel(0.9, -1500);
           return { ...seen, close: [hover(0, 0), hover(0.99, 0)] };""",
    )
    assert (seen["all"], seen["half"]) == ("0 ns to 10.0 ms", "2.50 ms to 7.50 ms")
    assert seen["moved"] == "3.13 ms to 8.13 ms"
    assert len({seen["left"], seen["right"], seen["gap"]}) == 3 and seen["nothing"] == ""
    assert seen["kept"] == seen["left"] and seen["dimmed"] != seen["right"]
    assert all(tip.startswith("bottom\na.cpp:7\n2.00 ms") for tip in seen["close"])


def test_a_frame_of_many_tasks_takes_a_stroke_for_each_pixel_at_most(browse):
    trace = Trace()
    for i in range(100_000):
        trace.task("worker 0", 2 * i, 1, f"task {i % 1000}")
    strokes, width, tip = browse(
        trace,
        """let strokes = 0;
           pen.fillRect = () => ++strokes;
           draw();
           const all = strokes;
           show(123456 * 1000, 1000);
           return [all, plotWidth(), hover(0.5, 0)];""",
    )
    assert width / 2 < strokes < 2.1 * width
    assert tip.startswith("task 728\n")
