"""The built site in headless Chromium, served on loopback under a path prefix."""

import pytest
from playwright.sync_api import expect


def test_the_way_in_and_the_language_switch(page, base):
    page.goto("index.html")
    page.get_by_text("简体中文").click()
    expect(page.locator("html")).to_have_attribute("lang", "zh-CN")
    page.goto("zh/api_reference/sync_batch_norm.html")
    page.locator("a.language-switch:visible").click()
    expect(page).to_have_url(f"{base}en/api_reference/sync_batch_norm.html")
    expect(page.locator("html")).to_have_attribute("lang", "en")


def test_tabs_stay_in_step_and_have_copy_buttons(page):
    page.goto("en/api_reference/sync_batch_norm.html")
    page.locator("label", has_text="PyTorch reference").first.click()
    expect(page.locator(".sd-tab-content:visible", has_text="paddle_ref")).to_have_count(2)
    expect(page.locator(".sd-tab-content:visible button.copybtn")).to_have_count(4)
    page.locator("a.language-switch:visible").click()
    expect(page.locator(".sd-tab-content:visible", has_text="paddle_ref")).to_have_count(2)


@pytest.mark.parametrize("language", ["en", "zh"])
def test_maths_is_drawn(page, language):
    page.goto(f"{language}/api_reference/sync_batch_norm.html")
    expect(page.locator("div.math mjx-container > svg")).to_have_count(3)
    expect(page.locator("[data-mjx-error]")).to_have_count(0)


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
        found = page.locator(".recorded:has(:target)")
        expect(found).to_contain_text("norm.zero-gradient 1.6.1")
        expect(found).to_contain_text("grads=[[nan, nan]]")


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
    row = table.locator("tr", has_text="The pairs may come from an iterator")
    assert row.locator("td").all_inner_texts()[1:] == ["bug", "bug", "not asked"]


@pytest.mark.parametrize(
    "name", ["docs/index", "docs/errors", "docs/compatibility", "api_reference/sync_batch_norm"]
)
def test_a_dark_phone_does_not_scroll_sideways(page, name):
    page.set_viewport_size({"width": 375, "height": 700})
    page.emulate_media(color_scheme="dark")
    page.goto(f"zh/{name}.html")
    expect(page.locator("html")).to_have_attribute("data-theme", "dark")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
