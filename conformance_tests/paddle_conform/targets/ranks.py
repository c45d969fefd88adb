"""A case across ranks: a worker process for each, which together form one process group."""

import contextlib
import socket
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed, wait
from dataclasses import replace
from functools import partial

from ..errors import CannotRun
from ..model import Json
from .process import Command, Worker

# The worst first: when one rank dies, the others raise because of it.
_TROUBLE = ("crashed", "fault", "raised")
_JOIN_SECONDS = 20.0
_LOOPBACK = "lo0" if sys.platform == "darwin" else "lo"


class Ranks:
    """Keeps a group of each size between cases. After any trouble, the group is started anew."""

    def __init__(self, command: Command) -> None:
        environment = {"GLOO_SOCKET_IFNAME": _LOOPBACK} | command.environment
        self._command = replace(command, environment=environment)
        self._groups: dict[int, list[Worker]] = {}
        self._failed_starts: Counter[int] = Counter()
        self._last_failure: dict[int, Json] = {}
        self._folders = contextlib.ExitStack()

    def ask(self, requests: Sequence[Json | None]) -> Json:
        """Put each request to its rank. A rank with None stays idle, and has no values.

        The values are ``{"ranks": [each rank's values]}``.
        """
        size = len(requests)
        if size not in self._groups and (failure := self._start(size)):
            return failure
        tasks = zip(self._groups[size], requests, strict=True)
        return self._together(size, [partial(w.ask, r) if r else _idle for w, r in tasks])

    def close(self) -> None:
        for size in list(self._groups):
            self._stop(size)
        self._folders.close()

    def _start(self, size: int) -> Json | None:
        if self._failed_starts[size] >= 2:  # Or every case would wait for it in turn.
            return self._last_failure[size]
        workers = self._groups[size] = [Worker(self._command) for _ in range(size)]
        outcome = self._together(size, [partial(_load, worker) for worker in workers])
        if outcome["status"] == "values":
            folder = self._folders.enter_context(tempfile.TemporaryDirectory())
            join = {"kind": "join", "size": size}
            join["meeting"] = {"ports": _free_ports(size + 1), "folder": folder}
            seconds = max(_JOIN_SECONDS, self._command.timeout)
            tasks = [partial(w.ask, join | {"rank": n}, seconds) for n, w in enumerate(workers)]
            outcome = self._together(size, tasks)
        if outcome["status"] == "values":
            self._failed_starts[size] = 0
            return None
        self._stop(size)
        self._failed_starts[size] += 1
        if outcome["status"] in _TROUBLE:
            key = _text_key(outcome)
            outcome = outcome | {key: f"before the ranks had joined, {outcome[key]}"}
        self._last_failure[size] = outcome
        return outcome

    def _together(self, size: int, tasks: Sequence[Callable[[], Json]]) -> Json:
        outcomes: dict[int, Json] = {}
        sound = False
        with ThreadPoolExecutor(size) as pool:
            futures = [pool.submit(task) for task in tasks]
            try:
                if any(done.result()["status"] != "values" for done in as_completed(futures)):
                    wait(futures, timeout=1)  # The others may be waiting for this rank for ever.
                outcomes = {n: future.result() for n, future in enumerate(futures) if future.done()}
                statuses = {outcome["status"] for outcome in outcomes.values()}
                sound = len(outcomes) == size and statuses.isdisjoint(_TROUBLE)
            finally:
                while not sound and not all(future.done() for future in futures):
                    for worker in self._groups[size]:
                        worker.kill()
                    wait(futures, timeout=0.1)
                if not sound:
                    self._stop(size)
        return _joined(outcomes)

    def _stop(self, size: int) -> None:
        for worker in self._groups.pop(size, ()):
            worker.stop()


def by_key(request: Json, of_ranks: Sequence[Json | None]) -> Json:
    """From each rank's values to lists by rank. An empty rank may have no gradients for zeros."""
    found = []
    for share, values in zip(request["ranks"], of_ranks, strict=False):
        if share is None or values is None:
            continue
        last = share["batches"][-1]
        if "dy" in share and isinstance(last, dict) and not last["values"]:
            zeros = [0.0] * len(request["state"]["weight"])
            nothing = {"dx": [], "d_weight": zeros, "d_bias": zeros}
            values = values | {key: v for key, v in nothing.items() if values.get(key) is None}
        found.append(values)
    keys = dict.fromkeys(key for values in found for key in values)
    return {"status": "values", "values": {k: [values.get(k) for values in found] for k in keys}}


def _joined(outcomes: dict[int, Json]) -> Json:
    for status in (*_TROUBLE, "absent", "not run", "not asked"):
        if own := {rank: o for rank, o in outcomes.items() if o["status"] == status}:
            first = next(iter(own.values()))
            if status not in _TROUBLE:
                return first
            key = _text_key(first)
            said = [f"rank {rank}: {outcome[key]}" for rank, outcome in own.items()]
            said += [f"rank {rank} answered" for rank, o in outcomes.items() if o.get("values")]
            return first | {key: "; ".join(said)}
    return {"status": "values", "values": {"ranks": [o["values"] for o in outcomes.values()]}}


def _text_key(outcome: Json) -> str:
    return "message" if outcome["status"] == "raised" else "reason"


def _idle() -> Json:
    return {"status": "values", "values": None}


def _load(worker: Worker) -> Json:
    try:
        return {"status": "values", "values": worker.start()}
    except CannotRun as error:
        return {"status": "crashed", "reason": str(error)}


def _free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in held]
