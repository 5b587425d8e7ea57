"""Follows a value back through `mma`, `ldmatrix` and `movmatrix`, to the lanes that held its parts."""

from __future__ import annotations

from collections.abc import Callable, Generator
from typing import Any

from cs61cuda.ptx import Operand, items_of
from cs61cuda.sim.fragments import (
    ELEMENT_BYTES,
    LANES_PER_ROW,
    TILE_ROWS,
    Fragment,
    Product,
    product_of,
    tile_sources,
)
from cs61cuda.sim.isa.decoder import U32
from cs61cuda.sim.lanes import WARP
from cs61cuda.sim.memory import Region
from cs61cuda.sim.replay import expression
from cs61cuda.sim.replay.expression import Expression, product, weighted_sum
from cs61cuda.sim.replay.search import Answer, Question, Search, as_number, halves_of, joined
from cs61cuda.sim.replay.tape import Event, Tape

TENSOR_OPCODES = frozenset({"mma", "ldmatrix", "movmatrix"})


class TensorOrigins:
    """`read` and `memory` carry a search on, from an operand or from an array. `bits` gives an operand."""

    def __init__(
        self,
        tape: Tape,
        read: Callable[[Event, Operand, range], Search],
        memory: Callable[[Event, Region, int, int], Search],
        bits: Callable[[Event, Operand], Any],
    ) -> None:
        self._tape, self._read, self._memory, self._bits = tape, read, memory, bits

    def _in_lane(self, event: Event, lane: int) -> Event:
        return Event(event.time, event.thread - event.thread % self._tape.threads % WARP + int(lane))

    def of_result(self, event: Event, position: int, wanted: range) -> Search:
        instruction, lane = (
            self._tape.entries[event.time].instruction,
            event.thread % self._tape.threads % WARP,
        )
        form, parts = product_of(instruction), []
        for half in [0] if form and form.d.kind == "f32" else halves_of(wanted):
            if form:
                place = form.d.places[position * form.d.per_register + half, lane]
                parts.append((yield from self._dot_product(event, form, *divmod(place, form.d.columns))))
            else:
                rows, columns = tile_sources("trans" in instruction.modifiers)
                parts.append(
                    (yield from self._of_tile(event, position, rows[half, lane], columns[half, lane]))
                )
        return joined(parts)

    def _of_tile(self, event: Event, tile: int, row: int, column: int) -> Search:
        """An element of what `movmatrix` was given, or of what `ldmatrix` read."""
        instruction = self._tape.entries[event.time].instruction
        if instruction.opcode == "movmatrix":
            part, half = divmod(int(column), 2)
            holder = self._in_lane(event, LANES_PER_ROW * row + part)
            return (yield from self._read(holder, instruction.operands[1], range(2 * half, 2 * half + 2)))
        giver = self._in_lane(event, TILE_ROWS * tile + row)
        move = self._tape.move_of(giver, reading=True)
        assert move
        start = int(self._tape.of_thread(move.access.offset, giver) + 2 * column)
        return (yield from self._memory(giver, move.access.region, start, 2))

    def _of_fragment(
        self, event: Event, operand: Operand, fragment: Fragment, row: int, column: int
    ) -> Generator[Question, Answer, expression.Operand]:
        element, lane = divmod(int(fragment.holders[row, column]), WARP)
        register, half = divmod(element, fragment.per_register)
        holder, held, size = (
            self._in_lane(event, lane),
            items_of(operand)[register],
            ELEMENT_BYTES[fragment.kind],
        )
        found = yield from self._read(holder, held, range(half * size, (half + 1) * size))
        bits = self._bits(holder, held).view(U32) >> 16 * half
        return found or as_number(bits, fragment.kind.removeprefix("t"))

    def _dot_product(self, event: Event, form: Product, row: int, column: int) -> Search:
        _, a, b, c = self._tape.entries[event.time].instruction.operands
        terms = [(yield from self._of_fragment(event, c, form.c, row, column))]
        for k in range(form.a.columns):
            left = yield from self._of_fragment(event, a, form.a, row, k)
            right = yield from self._of_fragment(event, b, form.b, column, k)
            if isinstance(left, Expression) or isinstance(right, Expression):
                terms.append(product(left, right))
            else:
                terms.append(left * right)
        if not any(isinstance(term, Expression) for term in terms):
            return None
        return weighted_sum(*((1, term) for term in terms))
