"""Every clause, in the order in which they are shown."""

from ..model import Clause
from . import (
    across_ranks,
    batch_norm,
    batch_norm_state,
    by_norm,
    by_value,
    calling,
    conversion,
    descriptions,
    dtypes,
    exemptions,
    freezing,
    minimize,
    optimizers,
    poutyne_callbacks,
    set_gradient_clip,
    signatures,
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
    *exemptions.CLAUSES,
    *optimizers.CLAUSES,
    *minimize.CLAUSES,
    *poutyne_callbacks.CLAUSES,
    *dtypes.CLAUSES,
    *tensors.CLAUSES,
    *static_graph.CLAUSES,
    *set_gradient_clip.CLAUSES,
    *batch_norm.CLAUSES,
    *batch_norm_state.CLAUSES,
    *freezing.CLAUSES,
    *sync_batch_norm.CLAUSES,
    *across_ranks.CLAUSES,
    *conversion.CLAUSES,
    *signatures.CLAUSES,
    *descriptions.CLAUSES,
)
CLAUSES: tuple[Clause, ...] = tuple(map(with_pytorch_notes, _CLAUSES))
