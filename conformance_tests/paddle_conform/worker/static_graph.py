"""One optimizer step in a static graph, which only real Paddle has."""

from __future__ import annotations

import warnings
from contextlib import contextmanager
from typing import Any, Iterator

import numpy as np

from .clipping import parameter_name
from .framework import guarded, plain
from .outcomes import Json, stage
from .paddle_dygraph import PaddleDygraph


def step(target: PaddleDygraph, request: Json) -> Json:
    static = target.paddle.static if target.is_2x else target.base
    scope = target.base.Scope()
    with _static_mode(target), guarded(static.scope_guard(scope), target.base.unique_name.guard()):
        main, startup = static.Program(), static.Program()
        building = guarded(static.program_guard(main, startup))
        with building, warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            parameters, feed = _network(target, request)
        executor = static.Executor(target.place)
        with stage("apply"):
            executor.run(startup)
            executor.run(main, feed=feed)
        weights = [plain(np.array(scope.find_var(p.name).get_tensor())) for p in parameters]
    # 1.8 also warns of every set_gradient_clip; only this word says that a clip is being lost.
    return {"weights": weights, "warned": any("ineffective" in str(w.message) for w in caught)}


@contextmanager
def _static_mode(target: PaddleDygraph) -> Iterator[None]:
    if target.is_2x:
        target.paddle.enable_static()
    try:
        yield
    finally:
        if target.is_2x:
            target.paddle.disable_static(target.place)


def _network(target: PaddleDygraph, request: Json) -> tuple[list[Any], Json]:
    """The loss is the sum of weight times gradient, so each weight gets the given gradient."""
    parameters: list[Any] = []

    def set_clips(moment: str) -> None:
        for setting in request.get("set_clips", ()):
            if setting["when"] == moment:
                target.build(setting["call"], parameters)

    set_clips("before network")
    feed, loss = {}, None
    for index, (weight, grad) in enumerate(zip(request["weights"], request["grads"])):
        name, array = parameter_name(index), np.array(weight, "float32")
        attr = target.param_attr(name, array, request["attrs"][index])
        maker = target.paddle.static if target.is_2x else target.base.layers
        parameters.append(maker.create_parameter(list(array.shape), "float32", attr=attr))
        data = target.paddle.static.data if target.is_2x else target.base.data
        term = target.total(parameters[-1] * data(f"{name}_grad", list(array.shape), "float32"))
        loss = term if loss is None else loss + term
        feed[f"{name}_grad"] = np.array(grad, "float32")
    set_clips("before minimize")
    optimizer = target.build(request["optimizer"], parameters)
    keywords = target.argument(request.get("minimize", {}), parameters)
    with stage("apply"):
        optimizer.minimize(loss, **keywords)
    set_clips("after minimize")
    return parameters, feed
