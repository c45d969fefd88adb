"""Strict JSON, with NaN and the infinities spelt out as strings."""

from __future__ import annotations

import json
import math
from typing import Any

_NON_FINITE = ("NaN", "Infinity", "-Infinity")


def dumps(value: Any) -> str:
    return json.dumps(spelt_out(value), allow_nan=False, sort_keys=True, ensure_ascii=True)


def loads(text: str) -> Any:
    return _read_back(json.loads(text))


def spelt_out(value: Any) -> Any:
    if isinstance(value, float) and not math.isfinite(value):
        return json.dumps(value)
    if isinstance(value, dict):
        return {key: spelt_out(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [spelt_out(item) for item in value]
    return value


def _read_back(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _read_back(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_read_back(item) for item in value]
    return float(value) if value in _NON_FINITE else value
