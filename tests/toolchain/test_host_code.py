"""Valid host code never stops a kernel from compiling, and a mistake in what a kernel needs is still told."""

import numpy as np
import pytest

from cs61cuda import CompileError, cuda
from cs61cuda.toolchain.build import compile_cuda
from cs61cuda.toolchain.declarations import find_kernels, has_main

KERNEL = "__global__ void fill(float* y) { y[threadIdx.x] = 1; }"
HEADERS = "fstream sstream memory numeric stdexcept map thread cstdbool sys/time.h unistd.h omp.h cublas_v2.h"
HOST_CODE = [
    '#include "thrust/sort.h"\n'
    'void report(int n); extern "C" void other(int);\nvoid third(std::vector<float>& v);',
    "".join(f"#include <{name}>\n" for name in [*HEADERS.split(), "thrust/device_vector.h"]),
    "static std::string name = \"}\"; int counter = 1'000; char c = '{'; const dim3 block(2, 2); FILE* file;",
    "using namespace std; using std::cout; typedef vector<int> List; "
    "using Clock = chrono::steady_clock; List all;",
    "class Timer {\n  cudaEvent_t a;\npublic:\n  Timer() : a{} { cudaEventCreate(&a); }\n  ~Timer();\n};\n"
    "Timer::~Timer() {}\nstd::ostream& operator<<(std::ostream& out, const Timer&) { return out; }",
    "namespace tools {\n"
    "template <class T = std::pair<int, int>> auto make() -> T try { return {}; } catch (...) {}\n}",
    "auto twice = [](int x) { return 2 * x; };\nstruct Pair make_pair();\n__host__ void only_here() {}",
    "\t/* é */ struct Kept { int x; }; /* 行列 */ void gone() { std::cout << 1; } __device__ Kept kept;",
    "int pick(int x) {\n#ifdef FAST\n  if (x) {\n#else\n  if (!x) {\n#endif\n"
    '    puts("");\n  }\n  return x;\n}',
    '#define MAKE(name) __global__ void name() {}\nMAKE(first)\nvoid after() { puts(""); }',
    "/* for files */ #include /* of any size */ <fstream> // only\n#include \\\n  <sstream>",
    'std::string raw = R"-(" } ;\n#include "nothing.h"\n)-";',
    "std::wstring brace(1, L'}'); void wide() { std::cout << u8'{'; }",
    '#define SAY(x) puts("http://" x); \\\n  puts("}")\nvoid say() { SAY("a"); std::cout << 1; }',
    "[[nodiscard]] bool less(std::string a, bool = 1 < 2) { return a < a; }\n"
    "bool small = 1 < 2, *other = {};",
]


@pytest.mark.parametrize("host", HOST_CODE, ids=range(len(HOST_CODE)))
def test_host_code_is_set_aside(compiler, host):
    source = f"{host}\n{KERNEL} int main() {{ fill<<<1, 1>>>(0); }}"
    assert "fill" in compile_cuda(source, optimise=False).kernels


def test_the_types_that_come_with_cublas_stay(compiler):
    source = "#include <cublas_v2.h>\n__global__ void k(__nv_bfloat16* x, __half* y) {}"
    assert list(compile_cuda(source, optimise=False).kernels) == ["k"]


def test_a_class_keeps_what_the_device_needs(compiler):
    source = """
    #include <algorithm>
    #include <limits>
    struct Box {
        float low, high;
        Box(const std::string& text) { sscanf(text.c_str(), "%f", &low); }
        void print() const { std::cout << low; }
        constexpr float width() const { return high - low; }
        __device__ float top() const { return std::max(std::numeric_limits<float>::lowest(), high); }
    };
    void report() {
    #define EXTRA 100
        std::cout << EXTRA;
    }
    __global__ void k(float* y, Box box) { *y = box.width() + box.top() + EXTRA + __LINE__ / 16.0f; }
    """
    y = np.zeros(1, np.float32)
    kernel = cuda.SourceModule(source, ["--expt-relaxed-constexpr"]).get_function("k")
    kernel(cuda.Out(y), (1, 3), block=(1, 1, 1))
    assert y[0] == 2 + 3 + 100 + 15 / 16


@pytest.mark.parametrize(
    ("source", "line", "words"),
    [
        ("struct P { flaot x; };\n__global__ void k(P* p) { p->x = 1; }", 1, "flaot"),
        ("const int N = sixteen;\n__global__ void k(int* p) { *p = N; }", 1, "sixteen"),
        ("int n = 4;\n__global__ void k(int* p) { *p = n; }", 2, "n is a host variable"),
        ("struct A { int x; A() : x(1) {} };\n__global__ void k(int* p) { A a; *p = a.x; }", 2, "[\"']A"),
        ("void f() {\n__global__ void k() {}", 2, ""),
        ("struct P { int x; }\n__global__ void k() {}", None, ""),
    ],
)
def test_a_mistake_in_what_a_kernel_needs_is_told(compiler, source, line, words):
    with pytest.raises(CompileError, match=words or None) as caught:
        compile_cuda(source)
    assert line is None or line in [each.line for each in caught.value.diagnostics]
    assert "JIT" not in str(caught.value)


def test_host_code_in_ones_own_header_is_set_aside(compiler, tmp_path):
    for folder in ("src", "inc"):
        (tmp_path / folder).mkdir()
    header = "#pragma once\n#include <fstream>\ninline void say() { std::cout << 1; }\nconst int TWO = 2;"
    (tmp_path / "inc/util.h").write_text(header, encoding="utf-8")
    source = '#include "../inc/util.h"\n#include "../inc/util.h"\n__global__ void k(int* y) { *y = TWO; }'
    assert list(compile_cuda(source, [f"-I{tmp_path / 'src'}"]).kernels) == ["k"]
    assert (tmp_path / "inc/util.h").read_text(encoding="utf-8") == header


@pytest.mark.parametrize("name", ["util.h", "add_kernel.cu"])
def test_an_error_in_a_header_names_it(compiler, tmp_path, name):
    (tmp_path / name).write_text("void host(std::string);\n__device__ int f() { return missing; }\n")
    with pytest.raises(CompileError, match=rf"^{name}, line 2: .*missing") as caught:
        compile_cuda(f'#include "{name}"\n// innocent\n{KERNEL}', [f"-I{tmp_path}"])
    assert (caught.value.line, "innocent" in str(caught.value)) == (None, False)


def test_cub_compiles_and_runs(backend):
    source = """#include <cub/cub.cuh>
    __global__ void total(int* x) {
        __shared__ cub::BlockReduce<int, 64>::TempStorage scratch;
        int sum = cub::BlockReduce<int, 64>(scratch).Sum((int)threadIdx.x);
        if (!threadIdx.x) *x = sum;
    }"""
    x = np.zeros(1, np.int32)
    cuda.SourceModule(source).get_function("total")(cuda.Out(x), block=(64, 1, 1))
    assert x[0] == 2016


def test_kernels_and_main_are_found_by_their_declarations():
    source = """// int main() {}
    template <int N = (1 > 0)> static __global__ void __launch_bounds__(N) a(int (*f)(int)) {}
    extern "C" { __global__ void b() {} }
    __global__ void only_declared();
    int main(int, char**);"""
    assert (find_kernels(source), has_main(source)) == ({"a": True, "b": False}, False)
    assert has_main(source + "auto main() -> int {}")
