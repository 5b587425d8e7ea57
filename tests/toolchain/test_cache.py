"""The cache of compilations saves time, and never changes a result."""

import os

import pytest

from cs61cuda.errors import CompileError
from cs61cuda.toolchain import cache, clang, nvrtc
from cs61cuda.toolchain.build import compile_cuda

SOURCE = "__global__ void k(int* x) { *x = VALUE; }"


@pytest.fixture
def compilations(tmp_path, monkeypatch):
    """Gains an entry each time that a real compiler runs."""
    monkeypatch.setenv("CS61CUDA_CACHE", str(tmp_path / "cache"))
    calls = []
    for module in (nvrtc, clang):
        monkeypatch.setattr(
            module, "to_ptx", lambda *args, real=module.to_ptx: calls.append(1) or real(*args)
        )
    return calls


def test_the_same_source_and_options_compile_once(compilations):
    first = compile_cuda(SOURCE, ["-DVALUE=61"])
    assert (compile_cuda(SOURCE, ["-DVALUE=61"]).ptx, len(compilations)) == (first.ptx, 2)
    assert "6262" in compile_cuda(SOURCE, ["-DVALUE=6262"]).ptx


def test_a_warning_is_kept_with_its_result(compilations):
    source = "__global__ void k() { int unused; } // größe \ud800"
    first, again = (compile_cuda(source).warnings for _ in range(2))
    assert (first, len(compilations)) == (again, 2)
    assert first


def test_a_failure_is_not_kept(compilations):
    with pytest.raises(CompileError, match="VALUE"):
        compile_cuda(SOURCE)
    assert not list(cache.folder().glob("*"))


def test_a_damaged_entry_is_compiled_again(compilations):
    first = compile_cuda(SOURCE, ["-DVALUE=61"])
    for entry in cache.folder().iterdir():
        entry.write_bytes(entry.read_bytes().replace(b"61", b"62"))
    again = compile_cuda(SOURCE, ["-DVALUE=61"])
    assert ("61" in again.ptx, len(again.ptx), len(compilations)) == (True, len(first.ptx), 4)


def test_a_cache_that_cannot_be_written_is_done_without(compilations):
    cache.folder().write_text("a file where the folder should be", encoding="utf-8")
    assert "6161" in compile_cuda(SOURCE, ["-DVALUE=6161"]).ptx


def test_a_change_to_the_learners_own_header_is_seen(compilations, tmp_path):
    for value in ("6161", "6262"):
        (tmp_path / "mine.h").write_text(f"#define VALUE {value}\n", encoding="utf-8")
        assert value in compile_cuda(f'#include "mine.h"\n{SOURCE}', [f"-I{tmp_path}"]).ptx


def test_the_entries_that_were_used_longest_ago_make_room(compilations, monkeypatch):
    monkeypatch.setattr(cache, "MAX_BYTES", 250)
    cache.folder().mkdir()
    for age, name in enumerate(["a" * 64, "b" * 64, "c" * 64, "notes.txt"]):
        (cache.folder() / name).write_bytes(bytes(100))
        os.utime(cache.folder() / name, (1e9 - age, 1e9 - age))
    cache.store("d" * 64, b"new")
    assert sorted(path.name[0] for path in cache.folder().iterdir()) == ["a", "b", "d", "n"]
