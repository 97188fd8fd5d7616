"""The page in a real browser."""

import os
import shutil

import pytest
import report_cases as cases
from playwright.sync_api import sync_playwright

QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
PAGES = ["signal", "four_classes", "confounded", "hostile", "compared", "compared_on_several"]


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("chromium is not on PATH")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=program, args=QUIET)
        yield launched
        launched.close()


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a report alone in a folder, offline. Any error or request then fails the test."""
    page, faults = browser.new_page(offline=True), []
    file = tmp_path / "report.html"
    page.on("pageerror", faults.append)
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda r: r.url.startswith(("data:", file.as_uri())) or faults.append(r.url))

    def open_page(name, width=1280):
        file.write_text(cases.html(name), encoding="utf-8")
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(file.as_uri())
        return page

    yield open_page
    page.close()
    assert faults == []


def column(page, number):
    return page.locator(f"#gene-table tbody tr:visible td:nth-child({number})").all_text_contents()


@pytest.mark.parametrize("name", PAGES)
def test_the_page_fits_a_phone_and_shows_every_figure(visit, name):
    page = visit(name, width=360)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    widths = page.evaluate("Array.from(document.images, (image) => image.naturalWidth)")
    assert widths
    assert min(widths) > 0
    links = page.evaluate("Array.from(document.links, (a) => !!document.querySelector(a.hash))")
    assert all(links)


def test_the_first_screen_holds_all_five_answers(visit):
    answers = visit("signal").locator(".answer")
    box = answers.last.bounding_box()
    assert answers.count() == 5
    assert box["y"] + box["height"] < 800


def test_genes_sort_as_numbers_both_ways_and_names_in_natural_order(visit):
    page, ranking = visit("signal"), cases.result("signal").ranking
    by_effect = ranking.sort_values("effect")["gene"].tolist()
    page.get_by_role("button", name="Effect").click()
    assert column(page, 2) == by_effect
    page.get_by_role("button", name="Effect").press("Enter")
    assert column(page, 2) == by_effect[::-1]
    page.get_by_role("button", name="Gene").click()
    assert column(page, 2) == [f"G{number}" for number in range(200)]


def test_search_finds_genes_in_any_letter_case(visit):
    page = visit("signal")
    page.get_by_role("searchbox").fill(" g19")
    assert set(column(page, 2)) == {"G19", *(f"G19{digit}" for digit in range(10))}
    assert page.locator("output").text_content().startswith("11 of the 200")
    page.get_by_role("searchbox").fill("")
    assert len(column(page, 2)) == 200


@pytest.mark.parametrize(
    ("name", "table"), [("hostile", "#gene-table"), ("compared_on_several", "#model-table")]
)
def test_names_like_code_stay_text(visit, name, table):
    page = visit(name)
    assert page.evaluate("window.pwned") is None
    assert page.locator("script").count() == 1
    assert page.locator("img:not(figure img)").count() == 0
    assert set(cases.HOSTILE[:6]) <= set(page.locator(f"{table} td").all_text_contents())


@pytest.mark.parametrize("name", ["signal", "hostile"])
def test_print_keeps_the_whole_signature_within_the_paper(visit, name):
    page = visit(name, width=688)  # A4 less its margins
    page.emulate_media(media="print")
    assert len(column(page, 2)) == len(cases.result(name).genes)
    assert page.evaluate("document.documentElement.scrollWidth") <= 688
