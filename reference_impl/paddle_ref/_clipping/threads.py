"""Sharing batches of work among as many threads as torch uses."""

import contextlib
import functools
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import torch


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since threads do not survive a fork."""
    return ThreadPoolExecutor(os.cpu_count(), "paddle_ref")


def share(work: Callable[[slice], object], batches: Sequence[slice]) -> None:
    """Each thread takes the next batch, so one that another process keeps waiting does fewer."""
    remaining = iter(batches)

    def take() -> None:
        for batch in remaining:
            work(batch)

    helpers = []
    try:
        with contextlib.suppress(RuntimeError):  # A pool takes no work once the main thread ends.
            for _ in range(min(torch.get_num_threads(), len(batches)) - 1):
                helpers.append(_pool(os.getpid()).submit(take))
        take()
    finally:  # Even after an interrupt: a helper must not outlive the memory that it writes to.
        for helper in helpers:
            if not helper.cancel():
                helper.result()
