"""A small course to experiment on, and servers for the live and the static site."""

import json
import os
import re
import shutil
import subprocess
import sys
import threading
import urllib.request
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from playwright.sync_api import expect

ROOT = Path(__file__).resolve().parents[2]
SUB_PATH = "/a-class/cuda/"


@pytest.fixture(scope="session")
def copy_small_course(tmp_path_factory):
    """Gives a new copy of tests/site/course, under the real book's settings, at each call."""

    def copy():
        course = tmp_path_factory.mktemp("site") / "my coursé"
        shutil.copytree(Path(__file__).parent / "course", course)
        shutil.copy(ROOT / "_config.yml", course)
        return course

    return copy


@pytest.fixture(scope="session")
def cs61cuda():
    """Runs the command, and gives its exit status and all that it printed."""

    def run(*arguments):
        command = [sys.executable, "-m", "cs61cuda", *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, encoding="utf-8")
        return done.returncode, done.stdout + done.stderr

    return run


@dataclass
class Server:
    address: str
    token: str
    printed: str
    process: subprocess.Popen

    def page_url(self, page):
        return f"{self.address}course/{page.removesuffix('.md')}.html?token={self.token}"

    def get(self, path):
        request = urllib.request.Request(
            self.address + path, headers={"Authorization": f"token {self.token}"}
        )
        with urllib.request.urlopen(request) as response:
            return response.read().decode()

    def kernel_ids(self):
        return {kernel["id"] for kernel in json.loads(self.get("api/kernels"))}


@pytest.fixture(scope="session")
def serving(tmp_path_factory):
    """`with serving(*arguments) as server` runs `cs61cuda serve`, apart from the user's Jupyter settings."""

    @contextmanager
    def serve(*arguments, command=(sys.executable, "-m", "cs61cuda", "serve"), cwd=None, config=None, env=()):
        home = tmp_path_factory.mktemp("jupyter")
        (home / "jupyter_server_config.json").write_text(json.dumps(config or {}), encoding="utf-8")
        folders = dict.fromkeys(("JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR"), str(home))
        with subprocess.Popen(
            [*map(str, (*command, *arguments)), "--no-browser", "--port=0"],
            cwd=cwd,
            env={**os.environ, **folders, "CS61CUDA_BACKEND": "sim", **dict(env)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        ) as process:
            try:
                printed = ""
                while not (found := re.search(r"The book: +(\S+/)course/\?token=(\w+)\n", printed)):
                    line = process.stdout.readline()
                    assert line, f"The server ended before it gave an address:\n{printed}"
                    printed += line
                threading.Thread(target=sys.stderr.writelines, args=[process.stdout], daemon=True).start()
                yield Server(*found.groups(), printed, process)
            finally:
                process.terminate()
                process.wait()

    return serve


@dataclass
class Host:
    """A plain web host. It notes each path asked for, and answers 404 to those that hold `missing`."""

    address: str = ""
    requested: list[str] = field(default_factory=list)
    missing: str | None = None

    def page_url(self, page):
        return f"{self.address}{page.removesuffix('.md')}.html"


@pytest.fixture(scope="session")
def hosting():
    """`with hosting(html) as host` serves a folder as a plain web host would, under a sub-path."""

    @contextmanager
    def host(html):
        running = Host()

        class Handler(SimpleHTTPRequestHandler):
            def translate_path(self, path):
                self.directory = str(html)
                running.requested.append(path.removeprefix(SUB_PATH).partition("?")[0])
                inside = path.startswith(SUB_PATH) and not (running.missing and running.missing in path)
                return super().translate_path(path.removeprefix(SUB_PATH) if inside else "/no-such-file")

            def log_message(self, *_):
                pass

        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            running.address = f"http://127.0.0.1:{server.server_port}{SUB_PATH}"
            yield running
            server.shutdown()

    return host


@pytest.fixture(scope="session")
def publishing(cs61cuda, hosting, tmp_path_factory):
    """`with publishing(page) as host` builds a page of the book and the assignments, and hosts them."""

    def publish(page):
        out = tmp_path_factory.mktemp("site")
        status, printed = cs61cuda("build", ROOT, "--page", page, "--out", out)
        assert status == 0, printed
        return hosting(out / "html")

    return publish


class Reader:
    """Someone at a live page."""

    def __init__(self, tab):
        self.tab, self.page = tab, tab.page
        self.wait_until_idle()

    def wait_until_idle(self):
        expect(self.page.locator("html")).to_have_attribute("data-cs-kernel", "idle")

    def cell(self, code):
        """The first cell that holds `code`. It is still found after an edit."""
        found = self.page.locator("div.cell", has=self.page.locator(".cm-content", has_text=code)).first
        return self.page.locator(f"#{found.get_attribute('id')}")

    def write(self, cell, source):
        cell.locator(".cm-content").click()
        self.page.keyboard.press("ControlOrMeta+a")
        self.page.keyboard.insert_text(source)

    def press(self, cell, button):
        cell.get_by_role("button", name=button, exact=True).click()

    def run(self, cell, source=None):
        if source is not None:
            self.write(cell, source)
        self.press(cell, "Run")
        self.wait_until_idle()

    def run_all(self):
        self.press(self.page, "Run all")
        self.wait_until_idle()


@pytest.fixture
def read_live(open_tab):
    """`read_live(site, page)` gives a Reader. Pages are left at the end, which ends their kernels."""
    readers = []

    def read(server, page, **context_options):
        readers.append(Reader(open_tab(server.page_url(page), **context_options)))
        return readers[-1]

    yield read
    for reader in readers:
        if not reader.page.is_closed():
            reader.page.goto("about:blank")
