"""Pictures and reports as Chromium and Graphviz see them."""

import json
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

OFFLINE = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
LAYOUT_FAULTS = (Path(__file__).parent / "layout_faults.js").read_text()
# The usual font, the usual fallback on Linux, and two that are broad in other letters.
FONTS = ["Liberation Sans", "DejaVu Sans", "DejaVu Sans Mono", "DejaVu Serif"]
USE_FONT = """(font) => document.querySelectorAll("*").forEach((element) => {
    element.style.fontFamily = `"${font}"`;
})"""


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "these checks need chromium on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@contextmanager
def opened(browser, path):
    """A page that must log nothing, open no dialog and ask for no other file."""
    page = browser.new_page()
    events = []
    for kind in ["console", "pageerror", "dialog"]:
        page.on(kind, lambda event: events.append(event))
    page.on("request", lambda request: events.append(request.url))
    page.goto(path.as_uri())
    assert page.locator("script, img, parsererror").count() == 0
    yield page
    assert events == [path.as_uri()]
    page.close()


def layout_faults(page):
    """What goes wrong with each font in place of the page's own."""
    faults = []
    for font in FONTS:
        page.evaluate(USE_FONT, font)
        faults += [f"{font}: {fault}" for fault in page.evaluate(LAYOUT_FAULTS)]
    return faults


def test_the_fonts_are_installed():
    listed = subprocess.run(["fc-list", ":", "family"], capture_output=True, text=True, check=True)
    assert set(FONTS) <= set(listed.stdout.splitlines())


@pytest.mark.parametrize("depth", ["2", "7"])
def test_nothing_in_a_picture_overlaps_or_is_cut_off(browser, folder, name, depth):
    folder.run("show", f"{name}.json", "--max-depth", depth, "-o", "tree.svg")
    with opened(browser, folder.path / "tree.svg") as page:
        assert page.locator(".node").count() >= 3
        assert layout_faults(page) == []


def test_a_report_unfolds_and_fits_wide_and_narrow(browser, folder, name):
    folder.run("report", f"{name}.json", f"{name}.csv", "--tree", "0", "-o", "report.html")
    with opened(browser, folder.path / "report.html") as page:
        folded = page.locator("details:not([open]):visible").first.element_handle()
        child = folded.query_selector(":scope > :not(summary)")
        assert not child.is_visible()
        folded.query_selector("summary").click()
        assert child.is_visible()

        expect(page.locator("figure svg").first).to_be_visible()
        for width in [1280, 360]:
            page.set_viewport_size({"width": width, "height": 800})
            assert layout_faults(page) == []
            assert page.evaluate("document.documentElement.scrollWidth") <= width


def drawn_by_graphviz(folder, name):
    dot = folder.run("show", f"{name}.json", "--format", "dot", "--max-depth", "4")
    result = subprocess.run(
        ["dot", "-Tjson"], input=dot, capture_output=True, text=True, check=True
    )
    assert result.stderr == ""
    return json.loads(result.stdout)["objects"]


def test_graphviz_draws_one_box_for_each_line_of_the_text(folder, name):
    lines = folder.run("show", f"{name}.json", "--max-depth", "4").splitlines()
    assert len(drawn_by_graphviz(folder, name)) == len(lines) - 1


def test_graphviz_draws_names_as_they_are(folder):
    nodes = drawn_by_graphviz(folder, "hostile")
    text = "\n".join(step.get("text", "") for node in nodes for step in node["_ldraw_"])
    assert "&amp; \\N \\" in text
    assert '"]; evil [label="\\u{1b}[31m' in text
