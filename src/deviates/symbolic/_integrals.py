"""Closed forms for the integrals that densities lead to. Callers confirm each by quadrature.

The integral is known to converge, which settles the signs that these formulas need.
"""

import sympy as sp

from deviates.symbolic._algebra import cached, factored, powers, rationally, tidy

_MOST_TERMS = 60


@cached
def from_table(f: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr) -> sp.Expr | None:
    """Return the integral of `f` over (low, high) if it is of a known family."""
    constant, f = f.as_independent(x, as_Add=False)
    if not f.has(x):
        return constant * f * (high - low)
    for family in _FAMILIES:
        result = family(f, x, low, high)
        if result is not None:
            return constant * result
    return None


def _split(f: sp.Expr) -> tuple[sp.Expr, sp.Expr]:
    """Return g and e such that f = g exp(e)."""
    exponentials = [factor for factor in sp.Mul.make_args(f) if isinstance(factor, sp.exp)]
    rest = (factor for factor in sp.Mul.make_args(f) if factor not in exponentials)
    return sp.Mul(*rest), sp.Add(*(factor.args[0] for factor in exponentials))


def _monomials(expr: sp.Expr, t: sp.Symbol) -> dict[sp.Expr, sp.Expr] | None:
    """Return {p: c} such that `expr` is the sum of c t^p."""
    found: dict[sp.Expr, sp.Expr] = {}
    for term in sp.Add.make_args(sp.expand(expr, power_exp=False, log=False)):
        coefficient, rest = sp.factor_terms(term).as_independent(t, as_Add=False)
        base, power = sp.powsimp(rest).as_base_exp() if rest.has(t) else (t, sp.S.Zero)
        if base != t or power.has(t):
            return None
        found[power] = found.get(power, 0) + coefficient
    return {p: factored(c) for p, c in found.items() if factored(c) != 0}


def _euler(f: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr) -> sp.Expr | None:
    """Gamma, beta and Bessel integrals, with the range moved to (0, oo) or (0, 1)."""
    open_below, open_above = low == -sp.oo, high == sp.oo
    if open_below and open_above:
        return None
    t = sp.Dummy("t", positive=True)
    finite = not (open_below or open_above)
    scale = high - low if finite else sp.S.One
    rest, exponent = _split(f.xreplace({x: high - t if open_below else low + scale * t}))
    rates = _monomials(exponent, t)
    if rates is None:
        return None
    scale *= sp.exp(rates.pop(sp.S.Zero, 0))
    a = sp.S.One
    binomials: dict[tuple[sp.Expr, sp.Expr], sp.Expr] = {}
    for base, power in powers(rest):
        terms = _monomials(base, t)
        if not terms or len(terms) > 2 or power.has(t):
            return None
        (p, c), *second = sorted(terms.items(), key=lambda term: (term[0] != 0, str(term[0])))
        scale, a = scale * c**power, a + p * power
        for q, d in second:
            key = q - p, factored(d / c)
            binomials[key] = binomials.get(key, 0) + power

    # The integrand is now t^(a - 1), times powers of (1 + b t^k), times exp(sum of c t^k).
    if len(binomials) == 1 and not rates:
        (((k, b), p),) = binomials.items()
        if finite and b == -1 and k.is_positive:
            return scale * _beta(a / k, p + 1) / k
        if not finite:
            return scale * b ** (-a / k) * _beta(a / k, -p - a / k) / abs(k)
    if len(binomials) == 1 and list(rates) == [1]:
        (((k, b), p),), c = binomials.items(), rates[sp.S.One]
        order, symmetric = a - sp.S.Half, k == 1 and sp.expand(p + 1 - a) == 0
        if symmetric and finite and b == -1:
            bessel = sp.exp(c / 2) * abs(c) ** -order * sp.besseli(order, abs(c) / 2)
            return scale * sp.sqrt(sp.pi) * sp.gamma(a) * bessel
        if symmetric and not finite:
            z = -c / b
            bessel = sp.exp(z / 2) * z**-order * sp.besselk(order, z / 2)
            return scale * b**-a * sp.gamma(a) / sp.sqrt(sp.pi) * bessel
    if not binomials and len(rates) == 1 and not finite:
        ((k, c),) = rates.items()
        return scale * sp.gamma(a / k) * (-c) ** (-a / k) / abs(k)
    if not binomials and len(rates) == 2 and not finite and sum(rates) == 0:
        (k, c), (_, d) = rates.items()
        bessel = sp.besselk(abs(a / k), 2 * sp.sqrt(c * d))
        return scale * 2 * (d / c) ** (a / k / 2) * bessel / abs(k)
    return None


def _beta(a: sp.Expr, b: sp.Expr) -> sp.Expr:
    return sp.gamma(tidy(a)) * sp.gamma(tidy(b)) / sp.gamma(tidy(a + b))


def _gaussian(f: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr) -> sp.Expr | None:
    """A polynomial times the exponential of a polynomial of degree 2 at most."""
    rest, exponent = _split(f)
    terms = _monomials(exponent, x)
    if terms is None or not set(terms) <= {0, 1, 2} or not rest.is_polynomial(x):
        return None
    c, b, a = (terms.get(sp.Integer(k), sp.S.Zero) for k in range(3))
    if a == b == 0:
        primitive = sp.Poly(rest, x).integrate().as_expr()
        return sp.exp(c) * (primitive.subs(x, high) - primitive.subs(x, low))
    # Write the polynomial as q' + q (2ax + b) + remainder; q exp(...) is then a primitive.
    slope, remainder, q = sp.Poly(2 * a * x + b, x), sp.Poly(rest, x), sp.S.Zero
    while remainder.degree() >= slope.degree():
        term = remainder.LC() / slope.LC() * x ** (remainder.degree() - slope.degree())
        q += term
        left = sp.expand(remainder.as_expr() - term.diff(x) - term * slope.as_expr())
        lower = (factored(left.coeff(x, k)) * x**k for k in range(remainder.degree()))
        remainder = sp.Poly(sp.Add(*lower), x)
    result = sp.Add(
        *(
            sign * (q * sp.exp(exponent)).xreplace({x: end})
            for sign, end in ((1, high), (-1, low))
            if not end.is_infinite
        )
    )
    if remainder.is_zero:
        return result
    below, above = (sp.sqrt(-a) * (end + factored(b / (2 * a))) for end in (low, high))
    if low == -sp.oo:
        area = sp.Integer(2) if high == sp.oo else _erfc(-above)
    else:
        area = _erfc(below) if high == sp.oo else sp.erf(above) - sp.erf(below)
    height = sp.exp(factored(c - b**2 / (4 * a)))
    return result + remainder.as_expr() * height * sp.sqrt(sp.pi) / sp.sqrt(-a) * area / 2


def _erfc(z: sp.Expr) -> sp.Expr:
    return sp.erfc(tidy(z))


def _rational(f: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr) -> sp.Expr | None:
    """Partial fractions whose denominators are linear or quadratic."""
    if not f.is_rational_function(x):
        return None
    total = sp.S.Zero
    for term in sp.Add.make_args(rationally(f, lambda g: sp.apart(g, x))):
        top, bottom = term.as_numer_denom()
        constant, bottom = factored(bottom).as_independent(x, as_Add=False)
        base, power = bottom.as_base_exp()
        primitive = _fraction(top / constant, base, power, x)
        if primitive is None:
            return None
        total += primitive.xreplace({x: high}) if high != sp.oo else _at_infinity(primitive, x, 1)
        total -= primitive.xreplace({x: low}) if low != -sp.oo else _at_infinity(primitive, x, -1)
    return total


def _fraction(top: sp.Expr, base: sp.Expr, n: sp.Expr, x: sp.Symbol) -> sp.Expr | None:
    """Return a primitive of top / base^n."""
    if not base.has(x):
        return sp.Poly(top / base**n, x).integrate().as_expr()
    degree, slope = sp.degree(base, x), base.diff(x)
    if degree > 2 or sp.degree(top, x) >= degree:
        return None
    share, left = sp.div(top, slope, x)
    primitive = share * (sp.log(abs(base)) if n == 1 else base ** (1 - n) / (1 - n))
    if left == 0:
        return primitive
    a, b, c = sp.Poly(base, x).all_coeffs()
    gap = factored(4 * a * c - b**2)
    if n == 1:
        return primitive + left * 2 * sp.atan(slope / sp.sqrt(gap)) / sp.sqrt(gap)
    lower = _fraction(2 * a * (2 * n - 3), base, n - 1, x)
    return primitive + left * (slope * base ** (1 - n) + lower) / ((n - 1) * gap)


def _at_infinity(primitive: sp.Expr, x: sp.Symbol, side: int) -> sp.Expr:
    """Return the limit without its multiples of log|x|, which cancel between the fractions."""
    ends = {}
    for part in primitive.atoms(sp.log, sp.atan):
        if part.has(x):
            lead = sp.Poly(part.args[0].replace(sp.Abs, lambda inner: inner), x).LC()
            is_log = isinstance(part, sp.log)
            ends[part] = sp.log(abs(lead)) if is_log else side * sp.sign(lead) * sp.pi / 2
    terms = sp.Add.make_args(sp.expand_mul(primitive.xreplace(ends), deep=False))
    return sp.Add(*(term for term in terms if not term.has(x)))


def _power(f: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr) -> sp.Expr | None:
    """A power of a linear function, alone or times the exponential of one."""
    rest, exponent = _split(f)
    base, power = rest.as_base_exp()
    slope = base.diff(x)
    if slope == 0 or slope.has(x) or power.has(x) or exponent.diff(x).has(x):
        return None
    rate, order = factored(-exponent.diff(x) / slope), power + 1
    if rate == 0:
        primitive = base**order / order
    elif order == 0:
        primitive = sp.Ei(-rate * base)
    elif low.is_infinite or high.is_infinite:
        primitive = -sp.uppergamma(order, rate * base) / rate**order
    else:
        primitive = sp.lowergamma(order, rate * base) / rate**order
    above, below = (0 if e.is_infinite else tidy(primitive.xreplace({x: e})) for e in (high, low))
    difference = sp.sympify(above - below).replace(lambda e: e.is_Pow and e.base == 0, lambda _: 0)
    return sp.exp(factored(exponent + rate * base)) * difference / slope


def _incomplete(f: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr) -> sp.Expr | None:
    """x^p exp(-c x^k) for positive x, through the incomplete gamma function."""
    t = sp.Dummy("t", positive=True)
    rest, exponent = (_monomials(part, t) for part in _split(f.xreplace({x: t})))
    if not rest or not exponent or len(rest) > 1 or low.is_extended_negative:
        return None
    scale = sp.exp(exponent.pop(sp.S.Zero, 0))
    if len(exponent) != 1:
        return None
    ((p, weight),), ((k, c),) = rest.items(), exponent.items()
    order = (p + 1) / k

    def tail(end: sp.Expr) -> sp.Expr:
        size = end**k
        return sp.S.Zero if size.is_infinite else sp.uppergamma(order, -c * size)

    return scale * weight * (tail(low) - tail(high)) * (-c) ** -order / k


def _radical(f: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr) -> sp.Expr | None:
    """The square root of a quadratic, or its reciprocal."""
    for power in (-sp.S.Half, sp.S.Half):
        q = sp.expand(f ** (1 / power))
        if q.is_polynomial(x) and sp.degree(q, x) == 2:
            break
    else:
        return None
    a, b, c = sp.Poly(q, x).all_coeffs()
    gap, slope = factored(b**2 - 4 * a * c), 2 * a * x + b
    if a.is_positive and gap.is_nonpositive:
        primitive = sp.asinh(slope / sp.sqrt(-gap)) / sp.sqrt(a)
    elif a.is_positive:
        primitive = sp.log(abs(2 * sp.sqrt(a * q) + slope)) / sp.sqrt(a)
    else:
        primitive = -sp.asin(slope / sp.sqrt(gap)) / sp.sqrt(-a)
    if power > 0:
        primitive = slope * sp.sqrt(q) / (4 * a) - gap / (8 * a) * primitive
    return primitive.xreplace({x: high}) - primitive.xreplace({x: low})


def _circular(f: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr) -> sp.Expr | None:
    """exp(a cos x + b sin x), or the same of 2x, over a whole turn."""
    rest, exponent = _split(f)
    if rest != 1 or high - low != 2 * sp.pi:
        return None
    cosine, sine = sp.Dummy(), sp.Dummy()
    marked = exponent.xreplace({sp.cos(x): cosine, sp.sin(x): sine})
    if marked.has(x) or not marked.is_polynomial(cosine, sine):
        return None
    terms = sp.Poly(marked, cosine, sine).as_dict()
    c, a, b, aa, ab, bb = (
        terms.pop(key, sp.S.Zero) for key in ((0, 0), (1, 0), (0, 1), (2, 0), (1, 1), (0, 2))
    )
    first, second = factored(a**2 + b**2), factored(((aa - bb) ** 2 + ab**2) / 4)
    if terms or (first != 0 and second != 0):
        return None
    return 2 * sp.pi * sp.exp(c + (aa + bb) / 2) * sp.besseli(0, sp.sqrt(first + second))


def _logarithmic(f: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr) -> sp.Expr | None:
    """Substitute s = log(x) or s = exp(kx) where x occurs through it."""
    s = sp.Dummy("s", real=True)
    if f.has(sp.log(x)):
        g = tidy(f.xreplace({x: sp.exp(s)}) * sp.exp(s))
        return _termwise(g, s, -sp.oo if low == 0 else sp.log(low), sp.log(high), at_least=1)
    inner = [e.args[0] for part in f.atoms(sp.Add) for e in part.atoms(sp.exp) if e.has(x)]
    rates = {abs(exponent.diff(x)) for exponent in inner}
    if len(rates) != 1 or (rate := rates.pop()).has(x):
        return None
    s = sp.Dummy("s", positive=True)
    g = sp.expand_power_exp(f.replace(sp.exp, lambda e: sp.exp(sp.expand_mul(e))))
    g = g.xreplace({x: sp.log(s) / rate}) / (rate * s)
    if g.has(sp.log(s)):
        return None
    ends = (
        sp.S.Zero if e == -sp.oo else e if e == sp.oo else sp.exp(rate * e) for e in (low, high)
    )
    return from_table(tidy(g), s, *ends)


def _chain_rule(f: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr) -> sp.Expr | None:
    """The derivative of one of the powers or exponentials in `f`, raised once more."""
    for base, power in powers(f):
        if power.has(x):
            primitive = base**power
        elif isinstance(base, sp.exp):
            primitive = base
        else:
            primitive = sp.log(base) if power == -1 else base ** (power + 1)
        scale = sp.powsimp(factored(f / primitive.diff(x))) if primitive.has(x) else x
        if not scale.has(x):
            above, below = (
                sp.limit(primitive, x, end, side)
                if end.is_infinite or end == 0
                else primitive.subs(x, end)
                for end, side in ((high, "-"), (low, "+"))
            )
            return scale * (above - below)
    return None


def _termwise(
    f: sp.Expr, x: sp.Symbol, low: sp.Expr, high: sp.Expr, at_least: int = 2
) -> sp.Expr | None:
    """Multiply out the sums in a product, and integrate the terms one by one."""
    terms = [sp.S.One]
    for base, power in powers(f):
        if base.is_Add and base.has(x) and power.is_Integer and power > 0:
            parts = sp.Add.make_args(sp.expand_multinomial(base**power, deep=False))
        else:
            parts = (base**power,)
        terms = [term * part for term in terms for part in parts]
        if len(terms) > _MOST_TERMS:
            return None
    if len(terms) < at_least:
        return None
    results = []
    for term in terms:
        results.append(from_table(sp.powsimp(term, combine="exp"), x, low, high))
        if results[-1] is None:
            return None
    return sp.Add(*results)


_FAMILIES = (
    *(_euler, _gaussian, _rational, _power, _incomplete),
    *(_radical, _circular, _logarithmic, _chain_rule, _termwise),
)
