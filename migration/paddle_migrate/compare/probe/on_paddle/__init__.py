"""The hooks into Paddle, from 1.6 on."""

from __future__ import annotations

import sys

from ..patching import find
from ..session import Session
from . import clips, random_operators, saving, traced
from .dygraph import Dygraph
from .optimizers import Optimizers
from .static import Static


def watch(session: Session) -> bool:
    """Before 2.0, ``import paddle`` need not import fluid."""
    if "paddle.fluid" not in sys.modules and "paddle.base" not in sys.modules:
        return False
    session.journal.write("framework", name="paddle", version=str(find("paddle.__version__")))
    dygraph, static = Dygraph(session), Static(session)
    random_operators.watch(session, static)
    clips.watch(session)
    saving.watch(session)
    if session.tracer.is_wanted:
        traced.watch(dygraph, static)
    dygraph.watch()
    static.watch()
    Optimizers(session, dygraph, static).watch()
    return True
