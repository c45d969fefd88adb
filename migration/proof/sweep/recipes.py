"""A call in an example of a row, and ways to change it."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

from paddle_migrate.analysis.signatures import is_starred
from paddle_migrate.analysis.spellings import canonical
from paddle_migrate.mapping.loader import Row

from .. import rows, signatures
from . import values

FLOATS = ("x", "y", "row", "column", "matrix", "cube", "image", "volume", "positive", "probs")
TARGETS = ("soft", "binary")
INTEGERS = ("label", "index", "ids", "ids_column", "signed", "divisors")
MASKS = ("mask", "other_mask")
_INPUT = re.compile(
    rf"""(?<![\w.'"])({"|".join(FLOATS + TARGETS + INTEGERS + MASKS)})(?![\w'"=])"""
)
_SLOT = "THE_CALL"
# Code from which the tool can tell the mode. An example alone leaves it open.
_EVIDENCE = {
    "static": "fluid.data('unused', [1])\n{}",
    "dygraph": "fluid.dygraph.to_variable(values(1))\n{}",
}


@dataclass(frozen=True, eq=False)
class Seed:
    case: rows.Case
    around: str
    """The example, with a slot in place of the call."""
    function: str
    signature: signatures.Signature
    given: dict[str, str]
    positional: int

    @property
    def defaults(self) -> dict[str, str | None]:
        listed = self.signature.defaults.items()
        return {name: ast.unparse(node) if node else None for name, node in listed}

    @property
    def inputs(self) -> list[str]:
        return list(dict.fromkeys(_INPUT.findall(" ".join([*self.given.values(), self.around]))))


@dataclass(frozen=True)
class Recipe:
    seed: Seed
    changed: dict[str, str | None] = field(default_factory=dict)
    """None leaves an argument out."""
    inputs: dict[str, str] = field(default_factory=dict)
    spelling: Literal["as given", "positional", "keyword"] = "as given"
    hidden: bool = False
    """Whether the literal arguments are in variables whose values the tool cannot see."""
    mode: str | None = None
    """The one mode that the code shows itself to run in."""

    @property
    def arguments(self) -> dict[str, str]:
        return {name: code for name, code in (self.seed.given | self.changed).items() if code}

    def _leading(self, arguments: dict[str, str]) -> list[str]:
        """The parameters that are passed by position."""
        names, defaults = self.seed.signature.positional, self.seed.defaults
        count = {"as given": self.seed.positional, "keyword": 0}.get(self.spelling, len(names))
        leading = []
        for name in names[:count]:
            is_gap = name not in arguments
            if is_gap and (self.spelling != "positional" or values.literal(defaults[name]) is ...):
                break
            leading.append(name)
        while leading and leading[-1] not in arguments:
            leading.pop()
        return leading

    @property
    def case(self) -> rows.Case:
        seed, arguments, lines = self.seed, self.arguments, []
        for name, code in arguments.items():
            if self.hidden and values.literal(code) is not ...:
                arguments[name] = f"given_{name}"
                lines.append(f"given_{name} = hidden({code})")
        leading = self._leading(arguments)
        parts = [arguments.get(name) or str(seed.defaults[name]) for name in leading]
        parts += (f"{name}={code}" for name, code in arguments.items() if name not in leading)
        lines.append(seed.around.replace(_SLOT, f"{seed.function}({', '.join(parts)})"))
        text = _INPUT.sub(lambda found: self.inputs.get(found[0], found[0]), "\n".join(lines))
        has_numpy = any(re.match(r"(hidden\()?np\.", code) for code in arguments.values())
        if has_numpy and "numpy" not in text:
            text = f"import numpy as np\n{text}"
        tags = [tag for tag in seed.case.tags if not tag.startswith("not ")]
        if self.mode:
            text, tags = _EVIDENCE[self.mode].format(text), [*dict.fromkeys([self.mode, *tags])]
        return case_of(
            seed.case.subject, seed.case.row, text + f"  # {', '.join(tags)}" * bool(tags)
        )


def case_of(subject: str, row: Row, example: str) -> rows.Case:
    return rows.Case(subject, replace(row, examples=(example,)), 0)


def signature_of(row: Row) -> signatures.Signature | None:
    """What 1.8.5 declares. It declares nothing for what is written in C++."""
    real = signatures.of(row.name, rows.SOURCE)
    if real and not (row.takes and (real.spec.vararg or real.spec.kwarg)):
        return real
    return None if row.takes is None else signatures.Signature(row.takes)


def _calls(row: Row, tree: ast.AST) -> list[ast.Call]:
    names = {row.name, *row.also}
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    return [call for call in calls if canonical(ast.unparse(call.func)) in names]


def _alone(case: rows.Case) -> Iterator[str]:
    """The example, or one for each call if it ends in a tuple of them."""
    tree = ast.parse(case.text)
    last = tree.body[-1]
    assert isinstance(last, ast.Expr)
    items = last.value.elts if isinstance(last.value, ast.Tuple) else []
    for item in items if items and all(_calls(case.row, item) for item in items) else [last.value]:
        last.value = item
        yield ast.unparse(tree)


def seeds(case: rows.Case) -> Iterator[Seed]:
    signature = signature_of(case.row)
    for text in _alone(case) if signature else ():
        assert signature
        # An earlier call often only prepares what the last one is given.
        for place in (0, -1)[: len(_calls(case.row, ast.parse(text)))]:
            tree = ast.parse(text)
            call = _calls(case.row, tree)[place]
            if is_starred(call) or len(call.args) > len(signature.positional):
                continue
            given = dict(zip(signature.positional, map(ast.unparse, call.args), strict=False))
            given |= {str(word.arg): ast.unparse(word.value) for word in call.keywords}
            function, count = ast.unparse(call.func), len(call.args)
            call.func, call.args, call.keywords = ast.Name(_SLOT), [], []
            around = ast.unparse(tree).replace(f"{_SLOT}()", _SLOT)
            yield Seed(case, around, function, signature, given, count)
