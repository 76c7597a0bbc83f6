"""The normal distribution function, its logarithm and its inverse, on your own arrays.

Like SciPy's functions of the same names they are NumPy ufuncs, and they have SciPy's answers at
the edges. float32 is rounded from float64. Each is compiled when its name is first used.
In `@njit` code each takes one number.

>>> from deviates.special import log_ndtr, ndtr, ndtri
>>> ndtri([0, 1e-300, 0.25, 0.5]).round(6).tolist()
[-inf, -37.047096, -0.67449, 0.0]
>>> print(f"{ndtr(-6):.6e} {log_ndtr(-100):.6f}")
9.865876e-10 -5005.524209
"""

from typing import TYPE_CHECKING

import numpy as np
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from deviates._fill import elementwise
from deviates._lanes import F64
from deviates._math import normal_cdf, normal_quantile

__all__ = ["log_ndtr", "ndtr", "ndtri"]

ndtri: np.ufunc
ndtr: np.ufunc
log_ndtr: np.ufunc

_FUNCTIONS = {
    "ndtri": (
        normal_quantile.ndtri,
        "The normal quantile, within 4 ulp: infinite at 0 and 1, and NaN outside them.\n\n"
        "Floats near 1 are coarse, so the value that is exceeded with probability p is -ndtri(p).",
    ),
    "ndtr": (normal_cdf.ndtr, "The probability that a standard normal is below x, within 6 ulp."),
    "log_ndtr": (normal_cdf.log_ndtr, "ln ndtr(x) within 6 ulp, even where ndtr(x) is 0 or 1."),
}

if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in _FUNCTIONS:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        formula, doc = _FUNCTIONS[name]
        function = elementwise.ufunc(lambda x: (formula(x.to(F64)),), 1, 1, name, doc)
        function.__module__, function.__qualname__ = __name__, name  # For pickle.
        elementwise.teach_numba(function, lambda x: formula(x.to(F64)).to(x.element))
        with global_compiler_lock:
            cpu_target.typing_context.refresh()  # It may be Numba, amid a function, that is asking.
        return globals().setdefault(name, function)

    def __dir__():
        return sorted({*globals(), *__all__})
