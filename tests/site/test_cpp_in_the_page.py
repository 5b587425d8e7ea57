"""A chapter's `%%cpp` cells on the published site, which the build has compiled as they are written."""

import pytest
from playwright.sync_api import expect

CHAPTER = "book/vector-add.md"
SUBTRACTS = """%%cpp
void add_on_cpu(const float* a, const float* b, float* c, int n) {
    for (int i = 0; i < n; i++) c[i] = b[i] - a[i];
}"""


@pytest.fixture(scope="module")
def host(publishing):
    with publishing(CHAPTER) as running:
        yield running


def test_only_an_edited_cell_needs_the_libraries_and_damaged_ones_are_fetched_again(host, read_live):
    def spoil(route):
        route.fulfill(body=bytes(len(route.fetch().body())))

    reader = read_live(host, CHAPTER)
    reader.page.route("**/runtime/libraries-*.bin", spoil, times=1)
    function, call = reader.cell("void add_on_cpu("), reader.cell("print(on_cpu[:5])")
    reader.run(call)
    expect(call).to_have_attribute("data-state", "done")
    expect(call.locator(".stream")).to_contain_text("1001. 2002.")
    reader.run(function, SUBTRACTS)
    expect(function.locator(".traceback")).to_contain_text("a downloaded file is damaged")
    reader.run(function)
    expect(function).to_have_attribute("data-state", "done")
    reader.run(call)
    expect(call.locator(".stream")).to_contain_text("999. 1998.")


def test_an_edited_cell_gives_its_own_result(host, read_live):
    reader = read_live(host, CHAPTER)
    reader.run(reader.cell("void add_on_cpu("), SUBTRACTS)
    expect(reader.cell("print(on_cpu[:5])").locator(".stream")).to_contain_text("999. 1998.")
    assert reader.tab.problems == []
