"""The GPUs that a time can be estimated for."""

from __future__ import annotations

from dataclasses import dataclass

from cs61cuda.errors import LaunchError
from cs61cuda.ptx.resources import GPUS, Gpu

#: The share of its datasheet's bandwidth that a streaming kernel gets, on both measured cards.
_DRAM_EFFICIENCY = 0.91


@dataclass(frozen=True)
class Card:
    """Figures from NVIDIA's datasheets. Those that no datasheet has are in cycles, where they are used."""

    name: str
    sm: Gpu
    sms: int
    hertz: float
    peak_dram_bytes_per_second: float
    l2_bytes: int
    #: For one SM, with its shared memory.
    l1_bytes: int
    #: For one SM, in one cycle.
    fp32_lanes: int
    fp64_lanes: int
    #: Multiply-adds of 16-bit values. TF32 has half as many.
    tensor_terms: int
    l1_bytes_per_cycle: int
    #: Whether the model's constants come from times taken on this card.
    measured: bool

    @property
    def dram_bytes_per_second(self) -> float:
        return _DRAM_EFFICIENCY * self.peak_dram_bytes_per_second


CARDS = {
    card.name: card
    for card in (
        Card(
            "H200", GPUS["H100"], 132, 1.98e9, 4800e9, 50 << 20, 256 << 10, 128, 64, 2048, 128, measured=True
        ),
        Card(
            "H100", GPUS["H100"], 132, 1.98e9, 3350e9, 50 << 20, 256 << 10, 128, 64, 2048, 128, measured=True
        ),
        Card(
            "A100", GPUS["A100"], 108, 1.41e9, 1555e9, 40 << 20, 192 << 10, 64, 32, 1024, 128, measured=False
        ),
        Card("T4", GPUS["T4"], 40, 1.59e9, 320e9, 4 << 20, 96 << 10, 64, 2, 512, 64, measured=False),
    )
}
DEFAULT_CARD = "H200"


def find_card(name: object) -> Card:
    if not isinstance(name, str) or name.upper() not in CARDS:
        raise LaunchError(
            f"There is no estimate for the device {name!r:.60}. Choose from {', '.join(CARDS)}."
        )
    return CARDS[name.upper()]
