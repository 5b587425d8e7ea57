"""Accesses that miss their array, and reads of what was never written."""

from __future__ import annotations

from cs61cuda.errors import FaultKind, KernelFault, line_text
from cs61cuda.sim.cursor import Cursor
from cs61cuda.sim.faults.wording import (
    NOUN,
    VERB,
    element_at,
    fault_at,
    first_thread,
    grid_place,
    holds_wider_elements,
    others,
    thread_name,
)
from cs61cuda.sim.job import Job
from cs61cuda.sim.lanes import Lanes
from cs61cuda.sim.memory import GLOBAL_SLOTS, SLOT_BITS, Access, Layout
from cs61cuda.sim.report import READ
from cs61cuda.sim.spelling import declared_without_value, operators_in, words_in

SPARE_THREAD = (
    "The grid rounds up past the data, and this thread is beyond its edge: does a guard come first?"
)


def _extent(layout: Layout, width: int) -> str:
    if holds_wider_elements(layout, width):
        return f"{layout.name} has room for {layout.size // width} of them"
    unit = "element" if layout.name.isidentifier() else "byte"
    shape = f" ({' x '.join(map(str, layout.shape))})" if len(layout.shape) > 1 else ""
    count = layout.elements if unit == "element" else layout.size
    return f"{layout.name or 'it'} has {count} {unit}{'' if count == 1 else 's'}{shape}"


def _bounds_hint(cursor: Cursor, layout: Layout, offset: int, thread: int, width: int) -> str:
    if layout.space == "shared" and not layout.size:
        return "An extern __shared__ array gets its size from the launch: pass shared=BYTES."
    if offset < 0:
        return "The index is negative: does a neighbour such as i - 1 need a guard, or did an int overflow?"
    if layout.space == "shared":
        return (
            "Each block has its own shared array: is it indexed by threadIdx, "
            "and as large as the block needs?"
        )
    if layout.space != "global":
        return (
            "Check the loop's bound against the array's size: the last valid index is one less than the size."
        )
    if _is_spare(cursor.job, thread, max(1, width // layout.dtype.itemsize)):
        return SPARE_THREAD
    return "Check each part of the index, its row length above all, then the guard and the launch's sizes."


def _is_spare(job: Job, thread: int, elements_each: int) -> bool:
    """Whether the grid rounds up past one of the data's sizes, and the thread lies beyond that size."""
    lengths = {layout.elements for layout in job.layouts.values()}
    sizes = {extent for layout in job.layouts.values() for extent in layout.shape}
    for value, param in zip(job.params, job.kernel.params, strict=True):
        number = int.from_bytes(value, "little", signed=True)
        is_count = not param.pointer and param.dtype and param.dtype.kind in "iu" and number > 0
        if is_count and any(length % number == 0 for length in lengths):
            sizes.add(number)
    for at, side, blocks in zip(grid_place(job, thread), job.block, job.grid, strict=True):
        covered, reach = side * blocks * elements_each, (at + 1) * elements_each
        if side * blocks == 1 or covered in sizes:
            continue
        rounds_up = [size for size in sizes if size > covered - side * elements_each or size in lengths]
        if any(size < reach for size in rounds_up):
            return True
    return False


def weak_guard(line: int, condition: str, leaves: bool) -> str:
    """The hint for a spare thread that passed a test. With `leaves`, the test is one that returns."""
    if ("&&" if leaves else "||") in condition:
        fix = (
            "One index out of range is enough to return: join the tests with ||."
            if leaves
            else "Every index must be in range: join the tests with &&."
        )
    elif (">" if leaves else "<=") in operators_in(condition):
        fix = f"The last valid index is one less than the size: use {'>=' if leaves else '<'}."
    else:
        fix = "Does it test every index against its own size, and does it cover this line?"
    return (
        f"This thread is past the data's edge, but the test on line {line} let it through: {condition}. {fix}"
    )


def bad_access(cursor: Cursor, access: Access, kind: int, alignment: int) -> KernelFault:
    """Out of bounds or misaligned, whichever the first offending lane is."""
    layout, offset = access.region.layout, access.offset
    outside = (offset < 0) | (offset > layout.size - access.width)
    askew = offset % alignment != 0
    offenders = access.lanes.where(outside | askew) or access.lanes
    misaligned = bool(offenders.of_first(askew))
    offenders = offenders.where(askew if misaligned else outside) or offenders
    thread, at = first_thread(cursor, offenders), offenders.of_first(offset)
    index, element = element_at(layout, at - layout.skew, 1 if misaligned else access.width)
    who, wide = f"{thread_name(cursor, thread)} {VERB[kind]}", access.width > layout.dtype.itemsize > 1
    if misaligned:
        title = f"Misaligned {NOUN[kind]}"
        detail = (
            f"{who} {alignment} bytes at {element}, "
            f"which is {at % alignment} bytes past a multiple of {alignment}."
        )
        hint = (
            "A vector access must start at a multiple of its own size, "
            "as a float4 does at an index divisible by 4. "
            "Rows keep that only if their length is divisible too: use single elements where it is not."
        )
        if layout.skew:
            hint = (
                "A shared array starts wherever the one before it ends: declare this one with __align__(16)."
            )
    else:
        title = f"Out-of-bounds {NOUN[kind]}"
        what = f"{access.width // layout.dtype.itemsize} elements from {element}" if wide else element
        detail = f"{who} {what}, but {_extent(layout, access.width)}."
        hint = _bounds_hint(cursor, layout, at, thread, access.width)
    fault_kind: FaultKind = "misaligned" if misaligned else "out_of_bounds"
    detail += others(offenders.count)
    return fault_at(
        cursor, fault_kind, access.line, thread, title, detail, hint, array=layout.name or None, index=index
    )


def wild_access(cursor: Cursor, line: int, lanes: Lanes, kind: int, address: int) -> KernelFault:
    thread = first_thread(cursor, lanes)
    if address < 1 << 32:
        where, hint = "through a null pointer", "Was the pointer set, and is it the argument that you meant?"
    elif address >> SLOT_BITS in GLOBAL_SLOTS:
        where, hint = "memory that is not allocated", "Was the buffer freed? Is the index far too large?"
    else:
        where, hint = (
            "an address that is in no array",
            "Is the pointer set? Is the index negative, or far too large?",
        )
    detail = f"{thread_name(cursor, thread)} {VERB[kind]} {where} (address {address:#x})."
    return fault_at(cursor, "out_of_bounds", line, thread, f"Out-of-bounds {NOUN[kind]}", detail, hint)


def outside_row(
    cursor: Cursor, line: int, lanes: Lanes, kind: int, layout: Layout, offset: int, subscripts: list[int]
) -> KernelFault:
    """A subscript after the first is out of range, though the address may be within the array."""
    thread, written = first_thread(cursor, lanes), "".join(f"[{each}]" for each in subscripts)
    declared = "".join(f"[{extent}]" for extent in layout.shape)
    detail = (
        f"{thread_name(cursor, thread)} {VERB[kind]} {layout.name}{written}, "
        f"but it is declared as {layout.name}{declared}.{others(lanes.count)}"
    )
    hint = (
        "Each subscript has a limit of its own, and past the end of a row lies the next row. "
        "Check the loop's bound, and the order of the subscripts."
    )
    known = {"array": layout.name, "index": offset // layout.dtype.itemsize}
    return fault_at(
        cursor, "out_of_bounds", line, thread, f"Out-of-bounds {NOUN[kind]}", detail, hint, **known
    )


def uninitialized(cursor: Cursor, access: Access, kind: int) -> KernelFault:
    thread, offset = first_thread(cursor, access.lanes), access.lanes.of_first(access.offset)
    more = others(access.lanes.count)
    return unset_element(cursor, access.line, thread, access.region.layout, offset, more, kind, access.width)


def unset_element(
    cursor: Cursor,
    line: int,
    thread: int,
    layout: Layout,
    offset: int,
    more: str,
    kind: int = READ,
    width: int = 1,
) -> KernelFault:
    """`more` ends the account of what happened."""
    index, element = element_at(layout, offset, width)
    detail = f"{thread_name(cursor, thread)} {VERB[kind]} {element}, which nothing has written.{more}"
    hint = {
        "global": "cuda.Out and mem_alloc give memory with no values in it: write it first, "
        "or pass cuda.InOut.",
        "shared": "Shared memory starts with no values in it: does every element get one, "
        "past the data's edge too?",
    }.get(
        layout.space,
        "A thread's own array starts with no values in it: give it some, as in float a[4] = {0};",
    )
    title = f"Read of uninitialised {layout.space} memory"
    return fault_at(
        cursor, "uninitialized", line, thread, title, detail, hint, array=layout.name, index=index
    )


def unset_variable(cursor: Cursor, line: int, lanes: Lanes) -> KernelFault:
    source, thread = cursor.job.source, first_thread(cursor, lanes)
    words, unset = words_in(line_text(source, line or cursor.calling_line)), declared_without_value(source)
    name = next((word for word in words if word in unset), None)
    detail = f"{thread_name(cursor, thread)} used {name or 'a variable'} before giving it a value." + others(
        lanes.count
    )
    hint = "A variable does not start at zero by itself: give it a value where it is declared."
    return fault_at(cursor, "uninitialized", line, thread, "Uninitialised variable", detail, hint, array=name)
