"""`matmul` as a caller meets it."""

import numpy as np
import pytest

from cs61cuda.errors import TooLargeError
from cs61cuda.runtime import use_backend
from cs61cuda.sgemm import SgemmError, matmul

ONES = np.ones((2, 2), np.float32)


def test_views_are_multiplied_by_value_and_left_alone(backend, operands, assert_product):
    a, b = operands((20, 14, 20))
    a, b = a.T[::2], b[:, ::-2]
    a.flags.writeable = False
    before = b.copy()
    assert_product(matmul(a, b), a, b)
    assert (b == before).all()


def test_a_split_product_is_the_same_every_time(backend, operands, assert_product):
    a, b = operands((5, 8, 3000))
    c = matmul(a, b)
    assert_product(c, a, b)
    assert c.tobytes() == matmul(a, b).tobytes()


@pytest.mark.parametrize("shape", [(0, 3, 4), (3, 0, 4), (3, 4, 0)])
def test_empty_products_match_numpy(shape, simulator, operands):
    a, b = operands(shape)
    np.testing.assert_array_equal(matmul(a, b), a @ b, strict=True)


def test_infinity_and_nan_reach_only_their_own_row_and_column(backend, operands):
    a, b = (np.abs(matrix) for matrix in operands((5, 7, 9)))
    a[1, 8], b[0, 6] = np.inf, np.nan
    np.testing.assert_allclose(matmul(a, b), (a[:, :, None] * b).sum(axis=1), rtol=1e-5)


@pytest.mark.parametrize(
    ("a", "b", "options", "words"),
    [
        (ONES.astype(np.float64), ONES, {}, r"`a` holds float64.*astype\(np.float32\)"),
        (ONES, [[1.0], [2.0]], {}, "`b` is a list, not a NumPy array"),
        (ONES, ONES[0], {}, "`b` must be a matrix"),
        (ONES, ONES[:1], {}, r"`a` is \(2, 2\) and `b` is \(1, 2\)"),
        (ONES, ONES, {"rung": "fastest"}, "no rung named 'fastest'.*naive, coalesced"),
        (ONES, ONES, {"rung": "naive", "tensor_cores": True}, "Give one of them"),
        (ONES, ONES, {"tensor_cores": True}, "the simulator has no wgmma"),
    ],
)
def test_bad_calls(a, b, options, words, simulator):
    with pytest.raises(SgemmError, match=words):
        matmul(a, b, **options)


def test_the_simulator_refuses_a_product_that_would_take_hours(simulator):
    a = np.broadcast_to(np.float32(1), (4096, 4096))
    with pytest.raises(TooLargeError, match="4096x4096x4096 is too large for the simulator"):
        matmul(a, a)


@pytest.fixture
def hopper():
    with use_backend("gpu") as gpu:
        if gpu.device.capability != (9, 0):
            pytest.skip("the tensor-core rung needs compute capability 9.0")
        yield


@pytest.mark.gpu
@pytest.mark.parametrize(
    "shape", [(1, 1, 1), (131, 259, 67), (3, 700, 5), (700, 3, 33), (2, 4, 5000), (2300, 513, 2049)]
)
def test_tensor_cores(shape, hopper, operands, assert_product):
    a, b = operands(shape)
    assert_product(matmul(a, b, rung="tensor_cores"), a, b)
    assert_product(matmul(a, b, tensor_cores=True), a, b)


@pytest.mark.gpu
@pytest.mark.parametrize("rung", ["mma", "tensor_cores"])
def test_tensor_core_error_does_not_grow_with_k(rung, hopper, assert_product):
    """Equal positive terms are the worst case for sums that round towards zero."""
    a, b = np.full((8, 65536), 0.7, np.float32), np.full((65536, 8), 0.7, np.float32)
    assert_product(matmul(a, b, rung=rung), a, b, tolerance=5e-5)


@pytest.mark.gpu
def test_tensor_cores_keep_the_exponent_range(hopper, operands, assert_product):
    a, b = operands((33, 35, 64))
    a, b = a * np.float32(1e28), b * np.float32(1e-28)
    assert_product(matmul(a, b, rung="tensor_cores"), a, b)


@pytest.mark.gpu
@pytest.mark.parametrize("value", [np.inf, -np.inf, np.nan, np.finfo(np.float32).max])
def test_values_that_cannot_be_split_take_the_fp32_path(value, hopper, operands):
    a, b = operands((9, 9, 9))
    a[2, 3] = value
    for options in ({"tensor_cores": True}, {"rung": "tensor_cores"}, {"rung": "mma"}):
        np.testing.assert_array_equal(matmul(a, b, **options), matmul(a, b))
