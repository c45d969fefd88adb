"""Requests, expectations and outcomes as short text for people."""

from typing import Any

from ..model import Crashes, Expectation, Json, Raises, Returns

_MAIN_CALL = ("clip", "call", "optimizer", "callback", "layer", "layers", "api")
_IMPLIED = ("kind", "requires", "paddle_only", "needs_gpu_kernel", "needs_keyword", "cpu_only")


def value(item: Any) -> str:
    if isinstance(item, float):
        return f"{item:.9g}"
    if isinstance(item, list):
        return f"[{', '.join(map(value, item))}]"
    if not isinstance(item, dict):
        return repr(item)
    if item.keys() == {"api"}:
        return str(item["api"])
    if "api" in item:
        words = [*map(value, item["args"]), *_keywords(item["kwargs"])]
        return f"{item['api']}({', '.join(words)})"
    if "parameter" in item:
        return f"p{item['parameter']}"
    if "all_but" in item:
        return f"lambda p: p not in [{', '.join(f'p{index}' for index in item['all_but'])}]"
    return "{" + ", ".join(f"{key}: {value(part)}" for key, part in item.items()) + "}"


def _keywords(items: Json) -> list[str]:
    return [f"{key}={value(item)}" for key, item in items.items()]


def request(asked: Json) -> str:
    call, inputs = request_parts(asked)
    return f"{call} with {', '.join(inputs)}" if inputs else call


def request_parts(asked: Json) -> tuple[str, list[str]]:
    """The main call, and each other input."""
    main = next(key for key in _MAIN_CALL if key in asked)
    rest = {
        key: item
        for key, item in asked.items()
        if key not in (main, *_IMPLIED) and (key != "attrs" or any(item))
    }
    call = asked[main] if main == "api" else value(asked[main])
    return call, _keywords(rest)


def expectation(expect: Expectation) -> str:
    if isinstance(expect, Crashes):
        text = "the process dies" + (", or an error is raised" if expect.or_raises else "")
        return text + (", or the values are garbage" if expect.or_garbage else "")
    if isinstance(expect, Raises):
        text = f"raises {expect.type or 'an error'}"
        text += f" at the {expect.stage} stage" if expect.stage else ""
        return text + (f", saying {expect.saying!r}" if expect.saying else "")
    return ", ".join(_keywords(expect.values))


def outcome(found: Json, *beside: Expectation) -> str:
    """Of values, only those that the expectations name, if they name any."""
    if found["status"] == "raised":
        stage = "" if found["stage"] == "any" else f" at the {found['stage']} stage"
        return f"raised {found['type']}{stage}: {found['message']}"
    if found["status"] != "values":
        return f"{found['status']}: {found['reason']}"
    keys = [key for expect in beside if isinstance(expect, Returns) for key in expect.values]
    shown = {key: found["values"][key] for key in keys if key in found["values"]}
    return ", ".join(_keywords(shown or found["values"]))
