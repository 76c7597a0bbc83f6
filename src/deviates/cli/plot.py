"""`deviates plot`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from deviates._fill.laws import METHODS
from deviates.cli import _picture, _sources
from deviates.cli._options import SeedOption, chosen_seed, parse_count, refuse
from deviates.random import default_rng


class Name(StrEnum):
    HISTOGRAMS = "histograms"
    BINOMIAL = "binomial"
    TRANSFORM = "transform"
    GAUSSIAN2D = "gaussian2d"
    NEAVE = "neave"
    HISTOGRAM = "histogram"
    QQ = "qq"
    TAILS = "tails"
    SUMMARY = "summary"


OF_A_SOURCE = (Name.HISTOGRAM, Name.QQ, Name.TAILS, Name.SUMMARY)
EXAMPLE_COVARIANCE = [[4.0, 1.4], [1.4, 1.0]]


def command(
    name: Annotated[Name, Argument(metavar="NAME", help=", ".join(Name))],
    source: Annotated[
        str | None,
        Argument(
            help=f"For {', '.join(OF_A_SOURCE)}: {_sources.SOURCES}. "
            f"Default: {METHODS[0]}. For neave: a teaching engine."
        ),
    ] = None,
    output: Annotated[
        Path | None,
        Option("--output", "-o", dir_okay=False, help=".png, .svg or .pdf. Default: NAME.png."),
    ] = None,
    n: Annotated[
        str | None, Option("-n", metavar="N", help="How many values or pairs, like 1e6.")
    ] = None,
    seed: SeedOption = None,
    mean: _sources.MeanOption = 0.0,
    std: _sources.StdOption = 1.0,
    dtype: _sources.TypeOption = None,
    method: _sources.MethodOption = None,
    layout: _sources.LayoutOption = None,
    decimal_comma: _sources.CommaOption = False,
) -> None:
    """Draw a picture to a file."""
    output = output or Path(f"{name}.png")
    _picture.prepare(output)
    from deviates import plots

    if name in OF_A_SOURCE:
        if source is None and method in METHODS:
            source, method = method, None
        source = source or METHODS[0]
        named = _sources.Input(source, n, seed, mean, std, dtype, method, layout, decimal_comma)
        with named.opened() as values:
            figure = getattr(plots, name)(values, loc=mean, scale=std)
    else:
        refuse(name, mean=mean or None, std=None if std == 1 else std, dtype=dtype)
        refuse(name, method=method, format=layout, decimal_comma=decimal_comma or None)
        figure = _lesson(name, source, None if n is None else parse_count(n), seed)
    _picture.write(figure, output)


def _lesson(name: Name, source: str | None, n: int | None, seed: int | None) -> Any:
    """One of the pictures that make their own values."""
    from deviates import plots

    if source and name is not Name.NEAVE:
        raise ValueError(f"{name} makes its own values, so it cannot draw {source!r}")
    if name is Name.TRANSFORM:
        refuse(name, n=n, seed=seed)
        return plots.transform()
    if name is Name.HISTOGRAMS:
        refuse(name, n=n)
        return plots.histograms(rng=chosen_seed(seed))
    count: dict[str, Any] = {} if n is None else {"n": n}
    if name is Name.NEAVE:
        engine = _sources.teaching_engine(source or "neave", None)
        return plots.neave(engine, **count, rng=chosen_seed(seed))
    rng = default_rng(chosen_seed(seed))
    if name is Name.BINOMIAL:
        return plots.binomial(**count, rng=rng)
    size = 2000 if n is None else n
    return plots.gaussian2d(rng.multivariate_normal([0, 0], EXAMPLE_COVARIANCE, size))
