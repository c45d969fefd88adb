"""Every clause, in the order in which they are shown."""

from ..model import Clause
from . import (
    batch_norm,
    batch_norm_state,
    by_norm,
    by_value,
    calling,
    conversion,
    names,
    optimizers,
    poutyne_callbacks,
    set_gradient_clip,
    static_graph,
    sync_batch_norm,
    tensors,
    thresholds,
)
from .pytorch_notes import with_pytorch_notes

_CLAUSES = (
    *by_value.CLAUSES,
    *by_norm.CLAUSES,
    *thresholds.CLAUSES,
    *calling.CLAUSES,
    *optimizers.CLAUSES,
    *poutyne_callbacks.CLAUSES,
    *tensors.CLAUSES,
    *static_graph.CLAUSES,
    *set_gradient_clip.CLAUSES,
    *batch_norm.CLAUSES,
    *batch_norm_state.CLAUSES,
    *sync_batch_norm.CLAUSES,
    *conversion.CLAUSES,
    *names.CLAUSES,
)
CLAUSES: tuple[Clause, ...] = tuple(map(with_pytorch_notes, _CLAUSES))
