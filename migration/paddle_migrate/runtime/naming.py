"""Layers whose parameters have the names that 1.x gave them."""

from __future__ import annotations

from typing import Any

import paddle


def known_as(name: str) -> Any:
    """A layer's parameters are named after its class, so give the class its name of 1.x."""

    def rename(cls: Any) -> Any:
        cls.__name__ = name
        return cls

    return rename


def named_batch_norm(cls: Any) -> Any:
    """Today's class of batch norm with 1.x's names, such as batch_norm_0.w_0."""

    class BatchNorm(cls):
        def __init__(
            self,
            *args: Any,
            moving_mean_name: Any = None,
            moving_variance_name: Any = None,
            **kwargs: Any,
        ) -> None:
            self.__dict__["_names"] = [None, None, moving_mean_name, moving_variance_name]
            super().__init__(*args, **kwargs)

        def create_parameter(self, shape: Any, attr: Any = None, *more: Any, **options: Any) -> Any:
            name = self._names and self._names.pop(0)
            if name:
                attr.name = name
            return super().create_parameter(shape, attr, *more, **options)

    return BatchNorm


@known_as("BilinearTensorProduct")
class NamedBilinear(paddle.nn.Bilinear):
    """A Bilinear with 1.x's names, such as bilinear_tensor_product_0.w_0."""
