"""Print a finished formula as a textbook would. Nothing is derived from the result."""

import itertools

import sympy as sp

from deviates.symbolic._algebra import OPAQUE, factored, powers, tidy

_LONGEST = 150


def polished(density: sp.Expr) -> sp.Expr:
    """Return an equal formula that is no harder to read."""
    if density.has(*OPAQUE) or sp.count_ops(density) > _LONGEST:
        return density
    for rewrite in (_rationalised, sp.expand_trig, _elementary, _constant_logs, _arcs, _gammas):
        other = rewrite(density)
        if other != density:
            density = min(density, tidy(other), key=sp.count_ops)
    density = _paired(_reflected(density))
    if density.is_rational_function():
        density = min(density, sp.factor(density), key=sp.count_ops)
    return density


def _rationalised(density: sp.Expr) -> sp.Expr:
    """Clear a square root from the denominators; between conjugate branches it then cancels."""
    radicands = {p.base for p in density.atoms(sp.Pow) if not (p.exp.is_Integer or p.is_number)}
    if len(radicands) != 1:
        return density
    (radicand,), root = radicands, sp.Dummy(positive=True)
    marked = density.replace(
        lambda p: p.is_Pow and p.base == radicand and not p.exp.is_Integer,
        lambda p: root ** (2 * p.exp),
    )
    if not marked.is_rational_function():
        return density
    top, bottom = sp.fraction(sp.together(marked))
    conjugate = bottom.xreplace({root: -root})
    top, bottom = (
        sp.expand(sp.expand(side * conjugate).xreplace({root: sp.sqrt(radicand)}))
        for side in (top, bottom)
    )
    return factored(factored(top / bottom)) if bottom != 0 else density


def _reflected(density: sp.Expr) -> sp.Expr:
    """Write 1 + erf(z) for 2 - erfc(z), and 1 - a for |a - 1| beside a root of 1 - a."""
    radicands = [base for base, power in powers(density) if not power.is_Integer]
    density = density.xreplace({abs(base): base for base in radicands})
    for tail in density.atoms(sp.erfc):
        mark = sp.Dummy()
        density = density.xreplace({2 - tail: mark, tail - 2: -mark})
        density = density.xreplace({mark: 1 + sp.erf(*tail.args)})
    return density


def _elementary(density: sp.Expr) -> sp.Expr:
    return density.replace(
        lambda f: f.func is sp.besselk and f.args[0] == sp.S.Half,
        lambda f: sp.sqrt(sp.pi / 2) / sp.sqrt(f.args[1]) * sp.exp(-f.args[1]),
    )


def _arcs(density: sp.Expr) -> sp.Expr:
    return density.replace(sp.acos, lambda z: sp.pi / 2 - sp.asin(z))


def _gammas(density: sp.Expr) -> sp.Expr:
    gammas, rest = sp.sift(sp.Mul.make_args(density), lambda f: f.has(sp.gamma), binary=True)
    return sp.Mul(*rest, sp.gammasimp(sp.Mul(*gammas))) if density.is_Mul else density


def _constant_logs(density: sp.Expr) -> sp.Expr:
    return density.replace(lambda f: f.func is sp.log and f.args[0].is_Rational, _prime_logs)


def _prime_logs(log: sp.Expr) -> sp.Expr:
    primes = sp.factorrat(log.args[0], limit=100)
    return sp.Add(*(count * sp.log(prime) for prime, count in primes.items()))


def _paired(density: sp.Expr) -> sp.Expr:
    """Write sqrt(1 - u^2) for sqrt(1 - u) sqrt(1 + u), k for k!/(k - 1)!, 1 - u for -(u - 1)."""
    pairs = powers(density)

    def without(*bases: sp.Expr) -> list[sp.Expr]:
        return [base**power for base, power in pairs if base not in bases]

    for (a, p), (b, q) in itertools.permutations(pairs, 2):
        if p == q and a.is_Add and b.is_Add:
            product = sp.expand_mul(a * b)
            if len(sp.Add.make_args(product)) <= 2:
                return _paired(sp.Mul(*without(a, b), product**p))
        if a.func is b.func is sp.gamma and p == -q and (step := a.args[0] - b.args[0]) in (1, 2):
            return _paired(density.xreplace({a: b * sp.rf(b.args[0], step)}))
    for base, power in pairs if density.as_coeff_Mul()[0].is_negative else ():
        if base.is_Add and power.is_odd and any(t.could_extract_minus_sign() for t in base.args):
            return sp.Mul(-1, *without(base), (-base) ** power)
    return density
