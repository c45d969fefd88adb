"""The releases that code comes from and goes to, and what each can do.

Rules and tables ask about an ability, and never compare a release's number.
"""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Fluid:
    """A release that code is migrated from."""

    name: str
    version: str
    """The last of its series."""
    layers_take_a_name: bool = True
    """A dygraph layer takes a name first, and finds its input's size when it is called."""
    optimizers_take_parameters: bool = False
    optimizers_number_their_keys: bool = True
    """A dygraph optimizer puts its class and a number into the keys of its state."""
    optimizers_take_a_clip: bool = False
    """If so, ``minimize`` takes none, and one parameter without a clip turns all clipping off."""
    sparse_adam_counts_from_two: bool = False
    """On a CPU, as in every later release."""
    layers_share_one_mode: bool = True
    """``train()`` and ``eval()`` switch every batch norm, whichever layer they are called on."""
    tensors_are_always_true: bool = True
    makes_unused_bias: bool = False
    """``Conv3DTranspose`` does, if it is given no attr for one."""
    sizes_row_filter_by_features: bool = False
    """``row_conv`` does for a padded batch. Earlier releases took the number of steps."""
    backward_clears_the_tape: bool = True
    """No gradient passes through what was computed before the last ``backward()``."""
    decays_in_place: bool = True
    """In dygraph mode too, a step adds the decay to the gradients that it is given."""
    clones_only_the_loss: bool = True
    """A test program that is cloned after ``minimize`` does not advance a step counter."""
    averages_compound: bool = False
    """Applying a moving average leaves the bias correction in it."""
    has_data: bool = False
    """``fluid.data``, beside ``fluid.layers.data``."""


@dataclass(frozen=True)
class Target:
    """A release that code is migrated to."""

    name: str
    version: str
    """The one that the proof runs on."""
    has_fluid: bool = True
    has_data_parallel: bool = True
    has_execution_strategy: bool = True
    """And the settings of ``BuildStrategy`` that tuned a parallel run."""
    has_zero_dim: bool = False
    has_new_ir: bool = False
    has_full_api: bool = False
    """Whether ``paddle`` has successors for what 2.0 offers only under ``paddle.fluid``."""
    has_new_python: bool = False
    """It needs a Python and a NumPy that have dropped old aliases."""
    has_dense_tensor: bool = False
    """``LoDTensor`` is called ``DenseTensor``."""
    clips_sparse_by_value: bool = True
    clips_sparse_by_norm: bool = False
    momentum_respects_own_decay: bool = False
    scatter_hides_replaced_rows: bool = False
    """They get no gradient."""
    splits_gradient_of_ties: bool = False
    passes_gradient_at_bounds: bool = False
    """``clip`` does, where a value equals one."""
    rounds_half_to_even: bool = False
    shapes_are_int64: bool = False
    misreads_short_shapes: bool = False
    """In dygraph mode, a tensor that holds a single size is not understood as a shape."""
    group_norm_drops_parameters: bool = False
    """Given False for an attr, it makes no parameter."""
    truncates_at_given_bounds: bool = False
    """``TruncatedNormal`` cuts off at ``a`` and ``b``, and not at two standard deviations."""
    refuses_zero_fans: bool = False
    mistakes_zero_logits: bool = False
    """The gradient of binary cross entropy is wrong where a logit is exactly 0."""
    has_tensor_hooks: bool = False
    """And it keeps the gradient of a computed tensor only if asked to."""
    clips_in_place: tuple[str, ...] = ()
    """The modes in which clipping by global norm overwrites the gradients that it is given."""
    fc_has_second_derivative: bool = True
    """In a static graph."""
    spreads_stop_gradient: bool = False
    """In a static graph, an operator's results get it if all its inputs have it."""
    initializers_read_program_seed: bool = True
    """In dygraph mode too."""


_1_5 = Fluid("1.5", "1.5.2")
_1_6 = replace(_1_5, name="1.6", version="1.6.3", has_data=True)
_1_7 = replace(
    _1_6,
    name="1.7",
    version="1.7.2",
    layers_take_a_name=False,
    optimizers_take_parameters=True,
    sparse_adam_counts_from_two=True,
    averages_compound=True,
)
_1_8 = replace(
    _1_7,
    name="1.8",
    version="1.8.5",
    optimizers_number_their_keys=False,
    optimizers_take_a_clip=True,
    decays_in_place=False,
    clones_only_the_loss=False,
    makes_unused_bias=True,
    sizes_row_filter_by_features=True,
    layers_share_one_mode=False,
    tensors_are_always_true=False,
    backward_clears_the_tape=False,
)
_2_0 = Target("2.0", "2.0.0")
_2_6 = replace(
    _2_0,
    name="2.6",
    version="2.6.2",
    has_fluid=False,
    has_data_parallel=False,
    has_zero_dim=True,
    has_full_api=True,
    has_new_python=True,
    clips_sparse_by_value=False,
    clips_sparse_by_norm=True,
    momentum_respects_own_decay=True,
    scatter_hides_replaced_rows=True,
    has_tensor_hooks=True,
    clips_in_place=("static",),
    spreads_stop_gradient=True,
)
_3_3 = replace(
    _2_6,
    name="3.3",
    version="3.3.1",
    has_execution_strategy=False,
    has_new_ir=True,
    has_dense_tensor=True,
    splits_gradient_of_ties=True,
    passes_gradient_at_bounds=True,
    rounds_half_to_even=True,
    shapes_are_int64=True,
    misreads_short_shapes=True,
    fc_has_second_derivative=False,
    group_norm_drops_parameters=True,
    truncates_at_given_bounds=True,
    refuses_zero_fans=True,
    mistakes_zero_logits=True,
    clips_in_place=("static", "dygraph"),
    initializers_read_program_seed=False,
)

SOURCES = {release.name: release for release in (_1_5, _1_6, _1_7, _1_8)}
TARGETS = {release.name: release for release in (_2_0, _2_6, _3_3)}
LATEST = _3_3
LAST_FLUID = _1_8
"""The tables and the helpers take its arguments."""
Releases = tuple[Fluid, ...]
"""Those that a file may have run on, oldest first."""
