"""Read what the user passed into a problem over plain real symbols."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import sympy as sp
from sympy.core.function import AppliedUndef
from sympy.stats.crv import SingleContinuousPSpace
from sympy.stats.crv_types import KumaraswamyDistribution, UniformSumDistribution
from sympy.stats.rv import RandomSymbol

from deviates.symbolic._algebra import recognised
from deviates.symbolic._cases import standard_form
from deviates.symbolic._errors import DerivationError
from deviates.symbolic._numeric import has_array_form

MOST_VARIABLES = 3
MOST_PARAMETERS = 8
LARGEST_POWER = 1000


@dataclass(frozen=True)
class Law:
    """The joint density of some inputs, which are independent of the others."""

    variables: tuple[sp.Symbol, ...]
    density: sp.Expr
    support: sp.Basic


@dataclass(frozen=True)
class Problem:
    """Inputs, outputs and parameters. `public` gives the user's symbol for each of ours."""

    laws: tuple[Law, ...]
    outputs: dict[sp.Symbol, sp.Expr]
    parameters: tuple[sp.Symbol, ...]
    public: dict[sp.Symbol, sp.Symbol]

    @property
    def inputs(self) -> tuple[sp.Symbol, ...]:
        return tuple(x for law in self.laws for x in law.variables)

    def restricted(self, outputs: dict[sp.Symbol, sp.Expr]) -> "Problem":
        """Return the problem for some of the outputs, without the inputs that they do not use."""
        exprs = sp.Tuple(*outputs.values())
        laws = tuple(law for law in self.laws if exprs.has(*law.variables))
        return replace(self, laws=laws, outputs=outputs)

    def at(self, values: Mapping[sp.Symbol, float]) -> "Problem":
        """Return the problem with numbers in place of its parameters."""
        exact = {p: _meant(value) for p, value in values.items()}
        laws = tuple(
            Law(law.variables, law.density.xreplace(exact), law.support.xreplace(exact))
            for law in self.laws
        )
        outputs = {u: expr.xreplace(exact) for u, expr in self.outputs.items()}
        if sp.Tuple(*outputs.values(), *(law.density for law in laws)).has(sp.zoo, sp.nan):
            raise ValueError(f"there is no density at {exact}, where a formula divides by zero")
        return Problem(laws, outputs, (), self.public)


def by_name(symbols: Iterable[sp.Symbol]) -> list[sp.Symbol]:
    return sorted(symbols, key=str)


def read_problem(outputs: Any, density: Any, support: Any, variables: Any) -> Problem:
    """Validate the arguments of `transform`."""
    if not isinstance(outputs, Mapping) or not outputs:
        raise TypeError(f"outputs must be a dict such as {{u: X + Y}}, got {outputs!r}")
    exprs = {_symbol(key, "a key of outputs"): _exact(value) for key, value in outputs.items()}
    randoms = by_name(sp.Tuple(*exprs.values()).atoms(RandomSymbol))
    laws = [law_of(random) for random in randoms]
    exprs = {u: e.xreplace({r: r.symbol for r in randoms}) for u, e in exprs.items()}
    for u, expr in exprs.items():
        if not isinstance(expr, sp.Expr) or expr.is_Matrix or expr.has(sp.oo, -sp.oo):
            raise TypeError(f"each output must be one finite, real formula, got {u} = {expr}")
    if density is not None:
        laws.append(_joint_law(density, support, variables))
    elif support is not None or variables is not None:
        raise ValueError("support and variables describe a joint density; pass density too")

    inputs = [x for law in laws for x in law.variables]
    if not inputs:
        raise ValueError("outputs has no random variable; use sympy.stats variables, or density=")
    if len(inputs) > MOST_VARIABLES:
        raise ValueError(
            f"at most {MOST_VARIABLES} inputs are supported, got {inputs}; derive it in stages"
        )
    if len(exprs) > len(inputs):
        raise DerivationError(
            f"{len(exprs)} outputs of {len(inputs)} inputs have no joint density: "
            "the map is degenerate; drop an output"
        )
    everything = sp.Tuple(*exprs.values(), *((law.density, law.support) for law in laws))
    unusable = everything.atoms(AppliedUndef, sp.Derivative, type(sp.I), type(sp.nan), type(sp.zoo))
    unusable |= {s for s in everything.atoms(sp.Sum) if sp.Tuple(*s.limits[0][1:]).free_symbols}
    if unusable:
        raise ValueError(f"formulas must be explicit, real and finite, got {by_name(unusable)[0]}")
    parameters = by_name(everything.free_symbols - set(inputs))
    if len(parameters) > MOST_PARAMETERS:
        raise ValueError(f"at most {MOST_PARAMETERS} parameters are supported, got {parameters}")
    names = [symbol.name for symbol in (*exprs, *inputs, *parameters)]
    for name in names:
        if names.count(name) > 1:
            raise ValueError(f"two different variables are both named {name}; rename one")

    for function in standard_form(sp.Tuple(*exprs.values())).atoms(sp.Function):
        if function.has(*inputs) and not has_array_form(function):
            raise ValueError(f"maps through {function.func} are not supported")

    positive = {p for random in randoms for p in positive_parameters(random)}
    ours = {x: sp.Symbol(x.name, real=True) for x in (*exprs, *inputs, *parameters)}
    ours |= {
        p: sp.Symbol(p.name, positive=True) for p in parameters if p in positive or p.is_nonnegative
    }
    return Problem(
        tuple(
            Law(
                tuple(ours[x] for x in law.variables),
                standard_form(law.density.xreplace(ours)),
                standard_form(law.support.xreplace(ours)),
            )
            for law in laws
        ),
        {ours[u]: standard_form(expr.xreplace(ours)) for u, expr in exprs.items()},
        tuple(ours[p] for p in parameters),
        {our: theirs for theirs, our in ours.items()},
    )


def law_of(random: Any) -> Law:
    """Return the density and support of a `sympy.stats` variable."""
    if not isinstance(getattr(random, "pspace", None), SingleContinuousPSpace):
        raise ValueError(
            f"{random} must be one continuous sympy.stats variable with fixed parameters; "
            "give dependent inputs as a joint density="
        )
    x, distribution = random.symbol, random.pspace.distribution
    if distribution.has(RandomSymbol):
        raise ValueError(f"{random} has a random parameter; give the inputs as a joint density=")
    real = sp.Dummy(real=True)
    _refuse_huge_shapes(random, real)
    density, interval = distribution.pdf(real), distribution.set
    if isinstance(distribution, KumaraswamyDistribution):
        interval = (0, 1)  # SymPy says (0, oo).
    if isinstance(distribution, UniformSumDistribution) and distribution.n.is_Integer:
        density = density.replace(
            sp.Sum,
            lambda term, limits: sum(
                term.subs(limits[0], k) * sp.Heaviside(real - k) for k in range(distribution.n)
            ),
        )
    return Law((x,), _exact(density).xreplace({real: x}), _exact(_inside(x, interval)))


def _refuse_huge_shapes(random: RandomSymbol, x: sp.Symbol) -> None:
    """Raise before SymPy works out 3^(10^9), or a factorial as large, digit by digit."""
    distribution = random.pspace.distribution
    numbers = (a for a in distribution.args if a.is_Number and LARGEST_POWER < abs(a) < sp.oo)
    marks = {number: sp.Dummy(positive=True) for number in numbers}
    if marks:
        marked = distribution.func(*(marks.get(a, a) for a in distribution.args)).pdf(x)
        shapes = [power.exp for power in marked.atoms(sp.Pow)]
        if sp.Tuple(*shapes).has(*marks.values()):
            raise ValueError(
                f"shape parameters up to {LARGEST_POWER} are supported, got {distribution} "
                f"for {random}; make it a symbol, and give its value when calling the density"
            )


def positive_parameters(random: RandomSymbol) -> list[sp.Symbol]:
    """Return the symbols that SymPy would refuse if they were negative."""
    distribution = random.pspace.distribution
    found = []
    for symbol in (argument for argument in distribution.args if argument.is_Symbol):
        probe = {symbol: sp.Dummy(negative=True)}
        try:
            distribution.check(*(argument.xreplace(probe) for argument in distribution.args))
        except ValueError:
            found.append(symbol)
    return found


def _inside(x: sp.Symbol, interval: Any) -> sp.Basic:
    if isinstance(interval, sp.Union):
        return sp.Or(*(_inside(x, part) for part in interval.args))
    if not isinstance(interval, sp.Interval | tuple | list | sp.Tuple):
        raise ValueError(f"the range of {x} must be an interval (low, high), got {interval!r}")
    ends = (interval.inf, interval.sup) if isinstance(interval, sp.Interval) else interval
    low, high = map(_exact, ends)
    return sp.And(
        sp.true if low == -sp.oo else sp.Gt(x, low, evaluate=False),
        sp.true if high == sp.oo else sp.Lt(x, high, evaluate=False),
    )


def _joint_law(density: Any, support: Any, variables: Any) -> Law:
    density = _exact(density)
    if isinstance(support, Mapping):
        variables = list(support) if variables is None else variables
        support = [_inside(_symbol(x, "a key of support"), ends) for x, ends in support.items()]
    parts = support if isinstance(support, list | tuple) else [True if support is None else support]
    parts = [_exact(part) for part in parts]
    if not all(isinstance(p, sp.logic.boolalg.Boolean) and not p.is_Symbol for p in parts):
        raise TypeError(f"support must be inequalities or {{x: (low, high)}}, got {support!r}")
    support = sp.And(*parts)
    if variables is None:
        variables = by_name(density.free_symbols | support.free_symbols)
        if len(variables) > MOST_VARIABLES:
            raise ValueError(f"say which of {variables} are random, with variables=")
    variables = variables if isinstance(variables, Iterable) else [variables]
    symbols = tuple(_symbol(x, "each of variables") for x in variables)
    # An assumption such as positive=True has already removed x > 0 from the support.
    signs = (sp.Gt(x, 0, evaluate=False) for x in symbols if x.is_nonnegative)
    return Law(symbols, density, sp.And(support, *signs))


def _symbol(value: Any, what: str) -> sp.Symbol:
    if isinstance(value, str):
        return sp.Symbol(value)
    if not isinstance(value, sp.Symbol):
        raise TypeError(f"{what} must be a SymPy symbol or a name, got {value!r}")
    return value


def _exact(value: Any) -> sp.Basic:
    """Return `value` with its floats as the numbers they stand for: 0.1 is 1/10."""
    try:
        expr = sp.sympify(value, strict=True)  # Strict: text is refused, not run.
    except sp.SympifyError:
        raise TypeError(f"expected a SymPy expression or a number, got {value!r}") from None
    expr = expr.xreplace({number: _meant(float(number)) for number in expr.atoms(sp.Float)})
    for power in expr.atoms(sp.Pow):
        if power.exp.is_number and power.exp.is_real and abs(power.exp) > LARGEST_POWER:
            raise ValueError(f"powers up to {LARGEST_POWER} are supported, got {power.exp}")
    return expr


def _meant(number: float) -> sp.Expr:
    if not math.isfinite(number):
        raise ValueError(f"numbers must be within the range of floats, got {number}")
    return recognised(number, 4e-16) or sp.Rational(repr(number))
