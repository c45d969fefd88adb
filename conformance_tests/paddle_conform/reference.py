"""``paddle_ref`` as a target, in this process."""

import contextlib
from typing import Any

import torch

import paddle_ref

from .model import REFERENCE, Case, Json
from .worker import wire
from .worker.framework import Framework, find, plain, tensor_spec
from .worker.outcomes import stage
from .worker.requests import answer


class ReferenceTarget(Framework):
    name = REFERENCE
    layer_class = torch.nn.Module
    layer_list_class = torch.nn.ModuleList

    def __init__(self, device: str = "cpu") -> None:
        self.device = device

    def outcome(self, case: Case) -> Json:
        if case.request.get("paddle_only"):
            return {"status": "absent", "reason": "the case is about Paddle alone"}
        # Through the wire format, so that it is asked exactly what a real release is asked.
        with torch.device(self.device):
            return answer(self, wire.loads(wire.dumps(case.request)))

    def resolve(self, api: str) -> Any:
        return find("paddle_ref." + api.split(".", 1)[1])

    def eager(self) -> contextlib.AbstractContextManager[object]:
        return contextlib.nullcontext()

    def tensor(self, spec: Any, requires_grad: bool = False) -> torch.Tensor:
        spec = tensor_spec(spec)
        values = torch.tensor(spec["values"], dtype=getattr(torch, spec["dtype"]))
        if "rows" in spec:
            table = torch.nn.Embedding(max(spec["rows"]) + 1, 1, sparse=True)
            (table(torch.tensor(spec["rows"]))[:, 0] @ values).backward()
            assert table.weight.grad is not None
            return table.weight.grad
        return values.requires_grad_(requires_grad)

    def parameter(self, name: str, values: Any, attr: Json) -> torch.Tensor:
        made = self.build({"api": "paddle.ParamAttr", "args": [name], "kwargs": attr})
        parameter = paddle_ref.nn.BatchNorm1D(1, weight_attr=made).weight
        parameter.data = self.tensor(values)
        return parameter

    def read(self, tensor: torch.Tensor) -> Any:
        dense = tensor.detach().to_dense().cpu()
        return plain(dense.to(torch.promote_types(dense.dtype, torch.float32)).numpy())

    def dtype_of(self, tensor: torch.Tensor) -> str:
        return str(tensor.dtype).removeprefix("torch.")

    def grad_of(self, tensor: torch.Tensor) -> Any:
        return None if tensor.grad is None else self.read(tensor.grad)

    def total(self, tensor: torch.Tensor) -> torch.Tensor:
        return tensor.sum()

    def assign(self, tensor: torch.Tensor, values: Any) -> None:
        tensor.detach().copy_(self.tensor(values))

    def descend(self, loss: torch.Tensor, parameters: list[Any]) -> None:
        with stage("backward"):
            paddle_ref.optimizer.SGD(1.0, parameters).step()

    def freeze(self, parameter: torch.Tensor) -> None:
        parameter.requires_grad_(False)

    def is_frozen(self, parameter: torch.Tensor) -> bool:
        return not parameter.requires_grad

    def add_forward_hook(self, layer: torch.nn.Module) -> None:
        layer.register_forward_hook(lambda *arguments: None)

    def count_forward_hooks(self, layer: torch.nn.Module) -> int:
        return len(layer._forward_hooks)
