"""Evaluate SymPy expressions on arrays by walking them. No source code is generated.

A value that is not real comes out as NaN. Callers silence NumPy's floating-point warnings.
"""

import functools
import math
import operator
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import sympy as sp
from scipy import special

from deviates.symbolic._algebra import OPAQUE, cached
from deviates.symbolic._quadrature import RULES, Array, Rule, integrate

Point = Mapping[sp.Symbol, Any]

_CANCELLED = 1e-6  # A sum this far below its largest term has lost too many digits.
_NOISE = 1e-14
_UNDERFLOW = -745.0
_SUM_TERMS = 2000
_DIGITS = (50, 80, 400, 800)


def _fold(function: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    return lambda *values: functools.reduce(function, values)


_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    sp.Add: _fold(operator.add),
    sp.Mul: _fold(operator.mul),
    sp.Max: _fold(np.maximum),
    sp.Min: _fold(np.minimum),
    sp.And: _fold(np.logical_and),
    sp.Or: _fold(np.logical_or),
    sp.Not: np.logical_not,
    sp.Lt: np.less,
    sp.Le: np.less_equal,
    sp.Gt: np.greater,
    sp.Ge: np.greater_equal,
    sp.Eq: np.equal,
    sp.Ne: np.not_equal,
    sp.Pow: np.power,
    sp.Abs: np.abs,
    sp.Mod: np.mod,
    sp.ceiling: np.ceil,
    sp.frac: lambda x: np.mod(x, 1),
    sp.Heaviside: np.heaviside,
    sp.cot: lambda x: 1 / np.tan(x),
    sp.besselj: special.jv,
    sp.besseli: special.iv,
    sp.besselk: special.kv,
    sp.loggamma: special.gammaln,
    sp.lowergamma: lambda a, x: special.gammainc(a, x) * special.gamma(a),
    sp.uppergamma: lambda a, x: special.gammaincc(a, x) * special.gamma(a),
    sp.polygamma: special.polygamma,
    sp.Ei: special.expi,
    sp.expint: lambda n, x: np.where(n % 1 == 0, special.expn(np.trunc(n).astype(int), x), np.nan),
    sp.elliptic_k: special.ellipk,
}
_WAVES = [a + wave + h for a in ("", "a") for wave in ("sin", "cos", "tan") for h in ("", "h")]
for _name in ("exp", "log", "sign", "floor", "atan2", *_WAVES):
    _FUNCTIONS[getattr(sp, _name)] = getattr(np, _name)
for _name in ("erf", "erfc", "erfi", "erfinv", "erfcinv", "gamma", "beta"):
    _FUNCTIONS[getattr(sp, _name)] = getattr(special, _name)

# Logs of positive functions that overflow or underflow long before a density does.
_LOGS: dict[Any, Callable[..., Any]] = {
    sp.exp: lambda x: x,
    sp.gamma: lambda x: np.where(x > 0, special.gammaln(x), np.nan),
    sp.beta: special.betaln,
    sp.erfc: lambda x: math.log(2) + special.log_ndtr(-math.sqrt(2) * x),
    sp.besselk: lambda order, x: np.log(special.kve(order, np.minimum(x, 1e9))) - x,
    sp.besseli: lambda order, x: np.log(special.ive(order, np.clip(x, -1e9, 1e9))) + abs(x),
}


@cached
def _constant(expr: sp.Expr) -> np.float64:
    return np.float64(_real(expr.evalf(20)))


def _real(number: sp.Expr) -> float:
    return float(number) if number.is_Number else math.nan


def has_array_form(function: sp.Function) -> bool:
    """Return whether `evaluate` is quick on this function. Others go point by point."""
    return function.func in _FUNCTIONS or isinstance(function, sp.Piecewise)


def evaluate(expr: sp.Basic, point: Point) -> Any:
    """Return the value of an expression or a condition, broadcast over `point`."""
    if expr.is_Symbol:
        return np.asarray(point[expr], float)
    if expr is sp.true or expr is sp.false:
        return np.bool_(expr is sp.true)
    if isinstance(expr, sp.Piecewise):
        result: Any = np.float64(np.nan)
        for value, condition in reversed(expr.args):
            result = np.where(evaluate(condition, point), evaluate(value, point), result)
        return result
    if isinstance(expr, OPAQUE):
        return np.exp(log_density(expr, point))
    if isinstance(expr, sp.Expr) and expr.is_number and not expr.has(sp.Integral):
        return _constant(expr)
    function = _FUNCTIONS.get(expr.func) or getattr(expr, "on_arrays", None)
    if function is None:
        return precisely(expr, point)
    return function(*(evaluate(argument, point) for argument in expr.args))


def precisely(expr: sp.Expr, point: Point, *, log: bool = False) -> Array:
    """Evaluate point by point, with as many digits as cancellation demands."""
    symbols = list(expr.free_symbols)

    def at(*values: float) -> float:
        here = dict(zip(symbols, values, strict=True))
        # The exponential of a number past the range of floats would take all memory.
        exponents = (evaluate(e.args[0], here) for e in expr.atoms(sp.exp))
        if not all(map(math.isfinite, values)) or any(map(np.isinf, exponents)):
            return math.nan
        number = _settled(_with_small_tails(expr, here), here)
        return _real(sp.log(number) if log else number)

    if not symbols:
        return np.asarray(at())
    return np.asarray(np.vectorize(at, otypes=[float])(*(point[symbol] for symbol in symbols)))


def _settled(expr: sp.Expr, here: Point) -> sp.Expr:
    """Return the value on which two precisions agree, or one too small for a float; else NaN."""
    number = sp.S.Zero
    for digits in _DIGITS:
        exact = {s: sp.Float(v, digits) for s, v in here.items()}
        try:
            before, number = number, expr.xreplace(exact).evalf(digits)
        except (ValueError, ArithmeticError):
            return sp.nan
        if before.is_Float and number.is_Float and abs(before - number) < 1e-9 * abs(number):
            return number
    return number if number.is_infinite or _real(number) == 0 else sp.nan


def _with_small_tails(expr: sp.Expr, here: Point) -> sp.Expr:
    """Write error functions by their smaller tail. 2 - erfc(-1e4) would need 4e7 digits."""
    swaps = {}
    for f in expr.atoms(sp.erf, sp.erfc):
        if abs(z := evaluate(f.args[0], here)) > 1:
            side = 1 if z > 0 else -1
            erf = side * (1 - sp.erfc(side * f.args[0], evaluate=False))
            swaps[f] = erf if f.func is sp.erf else 1 - erf
    return expr.xreplace(swaps)


def depth(expr: sp.Expr) -> int:
    """Return how deeply the integrals in `expr` are nested."""
    if not expr.has(sp.Integral):
        return 0
    if isinstance(expr, sp.Integral):
        return len(expr.limits) + depth(expr.function)
    return max(map(depth, expr.args))


def log_density(
    expr: sp.Expr, point: Point, floor: Any = -np.inf, rule: Rule | None = None
) -> Array:
    """Return log(expr) without overflow; NaN where it is negative or lost to cancellation.

    Integrals use `rule`, and may err by exp(floor).
    """
    sign, log = _signed_log(expr, point, floor, rule)
    return np.where(sign >= 0, log, np.nan)


def _signed_log(expr: sp.Expr, point: Point, floor: Any, rule: Rule | None) -> tuple[Any, Any]:
    if isinstance(expr, sp.Integral):
        return 1.0, _log_integral(expr, point, floor, rule or RULES[min(depth(expr), 3)])
    if isinstance(expr, sp.Sum):
        return 1.0, _log_sum(expr, point)
    if expr.func in _LOGS:
        return 1.0, _LOGS[expr.func](*(evaluate(argument, point) for argument in expr.args))
    if expr.is_Rational and expr != 0:
        return (1.0 if expr.p > 0 else -1.0), math.log(abs(expr.p)) - math.log(expr.q)
    if expr.is_Pow:
        sign, log = _signed_log(expr.base, point, -np.inf, rule)
        power = evaluate(expr.exp, point)
        return np.where(sign < 0, np.power(-1.0, power), 1.0), np.where(power == 0, 0, power * log)
    if isinstance(expr, sp.Abs):
        return 1.0, _signed_log(expr.args[0], point, -np.inf, rule)[1]
    if isinstance(expr, sp.log) and expr.has(sp.Add):  # The sum may have cancelled.
        value = log_density(expr.args[0], point, rule=rule)
        return np.sign(value), np.log(abs(value))
    if expr.is_Mul:
        signs, logs = zip(*(_signed_log(a, point, -np.inf, rule) for a in expr.args), strict=True)
        # The logs of exp(u) and 1/(exp(u) + 1) can be so large that nothing is left of the rest.
        total, size = sum(logs), sum(map(abs, logs))
        lost = size * (1e-12 if rule else 1e-9) > np.maximum(abs(total), 1)
        return math.prod(signs), np.where(lost, np.nan, total)
    if expr.is_Add and expr.has(sp.Function, sp.Integral, sp.Pow):
        parts = _signed_terms(expr, point, floor, rule)
        top = functools.reduce(np.maximum, (log for _, log, _ in parts))
        top = np.where(np.isneginf(top), 0.0, top)
        terms = [sign * np.exp(log - top) for sign, log, _ in parts]
        total = sum(terms)
        size = sum(abs(term) * blur for term, (*_, blur) in zip(terms, parts, strict=True))
        # Quadrature would rather have a few digits than a hole.
        lost = abs(total) <= (_NOISE if rule else _CANCELLED) * size
        return np.sign(total), np.where(lost, np.nan, top + np.log(abs(total)))
    value = evaluate(expr, point)
    return np.sign(value), np.log(abs(value))


def _signed_terms(
    total: sp.Add, point: Point, floor: Any, rule: Rule | None
) -> list[tuple[Any, Any, Any]]:
    """Return the sign and the log of each term of a sum, and how many roundings it may be off.

    Error functions and exponentials shed their constant parts.
    """
    parts = []
    constant: Any = 0.0
    for term in total.args:
        weight, function = term.as_coeff_Mul()
        if term.is_Rational and abs(term) < 1e300:
            constant = constant + float(term)
        elif isinstance(function, sp.erf | sp.erfc):
            z = evaluate(function.args[0], point)
            side = float(weight) * np.copysign(1.0, z) * (1 if function.func is sp.erf else -1)
            constant = constant + side + (0 if function.func is sp.erf else float(weight))
            parts.append((-np.sign(side), np.log(abs(side)) + _LOGS[sp.erfc](abs(z)), 1.0))
        elif isinstance(function, sp.exp) and abs(weight) < 1e300:
            z, scale = evaluate(function.args[0], point), float(weight)
            small = abs(z) < 0.5
            constant = constant + np.where(small, scale, 0.0)
            log = np.log(abs(scale)) + np.where(small, np.log(abs(np.expm1(z))), z)
            parts.append((np.sign(np.where(small, scale * z, scale)), log, 1.0))
        else:
            sign, log = _signed_log(term, point, floor, rule)
            # In exp(z^2) erfc(z), two large logs have cancelled already.
            factors = (f.args[0] for f in sp.Mul.make_args(term) if isinstance(f, sp.exp))
            blur = sum(abs(evaluate(exponent, point)) for exponent in factors) - abs(log)
            parts.append((sign, log, np.fmax(blur, 1.0)))
    return [*parts, (np.sign(constant), np.log(abs(constant)), 1.0)]


def _log_integral(integral: sp.Integral, point: Point, floor: Any, rule: Rule) -> Array:
    *inner, (variable, low, high) = integral.limits
    integrand = _integrand(integral.function, tuple(inner))
    symbols = list(integral.free_symbols)
    arrays = np.broadcast_arrays(
        floor, evaluate(low, point), evaluate(high, point), *(point[s] for s in symbols)
    )
    floors, lows, highs, *values = (array.ravel() for array in arrays)
    result = np.empty(floors.size)
    chunk = 32 if inner else 2048  # Bounds the memory that nested nodes take.
    for start in range(0, floors.size, chunk):
        part = slice(start, start + chunk)

        def log_integrand(owner: Array, x: Array, floor: Array, part: slice = part) -> Array:
            outer = {s: value[part][owner] for s, value in zip(symbols, values, strict=True)}
            return log_density(integrand, {**outer, variable: x}, floor, rule)

        total, error, *_ = integrate(log_integrand, lows[part], highs[part], floors[part], rule)
        # Far out, a peak can be narrower than the gap between floats, and its one node mislead.
        spike = (error > total - math.log(2)) & (total > np.maximum(floors[part], _UNDERFLOW))
        result[part] = np.where(spike, -np.inf, total)
    return result.reshape(arrays[0].shape)


@functools.lru_cache(maxsize=256)
def _integrand(function: sp.Expr, limits: tuple[sp.Tuple, ...]) -> sp.Expr:
    return sp.Integral(function, *limits) if limits else function


def _log_sum(series: sp.Sum, point: Point) -> Array:
    """Add positive terms outwards from index 0 until they stop counting."""
    ((index, low, high),) = series.limits
    total = np.asarray(-np.inf)
    for size in range(_SUM_TERMS):
        before = total
        for k in {size, -size}:
            if low <= k <= high:
                total = np.logaddexp(total, log_density(series.function, {**point, index: k}))
        if size > 2 and not np.any(total > before + 1e-16):
            return total
    return np.full_like(total, np.nan)
