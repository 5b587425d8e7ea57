"""Fixtures that drive the Chromium found on PATH.

Playwright is imported only where it is used, so that the GPU tests run on a machine without it.
"""

import shutil
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import pytest

from cs61cuda import cuda
from cs61cuda.toolchain.tools import find_nvcc

CHROMIUM_NAMES = ("chromium", "chromium-browser", "google-chrome", "chrome")
#: Only a failing test waits this long, so it is generous enough for a busy machine.
PATIENCE_MS = 90_000
#: Preloading resolves a style sheet's imports against the wrong folder, and so causes 404s of its own.
AXE_OPTIONS = {"resultTypes": ["violations"], "preload": False}
#: A fold fades in, and text that is measured on the way has too little contrast.
FINISH_ANIMATIONS = """async () => {
  for (const _ of [1, 2]) await new Promise(requestAnimationFrame);
  for (const each of document.getAnimations())
    if (each.effect.getComputedTiming().endTime < Infinity) each.finish();
}"""


@dataclass
class Tab:
    """A browser page, with the console errors, failed requests and outside requests that it caused."""

    page: Any
    problems: list[str] = field(default_factory=list)

    def watch(self):
        self.page.on("console", self._note_message)
        self.page.on("pageerror", lambda error: self.problems.append(f"uncaught: {error}"))
        self.page.context.route(_is_outside, self._refuse)

    def accessibility_findings(self):
        """What axe-core rates serious or critical on the page, once it is at rest."""
        from axe_playwright_python.sync_playwright import Axe

        self.page.evaluate(FINISH_ANIMATIONS)
        violations = Axe().run(self.page, options=AXE_OPTIONS).response["violations"]
        return [
            f"{violation['id']}: {node['target']}: {node['failureSummary']}"
            for violation in violations
            if violation["impact"] in ("serious", "critical")
            for node in violation["nodes"]
        ]

    def _note_message(self, message):
        if message.type == "error":
            self.problems.append(f"console: {message.text} ({message.location['url']})")

    def _refuse(self, route):
        self.problems.append(f"outside request: {route.request.url}")
        route.abort()


def _is_outside(url):
    parts = urlsplit(url)
    return parts.scheme in ("http", "https") and parts.hostname != "127.0.0.1"


@pytest.fixture(scope="module")
def browser():
    """One Chromium a module: Playwright holds an event loop open, which other tests must not inherit."""
    from playwright.sync_api import expect, sync_playwright

    path = next(filter(None, map(shutil.which, CHROMIUM_NAMES)), None)
    if path is None:
        pytest.fail("The browser tests need Chromium on PATH. On Debian: apt-get install chromium")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])
        yield chromium
        chromium.close()


@pytest.fixture
def open_tab(browser):
    """`open_tab(url=None, **context_options)` gives a Tab with cookies and storage of its own."""
    contexts = []

    def open_(url=None, **context_options):
        context = browser.new_context(**{"viewport": {"width": 1360, "height": 900}, **context_options})
        context.set_default_timeout(PATIENCE_MS)
        contexts.append(context)
        tab = Tab(context.new_page())
        tab.watch()
        if url:
            tab.page.goto(url)
        return tab

    yield open_
    for context in contexts:
        context.close()


@pytest.fixture(scope="module")
def real_nvcc(tmp_path_factory):
    """The toolkit's, or else the one in NVIDIA's wheels."""
    with pytest.MonkeyPatch.context() as patch:
        if not find_nvcc():
            folder = tmp_path_factory.mktemp("nvcc")
            parts = ("cuda-nvcc", "cuda-crt", "cuda-runtime", "cuda-cccl", "nvvm")
            install = [sys.executable, "-m", "uv", "pip", "install", "--quiet", "--target", folder]
            subprocess.run([*install, *(f"nvidia-{part}==13.0.*" for part in parts)], check=True)
            patch.setenv("CUDA_HOME", str(folder / "nvidia" / "cu13"))
        yield


@pytest.fixture
def tiled_matmul():
    """A kernel for blocks of 4 x 4 threads. Each edit is a text in it, and what replaces that."""

    path = Path(__file__).parent / "sim" / "matmul_tiled.cu"
    if not path.exists():
        pytest.skip("the students' copy leaves out this kernel, which is close to an answer")

    def tiled_matmul(*edits):
        source = path.read_text(encoding="utf-8")
        for old, new in edits:
            assert old in source
            source = source.replace(old, new)
        return cuda.SourceModule(source).get_function("tiled")

    return tiled_matmul
