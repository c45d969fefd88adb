"""Everything that compare says, in both languages."""

from typing import NamedTuple

_SIDES = {"en": {"old": "old", "new": "new"}, "zh": {"old": "旧", "new": "新"}}
_TEXTS = {
    # Why it could not be done.
    "no-script": ("{path} is not a file", "{path} 不是文件"),
    "notebook": (
        "{path} is a notebook; export it as a script first",
        "{path} 是 notebook，请先导出为脚本",
    ),
    "bad-command": (
        "--{option}-python: cannot read {command!r} as a command",
        "--{option}-python：无法把 {command!r} 解析为命令",
    ),
    "no-program": (
        "--{option}-python: {program} is not a program that can be run",
        "--{option}-python：{program} 不是可执行的程序",
    ),
    "no-release": (
        "--{option}-python: Paddle {release} is not installed; "
        "run paddle-conform install {release}",
        "--{option}-python：尚未安装 Paddle {release}，请先运行 paddle-conform install {release}",
    ),
    "cannot-start": ("cannot start {program}: {cause}", "无法启动 {program}：{cause}"),
    "no-matplotlib": (
        "--plot needs matplotlib: install it, or fluidbridge with its plot extra",
        "--plot 需要 matplotlib：请安装它，或安装 fluidbridge 的 plot 可选依赖",
    ),
    "plot-format": (
        "--plot: {path} must end in one of {formats}",
        "--plot：{path} 的扩展名必须是 {formats} 之一",
    ),
    "plot-folder": ("--plot: there is no folder {path}", "--plot：目录 {path} 不存在"),
    "plot-failed": ("--plot: cannot write {path}: {cause}", "--plot：无法写入 {path}：{cause}"),
    "raised": (
        "the {side} script, {script}, failed after {steps} step(s)",
        "{side}脚本 {script} 在完成 {steps} 步后出错",
    ),
    "exited": (
        "the {side} script, {script}, exited with status {status} after {steps} step(s)",
        "{side}脚本 {script} 在完成 {steps} 步后退出，退出码为 {status}",
    ),
    "killed": (
        "the {side} script, {script}, was killed by {signal} after {steps} step(s)",
        "{side}脚本 {script} 在完成 {steps} 步后被信号 {signal} 终止",
    ),
    "timeout": (
        "the {side} script, {script}, reached the time limit of {seconds:g} s after {steps} "
        "step(s); raise --timeout or lower --steps",
        "{side}脚本 {script} 在完成 {steps} 步后达到 {seconds:g} 秒的时限；"
        "请调大 --timeout 或调小 --steps",
    ),
    "not-python": (
        "--{option}-python did not get as far as the script; it must start Python 3.7 or later, "
        "with NumPy",
        "--{option}-python 未能运行到脚本；它必须启动装有 NumPy 的 Python 3.7 或更高版本",
    ),
    "no-paddle": (
        "the {side} script, {script}, ended without importing Paddle",
        "{side}脚本 {script} 直到结束都没有导入 Paddle",
    ),
    "no-step": (
        "the {side} script, {script}, ended without an optimizer step in its own process; if it "
        "needs arguments, put them after --",
        "{side}脚本 {script} 直到结束都没有在自身进程中执行优化器更新；"
        "如果它需要参数，请写在 -- 之后",
    ),
    "unobservable": (
        "compare could not follow the {side} script, {script}; the fault is not the script's",
        "compare 无法跟踪{side}脚本 {script}，问题不在脚本本身",
    ),
    "output": ("The end of its output:", "脚本输出的最后部分："),
    "error": ("The error:", "错误信息："),
    # The verdict.
    "agree": (
        "The runs agree for {steps} step(s), to a relative {rtol:g}.",
        "两次运行在 {steps} 步内一致，相对容差为 {rtol:g}。",
    ),
    "part": ("The runs first part at step {step}.", "两次运行从第 {step} 步开始出现分歧。"),
    "meaningless": (
        "The comparison is not meaningful from step {step} on.",
        "从第 {step} 步起，比较没有意义。",
    ),
    # How they differ.
    "loss": ("The loss is {old:.7g} against {new:.7g}.", "损失分别为 {old:.7g} 和 {new:.7g}。"),
    "update": (
        "The updates differ by {gap:.2g} of their size, most of all in {name}.",
        "参数更新量的相对差异为 {gap:.2g}，差异最大的是 {name}。",
    ),
    "blows-up": (
        "Only the {side} script's update holds NaN or infinity.",
        "只有{side}脚本的参数更新中出现了 NaN 或无穷大。",
    ),
    "clip": (
        "The gradients have the same norm before clipping, {raw:.6g}, but {old:.6g} against "
        "{new:.6g} after it: look at the clip.",
        "裁剪前的梯度范数相同（{raw:.6g}），裁剪后却分别为 {old:.6g} 和 {new:.6g}："
        "请检查梯度裁剪。",
    ),
    "statistics": (
        "The running statistics in {name} differ by {gap:.2g} of their size: look at the batch "
        "norm's momentum and mode.",
        "{name} 中的全局统计量相对差异为 {gap:.2g}：请检查批归一化的动量和模式。",
    ),
    "length": (
        "The {side} script ended after {steps} step(s), and the other went on.",
        "{side}脚本在 {steps} 步后结束，另一个脚本仍在继续。",
    ),
    "optimizer": (
        "The gradients that reach the optimizer have the same norm: look at the learning rate, "
        "weight decay and the optimizer.",
        "传给优化器的梯度范数相同：请检查学习率、权重衰减和优化器。",
    ),
    "adam": (
        "Adam's epsilon acts differently from Paddle 2.0 on, which alone can cause a small "
        "difference: see paddle-migrate explain adam-epsilon.",
        "从 Paddle 2.0 起 Adam 的 epsilon 作用方式不同，仅此一点就可能造成较小的差异，"
        "参见 paddle-migrate explain adam-epsilon。",
    ),
    "drift": (
        "The gap grew little by little, as it also does when training amplifies rounding.",
        "差异是逐步增大的；训练过程放大舍入误差时也会如此。",
    ),
    # Why a difference says nothing about the migration.
    "dropout": (
        "The {side} script uses dropout, and each release draws its own masks. Set the rate to 0 "
        "in both scripts, and compare again.",
        "{side}脚本使用了 dropout，而各版本生成的掩码不同。请把两个脚本的丢弃率都设为 0 后再比较。",
    ),
    "random": (
        "The {side} script draws random numbers from Paddle ({names}), and each release draws its "
        "own. Draw them with NumPy, and compare again.",
        "{side}脚本用 Paddle 生成随机数（{names}），而各版本生成的结果不同。"
        "请改用 NumPy 生成后再比较。",
    ),
    "data": (
        "The scripts were fed different data at step {step}. Turn off shuffling and random "
        "augmentation, or check that both read the same input.",
        "两个脚本在第 {step} 步读入的数据不同。"
        "请关闭数据打乱（shuffle）和随机增强，或确认两者的输入相同。",
    ),
    "unmatched": (
        "The runs may not start from the same weights. These, of the {side} script, have no "
        "certain partner in the other: {names}.",
        "两次运行的初始权重可能不同。{side}脚本的以下参数在另一个脚本中没有确定的对应项：{names}。",
    ),
    "overwritten": (
        "The new script changed these weights after they were copied from the old run: {names}.",
        "以下权重从旧脚本复制过来之后，又被新脚本改写：{names}。",
    ),
    "noise": (
        "The updates differ only in {names}, where the gradient is mere rounding, which Adam and "
        "its kin scale up. A bias before batch norm is such a weight: drop it in both scripts.",
        "更新量的差异只出现在 {names} 上，其梯度只是舍入误差，而 Adam 一类的优化器会将其放大。"
        "批归一化之前的偏置就是这样的参数：请在两个脚本中都去掉它。",
    ),
    "not-finite": (
        "Both runs reach NaN or infinity at step {step}.",
        "两次运行都在第 {step} 步出现 NaN 或无穷大。",
    ),
    "no-update": (
        "No step changed any weight in either run, so no update was compared.",
        "两次运行中没有任何一步改变权重，因此没有可比较的更新。",
    ),
    # Notes.
    "by-order": (
        "{count} weights share their shape with others and were paired in the order of creation. "
        "If the scripts create them in a different order, name them with ParamAttr.",
        "有 {count} 个参数与其他参数形状相同，按创建顺序配对。如果两个脚本的创建顺序不同，"
        "请用 ParamAttr 为它们命名。",
    ),
    "left-over": (
        "These weights of the {side} script have no partner in the other: {names}.",
        "{side}脚本的以下参数在另一个脚本中没有对应项：{names}。",
    ),
    "shuffle": (
        "Data is shuffled with {names}, which both runs seed alike.",
        "数据经过 {names} 打乱，两次运行使用了相同的随机种子。",
    ),
    "same-draws": (
        "Dropout or another random operator is on. The runs agree in spite of it.",
        "脚本启用了 dropout 或其他随机算子，但两次运行仍然一致。",
    ),
    "short": (
        "Both scripts ended after {steps} of the {asked} steps asked for.",
        "要求运行 {asked} 步，但两个脚本都在 {steps} 步后结束。",
    ),
    "no-loss": (
        "The loss of the {side} script could not be found, so losses were not compared.",
        "未能找到{side}脚本的损失，因此没有比较损失。",
    ),
    "never-bit": (
        "No clip was seen to bite, so this check proves little about clipping. Lower the "
        "threshold in both scripts, or raise --steps.",
        "没有观察到裁剪生效，因此这次比较几乎不能说明裁剪是否正确。"
        "请调低两个脚本的阈值，或调大 --steps。",
    ),
    "no-clip": (
        "Neither script applies a clip, so this check proves little about clipping.",
        "两个脚本都没有应用裁剪，因此这次比较几乎不能说明裁剪是否正确。",
    ),
    # What became of each run's clip.
    "clip-bit": (
        "The {side} script's clip bit in {count} of {steps} step(s), first at step {step}.",
        "{side}脚本的裁剪在 {steps} 步中生效了 {count} 次，首次在第 {step} 步。",
    ),
    "clip-by-hand": (
        "The {side} script's own code clipped or rescaled the gradients in {count} of {steps} "
        "step(s), first at step {step}.",
        "{side}脚本自己的代码在 {steps} 步中裁剪或缩放了梯度 {count} 次，首次在第 {step} 步。",
    ),
    "clip-idle": (
        "The {side} script's clip was applied, but never bit.",
        "{side}脚本应用了裁剪，但裁剪从未生效。",
    ),
    "clip-dead": (
        "The {side} script's clip is dead: it was made, but never applied, so it never bit.",
        "{side}脚本的裁剪是无效的：创建了裁剪对象却从未应用，因此从未生效。",
    ),
    "clip-none": (
        "The {side} script made no clip, and nothing changed its gradients.",
        "{side}脚本没有创建裁剪对象，梯度也没有被改动。",
    ),
    "clip-unknown": (
        "Whether the {side} script's clip bit is unknown: its gradients could not be measured.",
        "无法测量{side}脚本的梯度，因此不知道裁剪是否生效。",
    ),
    # The table.
    "run": (
        "{side}: {script}, Paddle {paddle}, {mode}",
        "{side}：{script}，Paddle {paddle}，{mode}",
    ),
    "dygraph": ("dygraph", "动态图"),
    "static": ("static graph", "静态图"),
    "copied": (
        "Starting weights copied from the old run: {copied} of {total}.",
        "从旧脚本复制的初始权重：{copied} 个，共 {total} 个。",
    ),
    "columns": (
        "step|old loss|new loss|old update|new update|update gap|old clip|new clip",
        "步|旧损失|新损失|旧更新量|新更新量|更新差异|旧裁剪|新裁剪",
    ),
    "bit": ("bit", "生效"),
    "did-not-bite": ("no", "未生效"),
    "unknown": ("unknown", "未知"),
    "differs": ("<- differs", "<- 不一致"),
}


class Message(NamedTuple):
    id: str
    fields: dict[str, object]

    def text(self, language: str) -> str:
        fields = dict(self.fields)
        if "side" in fields:
            fields["option"] = fields["side"]
            fields["side"] = _SIDES[language][str(fields["side"])]
        return _TEXTS[self.id][language == "zh"].format(**fields)


def say(id: str, **fields: object) -> Message:
    return Message(id, fields)


class CannotCompare(Exception):
    """``error`` is a traceback, and ``output`` the end of what the script printed."""

    def __init__(self, message: Message, error: str = "", output: str = "") -> None:
        super().__init__(message.text("en"))
        self.message, self.error, self.output = message, error, output
