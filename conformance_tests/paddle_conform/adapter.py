"""Anyone's implementation as a target: cases are put to it through four NumPy methods.

The protocol is in the manual's page on the conformance suite. A case that it cannot express,
because it is about Paddle's names or objects, is absent.
"""

from collections.abc import Sequence

from .clauses.building import GENERATIONS
from .errors import CannotRun
from .live import LiveTarget
from .model import Case, Json, Raises, Returns
from .worker.framework import tensor_spec

_NOT_ASKED = {"status": "absent", "reason": "the adapter protocol cannot express this case"}
_CLIPS = {
    f"{GENERATIONS['2.0']}Value": ("clip_by_value", ("max", "min")),
    f"{GENERATIONS['2.0']}Norm": ("clip_by_norm", ("clip_norm",)),
    f"{GENERATIONS['2.0']}GlobalNorm": ("clip_by_global_norm", ("clip_norm",)),
}
_LAYERS = {f"paddle.nn.BatchNorm{n}D" for n in (1, 2, 3)}
_LAYER_VALUES = {"y", "mean", "variance", "dx", "d_weight", "d_bias"}


class AdapterTarget(LiveTarget):
    def __init__(
        self, python: Sequence[str], spec: str, device: str = "cpu", timeout: float = 60.0
    ) -> None:
        if not all(spec.partition(":")):
            raise CannotRun(f"--adapter takes module:object, such as my_port:Adapter; got {spec!r}")
        super().__init__(python, device, timeout, adapter=spec)

    def outcome(self, case: Case) -> Json:
        if not expressible(case):
            return _NOT_ASKED
        if case.request["kind"] == "clip":
            return self.ask(_clip_call(case.request) or {})
        arguments = _layer_arguments(case.request) or {}
        for batch in case.request["batches"]:
            call = {"method": "batch_norm", "arguments": arguments | {"x": tensor_spec(batch)}}
            if (outcome := self.ask(call))["status"] != "values":
                break
            kept = outcome["values"].keys() & {"mean", "variance"}
            arguments |= {key: tensor_spec(outcome["values"][key]) for key in kept}
        return outcome


def expressible(case: Case) -> bool:
    request, expect = case.request, case.expect
    asked = set(expect.values) if isinstance(expect, Returns) else set()
    if request["kind"] == "clip":
        # Which exception a refusal raises is Paddle's own business.
        about_python = isinstance(expect, Raises) and expect.type is not None
        return asked <= {"grads", "dtypes"} and not about_python and bool(_clip_call(request))
    return request["kind"] == "batch_norm" and bool(
        asked and asked <= _LAYER_VALUES and _layer_arguments(request)
    )


def _clip_call(request: Json) -> Json | None:
    call = request["clip"]
    if call["api"] not in _CLIPS or set(request) != {"kind", "clip", "grads", "attrs"}:
        return None
    method, names = _CLIPS[call["api"]]
    limits = dict(zip(names, call["args"], strict=False)) | call["kwargs"]
    grads = [tensor_spec(grad) for grad in request["grads"]]
    flags = [attr.get("need_clip", True) for attr in request["attrs"]]
    if (
        len(call["args"]) > len(names)
        or not set(limits) <= set(names)
        or None in limits.values()
        or not all(isinstance(flag, bool) for flag in flags)
        or any(g["values"] is None or "rows" in g or g["dtype"] == "bfloat16" for g in grads)
    ):
        return None
    if method == "clip_by_value":
        limits.setdefault("min", -limits["max"])
    limits = {name: float(limit) for name, limit in limits.items()}
    return {"method": method, "arguments": {"grads": grads, "need_clip": flags, **limits}}


def _layer_arguments(request: Json) -> Json | None:
    call = request["layer"]
    given = dict(zip(("channels", "momentum", "epsilon"), call["args"], strict=False))
    given |= call["kwargs"]
    if (
        call["api"] not in _LAYERS
        or not request["batches"]
        or not set(given) <= {"channels", "momentum", "epsilon", "data_format"}
        or not set(request) <= {"kind", "layer", "batches", "state", "mode", "dy"}
    ):
        return None
    start = {"weight": 1, "bias": 0, "mean": 0, "variance": 1}
    state = {key: [fill] * given["channels"] for key, fill in start.items()}
    return {
        **{key: tensor_spec(values) for key, values in (state | request.get("state", {})).items()},
        "dy": tensor_spec(request["dy"]) if "dy" in request else None,
        "momentum": given.get("momentum", 0.9),
        "epsilon": given.get("epsilon", 1e-5),
        "training": request.get("mode") != "eval",
        "channel_axis": 1 if given.get("data_format", "NCHW")[1] == "C" else -1,
    }
