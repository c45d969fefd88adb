"""Metrics whose totals are variables of the program."""

from __future__ import annotations

from typing import Any

import numpy as np
import paddle
from paddle import Tensor

from .tagging import count_chunks, count_edits


class ProgramTotals:
    """Totals that each run of the program adds to. Their names are those of 1.x."""

    def __init__(self, kind: str, **terms: Tensor) -> None:
        self.states = []
        for name, term in terms.items():
            saved = f"{paddle.utils.unique_name.generate(kind)}_{name}"
            total = paddle.static.create_global_var([1], 0, term.dtype, True, name=saved)
            paddle.assign(total + term, total)
            setattr(self, name, total)
            self.states.append(total)

    def tensors(self) -> list[Any]:
        return [paddle.static.global_scope().var(total.name).get_tensor() for total in self.states]

    def reset(self, executor: Any, reset_program: Any = None) -> None:
        for total, tensor in zip(self.states, self.tensors()):
            dtype = "int64" if "int64" in str(total.dtype).lower() else "float32"
            tensor.set(np.zeros([1], dtype), executor.place)


class ChunkTotals(ProgramTotals):
    """Precision, recall and F1 over the runs since reset(). `metrics` has those of one batch."""

    def __init__(
        self,
        input: Tensor,
        label: Tensor,
        chunk_scheme: str,
        num_chunk_types: int,
        excluded_chunk_types: Any = None,
    ) -> None:
        kind = paddle.utils.unique_name.generate("chunk_eval")
        found = count_chunks(input, label, chunk_scheme, num_chunk_types, excluded_chunk_types)
        names = (f"num_{part}_chunks" for part in ("infer", "label", "correct"))
        super().__init__(kind, **dict(zip(names, found[3:])))
        self.metrics = list(found[:3])

    def eval(self, executor: Any, eval_program: Any = None) -> Any:
        predicted, labelled, right = map(np.array, self.tensors())
        wholes = predicted, labelled, (predicted + labelled) / 2
        return tuple((right / np.maximum(whole, 1)).astype("float32") for whole in wholes)


class EditTotals(ProgramTotals):
    """The mean edit distance since reset(), and the share of sequences that have an error."""

    def __init__(self, input: Tensor, label: Tensor, ignored_tokens: Any = None) -> None:
        kind = paddle.utils.unique_name.generate("edit_distance")
        distances, count = count_edits(input, label, ignored_tokens=ignored_tokens)
        terms = distances, (distances != 0).astype("int64")
        total, wrong = self.metrics = [paddle.reshape(paddle.sum(term), [1]) for term in terms]
        super().__init__(kind, total_distance=total, seq_num=count, instance_error=wrong)

    def eval(self, executor: Any, eval_program: Any = None) -> Any:
        total, count, wrong = (np.array(tensor).astype("float32") for tensor in self.tensors())
        return total / count, wrong / count
