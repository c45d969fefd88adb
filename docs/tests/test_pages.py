"""The built pages: against real Paddle's signatures, and each language against the other."""

import functools
import html
import os
import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup
from docutils import nodes
from sphinx import addnodes

from fluidbridge_docs.recorded import recorded_verdicts

ROOT = Path(__file__).parents[2]
LANGUAGES = ("en", "zh")
FOLLOWED = {"paddle.nn.": "2.0.0", "paddle.fluid.clip.": "1.8.5", "paddle.fluid.dygraph": "1.7.2"}
AVOID = ["剪切", "修剪", "二范数", "范数之和", "批正则化", "偏差", "预测模式", "命令式", "声明式"]


def pages(language):
    found = [
        p
        for top in ("api_reference", "docs", "migration")
        for p in (ROOT / top).glob(f"*.{language}.*")
    ]
    return sorted(f"{path.parent.name}/{path.name.split('.')[0]}" for path in found)


def described(doctree):
    """Each Python object: its name, its signature, and the parameters that the text explains."""
    for description in doctree.findall(addnodes.desc):
        fields = [n for n in description[-1].children if isinstance(n, nodes.field_list)]
        explained = [n.astext() for f in fields for n in f.findall(addnodes.literal_strong)]
        for signature in description.children[:-1]:
            parameters = [p.astext() for p in signature.findall(addnodes.desc_parameter)]
            yield signature["fullname"], parameters, explained


def outline(doctree):
    def texts(kind):
        return [node.astext() for node in doctree.findall(kind)]

    def depth(node):
        return isinstance(node, nodes.section) + (depth(node.parent) if node.parent else 0)

    blocks = (nodes.section, nodes.paragraph, nodes.list_item, nodes.row, nodes.Admonition)
    return {
        "blocks": [(n.tagname, depth(n)) for n in doctree.findall(lambda n: isinstance(n, blocks))],
        "objects": list(described(doctree)),
        "code": texts(
            lambda n: isinstance(n, nodes.literal_block) and "translated" not in n["classes"]
        ),
        "maths": texts(nodes.math_block),
        "links": sorted(n["reftarget"] for n in doctree.findall(addnodes.pending_xref)),
    }


def test_both_languages_have_the_same_pages():
    assert pages("en") == pages("zh")


@pytest.mark.parametrize("page", pages("en"))
def test_both_languages_have_the_same_content(site, page):
    english, chinese = (outline(site.doctree(language, page)) for language in LANGUAGES)
    for part in english:
        assert english[part] == chinese[part], part


@pytest.mark.parametrize("language", LANGUAGES)
def test_documented_signatures_are_the_real_ones(site, language):
    real = {
        (v.case.request["api"], v.target): v.outcome["values"]["parameters"]
        for v in recorded_verdicts()
        if v.case.request["kind"] == "signature" and v.outcome["status"] == "values"
    }
    found = [entry for page in pages(language) for entry in described(site.doctree(language, page))]
    assert "paddle.nn.SyncBatchNorm.convert_sync_batchnorm" in [name for name, _, _ in found]
    for name, parameters, explained in found:
        release = next(r for start, r in FOLLOWED.items() if name.startswith(start))
        assert parameters == real[name, release], name
        assert explained == [parameter.split("=")[0] for parameter in parameters], name


@pytest.mark.parametrize("page", [p for p in pages("en") if re.match("api_reference/(?!index)", p)])
def test_an_api_page_has_every_part(site, page):
    soup = BeautifulSoup((site.html / "en" / f"{page}.html").read_text("utf-8"), "html.parser")
    for part in ("dl.py", "div.math", "#errors", ".sd-tab-set", ".clause", "table.by-release"):
        assert soup.select(part), part


@pytest.fixture(scope="module")
def texts(site):
    """Read with patterns: a parser would take a minute for the pages of all the names."""
    found = [path for path in site.html.rglob("*.html") if "_static" not in path.parts]
    return {path: path.read_text("utf-8") for path in found}


def test_links_and_assets_are_all_within_the_site(texts):
    links = {}
    for path, text in texts.items():
        markup = re.sub(r"(?s)(<(pre|script)\b[^>]*>).*?</\2>", r"\1", text)
        for link in re.findall(r'\s(?:href|src)="([^"]*)"', markup):
            links[path if link[:1] in "#?" else path.parent, html.unescape(link)] = path
    ids = functools.cache(lambda path: set(re.findall(r'\sid="([^"]*)"', texts[path])))
    for (_, link), path in links.items():
        address = urlsplit(link)
        assert not address.netloc, f"{path}: {link}"
        assert not address.path.startswith("/"), f"{path}: {link}"
        target = (
            Path(os.path.normpath(path.parent / unquote(address.path))) if address.path else path
        )
        assert target.exists(), f"{path}: {link}"
        assert not address.fragment or unquote(address.fragment) in ids(target), f"{path}: {link}"


def test_no_markup_shows_and_the_glossary_is_kept(texts):
    """Sphinx does not warn when markup that touches a Chinese character is left unparsed."""
    for path, text in texts.items():
        article = text.partition("<article")[2].rpartition("</article>")[0]
        prose = re.sub(r"(?s)<(pre|code|samp|script)\b.*?</\1>|<[^>]*>", "", article)
        markup = re.search(r"(?:`|\*\*|:::|lang::|:py:|:math:|\{doc\}).{0,40}", prose)
        assert not markup, path
        assert [word for word in AVOID if word in prose] == [], path
