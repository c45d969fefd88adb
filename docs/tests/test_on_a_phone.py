"""The site in a window 390 pixels wide."""

import pytest
from playwright.sync_api import expect

# Every word that is split over two lines, and everything but code and grids that is cut off.
FAULTS = r"""() => {
    const faults = [];
    const article = document.querySelector("article");
    if (document.documentElement.scrollWidth > innerWidth) faults.push("the page scrolls sideways");
    const exempt = "pre, script, svg, mjx-assistive-mml, select, [data-layout=pinned]";
    for (const part of article.querySelectorAll(".sig, div.math, table, td, p, h1, h2, h3")) {
        const spills = part.scrollWidth > part.clientWidth + 2 && part.clientWidth;
        if ((spills || part.getBoundingClientRect().right > innerWidth) && !part.closest(exempt)) {
            faults.push(`cut off: ${part.textContent.trim().slice(0, 50)}`);
        }
    }
    const texts = document.createTreeWalker(article, NodeFilter.SHOW_TEXT);
    const range = new Range();
    while (texts.nextNode()) {
        const text = texts.currentNode;
        if (text.parentElement.closest("pre, script, svg")) continue;
        for (const word of text.data.matchAll(/(?<![\w-])-*[A-Za-z]{4,}|[A-Za-z]{4,}/g)) {
            range.setStart(text, word.index);
            range.setEnd(text, word.index + word[0].length);
            const tops = [...range.getClientRects()].map(box => box.top);
            if (Math.max(...tops) - Math.min(...tops) > 5) faults.push(`split: ${word[0]}`);
        }
    }
    return faults;
}"""


@pytest.fixture
def phone(page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.emulate_media(color_scheme="dark", reduced_motion="reduce")
    return page


@pytest.mark.parametrize(
    "name",
    [
        "en/docs/index",
        "zh/docs/errors",
        "zh/docs/compatibility",
        "zh/api_reference/sync_batch_norm",
        "en/api_reference/fluid_dygraph_grad_clip",
    ],
)
def test_nothing_is_cut_off_and_no_word_is_split(phone, name):
    phone.goto(f"{name}.html")
    expect(phone.locator("html")).to_have_attribute("data-theme", "dark")
    expect(phone.locator("div.math:not(:has(svg))")).to_have_count(0)
    assert phone.evaluate(FAULTS) == []


def test_a_scrolled_grid_keeps_its_row_and_column_labels(phone):
    phone.goto("en/docs/compatibility.html")
    row = phone.locator("table.by-release tbody tr").nth(40)
    row.locator("td").last.evaluate("cell => cell.scrollIntoView({block: 'center'})")
    expect(row.locator("td").last).to_be_in_viewport(ratio=0.9)
    expect(row.locator("td").first).to_be_in_viewport(ratio=0.9)
    expect(phone.locator("table.by-release th").last).to_be_in_viewport(ratio=0.9)


def test_an_erratum_shows_the_right_claim_with_the_wrong_one(phone):
    phone.goto("en/docs/errata.html")
    row = phone.locator("tbody tr").first
    row.scroll_into_view_if_needed()
    for cell in row.locator("td").all():
        expect(cell).to_be_in_viewport(ratio=0.99)
    label = "cell => getComputedStyle(cell, '::before').content"
    assert row.locator("td").nth(2).evaluate(label) == '"What Paddle does"'


def test_the_drawer_closes_when_a_section_is_chosen(phone):
    phone.goto("en/docs/training.html")
    phone.locator("button.secondary-toggle").click()
    drawer = phone.locator("#pst-secondary-sidebar-modal")
    drawer.get_by_role("link", name="Checkpoints").click()
    expect(drawer).to_be_hidden()
    expect(phone.locator("#checkpoints > h2")).to_be_in_viewport()
