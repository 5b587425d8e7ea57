"""Drawings for "The ladder"."""

from collections.abc import Callable, Iterable
from itertools import groupby

from cs61cuda.site.drawing import Drawing, drawing

#: The rows and the columns of the block's tile at whose crossings a thread's outputs lie.
Outputs = tuple[Iterable[int], Iterable[int]]


def _runs(indices: Iterable[int]) -> list[tuple[int, int]]:
    """The start and the length of each stretch of consecutive indices."""
    groups = groupby(enumerate(sorted(set(indices))), key=lambda pair: pair[1] - pair[0])
    stretches = [[index for _, index in group] for _, group in groups]
    return [(stretch[0], len(stretch)) for stretch in stretches]


def _fours(first: int, count: int, apart: int) -> list[int]:
    return [first + group * apart + e for group in range(count) for e in range(4)]


def _tiles(
    d: Drawing,
    shape: tuple[int, int],
    threads: int,
    outputs: Callable[[int], Outputs],
    thread: int,
    notes: tuple[str, str, str],
) -> None:
    """A block's tile of C, with every warp outlined, and `thread` and its warp filled in."""
    rows, columns = shape
    left, top = 12, 14
    scale = (d.height - 2 * top) / rows

    def paint(owners: Iterable[int], fill: str, stroke: str | None) -> None:
        owned = [outputs(owner) for owner in owners]
        for i, height in _runs(i for own_rows, _ in owned for i in own_rows):
            for j, width in _runs(j for _, own_columns in owned for j in own_columns):
                d.box(
                    left + j * scale,
                    top + i * scale,
                    width * scale,
                    height * scale,
                    fill=fill,
                    stroke=stroke,
                    radius=0,
                )

    for first in range(0, threads, 32):
        paint(range(first, first + 32), "block-0" if first <= thread < first + 32 else "many", "paper")
    paint([thread], "both", None)

    x, step = left + columns * scale + 12, (d.height - 2 * top) / 3
    levels = zip(("Block", "One warp", "One thread"), ("many", "block-0", "both"), notes, strict=True)
    for level, (name, colour, note) in enumerate(levels):
        y = top + level * step
        d.box(x, y, 12, 12, fill=colour)
        d.text(x + 18, y + 6, name, anchor="start", bold=True)
        for line, words in enumerate(note.split("\n")):
            d.text(x + 18, y + 21 + 13 * line, words, anchor="start", size=11)


@drawing(height=220)
def tiles_uncoalesced(d: Drawing) -> None:
    notes = ("32 × 32 outputs\n32 warps", "a column, 32 × 1", "one output")
    _tiles(d, (32, 32), 1024, lambda t: ([t % 32], [t // 32]), 169, notes)


@drawing(height=220)
def tiles_coalesced(d: Drawing) -> None:
    notes = ("32 × 32 outputs\n32 warps", "a row, 1 × 32", "one output")
    _tiles(d, (32, 32), 1024, lambda t: ([t // 32], [t % 32]), 169, notes)


@drawing(height=220)
def tiles_registers(d: Drawing) -> None:
    def outputs(t: int) -> Outputs:
        return range(t // 16 * 8, t // 16 * 8 + 8), range(t % 16, 128, 16)

    _tiles(
        d,
        (128, 128),
        256,
        outputs,
        35,
        ("128 × 128 outputs\n8 warps", "16 × 128", "8 × 8, as 8 strips\nof 8 × 1"),
    )


@drawing(height=220)
def tiles_float4(d: Drawing) -> None:
    def outputs(t: int) -> Outputs:
        return range(t // 16 * 8, t // 16 * 8 + 8), _fours(t % 16 * 4, 2, 64)

    _tiles(
        d,
        (128, 128),
        256,
        outputs,
        35,
        ("128 × 128 outputs\n8 warps", "16 × 128", "8 × 8, as 2 strips\nof 8 × 4"),
    )


@drawing(height=220)
def tiles_tuned(d: Drawing) -> None:
    def outputs(t: int) -> Outputs:
        return range(t // 16 * 16, t // 16 * 16 + 16), _fours(t % 16 * 4, 2, 64)

    _tiles(
        d,
        (128, 128),
        128,
        outputs,
        35,
        ("128 × 128 outputs\n4 warps", "32 × 128", "16 × 8, as 2 strips\nof 16 × 4"),
    )


@drawing(height=156)
def tiles_warps(d: Drawing) -> None:
    def outputs(t: int) -> Outputs:
        warp, lane = divmod(t, 32)
        row, column = warp // 4 * 64 + (lane // 16 * 2 + lane % 2) * 4, warp % 4 * 64 + lane // 2 % 8 * 4
        return _fours(row, 4, 16), _fours(column, 2, 32)

    _tiles(d, (128, 256), 256, outputs, 43, ("128 × 256", "64 × 64", "16 × 8, as 8\nsquares of 4 × 4"))


@drawing(height=232)
def thin_tile(d: Drawing) -> None:
    """Four rows of A times a vector, with eight threads in place of the real 128."""
    threads, shown, cell = 8, 2, 13

    def fill(k: int) -> str:
        return "read" if k % threads == shown else "cell"

    d.text(60, 22, "Thread", anchor="end", colour="muted", size=11)
    for k in range(24):
        d.text(68 + (k + 0.5) * cell, 22, k % threads, colour="muted", size=11)
    d.text(60, 58, "4 rows\nof A", anchor="end")
    d.cells(68, 32, 4, 24, cell, cell, fill=lambda row, k: fill(k))
    d.text(60, 102, "B", anchor="end")
    d.cells(68, 96, 1, 24, cell, cell, fill=lambda row, k: fill(k))
    d.arrow((100, 116), (100, 138))
    d.cells(68, 144, 4, threads, cell, cell, fill=lambda row, t: "both" if t == shown else "cell")
    d.text(120, 212, "Each thread's 4 sums")
    d.arrow((184, 170), (304, 170))
    d.text(244, 158, "add across", size=11)
    d.cells(316, 144, 4, 1, cell, cell, fill=lambda row, column: "write")
    d.text(322, 212, "4 elements of C")


@drawing(height=230)
def tiles_mma(d: Drawing) -> None:
    def outputs(t: int) -> Outputs:
        warp, lane = divmod(t, 32)
        row, column = warp // 2 * 64 + lane // 4, warp % 2 * 64 + lane % 4 * 2
        return range(row, row + 64, 8), [j + e for j in range(column, column + 64, 8) for e in range(2)]

    _tiles(d, (128, 128), 128, outputs, 38, ("128 × 128", "64 × 64", "8 × 16, as\n64 pairs"))


@drawing(height=440)
def mma_lanes(d: Drawing) -> None:
    shown = 6

    def tile(x: float, y: float, by_rows: bool, width: float, height: float, colour: str) -> None:
        """Each cell is a pair of elements."""

        def lane(row: int, column: int) -> int:
            return 4 * row + column if by_rows else 4 * column + row

        def fill(row: int, column: int) -> str:
            return colour if lane(row, column) == shown else "cell"

        d.cells(x, y, *((8, 4) if by_rows else (4, 8)), width, height, fill=fill, label=lane, size=11)

    for half in range(2):
        tile(234, 30 + 80 * half, False, 19, 19, "read")
        tile(14, 214 + 108 * half, True, 25, 13, "read")
        tile(118, 214 + 108 * half, True, 25, 13, "read")
        tile(234, 214 + 108 * half, True, 38, 13, "write")
    for x, y, name in ((116, 202, "A, 16 × 16"), (310, 18, "B, 16 × 8"), (310, 202, "C, 16 × 8")):
        d.text(x, y, name, bold=True)
    d.text(116, 86, "Each cell is two elements,\nwith the number of the lane\nthat holds them.")
    d.text(116, 130, f"Lane {shown}'s cells are coloured.", colour="muted")


@drawing(height=156)
def tiles_tensor_cores(d: Drawing) -> None:
    def outputs(t: int) -> Outputs:
        row = t // 32 * 16 + t % 32 // 4
        return (row, row + 8), [j + e for j in range(t % 4 * 2, 256, 8) for e in range(2)]

    _tiles(d, (128, 256), 256, outputs, 81, ("128 × 256", "16 × 256", "2 × 64, as\n64 pairs"))


def _product(d: Drawing) -> None:
    """A on the left and B above, so that each tile of C is in line with what it needs."""
    for x, y, name in ((50, 160, "A"), (210, 30, "B"), (210, 160, "C")):
        d.box(x, y, 150 if name != "A" else 140, 120 if name != "B" else 112, radius=0)
        d.text(x + 11, y + 12, name, bold=True, size=14)


@drawing(height=310)
def tile_names(d: Drawing) -> None:
    _product(d)
    d.box(50, 190, 140, 72, fill="read-soft", radius=0)
    d.box(264, 30, 72, 112, fill="read-soft", radius=0)
    d.box(106, 190, 28, 72, "`As`", fill="read", radius=0)
    d.box(264, 86, 72, 28, "`Bs`", fill="read", radius=0)
    d.box(264, 190, 72, 72, fill="write-soft", radius=0)
    d.box(264, 190, 36, 36, fill="write", radius=0)
    d.box(264, 190, 12, 12, fill="both", radius=0)
    d.span((44, 190), (44, 262), "`BM`")
    d.span((264, 24), (336, 24), "`BN`")
    d.span((106, 286), (134, 286), "`BK`", side=1)
    d.span((366, 86), (366, 114), "`BK`", side=1)
    keys = (
        ("write-soft", "block: `BM` × `BN`"),
        ("write", "warp: `WM` × `WN`"),
        ("both", "thread: `TM` × `TN`"),
    )
    d.text(30, 40, "Tiles of C", anchor="start", bold=True)
    for row, (colour, name) in enumerate(keys):
        d.box(30, 58 + row * 22, 12, 12, fill=colour)
        d.text(48, 64 + row * 22, name, anchor="start")


@drawing(height=294)
def steps_along_k(d: Drawing) -> None:
    _product(d)
    for step in range(4):
        colour = "read" if step == 1 else "read-soft"
        d.box(50 + step * 35, 205, 34, 34, step, fill=colour, radius=0)
        d.box(270, 30 + step * 28, 34, 27, step, fill=colour, radius=0)
    d.box(270, 205, 34, 34, fill="write", radius=0)
    d.arrow((54, 250), (186, 250))
    d.text(120, 263, "steps along K", size=11)
    d.arrow((316, 34), (316, 138))
    d.text(287, 258, "the block's tile", size=11)
    d.text(14, 24, "In step 1, the block", anchor="start", bold=True)
    d.text(
        14,
        64,
        "copies both tiles marked 1,\nwaits at a barrier,\nadds their product to its sums,\nand waits again.",
        anchor="start",
    )


@drawing(height=240)
def outer_product(d: Drawing) -> None:
    left, top, cell = 130, 66, 20
    d.cells(left, top - 30, 1, 8, cell, fill=lambda _, n: "read" if n == 5 else "read-soft")
    d.cells(left - 30, top, 8, 1, cell, fill=lambda m, _: "read" if m == 2 else "read-soft")
    d.cells(left, top, 8, 8, cell, fill=lambda m, n: "write" if (m, n) == (2, 5) else "write-soft")
    d.arrow((left - 10, top + 2.5 * cell), (left + 5 * cell, top + 2.5 * cell), colour="ink")
    d.arrow((left + 5.5 * cell, top - 10), (left + 5.5 * cell, top + 2 * cell), colour="ink")
    d.text(left + 4 * cell, 20, "`b`: 8 values from a row of B")
    d.text(left - 38, top + 4 * cell, "`a`: 8 values\nfrom a\ncolumn of A", anchor="end")
    d.text(left + 8 * cell + 8, top + 2.5 * cell, "`acc[2][5] +=`\n`a[2] * b[5]`", anchor="start")
    d.text(left + 8 * cell + 8, top + 6 * cell, "16 reads feed\n64 multiply-adds", anchor="start", size=11)


@drawing(height=222)
def transposed_tile(d: Drawing) -> None:
    def colour(i: int, k: int) -> str:
        return "read" if k == 1 and i >= 4 else "write" if i == 2 else "cell"

    d.text(76, 18, "A's tile: `[BM][BK]`", bold=True)
    d.cells(44, 32, 8, 4, 16, fill=colour)
    d.arrow((128, 96), (208, 96))
    d.text(168, 84, "the copy")
    d.text(292, 18, "`As[BK][BM]`", bold=True)
    d.cells(228, 64, 4, 8, 16, fill=lambda k, i: colour(i, k))
    for y, fill, words in (
        (176, "write", "Copied once: one `float4` load, then four stores"),
        (198, "read", "Read 16 times: now side by side, so one `float4` load"),
    ):
        d.box(20, y, 12, 12, fill=fill)
        d.text(38, y + 6, words, anchor="start")


@drawing(height=206)
def prefetching(d: Drawing) -> None:
    left, load, work = 62, 42, 66
    for top, title, period in (
        (18, "Load, wait, multiply", load + work),
        (108, "Load the next tiles during the arithmetic", work),
    ):
        d.text(12, top, title, anchor="start", bold=True)
        d.text(12, top + 26, "load", anchor="start", size=11)
        d.text(12, top + 52, "multiply", anchor="start", size=11)
        for tile in range(3):
            start = left + load + tile * period
            asked = start - load if period > work or tile == 0 else start - work
            d.box(asked, top + 15, load - 1, 22, f"tile {tile}", fill="read-soft", size=11)
            d.box(start, top + 41, work - 1, 22, f"tile {tile}", fill="write-soft", size=11)
    d.span((left + load + 3 * work, 160), (left + 3 * (load + work), 160), "time saved")
    d.text(310, 190, "time", anchor="end", colour="muted", size=11)
    d.arrow((316, 190), (386, 190))


@drawing(height=246)
def zeros_past_the_edge(d: Drawing) -> None:
    left, top, cell = 50, 36, 24
    d.cells(
        left,
        top,
        8,
        8,
        cell,
        fill=lambda i, k: "read-soft" if i < 6 and k < 7 else "cell",
        label=lambda i, k: "" if i < 6 and k < 7 else 0,
    )
    for y in range(2):
        for x in range(2):
            d.box(
                left + x * 4 * cell, top + y * 4 * cell, 4 * cell, 4 * cell, fill=None, stroke="ink", radius=0
            )
    d.span((left, 28), (left + 7 * cell, 28), "K = 7")
    d.span((44, top), (44, top + 6 * cell), "M = 6")
    d.text(256, 84, "A, cut into\ntiles of 4 × 4", anchor="start")
    d.text(256, 186, "Where A has no\nelement, the copy\nputs 0 in `As`", anchor="start")


@drawing(height=226)
def interior_blocks(d: Drawing) -> None:
    left, top, cell = 14, 14, 33
    d.cells(left, top, 6, 6, cell, fill=lambda y, x: "write-soft" if 5 in (x, y) else "read-soft")
    d.box(left, top, 5.55 * cell, 5.4 * cell, fill=None, stroke="ink", radius=0)
    keys = (
        (30, "read-soft", "Interior block:\nno guards, except in\na last, partial step of K"),
        (100, "write-soft", "Edge block:\nguards in every step"),
        (160, None, "The matrix C"),
    )
    for y, colour, words in keys:
        d.box(228, y, 12, 12, fill=colour, stroke=None if colour else "ink")
        d.text(246, y + 6 + 7.5 * words.count("\n"), words, anchor="start")


@drawing(height=216)
def ring_of_stages(d: Drawing) -> None:
    left, step = 62, 65
    for column, name in enumerate(("before", "step 0", "step 1", "step 2", "step 3")):
        d.text(left + (column + 0.5) * step, 20, name, colour="muted", size=11)
    for stage in range(3):
        d.text(12, 58 + stage * 50, f"stage {stage}", anchor="start", size=11)
    for tile in range(6):
        y, first, used = 36 + tile % 3 * 50, max(tile - 1, 0), tile + 1
        d.box(
            left + first * step,
            y,
            (min(used, 5) - first) * step - 2,
            44,
            f"copy\ntile {tile}",
            fill="read-soft",
        )
        if used < 5:
            d.box(left + used * step, y, step - 2, 44, f"multiply\ntile {tile}", fill="write")
    d.text(200, 198, "In every step, one stage is read while two are filled")


@drawing(height=290)
def lane_order(d: Drawing) -> None:
    def lanes(top: float, title: str, lane_at: Callable[[int, int], int], verdict: str) -> None:
        d.text(38, top, title, anchor="start", bold=True)
        d.cells(
            38,
            top + 30,
            4,
            8,
            27,
            22,
            fill=lambda row, column: "read" if lane_at(row, column) < 4 else "cell",
            label=lane_at,
        )
        for row in range(4):
            d.text(33, top + 41 + row * 22, f"a{row}", anchor="end", colour="muted", size=11)
        for column in range(8):
            d.text(51.5 + column * 27, top + 20, f"b{column}", colour="muted", size=11)
        d.text(326, top + 74, verdict)

    lanes(
        18,
        "Row by row",
        lambda row, column: 8 * row + column,
        "Lanes 0 to 3 read\n1 address of `As`\nand 4 of `Bs`",
    )
    lanes(
        158,
        "In 2 × 2 patches",
        lambda row, column: row // 2 * 16 + 2 * column + row % 2,
        "Lanes 0 to 3 read\n2 addresses of `As`\nand 2 of `Bs`",
    )


@drawing(height=246)
def split_k(d: Drawing) -> None:
    left, width = 100, 72
    for y, name in ((40, "columns of A"), (74, "rows of B"), (138, "`partial`"), (214, "C")):
        d.text(left - 8, y, name, anchor="end")
    d.span((left, 22), (left + 4 * width, 22), "K")
    for block in range(4):
        x, colour = left + block * width, f"block-{block}"
        for y in (26, 60):
            d.box(x + 1, y + 2, width - 2, 26, f"slice {block}", fill=colour, size=11)
        d.arrow((x + 20, 90), (x + 20, 120))
        d.text(x + 25, 104, f"block {block}", anchor="start", size=11)
        d.box(x + 4, 122, 32, 32, fill=colour)
        d.arrow((x + 20, 156), (left + 119 + 6 * block, 196))
    d.box(left + 112, 198, 32, 32, fill="write")
    d.text(left + 154, 214, "`sum_slices` adds\nthe four tiles", anchor="start")


@drawing(height=222)
def waves(d: Drawing) -> None:
    for top, tiles, title in (
        (16, 512, "4096: 512 tiles in 4 waves"),
        (112, 561, "4097: 561 tiles in 5 waves"),
    ):
        d.text(12, top, title, anchor="start", bold=True)
        for wave, first in enumerate(range(0, tiles, 132)):
            y, busy = top + 13 + wave * 17, min(132, tiles - first)
            d.text(12, y + 7, f"wave {wave + 1}", anchor="start", colour="muted", size=11)
            d.box(60, y, 264, 15, radius=1)
            d.box(60, y, 2 * busy, 15, fill="read", radius=1)
            d.text(330, y + 7, f"{busy} SMs", anchor="start", size=11)


@drawing(height=170)
def split_float(d: Drawing) -> None:
    left, bit = 58, 13.5
    d.span((left, 28), (left + 24 * bit, 28), "the 24 significant bits of a float")
    for y, name, bits, colour in (
        (36, "x", range(24), "many"),
        (76, "hi", range(8), "read"),
        (116, "lo", range(8, 16), "write"),
    ):
        d.text(left - 10, y + 12, f"`{name}`", anchor="end", size=13)
        d.cells(left + bits[0] * bit, y, 1, len(bits), bit, 24, fill=colour)
    d.text(left + 8 * bit + 8, 88, "`x`, rounded to BF16", anchor="start")
    d.text(left + 8 * bit - 8, 128, "`x - hi`, rounded", anchor="end")
    d.span((left + 16 * bit, 140), (left + 24 * bit, 140), "still lost", side=1)
