"""What the clauses do not cover: the reference's own messages, and torch's side of a clip."""

import inspect
import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

import paddle_ref
from paddle_ref import nn
from paddle_ref.fluid import clip as v18
from paddle_ref.fluid import dygraph_grad_clip as v17

NEW = [nn.ClipGradByValue, nn.ClipGradByNorm, nn.ClipGradByGlobalNorm]
EVERY = [*NEW, *(getattr(module, name) for module in (v17, v18) for name in module.__all__)]


def clipped(clip, grads):
    return [grad for _, grad in clip([(None, grad) for grad in grads])]


@pytest.mark.parametrize("cls", EVERY)
@pytest.mark.parametrize("limit", [-1, -math.inf, math.nan])
def test_a_senseless_threshold_is_refused_with_advice(cls, limit):
    with pytest.raises(ValueError, match="write"):
        cls(limit)


@pytest.mark.parametrize("cls", EVERY)
@pytest.mark.parametrize("limit", [None, "big", True, [1.0, 2.0]])
def test_a_threshold_must_be_a_number(cls, limit):
    with pytest.raises(TypeError, match="must be a number"):
        cls(limit)


@pytest.mark.parametrize(
    ("cls", "bounds", "advice"),
    [
        (nn.ClipGradByValue, (-1, 2), "write max=2.0, min=-1.0"),
        (v18.GradientClipByValue, (-1, 2), "write max=2.0, min=-1.0"),
        (v17.GradClipByValue, (2, -1), "write max_value=2.0, min_value=-1.0"),
    ],
)
def test_swapped_bounds_are_answered_with_the_right_call(cls, bounds, advice):
    with pytest.raises(ValueError, match=advice):
        cls(*bounds)


@pytest.mark.parametrize("cls", NEW)
def test_need_clip_on_a_new_class_points_to_param_attr(cls):
    with pytest.raises(TypeError, match=r"ParamAttr\(need_clip=False\)"):
        cls(1.0, need_clip=lambda p: True)
    assert "need_clip" not in inspect.signature(cls).parameters


def test_a_function_in_the_place_of_group_name_is_refused():
    with pytest.raises(TypeError, match="group_name"):
        nn.ClipGradByGlobalNorm(1.0, lambda p: True)


def test_the_legacy_dtype_must_be_a_float_type():
    assert v17.GradClipByGlobalNorm(1.0, torch.float64).dtype == torch.float64
    with pytest.raises(ValueError, match="not a float type"):
        v17.GradClipByGlobalNorm(1.0, "int32")


@pytest.mark.parametrize("cls", EVERY)
def test_only_the_new_classes_read_the_flag(cls):
    weight = nn.BatchNorm1D(1, weight_attr=paddle_ref.ParamAttr(need_clip=False)).weight
    ((_, grad),) = cls(1.0)([(weight, torch.tensor([4.0]))])
    assert grad.item() == (4.0 if cls in NEW else 1.0)


@pytest.mark.parametrize("cls", EVERY)
def test_the_result_shares_no_memory_with_the_input(cls, device):
    grad = torch.tensor([0.1, 0.2], requires_grad=True)
    (result,) = clipped(cls(1.0), [grad])
    assert (result.device, result.requires_grad) == (grad.device, False)
    result.zero_()
    assert grad.tolist() == pytest.approx([0.1, 0.2])


def test_parameters_in_place_of_pairs_are_refused():
    with pytest.raises(TypeError, match=r"\(p, p.grad\)"):
        nn.ClipGradByNorm(1.0)([torch.ones(2, 3)])


def test_an_integer_gradient_is_refused():
    with pytest.raises(TypeError, match=r"gradient 1 .* torch.int64"):
        clipped(nn.ClipGradByNorm(1.0), [torch.ones(1), torch.tensor([3])])


def test_a_threshold_can_be_changed_between_steps():
    clip = nn.ClipGradByGlobalNorm(1.0)
    clip.clip_norm = 2.0
    assert clipped(clip, [torch.tensor([8.0])])[0].item() == 2.0


numbers = st.floats(-1024, 1024, width=32)
gradients = st.lists(st.lists(numbers, max_size=5).map(torch.tensor), min_size=1, max_size=4)


@given(gradients, numbers, numbers, st.floats(1e-3, 1e3))
def test_legacy_equals_new_under_the_argument_mapping(grads, one, other, limit):
    low, high = sorted([one, other])
    for old, middle, new in [
        (v17.GradClipByValue(low, high), v18.GradientClipByValue(high, low), NEW[0](high, low)),
        (v17.GradClipByValue(None, limit), v18.GradientClipByValue(limit), NEW[0](max=limit)),
        (v17.GradClipByNorm(limit), v18.GradientClipByNorm(limit), NEW[1](limit)),
        (v17.GradClipByGlobalNorm(limit), v18.GradientClipByGlobalNorm(limit), NEW[2](limit)),
    ]:
        for legacy in (old, middle):
            torch.testing.assert_close(clipped(legacy, grads), clipped(new, grads), rtol=0, atol=0)
