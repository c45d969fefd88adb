"""The wheel and the source archive, built with the site so that any hosted copy can offer them.

The role ``package`` links to one, as ``wheel`` or ``source``. ``install-commands:: [EXTRAS]`` shows
how to install the wheel, and ``repository::`` shows the address that the build was given, if any.
"""

import shutil
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

from docutils import nodes
from hatchling.builders.sdist import SdistBuilder
from hatchling.builders.wheel import WheelBuilder
from sphinx.application import Sphinx
from sphinx.config import Config
from sphinx.errors import ConfigError
from sphinx.util.docutils import SphinxRole

from paddle_conform.model import Text, digest

from .directive import BilingualDirective

ROOT = Path(__file__).parents[3]
_FOLDER = "_downloads"
_SUFFIXES = {"wheel": "-py3-none-any.whl", "source": ".tar.gz"}


@cache
def file_name(kind: str) -> str:
    return f"{WheelBuilder(str(ROOT)).artifact_project_id}{_SUFFIXES[kind]}"


def pip_command(extras: str = "") -> str:
    wheel = f"./{file_name('wheel')}"
    return f'pip install "{wheel}[{extras}]"' if extras else f"pip install {wheel}"


def _built(builder: WheelBuilder | SdistBuilder, folder: Path, name: str) -> Path:
    """Built only if a file in it has changed, so the second language takes the first one's."""
    paths = [found.path for found in builder.recurse_included_files()]
    paths += [str(ROOT / "pyproject.toml"), str(ROOT / "README.md")]
    state = digest(repr([(path, Path(path).stat().st_mtime_ns) for path in paths]))
    archive, stamp = folder / name, folder / f"{name}.state"
    if not (archive.exists() and stamp.exists() and stamp.read_text() == state):
        list(builder.build(directory=str(folder), versions=["standard"]))
        stamp.write_text(state)
    return archive


def publish(app: Sphinx, error: Exception | None) -> None:
    if error is not None or app.builder.format != "html":
        return
    shared, offered = Path(app.doctreedir).parent / "packages", Path(app.outdir, _FOLDER)
    offered.mkdir(exist_ok=True)
    for kind, builder in (("wheel", WheelBuilder(str(ROOT))), ("source", SdistBuilder(str(ROOT)))):
        shutil.copy(_built(builder, shared, file_name(kind)), offered)


def check_repository(app: Sphinx, config: Config) -> None:
    """The address is published, so it must not be a clone address that holds a token."""
    parts = urlsplit(config.repository)
    is_public = parts.scheme in ("http", "https") and parts.hostname and "@" not in parts.netloc
    if config.repository and not is_public:
        raise ConfigError("FLUIDBRIDGE_REPOSITORY must be an http(s) address with no user name")


class PackageLink(SphinxRole):
    def run(self) -> tuple[list[nodes.Node], list[nodes.system_message]]:
        self.env.note_dependency(ROOT / "pyproject.toml")
        name = file_name(self.text)
        address = "../" * self.env.docname.count("/") + f"{_FOLDER}/{name}"
        return [nodes.reference(name, name, refuri=address, classes=["download"])], []


class InstallCommands(BilingualDirective):
    optional_arguments = 1

    def run(self) -> list[nodes.Node]:
        self.env.note_dependency(ROOT / "pyproject.toml")
        lines = [pip_command(*self.arguments)]
        if not self.arguments:
            lines[:0] = ["python3 -m venv fluidbridge-env", ". fluidbridge-env/bin/activate"]
        commands = "\n".join(lines)
        return [nodes.literal_block(commands, commands, language="sh")]


class Repository(BilingualDirective):
    def run(self) -> list[nodes.Node]:
        if not (address := self.config.repository):
            return []
        words = Text("The source is also in the repository: ", "源码也可以从代码仓库获取：")
        return [nodes.paragraph("", self.say(words), nodes.reference("", address, refuri=address))]
