"""Where each release keeps the things that several hooks need."""

from __future__ import annotations

from typing import Any

from ..patching import find, find_all


def core(name: str) -> Any:
    """A name under ``paddle.fluid``, which is ``paddle.base`` from 2.6."""
    return find(f"paddle.base.{name}", f"paddle.fluid.{name}")


def in_dygraph() -> bool:
    """On 2.3, fluid's own function knows only the new engine, which is off."""
    return bool((find("paddle.in_dynamic_mode") or core("framework.in_dygraph_mode"))())


def is_1x() -> bool:
    return str(find("paddle.__version__")).startswith("1.")


def optimizer_bases() -> list[Any]:
    """2.0 has both families."""
    return find_all("paddle.fluid.optimizer.Optimizer", "paddle.optimizer.Optimizer")


def tensor_classes() -> tuple[Any, ...]:
    """In 1.6 a Variable is the tensor of dygraph mode too."""
    names = ("paddle.Tensor", "paddle.fluid.core.VarBase", "paddle.fluid.framework.Variable")
    return tuple(found for found in find_all(*names) if isinstance(found, type))


def is_new_ir(thing: Any) -> bool:
    """Of a program or a value."""
    return not isinstance(thing, (core("framework.Program"), core("framework.Variable")))


def key_of(parameter: Any) -> Any:
    return id(parameter) if in_dygraph() else parameter.name
