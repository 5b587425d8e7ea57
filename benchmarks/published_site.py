"""Times and weighs the published site's first, cached and later runs, in Chromium over loopback.

    cs61cuda build && python benchmarks/published_site.py [--html _build/html] [--page CHAPTER.md]

Each time runs from pressing Run to the painted picture, with nothing started ahead of it.
"""

import argparse
import os
import shutil
import statistics
import tempfile
import threading
import time
from contextlib import suppress
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import psutil
from playwright.sync_api import BrowserContext, Locator, sync_playwright
from site_speed import EDITS, ROOT, TIME_A_RUN

ROUNDS = 3


class CountingHandler(SimpleHTTPRequestHandler):
    """Compresses nothing, and adds up the bodies that it sends."""

    sent = 0

    def send_header(self, keyword: str, value: str) -> None:
        if keyword == "Content-Length":
            CountingHandler.sent += int(value)
        super().send_header(keyword, value)

    def log_message(self, *_: object) -> None:
        pass


class RendererMemory(threading.Thread):
    """The most resident memory that any renderer has had."""

    peak = 0

    def run(self) -> None:
        while True:
            for child in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    if "--type=renderer" in " ".join(child.cmdline()):
                        self.peak = max(self.peak, child.memory_info().rss)
            time.sleep(0.25)


def first_kernel(context: BrowserContext, address: str) -> Locator:
    page = context.new_page()
    page.goto(address)
    return page.locator('div.cell[data-language="cpp"]', has_text="%%cuda").first


def edit_and_run(cell: Locator, declaration: str = "__device__ int") -> float:
    cell.locator(".cm-content").click()
    cell.page.keyboard.press("ControlOrMeta+End")
    # New code each time, so that no cache can answer.
    cell.page.keyboard.insert_text(f"\n{declaration} edit_{time.time_ns()};")
    return cell.evaluate(TIME_A_RUN)


def report(what: str, milliseconds: list[float]) -> None:
    print(
        f"{what}: median {statistics.median(milliseconds) / 1e3:.2f} s, worst {max(milliseconds) / 1e3:.2f} s"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--html", type=Path, default=ROOT / "_build" / "html")
    parser.add_argument("--page", default="book/vector-add.md", help="the chapter whose first kernel is run")
    args = parser.parse_args()
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(CountingHandler, directory=args.html))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}/{args.page.removesuffix('.md')}.html"
    memory = RendererMemory(daemon=True)
    memory.start()

    cold, cached, edits = [], [], []
    cpp_edit = None
    with sync_playwright() as playwright:
        for rounds_left in reversed(range(ROUNDS)):
            with tempfile.TemporaryDirectory() as profile:
                context = playwright.chromium.launch_persistent_context(
                    profile, executable_path=shutil.which("chromium")
                )
                CountingHandler.sent = 0
                cell = first_kernel(context, address)
                cell.wait_for()
                read = CountingHandler.sent
                cold.append(cell.evaluate(TIME_A_RUN))
                sent = CountingHandler.sent
                cell.page.close()

                cell = first_kernel(context, address)
                cached.append(cell.evaluate(TIME_A_RUN))
                edits += [edit_and_run(cell) for _ in range(EDITS)]
                peak = memory.peak
                cpp = cell.page.locator('div.cell[data-language="cpp"]', has_text="%%cpp")
                # The build compiled these cells as they are, so only an edit starts the compiler on them.
                if not rounds_left and cpp.count():
                    cpp_edit = edit_and_run(cpp.first, "int")
                context.close()

    print(f"{os.cpu_count()} cores")
    print(f"Sent before the first result: {sent / 1e6:.1f} MB, of which the page is {read / 1e6:.1f} MB")
    report("First result, cold", cold)
    report("First result, from the cache", cached)
    report("A later edit", edits)
    print(f"Most memory in a renderer: {peak / 1e6:.0f} MB")
    if cpp_edit:
        print(f"Then a first edit of a %%cpp cell: {cpp_edit / 1e3:.2f} s, and {memory.peak / 1e6:.0f} MB")


if __name__ == "__main__":
    main()
