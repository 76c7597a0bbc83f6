"""The normal quantile function in float64: Wichura (1988), algorithm AS 241."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import TypeAlias

from deviates._lanes import Lanes, fma, minimum, sqrt, where
from deviates._math.floats import Seldom, by_branch, flip_sign, polynomial
from deviates._math.log import log, log_of_normal

_Rational: TypeAlias = tuple[Sequence[float], Sequence[float]]

# The published numerators and denominators, highest power first.
# fmt: off
_CENTRE = (
    (2509.0809287301227, 33430.57558358813, 67265.7709270087, 45921.95393154987,
     13731.69376550946, 1971.5909503065513, 133.14166789178438, 3.3871328727963665),
    (5226.495278852854, 28729.085735721943, 39307.89580009271, 21213.794301586597,
     5394.196021424751, 687.1870074920579, 42.31333070160091, 1.0),
)
_TAIL = (
    (0.0007745450142783414, 0.022723844989269184, 0.2417807251774506, 1.2704582524523684,
     3.6478483247632045, 5.769497221460691, 4.630337846156546, 1.4234371107496835),
    (1.0507500716444169e-09, 0.0005475938084995345, 0.015198666563616457, 0.14810397642748008,
     0.6897673349851, 1.6763848301838038, 2.053191626637759, 1.0),
)
_FAR_TAIL = (
    (2.0103343992922881e-07, 2.7115555687434876e-05, 0.0012426609473880784, 0.026532189526576124,
     0.29656057182850487, 1.7848265399172913, 5.463784911164114, 6.657904643501103),
    (2.0442631033899397e-15, 1.421511758316446e-07, 1.8463183175100548e-05, 0.0007868691311456133,
     0.014875361290850615, 0.1369298809227358, 0.599832206555888, 1.0),
)
# fmt: on


def _less_line(rational: _Rational, constant: Fraction, slope: Fraction | int = 0) -> _Rational:
    """The rational function minus (constant + slope x), worked out exactly and then rounded."""
    top, bottom = ([*map(Fraction, part)] for part in rational)
    zero = Fraction()
    terms = zip([zero, *top], [zero, *bottom], [*bottom, zero], strict=True)
    rest = [float(a - constant * b - slope * higher) for a, b, higher in terms]
    return rest if slope else rest[1:], rational[1]


# Evaluated as published, the rationals round to over 6 ulp. So z is a multiple of q or of the
# root, which is nearly exact, plus a small rational rest, whose rounding counts for less.
_CENTRE_SLOPE, _TAIL_SLOPE = Fraction(2.5), Fraction(1.4140625)
_CENTRE_REST = _less_line(_CENTRE, _CENTRE_SLOPE)
_TAIL_REST = _less_line(_TAIL, _TAIL_SLOPE * Fraction("1.6"), _TAIL_SLOPE)
_FAR_TAIL_REST = _less_line(_FAR_TAIL, _TAIL_SLOPE * 5, _TAIL_SLOPE)


def upper_quantile(p: Lanes, seldom: Seldom = by_branch) -> Lanes:
    """The z >= 0 that a standard normal exceeds with probability p, for 0 < p <= 1/2."""
    q = 0.5 - p
    central = q <= 0.425
    square = fma(q, -q, 0.180625)
    # A subnormal p gets a wrong root here, but one that still sends it to the far tail.
    root = sqrt(log_of_normal(p, -1.0))
    top, bottom = (
        where(central, polynomial(centre, square), polynomial(tail, root - 1.6))
        for centre, tail in zip(_CENTRE_REST, _TAIL_REST, strict=True)
    )
    rest = top / bottom
    near = where(central, q * (rest + float(_CENTRE_SLOPE)), fma(root, float(_TAIL_SLOPE), rest))
    return seldom(root > 5.0, _far_quantile, p, near)


def _far_quantile(p: Lanes) -> Lanes:
    root = sqrt(-log(p))
    top, bottom = (polynomial(part, root - 5.0) for part in _FAR_TAIL_REST)
    return fma(root, float(_TAIL_SLOPE), top / bottom)


def ndtri(p: Lanes, seldom: Seldom = by_branch) -> Lanes:
    """The quantile within 4 ulp for any p: infinite at 0 and 1, and NaN outside them."""
    smaller = minimum(p, 1.0 - p)
    edge = where(smaller.equals(0.0), p.constant(math.inf), math.nan)
    inside = smaller > 0.0
    # The edges, and the zeros in spare lanes, are kept out of the slow branch for the far tail.
    z = upper_quantile(where(inside, smaller, 0.5), seldom)
    return flip_sign(where(inside, z, edge), (p - 0.5).bits())
