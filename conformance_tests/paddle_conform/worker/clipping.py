"""Requests of the kinds "clip" and "step"."""

from __future__ import annotations

import inspect
from typing import Any

from .framework import Framework
from .outcomes import Absent, Json, stage


def parameter_name(index: int) -> str:
    """Names in sort order: ``set_gradient_clip`` depends on that order."""
    return f"w{index:03}"


def clip(target: Framework, request: Json) -> Json:
    """Call a clip object on (parameter, gradient) pairs."""
    if "__call__" not in dir(target.resolve(request["clip"]["api"])):
        raise Absent("in this release the class serves static graphs only")
    early = request.get("build_before_guard") and target.build(request["clip"])
    with target.eager():
        parameters = [
            target.parameter(parameter_name(index), [0.0], attr)
            for index, attr in enumerate(request["attrs"])
        ]
        clipper = early or target.build(request["clip"], parameters)
        grads = [None if spec is None else target.tensor(spec) for spec in request["grads"]]
        pairs = list(zip(parameters, grads))
        with stage("apply"):
            result = clipper(iter(pairs) if request.get("iterator") else pairs)
        position = {id(parameter): index for index, parameter in enumerate(parameters)}
        return {
            "kept": [position[id(parameter)] for parameter, _ in result],
            "grads": [None if g is None else target.read(g) for _, g in result],
            "dtypes": [None if g is None else target.dtype_of(g) for _, g in result],
            "same_object": [g is grads[position[id(p)]] for p, g in result],
            "input_after": [None if g is None else target.read(g) for g in grads],
        }


def step(target: Framework, request: Json) -> Json:
    """Give each weight its gradient through a backward pass, then take one optimizer step."""
    for api in request["requires"]:
        target.resolve(api)
    if "needs_keyword" in request:
        optimizer_class = target.resolve(request["optimizer"]["api"])
        if request["needs_keyword"] not in inspect.signature(optimizer_class).parameters:
            raise Absent(f"in this release optimizers have no {request['needs_keyword']}")
    if request["mode"] == "static":
        return target.static_step(request)
    with target.eager():
        parameters = [
            target.parameter(parameter_name(index), weight, attr)
            for index, (weight, attr) in enumerate(zip(request["weights"], request["attrs"]))
        ]
        for setting in request.get("set_clips", ()):
            target.build(setting["call"], parameters)
        is_fluid = ".fluid." in request["optimizer"]["api"]
        given = target.argument(request.get("groups"), parameters) or parameters
        keyword = "parameter_list" if is_fluid else "parameters"
        optimizer = target.build(request["optimizer"], parameters, **{keyword: given})
        positional = target.argument(request.get("minimize_args", []), parameters)
        keywords = target.argument(request.get("minimize", {}), parameters)

        loss = _backward(target, parameters, request["grads"])
        returned = None
        if "before_step" in request:
            returned = target.build(request["before_step"], parameters)
        with stage("apply"):
            if is_fluid or positional or keywords:
                optimizer.minimize(loss, *positional, **keywords)
            else:
                optimizer.step()
        values = {
            "weights": [target.read(parameter) for parameter in parameters],
            "grads_after": [target.grad_of(parameter) for parameter in parameters],
            "returned": None if returned is None else target.read(returned),
        }
        if request.get("backward_again"):
            _backward(target, parameters, request["grads"])
            values["grads_accumulated"] = [target.grad_of(parameter) for parameter in parameters]
        return values


def _backward(target: Framework, parameters: list[Any], grads: list[Any]) -> Any:
    terms = [target.total(p * target.tensor(g)) for p, g in zip(parameters, grads) if g is not None]
    loss = sum(terms[1:], terms[0])
    with stage("backward"):
        loss.backward()
    return loss
