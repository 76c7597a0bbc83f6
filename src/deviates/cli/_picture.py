"""Where a command's picture goes."""

from pathlib import Path
from typing import TYPE_CHECKING

from deviates._extras import require
from deviates.cli._destination import replacing, require_folder

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SUFFIXES = (".png", ".svg", ".pdf")


def prepare(path: Path) -> None:
    """Raise now, and not after a long run, if a picture could not be written to `path`."""
    if path.suffix.lower() not in SUFFIXES:
        raise ValueError(f"name the picture {path} with one of {', '.join(SUFFIXES)}")
    require_folder(path)
    require("matplotlib", extra="plot")
    import matplotlib

    matplotlib.use("agg")  # No window is wanted, whatever the user's settings say.


def write(figure: "Figure", path: Path) -> None:
    import matplotlib.pyplot as plt

    with replacing(path) as draft:
        figure.savefig(draft, dpi=100, format=path.suffix[1:].lower())
    plt.close(figure)
