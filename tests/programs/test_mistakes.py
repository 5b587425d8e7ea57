"""Each mistake in host code is told once, at its line. The body of `main` starts on line 4."""

import signal

import pytest

DEVICE = "int h[8] = {}, *d; cudaMalloc(&d, sizeof h); cudaMemset(d, 0, sizeof h);\n"
MANAGED = "int* m; cudaMallocManaged(&m, 32);\n"
PINNED = (
    "int *p, *d; cudaMallocHost(&p, 32); cudaMalloc(&d, 32); fill<<<1, 8>>>(d); "
    "cudaStream_t s; cudaStreamCreate(&s);\n"
)
FREE = "\ncudaFree(d);"

MISTAKES = {
    "swapped pointers": (
        f"{DEVICE}cudaMemcpy(h, d, 32, cudaMemcpyHostToDevice);{FREE}",
        "Wrong direction",
        5,
    ),
    "past the device's array": (f"{DEVICE}cudaMemset(d + 1, 0, 32);{FREE}", "Wrong size", 5),
    "past an array on the stack": (
        f"{DEVICE}int few[2]; cudaMemcpy(few, d, 32, cudaMemcpyDeviceToHost);{FREE}",
        "Wrong size",
        5,
    ),
    "past an array from malloc": (
        f"{DEVICE}int* few = (int*)malloc(8); cudaMemcpy(d, few, 32, cudaMemcpyHostToDevice);{FREE}",
        "Wrong size",
        5,
    ),
    "a count for bytes, coming back": (
        f"{DEVICE}fill<<<1, 8>>>(d);\ncudaMemcpy(h, d, 8, cudaMemcpyDeviceToHost);{FREE}",
        "Wrong size",
        6,
    ),
    "never allocated": ("int h, *d = 0;\ncudaMemcpy(d, &h, 4, cudaMemcpyHostToDevice);", "Bad pointer", 5),
    "never written": (
        f"int h, *d; cudaMalloc(&d, 4);\ncudaMemcpy(&h, d, 4, cudaMemcpyDeviceToHost);{FREE}",
        "Copy of unwritten memory",
        5,
    ),
    "a copy after free": (
        f"{DEVICE}cudaFree(d);\ncudaMemcpy(h, d, 4, cudaMemcpyDefault);",
        "Use after free",
        6,
    ),
    "a launch after free": (f"{DEVICE}cudaFree(d);\nfill<<<1, 1>>>(d);", "Use after free", 6),
    "a double free": (f"{DEVICE}cudaFree(d);{FREE}", "Double free", 6),
    "cudaFree of host memory": ("void* h = malloc(8);\ncudaFree(h);", "Wrong free", 5),
    "a leak": (DEVICE, "Leak", 4),
    "managed memory read too soon": (
        f'{MANAGED}fill<<<1, 8>>>(m);\nfor (int i = 0; i < 8; i++) printf("%d", m[i]);\ncudaFree(m);',
        "Read before a synchronise",
        6,
    ),
    "a wait for the wrong stream": (
        f"{PINNED}cudaStream_t t; cudaStreamCreate(&t); "
        "cudaMemcpyAsync(p, d, 32, cudaMemcpyDeviceToHost, s);\n"
        f'cudaStreamSynchronize(t); printf("%d", p[3]); cudaFreeHost(p);{FREE}',
        "Read before a synchronise",
        6,
    ),
    "a source changed too soon": (
        f"{PINNED}cudaMemcpyAsync(d, p, 32, cudaMemcpyHostToDevice, s); int fine = p[0];\n"
        f"p[0] = fine; cudaFreeHost(p);{FREE}",
        "Write before a synchronise",
        6,
    ),
    "a time read too soon": (
        "cudaEvent_t a, b; cudaEventCreate(&a); cudaEventCreate(&b); "
        "cudaEventRecord(a); cudaEventRecord(b);\n"
        "float ms; cudaEventElapsedTime(&ms, a, b);",
        "Read before a synchronise",
        5,
    ),
    "a stream that was destroyed": (
        "cudaStream_t s; cudaStreamCreate(&s); cudaStreamDestroy(s);\ncudaStreamSynchronize(s);",
        "Bad stream",
        5,
    ),
    "not a symbol": ("int x = 1;\ncudaMemcpyToSymbol(x, &x, 4);", "Not a symbol", 5),
}
CRASHES = {
    "a write": (f"{DEVICE}d[1] = 2;", "Device pointer on the host", 5),
    "memcpy": (f"{DEVICE}memcpy(h, d, 32);", "Device pointer on the host", 5),
    "a struct": (f"{DEVICE}int4 v = *(int4*)d; return v.x;", "Device pointer on the host", 5),
    "managed memory after free": (f"{MANAGED}cudaFree(m);\nreturn m[0];", "Use after free", 6),
    "a null pointer": ("int* volatile p = 0;\n*p = 1;", "Crash", 5),
    "a copy to nowhere": (f"{DEVICE}cudaMemcpy((void*)64, d, 32, cudaMemcpyDeviceToHost);", "Crash", 5),
}


def found(done):
    return [(mistake.title, mistake.line) for mistake in done.mistakes]


@pytest.mark.parametrize("name", MISTAKES)
def test_a_mistake_is_told_at_its_line(name, run_main):
    body, title, line = MISTAKES[name]
    done = run_main(body)
    assert (found(done), done.status) == ([(title, line)], 0)


BACK = "cudaMemcpyDeviceToHost);"
A_QUARTER_ON_PURPOSE = {
    "the rest is unset": f"cudaFree(d); cudaMalloc(&d, 32); fill<<<1, 2>>>(d); cudaMemcpy(h, d, 8, {BACK}",
    "the rest is as it was set": f"fill<<<1, 2>>>(d); cudaMemcpy(h, d, 8, {BACK}",
    "no more fits": f"int two[2]; fill<<<1, 8>>>(d); cudaMemcpy(two, d, 8, {BACK}",
    "no more fits in pinned memory": (
        f"int* p; cudaMallocHost(&p, 8); fill<<<1, 8>>>(d); cudaMemcpy(p, d, 8, {BACK} cudaFreeHost(p);"
    ),
    "it has a sizeof": f"fill<<<1, 8>>>(d);\ncudaMemcpy(h, d, 2 * sizeof(int), {BACK}",
    "one element that ends there": f"fill<<<1, 8>>>(d); cudaMemcpy(h, d + 1, 4, {BACK}",
    "the rest comes later": f"fill<<<1, 8>>>(d); cudaMemcpy(h, d, 8, {BACK} cudaMemcpy(h, d + 2, 24, {BACK}",
}


@pytest.mark.parametrize("name", A_QUARTER_ON_PURPOSE)
def test_fetching_part_of_an_array_is_no_mistake(name, run_main):
    assert found(run_main(f"{DEVICE}{A_QUARTER_ON_PURPOSE[name]}{FREE}")) == []


@pytest.mark.parametrize("name", CRASHES)
def test_a_crash_is_explained_and_stays_a_crash(name, run_main):
    body, title, line = CRASHES[name]
    done = run_main(body)
    assert (found(done), done.status) == ([(title, line)], -signal.SIGSEGV)


@pytest.mark.parametrize("launch", ["<<<1, 1025>>>", "<<<0, 8>>>", "<<<1, 8, 50000>>>"])
def test_a_failed_launch_that_nobody_checks(launch, run_main):
    done = run_main(f"fill{launch}(0);\nreturn cudaDeviceSynchronize();")
    assert (found(done), done.status) == ([("Launch refused", 4), ("Unchecked launch", 4)], 0)


def test_a_fault_shows_at_the_next_wait_and_then_sticks(run_main):
    show = 'printf("%d ", {});'.format
    calls = ["cudaGetLastError()", "cudaDeviceSynchronize()", "cudaGetLastError()", "cudaGetLastError()"]
    calls += ["cudaMalloc(&d, 4)", "cudaDeviceReset()", "cudaDeviceSynchronize()"]
    done = run_main(f"{DEVICE}fill<<<1, 9>>>(d);" + "".join(map(show, calls)))
    assert (done.output, found(done)) == ("0 700 700 700 700 0 0 ", [("Out-of-bounds write", 2)])


def test_a_race_is_told_and_the_program_goes_on(run):
    done = run(
        "__global__ void add(int* x) { *x += threadIdx.x; }\n"
        "int main() { int* x; cudaMallocManaged(&x, 4); "
        "add<<<1, 2>>>(x); add<<<1, 2>>>(x); return cudaFree(x); }"
    )
    assert (done.status, len(done.launches), len(done.mistakes)) == (0, 2, 1)
    assert done.launches[0].fault.kind == "race"


def test_what_a_kernel_prints_is_lost_if_nothing_waits(run):
    done = run(
        '#include <cstdio>\n__global__ void hello() { printf("hi"); }\nint main() { hello<<<1, 1>>>(); }'
    )
    assert (done.output, found(done)) == ("", [("Lost output", 3)])
