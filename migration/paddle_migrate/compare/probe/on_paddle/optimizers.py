"""Paddle's optimizers in both modes: their steps, their settings and their schedules."""

from __future__ import annotations

import copy
import re
from typing import Any, Callable, Iterator

import numpy as np

from ..patching import Around, find, find_all, wrap, wrap_everywhere
from ..places import here
from ..schedules import AHEAD, advancer, by_advancing
from ..session import Session
from .dygraph import Dygraph
from .homes import in_dygraph, optimizer_bases
from .static import Static

_STEPS = ("minimize", "step", "apply_gradients", "apply_optimize", "_apply_optimize")
_SCHEDULES = (
    *("paddle.optimizer.lr.LRScheduler", "paddle.optimizer.lr.ReduceOnPlateau"),
    "paddle.fluid.dygraph.learning_rate_scheduler.LearningRateDecay",
)
_SAME_RULE = {"momentum": "sgd", "adamw": "adam"}
_SETTINGS = {
    **{name: f"_{name}" for name in ("momentum", "beta1", "beta2", "epsilon", "rho")},
    **{"nesterov": "_use_nesterov", "centered": "_centered", "amsgrad": "_amsgrad"},
}


def _number(value: Any) -> float | None:
    """None for a variable of a static program."""
    if hasattr(value, "numpy"):
        return float(np.ravel(value.numpy())[0]) if in_dygraph() else None
    return float(value) if isinstance(value, (int, float, np.number)) else None


def _rule(optimizer: Any) -> str:
    """Of the first class that is Paddle's, or that the migration wrote for one of fluid's."""
    for owner in type(optimizer).__mro__:
        name = owner.__name__.lower()
        is_helper = re.fullmatch(r"(lamb|adadelta|decayedadagrad|ftrl|larsmomentum)optimizer", name)
        if owner.__module__.startswith("paddle.") or is_helper:
            return re.sub(r"(?<=.)optimizer$", "", name)
    return ""


def _decay(optimizer: Any, parameter: Any, rule: str) -> dict[str, Any]:
    decay: dict[str, Any] = {"l1": 0.0, "l2": 0.0, "decoupled": 0.0}
    if rule == "adamw":
        chooses = optimizer._apply_decay_param_fun
        if chooses is None or chooses(parameter.name):
            own = vars(optimizer)
            decay["decoupled"] = _number(own.get("_coeff", own.get("_weight_decay")))
        if not isinstance(optimizer, find("paddle.optimizer.Adam")):
            return decay
    regularizer = getattr(parameter, "regularizer", None) or optimizer.regularization
    kind = "l1" if "L1" in type(regularizer).__name__ else "l2"
    if regularizer is None:
        # From 2.0, Momentum hands L2 decay to its kernel.
        decay[kind] = _number(getattr(optimizer, "_regularization_coeff", 0.0))
    else:
        own = getattr(regularizer, "__dict__", {})
        decay[kind] = _number(own.get("_regularization_coeff", own.get("_coeff", regularizer)))
    return decay


def _settings(optimizer: Any, parameter: Any) -> dict[str, Any]:
    rule = _rule(optimizer)
    found: dict[str, Any] = {}
    if rule in ("sgd", "momentum"):
        found.update(momentum=0.0, nesterov=0.0, dampening=0.0)
    if rule in ("adam", "adamw"):
        found["amsgrad"] = 0.0
    own = vars(optimizer)
    found.update({name: _number(own[key]) for name, key in _SETTINGS.items() if key in own})
    factor = _number((getattr(parameter, "optimize_attr", None) or {}).get("learning_rate", 1.0))
    if factor is not None and own.get("_lr_ratio") is not None:
        factor *= optimizer._lr_ratio(parameter)
    found.update(_decay(optimizer, parameter, rule), factor=factor)
    return {"rule": _SAME_RULE.get(rule, rule), **found}


def _position(schedule: Any) -> int | None:
    """How often it has been advanced."""
    for name in ("last_epoch", "epoch_num", "step_num"):
        if isinstance(vars(schedule).get(name), (int, np.integer)):
            return int(vars(schedule)[name])
    return None


def _forecast(schedule: Any) -> Iterator[Any]:
    """From the rate of the step under way, on a copy."""
    if hasattr(schedule, "last_epoch"):
        twin = copy.deepcopy(schedule)
        yield from by_advancing(advancer(twin), twin)
        return
    # The schedules of fluid hold tensors, which 1.x cannot copy.
    twin = copy.copy(schedule)
    if any(hasattr(value, "step_num") for value in vars(twin).values()):
        return
    for ahead in AHEAD:
        if hasattr(schedule, "epoch_num"):
            twin.epoch(schedule.epoch_num + ahead)
            yield _number(twin())
        else:
            twin.step_num = schedule.step_num + (ahead - 1) * schedule.step_size
            yield _number(twin.step())


class Optimizers:
    def __init__(self, session: Session, dygraph: Dygraph, static: Static) -> None:
        self.session, self.journal = session, session.journal
        self.dygraph, self.static = dygraph, static
        self.watched_classes: set[type] = set()

    def watch(self) -> None:
        # From 2.4, AdamW does not call the constructor of its base.
        for base in (*optimizer_bases(), *find_all("paddle.optimizer.AdamW")):
            wrap(self.journal, base, "__init__", self.new_optimizer)
        for base in find_all(*_SCHEDULES):
            wrap(self.journal, base, "__init__", self.session.making)
        # Every release calls this after the clip: a function up to 2.0, then a method.
        name = "append_regularization_ops"
        functions = find_all(f"paddle.fluid.regularizer.{name}")
        wrap_everywhere(self.journal, "paddle", [(found, self.decaying(0)) for found in functions])
        for base in optimizer_bases():
            wrap(self.journal, base, name, self.decaying(1))

    def decaying(self, position: int) -> Around:
        def around(original: Any, *args: Any, **kwargs: Any) -> Any:
            pairs = args[position] if len(args) > position else kwargs["parameters_and_grads"]
            see = (self.dygraph if in_dygraph() else self.static).see_clipped
            with self.journal.observing():
                for parameter, gradient in pairs if self.journal.measuring else ():
                    if gradient is not None:
                        see(parameter, gradient)
            return original(*args, **kwargs)

        return around

    def new_optimizer(self, original: Any, optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        """Wraps subclasses too, so that what they do around the base's step is part of it."""
        self.session.made[id(optimizer)] = here()
        for owner in set(type(optimizer).__mro__) - self.watched_classes:
            self.watched_classes.add(owner)
            for name in set(_STEPS) & set(vars(owner)):
                wrap(self.journal, owner, name, self.dygraph.optimizer_step)
            if "_append_optimize_op" in vars(owner):
                wrap(self.journal, owner, "_append_optimize_op", self.updating)
        for owner in type(optimizer).__mro__:
            # The tool's own base stands for fluid's formulas, whichever class of Paddle follows.
            if owner.__module__.startswith("paddle.") or owner.__name__ == "FluidOptimizer":
                self.journal.notice("optimizer", f"{owner.__module__}.{owner.__name__}")
                break
        return original(optimizer, *args, **kwargs)

    def updating(self, original: Any, optimizer: Any, block: Any, param_and_grad: Any) -> Any:
        """Afterwards the optimizer holds the settings of this parameter's group."""
        result = original(optimizer, block, param_and_grad)
        pair = param_and_grad["params"] if isinstance(param_and_grad, dict) else param_and_grad
        if self.journal.measuring:
            with self.journal.observing():
                at = self.session.made.get(id(optimizer), [])
                settings = {**_settings(optimizer, pair[0]), "at": at}
                if in_dygraph():
                    self.dygraph.see_settings(pair[0], settings)
                    self.dygraph.pace = self.dygraph.pace or self.pace(optimizer)
                else:
                    self.static.see_settings(pair[0], settings, optimizer, self.pace)
        return result

    def pace(
        self, optimizer: Any, in_program: Callable[[], Iterator[Any]] | None = None
    ) -> dict[str, Any]:
        """The rate of this step, and how far its schedule has come."""
        given = optimizer._learning_rate
        schedule = given if callable(given) and _position(given) is not None else None
        forecast = in_program
        if schedule is not None:
            forecast = lambda: _forecast(schedule)  # noqa: E731
        elif not isinstance(given, (int, float)):
            forecast = in_program or (lambda: iter(()))
        if in_dygraph():
            rate = _number(optimizer._global_learning_rate())
        else:
            rate = _number(given() if schedule is not None else given)
        return {
            "schedule": self.session.schedules.number(optimizer, schedule, forecast),
            "rate": rate,
            "position": None if schedule is None else _position(schedule),
            "is_automatic": bool(schedule) and not {"last_epoch", "epoch_num"} & set(vars(given)),
        }
