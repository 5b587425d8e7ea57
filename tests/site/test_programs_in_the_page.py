"""Whole programs, pasted into the published site's playground."""

import json
from pathlib import Path

import pytest
from playwright.sync_api import expect

ROOT = Path(__file__).resolve().parents[2]
RECORDED = ROOT / "tests" / "programs" / "recorded"
EXPECTED = json.loads((RECORDED / "expected.json").read_text(encoding="utf-8"))
MISTAKES = {
    "bug_count_for_bytes": "filled only 32 bytes of its 128",
    "bug_device_pointer_on_host": "Device pointer on the host",
    "bug_host_pointer_to_kernel": "Host pointer in a kernel",
}
TAKES_A_STRUCT = """struct Pair { float* x; int n; };
__global__ void k(Pair pair) {}
int main() { k<<<1, 1>>>(Pair{}); }"""
HUGE_SIZES = """int main() {
    char *p, *d; cudaMalloc(&d, 8);
    int managed = cudaMallocManaged(&p, 1ull << 50), pinned = cudaMallocHost(&p, -1);
    printf("codes %d %d %d\\n", managed, pinned, cudaMemset(d, 0, (1ull << 32) + 8));
}"""


@pytest.fixture(scope="module")
def host(publishing):
    with publishing("book/playground.md") as running:
        yield running


@pytest.fixture
def paste(host, read_live):
    """Runs a program in the first cell, and gives that cell's output."""
    reader = read_live(host, "book/playground.md")
    cell = reader.cell("__global__ void scale")
    reader.write(reader.cell("seen = trace"), "main.launches[0] if main.launches else None")

    def paste(source):
        reader.run(cell, f"%%cuda\n{source}")
        return " ".join(cell.locator(".cell_output").inner_text().split())

    paste.reader, paste.cell = reader, cell
    return paste


def recorded(name):
    return (RECORDED / f"{name}.cu").read_text(encoding="utf-8"), " ".join(EXPECTED[name]["stdout"].split())


def test_a_program_runs_and_its_mistakes_are_told(paste):
    source, printed = recorded("streams_and_pinned")
    assert printed in paste(source)
    paste.reader.run(paste.reader.cell("main.launches"))
    expect(paste.reader.page.locator(".cs61-widget")).to_have_attribute("data-state", "ready")
    for name, mistake in MISTAKES.items():
        assert mistake in paste(recorded(name)[0])
    assert "In a browser, a program cannot pass Pair pair to k" in paste(TAKES_A_STRUCT)


def test_errors_have_the_codes_that_they_have_on_a_gpu(paste):
    paste(recorded("error_codes")[0])
    shown = paste.cell.locator(".cell_output").inner_text().splitlines()
    wanted = EXPECTED["error_codes"]["stdout"].splitlines()
    assert [line for line in shown if line in wanted] == wanted


def test_a_size_past_32_bits_is_not_cut_short(paste):
    assert "codes 2 2 1" in paste(HUGE_SIZES)
    assert "no room here for 5,120 MiB of managed memory" in paste(
        "int main() { char* p; cudaMallocManaged(&p, 5ull << 30); }"
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", ["vector_add_checked", *(path.stem for path in RECORDED.glob("matmul_*"))])
def test_a_program_prints_what_it_printed_on_a_gpu(paste, name):
    source, printed = recorded(name)
    assert printed in paste(source)
