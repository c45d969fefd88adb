"""An optimizer's state, under the keys that 1.7 and 1.8 gave it."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
import paddle
from paddle import Tensor


def with_layer_names(state: Any, parameters: Any) -> Any:
    """Rename keys such as batch_norm2d_0.w_0, which follow today's classes, in their order."""
    today = r"(batch_norm\dd|p_re_lu|bilinear|padded_embedding|any_rank_instance_norm)_\d+\."
    either = today + r"|(batch_norm|prelu|bilinear_tensor_product|embedding|instance_norm)_\d+\."
    saved, own = (
        list(dict.fromkeys(name.split(".")[0] for name in names if re.match(either, name)))
        for names in (state, [p.name for p in parameters or () if not p.stop_gradient])
    )
    is_paired = len(saved) == len(own) and any(re.match(today, key) for key in state)
    names = dict(zip(saved, own)) if is_paired else {}
    return {re.sub(r"^[^.]*", lambda m: names.get(m[0], m[0]), key): state[key] for key in state}


class SavedState(paddle.optimizer.Optimizer):
    """The state_dict and set_dict of 1.8's optimizers, which also read what 1.7 saved."""

    _loaded: Any = None

    def state_dict(self) -> Any:
        state, rate = super().state_dict(), self._learning_rate
        if hasattr(rate, "step_num"):
            state["LR_Scheduler"] = rate.state_dict()
            if not hasattr(rate, "epoch"):
                state["global_step"] = paddle.full([1], int(rate.step_num), "int32")
        return state

    def set_dict(self, state_dict: Any) -> None:
        rate, state = self._learning_rate, with_layer_names(state_dict, self._parameter_list)
        if hasattr(rate, "step_num"):
            place = dict(np.ravel(state.get("LR_Scheduler", {}))[0])  # np.savez makes it an array.
            if "last_epoch" in place:
                place["step_num"] = place["last_epoch"]
            elif not place or "global_step" in state:
                place["step_num"] = np.array(state["global_step"]).item()
            rate.set_dict(place)
        # 1.7 put the optimizer's class and number into each key.
        own = re.escape(self._name or type(self).__name__.rstrip("_"))
        self._loaded = {re.sub(rf"(_{own}(_\d+)?(?=_))|_\d+$", "", k): state[k] for k in state}
        for name, of_kind in self._accumulators.items():
            for parameter, tensor in of_kind.items():
                self._restore(tensor, parameter, name)

    def set_state_dict(self, state_dict: Any) -> None:
        self.set_dict(state_dict)

    def _add_accumulator(self, name: str, param: Tensor, *args: Any, **kwargs: Any) -> Tensor:
        kind = f"{self._name}_{name}" if self._name else name
        is_new = param.name not in self._accumulators.get(kind, ())
        tensor = super()._add_accumulator(name, param, *args, **kwargs)
        if is_new and self._loaded:
            self._restore(tensor, param.name, kind)
        return tensor

    def _restore(self, tensor: Tensor, parameter: str, kind: str) -> None:
        key = f"{parameter}_{kind}"
        key = key.replace(f"_{self._name}_", "_") if self._name else key
        value = np.array(self._loaded[key]) if key in self._loaded else None
        if value is None or list(value.shape) != tensor.shape:
            raise AssertionError(f"The saved state has no {tensor.name} of shape {tensor.shape}.")
        tensor.set_value(value)


def model_average(
    average_window_rate: float,
    min_average_window: int = 10000,
    max_average_window: int = 10000,
    regularization: Any = None,
    name: str | None = None,
) -> Any:
    """A ModelAverage that heeds do_model_average, and whose saved variables are 1.x's."""
    found = paddle.static.default_main_program().global_block().all_parameters()
    averaged = [parameter for parameter in found if parameter.do_model_average is not False]
    windows = int(min_average_window), int(max_average_window)
    with paddle.static.default_main_program()._optimized_guard([]):  # Or a test run adds to it.
        average = paddle.incubate.ModelAverage(average_window_rate, averaged, *windows, name)
    for parameter in averaged:
        average._get_accumulator("restore", parameter).persistable = False
    return average
