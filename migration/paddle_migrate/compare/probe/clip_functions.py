"""``clip_grad_norm_`` and ``clip_grad_value_``, which torch and Paddle both have."""

from __future__ import annotations

from typing import Any

from .patching import Around, arguments
from .places import here
from .session import Session


def clipping_function(session: Session) -> Around:
    def around(original: Any, *args: Any, **kwargs: Any) -> Any:
        given = arguments(original, args, kwargs)
        if not given:
            return original(*args, **kwargs)
        parameters = given["parameters"]
        given["parameters"] = [parameters] if hasattr(parameters, "shape") else list(parameters)
        name = "max_norm" if "max_norm" in given else "clip_value"
        given[name] = limit = float(given[name]) * session.clip_scale
        keys = [id(parameter) for parameter in given["parameters"]]
        # With no limit, it is a common way to measure the norm.
        if limit < float("inf"):
            for kind in ("clip made", "clip applied"):
                session.journal.notice(kind, original.__name__)
            if name == "clip_value":
                session.clipping(keys, [-limit, limit], here())
            else:
                order = float(given.get("norm_type", 2))
                session.clipping(keys, [limit], here(), order=order, adds_epsilon=True)
        with session.journal.deaf():
            return original(**given)

    return around
