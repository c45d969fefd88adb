"""The fixers. Each reads the file as it was and adds edits, which are applied together."""

from . import (
    accumulation,
    batch_norm,
    by_name,
    calls,
    clip_classes,
    data_parallel,
    guard,
    integers,
    methods,
    minimize_clip,
    optimizer_classes,
    optimizers,
    param_attr_clip,
    set_clip,
    sparse,
    static_ir,
    static_mode,
    switch,
    sync_flag,
    zero_dim,
)

# Each reads the marks of those before it. The tables take what the others leave, and the IR is
# chosen by what they all wrote.
FIXERS = (
    static_mode.fix,
    set_clip.fix,
    minimize_clip.fix,
    param_attr_clip.fix,
    clip_classes.fix,
    optimizers.fix,
    optimizer_classes.fix,
    batch_norm.fix,
    sync_flag.fix,
    accumulation.fix,
    guard.fix,
    data_parallel.fix,
    by_name.fix,
    sparse.fix,
    switch.fix,
    integers.fix,
    methods.fix,
    zero_dim.fix,
    calls.fix,
    static_ir.fix,
)
