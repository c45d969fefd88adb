"""Running an action once in each ``step()``, as soon as the gradients exist."""

import functools
import sys
import types
from collections.abc import Callable
from typing import Any

from torch.optim import Optimizer

_ATTACHED = "_paddle_ref_grad_clip"
_Call = tuple[tuple[Any, ...], dict[str, Any]]


class BeforeStep:
    """Replaces ``optimizer.step``, and hooks it too, for callers that kept the old one.

    Accelerate is such a caller when it has a scaler. The hook alone would not do: it runs after
    the user's own hooks, and not at all in a subclass that skips ``Optimizer.__init__``.
    """

    def __init__(self, optimizer: Optimizer, action: Callable[[], None]) -> None:
        self.action = action
        self._optimizer = optimizer
        self._stepping = False
        self._own_step = vars(optimizer).get("step")
        inner = optimizer.step

        @functools.wraps(getattr(inner, "__func__", inner))
        def step(_: Optimizer, *args: Any, **kwargs: Any) -> Any:
            if BeforeStep.of(optimizer) is not self:
                return inner(*args, **kwargs)
            args, kwargs = self._act(args, kwargs)
            self._stepping = True
            try:
                return inner(*args, **kwargs)
            finally:
                self._stepping = False

        # A bound method, because torch's schedulers wrap its __func__.
        self._step = types.MethodType(step, optimizer)
        vars(optimizer).update({"step": self._step, _ATTACHED: self})
        has_hooks = hasattr(optimizer, "_optimizer_step_pre_hooks")
        self._hook = optimizer.register_step_pre_hook(self._if_bypassed) if has_hooks else None

    @staticmethod
    def of(optimizer: Optimizer) -> "BeforeStep | None":
        return vars(optimizer).get(_ATTACHED)

    def remove(self) -> None:
        attributes = vars(self._optimizer)
        del attributes[_ATTACHED]
        if self._hook is not None:
            self._hook.remove()
        # If a scheduler has wrapped step since, the wrapper stays and only passes calls on.
        if attributes.get("step") is self._step:
            del attributes["step"]
            if self._own_step is not None:
                attributes["step"] = self._own_step

    def _if_bypassed(
        self, optimizer: Optimizer, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> _Call | None:
        if self._stepping or optimizer is not self._optimizer or _is_nested(sys._getframe(1)):
            return None
        rest, kwargs = self._act(args[1:], kwargs)
        return (optimizer, *rest), kwargs

    def _act(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> _Call:
        """Act now, or arrange to after the closure. Returns the arguments for ``step``."""
        if (scaler := kwargs.get("grad_scaler")) is not None:
            self._require_unscaled(scaler)
        if args and callable(args[0]):
            return (self._acting_after(args[0]), *args[1:]), kwargs
        if kwargs.get("closure") is not None:
            return args, {**kwargs, "closure": self._acting_after(kwargs["closure"])}
        self.action()
        return args, kwargs

    def _acting_after(self, closure: Callable[[], Any]) -> Callable[[], Any]:
        called = False

        def acting() -> Any:
            nonlocal called
            if called:
                raise RuntimeError(
                    f"{type(self._optimizer).__name__} evaluates its closure more than once in a "
                    "step, so there is no one gradient to clip; call clip_grads_ where it belongs"
                )
            called = True
            loss = closure()
            self.action()
            return loss

        return acting

    def _require_unscaled(self, scaler: Any) -> None:
        if scaler._per_optimizer_states[id(self._optimizer)]["stage"].name == "READY":
            raise RuntimeError(
                f"{type(self._optimizer).__name__} unscales the gradients itself, too late for "
                "the clip; call scaler.unscale_(optimizer) before scaler.step(optimizer)"
            )


def _is_nested(hooks_caller: types.FrameType) -> bool:
    """torch runs the hooks again when a subclass calls ``super().step()``.

    The stack says so. A count of our own would be left wrong by a step that raises.
    """
    frame, optimizer = hooks_caller.f_back, hooks_caller.f_locals.get("self")
    while frame is not None:
        if frame.f_code is hooks_caller.f_code and frame.f_locals.get("self") is optimizer:
            return True
        frame = frame.f_back
    return False
