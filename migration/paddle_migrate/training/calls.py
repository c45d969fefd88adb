"""Which functions a call may run, of those that matter to training."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping

from . import events as e

Key = tuple[str, int]
"""A file, and the number of a function in it."""
Resolver = Callable[[str, str], tuple[str, str] | None]
"""From a dotted name in a file, to the file that defines it and its name there."""
_BUILT_IN = {name for kind in (dict, list, set, str) for name in dir(kind)} - {"__init__"}
_ANYONE, _NOBODY = e.Call(), e.Call(method="")


class Calls:
    def __init__(self, outlines: Mapping[str, e.Outline], resolve: Resolver) -> None:
        self._outlines, self._resolve = outlines, resolve
        self._members: dict[e.Call, list[Key | e.Call]] = defaultdict(list)
        for file, outline in outlines.items():
            for name, number in outline.methods:
                self._members[e.Call(method=name)].append((file, number))
        self._targets: dict[tuple[str, e.Call], Key | e.Call] = {}
        passed = (self._target(f, call) for f, o in outlines.items() for call in o.passed)
        hooks = (e.Call(method=name) for name in ("forward", "__call__"))
        self._members[_ANYONE] = [t for t in dict.fromkeys((*passed, *hooks)) if t != _ANYONE]
        called = {call.method for o in outlines.values() for c in o.calls.values() for call in c}
        unused = (m for m in self._members if m.method and m.method not in called)
        self._members[e.BY_NAME] = [_ANYONE, *(m for m in unused if m.method != "__init__")]
        self.acting = self._find_acting()
        """The functions that have an action, or call one that does."""
        self._choices: dict[Key | e.Call, list[Key | None]] = {}

    def _target(self, file: str, call: e.Call) -> Key | e.Call:
        """A function, or the group of all that go by this method's name."""
        if call.function is not None:
            return file, call.function
        if (file, call) not in self._targets:
            home, name = (call.dotted and self._resolve(file, call.dotted)) or ("", "")
            number = self._outlines[home].functions.get(name) if home in self._outlines else None
            is_foreign = call.dotted and call.dotted[0] != "@" and not call.method
            group = _NOBODY if is_foreign else e.Call(method=call.method)
            self._targets[file, call] = group if number is None else (home, number)
        return self._targets[file, call]

    def _find_acting(self) -> set[Key | e.Call]:
        callers: dict[Key | e.Call, list[Key | e.Call]] = defaultdict(list)
        for file, outline in self._outlines.items():
            for number, calls in outline.calls.items():
                for call in calls:
                    callers[self._target(file, call)].append((file, number))
        for group, members in self._members.items():
            for member in members:
                callers[member].append(group)
        found: set[Key | e.Call] = {(f, n) for f, o in self._outlines.items() for n in o.acting}
        pending = list(found)
        while pending:
            fresh = set(callers[pending.pop()]) - found
            found |= fresh
            pending += fresh
        return found

    def has_method(self, name: str) -> bool:
        return e.Call(method=name) in self.acting

    def choices(self, file: str, call: e.Call) -> list[Key | None]:
        """None stands for any callee that does nothing of interest."""
        target = self._target(file, call)
        if target not in self._choices:
            self._choices[target] = list(dict.fromkeys(self._expand(target)))
        return self._choices[target]

    def _expand(self, target: Key | e.Call) -> Iterable[Key | None]:
        if target not in self.acting:
            yield None
        elif isinstance(target, e.Call):
            if target in (_ANYONE, e.BY_NAME) or target.method in _BUILT_IN:
                yield None
            for member in self._members[target]:
                yield from self._expand(member)
        else:
            yield target
