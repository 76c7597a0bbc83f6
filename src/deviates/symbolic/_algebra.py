"""Small, predictable rewriting of real expressions. `sympy.simplify` is neither."""

import functools
import itertools
import math
from collections.abc import Callable

import sympy as sp

Sign = Callable[[sp.Expr], int]

cached = functools.lru_cache(maxsize=4096)

_FACTORED_DEGREE = 12
OPAQUE = (sp.Integral, sp.Sum)


def recognised(value: float, error: float) -> sp.Expr | None:
    """Return a number such as 2/3, pi/4, sqrt(2 pi) or exp(-1), within a relative `error`."""
    size = sp.Float(abs(value), 20)
    for power, unit in itertools.product((1, 2), (sp.S.One, sp.pi, 1 / sp.pi)):
        ratio = sp.Rational((size**power / unit).evalf(20)).limit_denominator(1000)
        if ratio < 1000 and math.isclose(
            exact := sp.root(ratio * unit, power), size, rel_tol=error
        ):
            return exact if value > 0 else -exact
    exact = sp.exp(round(sp.log(size)))
    return (exact if value > 0 else -exact) if math.isclose(exact, size, rel_tol=error) else None


def rationally(expr: sp.Expr, rewrite: Callable[[sp.Expr], sp.Expr]) -> sp.Expr:
    """Apply `rewrite` with each part that is not a small rational function hidden in a symbol."""
    hidden: dict[sp.Expr, sp.Symbol] = {}

    def hide(part: sp.Expr) -> sp.Expr:
        if part.is_Symbol or part.is_Rational:
            return part
        if part.is_Add or part.is_Mul:
            return part.func(*map(hide, part.args))
        if part.is_Pow and part.exp.is_Integer and abs(part.exp) <= _FACTORED_DEGREE:
            return hide(part.base) ** part.exp
        if part.is_Pow and part.exp.is_Rational and part.exp.q == 2 and part.exp != sp.S.Half:
            whole = part.exp - sp.S.Half
            return hide(part.base**whole) * hide_whole(sp.sqrt(part.base))
        if isinstance(part, sp.exp):
            count, rest = part.args[0].as_coeff_Mul()
            if count.is_Integer and abs(count) <= _FACTORED_DEGREE // 2:
                return hide_whole(sp.exp(rest)) ** count
        return hide_whole(part)

    def hide_whole(part: sp.Expr) -> sp.Symbol:
        return hidden.setdefault(part, sp.Symbol(f"#{len(hidden)}"))

    return rewrite(hide(expr)).xreplace({symbol: part for part, symbol in hidden.items()})


@cached
def factored(expr: sp.Expr) -> sp.Expr:
    """Return `expr` as a product, using sin^2 + cos^2 = 1 where that shortens it."""
    if expr.is_Atom:
        return expr
    result = rationally(expr, sp.factor)
    if result.has(sp.Pow) and any(not power.exp.is_Integer for power in result.atoms(sp.Pow)):
        result = rationally(result, sp.factor)  # Squared roots have just dissolved.
    for angle in sorted({f.args[0] for f in expr.atoms(sp.sin, sp.cos)}, key=sp.default_sort_key):
        for old, new in itertools.permutations((sp.sin(angle), sp.cos(angle))):
            spread = rationally(result, sp.cancel)
            if spread.has(old**2):
                swaps = {old**k: old ** (k % 2) * (1 - new**2) ** (k // 2) for k in range(2, 9)}
                other = rationally(spread.xreplace(swaps), sp.factor)
                result = min(result, other, key=sp.count_ops)
    return result


def powers(expr: sp.Expr) -> list[tuple[sp.Expr, sp.Expr]]:
    """Return the bases and exponents of a product. An exponential counts as one base."""
    return [f.args if f.is_Pow else (f, sp.S.One) for f in sp.Mul.make_args(expr)]


@cached
def edges(expr: sp.Expr) -> frozenset[sp.Expr]:
    """Return factors whose zeros include each place where `expr` changes sign or breaks."""
    if expr.is_number:
        return frozenset()
    found = set(breaks(expr))
    for base, _ in powers(factored(expr)):
        if base.is_number or base.is_nonnegative or base.is_nonpositive:
            continue
        found.add(-base if base.could_extract_minus_sign() else base)
    return frozenset(found)


@cached
def breaks(expr: sp.Expr) -> frozenset[sp.Expr]:
    """Return factors whose zeros include each place where `expr` jumps or stops being real."""
    if expr.is_Atom or isinstance(expr, OPAQUE):
        return frozenset()
    watched: list[sp.Expr] = []
    if expr.is_Pow and not (expr.exp.is_Integer and expr.exp > 0):
        watched = [expr.base]
    elif isinstance(expr, sp.log | sp.Abs | sp.sign | sp.atan2):
        watched = list(expr.args)
    elif isinstance(expr, sp.asin | sp.acos | sp.atanh | sp.acosh | sp.erfinv):
        watched = [expr.args[0] - 1, expr.args[0] + 1]
    elif isinstance(expr, sp.erfcinv):
        watched = [expr.args[0], expr.args[0] - 2]
    elif isinstance(expr, sp.tan):
        watched = [sp.cos(expr.args[0])]
    elif isinstance(expr, sp.cot):
        watched = [sp.sin(expr.args[0])]
    elif hasattr(expr, "domain_ends"):
        watched = [expr.args[0] - end for end in expr.domain_ends if end.is_finite]
    return frozenset().union(*map(edges, watched), *map(breaks, expr.args))


def resolve(expr: sp.Expr, sign: Sign, variables: frozenset[sp.Symbol]) -> sp.Expr:
    """Rewrite `expr` for a region in which `sign` knows the sign of each factor.

    Absolute values go, and roots and logarithms are spread over positive factors.
    """

    def positive_factors(product: sp.Expr) -> list[tuple[sp.Expr, sp.Expr]]:
        return [
            (sign(base) * base if power.is_Integer else base, power)
            for base, power in powers(factored(product))
        ]

    def visit(part: sp.Expr) -> sp.Expr:
        if part.is_Atom or isinstance(part, OPAQUE) or part.is_number:
            return part
        if isinstance(part, sp.Abs):
            # The size of a plain parameter can stay, which saves a case for each of its signs.
            sizes = (
                abs(base) ** power
                if power.is_Integer and base.is_polynomial() and not base.has(*variables)
                else (sign(base) * base if power.is_Integer else base) ** power
                for base, power in powers(factored(visit(part.args[0])))
            )
            return sp.Mul(*sizes)
        part = part.func(*map(visit, part.args)) if isinstance(part, sp.Expr) else part
        if part.is_Pow and not part.exp.is_Integer:
            return sp.Mul(*(b ** (p * part.exp) for b, p in positive_factors(part.base)))
        if isinstance(part, sp.log) and part.has(*variables):
            return sp.Add(*(p * sp.log(b) for b, p in positive_factors(part.args[0])))
        if isinstance(part, sp.sign):
            return sp.Integer(sign(part.args[0]))
        return part

    # One rewriting can expose another: sqrt(x^2) becomes |x| as it is rebuilt.
    return visit(visit(expr))


@cached
def tidy(expr: sp.Expr) -> sp.Expr:
    """Return a short form of `expr`, with like powers and exponentials gathered."""
    if expr.is_Atom or isinstance(expr, OPAQUE) or not isinstance(expr, sp.Expr):
        return expr
    if expr.is_Add:
        plain = sp.Add(*map(tidy, expr.args))
        if plain.has(*OPAQUE) or not plain.is_Add:
            return plain
        forms = [_gather(factored(plain)), plain, rationally(plain, sp.expand)]
        return min(forms, key=sp.count_ops)
    if expr.is_Mul:
        plain = _gather(sp.Mul(*map(tidy, expr.args)))
        return min(_gather(factored(plain)), plain, key=sp.count_ops)
    if isinstance(expr, sp.atan2):
        y, x = map(factored, expr.args)
        common = sp.Mul(*(f for f in sp.Mul.make_args(y) if f.is_nonnegative and x.has(f)))
        return sp.atan2(y / common, x / common)
    if isinstance(expr, sp.Abs):
        return sp.Abs(tidy(expr.args[0]), evaluate=bool(expr.args[0].is_real))
    rebuilt = expr.func(*map(tidy, expr.args))
    return _gather(rebuilt) if rebuilt.is_Mul or isinstance(rebuilt, sp.exp) else rebuilt


def _gather(product: sp.Expr) -> sp.Expr:
    exponent = sp.S.Zero
    gathered: dict[sp.Expr, sp.Expr] = {}
    pairs = powers(product)
    for base, power in pairs:
        if isinstance(base, sp.exp):
            exponent += base.args[0] * power
            continue
        # (1 - u)^a (u - 1)^2 is one power.
        if (
            power.is_Integer
            and not base.is_number
            and any(other == -base and not p.is_Integer for other, p in pairs)
        ):
            gathered[sp.S.NegativeOne] = gathered.get(sp.S.NegativeOne, 0) + power
            base = -base
        gathered[base] = gathered.get(base, 0) + power
    if exponent.is_Add:
        exponent = tidy(exponent)
    rest = (base ** (tidy(p) if p.is_Add else p) for base, p in gathered.items())
    return sp.Mul(*rest, sp.exp(exponent))
