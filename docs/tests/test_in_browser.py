"""The built site in headless Chromium, served on loopback under a path prefix."""

import re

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


def sections(path):
    return re.findall(r'<section[^>]* id="([^"]*)"', path.read_text("utf-8"))


def test_sections_have_the_same_ids_in_both_languages(site):
    for english in (site.html / "en").rglob("*.html"):
        chinese = site.html / "zh" / english.relative_to(site.html / "en")
        assert sections(english) == sections(chinese), english
    assert "formula" in sections(site.html / "zh/api_reference/sync_batch_norm.html")


def test_the_language_switch_keeps_the_section_and_the_query(page, base):
    switch = page.locator("a.language-switch:visible")
    page.goto("en/api_reference/clip_grad_by_norm.html#errors")
    switch.click()
    expect(page).to_have_url(f"{base}zh/api_reference/clip_grad_by_norm.html#errors")
    expect(page.locator("#errors > h2")).to_be_in_viewport()
    page.wait_for_load_state()
    page.locator("#signature-by-release").evaluate("e => e.scrollIntoView({behavior: 'instant'})")
    switch.click()
    expect(page).to_have_url(f"{base}en/api_reference/clip_grad_by_norm.html#signature-by-release")
    page.goto("en/search.html?q=set_gradient_clip")
    switch.click()
    expect(page).to_have_url(f"{base}zh/search.html?q=set_gradient_clip")


CONTROLS = """() => [...document.querySelectorAll("[placeholder], [aria-label], [title], button")]
    .flatMap(e => [e.placeholder, e.ariaLabel, e.title, e.matches("button") && e.innerText])"""


def test_the_controls_of_a_chinese_page_are_chinese(page):
    page.goto("zh/docs/training.html")
    labels = {label.strip() for label in page.evaluate(CONTROLS) if label}
    assert "颜色模式" in labels
    words = re.compile(r"[A-Z][a-z]+( [A-Za-z.]+)*")
    assert {label for label in labels if words.fullmatch(label)} == set()


def test_cards_show_the_keyboards_focus(page):
    for name, card in (("index", ".sd-card"), ("gallery/index", ".sphx-glr-thumbcontainer")):
        page.goto(f"en/docs/{name}.html")
        first = page.locator(card).first
        expect(first).to_have_css("outline-style", "none")
        page.keyboard.press("Tab")
        first.locator("a").last.focus()
        expect(first).to_have_css("outline-style", "solid")


def test_a_copy_button_shows_and_keeps_the_focus(page):
    page.goto("en/docs/training.html")
    button = page.locator("button.copybtn:visible").first
    page.keyboard.press("Tab")
    button.focus()
    expect(button).to_have_css("opacity", "1")
    page.keyboard.press("Enter")
    expect(button).to_have_attribute("data-tooltip", "Copied!")
    expect(button).to_be_focused()


def test_a_headline_signature_names_its_releases(page):
    page.goto("en/api_reference/clip_grad_by_global_norm.html")
    expect(page.locator(".sig .signature-release")).to_contain_text("in Paddle 2.0 to 2.2")
    page.get_by_text("other releases differ").click()
    expect(page.locator("table.signatures")).to_be_in_viewport()
