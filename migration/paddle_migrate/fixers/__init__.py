"""The fixers. Each reads the file as it was and adds edits, which are applied together."""

from . import (
    batch_norm,
    calls,
    clip_classes,
    minimize_clip,
    optimizers,
    param_attr_clip,
    set_clip,
    static_mode,
    sync_flag,
)

# Those that attach a clip mark its optimizers and its ignored need_clip, so they come first.
# The tables take what the others leave.
FIXERS = (
    static_mode.fix,
    set_clip.fix,
    minimize_clip.fix,
    param_attr_clip.fix,
    clip_classes.fix,
    optimizers.fix,
    batch_norm.fix,
    sync_flag.fix,
    calls.fix,
)
