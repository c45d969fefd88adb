"""Search in headless Chromium: what it ranks first, and what a reader then sees."""

import re
import tomllib
from pathlib import Path
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

DOCS = Path(__file__).parents[1]
QUERIES = tomllib.loads((DOCS / "tests" / "search_queries.toml").read_text("utf-8"))
TRACEBACK = """\
Traceback (most recent call last):
  File "/home/me/net/train.py", line 30, in <module>
    opt.minimize(fluid.layers.mean(loss), grad_clip=clip)
TypeError: minimize() got an unexpected keyword argument 'grad_clip'"""
FIRST_THREE = """queries => {
    const rank = makeRanking(SEARCH_DATA);
    return queries.map((query) => rank(query).found.slice(0, 3).map((entry) => entry.address));
}"""


@pytest.mark.parametrize("language", ["en", "zh"])
def test_the_answer_is_among_the_first_three_results(page, language):
    page.goto(f"{language}/search.html")
    wanted = QUERIES[language]
    found = dict(zip(wanted, page.evaluate(FIRST_THREE, list(wanted)), strict=True))
    missed = {q: top for q, top in found.items() if not re.search(wanted[q], " ".join(top))}
    assert missed == {}


@pytest.mark.parametrize("language", ["en", "zh"])
def test_every_result_has_an_address_that_exists(site, page, language):
    page.goto(f"{language}/search.html")
    anchors = {}
    for address in page.evaluate("SEARCH_DATA.entries.map((entry) => entry.address)"):
        name, _, anchor = address.partition("#")
        anchors.setdefault(name, set()).update([anchor] if anchor else [])
    for name, wanted in anchors.items():
        text = (site.html / language / name).read_text("utf-8")
        assert [anchor for anchor in wanted if f'id="{anchor}"' not in text] == [], name


def test_a_traceback_in_the_search_box_opens_at_its_error(page):
    page.goto("zh/migration/names/fluid.layers.fc.html")
    page.keyboard.press("Control+k")
    page.locator("dialog input[name=q]").fill(" ".join(TRACEBACK.splitlines()) + " 怎么解决")
    page.keyboard.press("Enter")
    page.locator("#search-results a").first.click()
    expect(page.locator("h3", has_text="argument 'grad_clip'")).to_be_in_viewport()


def test_search_works_in_a_copy_that_is_opened_as_a_file(browser, site):
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.goto(f"{(site.html / 'zh' / 'search.html').as_uri()}?q=AdamOptimizer")
        expect(page.locator("#search-results a").first).to_have_text("fluid.optimizer.Adam")
        page.locator("main input[name=q]").fill("sequence_pool")
        page.keyboard.press("Enter")
        page.locator("#search-results a").first.click()
        expect(page.locator("h1")).to_have_text("fluid.layers.sequence_pool")


def test_the_query_survives_back_and_the_language_switch(page):
    page.goto("en/search.html?q=py_reader")
    first, box = page.locator("#search-results a").first, page.locator("main input[name=q]")
    box.fill("zero-dim")
    page.keyboard.press("Enter")
    expect(first).to_contain_text("zero-dim")
    page.go_back()
    expect(first).to_have_text("fluid.layers.py_reader")
    page.locator("a.language-switch:visible").click()
    expect(page.locator("h1")).to_have_text("搜索")
    expect(box).to_have_value("py_reader")
    shown = page.locator("#search-results li").count()
    page.get_by_role("button", name="更多结果").click()
    expect(page.locator("#search-results a").nth(shown)).to_be_focused()


def test_no_result_suggests_where_to_go_and_a_query_stays_text(page):
    page.goto("en/search.html?q=" + quote("<zzqq onzzqq=zzqq()>[\\*"))
    expect(page.locator("#search-status")).to_contain_text("Nothing matches")
    expect(page.locator("main input[name=q]")).to_have_value("<zzqq onzzqq=zzqq()>[\\*")
    expect(page.locator("zzqq")).to_have_count(0)
    page.get_by_role("link", name="My script raises an error").click()
    expect(page).to_have_url(re.compile("docs/errors.html"))


def test_no_phrase_is_in_two_lines_of_synonyms():
    lines = tomllib.loads((DOCS / "search_words.toml").read_text("utf-8"))["synonyms"]
    phrases = [phrase for line in lines for phrase in line.split(", ")]
    assert [p for p in phrases if phrases.count(p) > 1 or p != p.lower()] == []
