"""What a draw that is made elsewhere, by Dask or on a GPU, starts from."""

from typing import Any

from deviates._fill.kernels import Cursor
from deviates._fill.laws import Law
from deviates.random import default_rng
from deviates.random._arguments import Size, refuse_lone_seed


def law_and_cursor(
    laws: Law | dict[str, Law], rng: Any, given: tuple[Any, ...], size: Size, out: object = None
) -> tuple[Law, Cursor]:
    """The law, or the one among `laws` that the generator's method picks, and where it stands."""
    refuse_lone_seed(rng, size, out, given)
    generator = default_rng(rng)
    return laws[generator.method] if isinstance(laws, dict) else laws, generator._cursor
