"""A clip on some parameters only, which no fluid release applied to just those."""

from ...job import Job
from ...text.patch import Piece


def wrap(job: Job, clip: list[Piece], listed: list[Piece]) -> list[Piece]:
    """A clip that decides at run time, from the real parameters, as the source release did.

    The loops of append_gradient_clip_ops in 1.6.1 and 1.7.2 reuse the last parameter's clip. That
    of 1.8.5 returns at the first parameter that has none.
    """
    name = job.helper("PartialClip18" if job.is_18() else "PartialClip17")
    return [f"{name}(", *clip, ", ", *listed, ")"]
