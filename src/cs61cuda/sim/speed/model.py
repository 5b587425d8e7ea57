"""Prices a sample on a card.

Each part of the GPU needs some time for its share of the launch. The parts work side by side, so the launch
takes about as long as the busiest one. To that comes the time that blocks spend waiting, less whatever the
other blocks on the same SM can hide.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from cs61cuda.errors import LaunchError
from cs61cuda.ptx.resources import occupancy
from cs61cuda.sim.counters import SECTOR_BYTES, flops_of
from cs61cuda.sim.flow import Node
from cs61cuda.sim.fragments import ELEMENT_BYTES, product_of
from cs61cuda.sim.lanes import WARP
from cs61cuda.sim.speed.cards import Card
from cs61cuda.sim.speed.instructions import Unit, costs_in
from cs61cuda.sim.speed.sampling import Sample
from cs61cuda.sim.speed.waiting import cycles_waited
from cs61cuda.sim.speed.work import LINE_BYTES, Stream, Transfer

ISSUE, L1, L2, DRAM = "issue", "L1 and shared memory", "L2 cache", "DRAM"
LATENCY, ATOMICS, STARTING = "latency", "atomics", "starting blocks"
TOO_FEW, LAUNCH = "too few blocks", "the launch itself"

# Each of these was read off a kernel that little else limits, on an H100 and an H200.
LAUNCH_SECONDS = 3e-6
_CYCLES_TO_START_BLOCK = 1.19
_CYCLES_PER_ATOMIC = 3.48
_CYCLES_PER_LINE_WRITTEN = 4.0
# These are from benchmarks/speed/fit.py.
_CYCLES_PER_GLOBAL_REQUEST = 1.08
_L2_BYTES_PER_CYCLE = 33.0
_L2_CYCLES, _DRAM_CYCLES = 330.0, 820.0
_CYCLES_TO_REPLACE_BLOCK = 56.0
#: The power of the norm that joins the parts' times, and how fast that for waiting grows with the blocks.
_PARTS_POWER, _HIDING = 2.16, 0.3

_SCHEDULERS, _INTEGER_LANES, _SPECIAL_LANES = 4, 64, 16
#: DRAM is read two sectors at a time.
_SECTORS_PER_BURST = 2

#: An amount for each source line. Line 0 has what belongs to none.
ByLine = dict[int, float]


def _by_line(amounts: Iterable[tuple[int, float]], scale: float = 1.0) -> ByLine:
    totals: defaultdict[int, float] = defaultdict(float)
    for line, amount in amounts:
        totals[line] += amount * scale
    return totals


def _total(amounts: ByLine) -> float:
    return sum(amounts.values())


def _norm(values: Iterable[float], power: float) -> float:
    """The sum when `power` is 1. As it grows, the largest value alone."""
    return math.pow(sum(math.pow(value, power) for value in values), 1 / power)


def _share_lost(footprint: float, capacity: float) -> float:
    """How much of what was read a cache has lost when the reads come round again: none until it is half full,
    and all of it once it is half as large again as the cache."""
    return min(1.0, max(0.0, footprint / capacity - 0.5))


def _bursts(sectors: Iterable[int]) -> set[int]:
    return {sector // _SECTORS_PER_BURST for sector in sectors}


@dataclass(frozen=True)
class Price:
    seconds: float
    limited_by: str
    #: The seconds that each limit alone would take.
    limits: dict[str, float]
    #: Each line's share of the time that is not the launch's own.
    lines: ByLine
    flops: float
    blocks_per_sm: int


class _Pricing:
    """Each method named for a limit gives the seconds that it alone would take, by line."""

    def __init__(self, sample: Sample, card: Card) -> None:
        self.sample, self.card, job = sample, card, sample.job
        room = occupancy(card.sm, job.threads, sample.registers, sample.shared_bytes)
        if not room.blocks:
            raise LaunchError(
                f"The {card.name} cannot run this: a block needs more {room.limited_by} than an SM has."
            )
        self.room = room.blocks
        #: On the busiest SM: in all, and at one time.
        self.blocks = -(-job.blocks // card.sms)
        self.resident = min(self.room, self.blocks)
        self.seconds_per_cycle = self.blocks / card.hertz

    @cached_property
    def transfers(self) -> list[tuple[Transfer, float]]:
        """Each with how often the average block makes it."""
        return [
            (transfer, visit.weight * block.share)
            for block in self.sample.blocks
            for visit in block.visits
            for transfer in visit.transfers
        ]

    @cached_property
    def visits(self) -> dict[tuple[Node, int], list[float]]:
        """By basic block and calling line: the warps and the threads that run it in the average block."""
        totals: defaultdict[tuple[Node, int], list[float]] = defaultdict(lambda: [0.0, 0.0])
        for block in self.sample.blocks:
            for visit in block.visits:
                total = totals[visit.node, visit.calling_line]
                total[0] += visit.weight * block.share * visit.warps
                total[1] += visit.weight * block.share * visit.threads
        return totals

    def flops(self) -> float:
        return self.sample.job.blocks * sum(
            threads * sum(map(flops_of, node.code)) for (node, _), (_, threads) in self.visits.items()
        )

    def issue(self) -> ByLine:
        """Four instructions per cycle, unless one kind of unit takes fewer."""
        card = self.card
        lanes: dict[Unit, int] = {
            "fp32": card.fp32_lanes,
            "fp64": card.fp64_lanes,
            "integer": _INTEGER_LANES,
            "special": _SPECIAL_LANES,
        }
        cycles: defaultdict[str, list[tuple[int, float]]] = defaultdict(list)
        for (node, calling_line), (warps, _) in self.visits.items():
            for instruction, cost in costs_in(node):
                line = instruction.line or calling_line
                cycles["schedulers"].append((line, warps * cost.issued / _SCHEDULERS))
                if product := product_of(instruction):
                    terms = product.multiply_adds * ELEMENT_BYTES[product.a.kind] / 2
                    cycles[cost.unit].append((line, warps * terms / card.tensor_terms))
                elif cost.unit in lanes:
                    uses = 1 if cost.unit == "special" else cost.issued
                    cycles[cost.unit].append((line, warps * uses * WARP / lanes[cost.unit]))
        warps_per_sm = self.resident * -(-self.sample.job.threads // WARP)
        scale = self.seconds_per_cycle * _SCHEDULERS / min(_SCHEDULERS, warps_per_sm)
        return max((_by_line(each, scale) for each in cycles.values()), key=_total)

    def l1(self) -> ByLine:
        """One pass per cycle, which may be a shuffle. Requests to global memory have a limit of their own."""
        passes = [(each.line, times * each.passes) for each, times in self.transfers]
        for (node, calling_line), (warps, _) in self.visits.items():
            passes += [(each.line or calling_line, warps) for each in node.code if each.opcode == "shfl"]
        requests = [(each.line, times * each.requests) for each, times in self.transfers]
        scale = self.seconds_per_cycle * LINE_BYTES / self.card.l1_bytes_per_cycle
        return max(
            _by_line(passes, scale), _by_line(requests, scale * _CYCLES_PER_GLOBAL_REQUEST), key=_total
        )

    def l2(self) -> ByLine:
        """What L1 does not have, and every write."""

        def cycles(each: Transfer) -> float:
            written = each.lines_written * _CYCLES_PER_LINE_WRITTEN
            fetched = each.new_sectors + each.old_sectors * self.lost_by_l1
            return written or fetched * SECTOR_BYTES / _L2_BYTES_PER_CYCLE

        amounts = ((each.line, times * cycles(each)) for each, times in self.transfers)
        return _by_line(amounts, self.seconds_per_cycle)

    @cached_property
    def sectors(self) -> dict[Stream, float]:
        """How many different ones the average block touches."""
        totals: defaultdict[Stream, float] = defaultdict(float)
        for each, times in self.transfers:
            if each.stream and each.new_sectors:
                totals[each.stream] += times * each.new_sectors
        return totals

    @cached_property
    def lost_by_l1(self) -> float:
        """The share of old sectors that must be fetched again."""
        read = SECTOR_BYTES * sum(count for (_, is_read), count in self.sectors.items() if is_read)
        return _share_lost(self.resident * (read + self.sample.shared_bytes), self.card.l1_bytes)

    @cached_property
    def lost_by_l2(self) -> float:
        """And the share that must come from DRAM again."""
        fetched = sum(count * self.from_dram[stream] for stream, count in self.sectors.items())
        running = min(self.sample.job.blocks, self.resident * self.card.sms)
        return self.lost_by_l1 * _share_lost(running * fetched, self.card.l2_bytes)

    @cached_property
    def from_dram(self) -> dict[Stream, float]:
        """The bytes that DRAM moves for each sector that a block touches."""
        sample, card, job = self.sample, self.card, self.sample.job
        footprint = max(1.0, SECTOR_BYTES * sum(self.sectors.values()))
        together = max(self.resident * card.sms, card.l2_bytes / footprint)
        across = min(job.grid[0], together)
        down = min(job.grid[1], together / across)
        moved = {}
        for stream, count in self.sectors.items():
            touched = next(block.sectors[stream] for block in sample.blocks if block.sectors.get(stream))
            size = float(SECTOR_BYTES * _SECTORS_PER_BURST * len(_bursts(touched)) / len(touched))
            own = _bursts(sample.blocks[0].sectors.get(stream, ()))
            # Blocks that run together fetch what they have in common only once.
            for neighbour, side in zip(sample.neighbours, (across, down), strict=True):
                if neighbour and own:
                    common = len(own & _bursts(neighbour.sectors.get(stream, ()))) / len(own)
                    size *= 1 - common * (1 - 1 / side)
            # However a grid is numbered, they cannot fetch more than the whole array.
            whole = sample.array_bytes[stream[0]]
            rounds = 1 if whole <= card.l2_bytes / 2 else max(1, job.blocks / together)
            moved[stream] = min(size, rounds * whole / (count * job.blocks))
        return moved

    def dram(self) -> ByLine:
        amounts = (
            (each.line, times * sectors * self.from_dram[each.stream])
            for each, times in self.transfers
            if each.stream and (sectors := each.new_sectors + each.old_sectors * self.lost_by_l2)
        )
        return _by_line(amounts, self.sample.job.blocks / self.card.dram_bytes_per_second)

    def atomics(self) -> ByLine:
        """Updates of the busiest address take turns."""
        return max(self._queues(), key=_total, default={})

    def _queues(self) -> Iterator[ByLine]:
        atomics = [(each, times) for each, times in self.transfers if each.turns]
        for stream in {each.stream for each, _ in atomics if each.stream}:
            touched = [found for block in self.sample.blocks if (found := block.sectors.get(stream))]
            common = set.intersection(*touched)
            turns: defaultdict[int, list[tuple[int, float]]] = defaultdict(list)
            for each, times in atomics:
                for sector in each.turns.keys() & (common or touched[0]) if each.stream == stream else ():
                    turns[sector].append((each.line, times * each.turns[sector]))
            # Trips that were skipped spread their updates over the sectors that only they touch.
            spread = min(1.0, max(map(len, touched)) / self.sectors[stream])
            blocks = self.sample.job.blocks if common else len(touched)
            for amounts in turns.values():
                yield _by_line(amounts, spread * blocks * _CYCLES_PER_ATOMIC / self.card.hertz)

    def starting(self) -> ByLine:
        return {0: self.sample.job.blocks * _CYCLES_TO_START_BLOCK / self.card.hertz}

    def latency(self) -> ByLine:
        """Each wave of blocks waits as long as one block does."""
        read = {stream: count for stream, count in self.sectors.items() if stream[1]}
        fetched = sum(count * min(1, self.from_dram[stream] / SECTOR_BYTES) for stream, count in read.items())
        waves = -(-self.blocks // self.resident)
        # In the first wave L2 is empty, and a block waits for DRAM even if another block asked first.
        from_dram = max(fetched / max(1.0, sum(read.values())), 1 / waves)
        miss_cycles = _L2_CYCLES + (_DRAM_CYCLES - _L2_CYCLES) * from_dram
        reread_cycles = _L2_CYCLES * self.lost_by_l1 + (_DRAM_CYCLES - _L2_CYCLES) * self.lost_by_l2
        waits = [
            (cycles_waited(block.visits, self.sample.registers, miss_cycles, reread_cycles), block.share)
            for block in self.sample.blocks
        ]
        usual = _by_line(
            (line, waves * share * cycles) for each, share in waits for line, cycles in each.items()
        )
        longest = max([usual, *(each for each, _ in waits)], key=_total)
        return _by_line([*longest.items(), (0, waves * _CYCLES_TO_REPLACE_BLOCK)], 1 / self.card.hertz)


def price(sample: Sample, card: Card) -> Price:
    """Raises LaunchError if no block fits on the card's SMs."""
    pricing = _Pricing(sample, card)
    parts = {
        ISSUE: pricing.issue(),
        L1: pricing.l1(),
        L2: pricing.l2(),
        DRAM: pricing.dram(),
        ATOMICS: pricing.atomics(),
        STARTING: pricing.starting(),
    }
    waits = pricing.latency()
    limits = {name: _total(part) for name, part in parts.items()}
    busy, waiting = _norm(limits.values(), _PARTS_POWER), _total(waits)
    power = 1 + _HIDING * math.log2(pricing.resident)
    running = _norm((busy, waiting), power)

    waiting_share = (waiting / running) ** power
    shares = [(waits, waiting_share)]
    shares += [(parts[name], (1 - waiting_share) * (limits[name] / busy) ** _PARTS_POWER) for name in parts]
    lines = _by_line(
        (line, share * seconds / total)
        for part, share in shares
        if (total := _total(part))
        for line, seconds in part.items()
    )
    limits |= {LATENCY: waiting, LAUNCH: LAUNCH_SECONDS}
    limit = max(limits, key=limits.__getitem__)
    idle_sms = limit in (ISSUE, L1, L2) and 2 * sample.job.blocks <= card.sms
    if idle_sms or (limit == LATENCY and 2 * pricing.resident <= pricing.room):
        limit = TOO_FEW
    return Price(LAUNCH_SECONDS + running, limit, limits, lines, pricing.flops(), pricing.resident)
