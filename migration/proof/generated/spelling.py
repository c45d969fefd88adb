"""The ways to import fluid. Habits write every name in full, from `fluid`."""

import re

_PLAIN = "import paddle.fluid as fluid"
_OWN_IMPORT = (
    r"fluid\.(dygraph|optimizer|regularizer|initializer|clip)\.([A-Z]\w+|to_variable|no_grad)\b"
)
# For each style: a pattern, what takes its place, and the import that it then needs.
_STYLES = {
    "": [],
    "from_paddle": [(r"fluid\.", "fluid.", "from paddle import fluid")],
    "dotted": [(r"fluid\.", "paddle.fluid.", "import paddle.fluid")],
    "letters": [
        (r"fluid\.layers\.", "L.", "import paddle.fluid.layers as L"),
        (r"fluid\.dygraph\.", "D.", "import paddle.fluid.dygraph as D"),
        (r"fluid\.", "F.", "import paddle.fluid as F"),
    ],
    "modules": [(r"fluid\.(layers|dygraph|regularizer)\.", r"\1.", r"from paddle.fluid import \1")],
    "names": [
        (_OWN_IMPORT, r"\2", r"from paddle.fluid.\1 import \2"),
        (r"fluid\.ParamAttr\b", "ParamAttr", "from paddle.fluid.param_attr import ParamAttr"),
    ],
}


def spelled(code: str, style: str) -> tuple[str, list[str]]:
    """The code in that style, and its imports of Paddle."""
    imports = []
    for pattern, short, line in _STYLES[style]:
        whole = re.compile(rf"(?<![\w.]){pattern}")
        imports += sorted({match.expand(line) for match in whole.finditer(code)})
        code = whole.sub(short, code)
    if re.search(r"(?<![\w.])fluid\.", code) and style != "from_paddle":
        imports.insert(0, _PLAIN)
    return code, ["import paddle"] * bool(re.search(r"\bpaddle\.(?!fluid)", code)) + imports
