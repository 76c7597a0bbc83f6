"""The table of laws: each joins a sampler to its family of counters."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from deviates._lanes import F32, F64, Lanes, halves, interleave
from deviates._math.exp import exp
from deviates._samplers import (
    box_muller,
    exponential,
    gamma,
    inverse,
    polar,
    student_t,
    truncated_normal,
    uniform,
    ziggurat,
)
from deviates._stream.counters import block
from deviates._stream.families import Family


@dataclass(frozen=True, eq=False)
class Law:
    """A distribution as the drivers see it. `single` asks a method for its float32 form."""

    family: Family
    sample: Callable[..., tuple[Lanes, ...]]
    # How many values `sample` returns: 2, or 1 if it takes parameters.
    outputs: int = 2
    # How many of the parameters go to `sample`, and how many after those to `finish`.
    shapes: int = 0
    scales: int = 0
    finish: Callable[..., Lanes] | None = None
    # Whether `sample` may return REJECTED.
    rejects: bool = False
    # Whether float32 is computed from 32-bit words, and not rounded from float64.
    native32: bool = False
    # Repairs a value after it is rounded to float32, given all the parameters.
    after_rounding: Callable[..., Lanes] | None = None

    def per_block(self, single: bool) -> int:
        """Position p is value p % per_block of the block with index p // per_block."""
        return self.outputs * (2 if single and self.native32 else 1)

    def standard(
        self,
        single: bool,
        stream: tuple[Lanes, Lanes],
        index: Lanes,
        shapes: tuple[Lanes, ...],
        attempt: Lanes | int = 0,
        index_high: Lanes | None = None,
    ) -> Lanes:
        """One attempt at the values of the blocks at `index`, in order, before `finished`."""

        def words(slot: int) -> tuple[Lanes, Lanes]:
            family = self.family + single
            first, second = block(stream, family, index, slot, attempt, index_high=index_high)
            return (halves(first), halves(second)) if single and self.native32 else (first, second)

        return interleave(*self.sample(words, *shapes))

    def finished(self, single: bool, x: Lanes, parameters: tuple[Lanes, ...]) -> Lanes:
        """Standard values moved and scaled, in the precision of the result."""
        if self.finish:
            x = self.finish(x, *(scale.to(x.element) for scale in parameters[self.shapes :]))
        x = x.to(F32 if single else F64)
        return self.after_rounding(x, *parameters) if single and self.after_rounding else x


# Not fused, so that `normal(loc, scale)` is `loc + scale * standard_normal()` to the last bit.
def _affine(z: Lanes, loc: Lanes, scale: Lanes) -> Lanes:
    return loc + scale * z


def _scaled(law: Law) -> Law:
    return replace(law, scales=1, finish=lambda x, scale: scale * x)


RANDOM = Law(Family.UNIFORM, uniform.sample, native32=True)
UNIFORM = replace(RANDOM, scales=2, finish=uniform.between)

STANDARD_NORMAL = {
    "box-muller": Law(Family.BOX_MULLER, box_muller.sample, native32=True),
    "polar": Law(Family.POLAR, polar.sample, rejects=True),
    "ziggurat": Law(Family.ZIGGURAT, ziggurat.sample, rejects=True),
    "inverse": Law(Family.INVERSE, inverse.sample),
}
METHODS = tuple(STANDARD_NORMAL)
NORMAL = {name: replace(law, scales=2, finish=_affine) for name, law in STANDARD_NORMAL.items()}

STANDARD_EXPONENTIAL = Law(Family.EXPONENTIAL, exponential.sample, native32=True)
EXPONENTIAL = _scaled(STANDARD_EXPONENTIAL)
RAYLEIGH = _scaled(Law(Family.RAYLEIGH, exponential.sample_rayleigh, native32=True))
LOGNORMAL = Law(
    Family.LOGNORMAL,
    box_muller.sample,
    native32=True,
    scales=2,
    finish=lambda z, mean, sigma: exp(_affine(z, mean, sigma)),
)
STANDARD_GAMMA = Law(Family.GAMMA, gamma.sample, outputs=1, shapes=1, rejects=True)
GAMMA = _scaled(STANDARD_GAMMA)
CHISQUARE = Law(Family.CHISQUARE, gamma.sample_chisquare, outputs=1, shapes=1, rejects=True)
STANDARD_T = Law(Family.STUDENT_T, student_t.sample, outputs=1, shapes=1)
TRUNCATED_NORMAL = Law(
    Family.TRUNCATED_NORMAL,
    truncated_normal.sample,
    outputs=1,
    shapes=4,
    rejects=True,
    after_rounding=truncated_normal.keep_inside,
)
