"""Box-Muller as a map from the unit square to the plane."""

import numpy as np
from matplotlib.figure import Figure

from deviates._scalars import whole_number
from deviates.plots import _style
from deviates.transforms import box_muller

MOST_CELLS = 200


def transform(cells: int = 12) -> Figure:
    """A grid of `cells` by `cells` on the unit square, and its image under Box-Muller.

    Every cell holds the same probability on both sides. One is shaded, to follow it across.
    """
    if (cells := whole_number("cells", cells, 2)) > MOST_CELLS:
        raise ValueError(f"cells must be at most {MOST_CELLS}, got {cells}")
    figure, (square, plane) = _style.panels(1, 2, 9.0, 5.2)

    def draw(method: str, u1: object, u2: object, **style: object) -> None:
        u = np.broadcast_arrays(np.asarray(u1), np.asarray(u2))
        getattr(square, method)(*u, **style)
        getattr(plane, method)(*box_muller(*u), **style)

    along, lines = np.linspace(1e-6, 1, 241), np.arange(cells + 1) / cells
    draw("plot", lines[1:], along[:, None], color=_style.BLUE, linewidth=1.2)
    draw("plot", along[:, None], lines[:-1], color=_style.VERMILION, linewidth=1, linestyle="--")
    arc = along / cells + lines[1]
    outline = np.repeat(lines[1:3], arc.size), np.r_[arc, arc[::-1]]
    draw("fill", *outline, color=_style.BLACK, alpha=0.45, linewidth=0)

    reach = 0.6 + np.sqrt(2 * np.log(cells))
    square.set(xlim=(0, 1), ylim=(0, 1), aspect=1, xlabel="$U_1$", ylabel="$U_2$")
    square.set_title("Uniform: cells of equal probability")
    plane.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect=1, title="Normal: the same cells")
    plane.set_xlabel(r"$\sqrt{-2 \ln U_1}\ \cos 2 \pi U_2$")
    plane.set_ylabel(r"$\sqrt{-2 \ln U_1}\ \sin 2 \pi U_2$")
    labels = ["$U_1$ fixed: a circle, wider as $U_1$ falls", "$U_2$ fixed: a ray"]
    handles = [square.lines[0], square.lines[-1]]
    figure.legend(handles, labels, loc="outside lower center", ncols=2, frameon=False)
    return figure
