"""The hooks into PyTorch, and into paddle_ref."""

from __future__ import annotations

from ..patching import find
from ..session import Session
from . import clips, random_operators
from .modules import Torch
from .optimizers import Optimizers


def watch(session: Session) -> bool:
    session.journal.write("framework", name="torch", version=str(find("torch.__version__")))
    torch = Torch(session)
    torch.watch()
    random_operators.watch(session)
    clips.watch(session)
    Optimizers(session, torch).watch()
    return True


def watch_reference(session: Session) -> bool:
    clips.watch_reference(session)
    return True
