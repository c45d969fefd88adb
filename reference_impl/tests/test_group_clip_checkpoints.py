import copy
import io
import pickle
from pathlib import Path

import pytest
import torch
from torch.distributed.checkpoint import state_dict as distributed

from paddle_ref import attach_grad_clip, nn
from paddle_ref.fluid import clip as fluid_1_8
from paddle_ref.fluid import dygraph_grad_clip as fluid_1_7
from paddle_ref.optimizer import SGD

pytestmark = pytest.mark.filterwarnings("error")
# Saved by fluidbridge 0.1.0. The groups of group_clips_state.pt have the clips of EVERY_KIND.
RELEASED = Path(__file__).parent / "released"
ATTACHED = nn.ClipGradByGlobalNorm(0.5)
NO_KEY = object()
EVERY_KIND = [
    nn.ClipGradByValue(1),
    nn.ClipGradByNorm(2),
    nn.ClipGradByGlobalNorm(3),
    fluid_1_8.GradientClipByValue(4),
    fluid_1_8.GradientClipByNorm(5),
    fluid_1_8.GradientClipByGlobalNorm(6),
    fluid_1_7.GradClipByValue(-7, 7),
    fluid_1_7.GradClipByNorm(8),
    fluid_1_7.GradClipByGlobalNorm(9),
    None,
]
EVERY_STEP = [1, 2, 3, 4, 5, 6, 7, 8, 9, 20]


def group(clip):
    own = {} if clip is NO_KEY else {"grad_clip": clip}
    return {"params": [torch.zeros(1, requires_grad=True)], **own}


def sgd_with(*clips, attach=True):
    sgd = torch.optim.SGD(list(map(group, clips)), lr=1.0)
    if attach:
        attach_grad_clip(sgd, ATTACHED)
    return sgd


def step_sizes(optimizer):
    """Of each group, from a gradient of 20."""
    parameters = [group["params"][0] for group in optimizer.param_groups]
    for parameter in parameters:
        parameter.detach().zero_()
        parameter.grad = torch.full_like(parameter, 20)
    optimizer.step()
    return pytest.approx([-parameter.item() for parameter in parameters])


def through_a_file(state):
    assert b"paddle_ref" not in pickle.dumps(state)  # So any program can read it.
    torch.save(state, file := io.BytesIO())
    return torch.load(io.BytesIO(file.getvalue()))


@pytest.mark.parametrize("attach_first", [False, True])
@pytest.mark.parametrize("clips", [EVERY_KIND, [NO_KEY] * 10], ids=["same", "none"])
@pytest.mark.parametrize("released", [False, True])
def test_every_kind_of_clip_is_there_after_loading(released, clips, attach_first):
    if released:
        state = torch.load(RELEASED / "group_clips_state.pt")
    else:
        state = through_a_file(sgd_with(*EVERY_KIND).state_dict())
    sgd = sgd_with(*clips, attach=attach_first)
    sgd.load_state_dict(state)
    if not attach_first:
        attach_grad_clip(sgd, ATTACHED)
    assert [type(group["grad_clip"]) for group in sgd.param_groups] == list(map(type, EVERY_KIND))
    through_a_file(sgd.state_dict())
    assert step_sizes(sgd) == EVERY_STEP


def test_a_checkpoint_without_clips_removes_none():
    sgd = sgd_with(*EVERY_KIND[:-1])
    sgd.add_param_group(group(None))
    sgd.add_param_group(group(NO_KEY))
    sgd.state_dict()
    sgd.load_state_dict(sgd_with(*[NO_KEY] * 11, attach=False).state_dict())
    assert sgd.param_groups[0]["grad_clip"] is EVERY_KIND[0]
    assert step_sizes(sgd) == [*EVERY_STEP, 0.5]


def test_the_groups_clip_wins_over_the_checkpoints_with_a_warning():
    sgd = sgd_with(nn.ClipGradByValue(2), None, nn.ClipGradByValue(3))
    saved = sgd_with(nn.ClipGradByValue(1), nn.ClipGradByValue(1), None).state_dict()
    with pytest.warns(UserWarning, match="group 0 keeps.*group 1 keeps.*group 2 keeps"):
        sgd.load_state_dict(saved)
    assert step_sizes(sgd) == [2, 20, 3]


def test_a_clip_that_holds_code_is_kept_or_asked_for():
    clip = fluid_1_8.GradientClipByValue(1, need_clip=lambda parameter: False)
    sgd = sgd_with(clip)
    sgd.load_state_dict(state := through_a_file(sgd.state_dict()))
    assert step_sizes(sgd) == [20]
    (late := sgd_with(clip, attach=False)).load_state_dict(state)
    with pytest.raises(ValueError, match=r"GradientClipByValue.*before loading"):
        attach_grad_clip(late, ATTACHED)


def test_a_copy_of_the_shared_clip_is_warned_of():
    sgd = sgd_with(ATTACHED, ATTACHED, attach=False)
    sgd.load_state_dict(sgd.state_dict())
    with pytest.warns(UserWarning, match="copy of the attached clip"):
        attach_grad_clip(sgd, ATTACHED, across_groups=True)


def test_checkpoints_stay_plain_after_remove_and_copies_keep_the_groups_clips():
    sgd = sgd_with(*EVERY_KIND, attach=False)
    attach_grad_clip(sgd, ATTACHED).remove()
    sgd.load_state_dict(through_a_file(sgd.state_dict()))
    handle = attach_grad_clip(sgd, ATTACHED)
    for twin, its_handle in pickle.loads(pickle.dumps((sgd, handle))), copy.deepcopy((sgd, handle)):
        assert step_sizes(twin) == [20] * 10
        attach_grad_clip(twin, ATTACHED)
        its_handle.remove()
        assert step_sizes(twin) == EVERY_STEP


@pytest.mark.parametrize("flatten", [False, True])
def test_torchs_distributed_checkpoints(flatten):
    def build(**own):
        model = torch.nn.Linear(1, 1, bias=False)
        sgd = torch.optim.SGD([{"params": [model.weight], **own}], lr=1.0, momentum=1e-9)
        attach_grad_clip(sgd, ATTACHED)
        return model, sgd

    options = distributed.StateDictOptions(flatten_optimizer_state_dict=flatten)
    state = distributed.get_optimizer_state_dict(*build(grad_clip=EVERY_KIND[1]), options=options)
    model, sgd = build(grad_clip=EVERY_KIND[1])
    distributed.set_optimizer_state_dict(model, sgd, through_a_file(state), options=options)
    assert step_sizes(sgd) == [2]


def test_whole_objects_that_the_release_pickled():
    saved = torch.load(RELEASED / "whole_optimizers.pt", weights_only=False)
    assert step_sizes(saved["sgd"]) == [2]
    attach_grad_clip(saved["optimizer"], nn.ClipGradByValue(3))
    saved["handle"].remove()  # It is not the one that is attached.
    assert saved["handle"].last_norm.item() == 20
    assert step_sizes(saved["optimizer"]) == [3]


def test_paddles_sgd_keeps_its_groups_clips():
    sgd = SGD(1.0, list(map(group, [*EVERY_KIND, NO_KEY])), grad_clip=ATTACHED)
    sgd.load_state_dict(through_a_file(sgd.state_dict()))
    sgd.load_state_dict(SGD(1.0, [group(NO_KEY) for _ in range(11)]).state_dict())
    assert step_sizes(sgd) == [*EVERY_STEP, 0.5]


def test_a_groups_own_clip_wins_in_paddles_sgd_too():
    sgd = SGD(1.0, [group(NO_KEY), group(None)])
    attach_grad_clip(sgd, ATTACHED)
    sgd.add_param_group(group(nn.ClipGradByValue(2)))
    assert step_sizes(sgd) == [0.5, 20, 2]
