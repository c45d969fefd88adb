"""PyTorch's optimizers: their steps, their settings and their schedules."""

from __future__ import annotations

import copy
from typing import Any, Iterator

from ..patching import find, wrap
from ..places import here
from ..schedules import advancer, by_advancing
from ..session import Session
from ..weights import Weight
from .modules import Torch

_SAME_NAME = ("momentum", "nesterov", "dampening", "amsgrad", "centered", "rho")


def _settings(optimizer: Any, group: dict[str, Any], parameter: Any) -> dict[str, Any]:
    """Under the names that Paddle's have."""
    owners = type(optimizer).__mro__
    owner = next(c for c in owners if c.__module__.startswith(("torch.", "paddle_ref.")))
    rule = owner.__name__.lower().replace("adamw", "adam")
    found: dict[str, Any] = {"momentum": 0.0, "nesterov": 0.0} if rule == "sgd" else {}
    found.update({name: float(group[name]) for name in _SAME_NAME if name in group})
    found.update(zip(("beta1", "beta2"), map(float, group.get("betas", ()))))
    renamed = {"eps": "epsilon", "alpha": "rho"}
    found.update({to: group[at] for at, to in renamed.items() if isinstance(group.get(at), float)})
    if rule != "optimizer":
        is_decoupled = group.get("decoupled_weight_decay", "AdamW" in type(optimizer).__name__)
        found.update(l1=0.0, l2=0.0, decoupled=0.0)
        found["decoupled" if is_decoupled else "l2"] = float(group.get("weight_decay") or 0)
    first = float(optimizer.param_groups[0].get("lr") or 0)
    factor = float(group.get("lr") or 0) / first if first else None
    if factor is not None and owner.__module__.startswith("paddle_ref"):
        own = find("paddle_ref._param_attr").learning_rate_factor(parameter)
        factor *= group["learning_rate"] * own
    return {"rule": rule, "factor": factor, **found}


def _forecast(optimizer: Any, schedule: Any) -> Iterator[Any]:
    stand_in = object.__new__(type(optimizer))
    stand_in.__dict__.update(param_groups=[dict(group) for group in optimizer.param_groups])
    stand_in.__dict__.update(defaults=optimizer.defaults, step=lambda: None, _opt_called=True)
    twin = copy.deepcopy(schedule, {id(optimizer): stand_in, id(schedule.optimizer): stand_in})
    return by_advancing(advancer(twin), lambda: stand_in.param_groups[0]["lr"])


class Optimizers:
    def __init__(self, session: Session, torch: Torch) -> None:
        self.session, self.journal, self.torch = session, session.journal, torch
        self.watched_classes: set[type] = set()
        self.schedules: dict[int, list[Any]] = {}

    def watch(self) -> None:
        wrap(self.journal, find("torch.optim.Optimizer"), "__init__", self.new_optimizer)
        self.session.see_clipped = self.see_gradient
        for name in ("LRScheduler", "SequentialLR", "ChainedScheduler", "ReduceLROnPlateau"):
            wrap(self.journal, find(f"torch.optim.lr_scheduler.{name}"), "__init__", self.scheduled)

    def scheduled(self, original: Any, schedule: Any, *args: Any, **kwargs: Any) -> None:
        self.session.making(original, schedule, *args, **kwargs)
        inner = getattr(schedule, "_schedulers", ())
        # Accelerate and Lightning wrap the optimizer that really steps.
        optimizer = schedule.optimizer
        while vars(optimizer).get("optimizer", vars(optimizer).get("_optimizer")) is not None:
            optimizer = vars(optimizer).get("optimizer") or optimizer._optimizer
        known = self.schedules.get(id(optimizer), [])
        self.schedules[id(optimizer)] = [*(s for s in known if s not in inner), schedule]

    def adopt(self, optimizer: Any) -> list[Weight]:
        groups = optimizer.param_groups
        return [w for group in groups for p in group["params"] for w in self.torch.adopt(p)]

    def new_optimizer(self, original: Any, optimizer: Any, *args: Any, **kwargs: Any) -> None:
        """Before torch wraps ``step`` in its hooks, so that ours sees what those have done."""
        self.session.made[id(optimizer)] = here()
        for owner in set(type(optimizer).__mro__) - self.watched_classes:
            self.watched_classes.add(owner)
            if "step" in vars(owner):
                wrap(self.journal, owner, "step", self.step)
        original(optimizer, *args, **kwargs)
        with self.journal.observing():
            # A parameter can be used with no call of a module.
            self.session.weights.hand_over(self.adopt(optimizer))

    def step(self, original: Any, optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        closure = args[0] if args and callable(args[0]) else kwargs.get("closure")

        def evaluate() -> Any:
            was, self.torch.stepping = self.torch.stepping, False
            try:
                return closure and closure()
            finally:
                self.torch.stepping = was
                self.see(optimizer)

        def call() -> Any:
            if closure is None:
                self.see(optimizer)
                return original(optimizer, *args, **kwargs)
            return original(optimizer, *args[1:], **{**kwargs, "closure": evaluate})

        if self.torch.stepping:
            return call()
        with self.journal.observing():
            weights = self.adopt(optimizer)
            if closure is not None:
                self.session.weights.hand_over([*weights, *self.torch.all_weights()])
        return self.torch.step(call, "torch")

    def see(self, optimizer: Any) -> None:
        if not self.journal.measuring:
            return
        with self.journal.observing():
            at = self.session.made.get(id(optimizer), [])
            for group in optimizer.param_groups:
                for parameter in group["params"]:
                    self.see_gradient(parameter, parameter.grad)
                    settings = _settings(optimizer, group, parameter)
                    self.torch.see_settings(parameter, {**settings, "at": at})
            self.torch.pace = self.pace(optimizer)

    def see_gradient(self, parameter: Any, gradient: Any) -> None:
        if gradient is not None:
            self.torch.see_applied(parameter, lambda weight: self.torch.part_of(gradient, weight))

    def pace(self, optimizer: Any) -> dict[str, Any]:
        schedules, first = self.schedules.get(id(optimizer), []), optimizer.param_groups[0]
        schedule = schedules[0] if len(schedules) == 1 else None

        def forecast() -> Iterator[Any]:
            return iter(()) if schedule is None else _forecast(optimizer, schedule)

        # Schedules of other libraries leave this key too.
        is_scheduled = bool(schedules) or "initial_lr" in first
        number = self.session.schedules.number(
            optimizer, schedule, forecast if is_scheduled else None
        )
        counted = getattr(schedule, "_schedulers", [schedule])[0]
        position = getattr(schedule, "last_epoch", getattr(counted, "last_epoch", None))
        return {"schedule": number, "rate": float(first.get("lr") or 0), "position": position}
