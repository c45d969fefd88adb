"""One layer's collectives with the other ranks of its group."""

import dataclasses
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

import torch
import torch.distributed as dist
from torch import Tensor

_LABEL_BYTES = 256


@dataclasses.dataclass(frozen=True)
class Peers:
    group: "dist.ProcessGroup | None"
    layer: str
    check_layers: bool

    def __deepcopy__(self, memo: object) -> Self:
        return self  # A process group cannot be copied.

    def __getstate__(self) -> dict[str, object]:
        if self.group is not None and self.group is not dist.group.WORLD:
            raise TypeError(
                f"the process_group of {self.layer} cannot be pickled; "
                "save the state_dict, or call revert_sync_batchnorm first"
            )
        return {**vars(self), "group": None}

    def exist(self) -> bool:
        if not (dist.is_available() and dist.is_initialized()):
            return False
        size = dist.get_world_size(self.group)
        if size < 0:
            raise ValueError(
                f"rank {dist.get_rank()} is not in the process_group of {self.layer}; "
                "give each rank a group that it belongs to"
            )
        return size > 1

    def gather(self, mine: Tensor) -> Tensor:
        """Every rank's tensor, stacked. The forward pass's one collective."""
        with self._meeting("forward", mine.device):
            return self._all_gather(mine)

    def sum_(self, mine: Tensor) -> None:
        """The backward pass's one collective. Higher derivatives take several."""
        with self._meeting("backward", mine.device):
            dist.all_reduce(mine, group=self.group)

    def _all_gather(self, mine: Tensor) -> Tensor:
        size = dist.get_world_size(self.group)
        everyone = mine.new_empty((size * mine.shape[0], *mine.shape[1:]))
        # torch 2.13 renames the function, and warns of the old name.
        if hasattr(dist, "all_gather_single"):
            dist.all_gather_single(everyone, mine, self.group)
        else:
            dist.all_gather_into_tensor(everyone, mine, self.group)
        return everyone.view(size, *mine.shape)

    @contextmanager
    def _meeting(self, phase: str, device: torch.device) -> Iterator[None]:
        place = f"the {phase} pass of {self.layer}"
        try:
            if self.check_layers:
                self._check(place, device)
            yield
        except RuntimeError as error:
            raise RuntimeError(
                f"rank {dist.get_rank()} could not synchronize in {place}: {error}"
            ) from error

    def _check(self, place: str, device: torch.device) -> None:
        """A collective of fixed size, so that it completes whichever layers the ranks are in."""
        label = place.encode()
        if len(label) > _LABEL_BYTES:  # Deep paths differ at their ends.
            label = label[:32] + b"..." + label[35 - _LABEL_BYTES :]
        mine = torch.tensor(list(label.ljust(_LABEL_BYTES)), dtype=torch.uint8, device=device)
        places = [bytes(row).decode(errors="replace") for row in self._all_gather(mine).tolist()]
        if len(set(places)) > 1:
            ranks = dist.get_process_group_ranks(self.group or dist.group.WORLD)
            where = (f"rank {r} is in {p.rstrip()}" for r, p in zip(ranks, places, strict=True))
            raise RuntimeError("the ranks have reached different layers: " + "; ".join(where))
