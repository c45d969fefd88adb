"""``paddle_ref`` as a target. Only the cases across ranks leave this process."""

from ..errors import CannotRun
from ..model import REFERENCE, Case, Identity, Json
from ..worker.reference import Reference
from .in_process import InProcess
from .live import LiveTarget
from .process import Command


class ReferenceTarget(LiveTarget):
    identity = Identity.of(REFERENCE)

    def __init__(self, device: str = "cpu", timeout: float = 60.0) -> None:
        try:
            reference = Reference(device)
        except (RuntimeError, AssertionError) as error:
            raise CannotRun(f"torch cannot use the device {device!r}: {error}") from None
        super().__init__(InProcess(reference), Command.here(REFERENCE, device, timeout))

    def outcome(self, case: Case) -> Json:
        if case.request.get("paddle_only") and case.request.get("mode") != "static":
            return {"status": "not asked", "reason": "the case is about Paddle alone"}
        return super().outcome(case)
