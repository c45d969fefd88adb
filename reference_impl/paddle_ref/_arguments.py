"""Checks on constructor arguments. Every message says what to write instead."""

import functools
import math
from collections.abc import Callable
from typing import Any, ParamSpec

_P = ParamSpec("_P")


def number(name: str, value: Any, example: float = 1.0) -> float:
    """``value`` as a float that is not NaN."""
    try:
        if isinstance(value, bool):
            raise TypeError
        result = float(value)
    except (TypeError, ValueError):
        raise TypeError(
            f"{name} must be a number, not {value!r}; write {name}={example}, say"
        ) from None
    if math.isnan(result):
        raise ValueError(f"{name} is NaN; write a number, such as {name}={example}")
    return result


def non_negative(name: str, value: Any, example: float) -> float:
    """``value`` as a finite float of zero or more."""
    result = number(name, value, example)
    if not 0 <= result < math.inf:
        raise ValueError(
            f"{name} must be finite and not negative, got {value!r}; write {name}={example}, say"
        )
    return result


def refuses(keyword: str, advice: str) -> Callable[[Callable[_P, None]], Callable[_P, None]]:
    """Answer a keyword that ``__init__`` lacks with advice, leaving its signature as it is."""

    def decorate(init: Callable[_P, None]) -> Callable[_P, None]:
        @functools.wraps(init)
        def checked(*args: _P.args, **kwargs: _P.kwargs) -> None:
            if keyword in kwargs:
                owner = type(args[0]).__name__
                raise TypeError(f"{owner} got an unexpected keyword argument '{keyword}'. {advice}")
            init(*args, **kwargs)

        return checked

    return decorate
