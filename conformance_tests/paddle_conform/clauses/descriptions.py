"""What ``str()`` gives for a clip."""

from ..model import Clause, Gist, Kind, Note, Raises, Returns, Text
from .building import (
    call,
    clip_class,
    describe,
    make_clip,
)

_VALUE_20 = Returns(text="Clip Gradient By Value, min = -1.000000, max=2.000000")
_DO_NOT_PARSE = Text("Do not parse the text.", "请不要解析这段文本。")

CLAUSES = (
    Clause(
        "text.str",
        Text("`str()` of a clipping object", "裁剪对象的 `str()` 结果"),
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
                "up to 1.7",
                Kind.BUG,
                {
                    "global@1.7": Raises("apply", "TypeError"),
                    "one-bound@1.7": Raises("apply", "TypeError"),
                },
                Gist(
                    (
                        "`str()` of `GradClipByGlobalNorm`, or of one bound",
                        "a `TypeError`",
                        "a text",
                    ),
                    (
                        "对 `GradClipByGlobalNorm` 或只给一个边界的对象调用 `str()`",
                        "抛出 `TypeError`",
                        "返回文本",
                    ),
                ),
                Text(
                    "`str()` raises `TypeError` for `GradClipByGlobalNorm`, and for a `GradClipByValue` with no maximum.",
                    "对 `GradClipByGlobalNorm` 以及未给上界的 `GradClipByValue` 调用 `str()` 会抛出 `TypeError`。",
                ),
                Text("Log the threshold, not the object.", "日志中请记录阈值，而不是对象本身。"),
            ),
            Note(
                "up to 1.7",
                Kind.API,
                {
                    "value@1.8": Returns(text="ByValue, min=-1.000000, max=2.000000"),
                    "norm@1.8": Returns(text="ByNorm, clip_norm=1.000000"),
                    "global@1.8": Returns(
                        text="ByGlobalNorm, group_name=default_group, clip_norm=1.000000"
                    ),
                },
                Gist(
                    ("`str()` of `GradientClipBy*`", "`By…`", "`Gradient Clip By…`"),
                    ("`GradientClipBy*` 的 `str()`", "以 `By` 开头", "以 `Gradient Clip By` 开头"),
                ),
                Text(
                    "The text of `GradientClipBy*` starts with `By`.",
                    "`GradientClipBy*` 的文本以 `By` 开头。",
                ),
                _DO_NOT_PARSE,
            ),
            Note(
                "2.0 to 2.4",
                Kind.API,
                {"value@1.8": _VALUE_20},
                Gist(
                    ("`str()` of `GradientClipBy*`", "`Clip Gradient By…`", "`Gradient Clip By…`"),
                    (
                        "`GradientClipBy*` 的 `str()`",
                        "以 `Clip Gradient By` 开头",
                        "以 `Gradient Clip By` 开头",
                    ),
                ),
                Text(
                    "`GradientClipByValue` is an alias, and has the new text.",
                    "`GradientClipByValue` 只是别名，文本与新类相同。",
                ),
                _DO_NOT_PARSE,
            ),
        ],
        between_generations=Text(
            "`str()` gives a different text for `GradClipBy*`, `GradientClipBy*` and `ClipGradBy*`",
            "`GradClipBy*`、`GradientClipBy*` 和 `ClipGradBy*` 的 `str()` 结果各不相同",
        ),
    ),
)
