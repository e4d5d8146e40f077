"""The HTML reports in a real browser."""

import re
import shutil

import pytest

from fqi_verify.auditing.folders import audit_folder
from fqi_verify.checking import Settings
from fqi_verify.report.document import claims_report, course_report

CHROMIUM = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
PHONE = {"width": 390, "height": 844}

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="there is no chromium on PATH")


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    with playwright.sync_playwright() as driver:
        launched = driver.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        yield launched
        launched.close()


@pytest.fixture(scope="module", params=["claims", "lecture", "folder"])
def path(request, tmp_path_factory):
    if request.param == "claims":
        text = claims_report(request.getfixturevalue("notes"), Settings(), "html")
    elif request.param == "folder":
        text = course_report(request.getfixturevalue("folder"), "html")
    else:
        text = course_report(request.getfixturevalue("excerpt_of_the_lecture"), "html")
    file = tmp_path_factory.mktemp("page") / "report.html"
    file.write_text(text, encoding="utf-8")
    return file


@pytest.fixture
def page(browser, path):
    """The report on a phone, unfolded. Any message or request on the way fails the test."""
    opened, events = browser.new_page(viewport=PHONE, offline=True), []
    for kind in ("console", "pageerror", "dialog"):
        opened.on(kind, lambda event: events.append(event))
    opened.on("request", lambda request: request.url.startswith("data:") or events.append(request.url))
    opened.goto(path.as_uri())
    opened.evaluate("document.querySelectorAll('details').forEach(details => details.open = true)")
    opened.evaluate("document.fonts.ready")
    yield opened
    opened.close()
    assert events == [path.as_uri()]


def test_the_page_is_typeset_and_fits_a_phone(page):
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    assert page.evaluate("[...document.fonts].map(font => font.status)") == ["loaded"]
    formulas = page.locator("math").all_text_contents()
    assert len(formulas) > 20
    assert not re.search(r"[\\^$&]", "".join(formulas))
    text = page.inner_text("body").replace(r"a_b & 50% \input{x}", "")
    text = re.sub(r"It is not .*|.*broken", "", text)  # What cannot be typeset is shown as typed.
    assert not re.search(r"\\[a-zA-Z]|[_^]\{|\$", text)
    assert page.locator("script, merror").count() == 0


def test_a_click_on_the_graph_reaches_its_result(page):
    node = page.locator(".graph a:is(.refuted, .corrected)").first
    name = node.locator("title").text_content().rpartition(":")[0]
    node.click()
    section = page.locator("section:target")
    assert section.locator("code").first.inner_text() == name
    assert abs(section.bounding_box()["y"]) < 2
    dangling = (
        "[...document.querySelectorAll('a')].filter(a => !document.querySelector(a.getAttribute('href')))"
    )
    assert page.evaluate(f"{dangling}.length") == 0


def test_the_page_is_dark_on_a_dark_screen_but_not_in_print(page):
    def brightness(**media):
        page.emulate_media(**media)
        return int(re.findall(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0])

    assert brightness(color_scheme="light") > 200
    assert brightness(color_scheme="dark") < 50
    page.evaluate("document.querySelectorAll('details').forEach(details => details.open = false)")
    folded = "document.querySelector('details dd').checkVisibility()"
    assert not page.evaluate(folded)
    assert brightness(color_scheme="dark", media="print") == 255
    assert page.evaluate(folded)


def test_a_mark_of_the_overview_reaches_a_statement_that_is_folded_away(browser, tmp_path):
    (tmp_path / "a.md").write_text("".join(f"**Lemma {i}.** $x_{{{i}}} \\ge 0$.\n\n" for i in range(400)))
    (tmp_path / "r.html").write_text(course_report(audit_folder(tmp_path), "html"), encoding="utf-8")
    opened = browser.new_page(viewport=PHONE, offline=True)
    opened.goto((tmp_path / "r.html").as_uri())
    assert opened.evaluate("document.documentElement.scrollHeight") < 4 * PHONE["height"]
    opened.get_by_label("Lemma 333: unstated").click()
    assert opened.locator("section:target blockquote").is_visible()
    assert "333" in opened.locator("section:target math").text_content()
    opened.close()
