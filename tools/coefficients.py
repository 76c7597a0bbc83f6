"""Fit the polynomials of `deviates._math`: `python -m tools.coefficients` rewrites its table."""

from pathlib import Path

import mpmath as mp
import numpy as np

TABLE = Path(__file__).parents[1] / "src/deviates/_math/coefficients.py"
NODES = 400
MILLS_CENTRE = 4
TURN_BITS = 1216


def minimax(function, weight, low, high, terms, rounded):
    """Coefficients, lowest first, that minimise the largest of |weight (polynomial - function)|.

    On a range of one sign, each is rounded in turn and the rest are fitted again to make up for
    it. Across zero that problem has no unique answer, so one fit is rounded.
    """
    nodes = [low + (high - low) * (1 - mp.cospi((i + 0.5) / NODES)) / 2 for i in range(NODES)]
    weights, targets = [weight(x) for x in nodes], [function(x) for x in nodes]
    if low < 0:
        return [float(rounded(float(c))) for c in remez(nodes, targets, weights, terms)]
    fixed = []
    for power in range(terms):
        # Divide by x**power, so that what is left is again a polynomial from degree 0.
        scaled = [w * x**power for w, x in zip(weights, nodes, strict=True)]
        fixed.append(float(rounded(float(remez(nodes, targets, scaled, terms - power)[0]))))
        targets = [(y - fixed[-1]) / x for x, y in zip(nodes, targets, strict=True)]
    return fixed


def remez(nodes, targets, weights, terms):
    """The exchange algorithm on a fixed grid."""
    chosen = [round((i + 0.5) * (NODES - 1) / (terms + 1)) for i in range(terms + 1)]
    for _ in range(8):
        rows = [
            [nodes[i] ** k for k in range(terms)] + [(-1) ** row / weights[i]]
            for row, i in enumerate(chosen)
        ]
        *fit, _ = mp.lu_solve(mp.matrix(rows), mp.matrix([targets[i] for i in chosen]))
        errors = [
            w * (mp.polyval(fit[::-1], x) - y)
            for x, y, w in zip(nodes, targets, weights, strict=True)
        ]
        peaks = [0]
        for i, error in enumerate(errors):
            if (error > 0) != (errors[peaks[-1]] > 0):
                peaks.append(i)
            elif abs(error) > abs(errors[peaks[-1]]):
                peaks[-1] = i
        while len(peaks) > terms + 1:
            peaks.pop(0 if abs(errors[peaks[0]]) < abs(errors[peaks[-1]]) else -1)
        if peaks == chosen or len(peaks) <= terms:
            break
        chosen = peaks
    return fit


def atanh_rest(z):
    return (2 * mp.atanh(mp.sqrt(z)) / mp.sqrt(z) - 2) / z


def sine(z):
    return mp.sinpi(mp.sqrt(z) / 2) / mp.sqrt(z)


def cosine_rest(z):
    return (mp.cospi(mp.sqrt(z) / 2) - 1) / z


def radian_sine_rest(z):
    return (mp.sin(mp.sqrt(z)) / mp.sqrt(z) - 1) / z


def radian_cosine_rest(z):
    return (mp.cos(mp.sqrt(z)) - 1) / z


def atan_turns(z):
    return mp.atan(mp.sqrt(z)) / mp.sqrt(z) / (2 * mp.pi)


def exp_rest(r):
    return (mp.expm1(r) - r) / r**2


def mills_rest(t):
    x = MILLS_CENTRE * (1 + t) / (1 - t)
    return (1 + x) * mp.exp(x * x / 2) * mp.ncdf(-x) - 0.5


def pi_lines():
    """The digits that reduce an angle to within an eighth of a turn."""
    with mp.workprec(TURN_BITS + 64):
        digits, parts = f"{int(2**TURN_BITS / (2 * mp.pi)):0{TURN_BITS // 4}X}", []
        for _ in range(3):
            parts.append(float(mp.pi / 2 - sum(map(mp.mpf, parts))))
    return [
        "",
        "# pi / 2 is their sum.",
        f"HALF_PI = {tuple(parts)!r}",
        "",
        "# 1 / (2 pi) in hexadecimal, from the point on.",
        "TURNS_PER_RADIAN = (",
        *(f'    "{digits[i : i + 76]}"' for i in range(0, len(digits), 76)),
        ")",
    ]


@mp.workdps(80)
def table():
    """The text of the table."""
    s_max, r_max = 3 - 2 * mp.sqrt(2), mp.log(2) / 2 * 1.001
    radians = (lambda z: z, 0, (mp.pi / 4 * 1.0001) ** 2)
    fits = [
        ("ATANH", "2 atanh(s) = 2 s + s^3 P(s^2)", atanh_rest, lambda z: z, 0, s_max**2, 7, 3),
        ("SINE", "sin(pi t / 2) = t P(t^2)", sine, lambda z: 1 / sine(z), 0, 0.25, 7, 4),
        ("COSINE", "cos(pi t / 2) = 1 + t^2 P(t^2)", cosine_rest, lambda z: z, 0, 0.25, 6, 3),
        ("RADIAN_SINE", "sin(r) = r + r^3 P(r^2)", radian_sine_rest, *radians, 6, 0),
        ("RADIAN_COSINE", "cos(r) = 1 + r^2 P(r^2)", radian_cosine_rest, *radians, 7, 0),
        ("ATAN", "atan(t) / (2 pi) = t P(t^2)", atan_turns, lambda z: 1, 0, s_max * 1.001, 12, 0),
        ("EXP", "exp(r) = 1 + r + r^2 P(r)", exp_rest, lambda r: 1, -r_max, r_max, 11, 5),
        (
            "MILLS",
            f"(1 + x) exp(x^2 / 2) Phi(-x) = 1/2 + P((x - {MILLS_CENTRE}) / (x + {MILLS_CENTRE}))",
            *(mills_rest, lambda t: 1, -1, 1, 25, 0),
        ),
    ]
    lines = [
        '"""Polynomials P by the size of the float, highest power first, and digits of pi.',
        "",
        "Written by `python -m tools.coefficients`.",
        '"""',
    ]
    for name, formula, *problem, terms64, terms32 in fits:
        lines += ["", f"# {formula}", f"{name} = {{"]
        for size, terms, rounded in ((64, terms64, np.float64), (32, terms32, np.float32)):
            if terms:
                fit = minimax(*problem, terms, rounded)
                lines += [f"    {size}: [", *(f"        {c!r}," for c in fit[::-1]), "    ],"]
        lines.append("}")
    return "\n".join(lines + pi_lines()) + "\n"


if __name__ == "__main__":
    TABLE.write_text(table())
