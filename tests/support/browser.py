"""Opens the generated site from disk in headless Chromium."""

import shutil
from contextlib import contextmanager

import pytest

sync_api = pytest.importorskip("playwright.sync_api", reason="needs the dev extra")

WIDE, TABLET, PHONE = (1440, 860), (1100, 800), (390, 780)


@contextmanager
def offline_page():
    """A page with no network. A script error, or a file that fails to load, fails the test."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with sync_api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        page = browser.new_page(offline=True, permissions=["clipboard-read", "clipboard-write"])
        problems = []
        page.on("pageerror", problems.append)
        page.on("requestfailed", problems.append)
        yield page
        assert not problems


class Site:
    """The site in a folder, as its user handles it."""

    def __init__(self, page, folder):
        self.page, self._index = page, (folder / "index.html").as_uri()

    def load(self, place=""):
        self.page.goto("about:blank")
        self.page.goto(self._index + place)
        return self.drawn()

    def drawn(self):
        """The page, once it has read whatever its view needs."""
        self.page.wait_for_selector("main:not([aria-busy])")
        return self.page

    def visit(self, place="", size=WIDE):
        """As `load`, but by way of the history, and with every family read, so nothing waits."""
        if self.page.viewport_size != (wanted := {"width": size[0], "height": size[1]}):
            self.page.set_viewport_size(wanted)
        if not self.page.url.startswith(self._index):
            self.load()
        self.page.evaluate(
            """async url => {
                await Promise.all(catalog.families.map(readDetails));
                history.pushState(null, "", url);
                dispatchEvent(new Event("popstate"));
            }""",
            self._index + place,
        )
        return self.page

    def search(self, text):
        self.page.fill("[name=q]", text)
        self.drawn()
        return self.listed

    @property
    def place(self):
        return self.page.evaluate("location.search + location.hash")

    @property
    def listed(self):
        return self.page.locator("#rows .name code").all_inner_texts()

    @property
    def count(self):
        return int(self.page.inner_text("#count").split()[0].replace(",", ""))

    @property
    def opened(self):
        """The heading of the page that is open, if one is."""
        return "".join(self.page.locator("#page h2:visible").all_inner_texts())
