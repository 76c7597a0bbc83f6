"""`deviates derive`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from deviates.cli import _picture


def command(
    statements: Annotated[
        list[str],
        Argument(
            metavar="STATEMENT...",
            help='Inputs, then outputs: "x ~ uniform(0,1)" "y ~ normal(0,1)" "u = x*y".',
        ),
    ],
    latex: Annotated[bool, Option("--latex", help="Print LaTeX in place of text.")] = False,
    plot: Annotated[
        Path | None,
        Option(dir_okay=False, help="Draw the density and samples to this .png, .svg or .pdf."),
    ] = None,
    time_limit: Annotated[
        float | None, Option(help="CPU seconds to look for a closed form. Default: 6.")
    ] = None,
) -> None:
    """Derive the density of a function of random variables, step by step."""
    if plot:
        _picture.prepare(plot)
    from deviates import symbolic

    derived = symbolic.derive(
        *statements, **({} if time_limit is None else {"time_limit": time_limit})
    )
    print(derived.steps.latex() if latex else derived.steps, flush=True)
    if plot:
        if derived.parameters:
            name = derived.parameters[0]
            raise ValueError(f'--plot needs a value for {name}; start with "{name} := 1"')
        from deviates.plots import density

        _picture.write(density(derived), plot)
