"""A gallery example as a reader takes it away: one language, no markup, and what to install.

sphinx-gallery offers the source as it is, which holds both languages and may import from the
checkout. Each page is pointed at a script, a notebook and an archive that are made here.
"""

import ast
import json
import re
import sys
import textwrap
import zipfile
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from sphinx.application import Sphinx

from paddle_conform.model import Text

from .gallery_languages import in_language
from .packages import ROOT, pip_command

SOURCES = ROOT / "docs" / "gallery_sources"
# For each module that an example may import: our extra that brings it, or else its own package.
_EXTRAS = {"matplotlib": "plot", "paddle_ref": "torch", "poutyne": "poutyne", "torch": "torch"}
_PACKAGES = {"joblib": "scikit-learn", "sklearn": "scikit-learn"}
_DATA = "fluidbridge_docs.gallery_data"
_DATA_IMPORT = re.compile(rf"^( *)from {re.escape(_DATA)} import (.*)$", re.MULTILINE)
_ROLE = re.compile(r":[\w:]+:`~?([^`<]+?)(?: <[^`]*>)?`")
_ON_THE_PAGE = Text(
    "To run it yourself, download :package:`wheel` (see :doc:`/docs/install`) and install:",
    "如需自己运行，请先下载 :package:`wheel` （参见 :doc:`/docs/install`），再执行：",
)
_IN_THE_FILE = Text(
    "To run this, download the wheel from the install page of fluidbridge's site, and install:",
    "运行之前，请先从 fluidbridge 文档的安装页面下载安装包，再执行：",
)


def _with_data(text: str) -> str:
    """Replaces the import of ``gallery_data`` by the values, in a script or in a page."""

    def assignments(found: re.Match[str]) -> str:
        lines = []
        for name in found[2].split(", "):
            value = getattr(import_module(_DATA), name)
            literal = f"r'''{value}'''" if isinstance(value, str) else repr(value)
            lines.append(f"{name} = {literal}")
        return textwrap.indent("\n".join(lines), found[1])

    return _DATA_IMPORT.sub(assignments, text)


def _install_command(code: str) -> str:
    modules = set()
    for node in ast.walk(ast.parse(code)):
        if isinstance(node, ast.Import):
            modules |= {alias.name.partition(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            modules.add(str(node.module).partition(".")[0])
    modules -= {*sys.stdlib_module_names, "numpy", "paddle_conform", "paddle_migrate"}
    if unknown := modules - _EXTRAS.keys() - _PACKAGES.keys():
        raise ValueError(
            f"say in {Path(__file__).name} how to install {', '.join(sorted(unknown))}"
        )
    extras = sorted({_EXTRAS[name] for name in modules & _EXTRAS.keys()})
    packages = sorted({_PACKAGES[name] for name in modules & _PACKAGES.keys()})
    return " ".join([pip_command(",".join(extras)), *packages])


@dataclass(frozen=True)
class Download:
    title: str
    prose: str
    install: str
    code: str

    @classmethod
    def read(cls, path: Path, language: str) -> "Download":
        _, docstring, code = path.read_text("utf-8").split('"""\n', 2)
        title, _, prose = in_language(docstring, language).strip().split("\n", 2)
        prose = _ROLE.sub(r"``\1``", prose).replace("``", "`").strip()
        if language == "en":
            prose = "\n\n".join(textwrap.fill(part, 99) for part in prose.split("\n\n"))
        code = _with_data(code).strip()
        return cls(title, f"{prose}\n\n{_IN_THE_FILE[language]}", _install_command(code), code)

    def script(self) -> str:
        return f'"""{self.title}\n\n{self.prose}\n\n    {self.install}\n"""\n\n{self.code}\n'

    def notebook(self) -> str:
        text = f"# {self.title}\n\n{self.prose}\n\n```sh\n{self.install}\n```"
        unrun: dict[str, object] = {"execution_count": None, "outputs": []}
        cells = [
            {"cell_type": "markdown", "metadata": {}, "source": text.splitlines(True)},
            {"cell_type": "code", "metadata": {}, "source": self.code.splitlines(True), **unrun},
        ]
        kernel = {"display_name": "Python 3", "language": "python", "name": "python3"}
        whole = {"metadata": {"kernelspec": kernel}, "nbformat": 4, "nbformat_minor": 4}
        return json.dumps({"cells": cells, **whole}, ensure_ascii=False, indent=1) + "\n"

    def write(self, folder: Path, name: str) -> None:
        folder.mkdir(exist_ok=True)
        with zipfile.ZipFile(folder / f"{name}.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            for suffix, text in ((".py", self.script()), (".ipynb", self.notebook())):
                (folder / f"{name}{suffix}").write_text(text, "utf-8")
                archive.writestr(f"{name}{suffix}", text)


def offer_downloads(app: Sphinx, docname: str, source: list[str]) -> None:
    folder, _, name = docname.rpartition("/")
    if folder != "docs/gallery" or not (SOURCES / f"{name}.py").exists():
        return
    language = app.config.language[:2]
    download = Download.read(SOURCES / f"{name}.py", language)
    download.write(Path(app.srcdir, folder, language), name)
    text = re.sub(rf"<({name}\.\w+)>`", rf"<{language}/\1>`", _with_data(source[0]))
    install = f"{_ON_THE_PAGE[language]}\n\n.. code-block:: sh\n\n   {download.install}\n\n"
    first_block = text.index(".. GENERATED FROM PYTHON SOURCE LINES")
    source[0] = text[:first_block] + install + text[first_block:]
