"""The releases that code comes from and goes to, and what each can do.

Rules and tables ask about an ability, and never compare a release's number.
"""

from dataclasses import dataclass, replace


@dataclass(frozen=True, order=True)
class Release:
    """A series of Paddle. The defaults are those of the oldest."""

    name: str
    version: str
    """The one that the proof runs on."""
    is_1x: bool = True
    """It starts in static mode, and differs from 2.0 in all the ways that have no flag here."""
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
    has_fluid: bool = True
    has_data_parallel: bool = True
    has_execution_strategy: bool = True
    """And the settings of ``BuildStrategy`` that tuned a parallel run."""
    has_zero_dim: bool = False
    """A full reduction has no dimension."""
    has_zero_dim_elements: bool = False
    """Nor has a vector's element, or a loss's array. An index of shape [1] keeps its axis."""
    slices_are_views: bool = False
    casts_are_views: bool = False
    """A cast to the type that a tensor has gives that very tensor."""
    grad_is_a_tensor: bool = False
    divides_integers_exactly: bool = False
    """``/`` of two integer tensors gives floats."""
    floors_quotients: bool = False
    """``//`` of integers rounds down, and not towards zero."""
    sums_to_int64: bool = False
    promotes_floats: bool = False
    """An operator on two kinds of float gives the wider, and not that of its left operand."""
    sequential_goes_by_position: bool = False
    clips_zero_to_zero: bool = False
    """By norm. Before, that gave NaN."""
    has_exact_bounds: bool = False
    """A clip by value does not round them to float32."""
    clip_spreads_nan: bool = False
    adamw_scales_decay: bool = False
    """By a parameter's own learning rate."""
    lamb_corrects_bias: bool = False
    lamb_spares_undecayed: bool = False
    """It applies no trust ratio to a parameter that has no decay."""
    sparse_adam_strays: bool = False
    """On a CPU it sometimes moves a row that has no gradient."""
    adadelta_uses_rate: bool = False
    zero_rate_has_gradient: bool = False
    """A batch norm's weight or bias has, if its learning rate is 0."""
    batch_norm_heeds_trainable: bool = False
    honours_is_test: bool = False
    divides_smoothed_loss: bool = False
    """By the number of classes, if an ``ignore_index`` is given too."""
    attr_stops_gradient: bool = False
    """In a static graph, ``ParamAttr(trainable=False)`` sets ``stop_gradient`` too."""
    sublayers_may_include_self: bool = False
    """That is what the first argument of ``sublayers`` says."""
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
    divide_gives_floats: bool = False
    """``paddle.divide`` of two integer tensors does."""
    accumulates_to_int64: bool = False
    """``cumsum`` of int32 does."""
    exponentiates_to_floats: bool = False
    """``exp`` of integers does."""
    has_matrix_norms: bool = False
    """``norm`` over two axes gives one, and not the norm of the elements."""
    dot_drops_its_axis: bool = False
    indices_are_flat: bool = False
    """``nonzero(as_tuple=True)`` gives vectors, and not columns."""
    ranges_follow_bounds: bool = False
    """``arange`` of floats gives floats."""
    fills_with_booleans: bool = False
    assigns_doubles: bool = False
    """``assign`` leaves an array of float64 its type."""
    remainder_has_gradient: bool = False
    gathers_along_any_axis: bool = False
    """On a CPU, the gradient of ``gather`` is right for an axis other than 0."""
    uniform_starts_at_zero: bool = False
    """By default."""
    mean_skips_negative_labels: bool = True
    """The mean of a cross entropy leaves out a negative ``ignore_index`` other than -100."""
    mean_skips_in_dygraph: bool = False
    """In dygraph mode it leaves out any."""
    weighs_positives: str = "the loss"
    """What ``pos_weight`` multiplies in binary cross entropy."""
    entropy_drops_its_axis: bool = False
    """That of ``Categorical``."""
    elu_takes_any_alpha: bool = False
    reduces_to_int64: bool = False
    """Fluid's ``reduce_sum`` of int32 does too."""
    denies_dygraph_mode: bool = False
    """``fluid.in_dygraph_mode()`` is False in it."""
    lars_needs_decay: bool = False
    """Without one, it takes other steps than the releases around it."""
    mistakes_zero_logits: bool = False
    """The gradient of binary cross entropy is wrong where a logit is exactly 0."""
    has_eager_engine: bool = False
    """It has hooks, keeps a computed tensor's gradient only if asked, and reads a flag early."""
    clips_in_place: tuple[str, ...] = ()
    """The modes in which clipping by global norm overwrites the gradients that it is given."""
    fc_has_second_derivative: bool = True
    """In a static graph."""
    spreads_stop_gradient: bool = False
    """In a static graph, an operator's results get it if all its inputs have it."""
    initializers_read_program_seed: bool = True
    """In dygraph mode too."""


_1_5 = Release("1.5", "1.5.2")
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
_2_0 = replace(
    _1_8,
    name="2.0",
    version="2.0.0",
    is_1x=False,
    averages_compound=False,
)
_2_1 = replace(
    _2_0,
    name="2.1",
    version="2.1.3",
    grad_is_a_tensor=True,
    sublayers_may_include_self=True,
    clips_zero_to_zero=True,
    momentum_respects_own_decay=True,
    scatter_hides_replaced_rows=True,
)
_2_2 = replace(
    _2_1,
    name="2.2",
    version="2.2.2",
    sums_to_int64=True,
    clips_in_place=("static",),
    adamw_scales_decay=True,
    elu_takes_any_alpha=True,
    lars_needs_decay=True,
)
_2_3 = replace(
    _2_2,
    name="2.3",
    version="2.3.2",
    divides_integers_exactly=True,
    lamb_corrects_bias=True,
    sequential_goes_by_position=True,
    entropy_drops_its_axis=True,
    reduces_to_int64=True,
    denies_dygraph_mode=True,
    lars_needs_decay=False,
)
_2_4 = replace(
    _2_3,
    name="2.4",
    version="2.4.2",
    has_eager_engine=True,
    has_exact_bounds=True,
    denies_dygraph_mode=False,
    clips_sparse_by_value=False,
    mean_skips_negative_labels=False,
)
_2_5 = replace(
    _2_4,
    name="2.5",
    version="2.5.2",
    has_data_parallel=False,
    has_zero_dim=True,
    floors_quotients=True,
    spreads_stop_gradient=True,
    adadelta_uses_rate=True,
    clips_sparse_by_norm=True,
    dot_drops_its_axis=True,
    ranges_follow_bounds=True,
    mean_skips_in_dygraph=True,
)
_2_6 = replace(
    _2_5,
    name="2.6",
    version="2.6.2",
    has_fluid=False,
    has_zero_dim_elements=True,
    slices_are_views=True,
    promotes_floats=True,
    lamb_spares_undecayed=True,
    sparse_adam_strays=True,
    attr_stops_gradient=True,
    zero_rate_has_gradient=True,
    batch_norm_heeds_trainable=True,
    has_full_api=True,
    has_new_python=True,
    exponentiates_to_floats=True,
    weighs_positives="a part of the positive term",
)
_3_0 = replace(
    _2_6,
    name="3.0",
    version="3.0.0",
    has_execution_strategy=False,
    has_new_ir=True,
    has_dense_tensor=True,
    casts_are_views=True,
    clip_spreads_nan=True,
    honours_is_test=True,
    divides_smoothed_loss=True,
    shapes_are_int64=True,
    fc_has_second_derivative=False,
    truncates_at_given_bounds=True,
    refuses_zero_fans=True,
    mistakes_zero_logits=True,
    has_matrix_norms=True,
    divide_gives_floats=True,
    fills_with_booleans=True,
    assigns_doubles=True,
    remainder_has_gradient=True,
    mean_skips_in_dygraph=False,
    weighs_positives="the positive term",
    clips_in_place=("static", "dygraph"),
    initializers_read_program_seed=False,
)
_3_1 = replace(
    _3_0,
    name="3.1",
    version="3.1.1",
    splits_gradient_of_ties=True,
    passes_gradient_at_bounds=True,
    rounds_half_to_even=True,
    indices_are_flat=True,
    gathers_along_any_axis=True,
)
_3_2 = replace(_3_1, name="3.2", version="3.2.2", accumulates_to_int64=True)
_3_3 = replace(
    _3_2,
    name="3.3",
    version="3.3.1",
    misreads_short_shapes=True,
    group_norm_drops_parameters=True,
    uniform_starts_at_zero=True,
)

_1X = _1_5, _1_6, _1_7, _1_8
_2X = _2_0, _2_1, _2_2, _2_3, _2_4, _2_5, _2_6
_3X = _3_0, _3_1, _3_2, _3_3
RELEASES = {release.name: release for release in (*_1X, *_2X, *_3X)}
SOURCES = {release.name: release for release in (*_1X, *_2X)}
TARGETS = {release.name: release for release in (_2_0, _2_6, *_3X)}
LATEST = _3_3
LAST_FLUID = _1_8
"""The tables and the helpers take its arguments."""
Releases = tuple[Release, ...]
"""Those that a file may have run on, oldest first."""
