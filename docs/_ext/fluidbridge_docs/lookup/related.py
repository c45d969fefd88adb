"""What else the site has to say about a name: silent changes, and examples of rules."""

import re
from functools import cache

from paddle_migrate.analysis.spellings import canonical
from paddle_migrate.catalog import Example
from proof import examples
from proof.differences import Difference

from .listings import every_difference
from .names import Name, home_of


@cache
def _used(code: str) -> set[str | None]:
    paths = re.findall(r"(?<![\w.])(?:fluid|paddle)(?:\.\w+)+", code)
    return {home_of(canonical(path.replace("paddle.fluid", "fluid"))) for path in paths}


@cache
def _mentioned(was: str, now: str) -> set[str]:
    """Code, and capitalised words such as Adam. In plain prose, "mean" is no name."""
    text = f"{was} {now}"
    code = " ".join(text.split("`")[1::2])
    return {*re.findall(r"\w+", code), *re.findall(r"\b[A-Z]\w+", text)}


@cache
def _subjects() -> list[tuple[Difference, set[str | None], set[str]]]:
    return [(d, _used(d.before), _mentioned(d.was["en"], d.now["en"])) for d in every_difference()]


def differences(name: Name) -> list[Difference]:
    """Those whose text names it, and whose example uses it."""
    return [d for d, used, mentioned in _subjects() if name.name in used and name.last in mentioned]


def rule_example(name: Name) -> Example | None:
    """For a name without a row: an example that uses it, from its own rule if that has one."""
    own = name.rule or (name.advice or "").partition(".")[0]
    using = [example for example in examples.rule_examples() if name.name in _used(example.before)]
    return min(using, key=lambda example: not example.name.startswith(f"{own}/"), default=None)
