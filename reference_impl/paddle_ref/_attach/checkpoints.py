"""A parameter group's own ``"grad_clip"``, which a checkpoint holds as a line of JSON.

Were it left out, loading before the clip is attached would take it from the group. It is one
string because ``torch.distributed.checkpoint`` makes a key of each item of a nested dict.
"""

import functools
import json
import warnings
from collections.abc import Callable
from typing import Any

import torch
from torch.optim import Optimizer

from .._clipping.base import Clip, checked_clip
from ..fluid import clip as fluid_1_8
from ..fluid import dygraph_grad_clip as fluid_1_7
from ..nn import ClipGradByGlobalNorm, ClipGradByNorm, ClipGradByValue

_ARGUMENTS: dict[type[Clip], tuple[str, ...]] = {
    ClipGradByValue: ("max", "min"),
    ClipGradByNorm: ("clip_norm",),
    ClipGradByGlobalNorm: ("clip_norm", "group_name"),
    fluid_1_8.GradientClipByValue: ("max", "min"),
    fluid_1_8.GradientClipByNorm: ("clip_norm",),
    fluid_1_8.GradientClipByGlobalNorm: ("clip_norm", "group_name"),
    fluid_1_7.GradClipByValue: ("min_value", "max_value"),
    fluid_1_7.GradClipByNorm: ("clip_norm",),
    fluid_1_7.GradClipByGlobalNorm: ("max_global_norm",),
}
_WATCHED = "_paddle_ref_checkpoints"

# 0.1.0 pickled the clip itself, as an optimizer with nothing attached still does.
# These classes hold thresholds, and building one runs no code from the file.
torch.serialization.add_safe_globals(list(_ARGUMENTS))


def keep_clips_in_checkpoints(optimizer: Optimizer) -> None:
    """For good: the groups keep their clips after ``remove()``."""
    if _WATCHED in vars(optimizer):
        return
    # Saving is hooked, since Lightning's wrapper runs the hooks but not the inner method. Loading
    # is wrapped, since ZeroRedundancyOptimizer writes to the groups after the hooks have run.
    if hasattr(optimizer, "_optimizer_state_dict_post_hooks"):
        optimizer.register_state_dict_post_hook(_describe_clips)
    load = functools.partial(_load, optimizer, optimizer.load_state_dict)
    vars(optimizer).update({"load_state_dict": load, _WATCHED: True})


def own_clip(group: dict[str, Any]) -> Clip | None:
    """The group's ``"grad_clip"``, rebuilt if a checkpoint has left its description there."""
    if _is_description(group["grad_clip"]):
        group["grad_clip"] = _rebuilt(group["grad_clip"])
    return None if group["grad_clip"] is None else checked_clip("grad_clip", group["grad_clip"])


def described(clip: Any) -> Any:
    """Any other value is returned as it is. A clip that holds code is described by name only."""
    if not isinstance(clip, Clip):
        return clip
    arguments = None
    if type(clip) in _ARGUMENTS and getattr(clip, "_need_clip", None) is None:
        arguments = {name: getattr(clip, name) for name in _ARGUMENTS[type(clip)]}
    return json.dumps({"clip": type(clip).__name__, "arguments": arguments}, default=float)


def _is_description(value: object) -> bool:
    return isinstance(value, str) and value.startswith('{"clip": ')


def _rebuilt(description: str) -> Clip:
    saved = json.loads(description)
    for cls in _ARGUMENTS:
        if cls.__name__ == saved["clip"] and saved["arguments"] is not None:
            return cls(**saved["arguments"])
    raise ValueError(
        f"a parameter group was saved with its own {saved['clip']}, whose code a checkpoint cannot "
        'hold; give the group its "grad_clip" again, and attach the clip before loading'
    )


def _describe_clips(_: Optimizer, state_dict: dict[str, Any]) -> None:
    for group in state_dict["param_groups"]:
        if "grad_clip" in group:
            group["grad_clip"] = described(group["grad_clip"])


def _load(optimizer: Optimizer, load: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    """A group keeps the clip that it has. One that has none takes the checkpoint's."""
    kept = {
        index: group["grad_clip"]
        for index, group in enumerate(optimizer.param_groups)
        if isinstance(group.get("grad_clip", ...), Clip | None)
    }
    result = load(*args, **kwargs)
    differences = []
    for index, clip in kept.items():
        group = optimizer.param_groups[index]
        ours, saved = described(clip), described(group.get("grad_clip", clip))
        group["grad_clip"] = clip
        if saved != ours:
            differences.append(f"group {index} keeps its grad_clip, {ours}, and not {saved}")
    for group in optimizer.param_groups:
        if _is_description(group.get("grad_clip")):
            group["grad_clip"] = _rebuilt(group["grad_clip"])
    if differences:
        warnings.warn(f"the checkpoint has other clips: {'; '.join(differences)}", stacklevel=2)
    return result
