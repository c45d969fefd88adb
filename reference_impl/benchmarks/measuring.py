"""Times and peak memory of rivals that take turns, so that both meet the same machine."""

import os
import statistics
import time
from collections.abc import Callable, Mapping
from itertools import accumulate

import torch
from torch.profiler import ProfilerActivity, profile

os.environ.setdefault("KINETO_LOG_LEVEL", "6")  # Or the profiler logs each start and stop.

Work = Callable[[], object]
DEVICES = ("cpu", "cuda") if torch.cuda.is_available() else ("cpu",)


def describe(device: str) -> str:
    where = torch.cuda.get_device_name() if device == "cuda" else "CPU"
    return f"{where}, {torch.get_num_threads()} threads, torch {torch.__version__}"


def median_ms(
    rivals: Mapping[str, Work], device: str, rounds: int, before: Work = lambda: None
) -> dict[str, float]:
    wait: Work = torch.cuda.synchronize if device == "cuda" else lambda: None
    times: dict[str, list[float]] = {name: [] for name in rivals}
    for _ in range(3 + rounds):
        for name, work in rivals.items():
            before()
            wait()
            start = time.perf_counter()
            work()
            wait()
            times[name].append(time.perf_counter() - start)
    return {name: statistics.median(found[3:]) * 1e3 for name, found in times.items()}


def peak_mb(work: Work, device: str) -> float:
    """The most that torch's allocator held during the work, beyond what it held before."""
    if device == "cuda":
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        work()
        return (torch.cuda.max_memory_allocated() - before) / 1e6
    with profile(activities=[ProfilerActivity.CPU], profile_memory=True) as profiler:
        work()
    assert profiler.profiler is not None
    assert profiler.profiler.kineto_results is not None
    events = [e for e in profiler.profiler.kineto_results.events() if e.name() == "[memory]"]
    events.sort(key=lambda event: event.start_ns())
    return float(max(accumulate(event.nbytes() for event in events), default=0) / 1e6)
