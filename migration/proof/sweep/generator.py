"""Which calls to try. Later rounds build on the changes that fluid accepted in earlier ones."""

import random
import zlib
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from paddle_migrate.mapping.loader import Row

from .. import rows
from . import recipes, values
from .recipes import FLOATS, INTEGERS, MASKS, TARGETS, Recipe, Seed

Accepts = Callable[[Sequence[rows.Case]], list[bool]]
_RANKS = ("single", "rank1", "rank3", "rank4", "rank5", "thin")
_SPARE_SEEDS = 3


class Generated(NamedTuple):
    cases: list[rows.Case]
    optional: int
    """How many optional parameters the rows have."""
    unvaried: list[str]
    """Those for which fluid accepted nothing but the default."""
    unswept: list[str]
    """The rows that no example calls, that have no signature, or that 1.8.5 cannot run here."""


def _kinds(seed: Seed, kind: str, among: Collection[str]) -> dict[str, str]:
    return {name: f"{name}__{kind}" for name in seed.inputs if name in among}


def _other_inputs(seed: Seed) -> Iterator[Recipe]:
    for kind in _RANKS:
        yield Recipe(seed, inputs=_kinds(seed, kind, FLOATS + TARGETS + MASKS))
    for name in seed.inputs if len(seed.inputs) == 2 else ():
        for kind in ("single", "rank1", "thin"):
            yield Recipe(seed, inputs=_kinds(seed, kind, {name} & {*FLOATS, *MASKS}))
    for kind in ("float64", "int64", "int32"):
        yield Recipe(seed, inputs=_kinds(seed, kind, FLOATS + TARGETS))
    yield Recipe(seed, inputs=_kinds(seed, "int32", INTEGERS))


def _varied(seed: Seed, name: str, siblings: Sequence[Seed]) -> Iterator[Recipe]:
    given = seed.given.get(name)
    known = [other.given[name] for other in siblings if name in other.given]
    for code in dict.fromkeys([*values.others(name, given, seed.defaults[name]), *known[:3]]):
        if code != given:
            yield Recipe(seed, {name: code})


def _defaults(seed: Seed) -> Iterator[Recipe]:
    """Fixed weights stay, since random ones would leave only shapes to compare."""
    optional = [
        n for n, code in seed.given.items() if seed.defaults.get(n) and "weights(" not in code
    ]
    yield Recipe(seed, dict.fromkeys(optional))
    yield from (Recipe(seed, {name: None}) for name in optional)


def _first(seeds: Sequence[Seed]) -> Iterator[Recipe]:
    main = {(*seed.case.modes, "random" in seed.case.tags): seed for seed in reversed(seeds)}
    for seed in seeds:
        yield from (Recipe(seed), Recipe(seed, hidden=True))
        yield Recipe(seed, inputs=_kinds(seed, "edges", FLOATS))
        if any("graph" in form.when for form in seed.case.row.forms):
            yield from (Recipe(seed, mode=mode) for mode in seed.case.modes)
        if seed in main.values():
            yield from (Recipe(seed, spelling="positional"), Recipe(seed, spelling="keyword"))
            yield from (*_defaults(seed), *_other_inputs(seed))
            yield from (recipe for name in seed.defaults for recipe in _varied(seed, name, seeds))


def _unvaried(seeds: Sequence[Seed], accepted: Sequence[Recipe]) -> list[str]:
    defaults = seeds[0].defaults
    varied = {n for one in accepted for n, code in one.arguments.items() if code != defaults.get(n)}
    return [name for name, default in defaults.items() if default and name not in varied]


def _second(seeds: Sequence[Seed], accepted: Sequence[Recipe]) -> Iterator[Recipe]:
    for name in _unvaried(seeds, accepted):
        yield from (
            one for seed in seeds[1 : 1 + _SPARE_SEEDS] for one in _varied(seed, name, seeds)
        )


def _third(accepted: Sequence[Recipe], chance: random.Random, mixes: int) -> Iterator[Recipe]:
    """Each accepted argument spelt in the other ways, and then several changes at once."""
    by_name: dict[str, list[Recipe]] = {}
    for recipe in accepted:
        if len(recipe.changed) == 1 and all(recipe.changed.values()):
            by_name.setdefault(next(iter(recipe.changed)), []).append(recipe)
    for name, listed in by_name.items():
        usual = listed[0].seed.defaults[name]
        recipe = next((one for one in listed if one.changed[name] != usual), listed[0])
        yield replace(recipe, spelling="positional")
        if name != "name":
            yield from (replace(one, hidden=True) for one in (recipe, listed[-1]))
        for code in values.at_run_time(name, str(recipe.changed[name])):
            yield replace(recipe, changed={name: code})
    by_name.pop("name", None)
    for _ in range(mixes if len(by_name) > 1 else mixes // 2 * len(by_name)):
        picked = [chance.choice(by_name[name]) for name in by_name if chance.random() < 0.7]
        if not picked:
            continue
        seed = picked[0].seed
        changed = {name: code for one in picked[:4] for name, code in one.changed.items()}
        inputs = [one.inputs for one in accepted if one.seed is seed and one.inputs]
        spellings: tuple[Literal["positional", "keyword"], ...] = "positional", "keyword"
        spelling = chance.choice(spellings)
        yield Recipe(seed, changed, chance.choice([{}, *inputs]), spelling, chance.random() < 0.3)
        by_name = dict(chance.sample(list(by_name.items()), len(by_name)))


def _thinned(recipe: Recipe, every: int) -> rows.Case:
    case = recipe.case
    # A static graph checks the types of its arguments more strictly.
    has_numpy = any(str(code).startswith("np.int64(") for code in recipe.changed.values())
    if len(case.modes) == 1 or has_numpy or zlib.crc32(case.text.encode()) % every == 0:
        return case
    tags = ", ".join(["dygraph", *case.tags])
    return recipes.case_of(case.subject, case.row, f"{case.text}  # {tags}")


def generate(
    cases: Sequence[rows.Case], accepts: Accepts, seed: int = 0, mixes: int = 8, every: int = 1
) -> Generated:
    """From the examples of some rows. ``mixes`` calls of each row change several things at once.

    Of the calls that can run in both modes, one in ``every`` runs in a static graph too.
    """
    seeds: dict[Row, list[Seed]] = {case.row: [] for case in cases}
    for case in cases:
        seeds[case.row] += () if rows.SOURCE in case.row.not_run else recipes.seeds(case)
    unswept = [row.name for row, listed in seeds.items() if not listed]
    seeds = {row: listed for row, listed in seeds.items() if listed}
    accepted: dict[Row, list[Recipe]] = {row: [] for row in seeds}
    tried: dict[tuple[str, str], rows.Case] = {}

    def attempt(proposed: Iterator[Recipe]) -> None:
        new = []
        for recipe in proposed:
            case = _thinned(recipe, every)
            if tried.setdefault((case.row.name, case.row.examples[0]), case) is case:
                new.append((recipe, case))
        for (recipe, _), runs in zip(new, accepts([case for _, case in new]), strict=True):
            accepted[recipe.seed.case.row] += [recipe] * runs

    attempt(one for row in seeds for one in _first(seeds[row]))
    attempt(one for row in seeds for one in _second(seeds[row], accepted[row]))
    chances = {row: random.Random(f"{seed} {row.name}") for row in seeds}
    attempt(one for row in seeds for one in _third(accepted[row], chances[row], mixes))
    optional = sum(bool(d) for listed in seeds.values() for d in listed[0].defaults.values())
    unvaried = [f"{r.name}({n}=)" for r in seeds for n in _unvaried(seeds[r], accepted[r])]
    return Generated(list(tried.values()), optional, unvaried, unswept)
