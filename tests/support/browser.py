"""Opens the generated site from disk in headless Chromium."""

import shutil
from contextlib import contextmanager

import pytest

sync_api = pytest.importorskip("playwright.sync_api", reason="needs the dev extra")


@contextmanager
def offline_page():
    """A page with no network. A script error, or a file that fails to load, fails the test."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with sync_api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(offline=True, viewport={"width": 1440, "height": 860})
        problems = []
        page.on("pageerror", problems.append)
        page.on("requestfailed", problems.append)
        yield page
        assert not problems
