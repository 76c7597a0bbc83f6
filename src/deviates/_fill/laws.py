"""The table of laws: each joins a sampler to its family of counters."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from deviates._fill.rules import (
    FINITE_RANGE,
    NOT_EMPTY,
    ORDERED,
    Rule,
    fits_float32,
    not_negative,
    positive,
)
from deviates._lanes import F32, F64, Lanes, halves, interleave, where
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
    names: tuple[str, ...] = ()
    rules: tuple[Rule, ...] = ()
    # How many of the parameters go to `sample`. The rest go to `finish`.
    shapes: int = 0
    finish: Callable[..., Lanes] | None = None
    # Whether `sample` may return REJECTED.
    rejects: bool = False
    # Whether float32 is computed from 32-bit words, and not rounded from float64.
    native32: bool = False
    # Repairs a value after it is rounded to float32, given all the parameters.
    after_rounding: Callable[..., Lanes] | None = None
    # Kernels that have been used, by `dtype` as the caller spelt it: the way in for small draws.
    scalar_kernels: dict[Any, Callable[..., float]] = field(default_factory=dict, init=False)
    array_kernels: dict[Any, Callable[..., None]] = field(default_factory=dict, init=False)

    def __reduce__(self) -> tuple[Any, ...]:
        """By number, for trips to workers: a law holds machine code, cached by its identity."""
        return _numbered, (_ALL.index(self),)

    def __dask_tokenize__(self) -> int:
        """Dask would otherwise hash the fields, and fail on that machine code."""
        return _ALL.index(self)

    def per_block(self, single: bool) -> int:
        """Position p is value p % per_block of the block with index p // per_block."""
        return 1 if self.shapes else 4 if single and self.native32 else 2

    def checks(self, single: bool) -> list[tuple[Rule, bool]]:
        """Each rule, and whether to apply it to parameters that are rounded to float32."""
        checks = [(rule, False) for rule in self.rules]
        if single and self.native32:
            checks += [(rule, True) for rule in self.rules if rule is FINITE_RANGE]
            checks += [(fits_float32(name), False) for name in self.names]
        return checks

    def standard(
        self,
        single: bool,
        stream: tuple[Lanes, Lanes],
        index: Lanes,
        shapes: tuple[Lanes, ...],
        attempt: Lanes | int = 0,
        index_high: Lanes | None = None,
        slot_zero: tuple[Lanes, Lanes] | None = None,
    ) -> Lanes:
        """One attempt at the values of the blocks at `index`, in order, before `finished`.

        `slot_zero` is the words of that slot, if they have been computed already.
        """

        def words(slot: int) -> tuple[Lanes, Lanes]:
            place = stream, self.family + single, index, slot, attempt
            first, second = (slot == 0 and slot_zero) or block(*place, index_high=index_high)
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


def _complex_part(z: Lanes, loc: Lanes, scale: Lanes, moved: Lanes) -> Lanes:
    return _affine(z, where(moved > 0.0, loc, 0.0), scale * math.sqrt(0.5))


def _scaled(law: Law) -> Law:
    names, rules = (*law.names, "scale"), (*law.rules, not_negative("scale"))
    return replace(law, names=names, rules=rules, finish=lambda x, scale: scale * x)


def _shaped(family: Family, sample: Callable[..., Any], rule: Rule, *, rejects: bool) -> Law:
    return Law(family, sample, rule.names, (rule,), shapes=1, rejects=rejects)


RANDOM = Law(Family.UNIFORM, uniform.sample, native32=True)
UNIFORM = replace(
    RANDOM, names=("low", "high"), rules=(FINITE_RANGE, ORDERED), finish=uniform.between
)

STANDARD_NORMAL = {
    "box-muller": Law(Family.BOX_MULLER, box_muller.sample, native32=True),
    "polar": Law(Family.POLAR, polar.sample, rejects=True),
    "ziggurat": Law(Family.ZIGGURAT, ziggurat.sample, rejects=True),
    "inverse": Law(Family.INVERSE, inverse.sample),
}
METHODS = tuple(STANDARD_NORMAL)
NORMAL = {
    method: replace(law, names=("loc", "scale"), rules=(not_negative("scale"),), finish=_affine)
    for method, law in STANDARD_NORMAL.items()
}
# Real and imaginary parts in turn, each with half of the variance. `moved` says which get `loc`.
COMPLEX_NORMAL = {
    method: replace(law, names=(*law.names, "moved"), finish=_complex_part)
    for method, law in NORMAL.items()
}

STANDARD_EXPONENTIAL = Law(Family.EXPONENTIAL, exponential.sample, native32=True)
EXPONENTIAL = _scaled(STANDARD_EXPONENTIAL)
RAYLEIGH = _scaled(Law(Family.RAYLEIGH, exponential.sample_rayleigh, native32=True))
LOGNORMAL = Law(
    Family.LOGNORMAL,
    box_muller.sample,
    ("mean", "sigma"),
    (not_negative("sigma"),),
    finish=lambda z, mean, sigma: exp(_affine(z, mean, sigma)),
    native32=True,
)
STANDARD_GAMMA = _shaped(Family.GAMMA, gamma.sample, not_negative("shape"), rejects=True)
GAMMA = _scaled(STANDARD_GAMMA)
CHISQUARE = _shaped(Family.CHISQUARE, gamma.sample_chisquare, positive("df"), rejects=True)
STANDARD_T = _shaped(Family.STUDENT_T, student_t.sample, positive("df"), rejects=False)
TRUNCATED_NORMAL = Law(
    Family.TRUNCATED_NORMAL,
    truncated_normal.sample,
    ("loc", "scale", "low", "high"),
    (not_negative("scale"), NOT_EMPTY),
    shapes=4,
    rejects=True,
    after_rounding=truncated_normal.keep_inside,
)

_ALL = [law for law in globals().copy().values() if isinstance(law, Law)]
_ALL += [*STANDARD_NORMAL.values(), *NORMAL.values(), *COMPLEX_NORMAL.values()]


def _numbered(number: int) -> Law:
    return _ALL[number]
