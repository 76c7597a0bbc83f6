"""`transform`, and the density that it returns."""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import sympy as sp
from numpy.typing import ArrayLike

from deviates._scalars import magnitude
from deviates.symbolic._algebra import OPAQUE
from deviates.symbolic._cells import Bound, Cell, Trial
from deviates.symbolic._deadline import Deadline, within
from deviates.symbolic._errors import DerivationError
from deviates.symbolic._explain import explain, inverse_jacobian, mirrored
from deviates.symbolic._numeric import Point
from deviates.symbolic._problem import Law, Problem, read_problem
from deviates.symbolic._quadrature import Array
from deviates.symbolic._regimes import Answer, derive_regimes, samples_at
from deviates.symbolic._steps import Steps
from deviates.symbolic._values import contains, density_at, factorises, is_special

T = TypeVar("T")

DEFAULT_SECONDS = 6.0
GRACE_SECONDS = 30.0  # For the work that quadrature cannot replace: inverting, and checking.


def transform(
    outputs: Mapping[Any, Any],
    *,
    density: Any = None,
    support: Any = None,
    variables: Iterable[Any] | None = None,
    time_limit: float = DEFAULT_SECONDS,
) -> "Density":
    """Derive the joint density of functions of one to three random variables.

    Parameters
    ----------
    outputs : dict
        A symbol (or name) for each output, with its formula in the inputs. The inputs are
        independent continuous `sympy.stats` variables, or the variables of `density`.
        Any other symbol is a parameter.
    density : expression, optional
        The joint density of the inputs.
    support : inequalities, or a dict ``{x: (low, high)}``, optional
        Where `density` applies. By default, everywhere.
    variables : sequence of symbols, optional
        The random symbols of `density`. By default the keys of `support`, or else every symbol
        in `density` and `support`.
    time_limit : float
        CPU seconds to spend looking for closed forms, after which integrals are left to
        quadrature. The whole call ends at most 30 CPU seconds later.

    Raises
    ------
    DerivationError
        If the map is degenerate or creates a point mass, if it cannot be inverted, or if the
        result fails its checks against unit mass and against samples.

    Examples
    --------
    >>> from sympy import Symbol, stats
    >>> X, Y, u = stats.Uniform("X", 0, 1), stats.Uniform("Y", 0, 1), Symbol("u")
    >>> d = transform({u: X * Y})
    >>> d.pdf
    Piecewise((-log(u), (u >= 0) & (u <= 1)), (0, True))
    >>> d([0.5, 2]).round(4)
    array([0.6931, 0.    ])
    """
    time_limit = magnitude("time_limit", time_limit, zero=True)
    return _derived(lambda: read_problem(outputs, density, support, variables), time_limit)


def bounded(call: Callable[[], T], seconds: float) -> T:
    """Run a symbolic computation so that it ends on time, with a result or a clear error."""
    try:
        with np.errstate(all="ignore"):
            return within(seconds, call)
    except TimeoutError:
        raise DerivationError(
            f"gave up after {seconds:g} s of CPU time; raise time_limit, give parameters values, "
            "or derive it in smaller stages"
        ) from None
    except (sp.polys.polyerrors.BasePolynomialError, NotImplementedError, RecursionError) as error:
        raise DerivationError(f"SymPy could not handle this map: {error}") from error


def _derived(read: Callable[[], Problem], time_limit: float) -> "Density":
    def work() -> Density:
        problem = read()
        return Density(problem, derive_regimes(problem, Deadline(time_limit)), time_limit)

    return bounded(work, time_limit + GRACE_SECONDS)


def _condition(bounds: Iterable[Bound]) -> sp.Basic:
    sides = list(bounds)
    return sp.And(
        *(x >= low for x, low, _ in sides if low != -sp.oo),
        *(x <= high for x, _, high in sides if high != sp.oo),
    )


def _joined(cells: list[Cell]) -> list[Cell]:
    """Join neighbours that differ only in the range of one variable."""
    regions = [cell.bounds for cell in cells]
    for level in reversed(range(len(regions[0]))):
        merged: list[tuple[Bound, ...]] = []
        for bounds in regions:
            last = merged[-1] if merged else ()
            same = last[:level] + last[level + 1 :] == bounds[:level] + bounds[level + 1 :]
            if last and same and last[level].high == bounds[level].low:
                wider = last[level]._replace(high=bounds[level].high)
                merged[-1] = (*last[:level], wider, *last[level + 1 :])
            else:
                merged.append(bounds)
        regions = merged
    return [Cell(bounds, None) for bounds in regions]


class Density:
    """A derived and checked density, as `transform` returns it.

    Call it with one array for each output, and parameters by name, to evaluate it.
    """

    def __init__(self, problem: Problem, regimes: list[Cell], time_limit: float) -> None:
        self._problem, self._regimes, self._time_limit = problem, regimes, time_limit
        self._answer: Answer = regimes[0].value
        self._special: dict[tuple[float, ...], Density] = {}

    def _public(self, expr: Any) -> Any:
        return expr.xreplace(self._problem.public)

    def _by_regime(self, formula: Callable[[list[Cell]], Any]) -> list[tuple[Any, sp.Basic]]:
        formulas = [formula(regime.value.cells) for regime in self._regimes]
        if len(set(formulas)) == 1:
            return [(formulas[0], sp.true)]
        return [(f, _condition(r.bounds)) for f, r in zip(formulas, self._regimes, strict=True)]

    @property
    def variables(self) -> tuple[sp.Symbol, ...]:
        """The outputs, in the order in which a call takes them."""
        return tuple(map(self._public, self._problem.outputs))

    @property
    def inputs(self) -> tuple[sp.Symbol, ...]:
        """The inputs, in the order of the columns of `jacobian`."""
        return tuple(map(self._public, self._problem.inputs))

    @property
    def parameters(self) -> tuple[sp.Symbol, ...]:
        """The other symbols in `pdf`."""
        return tuple(map(self._public, self._problem.parameters))

    @cached_property
    def assumptions(self) -> sp.Basic:
        """The values of the parameters for which the inputs, and so `pdf`, are valid."""
        real = {p: sp.Symbol(p.name, real=True) for p in self._problem.parameters}
        regions = (
            _condition(Bound(*sp.Tuple(*bound).xreplace(real)) for bound in cell.bounds)
            .replace(sp.Ge, sp.Gt)
            .replace(sp.Le, sp.Lt)
            for cell in _joined(self._regimes)
        )
        return sp.Or(*regions).xreplace({real[p]: self._public(p) for p in real})

    @cached_property
    def pdf(self) -> sp.Expr:
        """The density, 0 outside `support`. It holds an Integral if no closed form came."""

        def formula(cells: list[Cell]) -> sp.Expr:
            regions: dict[sp.Expr, list[sp.Basic]] = {}
            for cell in mirrored(cells):
                regions.setdefault(cell.value, []).append(_condition(cell.bounds))
            return sp.Piecewise(*((f, sp.Or(*where)) for f, where in regions.items()), (0, True))

        return self._public(sp.Piecewise(*self._by_regime(formula)))

    @property
    def closed_form(self) -> bool:
        """Whether `pdf` is free of unevaluated integrals and infinite sums."""
        return not any(cell.value.has(*OPAQUE) for r in self._regimes for cell in r.value.cells)

    @cached_property
    def support(self) -> sp.Basic:
        """The inequalities that hold where the density is positive, boundary included."""
        cases = self._by_regime(lambda c: sp.Or(*(_condition(r.bounds) for r in _joined(c))))
        return self._public(sp.Or(*(region & when for region, when in cases)))

    @cached_property
    def jacobian(self) -> sp.ImmutableMatrix:
        """The forward Jacobian, d(outputs)/d(inputs). Auxiliary variables are the last rows.

        If the map has kinks, the entries are piecewise.
        """
        routes = self._answer.routes
        whens = [sp.And(*(c > 0 for c in route.conditions)) for route in routes[:-1]] + [True]

        def entry(row: int, column: int) -> sp.Expr:
            values = (route.jacobian[row, column] for route in routes)
            return sp.Piecewise(*zip(values, whens, strict=True))

        return self._public(sp.ImmutableMatrix(*routes[0].jacobian.shape, entry))

    @cached_property
    def branches(self) -> list[dict[sp.Symbol, sp.Expr]]:
        """Each branch of the inverse map: the inputs in terms of outputs and auxiliaries."""
        return [
            dict(zip(self.inputs, map(self._public, inverse), strict=True))
            for route in self._answer.routes
            for inverse in route.inverses
        ]

    @cached_property
    def inverse_jacobian(self) -> sp.ImmutableMatrix:
        """The Jacobian d(inputs)/d(outputs) of the first of `branches`. `steps` has them all."""
        route = self._answer.routes[0]
        return self._public(inverse_jacobian(route, route.inverses[0]))

    @cached_property
    def independent(self) -> bool:
        """Whether the outputs are independent, for all values of the parameters."""
        with np.errstate(all="ignore"):
            return all(
                factorises(regime.value.cells, check.samples, check.values)
                for regime in self._regimes
                for check in regime.value.checks
            )

    @cached_property
    def steps(self) -> Steps:
        """The derivation. It prints as text, has `latex()`, and renders in Jupyter."""
        return bounded(
            lambda: explain(self._problem, self._regimes, self.independent), GRACE_SECONDS
        )

    def marginal(self, *variables: Any) -> "Density":
        """Return the density of some of the outputs, given as symbols or names."""
        ours = {u.name: u for u in self._problem.outputs}
        names = [str(variable) for variable in variables]
        if not names or len(set(names)) < len(names) or not set(names) <= set(ours):
            raise ValueError(f"variables must be some of {self.variables}, got {variables}")
        outputs = {ours[name]: self._problem.outputs[ours[name]] for name in names}
        return _derived(lambda: self._problem.restricted(outputs), self._time_limit)

    def __call__(self, /, *points: ArrayLike, **parameters: float) -> Any:
        """Evaluate the density. The arrays broadcast; scalars give a float."""
        if len(points) != len(self._problem.outputs):
            raise TypeError(f"expected a value for each of {self.variables}, got {len(points)}")
        arrays = np.broadcast_arrays(*(np.asarray(point, float) for point in points))
        with np.errstate(all="ignore"):
            answer, values = self._at(parameters)
            flat: Array = np.array([array.ravel() for array in arrays])
            result = density_at(answer.cells, flat, values).reshape(arrays[0].shape)
        return result if result.ndim else float(result)

    def check_samples(self, /, **parameters: float) -> Array:
        """Return the fixed samples that a check pushes through the map, a row for each output."""
        with np.errstate(all="ignore"):
            return samples_at(self._problem, Trial(self._at(parameters)[1]))

    def _at(self, parameters: dict[str, float]) -> tuple[Answer, Point]:
        """Validate values for the parameters, and return the answer that holds there."""
        needed = {p.name: p for p in self._problem.parameters}
        if parameters.keys() != needed.keys():
            raise TypeError(f"expected the parameters {[*needed]} by name, got {[*parameters]}")
        if any(np.ndim(value) or not math.isfinite(value) for value in parameters.values()):
            raise ValueError(f"each parameter must be one finite number, got {parameters}")
        values = {p: float(parameters[name]) for name, p in needed.items()}
        regime = next((r for r in self._regimes if contains(r, values)), None)
        if regime is None or any(p.is_positive and value == 0 for p, value in values.items()):
            raise ValueError(f"parameters must satisfy {self.assumptions}, got {parameters}")
        if not is_special(regime, values):
            return regime.value, values
        # The general formula may be 0/0 here, or the map degenerate: start again from numbers.
        key = tuple(values.values())
        if key not in self._special:
            self._special[key] = _derived(lambda: self._problem.at(values), self._time_limit)
        return self._special[key]._answer, values

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds only the problem, in SymPy's terms. Loading it derives it again."""
        problem = self._problem
        return {
            "laws": [(law.variables, law.density, law.support) for law in problem.laws],
            "outputs": problem.outputs,
            "parameters": problem.parameters,
            "symbols": problem.public,
            "time_limit": self._time_limit,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        laws = tuple(Law(*law) for law in state["laws"])
        problem = Problem(laws, state["outputs"], state["parameters"], state["symbols"])
        vars(self).update(vars(_derived(lambda: problem, state["time_limit"])))

    def __repr__(self) -> str:
        return f"Density({', '.join(map(str, self.variables))}: {self.pdf})"

    def _repr_latex_(self) -> str:
        return f"$$f({', '.join(map(sp.latex, self.variables))}) = {sp.latex(self.pdf)}$$"
