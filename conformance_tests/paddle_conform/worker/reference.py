"""``paddle_ref`` as a framework. Unlike its neighbours, this module needs torch."""

from __future__ import annotations

import contextlib
import functools
import importlib.util
import pathlib
from typing import Any

import torch

import paddle_ref

from . import requests
from .framework import Framework, call_of, find, plain, tensor_spec
from .outcomes import Json, NotRun, stage

_TORCH_OPTIMIZERS = {
    "paddle.optimizer.Momentum": functools.partial(torch.optim.SGD, momentum=0.9),
    "paddle.optimizer.Adam": torch.optim.Adam,
    "paddle.optimizer.AdamW": torch.optim.AdamW,
}
# The one option that the reference takes by position after all of Paddle's own arguments.
_AS_IN_TORCH = "process_group=None"


def _with_grad_clip(
    make: Any, learning_rate: float, parameters: Any, grad_clip: Any, **options: Any
) -> Any:
    """A torch optimizer with ``attach_grad_clip``, called as Paddle's would be."""
    if "epsilon" in options:
        options["eps"] = options.pop("epsilon")
    optimizer = make(parameters, learning_rate, **options)
    paddle_ref.attach_grad_clip(optimizer, grad_clip)
    return optimizer


class _WithGradients(torch.nn.Module):
    """Weights of zero, to which an input of 1 gives the chosen gradients."""

    def __init__(self, grads: list[torch.Tensor]) -> None:
        super().__init__()
        self.grads = grads
        self.weights = torch.nn.ParameterList(map(torch.zeros_like, grads))

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x * torch.stack([w @ g for w, g in zip(self.weights, self.grads, strict=True)]).sum()


class Reference(Framework):
    layer_class = torch.nn.Module
    layer_list_class = torch.nn.ModuleList
    sequential = torch.nn.Sequential

    def __init__(self, device: str) -> None:
        self.device = torch.empty(0, device=device.replace("gpu", "cuda")).device

    def provenance(self) -> Json:
        return {"torch": str(torch.__version__)}

    def answer(self, request: Json) -> Json:
        with torch.device(self.device):
            outcome = requests.answer(self, request)
        if request["kind"] == "signature" and outcome["status"] == "values":
            parameters = outcome["values"]["parameters"]
            if parameters[-1:] == [_AS_IN_TORCH]:
                outcome["values"]["as_in_torch"] = [parameters.pop()]
        return outcome

    def require_sync(self, ranks: int) -> None:
        if self.device.type != "cpu" and torch.accelerator.device_count() < ranks:
            raise NotRun(f"it needs {ranks} devices")

    def join(self, rank: int, size: int, meeting: Json) -> None:
        torch.set_num_threads(1)
        if self.device.type != "cpu":
            torch.accelerator.set_device_index(rank)
            self.device = torch.device(self.device.type, rank)
        backend = torch.distributed.get_default_backend_for_device(self.device)
        store = pathlib.Path(meeting["folder"], "store").as_uri()
        torch.distributed.init_process_group(backend, store, world_size=size, rank=rank)

    def resolve(self, api: str) -> Any:
        if api in _TORCH_OPTIMIZERS:
            return functools.partial(_with_grad_clip, _TORCH_OPTIMIZERS[api])
        return find("paddle_ref." + api.split(".", 1)[1])

    def poutyne_fit(self, request: Json) -> Json:
        if importlib.util.find_spec("poutyne") is None:
            raise NotRun("it needs Poutyne; run `pip install poutyne`")
        grads = [self.tensor(grad) for grad in request["grads"]]
        network = _WithGradients(grads)
        callback = self.build(request["callback"], list(network.parameters()))
        sgd = torch.optim.SGD(network.parameters(), lr=1.0)
        model = find("poutyne").Model(network, sgd, lambda output, _: output.mean())
        data = torch.ones(request["batch_size"] * request["batches_per_step"])
        with stage("apply"):
            model.fit(
                data,
                data,
                batch_size=request["batch_size"],
                batches_per_step=request["batches_per_step"],
                epochs=1,
                callbacks=[callback],
                verbose=False,
                dataloader_kwargs={"shuffle": False},
            )
        return {"weights": [self.read(weight) for weight in network.parameters()]}

    def eager(self) -> contextlib.AbstractContextManager[object]:
        return contextlib.nullcontext()

    def tensor(self, spec: Any, requires_grad: bool = False) -> torch.Tensor:
        spec = tensor_spec(spec)
        values = torch.tensor(spec["values"], dtype=getattr(torch, spec["dtype"]))
        values = values.reshape(spec.get("shape", values.shape))
        if "rows" in spec:
            table = torch.nn.Embedding(max(spec["rows"]) + 1, 1, sparse=True)
            (table(torch.tensor(spec["rows"]))[:, 0] @ values).backward()
            assert table.weight.grad is not None
            return table.weight.grad
        return values.requires_grad_(requires_grad)

    def parameter(self, name: str, values: Any, attr: Json) -> torch.Tensor:
        made = self.build(call_of("paddle.ParamAttr", name, **attr))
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
