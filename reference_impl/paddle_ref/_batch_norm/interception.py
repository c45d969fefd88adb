"""Synchronizing the calls of ``batch_norm`` that a subclass makes in its own methods."""

import warnings
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode, _get_current_function_mode_stack

from . import torch_conventions

_FUNCTIONAL = ("input", "running_mean", "running_var", "weight", "bias", "training", "momentum")
_NATIVE = ("input", "weight", "bias", "running_mean", "running_var", "training", "momentum")
_DEFAULTS = {"weight": None, "bias": None, "training": False, "momentum": 0.1, "eps": 1e-5}
_LOCAL_KERNELS = ("native_batch_norm", "cudnn_batch_norm", "batch_norm_stats")
_REDUCTIONS = ("mean", "std", "std_mean", "sum", "var", "var_mean")


class Interception(TorchFunctionMode):
    """In force while a method of ``layer`` runs in training."""

    def __init__(self, layer: Any) -> None:
        super().__init__()
        self.layer = layer
        self.wants_gradients = torch.is_grad_enabled()
        self.exemptions = 0
        self.synchronized = False
        self.used_running_statistics = False
        self.took_own_statistics = False

    def __torch_function__(
        self,
        func: Callable[..., Any],
        types: object,
        args: tuple[Any, ...] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        kwargs = kwargs or {}
        if self.exemptions:
            return func(*args, **kwargs)
        if func is torch.nn.functional.batch_norm or func is torch.batch_norm:
            names = _NATIVE if func is torch.batch_norm else _FUNCTIONAL
            call = {**_DEFAULTS, **dict(zip((*names, "eps"), args, strict=False)), **kwargs}
            if call["training"] and torch_conventions.has_a_batch(self.layer, call["input"]):
                return self._synchronize(call)
            if call["training"]:
                self.synchronized = True  # There is no other rank.
            else:
                self.used_running_statistics = True
        result = func(*args, **kwargs)
        if (name := getattr(func, "__name__", "")) in _LOCAL_KERNELS:
            self.took_own_statistics = True
        if args and name in _REDUCTIONS:
            reduced = result[0] if isinstance(result, tuple) else result
            if reduced.numel() == self._channels() < args[0].numel():
                self.took_own_statistics = True
        return result

    def check(self) -> None:
        """After ``forward``: its statistics must have been synchronized ones, or running ones."""
        if self.took_own_statistics and self.synchronized:
            if self.layer._peers.exist():
                own = "seems to take statistics of its own beside batch norm's"
                warnings.warn(f"{self._name()} {own}; those stay local to each rank", stacklevel=2)
        elif self.took_own_statistics:
            raise self._refusal("takes the batch's statistics by itself")
        elif not (self.synchronized or self.used_running_statistics):
            raise self._refusal(
                "reached none of super().forward, F.batch_norm and torch.batch_norm"
            )

    def _synchronize(self, call: dict[str, Any]) -> Tensor:
        x, mean, variance = call["input"], call["running_mean"], call["running_var"]
        # Instance norm and ghost batch norm are written so. Pooling them would mix up samples.
        tracks = getattr(self.layer, "track_running_stats", True)
        if x.shape[1] > self._channels() or (mean is None and tracks and x.shape[0] == 1):
            raise self._refusal("calls batch_norm with samples folded into the channels")
        # As inside an autograd.Function, whose backward pass would know nothing of other ranks.
        if self.wants_gradients and x.requires_grad and not torch.is_grad_enabled():
            raise self._refusal("calls batch_norm with autograd switched off")
        vectors = [call[name] for name in _NATIVE[1:5] if call[name] is not None]
        channels = vectors[0].numel() if vectors else x.shape[1]
        with Exempt(self.layer):
            y, moments = torch_conventions.normalize_batch(
                self.layer, x, channels, call["weight"], call["bias"], call["eps"]
            )
            if mean is not None:
                torch_conventions.track_(self.layer, (mean, variance), moments, call["momentum"])
        self.synchronized = True
        return y

    def _channels(self) -> int:
        layer = self.layer
        return int(layer._num_features if hasattr(layer, "_num_features") else layer.num_features)

    def _name(self) -> str:
        return f"{self.layer._peers.layer}, a {self.layer._plain_class.__name__},"

    def _refusal(self, reason: str) -> RuntimeError:
        return RuntimeError(
            f"{self._name()} {reason}, so it cannot be synchronized; "
            "leave it out with convert_sync_batchnorm(..., skip=[...])"
        )


class Exempt:
    """Marks our own batch norm of ``layer``, which needs no interception and counts as reached."""

    def __init__(self, layer: Any) -> None:
        self.layer = layer
        stack = _get_current_function_mode_stack()
        self.interceptions = [mode for mode in stack if isinstance(mode, Interception)]

    def __enter__(self) -> None:
        for interception in self.interceptions:
            interception.exemptions += 1
            if interception.layer is self.layer:
                interception.synchronized = True

    def __exit__(self, *error: object) -> None:
        for interception in self.interceptions:
            interception.exemptions -= 1
