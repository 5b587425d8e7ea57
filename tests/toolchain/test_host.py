"""Host C++ runs in a child process, where nothing it does can hurt the caller."""

import numpy as np
import pytest

from cs61cuda.errors import BackendError, CompileError, KernelFault, LaunchError
from cs61cuda.toolchain.host.build import cxx_name
from cs61cuda.toolchain.host.program import HostModule
from cs61cuda.toolchain.source_text import find_functions

SCALE = """\
#include <assert.h>
#include <stdio.h>
#include <stdlib.h>
int scale(float* values, int n, float by) {
    for (int i = 0; i < n; ++i) values[i] *= by;
    EXTRA
    return n;
}
"""


def call(extra="", n=4, checked=True, **options):
    values = np.arange(4, dtype=np.float32)
    module = HostModule(SCALE.replace("EXTRA", extra), checked=checked)
    return module.call("scale", values, n, 2.0, **options), values


def test_arrays_change_in_place_and_the_value_and_output_come_back():
    done, values = call('printf("n is %d\\n", n);')
    assert values.tolist() == [0, 2, 4, 6]
    assert (done.value, done.output) == (4, "n is 4\n")


def test_line_ends_are_the_same_as_if_windows_had_not_changed_them():
    assert call('printf("one\\r\\ntwo\\n");')[0].output == "one\ntwo\n"
    assert HostModule('#include <stdio.h>\nint main() { printf("a\\r\\n"); }').run_main() == "a\n"


def test_a_transposed_array_is_passed_row_major_and_comes_back_in_place():
    base = np.arange(6, dtype=np.float32).reshape(2, 3)
    HostModule(SCALE.replace("EXTRA", "")).call("scale", base.T, 2, 10.0)
    assert base.tolist() == [[0, 1, 2], [30, 4, 5]]


@pytest.mark.system
def test_an_overrun_names_the_line_and_the_element():
    with pytest.raises(KernelFault) as caught:
        call(n=5)
    assert (caught.value.kind, caught.value.line) == ("out_of_bounds", 5)
    assert "values[4], but values has 4 elements" in str(caught.value)


@pytest.mark.parametrize(
    ("extra", "title", "line"),
    [
        pytest.param("values[-1] = 0;", "Out-of-bounds write", 6, marks=pytest.mark.system),
        pytest.param("values[1 << 30] = 0;", "Crash", 6, marks=pytest.mark.system),
        ("int big = 2147483647; n += big;", "Undefined behaviour", 6),
        ("assert(n == 0);", "Failed assertion", 6),
        ("exit(0);", "Early exit", None),
        ("for (volatile int i = 0;;) i = 1;", "Time-out", None),
    ],
)
def test_each_way_to_die_is_explained(extra, title, line):
    with pytest.raises(KernelFault) as caught:
        call(extra, cpu_seconds=1)
    assert (caught.value.title, caught.value.line) == (title, line)


@pytest.mark.parametrize(
    ("extra", "element"), [("values[n] = 1;", "values[4]"), ("values[-2] = 1;", "values[-2]")]
)
def test_guard_pages_catch_overruns_without_a_sanitizer(extra, element):
    with pytest.raises(KernelFault) as caught:
        call(extra, checked=False)
    assert element in caught.value.detail


def test_a_flood_of_output_is_cut_and_the_result_survives():
    done, values = call('for (int i = 0; i < 100000; ++i) printf("%999d\\n", i);')
    assert values[3] == 6
    assert len(done.output) < 100_000
    assert "output cut" in done.output


def test_a_compile_error_is_at_the_sources_own_line():
    with pytest.raises(CompileError) as caught:
        call("nonsense();")
    assert caught.value.line == 6
    assert "nonsense" in str(caught.value)


def test_wrong_argument_types_are_refused_with_the_remedy():
    module = HostModule(SCALE.replace("EXTRA", ""))
    with pytest.raises(LaunchError, match=r"astype\(np.float32\)"):
        module.call("scale", np.zeros(4), 4, 2.0)
    with pytest.raises(LaunchError, match="not list"):
        module.call("scale", [1.0], 1, 2.0)


def test_a_whole_program_runs():
    assert HostModule('#include <stdio.h>\nint main() { puts("hello"); }').run_main() == "hello\n"


def test_only_top_level_definitions_are_functions():
    source = """void declared(int);
    // void no() {}
    struct S { void method() {} };
    void f(int n, float* x) { if (n) {} }"""
    assert find_functions(source) == {"f": ["n", "x"]}


def test_a_compiler_that_is_not_there_is_named(monkeypatch):
    monkeypatch.setenv("CS61CUDA_CXX", "no-such-compiler")
    with pytest.raises(BackendError, match="no-such-compiler"):
        call()


#: g++ as Apple clang 17 behaves on macOS 26: it has no OpenMP, and AddressSanitizer spins before `main`.
APPLE_CLANG = """\
#!/bin/sh
case "$*" in
  *--version*) echo "Apple clang version 17.0.0" ;;
  *-fopenmp*) echo "clang++: error: unsupported option '-fopenmp'" >&2; exit 1 ;;
  *-fsanitize=address*)
    echo "$*" >> "$0.asan"
    echo '__attribute__((constructor)) static void spin() { for (volatile int i = 0;;) i = 1; }' > spin.cpp
    exec g++ spin.cpp "$@" ;;
  *) exec g++ "$@" ;;
esac
"""


@pytest.mark.system
def test_a_sanitizer_that_hangs_is_tried_once_and_never_blamed_on_the_learner(tmp_path, monkeypatch):
    compiler = tmp_path / "c++"
    compiler.write_text(APPLE_CLANG, encoding="utf-8")
    compiler.chmod(0o755)
    monkeypatch.setenv("CS61CUDA_CXX", str(compiler))
    assert call(cpu_seconds=2)[1].tolist() == [0, 2, 4, 6]
    with pytest.raises(KernelFault, match=r"values\[4\]"):
        call(n=5)
    assert HostModule("#include <omp.h>\nint f() { return omp_get_max_threads(); }").call("f").value == 1
    assert len((tmp_path / "c++.asan").read_text(encoding="utf-8").splitlines()) == 1


#: As on Ubuntu 20.04, RHEL 8 and MinGW.org.
OLD_GCC = """\
#!/bin/sh
case "$*" in
  *-std=c++20*) echo "g++: error: unrecognized command line option '-std=c++20'" >&2; exit 1 ;;
  *) echo "g++ 9.5.0" ;;
esac
"""


@pytest.mark.system
def test_a_compiler_that_is_too_old_is_passed_over_or_named(tmp_path, monkeypatch):
    (tmp_path / "g++").write_text(OLD_GCC, encoding="utf-8")
    (tmp_path / "g++").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CS61CUDA_CXX", raising=False)
    assert "ziglang" in cxx_name()
    assert call()[1].tolist() == [0, 2, 4, 6]
    monkeypatch.setenv("CS61CUDA_CXX", "g++")
    with pytest.raises(BackendError, match=r"names g\+\+, which is not a working C\+\+20 compiler"):
        call()


def test_ziglang_stands_in_for_a_missing_compiler(monkeypatch):
    monkeypatch.setenv("CS61CUDA_CXX", "zig")
    assert call()[1].tolist() == [0, 2, 4, 6]
    with pytest.raises(KernelFault, match=r"values\[4\]"):
        call(n=5)


@pytest.mark.system
def test_ziglang_without_file_locks_is_never_blamed_on_the_learner(tmp_path, monkeypatch):
    zig = tmp_path / "zig"
    as_under_wine = "cell.cpp:1:1: error: checking cache failed: manifest_create Unexpected"
    zig.write_text(f"#!/bin/sh\necho '{as_under_wine}' >&2\nexit 1\n", encoding="utf-8")
    zig.chmod(0o755)
    monkeypatch.setenv("CS61CUDA_CXX", "zig")
    for module in ("tools", "host.build"):
        monkeypatch.setattr(f"cs61cuda.toolchain.{module}.find_zig", lambda: str(zig))
    with pytest.raises(BackendError, match=r"ziglang cannot use its cache .*\n.*file locks"):
        HostModule("int main() { /* No other test has built this. */ }").run_main()


def test_ziglang_runs_a_parallel_loop_and_names_an_unset_variable(monkeypatch):
    monkeypatch.setenv("CS61CUDA_CXX", "zig")
    loop = """#include <omp.h>
    int f() {
        int n = omp_get_thread_num();
    #pragma omp parallel for reduction(+ : n)
        for (int i = 0; i < 9; ++i) ++n;
        return n;
    }"""
    assert HostModule(loop, ["-fopenmp"]).call("f").value == 9
    assert HostModule("float f() {\n  float s;\n  s += 1;\n  return s;\n}").unset_variable.line == 3


@pytest.mark.slow
@pytest.mark.parametrize(
    "source",
    ["#include <vector>\nint f() { return std::vector<int>(7).size(); }", "int f() { return *new int(7); }"],
)
def test_ziglang_builds_its_cpp_library_for_a_source_that_needs_it(source, monkeypatch):
    monkeypatch.setenv("CS61CUDA_CXX", "zig")
    assert HostModule(source).call("f").value == 7
