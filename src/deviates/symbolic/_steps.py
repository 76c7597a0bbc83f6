"""A derivation written out, as text and as LaTeX."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import sympy as sp

from deviates.symbolic._cells import Bound

# Words, formulas and ranges, read from left to right.
Line = tuple[Any, ...]


@dataclass(frozen=True)
class Name:
    """A piece of notation that SymPy has no expression for."""

    text: str
    latex: str


class _Text(sp.StrPrinter):  # type: ignore[misc]
    def _print_Dummy(self, symbol: sp.Dummy) -> str:
        return str(symbol.name)

    def _print_MatrixBase(self, matrix: sp.Matrix) -> str:
        return str(self._print(matrix.tolist()))


def _text(part: Any) -> str:
    if isinstance(part, str):
        return part
    if isinstance(part, Name):
        return part.text
    if isinstance(part, Bound):
        return " < ".join(map(_text, (part.low, part.variable, part.high)))
    return str(_Text().doprint(part)).replace("**", "^")


def _latex(part: Any) -> str:
    if isinstance(part, str):
        return part if part.strip() == "=" else rf"\text{{{part}}}"
    if isinstance(part, Name):
        return part.latex
    if isinstance(part, Bound):
        return " < ".join(map(_latex, (part.low, part.variable, part.high)))
    return str(sp.latex(part, ln_notation=True))


@dataclass(frozen=True)
class Step:
    """A heading and its lines."""

    title: str
    lines: Sequence[Line]

    def __str__(self) -> str:
        return "\n".join([self.title, *("   " + "".join(map(_text, line)) for line in self.lines)])


@dataclass(frozen=True, repr=False)
class Steps:
    """The steps of a derivation. Print it, call `latex()`, or show it in Jupyter."""

    steps: Sequence[Step]

    def __iter__(self) -> Iterator[Step]:
        return iter(self.steps)

    def __len__(self) -> int:
        return len(self.steps)

    def __getitem__(self, index: int) -> Step:
        return self.steps[index]

    def __repr__(self) -> str:
        return "\n".join(f"{number}. {step}" for number, step in enumerate(self, 1))

    def latex(self) -> str:
        """Return an `aligned` environment, for use in display mathematics with amsmath."""
        rows = []
        for number, step in enumerate(self, 1):
            rows.append(rf"&\textbf{{{number}. {step.title}}}")
            rows += [r"&\quad " + " ".join(map(_latex, line)) for line in step.lines]
        return "\\begin{aligned}\n" + " \\\\\n".join(rows) + "\n\\end{aligned}"

    def _repr_latex_(self) -> str:
        return f"$${self.latex()}$$"
