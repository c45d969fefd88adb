"""Names, signatures and ``str()``."""

from ..model import Case, Clause, Kind, Note, Raises, Returns, Text
from .building import (
    CONVERT,
    FLUID_SGD,
    FROM_26,
    ONLY_20,
    SGD,
    SYNC,
    UP_TO_17,
    call,
    clip_class,
    describe,
    make_clip,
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
_VALUE_20 = Returns(text="Clip Gradient By Value, min = -1.000000, max=2.000000")
_DO_NOT_PARSE = Text("Do not parse the text.", "请不要解析这段文本。")

CLAUSES = (
    Clause(
        "signature.clips",
        Text("The signatures of the clipping classes", "各裁剪类的签名"),
        Text(
            "`GradClipBy*` is in 1.6 and 1.7. `GradientClipBy*` is in `paddle.fluid` up to 2.0. `ClipGradBy*` is in 2.0 and later. No release has both the first and the last.",
            "`GradClipBy*` 只存在于 1.6 和 1.7；`GradientClipBy*` 位于 `paddle.fluid`，一直保留到 2.0；`ClipGradBy*` 从 2.0 开始提供。没有哪个版本同时包含第一代和第三代。",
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
                ("1.6.1",),
                Kind.API,
                {"global@1.7": _takes("max_global_norm")},
                Text(
                    "`GradClipByGlobalNorm` has no `dtype`.",
                    "`GradClipByGlobalNorm` 没有 `dtype` 参数。",
                ),
                Text("Leave it out.", "去掉该参数即可。"),
            ),
            Note(
                (*UP_TO_17, *ONLY_20),
                Kind.API,
                _WITHOUT_FUNCTION,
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
                FROM_26,
                Kind.API,
                {"global@2.0": _takes(f"{_GLOBAL}, auto_skip_clip=False")},
                Text(
                    "`ClipGradByGlobalNorm` adds `auto_skip_clip=False`.",
                    "`ClipGradByGlobalNorm` 新增了 `auto_skip_clip=False`。",
                ),
                Text("Existing calls need no change.", "已有的调用无需修改。"),
            ),
        ],
    ),
    Clause(
        "signature.set-gradient-clip",
        Text("The signature of `set_gradient_clip`", "`set_gradient_clip` 的签名"),
        Text(
            "The first argument is `clip`, and it is required. The function is in `paddle.fluid.clip` up to 2.0, and in `paddle.nn.clip` from 2.6.",
            "第一个参数名为 `clip`，且必须提供。该函数在 2.0 及以前位于 `paddle.fluid.clip`，从 2.6 起位于 `paddle.nn.clip`。",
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
        ],
        [
            Note(
                ("1.8.5", "2.0.0"),
                Kind.API,
                {"minimize": _takes(_MINIMIZE)},
                Text("`minimize` has no `grad_clip`.", "`minimize` 没有 `grad_clip` 参数。"),
                Text("Give it to the optimizer's constructor.", "请把它传给优化器的构造函数。"),
            ),
            Note(
                FROM_26,
                Kind.API,
                {
                    "sgd": _takes(
                        "learning_rate=0.001, parameters=None, weight_decay=None, grad_clip=None, multi_precision=False, name=None"
                    )
                },
                Text(
                    "`SGD` adds `multi_precision` before `name`.",
                    "`SGD` 在 `name` 之前新增了 `multi_precision`。",
                ),
                Text("Pass `name` by keyword.", "请用关键字传入 `name`。"),
            ),
        ],
    ),
    Clause(
        "signature.batch-norm",
        Text("`momentum` comes before `epsilon`", "`momentum` 在 `epsilon` 之前"),
        Text(
            "This holds for `SyncBatchNorm` too, although Paddle's Chinese page shows the reverse, as PyTorch has it. Paddle's `SyncBatchNorm` has no `use_global_stats`.",
            "`SyncBatchNorm` 也是这个顺序。Paddle 官方中文文档把两者写反了；PyTorch 的顺序也与此相反。Paddle 的 `SyncBatchNorm` 没有 `use_global_stats` 参数。",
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
        ],
        [
            Note(
                FROM_26,
                Kind.API,
                {
                    "1d": _takes(_BATCH_NORM.format("NCL")),
                    "3d": _takes(_BATCH_NORM.format("NCDHW")),
                },
                Text(
                    "The default `data_format` is `NCL` for 1D and `NCDHW` for 3D.",
                    "`data_format` 的默认值在 1D 中是 `NCL`，在 3D 中是 `NCDHW`。",
                ),
                Text(
                    "The channels are still axis 1; nothing needs to change.",
                    "通道仍在第 1 维，无需修改。",
                ),
            )
        ],
    ),
    Clause(
        "text.str",
        Text("What `str()` gives", "`str()` 的结果"),
        Text(
            "The text names the method and the threshold. For clipping by value it starts `ClipByValue` in 1.7, `Gradient Clip By Value` in 1.8 and `Clip Gradient By Value` from 2.0.",
            "文本包含裁剪方式和阈值。以按范围值裁剪为例，1.7 以 `ClipByValue` 开头，1.8 以 `Gradient Clip By Value` 开头，2.0 起以 `Clip Gradient By Value` 开头。",
        ),
        [
            describe(
                "value@1.7",
                make_clip("1.7", "value", (-1, 2)),
                Returns(text="ClipByValue, min = -1.000000, max=2.000000"),
            ),
            describe(
                "value@1.8",
                make_clip("1.8", "value", (-1, 2)),
                Returns(text="Gradient Clip By Value, min = -1.000000, max=2.000000"),
            ),
            describe("value@2.0", make_clip("2.0", "value", (-1, 2)), _VALUE_20),
            describe(
                "one-bound@1.7",
                call(clip_class("1.7", "value"), 1),
                Returns(text="ClipByValue, min = -1.000000, max=1.000000"),
            ),
            describe(
                "norm@1.7", make_clip("1.7", "norm"), Returns(text="ClipByNorm, clip_norm=1.000000")
            ),
            describe(
                "global@1.7",
                make_clip("1.7", "global"),
                Returns(text="ClipByGlobalNorm, max_global_norm=1.000000"),
            ),
            *(
                describe(
                    f"norm@{g}",
                    make_clip(g, "norm"),
                    Returns(text="Gradient Clip By Norm, clip_norm=1.000000"),
                )
                for g in ("1.8", "2.0")
            ),
            *(
                describe(
                    f"global@{g}",
                    make_clip(g, "global"),
                    Returns(text="Gradient Clip By GlobalNorm, global_norm=1.000000"),
                )
                for g in ("1.8", "2.0")
            ),
        ],
        [
            Note(
                UP_TO_17,
                Kind.BUG,
                {
                    "global@1.7": Raises("apply", "TypeError"),
                    "one-bound@1.7": Raises("apply", "TypeError"),
                },
                Text(
                    "`str()` raises `TypeError` for `GradClipByGlobalNorm`, and for a `GradClipByValue` with no maximum.",
                    "对 `GradClipByGlobalNorm` 以及未给上界的 `GradClipByValue` 调用 `str()` 会抛出 `TypeError`。",
                ),
                Text("Log the threshold, not the object.", "日志中请记录阈值，而不是对象本身。"),
            ),
            Note(
                UP_TO_17,
                Kind.API,
                {
                    "value@1.8": Returns(text="ByValue, min=-1.000000, max=2.000000"),
                    "norm@1.8": Returns(text="ByNorm, clip_norm=1.000000"),
                    "global@1.8": Returns(
                        text="ByGlobalNorm, group_name=default_group, clip_norm=1.000000"
                    ),
                },
                Text(
                    "The text of `GradientClipBy*` starts with `By`.",
                    "`GradientClipBy*` 的文本以 `By` 开头。",
                ),
                _DO_NOT_PARSE,
            ),
            Note(
                ONLY_20,
                Kind.API,
                {"value@1.8": _VALUE_20},
                Text(
                    "`GradientClipByValue` is an alias, and has the new text.",
                    "`GradientClipByValue` 只是别名，文本与新类相同。",
                ),
                _DO_NOT_PARSE,
            ),
        ],
    ),
)
