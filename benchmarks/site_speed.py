"""Times loading the site from disk, typing some searches and opening pages, in headless Chromium.

python benchmarks/site_speed.py [FOLDER]

FOLDER is generated/docs unless given. A wall time ends when the next frame has been drawn. A CPU
time is that of the page's main thread, so a busy machine changes it less.
"""

import shutil
import statistics
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from playwright.sync_api import Browser, Page, sync_playwright

from catalog_gen.cli.output import show_table

LOADS = 5
LINK = "?q=load&target=H100#ld.acquire.gpu.global.u32"
QUESTIONS = [
    "shuffle",
    "tensor core int8",
    "f32 to f16",
    "nvfp4",
    "tma load",
    "ld.global.acquire.gpu.u32",
    "cvt.rn.satfinite.e4m3x2.f32 %0, %2, %1;",
    "wgmma.mma_async.sync",
    "*?*?*?*?z",
    "no such thing",
]
# Each gives the milliseconds from a start, the page's own or a key's, until the frame that has the
# whole answer. The page is busy while it reads a family's file.
DRAWN = """async start => {
    do await new Promise(requestAnimationFrame); while (document.querySelector("[aria-busy]"));
    await new Promise(done => setTimeout(done));
    return performance.now() - start;
}"""
WATCH = f"""
    addEventListener("load", () => window.drawn = ({DRAWN})(0));
    addEventListener("keydown", key => window.drawn = ({DRAWN})(key.timeStamp), true);
"""
Times = tuple[float, float]


def timed_page(browser: Browser) -> tuple[Page, Callable[[Callable[[], object]], Times]]:
    """A page with nothing cached, and a function that gives an action's wall and CPU time."""
    page = browser.new_page(offline=True, viewport={"width": 1440, "height": 860})
    page.add_init_script(WATCH)
    session = page.context.new_cdp_session(page)
    session.send("Performance.enable", {"timeDomain": "threadTicks"})

    def cpu() -> float:
        metrics = session.send("Performance.getMetrics")["metrics"]
        return 1000 * next(each["value"] for each in metrics if each["name"] == "TaskDuration")

    def timed(action: Callable[[], object]) -> Times:
        before = cpu()
        action()
        return page.evaluate("window.drawn"), cpu() - before

    return page, timed


def row(title: str, times: list[Times]) -> list[str]:
    def figures(column: tuple[float, ...]) -> list[float]:
        return [statistics.median(column), sorted(column)[len(column) * 95 // 100], max(column)]

    columns = zip(*times, strict=True)
    return [title, str(len(times)), *(f"{n:.0f}" for each in columns for n in figures(each))]


def main() -> None:
    folder = Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parents[1] / "generated/docs"
    index = (folder.resolve() / "index.html").as_uri()
    loads: dict[str, list[Times]] = {LINK: [], "": []}
    keys, pages = [], []
    with sync_playwright() as playwright:
        # With no GPU, Chromium would otherwise emulate one.
        chromium = shutil.which("chromium")
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
        for place in [*loads] * LOADS:
            for context in browser.contexts:
                context.close()
            page, timed = timed_page(browser)
            page.wait_for_timeout(2000)  # A user's browser has finished starting.
            loads[place].append(timed(partial(page.goto, index + place)))
            page.wait_for_timeout(500)  # The time that it takes to start typing.
        print(page.inner_text("#count"))
        for question in QUESTIONS:
            page.fill("[name=q]", "")
            page.wait_for_timeout(100)
            for n, key in enumerate(question, start=1):
                keys.append((timed(partial(page.keyboard.press, key)), question[:n]))
            if page.locator("#rows a").count():
                pages.append(timed(partial(page.keyboard.press, "Enter")))
                page.keyboard.press("Escape")
    heading = ["Milliseconds", "Runs", "Wall median", "95%", "Worst", "CPU median", "95%", "Worst"]
    rows = {
        "Load": loads[""],
        "Load a link to a page": loads[LINK],
        "Keystroke": [times for times, _ in keys],
        "Open the first result": pages,
    }
    show_table([heading, *(row(title, times) for title, times in rows.items())])
    print("The most CPU:", ", ".join(repr(q) for _, q in sorted(keys, key=lambda k: -k[0][1])[:5]))


if __name__ == "__main__":
    main()
