"""One kernel of one build, with the functions it calls, made ready to run. All of it is done on first use."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from cs61cuda.errors import UnsupportedError
from cs61cuda.ptx import Function, Instruction, Module, Variable
from cs61cuda.ptx.symbols import Symbols
from cs61cuda.sim import isa
from cs61cuda.sim.affine import address_registers
from cs61cuda.sim.assembler import fuse_products, merge_shared_accesses, place_shared_arrays, shared_skews
from cs61cuda.sim.flow import CARRY, Node, build_flow, writes_and_reads
from cs61cuda.sim.lanes import Value
from cs61cuda.sim.linker import Linker
from cs61cuda.sim.lowering import layout_of, lower
from cs61cuda.sim.memory import (
    LOCALS_PER_DEPTH,
    PARAM_SLOTS,
    SHARED_SLOTS,
    Layout,
    PrivateArrays,
    filler,
    origin_of,
)
from cs61cuda.sim.spelling import Constants
from cs61cuda.sim.subscripts import check_subscripts
from cs61cuda.sim.variables import SourceVariables
from cs61cuda.sim.wmma import expand_wmma


@dataclass(eq=False)
class Block:
    """A basic block. Its number is its place in the running order."""

    routine: Routine
    number: int
    node: Node
    #: Where in a frame each of its registers is kept.
    slots: dict[str, int]
    successors: list[Block] = field(default_factory=list)

    @cached_property
    def code(self) -> isa.Code:
        routine, program = self.routine, self.routine.program
        scope = isa.Scope(
            self.slots,
            routine.dtypes,
            routine.maybe_unset,
            program.module.functions,
            lambda name: program.address_of(name, routine.function),
            program.for_replay,
            routine.affine,
        )
        return isa.decode_block(self.node, scope)

    @cached_property
    def live(self) -> list[int]:
        return [self.routine.lasting[name] for name in self.node.live]

    @cached_property
    def kept_across_call(self) -> list[int]:
        """For a block that ends in a call: the registers that must survive it."""
        results = writes_and_reads(self.node.instructions[-1])[0]
        return [self.routine.lasting[name] for name in self.successors[0].node.live.difference(results)]

    @cached_property
    def line(self) -> int:
        """The line where it starts; for a loop's way back, where the loop starts."""
        node = self.node.successors[0] if self.node.loop_depth else self.node
        return next((each.line for each in node.instructions if each.line), 0)


class Routine:
    """A function's blocks, and the layout of its frame: a list with one value for each register."""

    def __init__(self, program: Program, function: Function) -> None:
        self.program = program
        self.function = function
        self.number = len(program.routines)
        constants = Constants(program.source, program.linker.compiled.options, function.name)
        lowered = lower(function, program.symbols, constants, program.add_local)
        if program.symbols:
            lowered.code = check_subscripts(lowered.code, program.source, program.declared_layout)
        else:
            lowered.code = merge_shared_accesses(
                place_shared_arrays(fuse_products(lowered.code), program.skews)
            )
        expand_wmma(lowered)
        if program.for_replay:
            program.variables.add(function, lowered)
        nodes = build_flow(lowered.code, function.body.tables, lowered.results)
        self.dtypes = {name: isa.storage(kind) for name, kind in lowered.registers.items()}
        self.dtypes[CARRY.name] = np.dtype(bool)
        #: The registers that may hold an Affine in place of an array.
        self.affine = address_registers(lowered.code, self.dtypes) if program.affine else frozenset()
        params = [param.name for param in lowered.params]
        #: The registers that carry a value from one block to another. The rest share scratch places.
        self.lasting = {name: slot for slot, name in enumerate(dict.fromkeys([*params, *_all_live(nodes)]))}
        self.param_dtypes = [self.dtypes[name] for name in params]
        self.size = len(self.lasting)
        blocks = {node: Block(self, number, node, self._place(node)) for number, node in enumerate(nodes)}
        for node, block in blocks.items():
            block.successors = [blocks[successor] for successor in node.successors]
        self.entry = blocks[nodes[0]]
        self._unset = nodes[0].live.difference(params)
        #: The registers that may hold a value which nothing ever set.
        self.maybe_unset = _copies_of(self._unset, lowered.code) if program.symbols else set()

    def _place(self, node: Node) -> dict[str, int]:
        """Reuses a scratch place once its register is dead, so that few arrays are alive at a time."""
        uses = [writes + reads for writes, reads in map(writes_and_reads, node.instructions)]
        remaining = Counter(name for names in uses for name in names)
        slots: dict[str, int] = {}
        free: list[int] = []
        top = len(self.lasting)
        for names in uses:
            for name in names:
                if name in self.lasting:
                    slots[name] = self.lasting[name]
                elif name not in slots:
                    slots[name], top = (free.pop(), top) if free else (top, top + 1)
            for name in names:
                remaining[name] -= 1
                if not remaining[name] and name not in self.lasting:
                    free.append(slots[name])
        self.size = max(self.size, top)
        return slots

    def new_frame(self, arguments: list[Value], unset: int) -> list[Value]:
        frame = arguments + [None] * (self.size - len(arguments))
        for name in self._unset:
            frame[self.lasting[name]] = filler(unset, self.dtypes[name])
        return frame


def _all_live(nodes: list[Node]) -> list[str]:
    return sorted(frozenset().union(*(node.live for node in nodes)))


def _copies_of(registers: frozenset[str], code: list[Instruction]) -> set[str]:
    found = set(registers)
    moves = [writes_and_reads(each) for each in code if each.opcode == "mov"] if found else []
    while fresh := {name for writes, reads in moves if found.intersection(reads) for name in writes} - found:
        found |= fresh
    return found


def _source_name(symbol: str) -> str:
    """`tile` for `_ZZ6kernelE4tile`."""
    for found in re.finditer(r"E(\d+)", symbol):
        name = symbol[found.end() :]
        if symbol.startswith("_ZZ") and re.fullmatch(rf".{{{min(int(found[1]), 999)}}}(_\d+)?", name):
            return name[: int(found[1])]
    return symbol


class Program:
    def __init__(
        self,
        linker: Linker,
        module: Module,
        kernel: str,
        debug: bool,
        for_replay: bool = False,
        affine: bool = False,
    ) -> None:
        self.linker = linker
        self.module = module
        self.source = linker.compiled.source
        #: Only a debug build's stack frames match the debug information.
        self.symbols: Symbols | None = linker.compiled.symbols if debug else None
        self.kernel = module.functions[kernel]
        #: A replay shows observers every instruction, and is slower for it.
        self.for_replay = for_replay
        #: Whether addresses are kept as in `affine.py`. A replay and an estimate need plain registers.
        self.affine = affine
        self.skews = {} if debug else shared_skews(self.kernel, module)
        self.routines: dict[str, Routine] = {}
        self.arrays = PrivateArrays()
        self._shared_slots: dict[str, int] = {}

    def routine(self, function: Function) -> Routine:
        if function.name not in self.routines:
            self.routines[function.name] = Routine(self, function)
        return self.routines[function.name]

    @cached_property
    def variables(self) -> SourceVariables:
        return SourceVariables(self.module, self.source)

    @cached_property
    def reachable_text(self) -> str:
        """The PTX of the kernel and of every function that it names."""
        functions = [self.kernel]
        for function in functions:
            names = dict.fromkeys(re.findall(r"(?<![%.\w])[_a-zA-Z][\w$]*(?=\s*[,;])", function.text or ""))
            called = [self.module.functions[name] for name in names if name in self.module.functions]
            functions += [callee for callee in called if callee not in functions]
        return "".join(function.text or "" for function in functions)

    @cached_property
    def has_fence(self) -> bool:
        return bool(re.search(r"\b(?:membar|fence)\.", self.reachable_text))

    @cached_property
    def has_swap(self) -> bool:
        return ".cas." in self.reachable_text

    @cached_property
    def declared_bytes(self) -> dict[str, int]:
        """The sizes of the "local" arrays, added up, and of the "shared" ones."""
        total = {"local": 0, "shared": 0}
        for space, size in re.findall(r"\.(local|shared)\s[^;\[]*\[(\d{1,12})\]", self.reachable_text):
            total[space] += int(size)
        return total

    def add_local(self, layout: Layout) -> int:
        if len(self.arrays.local) == LOCALS_PER_DEPTH:
            raise UnsupportedError(f"The simulator runs kernels with up to {LOCALS_PER_DEPTH} local arrays.")
        self.arrays.local.append(layout)
        return len(self.arrays.local) - 1

    def declared_layout(self, array: str | int) -> Layout | None:
        """That of a local array by its number, or of any other by its PTX name."""
        if isinstance(array, int):
            return self.arrays.local[array]
        declared = self.linker.compiled.symbols.variables.get(array)
        return layout_of(declared[0], array, "shared", declared[0].type.size) if declared else None

    def address_of(self, name: str, function: Function) -> int:
        """The address of a variable, parameter or function that `function` names."""
        for slot, param in zip(PARAM_SLOTS, self.kernel.params, strict=False):
            if param.name == name:
                return origin_of(slot)
        variable = function.body.variables.get(name) or self.module.variables.get(name)
        if variable and variable.space == "shared":
            return origin_of(self._shared_slot(variable))
        return self.linker.address_of(variable or name, self.module)

    def _shared_slot(self, variable: Variable) -> int:
        key = variable.name if variable.size else "all extern arrays are one"
        if key not in self._shared_slots:
            if len(self.arrays.shared) == len(SHARED_SLOTS):
                raise UnsupportedError(
                    f"The simulator runs kernels with up to {len(SHARED_SLOTS)} shared arrays."
                )
            slot = self._shared_slots[key] = SHARED_SLOTS[len(self.arrays.shared)]
            declared: Any = self.linker.compiled.symbols.variables.get(variable.name, [None])[0]
            skew = self.skews.get(variable.name, 0)
            layout = layout_of(declared, _source_name(variable.name), "shared", skew + variable.size)
            self.arrays.shared[slot] = replace(layout, skew=skew)
        return self._shared_slots[key]
