"""Options that several commands take."""

import secrets
import sys
from decimal import Decimal, InvalidOperation
from typing import Annotated

from typer import Option

from deviates._stream.counters import POSITIONS

SeedOption = Annotated[int | None, Option(min=0, help="Without one, the seed chosen is reported.")]


def parse_count(text: str) -> int:
    """1000, 1_000 or 1e3, read exactly."""
    try:
        count = Decimal(text)
        if 0 <= count < POSITIONS and count == int(count):
            return int(count)
    except InvalidOperation:
        pass
    raise ValueError(f"a count is a whole number from 0 to 9e18, like 1000 or 1e9; got {text!r}")


def chosen_seed(seed: int | None) -> int:
    if seed is None:
        seed = secrets.randbits(63)
        print(f"deviates: using --seed {seed}", file=sys.stderr)
    return seed


def refuse(what: str, **options: object) -> None:
    """Raise for any of `options` that was given, since to ignore it would mislead."""
    for name, value in options.items():
        if value is not None:
            flag = "-n" if name == "n" else f"--{name.replace('_', '-')}"
            raise ValueError(f"{flag} does not apply to {what}")
