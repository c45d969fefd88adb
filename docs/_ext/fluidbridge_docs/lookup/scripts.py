"""Turns an example of a mapping table into a script that runs alone and prints its result."""

import ast
import re
import textwrap
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from paddle_migrate import helpers
from proof import rows

# What `row_runner.py` gives every example, written for one release. Each needs only those above it.
_TOOLS = {
    "values": """\
def values(*shape, phase=0.0):
    steps = np.arange(1, int(np.prod(shape)) + 1) * 2.4 + phase
    return np.round(np.sin(steps) * 2, 2).astype("float32").reshape(shape)""",
    "weights": """\
def weights(*shape, **options):
    start = {assign}(values(*shape, phase=len(shape)) / 2)
    return {top}.ParamAttr(initializer=start, **options)""",
    "initialised": """\
def initialised(shape, initializer):
    attr = {top}.ParamAttr(initializer=initializer)
    return {layer}().create_parameter(shape=shape, attr=attr)""",
    "rates": """\
def rates(schedule):
    found, executor = [], {static}.Executor({top}.CPUPlace())
    if not callable(schedule):
        executor.run({static}.default_startup_program())
    for _ in range(7):
        rate = schedule() if callable(schedule) else executor.run(fetch_list=[schedule])[0]
        found.append(np.ravel(rate.numpy() if hasattr(rate, "numpy") else rate)[0])
        if hasattr(schedule, "epoch"):
            schedule.epoch()
        elif hasattr(schedule, "last_epoch"):
            schedule.step()
    return np.array(found, "float64")""",
}
_OF_DYGRAPH = """\
def computed(value):
    if isinstance(value, (list, tuple)):
        return [computed(item) for item in value]
    return value.numpy() if hasattr(value, "stop_gradient") else value"""
_OF_STATIC = """\
def flat(value):
    is_nested = isinstance(value, (list, tuple))
    return [leaf for item in value for leaf in flat(item)] if is_nested else [value]


def computed(result):
    tensors = [item for item in flat(result) if hasattr(item, "stop_gradient")]
    if not tensors:
        return result
    executor = {static}.Executor({top}.CPUPlace())
    executor.run({static}.default_startup_program())
    arrays = iter(executor.run(feed=feed, fetch_list=tensors))
    return [next(arrays) if hasattr(item, "stop_gradient") else item for item in flat(result)]"""
_FLUID = {
    "top": "fluid",
    "static": "fluid",
    "layer": "fluid.dygraph.Layer",
    "assign": "fluid.initializer.NumpyArrayInitializer",
    "tensor": "fluid.dygraph.to_variable",
}
_PADDLE = {
    "top": "paddle",
    "static": "paddle.static",
    "layer": "paddle.nn.Layer",
    "assign": "paddle.nn.initializer.Assign",
    "tensor": "paddle.to_tensor",
}
_SET_UP = ("use_old_ir()", "paddle.enable_static()")


class Parts(NamedTuple):
    imports: list[str]
    helpers: dict[str, str]
    set_up: list[str]
    body: list[str]

    @property
    def brief(self) -> str:
        """The example's own lines."""
        return "\n".join([*self.body[:-1], self.body[-1].removeprefix("result = ")])


def parts(text: str, example: str) -> Parts:
    """Tells the lines of an example from those that were added to it."""
    lines, found = text.splitlines(), Parts([], {}, [], [])
    for statement in ast.parse(text).body:
        first = min(n.lineno for n in (statement, *getattr(statement, "decorator_list", ())))
        code = "\n".join(lines[first - 1 : statement.end_lineno])
        name = getattr(statement, "name", "")
        if name in helpers.homes() and not re.search(rf"(def|class) {name}\b", example):
            found.helpers[name] = code
        elif isinstance(statement, ast.Import):
            found.imports.append(code)
            found.body.extend([code] * (code in example))
        elif code in _SET_UP and all(line.startswith("import ") for line in found.body):
            found.set_up.append(code)
        else:
            found.body.append(code)
    return found


@cache
def _all_inputs() -> dict[str, Any]:
    """The runner imports Paddle, so only its two statements that make the inputs are run."""
    tree = ast.parse(rows.RUNNER.read_text("utf-8"))
    tree.body = [s for s in tree.body if ast.unparse(s).startswith(("def values(", "INPUTS ="))]
    space: dict[str, Any] = {"np": np}
    exec(compile(tree, rows.RUNNER, "exec"), space)
    return dict(space["INPUTS"])


def inputs(example: str) -> dict[str, Any]:
    used = {n.id for n in ast.walk(ast.parse(example)) if isinstance(n, ast.Name)}
    return {name: array for name, array in _all_inputs().items() if name in used}


def tools(example: str) -> list[str]:
    return [name for name in _TOOLS if re.search(rf"(?<![\w.]){name}\(", example)]


def literal(array: Any) -> str:
    return str((array.astype("float64").round(4) if array.dtype.kind == "f" else array).tolist())


def _inputs(arrays: dict[str, Any], words: dict[str, str], is_static: bool) -> list[str]:
    lines = ["feed = {}"] * is_static
    for name, array in arrays.items():
        made = f'np.array({literal(array)}, "{array.dtype}")'
        if is_static:
            shape = [None, *array.shape[1:]]
            lines.append(f'feed["{name}"] = {made}')
            lines.append(f'{name} = {words["static"]}.data("{name}", {shape}, "{array.dtype}")')
        else:
            lines.append(f"{name} = {words['tensor']}({made})")
    return lines


def script(code: Parts, arrays: dict[str, Any], release: str, is_static: bool) -> str:
    words = _FLUID if release < "2" else _PADDLE
    body = "\n".join(code.body)
    wanted = tools(body)
    wanted += ["values"] * ("weights" in wanted)
    defined = [text for name, text in _TOOLS.items() if name in wanted]
    defined.append(_OF_STATIC if is_static else _OF_DYGRAPH)
    set_up = dict.fromkeys([*code.set_up, *[_SET_UP[1]] * (is_static and words is _PADDLE)])
    start = _inputs(arrays, words, is_static)
    if re.search(r"grad|backward", body):
        start += [f"{n}.stop_gradient = False" for n, a in arrays.items() if a.dtype.kind == "f"]
    steps = (set_up, start, [body, "print(computed(result))"])
    program = "\n\n".join("\n".join(lines) for lines in steps if lines)
    if words is _FLUID and not is_static:
        program = f"with fluid.dygraph.guard(fluid.CPUPlace()):\n{textwrap.indent(program, '    ')}"
    imports = "\n".join(sorted({*code.imports, "import numpy as np", "import paddle"}))
    functions = (text.format(**words) for text in defined)
    return "\n\n\n".join([imports, *code.helpers.values(), *functions, program]) + "\n"
