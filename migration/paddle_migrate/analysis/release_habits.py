"""Code that today's Paddle accepts name by name, and still cannot run as it was meant."""

import ast
import re

from ..text.source import Source, is_literal, receiver
from .flow import Flow
from .names import Names
from .signatures import keyword

_LOSS = re.compile(r"paddle\.(mean|nn\.\w+Loss|nn\.functional\.(\w+_entropy|(mse|l1|nll)_loss))")
_OF_OLD_IR = re.compile(
    r"paddle\.(static\.(CompiledProgram|nn\.(conv2d|batch_norm|layer_norm|embedding))"
    r"|nn\.clip\.set_gradient_clip)"
)


def indexes_a_loss(source: Source, names: Names, flow: Flow) -> bool:
    """As ``loss.numpy()[0]`` does, which needs a dimension."""

    def is_loss(value: ast.AST) -> bool:
        if not isinstance(value, ast.Call):
            return False
        makers = [value] if names.called(value) else flow.values(value.func)
        return all(
            isinstance(maker, ast.Call)
            and _LOSS.fullmatch(api := names.called(maker))
            and len(maker.args) + len(maker.keywords) <= (1 if api == "paddle.mean" else 2)
            and not keyword(maker, "reduction")
            and not any(isinstance(getattr(a, "value", 0), str) for a in maker.args)
            for maker in makers
        )

    return any(
        is_literal(getattr(source.parent[call], "slice", None), 0)
        and all(map(is_loss, flow.values(receiver(call))))
        for call in source.method_calls("numpy")
    )


def needs_old_ir(source: Source, names: Names) -> bool:
    used = {api for _, api in names.references}
    clones = (call for call in source.method_calls("clone") if keyword(call, "for_test"))
    is_static = "paddle.static.Executor" in used
    return any(map(_OF_OLD_IR.fullmatch, used)) or (is_static and any(clones))
