"""How long a block would wait for results if it had an SM to itself.

One clock follows the block through its visits. Between two branches or barriers, the compiler may put
instructions in any order, so each starts as soon as its operands are ready. Loads that do not depend on each
other therefore overlap, and a load that is started early costs nothing. But a load stays behind an earlier
store, which might be to the same address, unless `__restrict__` rules that out.
"""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from cs61cuda.ptx import Imm, Instruction
from cs61cuda.sim.flow import Node, writes_and_reads
from cs61cuda.sim.speed.instructions import UNROLLING, Cost, costs_in, is_predicated, is_unrolled
from cs61cuda.sim.speed.work import Visit

_BRANCH_CYCLES, _BARRIER_CYCLES = 10, 30


@dataclass(frozen=True)
class _Step:
    instruction: Instruction
    cost: Cost
    writes: list[str]
    reads: list[str]

    @property
    def is_global(self) -> bool:
        spaces = ("shared", "local", "const", "param")
        return not any(name.startswith(spaces) for name in self.instruction.modifiers)

    @cached_property
    def reads_global(self) -> bool:
        return self.instruction.opcode in ("ld", "ldu", "atom") and self.is_global

    @cached_property
    def writes_global(self) -> bool:
        return self.instruction.opcode == "st" and self.is_global


def _steps(node: Node) -> list[_Step]:
    return [_Step(each, cost, *writes_and_reads(each)) for each, cost in costs_in(node)]


class _Clock:
    def __init__(self, registers: int) -> None:
        #: When each register that waits for a load gets its value. Only half of a thread's can do so.
        self._arriving = deque([(0.0, 0)] * (registers // 2), maxlen=registers // 2)
        #: No instruction can start before the last branch or barrier.
        self.earliest = 0.0
        #: When the last instruction so far can have started, and the line whose result held it up.
        self.now, self.held_by = 0.0, 0
        self._ready: dict[str, tuple[float, int]] = {}
        #: When the last store to global memory can have started, and the line that held it up.
        self._stored = (0.0, 0)
        #: When each group of asynchronous copies arrives. The last group is still open.
        self._copies: list[tuple[float, int]] = [(0.0, 0)]

    def run(self, steps: list[_Step], visit: Visit, miss_cycles: float, reread_cycles: float) -> float:
        """Returns the cycles that went on issuing instructions."""
        missed = any(each.turns or (each.new_sectors and not each.lines_written) for each in visit.transfers)
        reread = any(each.old_sectors for each in visit.transfers)
        load_cycles = miss_cycles if missed else reread_cycles if reread else 0.0
        issued, began = 0.0, self.now
        for step in steps:
            line = step.instruction.line or visit.calling_line
            start, cause = max([(self.earliest, line), *(self._ready.get(r, (0, 0)) for r in step.reads)])
            if step.reads_global and "nc" not in step.instruction.modifiers:
                start, cause = max((start, cause), self._stored)
            if step.reads_global:
                start, cause = max([(start, cause), *islice(self._arriving, len(step.writes))])
            if step.writes_global:
                self._stored = max((start, cause), self._stored)
            if step.instruction.opcode == "cp":
                start, cause = max((start, cause), self._copy(step.instruction, (start + miss_cycles, line)))
            latency = max(step.cost.latency, load_cycles if step.reads_global else 0.0)
            for name in step.writes:
                self._ready[name] = start + latency, line if latency else cause
                if step.reads_global:
                    self._arriving.append(self._ready[name])
            issued += step.cost.issued
            if step.cost.issued and start > self.now:
                self.now, self.held_by = start, cause
            if step.instruction.opcode in ("bar", "barrier") and "warp" not in step.instruction.modifiers:
                self.stop(_BARRIER_CYCLES, line)
        self.now = max(self.now, began + issued)
        return issued

    def stop(self, cycles: int, line: int) -> None:
        self.earliest = self.now = self.now + cycles
        self.held_by = self.held_by or line

    def _copy(self, instruction: Instruction, arrival: tuple[float, int]) -> tuple[float, int]:
        """Notes a cp.async instruction. Returns what it has to wait for."""
        modifiers, waited = instruction.modifiers, (0.0, 0)
        if "commit_group" in modifiers:
            self._copies.append((0.0, 0))
        elif "wait_all" in modifiers:
            waited, self._copies = max(self._copies), [(0.0, 0)]
        elif "wait_group" in modifiers and isinstance(allowed := instruction.operands[0], Imm):
            kept = int(allowed.value) + 1
            waited, self._copies = max(self._copies[:-kept], default=waited), self._copies[-kept:]
        else:
            self._copies[-1] = arrival
        return waited


def cycles_waited(
    visits: list[Visit], registers: int, miss_cycles: float, reread_cycles: float
) -> dict[int, float]:
    """By the line that is waited for. The latencies are those of a load of new sectors, and of old ones."""
    nodes = {visit.node for visit in visits}
    steps = {node: _steps(node) for node in nodes}
    branches = {node for node in nodes if len(node.successors) > 1 and not is_predicated(node)}
    unrolled = set(filter(is_unrolled, nodes))
    clock, trips = _Clock(registers), Counter[Node]()
    waited: defaultdict[int, float] = defaultdict(float)
    for visit in visits:
        node, began, clock.held_by = visit.node, clock.now, 0
        issued = clock.run(steps[node], visit, miss_cycles, reread_cycles)
        trips[node] += 1
        if node in branches and not (node in unrolled and trips[node] % UNROLLING):
            clock.stop(_BRANCH_CYCLES, node.instructions[-1].line or visit.calling_line)
        waited[clock.held_by] += visit.weight * (clock.now - began - issued)
    return waited
