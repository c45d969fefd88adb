"""The example adapter: plain PyTorch, used as a porter would use it. It has every method."""

import functools
import unittest
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

__all__ = ["PyTorch"]

Array = NDArray[Any]
Rows = list[list[int] | None] | None
_OPTIMIZERS: dict[str, Callable[..., torch.optim.Optimizer]] = {
    "sgd": torch.optim.SGD,
    "momentum": functools.partial(torch.optim.SGD, momentum=0.9),
    "adam": torch.optim.Adam,
    "adamw": torch.optim.AdamW,
}
_LAYERS = {1: nn.BatchNorm1d, 2: nn.BatchNorm2d, 3: nn.BatchNorm3d}
_STATE = {"weight": "weight", "bias": "bias", "mean": "running_mean", "variance": "running_var"}


class PyTorch:
    name = "PyTorch"
    version = torch.__version__

    def __init__(self, device: str = "cpu") -> None:
        self.device = torch.empty(0, device=device.replace("gpu", "cuda")).device

    def clip_by_value(
        self,
        grads: list[Array],
        need_clip: list[bool],
        min: float,
        max: float,
        sparse_rows: Rows = None,
        bfloat16: bool = False,
    ) -> list[Any]:
        clip = {"method": "clip_by_value", "min": min, "max": max}
        return self._clip(grads, need_clip, sparse_rows, bfloat16, clip)

    def clip_by_norm(
        self,
        grads: list[Array],
        need_clip: list[bool],
        clip_norm: float,
        sparse_rows: Rows = None,
        bfloat16: bool = False,
    ) -> list[Any]:
        clip = {"method": "clip_by_norm", "clip_norm": clip_norm}
        return self._clip(grads, need_clip, sparse_rows, bfloat16, clip)

    def clip_by_global_norm(
        self,
        grads: list[Array],
        need_clip: list[bool],
        clip_norm: float,
        sparse_rows: Rows = None,
        bfloat16: bool = False,
    ) -> list[Any]:
        clip = {"method": "clip_by_global_norm", "clip_norm": clip_norm}
        return self._clip(grads, need_clip, sparse_rows, bfloat16, clip)

    def optimizer_step(
        self,
        weights: list[Array],
        grads: list[Array | None],
        need_clip: list[bool],
        clip: dict[str, Any],
        optimizer: str,
        learning_rate: float,
        weight_decay: float,
        epsilon: float | None = None,
        rates: list[float] | None = None,
        groups: Sequence[dict[str, Any]] = (),
        backward_again: bool = False,
    ) -> dict[str, list[Any]]:
        parameters = [self._tensor(weight).requires_grad_() for weight in weights]

        def backward() -> None:
            for parameter, grad in zip(parameters, grads, strict=True):
                if grad is not None:
                    parameter.backward(self._tensor(grad))

        backward()
        # One call clips the whole model, whatever its groups, apart from those with their own.
        own = [(group["indices"], group["clip"]) for group in groups if group["clip"]]
        rest = [n for n in range(len(weights)) if all(n not in indices for indices, _ in own)]
        for indices, limits in [(rest, clip), *own]:
            _clip_([parameters[n] for n in indices if need_clip[n]], **limits)
        each = zip(parameters, rates or [1.0] * len(weights), strict=True)
        _OPTIMIZERS[optimizer](
            [{"params": [parameter], "lr": learning_rate * rate} for parameter, rate in each],
            weight_decay=weight_decay,
            **({} if epsilon is None else {"eps": epsilon}),
        ).step()
        if backward_again:
            backward()
        return {
            "weights": [_array(parameter) for parameter in parameters],
            "grads": [_array(parameter.grad) for parameter in parameters],
        }

    def batch_norm(
        self,
        *,
        x: Array,
        dy: Array | None,
        channel_axis: int,
        frozen: Sequence[str] = (),
        **settings: Any,
    ) -> dict[str, Any]:
        layer = self._layer(_LAYERS[max(1, x.ndim - 2)], frozen=frozen, **settings)
        return self._passes(layer, x, dy, channel_axis)

    def join_ranks(self, rank: int, size: int, address: str) -> None:
        if self.device.type != "cpu":
            if torch.accelerator.device_count() < size:
                raise unittest.SkipTest(f"it needs {size} devices")
            torch.accelerator.set_device_index(rank)
            self.device = torch.device(self.device.type, rank)
        backend = torch.distributed.get_default_backend_for_device(self.device)
        torch.distributed.init_process_group(backend, f"tcp://{address}", None, size, rank)

    def sync_batch_norm(
        self,
        *,
        x: list[Array],
        dy: list[Array] | None,
        channel_axis: int,
        converted: bool = False,
        **settings: Any,
    ) -> list[dict[str, Any]]:
        if settings["training"] and self.device.type == "cpu" and _has_peers():
            raise unittest.SkipTest("torch's SyncBatchNorm needs a GPU for each rank")
        if converted:
            plain = self._layer(_LAYERS[max(1, x[0].ndim - 2)], **settings)
            layer = self.convert_sync_batchnorm(nn.Sequential(plain))[0]
        else:
            layer = self._layer(nn.SyncBatchNorm, **settings)
        return [self._passes(layer, x[0], dy[0] if dy else None, channel_axis)]

    def make_batch_norm(
        self,
        dimensions: int,
        channel_axis: int,
        frozen: Sequence[str] = (),
        hook: bool = False,
        **settings: Any,
    ) -> Any:
        if channel_axis != 1:
            raise NotImplementedError("torch's layers have their channels on axis 1")
        layer = self._layer(_LAYERS[dimensions], frozen=frozen, **settings)
        if hook:
            layer.register_forward_hook(lambda *arguments: None)
        return layer

    def default_batch_norm(self, synchronized: bool, args: list[Any], affine: bool = True) -> Any:
        kind: Any = nn.SyncBatchNorm if synchronized else nn.BatchNorm1d
        return kind(*args, affine=affine)

    def make_container(self, children: list[Any]) -> nn.Module:
        container = nn.Module()
        for index, child in enumerate(children):
            setattr(container, f"child{index}", child)
        return container

    def convert_sync_batchnorm(self, model: nn.Module) -> Any:
        return nn.SyncBatchNorm.convert_sync_batchnorm(model)

    def describe_layer(self, layer: Any) -> dict[str, Any]:
        if type(layer) is nn.Module:
            names = sorted(name for name in dir(layer) if name.removeprefix("child").isdigit())
            return {"children": [getattr(layer, name) for name in names]}
        return {
            **{key: getattr(layer, name) for key, name in _STATE.items()},
            "synchronized": isinstance(layer, nn.SyncBatchNorm),
            "momentum": 1 - layer.momentum,
            "epsilon": layer.eps,
            "training": layer.training,
            "frozen": [name for name, p in layer.named_parameters() if not p.requires_grad],
            "hooks": len(layer._forward_hooks),
            "keys": list(layer.state_dict()),
            "parameter_count": len(list(layer.parameters())),
        }

    def _tensor(self, array: Array) -> Tensor:
        return torch.tensor(array, device=self.device)

    def _clip(
        self,
        grads: list[Array],
        need_clip: list[bool],
        sparse_rows: Rows,
        bfloat16: bool,
        clip: dict[str, Any],
    ) -> list[Any]:
        parameters: list[Any] = []
        for grad, rows in zip(grads, sparse_rows or [None] * len(grads), strict=True):
            tensor = self._tensor(grad).bfloat16() if bfloat16 else self._tensor(grad)
            if rows is not None:
                indices = self._tensor(np.array([rows]))
                tensor = torch.sparse_coo_tensor(indices, tensor, check_invariants=True)
            parameters.append(torch.empty_like(tensor.to_dense()))
            parameters[-1].grad = tensor
        try:
            _clip_([p for p, chosen in zip(parameters, need_clip, strict=True) if chosen], **clip)
        except NotImplementedError as error:  # A refusal of the input, not a missing method.
            raise RuntimeError(str(error).partition(". ")[0]) from None
        clipped = [parameter.grad.to_dense() for parameter in parameters]
        return clipped if bfloat16 else list(map(_array, clipped))

    def _layer(
        self,
        kind: Any,
        momentum: float,
        epsilon: float,
        training: bool,
        frozen: Sequence[str] = (),
        **state: Array | None,
    ) -> Any:
        if state["weight"] is None and state["bias"] is not None:
            raise NotImplementedError("torch has no layer with a bias and no weight")
        # PyTorch's momentum is the weight of the new value.
        settings = {"eps": epsilon, "momentum": 1 - momentum, "affine": state["weight"] is not None}
        layer = kind(len(np.asarray(state["mean"])), **settings, device=self.device).train(training)
        for key, name in _STATE.items():
            if (values := state[key]) is None:
                setattr(layer, name, None)
            else:
                getattr(layer, name).data = self._tensor(values)
        for name in frozen:
            getattr(layer, name).requires_grad_(False)
        return layer

    def _passes(self, layer: Any, x: Array, dy: Array | None, axis: int) -> dict[str, Any]:
        given = self._tensor(x).requires_grad_()
        y = layer(given.movedim(axis, 1)).movedim(1, axis)
        found = {"y": y, "mean": layer.running_mean, "variance": layer.running_var}
        if dy is not None:
            y.backward(self._tensor(dy))
            found |= {"dx": given.grad, "d_weight": layer.weight.grad, "d_bias": layer.bias.grad}
        return {name: _array(tensor) for name, tensor in found.items()}


def _clip_(parameters: Sequence[Any], method: str, **limits: float) -> None:
    if method == "clip_by_global_norm":
        nn.utils.clip_grad_norm_(parameters, limits["clip_norm"])
    elif method == "clip_by_norm":
        for parameter in parameters:
            nn.utils.clip_grad_norm_(parameter, limits["clip_norm"])
    elif limits["min"] == -limits["max"]:
        nn.utils.clip_grad_value_(parameters, limits["max"])
    else:
        for parameter in parameters:
            parameter.grad.clamp_(limits["min"], limits["max"])


def _array(tensor: Tensor | None) -> Array | None:
    return None if tensor is None else tensor.numpy(force=True)


def _has_peers() -> bool:
    return torch.distributed.is_available() and torch.distributed.is_initialized()
