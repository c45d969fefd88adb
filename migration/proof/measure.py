"""Migrates a folder in memory, and counts what became of its clipping sites.

Usage: python migration/proof/measure.py FOLDER RELEASE

Sites are found by their spelling alone, so the count owes nothing to the tool's own analysis.
"""

import ast
import re
import sys
import warnings
from collections import Counter
from pathlib import Path

from paddle_migrate import CannotHandle, migrate
from paddle_migrate.files import decode

OLD_CALL = re.compile(r"Grad(ient)?ClipBy\w+|set_gradient_clip|append_gradient_clip_ops")
OLD_KEYWORD = {"minimize": "grad_clip", "ParamAttr": "gradient_clip"}


def sites(text: str) -> list[ast.Call]:
    found = []
    for call in ast.walk(ast.parse(text)):
        if isinstance(call, ast.Call):
            name = ast.unparse(call.func).rpartition(".")[2]
            passed = [given.arg for given in call.keywords if given.arg]
            if OLD_CALL.fullmatch(name) or OLD_KEYWORD.get(name) in passed:
                found.append(call)
    return found


def measure(folder: Path, release: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    for path in sorted(folder.rglob("*.py")):
        counts["files"] += 1
        try:
            old = decode(path.read_bytes())[0]
            result = migrate(old, release)
        except CannotHandle as error:
            counts["refused"] += 1
            print(f"{path}: {error}")
            continue
        if result.text != old:
            counts["changed"] += 1
            compile(result.text, str(path), "exec")
            counts["changed by a second run"] += migrate(result.text, release).text != result.text
        left = sites(result.text)
        counts["sites"] += len(sites(old))
        counts["sites rewritten"] += len(sites(old)) - len(left)
        manual = [f.new_offset for f in result.findings if f.kind == "manual"] if left else []
        lines = {result.text.count("\n", 0, offset) + 1 for offset in manual}
        counts["sites left and not reported"] += sum(
            not any(call.lineno <= line <= call.end_lineno for line in lines) for call in left
        )
    return counts


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for name, count in measure(Path(sys.argv[1]), sys.argv[2]).items():
        print(f"{count:6} {name}")
