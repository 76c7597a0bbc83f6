"""Build the Ziggurat: `python -m tools.ziggurat` rewrites its table in `deviates._math`."""

from pathlib import Path

import mpmath as mp

TABLE = Path(__file__).parents[1] / "src/deviates/_math/ziggurat_table.py"


def density(x):
    return mp.exp(-x * x / 2)


def stack(r, layers):
    """Equal layers on a base whose tail starts at r: their area, edges, and height above 1."""
    area = r * density(r) + mp.sqrt(2 * mp.pi) * mp.ncdf(-r)
    edges = [area / density(r), r]
    while (top := density(edges[-1]) + area / edges[-1]) < 1 and len(edges) < layers:
        edges.append(mp.sqrt(-2 * mp.log(top)))
    return area, [*edges, mp.mpf(0)], top - 1


def solve(layers):
    """The area and the edges of the stack that ends just at the top of the curve."""
    low, high = mp.mpf(3), mp.mpf(5)
    for _ in range(100):
        middle = (low + high) / 2
        low, high = (middle, high) if stack(middle, layers)[2] >= 0 else (low, middle)
    return stack(high, layers)[:2]


def table():
    """The text of the table."""
    with mp.workdps(40):
        area, edges = solve(1024)
        tail_mass = mp.ncdf(-edges[1])
    rows = (" ".join(f"{float(x)!r}," for x in edges[i : i + 4]) for i in range(0, len(edges), 4))
    lines = [
        '"""Equal layers under exp(-x^2 / 2). Written by `python -m tools.ziggurat`."""',
        "",
        f"AREA = {float(area)!r}",
        f"TAIL_MASS = {float(tail_mass)!r}  # Phi(-EDGES[1])",
        "# fmt: off",
        "EDGES = (",
        *(f"    {row}" for row in rows),
        ")",
        "# fmt: on",
    ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    TABLE.write_text(table())
