"""The rules. Each reads the file as it was and returns its changes, in any order."""

from .api import arguments, gone_imports, gone_names
from .batch_norm import norm_changes, norm_layers, sync_flag
from .checkpoints import loading, state_keys
from .clipping import (
    across_files,
    clip_changes,
    clip_classes,
    minimize_clip,
    param_attr_clip,
    set_clip,
    sparse,
)
from .environment import aliases, modules, source_release, version
from .gradients import accumulation, freezing, reading, second_order, tape
from .modes import data_parallel, guard, seeds, set_up, static_variables, train_eval
from .names import calls, changed, lookups, methods, namespaces
from .optimizers import constructors, formulas, optimizer_classes, raw_gradients
from .scalars import attributes, integers, sharing, truth, zero_dim
from .sequences import loops

RULES = (
    set_up.fix,
    aliases.fix,
    modules.fix,
    version.fix,
    source_release.fix,
    truth.fix,
    across_files.fix,
    set_clip.fix,
    minimize_clip.fix,
    param_attr_clip.fix,
    clip_classes.fix,
    clip_changes.fix,
    constructors.fix,
    optimizer_classes.fix,
    raw_gradients.fix,
    formulas.fix,
    norm_layers.fix,
    norm_changes.fix,
    sync_flag.fix,
    loading.fix,
    state_keys.fix,
    accumulation.fix,
    freezing.fix,
    reading.fix,
    tape.fix,
    second_order.fix,
    train_eval.fix,
    guard.fix,
    data_parallel.fix,
    seeds.fix,
    static_variables.fix,
    loops.fix,
    lookups.fix,
    namespaces.fix,
    sparse.fix,
    integers.fix,
    sharing.fix,
    attributes.fix,
    methods.fix,
    zero_dim.fix,
    calls.fix,
    gone_names.fix,
    gone_imports.fix,
    arguments.fix,
    changed.fix,
)
