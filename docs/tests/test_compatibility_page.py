"""The release picker, the tables by release, and the pages of cases that both lead to."""

import re
import shutil
from fnmatch import fnmatchcase

import pytest
from playwright.sync_api import expect

PAIR = "?from=1.7.2&to=3.3.1"


def pick(page):
    page.goto("en/docs/compatibility.html")
    page.locator("select[name=from]").select_option("1.7.2")
    page.locator("select[name=to]").select_option("3.3.1")


SHOWN = """() => [
    [...document.querySelectorAll("#release-picker select")].map(box => box.value),
    [...new Set([...document.querySelectorAll("[data-side]")].map(name => name.textContent))],
]"""


def assert_pair(shown):
    boxes, listed = shown
    assert boxes == sorted(listed) == ["1.7.2", "3.3.1"]


def test_the_pair_survives_back_reload_and_the_language_switch(page):
    """Playwright turns the back/forward cache off."""
    pick(page)
    assert page.url.endswith(PAIR)
    page.locator("table.by-release td.kind-bug a").first.click()
    page.wait_for_url("**/cases/**")
    page.go_back()
    assert_pair(page.evaluate(SHOWN))
    page.reload()
    assert_pair(page.evaluate(SHOWN))
    page.locator("a.language-switch:visible").click()
    page.wait_for_url("**/zh/**")
    assert_pair(page.evaluate(SHOWN))


def test_the_pair_survives_the_back_forward_cache(browser, base):
    chromium = shutil.which("chromium") or shutil.which("google-chrome")
    options = {"executable_path": chromium, "ignore_default_args": ["--disable-back-forward-cache"]}
    with browser.browser_type.launch(**options) as caching:
        page = caching.new_page(base_url=base)
        pick(page)
        page.evaluate("addEventListener('pageshow', event => window.restored = event.persisted)")
        page.locator("table.by-release td.kind-bug a").first.click()
        page.wait_for_url("**/cases/**")
        # Playwright loses track of a page that comes from the cache; the protocol does not.
        session = page.context.new_cdp_session(page)

        def value_of(code):
            answer = session.send("Runtime.evaluate", {"expression": code, "returnByValue": True})
            return answer["result"].get("value")

        value_of("history.back()")
        for _ in range(200):
            page.wait_for_timeout(100)
            if value_of("location.pathname.endsWith('compatibility.html') && window.restored"):
                break
        assert value_of("window.restored")
        assert_pair(value_of(f"({SHOWN})()"))


def test_the_boxes_follow_the_address(page):
    page.goto("en/docs/compatibility.html?from=1.7&to=unknown")
    assert page.evaluate(SHOWN)[0] == ["1.7.2", "2.0.0"]
    page.locator("select[name=to]").select_option("3.3.1")
    page.locator("table.by-release td a").first.click()
    page.locator("select[name=from]").select_option("2.6.2")
    page.go_back()
    expect(page.locator("select[name=from]")).to_have_value("1.7.2")
    assert_pair(page.evaluate(SHOWN))


def test_a_change_leads_to_both_results_and_back_by_keyboard(page):
    page.goto(f"en/docs/compatibility.html{PAIR}")
    page.locator("details[data-kind=api] summary").click()
    change = page.locator("#release-picker a", has_text="Clipping with equal bounds")
    change.press("Enter")
    page.wait_for_url("**/cases/**")
    expect(page.locator(".releases")).to_have_text(["1.7.2", "3.3.1"])
    expect(page.locator(".result").first).to_contain_text("raised")
    expect(page.locator(".result").last).to_contain_text("grads=[[1, 1")
    for part in page.locator(".call, .result").all():
        expect(part).to_be_in_viewport()
    page.keyboard.press("Enter")  # The link back has the focus.
    expect(change).to_be_focused()
    expect(change).to_be_in_viewport()
    assert_pair(page.evaluate(SHOWN))
    page.keyboard.press("Enter")
    page.wait_for_url("**/cases/**")
    page.go_back()
    expect(change).to_be_focused()
    expect(change).to_be_in_viewport()


# Runs the site's own script on each linked page, without the theme, which would take minutes.
OPENED = """async selector => {
    const read = async address => (await fetch(address)).text();
    const script = await read("../_static/cases.js");
    const narrow = new Function("document", "location", "addEventListener", script);
    const sources = {};
    const found = [];
    for (const link of document.querySelectorAll(selector)) {
        sources[link.pathname] ??= Document.parseHTMLUnsafe(await read(link.pathname));
        const opened = sources[link.pathname].cloneNode(true);
        narrow(opened, link, () => {});
        const all = (css, part) => [...opened.querySelectorAll(css)].map(part);
        found.push({
            word: link.textContent,
            address: link.href,
            anchor: link.hash.slice(1),
            ids: all(".recorded", block => block.id),
            apis: all(".recorded", block => block.dataset.apis.split(" ")),
            releases: all(".releases", label => label.textContent),
            differs: all(".result", row => row.matches(".differs")),
        });
    }
    return found;
}"""


@pytest.mark.parametrize(
    ("name", "pattern"),
    [("clip_grad_by_norm", "*ByNorm"), ("fluid_clip", "*.GradientClipBy*")],
)
def test_every_cell_opens_cases_of_its_own_class(page, name, pattern):
    page.goto(f"en/api_reference/{name}.html")
    cells = page.evaluate(OPENED, "table.by-release td:not(:first-child) a")
    assert {"yes", "API"} <= {cell["word"] for cell in cells}
    for cell in cells:
        assert all(any(fnmatchcase(api, pattern) for api in apis) for apis in cell["apis"]), cell
        assert any(cell["differs"]) == (cell["word"] not in ("yes", "not run")), cell
        assert cell["ids"][0] == cell["anchor"], cell


def test_every_change_opens_just_its_two_results(page):
    page.goto(f"en/docs/compatibility.html{PAIR}")
    changes = page.evaluate(OPENED, "#release-picker li > a")
    assert len(changes) > 10
    assert [change for change in changes if change["releases"] != ["1.7.2", "3.3.1"]] == []


def test_a_cell_leads_back_to_its_row(page):
    page.goto("zh/api_reference/clip_grad_by_norm.html")
    row = page.locator("table.by-release tbody tr").nth(8)
    row.locator("a").last.click()
    page.get_by_text("返回表格").click()
    expect(page).to_have_url(re.compile("clip_grad_by_norm"))
    expect(row).to_be_in_viewport()


def test_an_old_address_leads_to_its_clause_and_no_page_is_endless(page, site):
    page.goto("en/docs/cases.html#clause-norm-zero-gradient-1-6-1")
    expect(page.locator("h1")).to_have_text("A zero gradient stays zero")
    longest = max((site.html / "en/docs/cases").iterdir(), key=lambda path: path.stat().st_size)
    page.goto(f"en/docs/cases/{longest.name}")
    assert page.evaluate("document.documentElement.scrollHeight") < 20_000


def test_the_release_picker_lists_silent_changes_first(page):
    page.goto("en/docs/compatibility.html")
    page.locator("select[name=from]").select_option("2.6.2")
    page.locator("select[name=to]").select_option("3.3.1")
    first = page.locator("#release-picker details").first
    expect(first).to_have_attribute("data-kind", "silent")
    expect(first).to_contain_text("formerly left unclipped, now all NaN (changed in 3.0)")
    expect(first).to_contain_text("3.3.1: One NaN makes every gradient NaN.")
    page.locator("select[name=to]").select_option("2.6.2")
    expect(page.locator("#release-picker [aria-live]")).to_have_text("Nothing changes.")


def test_a_cell_leads_to_its_input_and_result_without_javascript(browser, base):
    with browser.new_context(base_url=base, java_script_enabled=False) as context:
        page = context.new_page()
        page.goto("en/docs/compatibility.html")
        row = page.locator("table.by-release tr", has_text="A zero gradient stays zero")
        row.get_by_text("bug").last.click()
        found = page.locator(".recorded:target")
        expect(found.locator(".call")).to_contain_text("GradClipByNorm(1)")
        expect(found.locator(".differs")).to_contain_text("grads=[[nan, nan]]")


def test_the_table_merges_releases_and_fits_the_page(page):
    page.goto("en/docs/compatibility.html")
    table = page.locator("table.by-release")
    assert any(head.startswith("3.0–") for head in table.locator("th").all_inner_texts())
    assert table.evaluate(
        "table => table.parentElement.scrollWidth <= table.parentElement.clientWidth"
    )
    row = table.locator("tr", has_text="The layer is built like")
    assert row.locator("td").all_inner_texts()[1:] == ["–", "bug", "yes", "silent"]
    row = table.locator("tr", has_text="An empty rank takes part")
    assert row.locator("td").all_inner_texts()[1:] == ["–", "not run", "not run"]
    row = table.locator("tr", has_text="The input may be an iterator")
    assert row.locator("td").all_inner_texts()[1:] == ["bug", "bug", "not asked"]
