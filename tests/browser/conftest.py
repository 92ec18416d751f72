"""Opens reports in headless Chromium. `./dev test-browser` runs these tests."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def rules():
    return os.getenv("TRAINRULES_BIN", str(ROOT / "build/bin/rules"))


@pytest.fixture(scope="session")
def browser():
    program = os.getenv("CHROMIUM") or shutil.which("chromium")
    assert program, "install chromium, or name one in CHROMIUM"
    with sync_playwright() as playwright:
        # No name resolves, so neither the page nor the browser itself can reach another host.
        flags = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-gpu"]
        yield playwright.chromium.launch(executable_path=program, args=flags)


@pytest.fixture
def visit(browser):
    """Opens an address. Any message, dialog or request for another address fails the test."""
    faults = []
    pages = []

    def open_page(url, **options):
        page = browser.new_page(**{"viewport": {"width": 1200, "height": 900}, **options})
        pages.append(page)
        page.on("console", lambda message: faults.append(f"console: {message.text}"))
        page.on("pageerror", lambda error: faults.append(f"error: {error.stack}"))
        page.on("dialog", lambda dialog: (faults.append("a dialog"), dialog.dismiss()))
        page.on("request", lambda one: one.url == url or faults.append(f"request: {one.url}"))
        page.goto(url)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


@pytest.fixture
def report(rules, visit, tmp_path):
    """Runs a command with --html in the project's root, and opens the page."""

    def make(*words, **options):
        path = tmp_path / "report.html"
        done = subprocess.run([rules, *words, "--html", path], cwd=ROOT, capture_output=True)
        assert done.returncode in (0, 1, 3), done.stderr
        return visit(path.as_uri(), **options)

    return make
