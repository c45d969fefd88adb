"""The parameters of fluid's APIs, release by release, and a call's arguments by name."""

import ast

from ..errors import Unsure

Arguments = dict[str, ast.expr]

# A parameter with a release after it exists from (+) or until (-) that release. 1.5 is read as 1.6.
_TAIL = "regularization grad_clip+1.8 name"
_LIST = "parameter_list+1.7"
_PARAMETERS = {
    "dygraph_grad_clip.GradClipByValue": "min_value max_value",
    "dygraph_grad_clip.GradClipByNorm": "clip_norm",
    "dygraph_grad_clip.GradClipByGlobalNorm": "max_global_norm dtype",
    "clip.GradientClipByValue": "max min need_clip-1.8+1.8",
    "clip.GradientClipByNorm": "clip_norm need_clip-1.8+1.8",
    "clip.GradientClipByGlobalNorm": "clip_norm group_name need_clip-1.8+1.8 auto_skip_clip+2.3",
    "clip.set_gradient_clip": "clip param_list program",
    "ParamAttr": "name initializer learning_rate regularizer trainable gradient_clip-1.7 "
    "do_model_average need_clip+2.0",
    "regularizer.L1Decay": "regularization_coeff",
    "regularizer.L2Decay": "regularization_coeff",
    "BuildStrategy": "",
    "minimize": "loss startup_program parameter_list no_grad_set grad_clip-1.7",
    "optimizer.SGD": f"learning_rate {_LIST} regularization grad_clip+1.8 multi_precision+2.3 name",
    "optimizer.Momentum": f"learning_rate momentum {_LIST} use_nesterov {_TAIL}",
    "optimizer.Adam": f"learning_rate beta1 beta2 epsilon {_LIST} {_TAIL} lazy_mode "
    "use_global_beta_pow+2.2 flatten_param_grads+2.2 align_size+2.2",
    "optimizer.Adamax": f"learning_rate beta1 beta2 epsilon {_LIST} {_TAIL}",
    "optimizer.Adagrad": f"learning_rate epsilon {_LIST} {_TAIL} initial_accumulator_value",
    "optimizer.Adadelta": f"learning_rate epsilon rho {_LIST} {_TAIL}",
    "optimizer.RMSProp": f"learning_rate rho epsilon momentum centered {_LIST} {_TAIL}",
    "optimizer.DecayedAdagrad": f"learning_rate decay epsilon {_LIST} {_TAIL}",
    "optimizer.Ftrl": f"learning_rate l1 l2 lr_power {_LIST} {_TAIL}",
    "optimizer.LarsMomentum": f"learning_rate momentum lars_coeff lars_weight_decay {_LIST} "
    f"{_TAIL} exclude_from_weight_decay+2.0 epsilon+2.0 multi_precision+2.2 rescale_grad+2.2",
    "optimizer.Lamb": f"learning_rate lamb_weight_decay beta1 beta2 epsilon {_LIST} regularization "
    "grad_clip+1.8 exclude_from_weight_decay_fn name",
    "dygraph.BatchNorm": "name_scope-1.6 num_channels act is_test momentum epsilon param_attr "
    "bias_attr dtype data_layout in_place moving_mean_name moving_variance_name "
    "do_model_average_for_mean_and_var fuse_with_relu-1.6 use_global_stats trainable_statistics",
    "layers.noam_decay": "d_model warmup_steps learning_rate+1.8",
}


def is_known(api: str) -> bool:
    return api.removeprefix("fluid.") in _PARAMETERS


def parameters(api: str, release: str) -> list[str]:
    found = []
    for word in _PARAMETERS[api.removeprefix("fluid.")].split():
        name, _, first = word.partition("+")
        name, _, last = name.partition("-")
        if first <= release <= (last or release):
            found.append(name)
    return found


def keyword(call: ast.Call, name: str, position: int | None = None) -> ast.expr | None:
    """One argument of a call whose whole signature is of no interest."""
    if position is not None and position < len(call.args):
        return call.args[position]
    return next((given.value for given in call.keywords if given.arg == name), None)


def is_starred(call: ast.Call) -> bool:
    return any(isinstance(a, ast.Starred) for a in call.args) or any(
        given.arg is None for given in call.keywords
    )


def bind(call: ast.Call, api: str, release: str) -> Arguments | None:
    """The arguments by name, in the order written. None if that release would refuse them."""
    if is_starred(call):
        raise Unsure("clip-unsure.starred")
    names = parameters(api, release)
    found = dict(zip(names, call.args, strict=False))
    found |= {given.arg: given.value for given in call.keywords if given.arg in names}
    if len(found) != len(call.args) + len(call.keywords):
        return None
    if "regularization" in found and ast.unparse(found["regularization"]).endswith("parameters()"):
        return None
    if "num_channels" in names:
        scope = found.get("name_scope")
        if ("name_scope" in names and scope is None) or "num_channels" not in found:
            return None
        numbers = [scope, found.get("act")]
        if any(isinstance(n, ast.Constant) and isinstance(n.value, int) for n in numbers):
            return None
        if is_text(found["num_channels"]):
            return None
    return found


def is_text(node: ast.expr) -> bool:
    if isinstance(node, ast.Call):
        return isinstance(node.func, ast.Attribute) and node.func.attr in ("full_name", "format")
    if isinstance(node, ast.BinOp):
        return is_text(node.left) or is_text(node.right)
    return isinstance(node, ast.JoinedStr) or isinstance(getattr(node, "value", None), str)
