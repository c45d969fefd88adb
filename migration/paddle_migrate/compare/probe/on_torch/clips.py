"""torch's clipping functions, and the clips of paddle_ref."""

from __future__ import annotations

from typing import Any

from ..clip_functions import clipping_function
from ..patching import find, find_all, wrap, wrap_everywhere
from ..places import here
from ..session import THRESHOLDS, Session

_FUNCTIONS = ("clip_grad_norm_", "clip_grad_value_", "clip_grads_with_norm_")


def watch(session: Session) -> None:
    around = clipping_function(session)
    functions = find_all(*(f"torch.nn.utils.{name}" for name in _FUNCTIONS))
    wrap_everywhere(session.journal, "torch", [(function, around) for function in functions])


def _subclasses(owner: type) -> set[type]:
    return {owner}.union(*map(_subclasses, owner.__subclasses__()))


def watch_reference(session: Session) -> None:
    journal, base = session.journal, find("paddle_ref._clipping.base.Clip")

    def made(original: Any, clip: Any, *args: Any, **kwargs: Any) -> None:
        with journal.deaf():
            original(clip, *args, **kwargs)
        journal.notice("clip made", type(clip).__name__)
        session.made[id(clip)] = here()
        for name in set(THRESHOLDS) & set(vars(clip)):
            setattr(clip, name, getattr(clip, name) * session.clip_scale)

    def applied(clip: Any, parameters: list[Any]) -> None:
        journal.notice("clip applied", type(clip).__name__)
        keys = [id(parameter) for parameter in clip._chosen(parameters)]
        limits = [float(vars(clip)[name]) for name in THRESHOLDS if name in vars(clip)]
        kind = {"order": 2.0} if len(limits) == 1 else {}
        for scope in [keys] if clip._is_global else [[key] for key in keys]:
            session.clipping(scope, limits, session.made.get(id(clip), []), **kind)

    def in_place(original: Any, clip: Any, parameters: list[Any]) -> Any:
        with journal.observing():
            applied(clip, parameters)
        return original(clip, parameters)

    def on_copies(original: Any, clip: Any, params_grads: Any) -> Any:
        pairs = original(clip, params_grads)
        with journal.observing():
            applied(clip, [parameter for parameter, _ in pairs])
            for parameter, gradient in pairs:
                session.see_clipped(parameter, gradient)
        return pairs

    for owner in _subclasses(base):
        if "__init__" in vars(owner):
            wrap(journal, owner, "__init__", made)
    wrap(journal, base, "_gradients", in_place)
    wrap(journal, base, "__call__", on_copies)
    wrap(journal, find("paddle_ref._pdparams.file"), "read", session.checkpoints.reading)
