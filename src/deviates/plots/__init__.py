"""Pictures of normal values, of how they are made and of how that goes wrong.

Each function returns its Matplotlib figure. Those with one panel also take `ax=`.

>>> import matplotlib.pyplot as plt
>>> import deviates
>>> figure = qq(deviates.default_rng(1).standard_normal(1000))
>>> figure.axes[0].get_xlabel()
'normal quantile'
>>> plt.close(figure)
"""

# ruff: noqa: E402
from deviates._extras import require

require("matplotlib", extra="plot")

from deviates.plots._binomial import binomial
from deviates.plots._density import density
from deviates.plots._gaussian2d import gaussian2d
from deviates.plots._histograms import histograms
from deviates.plots._neave import neave
from deviates.plots._sample import histogram, qq, summary, tails
from deviates.plots._transform import transform

__all__ = [
    "binomial",
    "density",
    "gaussian2d",
    "histogram",
    "histograms",
    "neave",
    "qq",
    "summary",
    "tails",
    "transform",
]
