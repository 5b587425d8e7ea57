"""Checks a launch's arguments against the kernel's signature, which PyCUDA itself never does."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cs61cuda.errors import LaunchError, counted
from cs61cuda.ptx.symbols import Parameter, Signature
from cs61cuda.runtime.buffers import DeviceAllocation, Pointer, find_pointer, host_array


class Transfer:
    """A host array that gets a buffer of its own for one launch."""

    copied_in = True
    copied_out = True

    def __init__(self, array: NDArray[Any]) -> None:
        self.array = host_array(array, f"The argument of cuda.{type(self).__name__}", self.copied_out)


class In(Transfer):
    """Copies the array to the device before the launch."""

    copied_out = False


class Out(Transfer):
    """Copies the buffer into the array after the launch. Elements that no thread wrote come back as NaN."""

    copied_in = False


class InOut(Transfer):
    """Copies the array to the device before the launch, and back after it."""


#: A value's bytes, a place in device memory, or a host array.
Argument = bytes | Pointer | Transfer


class _RefusedError(Exception):
    """Ends a sentence that begins with the argument's name."""


def _check_elements(given: np.dtype[Any] | None, param: Parameter) -> None:
    wanted = param.dtype
    if given is None or wanted is None or given.fields or (wanted.itemsize == 1 and given.kind != "f"):
        return
    same_kind = given.kind == wanted.kind or {given.kind, wanted.kind} <= {"i", "u"}
    if (given.kind, wanted.kind, given.itemsize) == ("c", "f", 2 * wanted.itemsize):
        return  # a complex array is pairs of floats
    if not same_kind or given.itemsize != wanted.itemsize:
        raise _RefusedError(
            f"holds {given.name}, but the kernel reads it as {wanted.name}. "
            f"Convert it with .astype(np.{wanted.name})."
        )


def _pointer(value: object, param: Parameter) -> Argument:
    if isinstance(value, Transfer):
        _check_elements(value.array.dtype, param)
        return value
    if pointer := find_pointer(value):
        if pointer.buffer.dtype != np.uint8:  # raw bytes may be anything
            _check_elements(pointer.buffer.dtype, param)
        return pointer
    if value is None or (isinstance(value, np.intp | np.uintp) and value == 0):
        return bytes(8)
    if isinstance(value, np.ndarray | list):
        raise _RefusedError(
            "is an array on the host, which the device cannot see. "
            "Pass cuda.In(array), cuda.Out(array), cuda.InOut(array) or a buffer from cuda.to_device(array)."
        )
    raise _RefusedError(
        f"must be cuda.In(array), cuda.Out(array), cuda.InOut(array) or a device buffer, not {value!r:.60}."
    )


def _struct(value: object, param: Parameter) -> bytes:
    if isinstance(value, tuple | list) and param.dtype:
        value = np.array(value, param.dtype)
    data = value.tobytes() if isinstance(value, np.ndarray | np.generic) else value
    if not isinstance(data, bytes) or len(data) != param.slot.size:
        size = counted(param.slot.size, "byte")
        raise _RefusedError(f"must be a NumPy value of {size}, laid out as the struct is.")
    return data


@cache
def _whole_range(dtype: np.dtype[Any]) -> tuple[int, int]:
    return (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)


def _number(value: object, dtype: np.dtype[Any]) -> bytes:
    if isinstance(value, np.ndarray) and not value.ndim:
        value = value[()]
    if isinstance(value, Transfer | DeviceAllocation | np.ndarray) or hasattr(value, "gpudata"):
        raise _RefusedError(
            "must be one number, not an array or a buffer. Are the arguments in the right order?"
        )
    if not isinstance(value, int | float | np.integer | np.floating | np.bool_):
        raise _RefusedError(f"must be a number, not {value!r:.60}.")
    number = value.item() if isinstance(value, np.generic) else value
    if dtype.kind == "f":
        if math.inf > abs(number) > float(np.finfo(dtype).max):
            raise _RefusedError(f"is {value}, which is too large for {dtype.name}.")
        return np.array(number, dtype).tobytes()
    if isinstance(number, float) and not number.is_integer():
        raise _RefusedError(f"is {value}, which is not a whole number. In Python, // divides whole numbers.")
    low, high = _whole_range(dtype)
    if not low <= number <= high:
        raise _RefusedError(f"is {value}, which does not fit: it must be from {low:,} to {high:,}.")
    return np.array(int(number), dtype).tobytes()


def _argument(value: object, param: Parameter) -> Argument:
    if param.pointer:
        return _pointer(value, param)
    if param.type.is_struct or param.dtype is None:
        return _struct(value, param)
    return _number(value, param.dtype).ljust(param.slot.size, b"\0")


def check_arguments(kernel: Signature, values: Sequence[object]) -> list[Argument]:
    if len(values) != len(kernel.params):
        raise LaunchError(
            f"{kernel.name} takes {counted(len(kernel.params), 'argument')}, "
            f"but the launch gives {len(values)}.\n    {kernel}\n"
            "Pass each array as cuda.In(array), cuda.Out(array) or a device buffer, "
            "and grid= and block= by name."
        )
    arguments = []
    for position, (value, param) in enumerate(zip(values, kernel.params, strict=True), 1):
        try:
            arguments.append(_argument(value, param))
        except _RefusedError as reason:
            raise LaunchError(f"Argument {position}, {param.declaration}, {reason}\n    {kernel}") from None
    return arguments
