"""What is read from a source's tokens."""

from hypothesis import given
from hypothesis import strategies as st

from cs61cuda.sim.spelling import Constants, Use, uses_of, words_in
from cs61cuda.toolchain.declarations import find_kernels
from cs61cuda.toolchain.source_text import (
    add_probes,
    code_only,
    exported_variables,
    files_named,
    find_functions,
    includes_own_files,
)
from cs61cuda.toolchain.whole.sources import Source, without_device_bodies

MARKS = '{ } ( ) [ ] < > ; , = : :: * \' " /* */ // \\ # R"( a 1 é #if #else #endif #define #include'
WORDS = "struct namespace extern operator template public const __global__ __device__ __shared__"


@given(st.lists(st.sampled_from([*MARKS.split(), *WORDS.split(), "\n", "\r\n", "\\\n"]), max_size=40))
def test_any_text_can_be_read_and_keeps_its_lines(tmp_path_factory, pieces):
    text = " ".join(pieces)
    for read in (find_kernels, find_functions, exported_variables, files_named, includes_own_files, words_in):
        read(text)
    (cut,) = without_device_bodies([Source("a.cu", text, tmp_path_factory.getbasetemp())]).values()
    for changed in (code_only(text), cut):
        assert list(map(len, changed.split("\n"))) == list(map(len, text.split("\n")))
    assert add_probes(text).count("\n") == text.count("\n")


def test_only_code_is_left():
    source = '#define A \\\r\n b\r\nint x = 1\'000 + \'"\'; // c \\\r\n d\r\nf(R"*(e")*", /* g */ y);'
    assert code_only(source).split() == ["int", "x", "=", "1'000", "+", ";", "f(", ",", "y);"]


def test_an_include_counts_only_where_a_compiler_would_read_it():
    assert not includes_own_files('// #include "a.h"\nputs("#include <../b.h>");\n#include <cub/cub.cuh>')
    for line in ['#/**/include "a.h"', "#include <../a.h>", "#include </a.h>", "#include NAME"]:
        assert includes_own_files(line)
    assert files_named('#define NAME "a.h"\n#include NAME\n#include <b/c.h> // "d.h"') == ["b/c.h", "a.h"]


def test_parameters_are_named_whatever_their_types():
    source = """
    namespace tools { void inside() {} }
    extern "C" { float f(float a[N], std::map<int, int>& seen, int n = g(1, 2)) noexcept { return 0; } }
    Timer::Timer() : start(0) {}"""
    assert find_functions(source) == {"f": ["a", "seen", "n"]}


def test_each_static_shared_array_in_a_function_gets_a_probe():
    source = """namespace n { __shared__ int outside;
    __global__ void k() { extern float __shared__ sized[]; __shared__ ALIGN(16) Pair<int, 2> a[N < 2], b; }
    }"""
    probed = [word for word in words_in(add_probes(source)) if word.startswith("cs61cuda")]
    assert probed == ["cs61cuda_type_of_a", "cs61cuda_type_of_b"]


def test_a_name_is_not_used_by_a_comment_a_string_or_a_member():
    line = 'printf("a[9]", /* a[8] */ p->a[7], x && a[b[i]] [ j - 1 ], &a);'
    assert uses_of("a", line) == [Use(("b[i]", "j - 1"), False), Use((), True)]


def test_constants_come_from_macros_declarations_options_and_template_arguments():
    source = """#define A (2u << 1) /* four */
    enum { B = A / 3, C = 0x10 >> B };
    /* const int B = 9; */ void f(const float* x) { int n = 1; }
    template <class T, int D = 1> __global__ void k() {
    const int LATER = 1;"""
    constants = Constants(source, ["-DE=100"], "_Z1kIfLin2EEvv")
    values = [constants.value(text, 4) for text in ("A", "B", "C", "D + E", "n", "LATER")]
    assert values == [4, 1, 8, 98, None, None]
