"""The report in a real browser, from a local file and offline."""

import shutil

import pytest

pytest.importorskip("playwright")

from playwright.sync_api import sync_playwright

from nasnoise_bench.report import Page, Section, page

SCRIPT = "<script>alert(1)</script>"
NAMES = ["=1+1", '"><img src=x onerror=alert(2)>', "{{ 7*7 }}", "网络", r"$\broken{$", SCRIPT]


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def visit(browser):
    """Opens a file, and gives its tab and all that is wrong with it."""
    context = browser.new_context(offline=True)

    def open_file(path, width=1200):
        tab, faults = context.new_page(), []
        tab.set_viewport_size({"width": width, "height": 800})
        tab.on("console", lambda message: faults.append(f"console: {message.text}"))
        tab.on("pageerror", lambda error: faults.append(f"exception: {error}"))
        tab.on("dialog", lambda dialog: (faults.append("dialog"), dialog.dismiss()))
        requests = []
        tab.on("request", lambda request: requests.append(request.url))
        tab.goto(path.as_uri())
        checks = {
            "script": "document.querySelector('script, [onerror]') !== null",
            "broken image": "[...document.images].some(image => !image.naturalWidth)",
            "overflow": "document.body?.scrollWidth > innerWidth",
            "dead link": "[...document.links].some(link => !document.querySelector(link.hash))",
        }
        found = [fault for fault, check in checks.items() if tab.evaluate(check)]
        fetched = [url for url in requests[1:] if not url.startswith("data:")]
        return tab, faults + found + [f"request: {url}" for url in fetched]

    yield open_file
    context.close()


def test_names_stay_text(nasnoise, make_runs, visit, tmp_path):
    source, report = tmp_path / "<b>runs.csv", tmp_path / "report.html"
    make_runs(["W" * 300, *NAMES], noise=0.1).to_csv(source, index=False)
    outcome = nasnoise("report", source, "-o", report, "--label", "<i>$x$", "--plots", tmp_path)
    assert outcome.code == 0, outcome.err
    for width in 1200, 340:
        tab, faults = visit(report, width)
        assert faults == []
    assert tab.inner_text("h1") == "Noise in <b>runs"
    assert f"{SCRIPT} beats {NAMES[-2]}" in tab.inner_text("nav")
    assert tab.locator("img").count() == len(list(tmp_path.glob("*.svg"))) >= 6

    tab, faults = visit(tmp_path / "pair.svg")
    assert faults == []
    assert {f"A: {SCRIPT}", f"B: {NAMES[-2]}", "<i>$x$"} <= set(
        tab.locator("text").all_text_contents()
    )
    tab, faults = visit(tmp_path / "scores.svg")
    assert faults == []
    assert {"=1+1", "{{ 7*7 }}", "网络"} <= set(tab.locator("text").all_text_contents())


def test_a_long_name_breaks_before_a_hyperparameter_and_stays_text(visit, tmp_path):
    parts = ["<b>net", *(f"+{letter * 20}=0.5" for letter in "wxyz")]
    Page("Title", [Section("Question", "".join(parts))]).save(tmp_path / "page.html")
    tab, faults = visit(tmp_path / "page.html", 400)
    assert faults == [] and tab.inner_text(".finding") == "".join(parts)
    lines_of_each_part = """finding => [...finding.childNodes].filter(n => n.data).map(text => {
        const range = document.createRange();
        range.selectNode(text);
        return range.getClientRects().length;
    })"""
    assert tab.eval_on_selector(".finding", lines_of_each_part) == [1] * len(parts)


def test_a_table_has_two_columns_wide_and_one_narrow(nasnoise, table, visit, tmp_path):
    assert nasnoise("report", table, "-o", tmp_path / "report.html").code == 0
    for width, columns in (1200, 2), (340, 1):
        tab, faults = visit(tmp_path / "report.html", width)
        assert faults == []
        assert (
            len({figure.bounding_box()["x"] for figure in tab.locator("figure").all()}) == columns
        )


def test_the_check_fails_without_escaping(visit, tmp_path, monkeypatch):
    monkeypatch.setattr(page, "_TEMPLATES", page._TEMPLATES.overlay(autoescape=False, cache_size=0))
    Page("Title", [Section("Question", SCRIPT)]).save(tmp_path / "page.html")
    faults = visit(tmp_path / "page.html")[1]
    assert "script" in faults
    # The page's own policy is the second guard: the script is there, but did not run.
    assert any("Content Security Policy" in fault for fault in faults)
    assert "dialog" not in faults


def test_the_check_sees_each_fault(visit, tmp_path):
    (tmp_path / "page.html").write_text(
        f'{SCRIPT}<script>undefined()</script><img src="absent.png"><a href="#absent">link</a>'
        '<div style="width: 2000px">wide</div>'
    )
    kinds = {fault.split(":")[0] for fault in visit(tmp_path / "page.html")[1]}
    assert kinds == {
        "console",
        "exception",
        "dialog",
        "request",
        "script",
        "broken image",
        "overflow",
        "dead link",
    }
