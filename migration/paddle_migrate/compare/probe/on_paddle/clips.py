"""Which clips are made and applied, with what thresholds, and to which parameters.

Whether a clip changed anything is measured on the gradients themselves.
"""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from ..clip_functions import clipping_function
from ..patching import arguments, find_all, wrap, wrap_everywhere
from ..places import here
from ..session import THRESHOLDS, Session
from .homes import key_of

_MODULES = ("paddle.fluid.clip", "paddle.fluid.dygraph_grad_clip", "paddle.nn.clip")
_CLASS = re.compile(r"(GradientClip|GradClip|ClipGrad)By(Value|Norm|GlobalNorm)")
# set_gradient_clip and ParamAttr go through _create_operators, everything else through the others.
_FORMULAS = ("_create_operators", "_dygraph_clip", "_static_clip", "_pir_clip", "_clip")


def _limits(clip: Any) -> list[float]:
    found = (getattr(clip, name) for name in THRESHOLDS if hasattr(clip, name))
    return [float(np.ravel(v.numpy() if hasattr(v, "numpy") else v)[0]) for v in found]


def _is_exempt(clip: Any, parameter: Any) -> bool:
    chooses = getattr(clip, "_need_clip_func", None)
    return not getattr(parameter, "need_clip", True) or bool(chooses and not chooses(parameter))


def watch(session: Session) -> None:
    journal = session.journal
    watched: set[type] = set()
    classes = {
        value
        for module in find_all(*_MODULES)
        for name, value in vars(module).items()
        if _CLASS.fullmatch(name)
    }

    def applied(original: Any, clip: Any, *args: Any, **kwargs: Any) -> Any:
        journal.notice("clip applied", type(clip).__name__)
        if type(clip) not in classes:
            journal.notice("own clip", type(clip).__name__)
        return original(clip, *args, **kwargs)

    def formula(original: Any, clip: Any, *args: Any, **kwargs: Any) -> Any:
        given = [*args, *kwargs.values()]
        is_one_by_one = len(given) == 2
        pairs = [given] if is_one_by_one else given[0]
        if isinstance(pairs, (list, tuple)):
            with journal.observing():
                keys = [key_of(p) for p, g in pairs if g is not None and not _is_exempt(clip, p)]
                names = " ".join(owner.__name__ for owner in type(clip).__mro__)
                kind: dict[str, Any] = {} if "ByValue" in names else {"order": 2.0}
                is_joint = "ByGlobalNorm" in names
                if is_joint and is_one_by_one:
                    kind["scope"] = f"{id(pairs[0][0].block.program)} {clip.group_name}"
                for scope in [keys] if is_joint else [[key] for key in keys]:
                    session.clipping(scope, _limits(clip), session.made.get(id(clip), []), **kind)
        # On the new IR, _static_clip may hand the work to _pir_clip.
        with journal.deaf():
            return original(clip, *args, **kwargs)

    def made(original: Any, clip: Any, *args: Any, **kwargs: Any) -> Any:
        journal.notice("clip made", type(clip).__name__)
        session.made[id(clip)] = here()
        # The class of the object, since a script's subclass may replace any of these methods.
        if type(clip) not in watched:
            watched.add(type(clip))
            for method in ("__call__", *_FORMULAS):
                wrap(journal, type(clip), method, applied)
        given = arguments(original, (clip, *args), kwargs) if session.clip_scale != 1 else {}
        if not given:
            return original(clip, *args, **kwargs)
        scaled = {k: v * session.clip_scale for k, v in given.items() if k in THRESHOLDS and v}
        return original(**{**given, **scaled})

    for clip_class in classes:
        wrap(journal, clip_class, "__init__", made)
        for method in set(_FORMULAS) & set(vars(clip_class)):
            wrap(journal, clip_class, method, formula)
    functions = find_all("paddle.nn.utils.clip_grad_norm_", "paddle.nn.utils.clip_grad_value_")
    around = clipping_function(session)
    wrap_everywhere(journal, "paddle", [(found, around) for found in functions])
