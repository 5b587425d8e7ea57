"""What is read from a source's tokens."""

from hypothesis import given
from hypothesis import strategies as st

from cs61cuda.sim import spelling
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
    for read in (spelling.declared_without_value, spelling.folds_in_place, spelling.loop_increment):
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


def test_a_variable_with_no_value_is_not_a_parameter_an_operand_or_a_comment():
    source = """__device__ int zeroed;
    void k(
        float* parameter,
        int n) {
        /* ; float old; */ float sum, product = n * factor, array[4], *row;
        const int last = 1 + n;
        return result;"""
    assert spelling.declared_without_value(source) == {"sum", "row"}


def test_the_heads_of_a_loop_and_a_test_are_read_to_their_closing_brackets():
    line = "/* if (a) */ for (int i = f(';'); i < n; j = g(j), ++i) if (h(i) < n) x++;"
    assert spelling.loop_increment(line) == " j = g(j), ++i"
    assert spelling.head_of("if", line) == "h(i) < n"
    assert spelling.loop_increment("for (float x : all) {") == spelling.head_of("if", "if (a &&") == ""


def test_a_comparison_is_not_a_shift_or_an_arrow():
    assert spelling.operators_in("p->n >> 1 >= i && j > k /* <= */") == ["->", ">>", ">=", "&&", ">"]


def test_a_flag_is_not_assigned_by_a_comparison_a_member_or_a_string():
    assert spelling.flags_assigned('a = b == c; d &= e >= f; s.g = 1; puts("h = 1"); a ^= 1;') == list("ada")


def test_the_words_after_a_name_do_not_start_inside_another():
    assert spelling.words_after("in", "int v = *(in + i * p.step), w;") == ["i", "p"]


def test_a_fold_reads_further_along_the_array_that_it_writes():
    for line in ("if (t < 8) s[t] += s[t + 8];", "s[t] = sum = max(sum, s[t + d]);"):
        assert spelling.folds_in_place(line)
    for line in ("s[t + 1] = s[t];", "s[t] = x[t + 1];", "if (s[t] == s[t + 1])", "// s[t] = s[t + 1];"):
        assert not spelling.folds_in_place(line)


def test_constants_come_from_macros_declarations_options_and_template_arguments():
    source = """#define A (2u << 1) /* four */
    enum { B = A / 3, C = 0x10 >> B };
    /* const int B = 9; */ void f(const float* x) { int n = 1; }
    template <class T, int D = 1> __global__ void k() {
    const int LATER = 1;"""
    constants = Constants(source, ["-DE=100"], "_Z1kIfLin2EEvv")
    values = [constants.value(text, 4) for text in ("A", "B", "C", "D + E", "n", "LATER")]
    assert values == [4, 1, 8, 98, None, None]
