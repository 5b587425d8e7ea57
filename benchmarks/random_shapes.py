"""`sgemm.matmul` beside cuBLAS at shapes that nothing was tuned for. It needs an H100 or an H200.

    python benchmarks/random_shapes.py

Each side is drawn evenly on a log scale, and half of the shapes have sides that are multiples of 8.
"""

import math
import random

from cs61cuda import sgemm

COUNT = 60
#: Multiply-adds. A smaller product takes about as long as an empty launch.
SMALLEST, LARGEST = 10**7, 10**11


def random_shapes() -> list[tuple[int, ...]]:
    draw, shapes = random.Random(61), list[tuple[int, ...]]()
    while len(shapes) < COUNT:
        unit = 8 if len(shapes) % 2 else 1
        sides = (2 ** draw.uniform(shortest, 14) for shortest in (0, 0, 5))
        shape = tuple(math.ceil(side / unit) * unit for side in sides)
        if SMALLEST <= math.prod(shape) <= LARGEST:
            shapes.append(shape)
    return shapes


if __name__ == "__main__":
    run = sgemm.measure("shapes", shapes=random_shapes(), only=["matmul", "tensor_cores", "cuBLAS"])
    print(run)
    for name in ("matmul", "tensor_cores"):
        print(f"{name}: {sum(ratio >= 0.97 for ratio in run.ratios(name).values())} of {COUNT} reach 0.97")
