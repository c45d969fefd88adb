"""Anyone's implementation as a target: cases are put to it through methods on NumPy arrays."""

from collections.abc import Sequence

import numpy as np

from ..clauses.building import generation_of, is_spelt_for
from ..model import PYTORCH, Case, Identity, Json, Raises, Returns
from ..worker.framework import tensor_spec
from ..worker.outcomes import NotAsked
from . import adapter_requests
from .adapter_requests import require
from .live import Answerer, LiveTarget
from .process import Command
from .ranks import by_key

_OF_A_LAYER = {"y", "mean", "variance", "dx", "d_weight", "d_bias", "weight", "bias"}
# What a case of each kind may look at, if an adapter is to answer it.
_VISIBLE = {
    "clip": {"grads", "dtypes"},
    "step": {"weights", "grads_after", "grads_accumulated"},
    "batch_norm": _OF_A_LAYER,
    "ranks": _OF_A_LAYER,
}


def request_for(case: Case, like: str | None = None) -> Json:
    """What an adapter is asked. Raises ``NotAsked``."""
    request, expect = case.request, case.expect
    kind = request["kind"]
    release = None if like == PYTORCH else like
    if release is not None and release not in case.present:
        raise NotAsked(f"Paddle {release} does not have what the case calls")
    if not is_spelt_for(case, generation_of(release)):
        raise NotAsked("the case is about the classes of another generation")
    if kind == "convert":
        return adapter_requests.convert(request)
    if kind == "batch_norm" and not request["batches"]:
        return adapter_requests.new_layer(request)
    asked = set(expect.values) if isinstance(expect, Returns) else set()
    require(kind in _VISIBLE and asked <= _VISIBLE[kind])
    # Which exception a refusal raises is Paddle's own business.
    require(asked or (kind == "clip" and isinstance(expect, Raises) and expect.type is None))
    if release is not None:
        # Paddle checks a lone bound but not two, and an adapter is always given two.
        is_value = kind == "clip" and request["clip"]["api"].endswith("Value")
        bounds = [b for b in request["clip"]["args"] if b is not None] if is_value else []
        require(asked or len(bounds) != 1)
        if request.get("cpu_only"):
            raise NotAsked("a port need not lack a kernel because Paddle does")
    if kind in ("clip", "step"):
        return adapter_requests.clip(request) if kind == "clip" else adapter_requests.step(request)
    return adapter_requests.batch_norm(request, asked)


class AdapterTarget(LiveTarget):
    """With ``like``, it is held to that recorded target, and asked in its spelling."""

    def __init__(self, main: Answerer, command: Command, like: str | None = None) -> None:
        super().__init__(main, command)
        self.identity = Identity(self.provenance["adapter"], like, exact=like is not None)
        self.methods: list[str] = self._greeting["offers"]["methods"]
        self._can_start_ranks = bool(command.target)

    @property
    def warnings(self) -> Sequence[str]:
        return list(self._greeting["offers"]["warnings"])

    def outcome(self, case: Case) -> Json:
        try:
            request = request_for(case, self.identity.held_to)
        except NotAsked as reason:
            return {"status": "not asked", "reason": str(reason)}
        if case.request.get("cpu_only") and self.device != "cpu":
            return {"status": "not run", "reason": "the case is about the CPU"}
        if case.request["kind"] == "step":
            return _with_gradients(case, self._main.ask(request))
        if case.request["kind"] == "batch_norm" and case.request["batches"]:
            return self._one_process(case.request, request)
        if case.request["kind"] == "ranks":
            return self._several_ranks(case.request, request)
        return self._main.ask(request)

    def _one_process(self, asked: Json, request: Json) -> Json:
        outcome = self._each_batch(request, [asked])
        if outcome["status"] != "values":
            return outcome
        (values,) = outcome["values"]["ranks"]
        if "frozen" in request["optional"]:  # The case looks at one step of SGD at rate 1.
            for name in ("weight", "bias"):
                start = np.array(request["arguments"][name]["values"], "float64")
                values[name] = (start - np.ravel(values.get(f"d_{name}") or 0)).tolist()
        return {"status": "values", "values": values}

    def _several_ranks(self, asked: Json, request: Json) -> Json:
        if request["method"] not in self.methods:
            return {"status": "absent", "reason": f"the adapter has no {request['method']}"}
        if "join_ranks" not in self.methods and None in asked["ranks"]:
            return {"status": "not asked", "reason": "only a rank with its own process can be idle"}
        if "join_ranks" in self.methods and not self._can_start_ranks:
            reason = "other processes cannot import this adapter; give its class, or module:object"
            return {"status": "fault", "reason": reason}
        outcome = self._each_batch(request, asked["ranks"])
        if outcome["status"] != "values":
            return outcome
        return by_key(asked, outcome["values"]["ranks"])

    def _each_batch(self, request: Json, shares: Sequence[Json | None]) -> Json:
        """One call for each batch, which carries the running statistics on to the next."""
        assert shares[0] is not None
        for index in range(len(shares[0]["batches"])):
            if len(shares) > 1 and "join_ranks" in self.methods:
                outcome = self._ranks.ask([s and _with_batch(request, [s], index) for s in shares])
                if outcome["status"] == "values":
                    each = outcome["values"]["ranks"]
                    outcome["values"]["ranks"] = [own and own["ranks"][0] for own in each]
            else:
                outcome = self._main.ask(_with_batch(request, list(filter(None, shares)), index))
            if outcome["status"] != "values":
                break
            first = outcome["values"]["ranks"][0]
            kept = {key: tensor_spec(first[key]) for key in ("mean", "variance") if key in first}
            request = request | {"arguments": request["arguments"] | kept}
        return outcome


def _with_batch(request: Json, shares: Sequence[Json], index: int) -> Json:
    x = [tensor_spec(share["batches"][index]) for share in shares]
    dy = [tensor_spec(share["dy"]) for share in shares] if "dy" in shares[0] else None
    plain_layer = request["method"] == "batch_norm"
    inputs = {"x": x[0], "dy": dy and dy[0]} if plain_layer else {"x": x, "dy": dy}
    return request | {"arguments": request["arguments"] | inputs}


def _with_gradients(case: Case, outcome: Json) -> Json:
    """What a step leaves in the gradients means nothing where gradients are values."""
    if outcome["status"] != "values":
        return outcome
    values, again = outcome["values"], case.request.get("backward_again")
    if "grads" in values:
        values["grads_accumulated" if again else "grads_after"] = values.pop("grads")
    elif isinstance(case.expect, Returns) and "weights" not in case.expect.values:
        return {"status": "absent", "reason": "the adapter's optimizer_step returns no grads"}
    return outcome
