import importlib
import re
from pathlib import Path

import pytest

from paddle_conform import releases
from paddle_conform.oracles.__main__ import main
from paddle_conform.releases import VERSIONS, neighbours, span
from paddle_conform.reports import spans


@pytest.mark.parametrize(
    ("words", "versions"),
    [
        ("up to 1.7", ("1.6.1", "1.7.2")),
        ("2.4 to 2.6", ("2.4.2", "2.5.2", "2.6.2")),
        ("1.6, 2.0 to 2.1", ("1.6.1", "2.0.0", "2.1.3")),
        ("from 3.0", VERSIONS[VERSIONS.index("3.0.0") :]),
        ("2.5", ("2.5.2",)),
    ],
)
def test_a_span_is_read_and_written(words, versions):
    assert span(words) == versions
    assert spans.in_words(versions).en == words


@pytest.mark.parametrize("words", ["since 3.0", "3", "from 3.0 to 3.1", "2.0,"])
def test_other_words_are_refused(words):
    with pytest.raises(ValueError, match="no span"):
        span(words)


@pytest.mark.parametrize(
    ("version", "held_to"),
    [
        ("0.0.0", VERSIONS[-1:]),
        ("3.10.0.dev1", VERSIONS[-1:]),
        ("2.6.0", ("2.6.2", "2.5.2")),
        ("2.0.2", ("2.0.0", "2.1.3")),
        ("1.5.2", ("1.6.1",)),
        ("2.4.2", ("2.4.2",)),
    ],
)
def test_which_releases_stand_for_a_version(version, held_to):
    assert neighbours(version) == held_to


def test_a_new_row_joins_the_open_spans(tmp_path, monkeypatch):
    source = Path(releases.__file__).read_text()
    row = '_ROWS = (\n    Release("3.10.0", "paddlepaddle==3.10.0", _NEW),\n'
    (tmp_path / "more_releases.py").write_text(source.replace("_ROWS = (\n", row))
    monkeypatch.syspath_prepend(tmp_path)
    more = importlib.import_module("more_releases")
    assert more.span("from 3.0") == (*span("from 3.0"), "3.10.0")
    assert more.span("up to 3.1") == span("up to 3.1")


def test_only_the_table_of_releases_names_a_version():
    package = Path(releases.__file__).parent
    files = [*package.rglob("*.py"), *(package.parents[1] / ".github").rglob("*.yml")]
    version = "|".join(map(re.escape, VERSIONS))
    assert [f.name for f in files if re.search(version, f.read_text("utf-8"))] == ["releases.py"]


def test_some_releases_are_chosen_by_series_or_version(capsys):
    assert main(["--list", "3.0", "2.4.2"]) == 0
    assert capsys.readouterr().out == "2.4.2\n3.0.0\n"
    with pytest.raises(SystemExit):
        main(["2.7"])
    assert "unknown release '2.7'" in capsys.readouterr().err
