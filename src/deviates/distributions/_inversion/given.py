"""A quantile function that the user gives, and that so needs no table."""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba import types

from deviates._arrays import Floats
from deviates._fill.kernels import entry_point
from deviates._lanes.runtime import ArrayData
from deviates.distributions._inversion.cumulative import require_rising
from deviates.distributions._inversion.functions import OnArrays


class GivenQuantiles:
    """The function, checked, and applied in place as a `QuantileTable` is."""

    def __init__(self, ppf: Callable[[Any], Any], support: tuple[float, float]) -> None:
        tail = 2.0 ** np.arange(-20, -10)
        u = np.concatenate([tail, np.arange(1, 1024) / 1024, 1 - tail[::-1]])
        self.ppf, self.support = OnArrays(ppf, "ppf", np.array([0.25, 0.5, 0.75])), support
        x = self(u.copy())
        require_rising("ppf", "u", u, x, slack=1e-9 * float(np.median(np.abs(x))))
        # A formula may be undefined at the very ends, and then the support stands.
        low, high = self.ppf(np.array([0.0, 1.0])).tolist()
        self.ends = (
            low if support[0] <= low <= x[0] else support[0],
            high if x[-1] <= high <= support[1] else support[1],
        )

    def state(self) -> dict[str, Any]:
        """The arguments that build this again."""
        return {"ppf": self.ppf.function, "support": self.support}

    def __call__(self, u: Floats) -> Floats:
        x = self.ppf(u)
        if (fault := _clipper()(x, u, u.size, self.support)) >= 0:
            raise ValueError(
                f"ppf gives {x.flat[fault]} at u={u.flat[fault]:.17g}, which is not a number "
                f"within the support {self.support}; correct one or the other"
            )
        return u

    def one(self, u: float) -> float:
        return self(np.array([u])).item()


@cache
def _clipper() -> Callable[..., int]:
    """Copy `x` to `out`, up to the first value outside the support. Give its index, or -1."""

    def clip(x: Any, out: Any, count: int, support: tuple[float, float]) -> int:
        for i in range(count):
            inside = x[i]
            if not support[0] < inside < support[1]:
                # Rounding may take a formula just past a bound.
                inside = min(max(inside, support[0]), support[1])
                if not abs(x[i] - inside) <= 1e-12 * (1 + abs(x[i])) < math.inf:
                    return i
            out[i] = inside
        return -1

    floats, pair = ArrayData(types.float64), types.UniTuple(types.float64, 2)
    kernel: Callable[..., int] = entry_point(clip, floats, floats, types.int64, pair)
    return kernel
