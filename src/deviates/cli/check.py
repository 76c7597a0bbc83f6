"""`deviates check`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from deviates.cli import _picture, _sources
from deviates.cli._options import SeedOption


def command(
    source: Annotated[str, Argument(help=f"What to test: {_sources.SOURCES}.")] = "-",
    n: _sources.CountOption = None,
    seed: SeedOption = None,
    mean: _sources.MeanOption = 0.0,
    std: _sources.StdOption = 1.0,
    dtype: _sources.TypeOption = None,
    method: _sources.MethodOption = None,
    layout: _sources.LayoutOption = None,
    decimal_comma: _sources.CommaOption = False,
    alpha: Annotated[float, Option(help="The chance that a sound source fails.")] = 1e-4,
    json: Annotated[bool, Option("--json", help="Print the report as JSON.")] = False,
    plot: Annotated[
        Path | None, Option(dir_okay=False, help="Also draw the values, to .png, .svg or .pdf.")
    ] = None,
) -> None:
    """Test whether values are independent and normal. The exit status is 1 if they are not."""
    from deviates.diagnostics import check

    if plot:
        _picture.prepare(plot)
    named = _sources.Input(source, n, seed, mean, std, dtype, method, layout, decimal_comma)
    with named.opened() as values:
        report = check(values, loc=mean, scale=std, alpha=alpha)
    print(report.to_json() if json else report)
    if plot and report.histogram.n:
        from deviates.plots import summary

        _picture.write(summary(report), plot)
    if not report.passed:
        raise Exit(1)
