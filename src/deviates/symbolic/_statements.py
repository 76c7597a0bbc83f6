"""State a problem as text: "x ~ uniform(0, 1)", "u = -log(x)"."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import sympy as sp
from sympy import stats

from deviates.symbolic._density import DEFAULT_SECONDS, GRACE_SECONDS, Density, bounded, transform
from deviates.symbolic._formula import FUNCTIONS, Reader
from deviates.symbolic._problem import by_name

MOST_STATEMENTS = 12

# Each distribution, with the names of its parameters and their defaults, if it has any.
DISTRIBUTIONS: dict[str, tuple[Callable[..., Any], str, tuple[int, ...]]] = {
    "uniform": (stats.Uniform, "low, high", (0, 1)),
    "normal": (stats.Normal, "mean, std", (0, 1)),
    "exponential": (stats.Exponential, "rate", (1,)),
    "gamma": (stats.Gamma, "shape, scale", ()),
    "beta": (stats.Beta, "a, b", ()),
    "chi": (stats.Chi, "df", ()),
    "chisquare": (stats.ChiSquared, "df", ()),
    "t": (stats.StudentT, "df", ()),
    "f": (stats.FDistribution, "df1, df2", ()),
    "cauchy": (stats.Cauchy, "median, scale", (0, 1)),
    "laplace": (stats.Laplace, "mean, scale", (0, 1)),
    "logistic": (stats.Logistic, "mean, scale", (0, 1)),
    "lognormal": (stats.LogNormal, "mu, sigma", (0, 1)),
    "gumbel": (lambda x, mode, scale: stats.Gumbel(x, scale, mode), "mode, scale", (0, 1)),
    "rayleigh": (stats.Rayleigh, "scale", (1,)),
    "maxwell": (stats.Maxwell, "scale", (1,)),
    "weibull": (lambda x, shape, scale: stats.Weibull(x, scale, shape), "shape, scale", ()),
    "pareto": (lambda x, shape, low: stats.Pareto(x, low, shape), "shape, minimum", ()),
    "triangular": (lambda x, a, c, b: stats.Triangular(x, a, b, c), "low, mode, high", ()),
}
_ALIASES = {
    "u": "uniform",
    "n": "normal",
    "gaussian": "normal",
    "exp": "exponential",
    "chi2": "chisquare",
    "chisquared": "chisquare",
    "studentt": "t",
}


@dataclass
class _Stated:
    """What has been said so far: the meaning of each name, and the arguments of `transform`."""

    known: dict[str, sp.Expr] = field(default_factory=dict)
    randoms: dict[sp.Symbol, sp.Expr] = field(default_factory=dict)
    parameters: set[sp.Symbol] = field(default_factory=set)
    outputs: dict[sp.Symbol, sp.Expr] = field(default_factory=dict)
    joint: dict[str, Any] = field(default_factory=dict)


def derive(*statements: str, time_limit: float = DEFAULT_SECONDS) -> Density:
    """Do what `transform` does, for a problem given as text. The text is never run as code.

    Parameters
    ----------
    *statements : str
        Inputs, as ``"x ~ normal(0, 1)"`` or ``"x, y ~ density(2, 0 < x < y < 1)"``; outputs, as
        ``"u = x/y"``; and abbreviations, as ``"r := sqrt(x)"``. Other names are parameters.
    time_limit : float
        As for `transform`.

    Examples
    --------
    >>> derive("x, y ~ normal(0, 1)", "u = x/y")
    Density(u: 1/(pi*(u**2 + 1)))
    """
    stated = bounded(lambda: _read(statements), GRACE_SECONDS)
    outputs = {u: formula.xreplace(stated.randoms) for u, formula in stated.outputs.items()}
    return transform(outputs, **stated.joint, time_limit=time_limit)


def _read(statements: tuple[str, ...]) -> _Stated:
    texts = [part.strip() for text in statements for part in text.split(";") if part.strip()]
    if len(texts) > MOST_STATEMENTS:
        raise ValueError(f"at most {MOST_STATEMENTS} statements are supported, got {len(texts)}")
    stated = _Stated()
    for text in texts:
        _statement(Reader(text, stated.known), stated)
    if not ((stated.randoms or stated.joint) and stated.outputs):
        raise ValueError(
            'expected an input such as "x ~ normal(0, 1)" and an output such as "u = x^2"'
        )

    if len(stated.outputs) > len(stated.randoms) + len(stated.joint.get("variables", ())):
        raise ValueError(
            f"the map is degenerate: {[*stated.outputs]} are more outputs than there are inputs; "
            "write := for those that are only abbreviations"
        )
    formulas = sp.Tuple(*stated.outputs.values())
    unused = [x for x in stated.randoms if not formulas.has(x)]
    unknown = by_name(stated.parameters & formulas.free_symbols)
    if unused and unknown:
        raise ValueError(
            f"{unused[0]} is never used, and {unknown[0]} is not defined; is it a typo?"
        )
    return stated


def _statement(reader: Reader, stated: _Stated) -> None:
    names = reader.listed(reader.name)
    for name in names:
        if name in stated.known or names.count(name) > 1:
            reader.fail(f"{name} is defined twice")
    symbols = [sp.Symbol(name, real=True) for name in names]
    kind = reader.expect("~", "=", ":=") if len(names) == 1 else reader.expect("~")
    if kind == "~":
        stated.known.update(zip(names, symbols, strict=True))
        _inputs(reader, symbols, stated)
    else:
        stated.known[names[0]] = formula = reader.formula()
        if kind == "=":
            stated.outputs[symbols[0]] = formula
    reader.expect("")
    for symbol in by_name(reader.unknown - stated.parameters):
        _refuse_run_together(symbol.name, reader, stated)
    stated.parameters |= reader.unknown
    if early := by_name(stated.parameters & set(symbols)):
        reader.fail(f"{early[0]} is used before it is defined")


def _refuse_run_together(name: str, reader: Reader, stated: _Stated) -> None:
    """Raise for xy or lnx, which would otherwise pass for a new parameter."""
    words = sorted([*stated.known, *FUNCTIONS, "pi"], key=len, reverse=True)
    parts = re.findall("|".join(map(re.escape, words)), name)
    if len(parts) > 1 and "".join(parts) == name and stated.known.keys() & parts:
        reader.fail(f"{name} is not defined; write {' '.join(parts)}, or rename the parameter")


def _inputs(reader: Reader, symbols: list[sp.Symbol], stated: _Stated) -> None:
    """Read what follows a tilde: the distribution of `symbols`."""
    written = reader.name()
    name = _ALIASES.get(plain := written.lower().replace("_", ""), plain)
    if name == "density":
        if stated.joint:
            reader.fail("there can be one density(...); give it the product of the two")
        reader.expect("(")
        density = reader.formula()
        support = reader.listed(reader.condition) if reader.accept(",") else []
        reader.expect(")")
        if sp.Tuple(density, *support).has(*stated.randoms):
            reader.fail("a density(...) cannot depend on other inputs; list them all before the ~")
        stated.joint = {"density": density, "support": support, "variables": symbols}
        return
    if name not in DISTRIBUTIONS:
        reader.fail(f"{written} is not one of {', '.join(DISTRIBUTIONS)}, density")
    make, parameters, defaults = DISTRIBUTIONS[name]
    arguments = list(defaults)
    if reader.accept("(") and not reader.accept(")"):
        arguments = reader.listed(reader.formula)
        reader.expect(")")
    if len(arguments) != len(parameters.split()):
        reader.fail(f"write {name}({parameters})")
    if name in ("normal", "lognormal") and reader.ends_in_a_square:
        reader.fail(f"{name}({parameters}) takes the standard deviation, not its square")
    if sp.Tuple(*arguments).free_symbols - reader.unknown - stated.parameters:
        reader.fail('inputs that depend on others need one joint "x, y ~ density(...)"')
    try:
        stated.randoms |= {symbol: make(symbol, *arguments) for symbol in symbols}
    except ValueError as error:
        reader.fail(f"in {name}({parameters}): {error}")
