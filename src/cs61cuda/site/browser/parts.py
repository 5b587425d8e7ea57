"""Makes the files that a published page downloads to run its cells, from the pinned packages."""

from __future__ import annotations

import hashlib
import io
import json
import shutil
import tarfile
import tempfile
import time
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from fnmatch import fnmatch
from pathlib import Path

import zstandard

from cs61cuda.errors import BackendError
from cs61cuda.site.browser.licences import LLVM, ZSTD, licences
from cs61cuda.site.course import PACKAGE, digest, files_under
from cs61cuda.toolchain.packages import PINS, cache_folder, filling, node_and_npm, package, pins
from cs61cuda.toolchain.process import COMPILER_LIMITS, LOCAL
from cs61cuda.toolchain.wasm.llvm import CLANG, SCRIPTS, TAR, WASI, service_folders

Files = Mapping[str, bytes]

MANIFEST = "manifest.json"
MANIFEST_VERSION = 2

_HERE = Path(__file__).resolve().parent
#: How long the cache keeps parts that newer ones have replaced.
_KEEP_SECONDS = 24 * 3600
_STDLIB = "lib/python314.zip/"
_CACHE = "cache/"
#: What no page can use, by path within a wheel or within LLVM's libraries.
_UNUSED = (
    *("*/tests/*", "*.pyi", "*.pxd", "*.map", "*.data/*", "*/RECORD", "*/licenses/*", "*/*extension/*"),
    *("numpy/f2py/*", "numpy/_core/include/*", "numpy/*/lib/*.a", "numpy/_core/lib/*", "numpy/*_tests.*"),
    *("numpy/_core/_simd.*", "numpy/random/_examples/*"),
)
#: Pygments has some 300 lexers. IPython and the widgets use a few, which are imported as a page starts.
_ONLY_IF_IMPORTED = ("pygments/lexers/*",)
#: A memory section whose maximum is 4 GB, and the same with 1 GB: a compilation that runs away then fails.
_MEMORY, _LIMITED_MEMORY = bytes.fromhex("050701019602808004"), bytes.fromhex("050701019602808001")


def _tree(folder: Path, prefix: str = "") -> dict[str, bytes]:
    return {prefix + path.relative_to(folder).as_posix(): path.read_bytes() for path in files_under(folder)}


def _matches(name: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatch(name, pattern) for pattern in patterns)


def _tar(files: Files) -> bytes:
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w", format=tarfile.PAX_FORMAT) as tar:
        for name, content in sorted(files.items()):
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            tar.addfile(entry, io.BytesIO(content))
    return archive.getvalue()


def _zip(files: Files) -> bytes:
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as zipped:
        for name, content in sorted(files.items()):
            zipped.writestr(zipfile.ZipInfo(name), content)
    return archive.getvalue()


def _compressed(content: bytes) -> bytes:
    """As js/unpacked.js reads it: the content's length, then the content under Zstandard."""
    # The highest levels save another twentieth, and take three times as long.
    compressor = zstandard.ZstdCompressor(level=16, threads=-1, write_checksum=True)
    return len(content).to_bytes(4, "little") + compressor.compress(content)


def _write_all(folder: Path, files: Files) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def _our_files() -> dict[str, bytes]:
    """The package, less what builds and serves the book."""
    files = _tree(PACKAGE, "cs61cuda/")
    in_page = (
        "cs61cuda/site/__init__.py",
        "cs61cuda/site/browser/__init__.py",
        "cs61cuda/site/browser/kernel.py",
    )
    left_out = ("cs61cuda/site/", "cs61cuda/course/")
    return {name: files[name] for name in files if name in in_page or not name.startswith(left_out)}


def _wheel_files() -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    for name in pins("wheels").keys() - {LLVM}:
        files |= _tree(package("wheels", name))
    return {name: content for name, content in files.items() if not _matches(name, _UNUSED)}


def _precompile(program: str, files: Files, *, may_fail: bool = False) -> dict[str, bytes]:
    """Runs one of our programs in Pyodide. Gives the .pyc files and cache entries that it made, by path."""
    with tempfile.TemporaryDirectory(prefix="cs61cuda-") as scratch:
        folder = Path(scratch).resolve()
        _write_all(folder / "packages", files)
        (folder / "compiled").mkdir()
        command = [*node_and_npm()[0], str(_HERE / "js" / "precompile.js"), str(_HERE / program)]
        command += [str(package("npm", "pyodide")), str(folder)]
        command += [str(SCRIPTS / "node-service.js"), *service_folders()]
        done = LOCAL.run(command, folder, COMPILER_LIMITS)
        if done.returncode and not may_fail:
            raise BackendError(f"The course does not start in Pyodide:\n{done.log[-3000:]}")
        return _tree(folder / "compiled") | _tree(folder / "packages" / _CACHE, _CACHE)


def _compiled_in_place(files: Files, compiled: Files, prefix: str) -> dict[str, bytes]:
    """Each source that has a .pyc gives way to it."""
    result = {}
    for name, content in files.items():
        if name.endswith(".py") and f"{prefix}{name}c" in compiled:
            result[f"{name}c"] = compiled[f"{prefix}{name}c"]
        elif not _matches(name, _ONLY_IF_IMPORTED):
            result[name] = content
    return result


def _python_parts() -> Iterator[tuple[str, bytes]]:
    ours, wheels = _our_files(), _wheel_files()
    compiled = _precompile("precompile.py", {**wheels, **ours})
    with zipfile.ZipFile(package("npm", "pyodide") / "python_stdlib.zip") as zipped:
        stdlib = {name: zipped.read(name) for name in zipped.namelist()}
    yield "stdlib", _zip(_compiled_in_place(stdlib, compiled, _STDLIB))
    yield "packages", _tar(_compiled_in_place(wheels, compiled, "packages/"))
    cache = {name: content for name, content in compiled.items() if name.startswith(_CACHE)}
    yield "course", _tar(_compiled_in_place(ours, compiled, "packages/") | cache)


def _cells_of_cpp_chapters(chapters: Iterable[Path]) -> list[str]:
    import jupytext

    cells = []
    for chapter in chapters:
        text = chapter.read_text(encoding="utf-8-sig")
        if "%%cpp" in text:
            notebook = jupytext.reads(text, fmt="md:myst")
            sources = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
            if any(source.lstrip().startswith("%%cpp") for source in sources):
                cells += sources
    return cells


def _program_parts(cells: list[str]) -> Iterator[tuple[str, bytes]]:
    """The C++ programs that `cells` build. If one never ends or kills Python, a page compiles the rest."""
    cache: Files = {}
    if cells:
        files = {**_wheel_files(), **_our_files(), "cells.json": json.dumps(cells).encode()}
        cache = _precompile("precompile_cpp.py", files, may_fail=True)
    yield "programs", _tar(cache)


def _fixed_parts() -> Iterator[tuple[str, bytes]]:
    clang, pyodide = package("npm", CLANG) / "gen", package("npm", "pyodide")
    yield "llvm", (clang / "llvm.core.wasm").read_bytes().replace(_MEMORY, _LIMITED_MEMORY, 1)
    yield "libraries", (clang / "llvm-resources.tar").read_bytes()
    yield "python", (pyodide / "pyodide.asm.wasm").read_bytes()
    yield "script", (pyodide / "pyodide.asm.mjs").read_bytes()


def _packed(kind: str, state: str, parts: Iterator[tuple[str, bytes]]) -> list[Path]:
    """The parts as compressed files in the cache. They are made again only when `state` changes."""
    folder = cache_folder() / f"{kind}-{state}"
    if not folder.is_dir():
        for old in cache_folder().glob(f"{kind}-*"):
            if time.time() - old.stat().st_mtime > _KEEP_SECONDS:
                shutil.rmtree(old, ignore_errors=True)
        with filling(folder) as draft:
            for name, content in parts:
                packed = _compressed(content)
                # Not .zst: some hosts would decompress that on the way, and others would not.
                (draft / f"{name}-{hashlib.sha256(packed).hexdigest()[:16]}.bin").write_bytes(packed)
    return sorted(folder.iterdir())


def _scripts() -> dict[str, bytes]:
    """The workers' modules. All end in .js, since not every host knows the type of .mjs."""
    pyodide = package("npm", "pyodide")
    lock = json.loads((pyodide / "pyodide-lock.json").read_bytes())
    scripts = {**_tree(SCRIPTS), **_tree(_HERE / "js"), **_tree(package("npm", WASI) / "dist", "shim/")}
    return {
        **{name: content for name, content in scripts.items() if name.endswith(".js")},
        "tar.js": (package("npm", TAR) / "dist" / "index.mjs").read_bytes(),
        "zstd.js": (package("npm", ZSTD) / "dist" / "zstddec-stream.mjs").read_bytes(),
        "pyodide.js": (pyodide / "pyodide.mjs").read_bytes(),
        # With no packages listed, Pyodide never asks another host for one.
        "pyodide-lock.json": json.dumps({"info": lock["info"], "packages": {}}).encode(),
    }


def write_runtime(course: Path, pages: Iterable[str], folder: Path) -> None:
    """Fills `folder` with the runtime for `pages`, and its manifest. Raises FetchError."""
    scripts = _scripts()
    recipe = digest([PINS, *files_under(_HERE)], _our_files())
    cells = _cells_of_cpp_chapters(course / page for page in pages)
    parts = _packed("fixed", digest([PINS, Path(__file__)]), _fixed_parts())
    parts += _packed("python", recipe, _python_parts())
    parts += _packed("programs", digest([], recipe, cells), _program_parts(cells))

    scripts_folder = f"scripts-{digest([], scripts)}"
    _write_all(folder / scripts_folder, scripts)
    for part in parts:
        shutil.copyfile(part, folder / part.name)
    listings = _compressed(_tar(_tree(course / "kernels", "cs61cuda/course/kernels/")))
    (folder / f"listings-{digest([], listings)}.bin").write_bytes(listings)
    (folder / "LICENSES.txt").write_text(licences(), encoding="utf-8")
    manifest = {
        "version": MANIFEST_VERSION,
        "scripts": scripts_folder,
        "parts": {
            part.name.partition("-")[0]: {"file": part.name, "bytes": part.stat().st_size}
            for part in sorted(folder.glob("*.bin"))
        },
    }
    (folder / MANIFEST).write_text(json.dumps(manifest, indent=1), encoding="utf-8")
