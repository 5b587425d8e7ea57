"""A compiled source, loaded on the simulated device."""

from __future__ import annotations

from cs61cuda.ptx import PtxError, parse_module
from cs61cuda.ptx.compiled import Compiled
from cs61cuda.sim.heap import Heap
from cs61cuda.sim.linker import Linker
from cs61cuda.sim.program import Program


class SimModule(Linker):
    """Both builds share its variables."""

    def __init__(self, heap: Heap, compiled: Compiled) -> None:
        super().__init__(heap, compiled)
        self._programs: dict[tuple[str, bool, bool], Program] = {}

    def replace(self, compiled: Compiled) -> None:
        """Takes the same source with more template instances. Variables keep their values."""
        self.compiled = compiled
        self._programs.clear()

    def program(self, kernel: str, debug: bool, for_replay: bool = False) -> Program:
        key = kernel, debug, for_replay
        if key not in self._programs:
            module = parse_module(self.compiled.debug_ptx if debug else self.compiled.ptx)
            if kernel not in module.functions:
                raise PtxError(f"it has no kernel {kernel}")
            self._programs[key] = Program(self, module, kernel, debug, for_replay, affine=not for_replay)
        return self._programs[key]
