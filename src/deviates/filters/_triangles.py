"""The triangular factor of a triangle with further rows below it.

Step k takes x, which is column k of the further rows, into row k of the triangle. Householder's
reflection does so in place, but mixes that row with the others, and its digits are lost if they
are much larger. So a small row first joins the others, and leaves zeros. The same step is then
modified Gram-Schmidt, which keeps those digits at the price of one more row.

Eight columns at a time form a panel, which then leaves each later block in one pass.
"""

import math
from typing import Any

from deviates._lanes import Lanes, Memory, compiled, fma, lane_numbers, where
from deviates.filters._tables import (
    WIDTH,
    add_block,
    add_outer,
    clear_tile,
    copy,
    element,
    kernel,
    new_tile,
    sum_rows,
    tile_rows,
)

# A row is small if x is this many times longer than its diagonal.
_SMALL = 16.0


def _reflect(product: Lanes, old: Lanes, turns: Memory, lane: Any) -> tuple[Lanes, Lanes]:
    """From columns' products with x and their old entries: their shares of x, and new entries."""
    a, b, c, d = (turns[lane + r * WIDTH] for r in range(4))
    return fma(old, b, product * a), fma(old, d, product * c)


@compiled()
def _reflect_panel(
    shares: Memory,
    tables: tuple[Memory, ...],
    at: Lanes,
    lane: Lanes,
    divisor: Lanes,
    length: Lanes,
) -> None:
    """Write a row of the triangle, for the block in which it starts."""
    triangle, start, products, turns = tables
    product, old = products.load(lane * WIDTH, WIDTH), start.load(at, WIDTH)
    lanes, entries = lane_numbers(lane, WIDTH), _reflect(product, old, turns, lane)[1]
    triangle.store(at, where(lanes > lane, entries, where(lanes.equals(lane), length, 0.0)))
    # A true division, so that a column that equals x is left as exact zeros.
    share = fma(old, turns[lane + WIDTH], product / divisor)
    shares.store(at.constant(0), where(lanes > lane, share, 0.0))


@compiled()
def _reflect_block(tile: Memory, tables: tuple[Memory, ...], at: Lanes, width: Lanes) -> None:
    """Turn products with a panel's columns into the shares that taking them in turn gives."""
    triangle, start, products, turns = tables
    shares: list[Lanes] = []
    for r, row in enumerate(tile_rows(tile, at)):
        for j, share in enumerate(shares):
            row = fma(-products[r * WIDTH + j], share, row)
        share, entries = _reflect(row, start.load(at + r * width, WIDTH), turns, r)
        triangle.store(at + r * width, entries)
        tile.store(at.constant(r * WIDTH), share)
        shares.append(share)


@compiled()
def _subtract_shares(work: Memory, at: Lanes, panel: Lanes, tile: Memory) -> None:
    row = work.load(at, WIDTH)
    work.prefetch(at + WIDTH, WIDTH)
    for r, share in enumerate(tile_rows(tile, at)):
        row = fma(-work[panel + r], share, row)
    work.store(at, row)


@kernel
def triangulate(triangle: Any, start: Any, work: Any, floors: Any, rows: int, columns: int) -> int:
    """Take the first `len(floors)` columns of `work` into the triangle `start`, as `triangle`.

    All three tables have one width, and `work` has room after its `rows` for those of `start`.
    A column whose squared length is at most its floor is dropped, and its row is zero. The
    `columns` past the last floor are left holding what the others do not explain, in as many rows
    as this returns.
    """
    width, count = work.shape[1], len(floors)
    products, turns, tile, shares = new_tile(), new_tile(), new_tile(), new_tile()
    tables = triangle, start, products, turns
    for first in range(0, count, WIDTH):
        clear_tile(products, 0)
        clear_tile(turns, 0)
        for lane in range(min(WIDTH, count - first)):
            place, floor = (first + lane) * width + first, floors[first + lane]
            sum_rows(products, lane * WIDTH, work, first + lane, width, work, first, rows)
            old, squared = element(start, place + lane), products[lane * WIDTH + lane]
            pivot, length, divisor = old * old + squared, 0.0, math.inf
            if old != 0 and (squared > (_SMALL * old) ** 2 or pivot <= floor):
                copy(work, rows * width + first, start, place, 1, columns - first)
                add_block(products, lane * WIDTH, old, start, place)
                pivot, old, rows = products[lane * WIDTH + lane], 0.0, rows + 1
            if not pivot <= floor:
                length = math.sqrt(pivot)
                divisor = pivot + old * length
                turns[lane], turns[lane + 2 * WIDTH] = 1 / divisor, 1 / length
                if old != 0:
                    turns[lane + WIDTH], turns[lane + 3 * WIDTH] = 1 / length, old / length
            _reflect_panel(shares, tables, place, lane, divisor, length)
            if length != 0 and lane + 1 < min(WIDTH, columns - first):
                for i in range(rows):
                    at = i * width + first
                    add_block(work, at, -element(work, at + lane), shares, 0)
        for block in range(WIDTH, columns - first, WIDTH):
            clear_tile(tile, 0)
            for i in range(rows):
                at = i * width + first
                add_outer(tile, work, at, 1, work, at + block)
            _reflect_block(tile, tables, first * width + first + block, width)
            for i in range(rows):
                at = i * width + first
                _subtract_shares(work, at + block, at, tile)
    return rows
