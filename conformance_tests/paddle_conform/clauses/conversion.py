"""``convert_sync_batchnorm``."""

from typing import Any

from ..model import Clause, Gist, Json, Kind, Note, Raises, Returns, Text
from .building import BATCH_NORM_1D, call, convert


def _layer(**kwargs: Any) -> Json:
    return call(BATCH_NORM_1D, 1, **kwargs)


_STATE = {"weight": [2], "bias": [3], "mean": [5], "variance": [7]}
_EVERYTHING = [list(_STATE)]
_SYNC = "SyncBatchNorm"
_NAMED = call("paddle.ParamAttr", name="w")
_COPY_BACK = Text(
    "Convert first, and load the checkpoint afterwards.", "请先转换，再加载 checkpoint。"
)
SPLIT = {
    "two-attributes": Returns(classes=[_SYNC, "BatchNorm1D"]),
    "two-parents": Returns(distinct_layers=2, shared=_EVERYTHING * 2),
}

CLAUSES = (
    Clause(
        "convert.replaces-layers",
        Text("Conversion replaces layers at any depth", "转换会替换任意深度的层"),
        Text(
            "`convert_sync_batchnorm` changes a model in place and returns it. Given a single layer, it returns a new one. The new layers hold the same parameters and statistics, and keep momentum, epsilon, format and frozen flags. Layers in a plain Python list are not found.",
            "`convert_sync_batchnorm` 会原地修改模型并将其返回；单独传入一层时，返回新的层。新层与原来的层共用参数和统计量，并保留动量、epsilon、数据格式和冻结状态。放在普通 Python 列表中的层不会被找到。",
        ),
        [
            convert(
                "settings",
                _layer(momentum=0.25, epsilon=0.001, data_format="NHWC"),
                Returns(
                    classes=[_SYNC],
                    in_place=True,
                    shared=_EVERYTHING,
                    momentum=[0.25],
                    epsilon=[0.001],
                    data_format=["NHWC"],
                    frozen=[["weight"]],
                    **{key: [value] for key, value in _STATE.items()},
                ),
                state=_STATE,
                freeze=["weight"],
            ),
            convert(
                "channels-first",
                _layer(momentum=0.25, epsilon=0.001),
                Returns(
                    classes=[_SYNC],
                    in_place=True,
                    shared=_EVERYTHING,
                    momentum=[0.25],
                    epsilon=[0.001],
                    **{key: [value] for key, value in _STATE.items()},
                ),
                state=_STATE,
            ),
            convert("frozen", _layer(), Returns(frozen=[["weight"]]), freeze=["weight"]),
            convert(
                "bare-layer",
                _layer(),
                Returns(classes=[_SYNC], in_place=False, shared=_EVERYTHING),
                model=0,
            ),
            convert(
                "nested",
                _layer(),
                Returns(classes=[_SYNC] * 3),
                layers=[call(f"paddle.nn.BatchNorm{n}D", 1) for n in (1, 2, 3)],
                model={"children": [0, {"children": [{"children": [1]}]}, {"layer_list": [2]}]},
            ),
            convert(
                "plain-list",
                _layer(),
                Returns(classes=["BatchNorm1D"]),
                model={"children": [{"list": [0]}]},
            ),
            convert(
                "twice",
                _layer(),
                Returns(classes=[_SYNC], shared=_EVERYTHING, same_layer=[False]),
                times=2,
            ),
        ],
        exists="from 2.0",
    ),
    Clause(
        "convert.skips-old-layer",
        Text("Conversion skips `paddle.nn.BatchNorm`", "转换会跳过 `paddle.nn.BatchNorm`"),
        Text(
            "The old layer is left as it is, with no warning. A model whose `fluid.dygraph.BatchNorm` was only renamed is not synchronized. Use `BatchNorm1D/2D/3D`.",
            "旧版的层保持原样，也没有任何警告。如果只是把 `fluid.dygraph.BatchNorm` 改了名字，模型并不会跨卡同步。请使用 `BatchNorm1D/2D/3D`。",
        ),
        [
            convert(
                "old-layer",
                call("paddle.nn.BatchNorm", 1),
                Returns(classes=["BatchNorm"], same_layer=[True]),
            )
        ],
        exists="from 2.0",
    ),
    Clause(
        "convert.keeps-mode",
        Text("Conversion keeps the mode and the hooks", "转换保留模式和 hook"),
        Text(
            "A layer in evaluation mode stays in it. `use_global_stats` and forward hooks carry over.",
            "处于评估模式的层，转换后仍处于评估模式。`use_global_stats` 和前向 hook 也会保留。",
        ),
        [
            convert("training", _layer(), Returns(training=[True])),
            convert("evaluation", _layer(), Returns(training=[False]), mode="eval"),
            convert(
                "use-global-stats", _layer(use_global_stats=True), Returns(use_global_stats=[True])
            ),
            convert("hook", _layer(), Returns(hooks=[1]), hook=True),
        ],
        [
            Note(
                "from 2.0",
                Kind.BUG,
                {
                    "evaluation": Returns(training=[True]),
                    "use-global-stats": Returns(use_global_stats=[None]),
                    "hook": Returns(hooks=[0]),
                },
                Gist(
                    ("A converted layer's mode, `use_global_stats` or hook", "lost", "kept"),
                    ("转换后各层的模式、`use_global_stats` 或 hook", "会丢失", "会保留"),
                ),
                Text(
                    "The new layers are in training mode, and have lost `use_global_stats` and their hooks.",
                    "新层总是处于训练模式，`use_global_stats` 和 hook 都会丢失。",
                ),
                Text(
                    "Call `eval()` and add hooks after converting. Do not convert layers whose statistics are frozen.",
                    "请在转换之后再调用 `eval()` 和注册 hook，不要转换统计量已冻结的层。",
                ),
                silent=True,
            ),
        ],
        exists="from 2.0",
    ),
    Clause(
        "convert.one-attr-false",
        Text(
            "Conversion keeps the other parameter of a layer with no weight or no bias",
            "只有权重或只有偏置时，转换也会保留它",
        ),
        Text(
            "When `weight_attr` or `bias_attr` is `False`, the other parameter stays the same object, with the same value. The keys of `state_dict()` do not change.",
            "`weight_attr` 或 `bias_attr` 为 `False` 时，另一个参数的对象和数值都保持不变，state_dict 的键也不变。",
        ),
        [
            convert(
                "weight-false",
                _layer(weight_attr=False),
                Returns(bias=[[3]], frozen=[["weight"]]),
                state={"bias": [3]},
            ),
            convert(
                "bias-false",
                _layer(bias_attr=False),
                Returns(weight=[[2]], frozen=[["bias"]]),
                state={"weight": [2]},
            ),
            convert(
                "both-false",
                _layer(weight_attr=False, bias_attr=False),
                Returns(keys_gained=[[]], frozen=[["weight", "bias"]]),
            ),
        ],
        [
            Note(
                "from 2.0",
                Kind.BUG,
                {"weight-false": Returns(bias=[[0]])},
                Gist(
                    ("The bias after converting a layer with no weight", "reset to 0", "kept"),
                    ("转换没有权重的层之后，偏置", "被重置为 0", "保持不变"),
                ),
                Text(
                    "With `weight_attr=False`, the bias is reset to 0.",
                    "`weight_attr=False` 时，偏置被重置为 0。",
                ),
                _COPY_BACK,
                silent=True,
            ),
            Note(
                "2.0",
                Kind.BUG,
                {"bias-false": Raises("apply", "AttributeError")},
                Gist(
                    (
                        "The weight after converting a layer with no bias",
                        "an error during conversion",
                        "kept",
                    ),
                    ("转换没有偏置的层之后，权重", "因报错而得不到", "保持不变"),
                ),
                Text(
                    "With `bias_attr=False`, conversion raises an error.",
                    "`bias_attr=False` 时，转换会报错。",
                ),
                Text("Build `SyncBatchNorm` directly.", "请直接构造 `SyncBatchNorm`。"),
            ),
            Note(
                "from 2.1",
                Kind.BUG,
                {"bias-false": Returns(weight=[[1]])},
                Gist(
                    ("The weight after converting a layer with no bias", "reset to 1", "kept"),
                    ("转换没有偏置的层之后，权重", "被重置为 1", "保持不变"),
                ),
                Text(
                    "With `bias_attr=False`, the weight is reset to 1.",
                    "`bias_attr=False` 时，权重被重置为 1。",
                ),
                _COPY_BACK,
                silent=True,
            ),
            Note(
                "from 2.6",
                Kind.API,
                {"both-false": Returns(keys_gained=[["bias", "weight"]])},
                Gist(
                    (
                        "`state_dict()` after converting a layer with neither parameter",
                        "two keys longer",
                        "unchanged",
                    ),
                    ("转换没有权重和偏置的层之后，state_dict", "多出两个键", "保持不变"),
                ),
                Text(
                    "With both `False`, `state_dict()` gains `weight` and `bias`.",
                    "两者都为 `False` 时，state_dict 会多出 `weight` 和 `bias`。",
                ),
                Text(
                    "An older checkpoint lacks these keys; ones and zeros are right for them.",
                    "转换前保存的 checkpoint 没有这两个键，保持初始值 1 和 0 即可。",
                ),
            ),
        ],
        exists="from 2.0",
    ),
    Clause(
        "convert.names",
        Text("Names do not affect conversion", "命名不影响转换"),
        Text(
            "A layer converts whether or not it, or its `ParamAttr`, has a name. The caller's `ParamAttr` is left alone.",
            "无论层或它的 `ParamAttr` 是否有名字，都可以转换。调用方的 `ParamAttr` 对象不会被修改。",
        ),
        [
            convert(
                "unnamed-attr",
                _layer(weight_attr=call("paddle.ParamAttr")),
                Returns(shared=_EVERYTHING),
            ),
            convert(
                "named-attr",
                _layer(weight_attr=_NAMED),
                Returns(shared=_EVERYTHING, attr_name="w"),
                times=2,
            ),
            convert(
                "named-lone-bias",
                _layer(weight_attr=False, bias_attr=_NAMED),
                Returns(classes=[_SYNC]),
            ),
            convert("named-layer", _layer(name="n"), Returns(classes=[_SYNC])),
        ],
        [
            Note(
                "from 2.0",
                Kind.BUG,
                {"named-attr": Returns(shared=_EVERYTHING, attr_name="w_sync_sync")},
                Gist(
                    ("The caller's `ParamAttr` after conversion", "renamed", "left alone"),
                    ("转换之后，调用方的 `ParamAttr`", "被改名", "保持不变"),
                ),
                Text(
                    "Each conversion appends `_sync` to the name in the caller's `ParamAttr`.",
                    "每转换一次，调用方 `ParamAttr` 的名字后面就会多一个 `_sync`。",
                ),
                Text("Do not reuse that object.", "请不要复用该对象。"),
            ),
            Note(
                "2.0",
                Kind.BUG,
                {
                    "unnamed-attr": Raises("apply", "TypeError"),
                    "named-lone-bias": Raises("apply", "ValueError"),
                },
                Gist(
                    (
                        "Converting with an unnamed `ParamAttr`, or a named bias and no weight",
                        "an error",
                        "allowed",
                    ),
                    ("转换带无名 `ParamAttr` 或只有具名偏置的层", "会报错", "可以转换"),
                ),
                Text(
                    "Conversion raises an error for a `ParamAttr` with no name, and for a named bias when `weight_attr=False`.",
                    "`ParamAttr` 没有名字，或 `weight_attr=False` 而偏置有名字时，转换会报错。",
                ),
                Text("Build `SyncBatchNorm` directly.", "请直接构造 `SyncBatchNorm`。"),
            ),
            Note(
                "from 2.1",
                Kind.BUG,
                {"named-layer": Raises("apply", "ValueError")},
                Gist(
                    ("Converting a layer that has a `name`", "an error", "allowed"),
                    ("转换设置了 `name` 的层", "会报错", "可以转换"),
                ),
                Text(
                    "Conversion raises an error for a layer with a `name`.",
                    "层设置了 `name` 时，转换会报错。",
                ),
                Text("Leave `name` out.", "请不要传入 `name`。"),
            ),
        ],
        exists="from 2.0",
    ),
    Clause(
        "convert.shared-layer",
        Text("A shared layer stays shared", "共享的层转换后仍然共享"),
        Text(
            "A layer that is held in two places becomes one `SyncBatchNorm`, held in both.",
            "被两处引用的层会转换成同一个 `SyncBatchNorm`，两处都指向它。",
        ),
        [
            convert(
                name,
                _layer(),
                Returns(classes=[_SYNC] * 2, distinct_layers=1),
                model={"children": children},
            )
            for name, children in (
                ("two-attributes", [0, 0]),
                ("two-parents", [{"children": [0]}] * 2),
            )
        ],
        [
            Note(
                "from 2.0",
                Kind.SILENT,
                SPLIT,
                Gist(
                    ("A shared layer after conversion", "split in two", "still shared"),
                    ("转换之后，共享的层", "被拆成两个", "仍然共享"),
                ),
                Text(
                    "If one parent layer holds it in two attributes, only the first is converted. If two parents hold it, it becomes two layers that share their parameters.",
                    "在同一个父层下，只有第一个属性被转换；在两个父层下，会得到两个共用参数的层。",
                ),
                Text("Convert the layer first, and share it afterwards.", "请先转换该层，再共享。"),
            ),
        ],
        exists="from 2.0",
    ),
)
