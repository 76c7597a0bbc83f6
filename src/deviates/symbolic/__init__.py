"""Change of variables: derive the density of any transform of random variables, and check it."""

# A derivation passes through these modules in turn:
#   _statements, _formula   text to SymPy
#   _problem, _periodic     SymPy to plain densities and supports, with angles folded
#   _regimes, _cases        one answer for each range of parameters, from smooth cases of the map
#   _route, _inverse        auxiliary variables, Jacobians and the branches of the inverse
#   _cells                  supports, as cells with formulas for their bounds
#   _marginal, _integrals   auxiliary variables integrated out
#   _check, _quadrature     unit mass, and the fit to samples
#   _density, _explain      the result, and its steps

# ruff: noqa: E402
from deviates._extras import require

require("sympy", extra="symbolic")

from deviates.symbolic._density import Density, transform
from deviates.symbolic._errors import DerivationError
from deviates.symbolic._inverse_cdf import inverse_cdf
from deviates.symbolic._statements import derive
from deviates.symbolic._steps import Steps

__all__ = ["Density", "DerivationError", "Steps", "derive", "inverse_cdf", "transform"]
