"""Tensors, parameters and layers in the dygraph mode of every real Paddle since 1.6."""

from __future__ import annotations

import inspect
from typing import Any, ContextManager, Sequence

import numpy as np

from .framework import Framework, array_of, call_of, find, guarded, plain, tensor_spec
from .outcomes import Absent, Json, stage


class PaddleDygraph(Framework):
    def __init__(self, device: str) -> None:
        self.paddle = find("paddle")
        self.is_2x = hasattr(self.paddle, "enable_static")
        self.base = find("paddle.base" if hasattr(self.paddle, "base") else "paddle.fluid")
        self.device = device
        if device == "cpu":
            self.place = self.base.CPUPlace()
        elif self.is_2x:
            self.place = self.paddle.set_device(device.replace("cuda", "gpu"))
        elif device in ("gpu", "cuda") and self.base.core.get_cuda_device_count():
            self.place = self.base.CUDAPlace(0)
        else:
            raise ValueError(f"this Paddle has no device {device!r}")
        self.layer_class = self.paddle.nn.Layer if self.is_2x else self.base.dygraph.Layer
        self.layer_list_class = self.paddle.nn.LayerList if self.is_2x else None
        self.sequential = self.paddle.nn.Sequential if self.is_2x else None

    def resolve(self, api: str) -> Any:
        return find(api)

    def build(self, call: Json, known: Sequence[Any] = (), **more: Any) -> Any:
        # 1.6 alone wants a scope name before a layer's arguments, and no parameter list.
        accepted = inspect.signature(self.resolve(call["api"])).parameters
        if next(iter(accepted), None) == "name_scope":
            call = {**call, "args": ["layer", *call["args"]]}
        if "parameter_list" not in accepted:
            more.pop("parameter_list", None)
        return super().build(call, known, **more)

    def eager(self) -> ContextManager[object]:
        # A new tracer each time: up to 2.0, eval() on one layer switches the whole tracer.
        return guarded(self.base.dygraph.guard(self.place), self.base.unique_name.guard())

    def tensor(self, spec: Any, requires_grad: bool = False) -> Any:
        spec = tensor_spec(spec)
        if "rows" in spec:
            return self._sparse_gradient(spec["rows"], spec["values"])
        if spec["dtype"] == "bfloat16" and not hasattr(self.paddle, "bfloat16"):
            raise Absent("there is no bfloat16")
        with stage("input"):
            if spec["dtype"] == "bfloat16":
                tensor = self.tensor(spec["values"]).astype(self.paddle.bfloat16)
            else:
                array = array_of(spec)
                convert = self.paddle.to_tensor if self.is_2x else self.base.dygraph.to_variable
                tensor = convert(array)
        tensor.stop_gradient = not requires_grad
        return tensor

    def _sparse_gradient(self, rows: list[int], values: list[float]) -> Any:
        """Paddle makes these only in the backward pass of a sparse embedding."""
        height = max(rows) + 1
        if self.is_2x:
            table = self.build(call_of("paddle.nn.Embedding", height, 1, sparse=True))
        else:
            table = self.build(
                call_of("paddle.fluid.dygraph.Embedding", [height, 1], is_sparse=True)
            )
        ids = self.tensor({"values": [[row] for row in rows], "dtype": "int64"})
        with stage("input"):
            found = table(ids)
            weights = self.tensor(np.reshape(values, found.shape).tolist())
            self.total(found * weights).backward()
            weight = table.parameters()[0]
            return (
                weight._grad_ivar() if hasattr(weight, "_grad_ivar") else weight._ivar._grad_ivar()
            )

    def parameter(self, name: str, values: Any, attr: Json) -> Any:
        array = np.array(values, "float32")
        owner = self.layer_class("owner")
        attr_object = self.param_attr(name, array, attr)
        return owner.create_parameter(attr=attr_object, shape=list(array.shape), dtype="float32")

    def param_attr(self, name: str, array: Any, attr: Json) -> Any:
        if self.is_2x:
            api, initializer = "paddle.ParamAttr", self.paddle.nn.initializer.Assign(array)
        else:
            api = "paddle.fluid.ParamAttr"
            initializer = self.base.initializer.NumpyArrayInitializer(array)
        return self.build(call_of(api, **attr), name=name, initializer=initializer)

    def read(self, tensor: Any) -> Any:
        kinds = self.base.core.VarDesc.VarType
        if getattr(tensor, "type", None) == kinds.SELECTED_ROWS:
            sparse = None if hasattr(tensor, "rows") else tensor.value().get_selected_rows()
            rows = sparse.rows() if sparse else tensor.rows()
            values = np.array(sparse.get_tensor()) if sparse else tensor.numpy()
            dense = np.zeros((max(rows) + 1, *values.shape[1:]), values.dtype)
            np.add.at(dense, rows, values)
            return plain(dense)
        if self.dtype_of(tensor) == "bfloat16":
            tensor = tensor.astype("float32")
        # 2.5 has 0-d tensors, but its numpy() gives them one axis.
        return plain(tensor.numpy() if len(tensor.shape) else tensor.numpy().reshape(()))

    def dtype_of(self, tensor: Any) -> str:
        name = str(tensor.dtype).split(".")[-1].lower()
        return name.replace("fp", "float").replace("bf16", "bfloat16")

    def grad_of(self, tensor: Any) -> Any:
        if tensor.stop_gradient:
            return None
        if self.is_2x:
            grad = tensor.grad  # On 2.0 it is a NumPy array.
            return self.read(grad) if hasattr(grad, "numpy") else plain(grad)
        try:
            gradient = tensor.gradient()
        except ValueError:  # How 1.6 and 1.7 say that there is none.
            return None
        return None if gradient is None else plain(gradient)

    def total(self, tensor: Any) -> Any:
        return self.paddle.sum(tensor) if self.is_2x else self.base.layers.reduce_sum(tensor)

    def assign(self, tensor: Any, values: Any) -> None:
        tensor.set_value(np.array(values, "float32"))

    def descend(self, loss: Any, parameters: list[Any]) -> None:
        with stage("backward"):
            if self.is_2x:
                self.paddle.optimizer.SGD(1.0, parameters=parameters).step()
            else:
                sgd = call_of("paddle.fluid.optimizer.SGDOptimizer", 1.0)
                self.build(sgd, parameter_list=parameters).minimize(loss)

    def freeze(self, parameter: Any) -> None:
        parameter.stop_gradient = True

    def is_frozen(self, parameter: Any) -> bool:
        return bool(parameter.stop_gradient)

    def add_forward_hook(self, layer: Any) -> None:
        layer.register_forward_post_hook(lambda *arguments: None)

    def count_forward_hooks(self, layer: Any) -> int:
        return len(layer._forward_post_hooks)
