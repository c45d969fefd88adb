"""The page of each name and each rule.

FLUIDBRIDGE_EVERY_SCRIPT=1 runs all the scripts of those pages, and not only a sample.
"""

import html
import os
import re
from fnmatch import fnmatchcase

import pytest
from playwright.sync_api import expect

from fluidbridge_docs.lookup import names
from paddle_conform import oracles
from paddle_migrate import migrate
from paddle_migrate.catalog import rules
from paddle_migrate.mapping.loader import rows
from proof import differences, forked

LANGUAGES = ("en", "zh")
SAMPLE = ["layers.fc", "layers.reduce_mean", "layers.sequence_pool", "optimizer.Adam"]
SCRIPTED = (
    sorted({row.name for row in rows().values()})
    if os.environ.get("FLUIDBRIDGE_EVERY_SCRIPT")
    else [f"fluid.{name}" for name in SAMPLE]
)
# It prints a script's result as the page does.
PRINT = """
def print(value, *others, write=print, **options):
    import numpy
    if isinstance(value, (list, tuple)):
        return [print(item) for item in value]
    if value is None or isinstance(value, str):
        return write("=>", repr(value))
    array = numpy.array(value)
    numbers = array.astype("bool" if array.dtype == bool else "float64")
    style = dict(separator=", ", threshold=48, formatter={"float_kind": "{:.5g}".format})
    text = " ".join(numpy.array2string(numbers, **style).split())
    write("=>", "{} {}: {}".format(array.dtype, list(array.shape), text))
"""


def source(site, language, page):
    return (site.html / language / f"{page}.html").read_text("utf-8")


def words(markup):
    return html.unescape(re.sub(r"<[^>]*>", "", markup))


def test_every_row_and_every_piece_of_advice_has_a_page(site):
    for spelling, row in rows().items():
        assert row.name in source(site, "zh", names.page_of(spelling)), spelling
    advised = [name.name for name in names.names().values() if name.advice]
    for rule in rules().values():
        for pattern in (p for message in rule.messages.values() for p in message.names):
            covered = (
                fnmatchcase(f"{name}.", f"fluid.{pattern}.*") for name in (*rows(), *advised)
            )
            others = (s for name in advised for s in names.names()[name].spellings)
            assert any(covered) or any(fnmatchcase(s, f"fluid.{pattern}*") for s in others), pattern


def test_no_two_pages_differ_only_in_case(site):
    pages = [path.name.lower() for path in (site.html / "en/migration/names").iterdir()]
    assert len(pages) == len(set(pages))


def test_every_row_says_what_it_did():
    assert [row.name for row in rows().values() if not names.names()[row.name].summary] == []
    assert [
        key
        for key in names.summaries()
        if not names.home_of(f"fluid.{key}") and not names.home_of(key)
    ] == []


def test_a_name_that_is_left_shows_the_message_that_the_tool_gives():
    left = [name for name in names.names().values() if name.advice]
    code = "\n".join(["import paddle.fluid as fluid", *(f"{name.name}()" for name in left)])
    given = {(f.fields.get("name"), f.key) for f in migrate(code, "1.8").findings}
    assert [name.name for name in left if (name.name, name.advice) not in given] == []


@pytest.mark.parametrize("language", LANGUAGES)
def test_messages_name_their_subject_and_listings_their_release(site, language):
    pages = [*map(names.page_of, names.names()), *(f"migration/rules/{rule}" for rule in rules())]
    for page in pages:
        text = source(site, language, page).partition("<article")[2].partition("</article")[0]
        assert not re.search(r'<code class="literal">(…|\{\w+\})</code>', text), page
        captions = re.findall(r'<summary>(.*?)</summary>|"caption-text">(.*?)</span>', text)
        assert len(captions) == text.count("<pre"), page
        for caption in map("".join, captions):
            assert re.search(r"Paddle \d|Inputs|输入", caption), page


@pytest.mark.parametrize("name", SCRIPTED)
def test_a_copied_script_prints_what_the_page_shows(site, name):
    runs = 0
    for example in source(site, "en", names.page_of(name)).split("− for Paddle")[1:]:
        scripts = re.findall(r"(?s)<summary>\w+, for Paddle ([\d.]+)</summary>(.*?)</pre>", example)
        for release, script in scripts:
            if oracles.launcher(release).exists():
                shown = re.search(
                    rf"(?s)Result on Paddle [^<]*{release}.*?<pre>(.*?)</pre>", example
                )
                done = forked.run({"example.py": (PRINT + words(script)).encode()}, release)
                assert done.returncode == 0, done.stderr[-1500:]
                wanted = [line for line in words(shown[1]).splitlines() if "grad(" not in line]
                printed = re.findall("(?m)^=> (.*)", done.stdout)[-len(wanted) :]
                is_random = ": mean " in shown[1]
                assert is_random or differences.same_output(
                    "\n".join(wanted), "\n".join(printed)
                ), (release, wanted, printed)
                runs += 1
    if not runs:
        pytest.skip("no release that it is for is installed")


def test_a_note_stands_only_beside_an_example_that_it_is_true_of(page):
    page.goto("en/migration/names/fluid.layers.pool2d.html")
    expect(page.locator("#now")).to_contain_text("max_pool2d")
    expect(page.locator("#now .tool-message")).to_have_count(0)
    expect(page.locator("#silent .tool-message")).to_contain_text("ceil_mode")
    page.goto("en/migration/names/fluid.layers.swish.html")
    example = page.locator(".highlight-diff:has-text('beta')").locator(
        "xpath=../following-sibling::p[1]"
    )
    expect(example).to_contain_text("fluid.layers.swish ignored beta=")


def test_another_spelling_leads_to_the_page_and_its_helper_in_either_language(page, base):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto("en/migration/names/fluid.optimizer.AdamOptimizer.html")
    expect(page.locator("h1")).to_have_text("fluid.optimizer.Adam")
    page.locator("#now").get_by_role("link", name="AdamOptimizer").click()
    expect(page.locator(":target")).to_contain_text("class AdamOptimizer(")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    other = page.locator("a.language-switch").first.evaluate("link => link.href")
    assert other.startswith(f"{base}zh/migration/names/fluid.optimizer.Adam.html")


def test_the_old_address_of_a_rule_leads_to_its_page(page):
    page.goto("zh/migration/rules.html#parameter-server")
    page.locator(":target a").click()
    page.get_by_role("link", name="fluid.QueueDataset").click()
    expect(page.locator("#now .tool-message")).to_contain_text("fluid.QueueDataset")
