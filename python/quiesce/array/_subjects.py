"""Lets a function of one of our arrays take whatever a program passes to NumPy's."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, ParamSpec

from quiesce._core import Array
from quiesce.array._conversion import ArrayLike, as_array, first_array
from quiesce.array._fallback import by_name, computes_itself
from quiesce.array._refusals import instead
from quiesce.array._shortcuts import with_shortcut

_Rest = ParamSpec("_Rest")


def on_any_array(
    function: Callable[Concatenate[Array, _Rest], Array],
) -> Callable[Concatenate[ArrayLike, _Rest], Array]:
    """NumPy's function of the same name gets a masked array or a table, which may skip elements."""
    first = function.__code__.co_varnames[0]

    @wraps(function)
    def general(*arguments: Any, **options: Any) -> Any:
        if not arguments:
            if first not in options:
                raise TypeError(f"{function.__name__} needs an array")
            arguments = (options.pop(first),)
        x = arguments[0]
        if type(x) is Array:
            return function(*arguments, **options)
        if computes_itself(x):
            return by_name(function.__name__, *arguments, **options)
        try:
            x = as_array(x, first_array(*arguments, *options.values()))
            return function(x, *arguments[1:], **options)
        except TypeError as refusal:
            return instead(refusal, function.__name__, arguments, options)

    published = with_shortcut(function.__name__, general)
    published.__wrapped__ = function
    return published  # type: ignore[no-any-return]
