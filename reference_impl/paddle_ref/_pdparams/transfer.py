"""Moving weights between a file and a model, all of them or none."""

import copy
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from . import file
from .layout import optional_keys, paddle_views


def load_pdparams(model: torch.nn.Module, path: str | os.PathLike[str]) -> None:
    """Load a state dict that Paddle saved into ``model``, converting names and layouts.

    Missing, extra and misshapen keys raise ``ValueError``, and leave the model as it was.
    """
    # A deep copy keeps tied weights tied, so that a file which unties them is noticed.
    staged = copy.deepcopy(model.state_dict())
    arrays = {key: _array(staged[key]) for key in optional_keys(model)} | file.read(path)
    views = paddle_views(model, staged)
    _refuse(path, _misfits(views, arrays))
    for key, view in views.items():
        view.copy_(_tensor(arrays[key], view))
    _refuse(
        path,
        [
            f"{key!r} is tied to another weight in the model, but differs from it in the file"
            for key, view in views.items()
            if not torch.allclose(view, _tensor(arrays[key], view), 0, 0, equal_nan=True)
        ],
    )
    model.load_state_dict(staged)


def save_pdparams(model: torch.nn.Module, path: str | os.PathLike[str]) -> None:
    """Write the weights of ``model`` as a state dict for the same model in Paddle."""
    views = paddle_views(model, model.state_dict())
    file.write({key: _array(view) for key, view in views.items()}, path)


def _misfits(views: Mapping[str, torch.Tensor], arrays: Mapping[str, NDArray[Any]]) -> list[str]:
    return [
        *(f"{key!r} is missing from the file" for key in views if key not in arrays),
        *(f"{key!r} has no place in the model" for key in arrays if key not in views),
        *(
            f"{key!r} has the shape {arrays[key].shape}, and the model needs "
            f"{tuple(view.shape)} in Paddle's layout"
            for key, view in views.items()
            if key in arrays and arrays[key].shape != view.shape
        ),
    ]


def _refuse(path: str | os.PathLike[str], faults: list[str]) -> None:
    if faults:
        raise ValueError("\n  ".join([f"{os.fspath(path)!r} does not fit the model:", *faults]))


# NumPy has no bfloat16, so Paddle stores its bits as uint16.
def _tensor(array: NDArray[Any], like: torch.Tensor) -> torch.Tensor:
    tensor = torch.from_numpy(array.astype(array.dtype.newbyteorder("=")))
    if array.dtype == np.uint16 and like.is_floating_point():
        tensor = tensor.view(torch.bfloat16)
    return tensor.to(like)


def _array(tensor: torch.Tensor) -> NDArray[Any]:
    bits = tensor.view(torch.uint16) if tensor.dtype == torch.bfloat16 else tensor
    return bits.contiguous().numpy(force=True)
