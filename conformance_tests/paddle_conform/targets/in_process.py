"""Answering in this process, as a worker would in another."""

from typing import Protocol

from ..model import Json
from ..worker import wire


class _Served(Protocol):
    def provenance(self) -> Json: ...

    def answer(self, request: Json) -> Json: ...


class InProcess:
    def __init__(self, target: _Served) -> None:
        self._target = target

    def start(self) -> Json:
        return {"hello": self._target.provenance(), "offers": getattr(self._target, "offers", {})}

    def ask(self, request: Json) -> Json:
        # Through the wire format, so that it is asked exactly what a worker is asked.
        return self._target.answer(wire.loads(wire.dumps(request)))

    def stop(self) -> None:
        pass
