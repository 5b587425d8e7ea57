"""`cs61cuda build`: the static website."""

import argparse
import os
import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from cs61cuda.errors import CourseError
from cs61cuda.site import drawing, listing_sync
from cs61cuda.site.browser.parts import MANIFEST, write_runtime
from cs61cuda.site.course import PACKAGE, choose_pages, digest, files_under, open_course, read_yaml
from cs61cuda.site.left_out import pruned
from cs61cuda.toolchain.packages import FetchError

#: The folder of the site that holds Python and the compiler.
RUNTIME = "runtime"


@dataclass(frozen=True)
class Site:
    """Which pages of which course to build, and where."""

    course: Path
    out: Path
    pages: tuple[str, ...]
    #: True when `pages` were picked by name, so that links to the others lead nowhere.
    draft: bool = False
    folder: str = "html"

    @property
    def html(self) -> Path:
        return self.out / self.folder

    def is_current(self) -> bool:
        """Whether `html` was built from the chapters, kernels and package as they are now."""
        stamp = self.html / ".inputs"
        return stamp.is_file() and stamp.read_text(encoding="utf-8") == self._inputs()

    def _inputs(self) -> str:
        # Assignments are left out: a learner saves them all day, and the live site links to the real ones.
        sources = [self.course / part for part in ("_config.yml", "_toc.yml", "book", "kernels")]
        return digest(files_under(PACKAGE, *sources), self.pages)

    def build(self, *, strict: bool = True, runtime: bool = False) -> None:
        """Replace `html`, or leave it as it was and raise. When `strict`, any warning is a failure.

        With `runtime`, the pages can run their cells with no server.
        """
        from jupyter_book.sphinx import build_sphinx

        inputs = self._inputs()
        self.out.mkdir(parents=True, exist_ok=True)
        # Sphinx always starts afresh: an incremental build forgets warnings and keeps removed pages.
        with tempfile.TemporaryDirectory(prefix=".building-", dir=self.out) as scratch:
            fresh = Path(scratch, "html")
            runtime = runtime and self._add_runtime(fresh / RUNTIME)
            status = build_sphinx(
                self.course,
                fresh,
                noconfig=True,
                path_config=self.course / "_config.yml",
                confoverrides=self._sphinx_settings(Path(scratch), runtime),
                warningiserror=strict,
                keep_going=True,
                quiet=True,
            )
            if isinstance(status, KeyboardInterrupt):
                raise status
            if status != 0:
                raise CourseError("The book did not build: the messages above say why.")
            (fresh / ".inputs").write_text(inputs, encoding="utf-8")
            shutil.rmtree(self.html, ignore_errors=True)
            fresh.rename(self.html)

    def _add_runtime(self, folder: Path) -> bool:
        print("Packing Python and the compiler for the browser. The first time downloads 45 MB.", flush=True)
        try:
            write_runtime(self.course, self.pages, folder)
        except FetchError as error:
            shutil.rmtree(folder, ignore_errors=True)
            print(f"{error}\nSo this site is read-only: its cells will not run. Build it again when online.")
            return False
        return True

    def _sphinx_settings(self, scratch: Path, runtime: bool) -> dict[str, Any]:
        toc = self.course / "_toc.yml"
        settings: dict[str, Any] = {
            "latex_individualpages": False,
            "nb_execution_cache_path": str(self.out / ".jupyter_cache"),
            "cs61cuda_draft": self.draft,
            "cs61cuda_runtime": f"{RUNTIME}/{MANIFEST}" if runtime else "",
        }
        if self.draft:
            first, *others = self.pages
            entries: dict[str, Any] = {"format": "jb-book", "root": first}
            if others:
                entries["chapters"] = [{"file": page} for page in others]
        else:
            # Jupyter Book refuses a part whose every chapter has been taken out.
            entries = pruned(read_yaml(toc), lambda page: False)
        if entries != read_yaml(toc):
            toc = scratch / "_toc.yml"
            toc.write_text(yaml.safe_dump(entries), encoding="utf-8")
        return {**settings, "external_toc_path": toc.as_posix()}


def site_parser(command: str, description: str) -> argparse.ArgumentParser:
    """The arguments that `build` and `serve` share."""
    parser = argparse.ArgumentParser(prog=f"cs61cuda {command}", description=description)
    parser.add_argument(
        "folder",
        metavar="DIR",
        nargs="?",
        type=Path,
        help="the course folder, laid out if need be (default: the one you are in, else ./cs61cuda-course)",
    )
    parser.add_argument("--page", type=Path, action="append", default=[], help="only this page; repeatable")
    parser.add_argument("--out", type=Path, help="build in OUT/html (default: DIR/_build/html)")
    return parser


def chosen_site(args: argparse.Namespace) -> Site:
    # A kernel called python3 in the user's home folder must not stand in for this environment's.
    os.environ.setdefault("JUPYTER_PREFER_ENV_PATH", "1")
    course = open_course(args.folder)
    read_yaml(course / "_config.yml")
    out = args.out or course / "_build" / ("draft" if args.page else "")
    site = Site(course, out.resolve(), tuple(choose_pages(course, args.page)), draft=bool(args.page))
    if args.out and site.html.exists() and not (site.html / ".inputs").exists():
        raise CourseError(
            f"{site.html} was not built by cs61cuda, so it is left alone. Choose another --out."
        )
    return site


def _refresh(site: Site) -> None:
    for page in site.pages:
        path = site.course / page
        before = path.read_text(encoding="utf-8")
        try:
            after = listing_sync.refreshed(before, site.course / "kernels")
        except CourseError as error:
            raise CourseError(f"{page}: {error}") from error
        if after != before:
            path.write_text(after, encoding="utf-8", newline="\n")
            print(f"Refreshed {page}")
    for path, svg in drawing.drawn(site.course):
        if not path.is_file() or path.read_text(encoding="utf-8") != svg:
            path.write_text(svg, encoding="utf-8", newline="\n")
            print(f"Drew {path.relative_to(site.course).as_posix()}")


def _run_only(site: Site) -> None:
    import jupytext

    from cs61cuda.site.execute import code_cells, output_text, problems, run_pages

    notebooks = {page: jupytext.read(site.course / page, fmt="md:myst") for page in site.pages}
    chapters = {page: notebook for page, notebook in notebooks.items() if code_cells(notebook)}
    timeout = read_yaml(site.course / "_config.yml")["execute"]["timeout"]
    failures = []
    for page in run_pages(site.course, chapters, timeout):
        for number, cell in enumerate(code_cells(chapters[page]), 1):
            for output in cell.outputs:
                print(f"--- code cell {number}\n{output_text(output)}")
        failures += [f"{page}: {problem}" for problem in problems(chapters[page])]
    if failures:
        raise CourseError("\n".join(failures))


def _print(site: Site) -> None:
    from cs61cuda.site.pdf import find_chromium, write_pdf

    chromium, target = find_chromium(), site.out / "book.pdf"
    # A site of its own, so that the website stays as it is.
    printed = replace(site, folder=".printing")
    try:
        printed.build()
        print("Printing", flush=True)
        write_pdf(printed.html, site.pages, chromium, target)
    finally:
        shutil.rmtree(printed.html, ignore_errors=True)
    print(f"Wrote {target}")


def main(argv: Sequence[str]) -> int:
    parser = site_parser("build", "Run the chapters and build the static website. Any warning stops it.")
    instead = parser.add_mutually_exclusive_group()
    instead.add_argument("--refresh", action="store_true", help="only bring listings and drawings up to date")
    instead.add_argument("--run-only", action="store_true", help="only run the cells, and print their text")
    instead.add_argument("--read-only", action="store_true", help="leave out what runs cells in a browser")
    instead.add_argument("--pdf", action="store_true", help="print the book to book.pdf, beside html")
    args = parser.parse_args(argv)
    site = chosen_site(args)
    if args.refresh:
        _refresh(site)
    elif args.run_only:
        _run_only(site)
    elif args.pdf:
        _print(site)
    else:
        site.build(runtime=not args.read_only)
        print(f"Built {site.html / 'index.html'}")
    return 0
