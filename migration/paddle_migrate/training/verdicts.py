"""What the timeline of a program means for one of its files."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto

from .events import Site


class Verdict(Enum):
    ADDS_UP = auto()
    """A ``backward()`` may add to older gradients, and the sum may be used."""
    LOST = auto()
    """A ``backward()`` may be followed by another before its gradients are used."""
    NO_TRAINING = auto()
    """An ``eval()`` may still be in force at a ``backward()``."""
    CUTS_THE_GRAPH = auto()
    """A part of a later loss may be computed under an ``eval()``."""
    UNDONE = auto()
    """An ``eval()`` may be in force when a ``no_grad`` ends, which restored the mode."""
    STILL_MOVED = auto()
    """A parameter is stopped that has momentum or decay."""
    RELEASED_LATE = auto()
    """A parameter may become trainable between a ``backward()`` and the step that uses it."""
    KEEPS_ITS_GRADIENT = auto()
    """A parameter is frozen before its gradient is cleared."""


@dataclass(frozen=True)
class Training:
    """The flags are of all the files that imports tie to this one."""

    verdicts: Mapping[Site, set[Verdict]] = field(default_factory=dict)
    has_one_mode: bool = True
    """Whether each layer's own mode is always that of the last ``train()`` or ``eval()``."""
    has_batch_norm: bool = False
    has_untrainable: bool = False
    freezes_gradients: bool = False
    """Whether some parameter is frozen before its gradient is cleared."""

    def at(self, site: Site) -> set[Verdict]:
        return self.verdicts.get(site, set())
