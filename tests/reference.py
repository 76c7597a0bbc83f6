"""The whole stream again, from its description, in plain integers and mpmath.

It imports nothing from the package. Uniforms are rounded as the description says, and everything
after them is exact.
"""

import functools
import itertools

import mpmath as mp
import numpy as np

from tools import ziggurat as ziggurat_tool

FAMILIES = [
    *("uniform", "box-muller", "polar", "ziggurat", "inverse", "exponential", "rayleigh"),
    *("lognormal", "gamma", "chisquare", "t", "truncated"),
]


def philox(counter, key):
    (c0, c1, c2, c3), (k0, k1) = counter, key
    for _ in range(10):
        high0, low0 = divmod(0xD2511F53 * c0, 2**32)
        high1, low1 = divmod(0xCD9E8D57 * c2, 2**32)
        c0, c1, c2, c3 = high1 ^ c1 ^ k0, low1, high0 ^ c3 ^ k1, low0
        k0, k1 = (k0 + 0x9E3779B9) % 2**32, (k1 + 0xBB67AE85) % 2**32
    return c0, c1, c2, c3


def uniform(word, bits=64, offset=0.5):
    real = np.float64 if bits == 64 else np.float32
    u = (real(word) + real(offset)) * real(2.0**-bits)
    return mp.mpf(float(min(u, np.nextafter(real(1), real(0)))))


def signed(word, bits):
    return word - (word >> (bits - 1) << bits)


def direction(word, bits=64):
    if bits == 64:
        quarters = mp.mpf(word % 2**52 | 1) / 2**52 - 0.5
    else:
        quarters = mp.mpf(float(np.float32(signed((4 * word + 2) % 2**32, 32)))) / 2**32
    point = mp.cospi(quarters / 2), mp.sinpi(quarters / 2)
    sign = -1 if word >> (bits - 1) else 1
    return [sign * x for x in (point[::-1] if word >> (bits - 2) & 1 else point)]


def upper_quantile(p):
    with mp.workdps(80):
        return mp.sqrt(2) * mp.erfinv(1 - 2 * p)


@functools.cache
def ziggurat_layers():
    return ziggurat_tool.solve(1024)


class Stream:
    """Each law's method gives the exact value at a position."""

    def __init__(self, seed, single):
        *self.key, self.salt = map(int, np.random.SeedSequence(seed).generate_state(3))
        self.single = single

    def block(self, family, index, slot=0, attempt=0):
        tag = 2 * FAMILIES.index(family) + self.single + slot * 2**10 + attempt * 2**16
        return philox((index % 2**32, index // 2**32, tag, self.salt), self.key)

    def words(self, *place):
        c0, c1, c2, c3 = self.block(*place)
        return c0 * 2**32 + c1, c2 * 2**32 + c3

    def native(self, family, position, slot=0):
        """The pair of words behind a position, for laws that use 32-bit words in float32."""
        if not self.single:
            return self.words(family, position // 2, slot)
        c0, c1, c2, c3 = self.block(family, position // 4, slot)
        return (c0, c2) if position & 2 else (c1, c3)

    def deep_uniform(self, family, position, which):
        word = self.native(family, position)[which]
        if self.single and word < 2**20:
            return (word + uniform(self.native(family, position, 1)[which], 32)) / 2**32
        return uniform(word, 32 if self.single else 64)

    def random(self, position):
        word = self.native("uniform", position)[position % 2]
        return mp.mpf(word >> 8) / 2**24 if self.single else mp.mpf(word >> 11) / 2**53

    def box_muller(self, position, family="box-muller"):
        radius = mp.sqrt(-2 * mp.log(self.deep_uniform(family, position, 0)))
        word = self.native(family, position)[1]
        return radius * direction(word, 32 if self.single else 64)[position % 2]

    def polar(self, position):
        for attempt in itertools.count():
            words = self.words("polar", position // 2, 0, attempt)
            x, y = point = [mp.mpf(float(signed(word | 1, 64))) / 2**63 for word in words]
            if (s := mp.mpf(float(x * x + float(y * y)))) < 1:
                return point[position % 2] * mp.sqrt(-2 * mp.log(s) / s)
        return None

    def ziggurat(self, position):
        (area, edges), (index, which) = ziggurat_layers(), divmod(position, 2)
        for attempt in itertools.count():
            word = self.words("ziggurat", index, 0, attempt)[which]
            layer, sign = word % 1024, -1 if word & 1024 else 1
            x = (mp.mpf(word >> 12) + 0.5) / 2**52 * edges[layer]
            if x < edges[layer + 1]:
                return sign * x
            if layer == 0:
                high, low = self.words("ziggurat", index, 2 + which, attempt)
                return sign * upper_quantile((high + uniform(low)) / 2**64 * mp.ncdf(-edges[1]))
            u = uniform(self.words("ziggurat", index, 1, attempt)[which])
            if mp.exp(-(edges[layer] ** 2) / 2) + u * area / edges[layer] < mp.exp(-x * x / 2):
                return sign * x
        return None

    def inverse(self, position):
        word = self.words("inverse", position // 2)[position % 2]
        z = upper_quantile(uniform(2 * word % 2**64, offset=1) / 2)
        return -z if word >> 63 else z

    def exponential(self, position):
        return -mp.log(self.deep_uniform("exponential", position, position % 2))

    def rayleigh(self, position):
        return mp.sqrt(-2 * mp.log(self.deep_uniform("rayleigh", position, position % 2)))

    def lognormal(self, position):
        return mp.exp(self.box_muller(position, "lognormal"))

    def normal_pair(self, *place):
        radius_word, angle_word = self.words(*place)
        return [mp.sqrt(-2 * mp.log(uniform(radius_word))) * x for x in direction(angle_word)]

    def gamma(self, position, shape, family="gamma"):
        d = mp.mpf(shape) + (shape < 1) - mp.mpf(1) / 3
        for attempt in itertools.count():
            z = self.normal_pair(family, position, 0, attempt)[0]
            test, boost = map(uniform, self.words(family, position, 1, attempt))
            v = (1 + z / mp.sqrt(9 * d)) ** 3
            if v > 0 and mp.log(test) < z * z / 2 + d - d * v + d * mp.log(v):
                return d * v * (boost ** (1 / mp.mpf(shape)) if shape < 1 else 1)
        return None

    def chisquare(self, position, df):
        return 2 * self.gamma(position, df / 2, "chisquare")

    def t(self, position, df):
        radius_word, angle_word = self.words("t", position)
        square = df * (uniform(radius_word) ** (-2 / mp.mpf(df)) - 1)
        return mp.sqrt(square) * direction(angle_word)[0]

    def truncated(self, position, low, high):
        mirrored = -high > low
        start, width = mp.mpf(-high if mirrored else low), mp.mpf(high) - low
        for attempt in itertools.count():
            place = "truncated", position, 0, attempt
            if start < -0.1 and width > 2:
                inside = [z for z in self.normal_pair(*place) if low <= z <= high]
                if inside:
                    return inside[0]
                continue
            u, test = map(uniform, self.words(*place))
            touch = min((mp.sqrt(start**2 + 4) - start) / 2, width / 2)
            rate = start + touch
            offset = -mp.log1p(u * mp.expm1(-rate * width)) / rate if rate else u * width
            if test <= mp.exp(-((offset - touch) ** 2) / 2):
                return high - offset if mirrored else low + offset
        return None
