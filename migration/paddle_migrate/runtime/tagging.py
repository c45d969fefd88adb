"""Conditional random fields, CTC, and the measures of a labelled sequence."""

from __future__ import annotations

from typing import Any

import paddle
from paddle import Tensor

from .lod_flow import without_lod
from .loops import counting_loop, joined_array, use_old_loops, with_shape
from .maths import without_gradient
from .operators import constant_operator, parameter_maker, run_operator
from .sequence_steps import (
    as_sequences,
    pick_rows,
    row_numbers,
    sequence_layout,
    sequence_pad,
    sequence_unpad,
)
from .sequences import lod_reset, sequence_pool
from .stepping import declared, repeat_items


def growth_of_paths(odds: Tensor, factors: Tensor) -> Tensor:
    """The forward algorithm on a padded batch: by what factor each step grows the paths' sum."""
    use_old_loops()
    write, size = paddle.tensor.array_write, odds.shape[-1]
    steps, count = paddle.transpose(odds, [1, 0, 2]), paddle.shape(odds)[1:2].astype("int64")
    priors = write(paddle.ones_like(odds[:, 0]), paddle.full([1], 0, "int64"))
    growth = paddle.tensor.create_array(odds.dtype)
    with counting_loop(count) as (step, after):
        sums = paddle.reshape(paddle.gather(steps, step), [-1, size])
        sums *= with_shape(paddle.tensor.array_read(priors, step), -1, size)
        total = paddle.sum(sums, 1, keepdim=True)
        write(paddle.matmul(sums / total, factors), after, priors)
        write(total, step, growth)
    return with_shape(joined_array(growth, 1, use_stack=True)[0], -1, -1, 1)


def crf_cost(input: Tensor, label: Tensor, param_attr: Any = None, length: Any = None) -> Tensor:
    """Each sequence's negative log likelihood. The weight's rows are start, end and transitions."""
    size = input.shape[-1]
    weight = parameter_maker("linear_chain_crf")(param_attr, [size + 2, size], input.dtype)
    if length is not None:
        input, label = sequence_unpad(input, length), sequence_unpad(label, length)
    starts, lengths, owners = sequence_layout(input)
    rows = row_numbers(input)
    follows = paddle.cast(rows > paddle.gather(starts, owners), "int64")
    is_last = paddle.equal(rows + 1, paddle.gather(starts + lengths, owners))
    chosen = paddle.nn.functional.one_hot(paddle.flatten(without_lod(label)), size)
    before = pick_rows(chosen, rows - follows)
    flags = chosen, before, paddle.unsqueeze(follows, 1), paddle.unsqueeze(is_last, 1)
    chosen, before, follows, is_last = (without_gradient(t.astype(input.dtype)) for t in flags)
    start, end, moves = paddle.split(weight, [1, 1, size])
    x = without_lod(input) + (1 - follows) * start + is_last * end
    labelled = paddle.sum((x + follows * paddle.matmul(before, moves)) * chosen, 1, keepdim=True)

    top = without_gradient(paddle.max(x, 1, keepdim=True))
    odds, _ = sequence_pad(as_sequences(paddle.exp(x - top), lengths), paddle.ones([1], x.dtype))
    growth = paddle.log(sequence_unpad(growth_of_paths(odds, paddle.exp(moves)), lengths))
    return sequence_pool(as_sequences(growth + top - labelled, lengths), "sum")


def crf_best_tags(input: Tensor, param_attr: Any, label: Any = None, length: Any = None) -> Tensor:
    """The likeliest tags. Given the labels, a 1 wherever they are those."""
    weight = paddle.static.default_main_program().global_block().var(param_attr.name)
    inputs = {"Emission": input, "Transition": weight, "Label": label, "Length": length}
    return constant_operator("crf_decoding", inputs, {"ViterbiPath": "int64"})[0]


def ctc_cost(
    input: Tensor,
    label: Tensor,
    blank: int = 0,
    norm_by_times: bool = False,
    input_length: Any = None,
    label_length: Any = None,
) -> Tensor:
    """The CTC loss of each sequence, from logits. norm_by_times divides only the gradient."""
    inputs = {"Logits": input, "Label": label}
    if input_length is not None and label_length is not None:
        inputs.update(LogitsLength=input_length, LabelLength=label_length)
    outputs = dict.fromkeys(("Loss", "WarpCTCGrad"), input.dtype)
    return run_operator("warpctc", inputs, outputs, blank=blank, norm_by_times=norm_by_times)[0]


def ctc_best_tags(
    input: Tensor, blank: int, input_length: Any = None, padding_value: int = 0, name: Any = None
) -> Any:
    """The likeliest tag of each step, without repeats and blanks. If padded, also the lengths."""
    best = constant_operator("top_k", {"X": input}, {"Out": input.dtype, "Indices": "int64"}, k=1)[
        1
    ]
    attrs = {"blank": blank, "merge_repeated": True, "padding_value": padding_value}
    if input_length is None:
        [tags] = constant_operator("ctc_align", {"Input": best}, {"Output": "int64"}, **attrs)
        return declared(tags, [-1, 1], 1)
    inputs = {"Input": paddle.squeeze(best, 2), "InputLength": input_length}
    outputs = dict.fromkeys(("Output", "OutputLength"), "int64")
    return tuple(constant_operator("ctc_align", inputs, outputs, **attrs))


def without_tokens(x: Tensor, tokens: Any) -> Tensor:
    """LoD sequences of integers, less these values."""
    kept = paddle.ones_like(x, "float32")
    for token in tokens:
        kept *= paddle.cast(x != token, "float32")
    lengths = sequence_pool(lod_reset(kept, x), "sum")
    return as_sequences(repeat_items(without_lod(x), paddle.flatten(without_lod(kept))), lengths)


def count_edits(
    input: Tensor,
    label: Tensor,
    normalized: bool = True,
    ignored_tokens: Any = None,
    input_length: Any = None,
    label_length: Any = None,
) -> Any:
    """The edit distance of each sequence from its label, and the number of sequences."""
    if ignored_tokens is not None and len(ignored_tokens):
        input, label = without_tokens(input, ignored_tokens), without_tokens(label, ignored_tokens)
    inputs = {"Hyps": input, "Refs": label}
    if input_length is not None and label_length is not None:
        inputs.update(HypsLength=input_length, RefsLength=label_length)
    outputs = {"Out": "float32", "SequenceNum": "int64"}
    distances, count = constant_operator("edit_distance", inputs, outputs, normalized=normalized)
    count.desc.set_dtype(input.dtype)  # From 2.6 the graph takes it for a float.
    return distances, paddle.reshape(count, [1])


def count_chunks(
    input: Tensor,
    label: Tensor,
    chunk_scheme: str,
    num_chunk_types: int,
    excluded_chunk_types: Any = None,
    seq_length: Tensor | None = None,
) -> Any:
    """Precision, recall and F1, and the numbers of predicted, labelled and matching chunks."""
    outputs = dict.fromkeys(("Precision", "Recall", "F1-Score"), "float32")
    outputs.update((f"Num{kind}Chunks", "int64") for kind in ("Infer", "Label", "Correct"))
    results = constant_operator(
        "chunk_eval",
        {"Inference": input, "Label": label, "SeqLength": seq_length},
        outputs,
        num_chunk_types=num_chunk_types,
        chunk_scheme=chunk_scheme,
        excluded_chunk_types=excluded_chunk_types or [],
    )
    return tuple(paddle.reshape(result, [1]) for result in results)
