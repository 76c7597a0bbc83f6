"""The Ziggurat of Marsaglia and Tsang (2000), with Doornik's (2005) separate bits."""

import numpy as np

from deviates._lanes import Lanes, fma, lookup, rarely, where
from deviates._math.exp import exp
from deviates._math.floats import encoding, flip_sign
from deviates._math.normal_quantile import upper_quantile
from deviates._math.ziggurat_table import AREA, EDGES, TAIL_MASS
from deviates._samplers import REJECTED, Words
from deviates._samplers.uniform import open_uniform

_EDGES = np.array(EDGES)
LAYERS = len(EDGES) - 1


def ziggurat(words: Words, which: int) -> Lanes:
    """A standard normal from word `which`: 10 low bits of layer, then the sign, and 52 on top.

    Layer i is EDGES[i] wide, and lies wholly under the curve as far as EDGES[i + 1].
    """
    word = words(0)[which]
    layer = word & (LAYERS - 1)
    outer, inner = lookup(_EDGES, layer), lookup(_EDGES[1:], layer)
    x = (((word >> 12) | encoding(1.0, 64)).from_bits() - (1.0 - 2.0**-53)) * outer
    sign = word << 53
    outside = x >= inner

    def tail() -> Lanes:
        # Inversion needs no loop of its own, and with 128 bits it reaches 13.9.
        high, low = words(2 + which)
        u = fma(open_uniform(low), 2.0**-64, open_uniform(high, offset=0.0))
        return flip_sign(upper_quantile(u * TAIL_MASS), sign)

    def wedge_or_tail() -> Lanes:
        height = open_uniform(words(1)[which]) * AREA / outer
        under_curve = height < exp(-0.5 * x * x) - exp(-0.5 * outer * outer)
        wedge = where(under_curve, flip_sign(x, sign), REJECTED)
        return rarely(outside & layer.equals(0), tail, wedge)

    return rarely(outside, wedge_or_tail, flip_sign(x, sign))


def sample(words: Words) -> tuple[Lanes, Lanes]:
    return ziggurat(words, 0), ziggurat(words, 1)
