"""An address that is kept as `scale * pattern + shift` behaves as the plain array would."""

import operator

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cs61cuda import KernelFault
from cs61cuda.sim.affine import Affine, Pattern, values_of

#: Small numbers, and those near where a 32-bit or 64-bit type wraps round.
NUMBERS = st.builds(operator.add, st.sampled_from([0, 0, 2**30, 2**31, 2**32, 2**63]), st.integers(-4, 4))
LANES = st.lists(NUMBERS, min_size=4, max_size=4)
TYPES = st.sampled_from([np.dtype(name) for name in ("i4", "u4", "i8", "u8")])


def table(numbers, dtype, shape=(1, 4)):
    return np.array([number % 2**64 for number in numbers], np.uint64).astype(dtype).reshape(shape)


def apply_any_step(draw, held, plain):
    step = draw(st.sampled_from(["astype", "shift", "scalar", "array", "affine"]))
    if step == "astype":
        dtype = draw(TYPES)
        return held.astype(dtype), plain.astype(dtype)
    if step == "shift":
        bits = plain.dtype.type(draw(st.sampled_from([0, 2, 31, 32, 64])))
        return held << bits, plain << bits
    other = table(draw(LANES), plain.dtype, draw(st.sampled_from([(1, 4), (4, 1)])))
    if step == "scalar":
        other = other[0, 0]
    elif step == "affine":
        other = Affine.of(other) * other[0, 0] + other[-1, -1]
    function = draw(st.sampled_from([operator.add, operator.sub, operator.mul]))
    if draw(st.booleans()):
        return function(other, held), function(values_of(other), plain)
    return function(held, other), function(plain, values_of(other))


@given(LANES, TYPES, st.data())
def test_any_chain_of_linear_steps_gives_what_numpy_does(numbers, dtype, data):
    plain = table(numbers, dtype)
    held = Affine.of(plain)
    with np.errstate(all="ignore"):
        for _ in range(8):
            held, plain = apply_any_step(data.draw, held, plain)
            held = held if isinstance(held, Affine) else Affine.of(held)
            np.testing.assert_array_equal(held.values, plain, strict=True)
            assert held.item(0, 3) == plain.item(0, 3)


@pytest.mark.parametrize(
    "index", ["63 - i", "i * (n - 64) + 5", "i ^ 1", "i % 8 * 8 + i // 8", "62 - i // 2 * 2", "i // 2 + 32"]
)
def test_lanes_may_read_in_any_order(run, index):
    _, out = run(f"out[i] = in[{index.replace('//', '/')}];", grid=2, block=32)
    assert (out == eval(index, {"i": np.arange(64), "n": 64})).all()


def test_lanes_that_fill_a_stretch_out_of_order_each_write_their_own_element(run):
    _, out = run("out[i ^ 1] = i;")
    assert (out == np.arange(64) ^ 1).all()


@pytest.mark.parametrize(
    ("read", "kind", "thread"),
    [
        ("in[62 - i]", "out_of_bounds", 63),
        ("in[i - 1]", "out_of_bounds", 0),
        ("in[i * 2 - i + 1]", "out_of_bounds", 63),
        ("(in - 4294967295ll)[i + (unsigned)(n - 65)]", "out_of_bounds", 1),
        ("*(const float*)((const char*)in + 2 * i)", "misaligned", 1),
        ("*(const float*)((const char*)in + i / 2 * 4 + 2)", "misaligned", 0),
    ],
)
def test_the_first_lane_with_a_bad_address_is_named(run, read, kind, thread):
    with pytest.raises(KernelFault) as caught:
        run(f"out[i] = {read};")
    assert (caught.value.kind, caught.value.thread) == (kind, (thread, 0, 0))


def test_a_loop_makes_no_array_of_addresses_on_each_trip(run, monkeypatch):
    made, times = [], Pattern.times
    monkeypatch.setattr(Pattern, "times", lambda *args: made.append(args) or times(*args))

    def arrays_made(trips):
        made.clear()
        loop = f"for (int k = 0; k < n - {64 - trips}; ++k) sum += in[j + k];"
        run(f"float sum = 0; int j = i / 2; {loop} out[i] = sum;", max_accesses=0)
        return len(made)

    assert 0 < arrays_made(16) == arrays_made(32)


def test_sectors_are_counted_afresh_when_a_loop_moves_by_part_of_one(run):
    seen, _ = run("float sum = 0; for (int k = 0; k < n / 4; ++k) sum += in[i + k]; out[i] = sum;", block=32)
    # Of 16 trips, the two that start at a sector's edge touch 4 sectors, and the others 5.
    assert seen.by_array["in"]["global_load_sectors"] == 2 * 4 + 14 * 5
