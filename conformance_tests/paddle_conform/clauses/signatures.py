"""The signatures of the classes and functions."""

from ..model import Case, Clause, Gist, Kind, Note, Returns, Text
from .building import (
    BATCH_NORM_1D,
    CONVERT,
    FLUID_BATCH_NORM,
    FLUID_SGD,
    SGD,
    SYNC,
    batch_norm,
    call,
    clip_class,
    signature,
)


def _takes(parameters: str) -> Returns:
    return Returns(parameters=parameters.split(", "))


def _clip_signature(generation: str, method: str, parameters: str) -> Case:
    return signature(f"{method}@{generation}", clip_class(generation, method), _takes(parameters))


_GLOBAL = "clip_norm, group_name='default_group'"
_WITHOUT_FUNCTION = {
    "value@1.8": _takes("max, min=None"),
    "norm@1.8": _takes("clip_norm"),
    "global@1.8": _takes(_GLOBAL),
}
_BATCH_NORM = "num_features, momentum=0.9, epsilon=1e-05, weight_attr=None, bias_attr=None, data_format='{}', use_global_stats=None, name=None"
_SET_CLIP = _takes("clip, param_list=None, program=None")
_MINIMIZE = "loss, startup_program=None, parameter_list=None, no_grad_set=None"
_FLUID_SGD = "learning_rate, parameter_list=None, regularization=None, {}name=None"
_ATTR = "name=None, initializer=None, learning_rate=1.0, regularizer=None, trainable=True, {}do_model_average=True{}"

CLAUSES = (
    Clause(
        "signature.clips",
        Text("The signatures of the clipping classes", "各裁剪类的签名"),
        Text(
            "`GradClipBy*` is in 1.6 and 1.7. `GradientClipBy*` is in `paddle.fluid` up to 2.4. `ClipGradBy*` is in 2.0 and later. No release has both `GradClipBy*` and `ClipGradBy*`.",
            "`GradClipBy*` 只存在于 1.6 和 1.7；`GradientClipBy*` 位于 `paddle.fluid`，一直保留到 2.4；`ClipGradBy*` 从 2.0 开始提供。没有哪个版本同时包含 `GradClipBy*` 和 `ClipGradBy*`。",
        ),
        [
            _clip_signature("1.7", "value", "min_value, max_value=None"),
            _clip_signature("1.7", "norm", "clip_norm"),
            _clip_signature("1.7", "global", "max_global_norm, dtype='float32'"),
            _clip_signature("1.8", "value", "max, min=None, need_clip=None"),
            _clip_signature("1.8", "norm", "clip_norm, need_clip=None"),
            _clip_signature("1.8", "global", f"{_GLOBAL}, need_clip=None"),
            _clip_signature("2.0", "value", "max, min=None"),
            _clip_signature("2.0", "norm", "clip_norm"),
            _clip_signature("2.0", "global", _GLOBAL),
        ],
        [
            Note(
                "1.6",
                Kind.API,
                {"global@1.7": _takes("max_global_norm")},
                Gist(
                    ("`GradClipByGlobalNorm`'s argument `dtype`", "absent", "present"),
                    ("`GradClipByGlobalNorm` 的 `dtype` 参数", "不存在", "存在"),
                ),
                Text(
                    "`GradClipByGlobalNorm` has no `dtype`.",
                    "`GradClipByGlobalNorm` 没有 `dtype` 参数。",
                ),
                Text("Leave it out.", "去掉该参数即可。"),
            ),
            Note(
                "2.3 to 2.4",
                Kind.API,
                {"global@1.8": _takes(f"{_GLOBAL}, auto_skip_clip=False")},
                Gist(
                    (
                        "`GradientClipByGlobalNorm`'s arguments",
                        "those of `ClipGradByGlobalNorm`, with `auto_skip_clip`",
                        "its own, with `need_clip`",
                    ),
                    (
                        "`GradientClipByGlobalNorm` 的参数",
                        "与 `ClipGradByGlobalNorm` 相同，含 `auto_skip_clip`",
                        "含 `need_clip`",
                    ),
                ),
                Text(
                    "`GradientClipByGlobalNorm`, an alias, gains `auto_skip_clip` too.",
                    "`GradientClipByGlobalNorm` 是别名，同样新增了 `auto_skip_clip`。",
                ),
                Text("Existing calls need no change.", "已有的调用无需修改。"),
            ),
            Note(
                "up to 1.7, 2.0 to 2.4",
                Kind.API,
                _WITHOUT_FUNCTION,
                Gist(
                    ("`GradientClipBy*`'s argument `need_clip`", "absent", "present"),
                    ("`GradientClipBy*` 的 `need_clip` 参数", "不存在", "存在"),
                ),
                Text(
                    "`GradientClipBy*` has no `need_clip`; only 1.8 has it.",
                    "`GradientClipBy*` 没有 `need_clip` 参数，该参数只存在于 1.8。",
                ),
                Text(
                    "From 2.0, use `ParamAttr(need_clip=False)`.",
                    "从 2.0 起请使用 `ParamAttr(need_clip=False)`。",
                ),
            ),
            Note(
                "from 2.3",
                Kind.API,
                {"global@2.0": _takes(f"{_GLOBAL}, auto_skip_clip=False")},
                Gist(
                    ("The global norm's argument `auto_skip_clip`", "present", "absent"),
                    ("全局范数裁剪的 `auto_skip_clip` 参数", "存在", "不存在"),
                ),
                Text(
                    "`ClipGradByGlobalNorm` adds `auto_skip_clip=False`.",
                    "`ClipGradByGlobalNorm` 新增了 `auto_skip_clip=False`。",
                ),
                Text("Existing calls need no change.", "已有的调用无需修改。"),
            ),
        ],
        between_generations=Text(
            "`GradClipBy*`, `GradientClipBy*` and `ClipGradBy*` take different arguments",
            "`GradClipBy*`、`GradientClipBy*` 和 `ClipGradBy*` 的参数各不相同",
        ),
    ),
    Clause(
        "signature.set-gradient-clip",
        Text("The signature of `set_gradient_clip`", "`set_gradient_clip` 的签名"),
        Text(
            "The first argument is `clip`, and it is required. The function is in `paddle.fluid.clip` up to 2.4, and in `paddle.nn.clip` from 2.5.",
            "第一个参数名为 `clip`，且必须提供。该函数在 2.4 及以前位于 `paddle.fluid.clip`，从 2.5 起位于 `paddle.nn.clip`。",
        ),
        [
            signature("function@1.8", "paddle.fluid.clip.set_gradient_clip", _SET_CLIP),
            signature("function@2.0", "paddle.nn.clip.set_gradient_clip", _SET_CLIP),
        ],
    ),
    Clause(
        "signature.optimizers",
        Text("The signatures of SGD and `ParamAttr`", "SGD 与 `ParamAttr` 的签名"),
        Text(
            "The learning rate comes first. `grad_clip` is the last argument of 1.7's `minimize`, and the fourth of 2.0's `SGD`.",
            "学习率是第一个参数。`grad_clip` 在 1.7 中是 `minimize` 的最后一个参数，在 2.0 中是 `SGD` 的第四个参数。",
        ),
        [
            signature(
                "sgd",
                SGD,
                _takes(
                    "learning_rate=0.001, parameters=None, weight_decay=None, grad_clip=None, name=None"
                ),
            ),
            signature("minimize", f"{FLUID_SGD}.minimize", _takes(f"{_MINIMIZE}, grad_clip=None")),
            signature(
                "param-attr",
                "paddle.ParamAttr",
                _takes(
                    "name=None, initializer=None, learning_rate=1.0, regularizer=None, trainable=True, do_model_average=True, need_clip=True"
                ),
            ),
            signature(
                "sgd@1.x",
                FLUID_SGD,
                _takes(_FLUID_SGD.format("grad_clip=None, ")),
                paddle_only=True,
            ),
            signature(
                "minimize@2.0",
                f"{SGD}.minimize",
                _takes(_MINIMIZE.replace("parameter_list", "parameters")),
                paddle_only=True,
            ),
            signature("param-attr@1.x", "paddle.fluid.ParamAttr", _takes(_ATTR.format("", ""))),
        ],
        [
            Note(
                "1.8 to 2.5",
                Kind.API,
                {"minimize": _takes(_MINIMIZE)},
                Gist(
                    ("`minimize`'s argument `grad_clip`", "absent", "present"),
                    ("`minimize` 的 `grad_clip` 参数", "不存在", "存在"),
                ),
                Text("`minimize` has no `grad_clip`.", "`minimize` 没有 `grad_clip` 参数。"),
                Text("Give it to the optimizer's constructor.", "请把它传给优化器的构造函数。"),
            ),
            Note(
                "from 2.3",
                Kind.API,
                {
                    "sgd": _takes(
                        "learning_rate=0.001, parameters=None, weight_decay=None, grad_clip=None, multi_precision=False, name=None"
                    ),
                    "sgd@1.x": _takes(_FLUID_SGD.format("grad_clip=None, multi_precision=False, ")),
                },
                Gist(
                    ("SGD's argument `multi_precision`", "present", "absent"),
                    ("SGD 的 `multi_precision` 参数", "存在", "不存在"),
                ),
                Text(
                    "`SGD` adds `multi_precision` before `name`.",
                    "`SGD` 在 `name` 之前新增了 `multi_precision`。",
                ),
                Text("Pass `name` by keyword.", "请用关键字传入 `name`。"),
            ),
            Note(
                "1.6",
                Kind.API,
                {"sgd@1.x": _takes("learning_rate, regularization=None, name=None")},
                Gist(
                    (
                        "`SGDOptimizer`'s arguments",
                        "without `parameter_list` and `grad_clip`",
                        "with `parameter_list` and `grad_clip`",
                    ),
                    (
                        "`SGDOptimizer` 的参数",
                        "没有 `parameter_list` 和 `grad_clip`",
                        "有 `parameter_list` 和 `grad_clip`",
                    ),
                ),
                Text(
                    "`SGDOptimizer` has neither `parameter_list` nor `grad_clip`.",
                    "`SGDOptimizer` 没有 `parameter_list` 和 `grad_clip` 参数。",
                ),
                Text("Pass `regularization` by keyword.", "请用关键字传入 `regularization`。"),
            ),
            Note(
                "1.7",
                Kind.API,
                {"sgd@1.x": _takes(_FLUID_SGD.format(""))},
                Gist(
                    (
                        "`SGDOptimizer`'s arguments",
                        "with `parameter_list`, without `grad_clip`",
                        "with `parameter_list` and `grad_clip`",
                    ),
                    (
                        "`SGDOptimizer` 的参数",
                        "有 `parameter_list`，没有 `grad_clip`",
                        "有 `parameter_list` 和 `grad_clip`",
                    ),
                ),
                Text(
                    "`SGDOptimizer` has no `grad_clip`.", "`SGDOptimizer` 没有 `grad_clip` 参数。"
                ),
                Text("Pass `name` by keyword.", "请用关键字传入 `name`。"),
            ),
            Note(
                "up to 1.7",
                Kind.API,
                {"param-attr@1.x": _takes(_ATTR.format("gradient_clip=None, ", ""))},
                Gist(
                    ("`ParamAttr`'s argument for clipping", "`gradient_clip`", "absent"),
                    ("`ParamAttr` 中与裁剪有关的参数", "是 `gradient_clip`", "不存在"),
                ),
                Text(
                    "`ParamAttr` has `gradient_clip` before `do_model_average`.",
                    "`ParamAttr` 在 `do_model_average` 之前有 `gradient_clip` 参数。",
                ),
                Text(
                    "From 1.8, give the clip to the optimizer.",
                    "从 1.8 起，请把裁剪对象传给优化器。",
                ),
            ),
            Note(
                "2.0 to 2.5",
                Kind.API,
                {"param-attr@1.x": _takes(_ATTR.format("", ", need_clip=True"))},
                Gist(
                    ("`ParamAttr`'s argument for clipping", "`need_clip`", "absent"),
                    ("`ParamAttr` 中与裁剪有关的参数", "是 `need_clip`", "不存在"),
                ),
                Text(
                    "`fluid.ParamAttr` is `paddle.ParamAttr`, and has `need_clip`.",
                    "`fluid.ParamAttr` 就是 `paddle.ParamAttr`，带有 `need_clip` 参数。",
                ),
                Text("Existing calls need no change.", "已有的调用无需修改。"),
            ),
        ],
        between_generations=Text(
            "The arguments of SGD, `minimize` and `ParamAttr` differ between `fluid` and `paddle`",
            "SGD、`minimize` 和 `ParamAttr` 的参数在 `fluid` 与 `paddle` 中不同",
        ),
    ),
    Clause(
        "signature.batch-norm",
        Text("`momentum` comes before `epsilon`", "`momentum` 在 `epsilon` 之前"),
        Text(
            "This holds for `SyncBatchNorm` too, although Paddle's Chinese page shows the reverse, as PyTorch has it. Paddle's `SyncBatchNorm` has no `use_global_stats`. The reference's converter also takes a `process_group`, after `layer`, as PyTorch's does.",
            "`SyncBatchNorm` 也是这个顺序。Paddle 官方中文文档把两者写反了；PyTorch 的顺序也与此相反。Paddle 的 `SyncBatchNorm` 没有 `use_global_stats` 参数。参考实现的转换函数与 PyTorch 一样，在 `layer` 之后还接受 `process_group`。",
        ),
        [
            *(
                signature(f"{n}d", f"paddle.nn.BatchNorm{n}D", _takes(_BATCH_NORM.format("NCHW")))
                for n in (1, 2, 3)
            ),
            signature(
                "sync",
                SYNC,
                _takes(_BATCH_NORM.format("NCHW").replace(" use_global_stats=None,", "")),
            ),
            signature("convert", CONVERT, _takes("layer")),
            batch_norm(
                "positional@2.0",
                call(BATCH_NORM_1D, 1, 0.25, 0.001),
                None,
                Returns(momentum=0.25, epsilon=0.001),
            ),
            batch_norm(
                "positional@1.x",
                call(FLUID_BATCH_NORM, 1, None, False, 0.25, 0.001),
                None,
                Returns(momentum=0.25, epsilon=0.001),
            ),
        ],
        [
            Note(
                "from 2.1",
                Kind.API,
                {
                    "1d": _takes(_BATCH_NORM.format("NCL")),
                    "3d": _takes(_BATCH_NORM.format("NCDHW")),
                },
                Gist(
                    ("The default `data_format` in 1D and 3D", "`NCL` and `NCDHW`", "`NCHW`"),
                    ("1D 和 3D 的默认 `data_format`", "是 `NCL` 和 `NCDHW`", "是 `NCHW`"),
                ),
                Text(
                    "The default `data_format` is `NCL` for 1D and `NCDHW` for 3D.",
                    "`data_format` 的默认值在 1D 中是 `NCL`，在 3D 中是 `NCDHW`。",
                ),
                Text(
                    "The channels are still axis 1; nothing needs to change.",
                    "通道仍在第 1 维，无需修改。",
                ),
            ),
        ],
    ),
)
