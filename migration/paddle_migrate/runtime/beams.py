"""Beam search in a static graph: with its beams in LoD, or with a decoder object."""

from __future__ import annotations

import contextlib
from typing import Any

import paddle
from paddle import Tensor

from .loops import counting_loop, joined_array, use_old_loops, with_shape
from .nesting import flatten_nested, map_nested
from .operators import constant_operator


def beam_step(
    pre_ids: Tensor,
    pre_scores: Tensor,
    ids: Any,
    scores: Tensor,
    beam_size: int,
    end_id: int,
    level: int = 0,
    is_accumulated: bool = True,
    name: Any = None,
    return_parent_idx: bool = False,
) -> Any:
    """The best candidates for each source, their scores, and if asked the beams they continue."""
    found = constant_operator(
        "beam_search",
        {"pre_ids": pre_ids, "pre_scores": pre_scores, "ids": ids, "scores": scores},
        {"selected_ids": "int64", "selected_scores": pre_scores.dtype, "parent_idx": "int32"},
        level=level,
        beam_size=beam_size,
        end_id=end_id,
        is_accumulated=is_accumulated,
    )
    return tuple(found if return_parent_idx else found[:2])


def trace_beams(ids: Any, scores: Any, beam_size: int, end_id: int, name: Any = None) -> Any:
    """Whole hypotheses and their scores, from the arrays of what each step chose."""
    inputs = {"Ids": ids, "Scores": scores}
    outputs = {"SentenceIds": ids.dtype, "SentenceScores": scores.dtype}
    attrs = {"beam_size": beam_size, "end_id": end_id}
    return tuple(constant_operator("beam_search_decode", inputs, outputs, **attrs))


def run_decoder(
    decoder: Any,
    inits: Any = None,
    max_step_num: Any = None,
    output_time_major: bool = False,
    impute_finished: bool = False,
    is_test: bool = False,
    return_length: bool = False,
    **kwargs: Any,
) -> Any:
    """Step a decoder until all is finished. As in 1.x, a beam's place stays finished once it is."""
    if impute_finished:
        raise NotImplementedError("For impute_finished, use paddle.nn.dynamic_decode.")
    use_old_loops()
    write, program = paddle.tensor.array_write, paddle.static.default_main_program()
    *starts, flags = decoder.initialize(inits)
    finished, zero = paddle.assign(flags), paddle.full([1], 0, "int64")
    end = paddle.full([1], 2**31 if max_step_num is None else max_step_num + 1, "int64")
    lengths, outer = paddle.zeros_like(finished, "int64"), program.current_block()
    finished.stop_gradient = lengths.stop_gradient = True
    arrays = map_nested(lambda start: write(start, zero), starts)

    def read(step: Tensor) -> Any:
        found = map_nested(lambda array: paddle.tensor.array_read(array, step), arrays)
        return map_nested(lambda x, start: with_shape(x, *start.shape), found, starts)

    def kept(output: Tensor) -> Any:
        array = outer.create_var(type=flatten_nested(arrays)[0].type, dtype=output.dtype)
        return write(output, step, array)

    with counting_loop(end) as (step, after):
        inputs, states = read(step)
        outputs, new_states, inputs, ended = decoder.step(step, inputs, states, **kwargs)
        ended = paddle.logical_or(ended, finished)
        if is_test:  # Then a state that began as the flags was overwritten with them.
            new_states = map_nested(lambda s, x: ended if s is flags else x, starts[1], new_states)
        steps = map_nested(kept, outputs)
        map_nested(lambda x, array: write(x, after, array), [inputs, new_states], arrays)
        paddle.assign(lengths + 1 - finished.astype("int64"), lengths)
        paddle.assign(ended, finished)
        is_over = paddle.reshape(paddle.min(ended.astype("int64")), [1])
        paddle.assign(end + is_over * (after - end), end)

    def stacked(array: Any, output: Tensor) -> Tensor:
        return with_shape(joined_array(array, 0, use_stack=True)[0], -1, *output.shape)

    found = map_nested(stacked, steps, outputs), read(end)[1]
    with contextlib.suppress(NotImplementedError):
        found = decoder.finalize(*found, lengths)
    if not output_time_major:
        swapped = map_nested(
            lambda x: paddle.transpose(x, [1, 0, *range(2, len(x.shape))]), found[0]
        )
        found = swapped, found[1]
    return (*found, lengths) if return_length else tuple(found)
