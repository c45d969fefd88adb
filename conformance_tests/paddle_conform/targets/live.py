"""Targets that run a case now: what they share, and real Paddle."""

from collections.abc import Sequence
from typing import Protocol, Self

from ..model import Case, Identity, Json
from .process import Command, Worker
from .ranks import Ranks, by_key


class Answerer(Protocol):
    """A worker, or what stands for one in this process."""

    def start(self) -> Json: ...

    def ask(self, request: Json) -> Json: ...

    def stop(self) -> object: ...


class LiveTarget:
    """One process answers most cases. A case across ranks gets a process for each rank."""

    identity: Identity

    def __init__(self, main: Answerer, command: Command) -> None:
        self._main = main
        self._ranks = Ranks(command)
        self.device = command.device
        self._greeting = main.start()
        self.provenance: Json = self._greeting["hello"]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def close(self) -> None:
        self._ranks.close()
        self._main.stop()

    @property
    def warnings(self) -> Sequence[str]:
        return ()

    def outcome(self, case: Case) -> Json:
        if case.request.get("cpu_only") and self.device != "cpu":
            return {"status": "not run", "reason": "the case is about the CPU"}
        if case.request["kind"] == "ranks":
            return self._across_ranks(case)
        return self._main.ask(case.request)

    def _across_ranks(self, case: Case) -> Json:
        common = {key: value for key, value in case.request.items() if key != "ranks"}
        shares = case.request["ranks"]
        question = {"kind": "can_synchronize", "requires": sorted(case.apis), "size": len(shares)}
        outcome = self._main.ask(question)
        if outcome["status"] == "values":
            outcome = self._ranks.ask([own and common | own | {"kind": "rank"} for own in shares])
        if outcome["status"] != "values":
            return outcome
        return by_key(case.request, outcome["values"]["ranks"])


class PaddleTarget(LiveTarget):
    """The Paddle that ``python`` (a command, as a list of words) imports."""

    def __init__(self, python: Sequence[str], device: str = "cpu", timeout: float = 60.0) -> None:
        command = Command(tuple(python), "", device, timeout)
        super().__init__(Worker(command), command)
        self.identity = Identity.from_provenance(self.provenance, device)
