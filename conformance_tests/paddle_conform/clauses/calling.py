"""Calling a clip object on pairs: None gradients, iterators, and what becomes of the input."""

from ..model import Clause, Crashes, Gist, Kind, Note, Raises, Returns, Text
from .building import METHODS, clip, each_generation, make_clip

CLIPPED = {"value": [1, 1], "norm": [0.6, 0.8], "global": [0.6, 0.8]}

CLAUSES = (
    Clause(
        "call.none-gradient",
        Text("A parameter whose gradient is `None`", "梯度为 `None` 的参数"),
        Text(
            "A clipping object takes and returns a list of (parameter, gradient) pairs. `GradClipBy*` keeps a pair whose gradient is `None`. `GradientClipBy*` and `ClipGradBy*` drop it, so the result can be shorter than the input: match by parameter, not by position.",
            "`GradClipBy*` 会在结果中保留这样的 (参数, 梯度) 对；`GradientClipBy*` 和 `ClipGradBy*` 会将其丢弃，结果可能比输入短，因此请按参数而不是按位置对应。",
        ),
        [
            clip(
                f"{method}@{generation}",
                make_clip(generation, method),
                [None, [3, 4]],
                Returns(kept=[0, 1], grads=[None, clipped])
                if generation == "1.7"
                else Returns(kept=[1], grads=[clipped]),
            )
            for method, clipped in CLIPPED.items()
            for generation in ("1.7", "1.8", "2.0")
        ],
        between_generations=Text(
            "A parameter whose gradient is `None`: kept by `GradClipBy*`, dropped by the later classes",
            "梯度为 `None` 的参数：`GradClipBy*` 会保留，之后的类会丢弃",
        ),
    ),
    Clause(
        "call.nothing-to-clip",
        Text("There may be nothing to clip", "没有可裁剪的梯度"),
        Text(
            "An empty list gives an empty list. When every gradient is `None`, all three global-norm classes return the pairs unchanged.",
            "输入空列表，返回空列表。所有梯度都是 `None` 时，三个全局范数裁剪类都原样返回输入。",
        ),
        [
            *(
                case
                for method in METHODS
                for case in each_generation(f"{method}-empty", method, 1, [], Returns(kept=[]))
            ),
            *each_generation(
                "global-all-none", "global", 1, [None], Returns(kept=[0], grads=[None])
            ),
            clip("value-all-none@2.0", make_clip("2.0", "value"), [None], Returns(kept=[])),
            clip("norm-all-none@2.0", make_clip("2.0", "norm"), [None], Returns(kept=[])),
        ],
        [
            Note(
                "up to 1.7",
                Kind.API,
                {"global-*": Raises("apply")},
                Gist(
                    ("The global norm with nothing to clip", "an error", "allowed"),
                    ("没有梯度时的全局范数裁剪", "会报错", "原样返回"),
                ),
                Text("`GradClipByGlobalNorm` raises an error.", "`GradClipByGlobalNorm` 会报错。"),
                Text("Call `backward()` before you clip.", "请先调用 `backward()` 再裁剪。"),
            ),
        ],
    ),
    Clause(
        "call.input-untouched",
        Text("The input gradients are not changed", "不修改输入"),
        Text(
            "Calling a clipping object returns new tensors. The gradients that it was given keep their values.",
            "裁剪返回新的 Tensor，传入的梯度保持原值。",
        ),
        [
            case
            for method in METHODS
            for case in each_generation(
                method, method, 1, [[3, 4]], Returns(input_after=[[3, 4]], same_object=[False])
            )
        ],
        [
            Note(
                "from 3.0",
                Kind.SILENT,
                {"global@2.0": Returns(input_after=[[0.6, 0.8]], same_object=[True])},
                Gist(
                    ("The gradients given to the global norm", "scaled in place", "left alone"),
                    ("传给全局范数裁剪的梯度", "被原地缩放", "保持不变"),
                ),
                Text(
                    "`ClipGradByGlobalNorm` scales the gradients in place and returns the same objects.",
                    "`ClipGradByGlobalNorm` 原地缩放梯度，并返回同一个对象。",
                ),
                Text(
                    "Clone a gradient first if you need its unclipped value.",
                    "如果还需要裁剪前的值，请先 clone。",
                ),
            ),
        ],
    ),
    Clause(
        "call.iterator",
        Text("The input may be an iterator", "输入可以是迭代器"),
        Text(
            "An iterator of (parameter, gradient) pairs, such as a `zip`, gives the same result as a list.",
            "传入 `zip` 等迭代器，结果与传入列表相同。",
        ),
        [
            case
            for method, clipped in CLIPPED.items()
            for case in each_generation(
                method, method, 1, [[3, 4]], Returns(grads=[clipped]), iterator=True
            )
        ],
        [
            Note(
                "up to 2.6",
                Kind.BUG,
                {"global@*": Returns(grads=[])},
                Gist(
                    (
                        "The global norm's result for an iterator",
                        "an empty list",
                        "the same as for a list",
                    ),
                    ("向全局范数裁剪传入迭代器", "返回空列表", "与传入列表相同"),
                ),
                Text(
                    "The global-norm classes use the iterator up, and return an empty list.",
                    "全局范数裁剪类会耗尽迭代器，返回空列表。",
                ),
                Text("Pass a list.", "请传入列表。"),
                silent=True,
            ),
            Note(
                "from 3.0",
                Kind.BUG,
                {"global@*": Raises("apply", "TypeError")},
                Gist(
                    (
                        "The global norm's result for an iterator",
                        "a `TypeError`",
                        "the same as for a list",
                    ),
                    ("向全局范数裁剪传入迭代器", "抛出 `TypeError`", "与传入列表相同"),
                ),
                Text(
                    "`ClipGradByGlobalNorm` raises `TypeError`.",
                    "`ClipGradByGlobalNorm` 抛出 `TypeError`。",
                ),
                Text("Pass a list.", "请传入列表。"),
            ),
        ],
    ),
    Clause(
        "call.built-before-guard",
        Text(
            "A clipping object may be built before dygraph mode starts",
            "可以在进入动态图之前构造裁剪对象",
        ),
        Text(
            "A clipping object holds numbers only, so it does not matter where it is built.",
            "裁剪对象只保存数值，在哪里构造都可以。",
        ),
        each_generation(
            "global", "global", 1, [[3, 4]], Returns(grads=[[0.6, 0.8]]), build_before_guard=True
        ),
        [
            Note(
                release,
                Kind.BUG,
                {"global@1.7": instead},
                Gist(
                    ("A global-norm clip built before dygraph mode", en, "usable"),
                    ("在进入动态图之前构造的全局范数裁剪", zh, "可以使用"),
                ),
                text,
                Text(
                    "Build it inside `fluid.dygraph.guard()`.",
                    "请在 `fluid.dygraph.guard()` 内构造。",
                ),
            )
            for release, instead, (en, zh), text in (
                (
                    "1.6",
                    Raises("apply"),
                    ("an error", "会报错"),
                    Text(
                        "Such a `GradClipByGlobalNorm` raises an error when applied.",
                        "这样构造的 `GradClipByGlobalNorm` 在执行裁剪时报错。",
                    ),
                ),
                (
                    "1.7",
                    Crashes(),
                    ("a crash", "会崩溃"),
                    Text(
                        "Such a `GradClipByGlobalNorm` aborts the process.",
                        "这样构造的 `GradClipByGlobalNorm` 会使进程崩溃。",
                    ),
                ),
            )
        ],
    ),
)
