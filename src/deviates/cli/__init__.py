"""The `deviates` command. Each subcommand is a module that parses and prints."""

import sys

import typer

from deviates.cli import bench, check, derive, plot, sample

app = typer.Typer(add_completion=False)
app.command("sample")(sample.command)
app.command("check")(check.command)
app.command("plot")(plot.command)
app.command("derive")(derive.command)
app.command("bench")(bench.command)


@app.callback()
def _describe() -> None:
    """Fast, reproducible Gaussian random numbers."""


def main() -> None:
    """Run the command line. Bad input ends it with one line and exit status 2."""
    try:
        sys.exit(app(sys.argv[1:] or ["--help"], prog_name="deviates", standalone_mode=False))
    except typer.TyperException as error:
        message = error.format_message()
    except (ValueError, OverflowError, OSError, MemoryError, ModuleNotFoundError) as error:
        message = str(error)
    print("deviates:", *message.split(), file=sys.stderr)
    sys.exit(2)
