"""What each function of a file does to gradients and modes, as a small picklable outline."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

Origin = tuple[int, ...]
"""Where in its file an object is made, with the calls that returned it."""
Token = frozenset[Origin]
"""One object, which is made in one of these places."""
Site = tuple[str, int]
"""An attribute's name, and its place among the file's attributes of that name."""
Condition = tuple[str, bool]
"""The text of an ``if``'s test, and whether it holds."""


class Backward(NamedTuple):
    site: Site
    conditions: tuple[Condition, ...]


class Clear(NamedTuple):
    of: Literal["model", "optimizer", "unknown"]
    token: Token | None


class Step(NamedTuple):
    """Or any other use of the gradients."""

    token: Token | None = None
    models: tuple[frozenset[Token], ...] = ()
    updates: bool = True


class NewOptimizer(NamedTuple):
    place: int
    has_momentum: bool
    decays: bool


class NewModel(NamedTuple):
    token: Token


class Freeze(NamedTuple):
    site: Site
    value: bool | None


class Switch(NamedTuple):
    site: Site
    conditions: tuple[Condition, ...]
    is_of_a_model: bool
    """Otherwise it may be a method of the project that has the same name."""


class Call(NamedTuple):
    dotted: str | None = None
    method: str | None = None
    function: int | None = None
    """One of this file. With none of the three, the callee is a variable."""


class Jump(NamedTuple):
    to: Literal["break", "continue", "return", "raise"]


class Branch(NamedTuple):
    arms: tuple["Block", ...]
    test: str = ""


class Loop(NamedTuple):
    body: "Block"


class Try(NamedTuple):
    body: "Block"
    handlers: tuple["Block", ...]
    final: "Block"


class Region(NamedTuple):
    kind: Literal["guard", "no_grad", "kept", "stored"]
    """The last two compute what may become part of a loss: in a variable, or in an object."""
    body: "Block"


Action = Backward | Clear | Step | NewOptimizer | NewModel | Freeze | Switch
Event = Action | Call | Jump | Branch | Loop | Try | Region
Block = tuple[Event, ...]
BY_NAME = Call(method="*")
"""``getattr(hook, name)()``, which may run any method that nothing else calls."""
BODY = -1
"""In place of a function's number: the module's own statements."""


@dataclass
class Outline:
    blocks: dict[int, Block] = field(default_factory=dict)
    """By the function's place in ``Source.functions``."""
    acting: set[int] = field(default_factory=set)
    """Those with an action of their own."""
    calls: dict[int, set[Call]] = field(default_factory=dict)
    functions: dict[str, int] = field(default_factory=dict)
    """Those at top level. A class stands for its ``__init__``."""
    methods: list[tuple[str, int]] = field(default_factory=list)
    passed: list[Call] = field(default_factory=list)
    """What it hands on as a value, so that anyone may call it."""
    trains_or_switches: bool = False
    """Whether it has a backward pass, a ``train()`` or an ``eval()``."""
    trains_several: bool = False
    runs_several: bool = False
    has_batch_norm: bool = False
    has_own_decay: bool = False
    """Whether a parameter has a regularizer of its own."""
    has_untrainable: bool = False
