"""The manual's Python, each block of which checks its own result."""

import pytest
import quiesce
import quiesce.array as xp
from manual import PAGES, blocks

BLOCKS = {
    f"{page.name}-{number}": code
    for page in PAGES
    for number, code in enumerate(blocks(page, "python"), 1)
}


@pytest.mark.parametrize("name", BLOCKS)
def test_a_block(name):
    assert "assert " in BLOCKS[name]
    if "needs a GPU" in BLOCKS[name]:
        pytest.importorskip("cupy")
        if "cuda:0" not in xp.__array_namespace_info__().devices():
            pytest.skip("needs gpu")
    exec(compile(BLOCKS[name], name, "exec"), {})
    quiesce.wait()
