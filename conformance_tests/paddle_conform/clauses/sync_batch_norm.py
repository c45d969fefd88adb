"""``SyncBatchNorm`` on one process."""

from ..model import Clause, Gist, Kind, Note, Raises, Returns, Text
from .batch_norm import BY_BATCH, BY_RUNNING, LAYOUTS, X, trained
from .batch_norm_state import KEYS
from .building import SYNC, batch_norm, call

CLAUSES = (
    Clause(
        "sync-batch-norm.one-process",
        Text(
            "In a single process, `SyncBatchNorm` is plain batch norm",
            "单进程时等同于普通的批归一化",
        ),
        Text(
            "Outputs, gradients and running statistics follow the batch-norm formulas, for 2-D to 5-D input. Paddle computes this layer on GPUs only.",
            "对 2 维到 5 维的输入，输出、梯度以及全局均值和方差都符合批归一化的公式。Paddle 只能在 GPU 上计算该层。",
        ),
        [
            *(
                trained(
                    f"{len(shape)}d-{layout}".lower(), SYNC, layout, shape, needs_gpu_kernel=True
                )
                for _, layout, shape in LAYOUTS
                if layout in ("NCHW", "NHWC")
            ),
            batch_norm("training", call(SYNC, 1), X, BY_BATCH, needs_gpu_kernel=True),
            batch_norm(
                "evaluation", call(SYNC, 1), X, BY_RUNNING, mode="eval", needs_gpu_kernel=True
            ),
        ],
        exists="from 2.0",
    ),
    Clause(
        "sync-batch-norm.on-cpu",
        Text("The layer runs on a CPU", "该层可以在 CPU 上运行"),
        Text(
            "A model with this layer can be trained and evaluated on a CPU.",
            "包含该层的模型可以在 CPU 上训练和评估。",
        ),
        [
            batch_norm("training", call(SYNC, 1), X, BY_BATCH, cpu_only=True),
            batch_norm("evaluation", call(SYNC, 1), X, BY_RUNNING, mode="eval", cpu_only=True),
        ],
        [
            Note(
                "from 2.0",
                Kind.API,
                {"*": Raises("apply", "RuntimeError", "sync_batch_norm")},
                Gist(
                    ("`SyncBatchNorm` on a CPU", "an error", "computed"),
                    ("CPU 上的 `SyncBatchNorm`", "会报错", "可以计算"),
                ),
                Text(
                    "The layer can be built, but its forward pass raises an error in training and in evaluation: there is no CPU kernel.",
                    "该层可以构造，但没有 CPU kernel，训练和评估模式下的前向计算都会报错。",
                ),
                Text("Convert a model only when it runs on GPUs.", "请只在使用 GPU 时才转换模型。"),
            ),
        ],
        exists="from 2.0",
    ),
    Clause(
        "sync-batch-norm.constructor",
        Text("The layer is built like `BatchNorm2D`", "构造方式与 `BatchNorm2D` 相同"),
        Text(
            "`SyncBatchNorm(1, 1e-5, 0.9)` has momentum 1e-5 and epsilon 0.9. The weight starts as ones and the bias as zeros. `state_dict()` always has both, even when `weight_attr` and `bias_attr` are `False`.",
            "`SyncBatchNorm(1, 1e-5, 0.9)` 的动量是 1e-5，epsilon 是 0.9。权重初始为 1，偏置初始为 0。即使 `weight_attr` 和 `bias_attr` 都是 `False`，state_dict 中也始终包含它们。",
        ),
        [
            batch_norm(
                "default",
                call(SYNC, 1),
                None,
                Returns(
                    keys=KEYS,
                    weight=[1],
                    bias=[0],
                    mean=[0],
                    variance=[1],
                    momentum=0.9,
                    epsilon=1e-5,
                ),
            ),
            batch_norm(
                "positional", call(SYNC, 1, 1e-5, 0.9), None, Returns(momentum=1e-5, epsilon=0.9)
            ),
            batch_norm(
                "no-affine",
                call(SYNC, 1, weight_attr=False, bias_attr=False),
                None,
                Returns(weight=[1], bias=[0]),
            ),
            batch_norm("name", call(SYNC, 1, name="n"), None, Returns(use_global_stats=None)),
        ],
        [
            Note(
                "2.0",
                Kind.BUG,
                {"name": Returns(use_global_stats="n")},
                Gist(
                    ("`SyncBatchNorm`'s `name`", "taken for `use_global_stats`", "only a name"),
                    ("`SyncBatchNorm` 的 `name`", "被当作 `use_global_stats`", "只用于命名"),
                ),
                Text(
                    "`name` is stored as `use_global_stats`, and names nothing.",
                    "`name` 被误存为 `use_global_stats`，起不到命名的作用。",
                ),
                Text("Leave `name` out.", "请不要传入 `name`。"),
            ),
        ],
        exists="from 2.0",
    ),
)
