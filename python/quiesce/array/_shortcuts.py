"""The extension module does the commonest forms of some calls without any Python code."""

from __future__ import annotations

from functools import update_wrapper
from typing import Any

from quiesce import _core


def with_shortcut(name: str, function: Any) -> Any:
    """`function` behind the shortcut of that name, if there is one. A method's is "Array.name"."""
    if not _core.has_shortcut(name):
        return function
    quick = update_wrapper(_core.guarded(name, function, None, None), function)
    if name.startswith("Array."):  # Under its own name, pickle would find `function`.
        vars(quick)["__reduce__"] = lambda: (getattr, (_core.Array, name.removeprefix("Array.")))
    return quick
