"""Copying a layer, and loading state into it, without losing what Paddle would keep."""

from typing import Any

import numpy as np
import torch

from .._pdparams.file import NAME_TABLE

_FLAGS = ("need_clip", "optimize_attr")


class PaddleState(torch.nn.Module):
    """torch drops a parameter's attributes in ``deepcopy`` and ``load_state_dict(assign=True)``."""

    _optional_keys: tuple[str, ...] = ()
    """Parameters whose attr is False. Paddle 2.6+ leaves these out of its state."""

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()  # type: ignore[no-untyped-call]
        return {**state, "_parameter_flags": _flags(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        flags = state.pop("_parameter_flags", {})
        super().__setstate__(state)  # type: ignore[no-untyped-call]
        _restore(self, flags)

    def _load_from_state_dict(
        self, state_dict: dict[str, Any], prefix: str, *args: Any, **kwargs: Any
    ) -> None:
        # This mapping is torch's own copy. A .pdparams file holds arrays, and a table of names.
        state_dict.pop(prefix + NAME_TABLE, None)
        for key in (*self._parameters, *self._buffers):
            if isinstance(value := state_dict.get(prefix + key), np.ndarray):
                state_dict[prefix + key] = torch.tensor(value)
        for key in self._optional_keys:
            state_dict.setdefault(prefix + key, self._parameters[key])
        flags = _flags(self)
        super()._load_from_state_dict(state_dict, prefix, *args, **kwargs)
        _restore(self, flags)


def _flags(layer: torch.nn.Module) -> dict[str, dict[str, Any]]:
    return {
        name: {flag: getattr(parameter, flag) for flag in _FLAGS if hasattr(parameter, flag)}
        for name, parameter in layer._parameters.items()
    }


def _restore(layer: torch.nn.Module, flags: dict[str, dict[str, Any]]) -> None:
    for name, values in flags.items():
        for flag, value in values.items():
            setattr(layer._parameters[name], flag, value)
