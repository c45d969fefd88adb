"""Clips on some parameters only, and clips that leave their input alone."""

from __future__ import annotations

import types
from typing import Any

import paddle


class PartialClip18(paddle.nn.ClipGradByNorm):
    """A partial clip as Paddle 1.8 ran it: off, unless every trained parameter is listed."""

    def __init__(self, clip: Any, listed: Any) -> None:
        super().__init__(1.0)  # Optimizers accept only Paddle's own clip classes.
        self.clip = clip
        self.listed = {getattr(param, "name", param) for param in listed}

    def __call__(self, params_grads: Any) -> Any:
        if all(p.name in self.listed for p, g in params_grads if g is not None):
            return self.clip(params_grads)
        return params_grads


class PartialClip17(PartialClip18):
    """A partial clip as Paddle 1.7 ran it: all or nothing, decided by the name that sorts last."""

    def __call__(self, params_grads: Any) -> Any:
        pairs = [(p, g) for p, g in params_grads if g is not None]
        if max(p.name for p, _ in pairs) not in self.listed:
            return pairs
        if not isinstance(self.clip, paddle.nn.ClipGradByGlobalNorm):
            return self.clip(pairs)
        # The norm is that of the listed gradients, and yet it scales them all.
        squares = [paddle.sum(g * g) for p, g in pairs if p.name in self.listed]
        limit = paddle.full([1], self.clip.clip_norm, squares[0].dtype)
        scale = limit / paddle.maximum(limit, paddle.sqrt(paddle.add_n(squares)))
        return [(p, g * scale) for p, g in pairs]


def clip_parameters(clip: Any, param_list: Any = None, program: Any = None) -> None:
    """Leave a clip on the parameters that exist now, for any optimizer that has none of its own."""
    block = (program or paddle.static.default_main_program()).global_block()
    for param in block.all_parameters() if param_list is None else param_list:
        (block.var(param) if isinstance(param, str) else param).gradient_clip_attr = clip


class ClippedAttr(paddle.ParamAttr):
    """A ParamAttr that leaves a clip on its parameter, where ClipsOfParameters finds it."""

    def __init__(self, attr: Any, clip: Any) -> None:
        self.__dict__ = dict(vars(attr))
        self.clip = clip

    def _to_kwargs(self, with_initializer: bool = False) -> Any:
        settings = super()._to_kwargs(with_initializer)
        settings["optimize_attr"]["clip"] = self.clip
        return settings


class ClipsOfParameters(paddle.nn.ClipGradByNorm):
    """The parameters' own clips as Paddle 1.7 ran them: that of the last name serves for all."""

    def __init__(self) -> None:
        super().__init__(1.0)  # Optimizers accept only Paddle's own clip classes.

    def __call__(self, params_grads: Any) -> Any:
        clips = {p.name: p.optimize_attr.get("clip") for p, g in params_grads if g is not None}
        last = clips[max(clips)] if clips else None
        if last is None or paddle.in_dynamic_mode():
            return params_grads
        group = getattr(last, "group_name", None)
        listed = [name for name in clips if getattr(clips[name], "group_name", None) == group]
        return PartialClip17(last, listed)(params_grads)


def clip_classes() -> Any:
    """The clips under their names in 1.x, for code that picks one by its name."""
    kinds = ("Value", "Norm", "GlobalNorm")
    found = {f"GradientClipBy{kind}": getattr(paddle.nn, f"ClipGradBy{kind}") for kind in kinds}
    return types.SimpleNamespace(**found, **{name[8:]: found[name] for name in found})


class SparingGlobalNorm(paddle.nn.ClipGradByGlobalNorm):
    """As up to 2.6, it leaves the gradients that it is given unclipped, and returns new ones."""

    def _dygraph_clip(self, params_grads: Any) -> Any:
        with paddle.no_grad():
            copies = [
                (p, g if g is None or g.is_selected_rows() else g.clone()) for p, g in params_grads
            ]
        return super()._dygraph_clip(copies)
