"""Whether a clip object was made, and whether it was ever handed gradients.

That tells a dead clip from an idle one. Whether it bit is measured on the gradients themselves.
"""

from __future__ import annotations

import re
from typing import Any

from .journal import Journal
from .patching import find_all, wrap

_MODULES = ("paddle.fluid.clip", "paddle.fluid.dygraph_grad_clip", "paddle.nn.clip")
_CLASS = re.compile(r"(GradientClip|GradClip|ClipGrad)By(Value|Norm|GlobalNorm)")
# set_gradient_clip and ParamAttr go through _create_operators, everything else through the others.
_USES = ("__call__", "_create_operators", "_dygraph_clip", "_static_clip", "_pir_clip")


def watch(journal: Journal) -> None:
    watched: set[type] = set()

    def applied(original: Any, clip: Any, *args: Any, **kwargs: Any) -> Any:
        journal.notice("clip applied", type(clip).__name__)
        return original(clip, *args, **kwargs)

    def made(original: Any, clip: Any, *args: Any, **kwargs: Any) -> Any:
        journal.notice("clip made", type(clip).__name__)
        # The class of the object, since a script's subclass may replace any of these methods.
        if type(clip) not in watched:
            watched.add(type(clip))
            for method in _USES:
                if hasattr(clip, method):
                    wrap(journal, type(clip), method, applied)
        return original(clip, *args, **kwargs)

    classes = {
        value
        for module in find_all(*_MODULES)
        for name, value in vars(module).items()
        if _CLASS.fullmatch(name)
    }
    for clip_class in classes:
        wrap(journal, clip_class, "__init__", made)
