"""The kinds of request."""

from __future__ import annotations

import inspect
from typing import Callable

from . import clipping, conversion, layers
from .framework import Framework
from .outcomes import Json, outcome_of, stage


def signature(target: Framework, request: Json) -> Json:
    found = target.resolve(request["api"])
    function = found.__init__ if inspect.isclass(found) else found
    spelt: Json = {"parameters": [], "keyword_only": []}
    for p in inspect.signature(function).parameters.values():
        if p.name != "self":
            text = p.name if p.default is p.empty else f"{p.name}={p.default!r}"
            spelt["keyword_only" if p.kind is p.KEYWORD_ONLY else "parameters"].append(text)
    return spelt


def describe(target: Framework, request: Json) -> Json:
    """Build an object, and ask for its ``str()``."""
    with target.eager():
        built = target.build(request["call"])
        with stage("apply"):
            return {"text": str(built), "class": type(built).__name__}


def can_synchronize(target: Framework, request: Json) -> Json:
    """Asked of one process, before a process is started for each rank."""
    for api in request["requires"]:
        target.resolve(api)
    target.require_sync(request["size"])
    return {}


def join(target: Framework, request: Json) -> Json:
    target.join(request["rank"], request["size"], request["meeting"])
    return {}


_KINDS: dict[str, Callable[[Framework, Json], Json]] = {
    "signature": signature,
    "describe": describe,
    "clip": clipping.clip,
    "step": clipping.step,
    "poutyne_fit": lambda target, request: target.poutyne_fit(request),
    "batch_norm": layers.batch_norm,
    "convert": conversion.convert,
    "can_synchronize": can_synchronize,
    "join": join,
    "rank": layers.rank,
}


def answer(target: Framework, request: Json) -> Json:
    return outcome_of(lambda: _KINDS[request["kind"]](target, request))
