"""List every public name: `python -m tools.api` rewrites docs/api.md."""

import inspect
import re
from pathlib import Path

import numpy as np

import deviates

PAGE = Path(__file__).parents[1] / "docs/api.md"
PREFACE = """\
Every public name. `help()` on one gives its whole text.

`rng` is a generator or a seed. Functions that return plain draws (`sample`, `dask`, `cuda`) take it
first, and simulations take it by keyword. `sample(1000)` is refused, since 1000 would be a seed.
`qmc` and `LCG`, which are sources themselves, take `seed`."""


def entry(name, thing):
    """A row with the call, without annotations, and the first paragraph of the docstring."""
    text = inspect.getdoc(thing)
    if isinstance(thing, np.ufunc):
        name, text = f"{name}(x)", text.partition("\n\n")[2]
    elif callable(thing) and not (isinstance(thing, type) and issubclass(thing, Exception)):
        parameters = inspect.signature(thing).parameters.values()
        bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
        name += re.sub(r"<class '(?:\w+\.)*(\w+)'>", r"\1", str(inspect.Signature(bare)))
    summary = " ".join(text.partition("\n\n")[0].split()).replace("|", r"\|")
    return f"| `{name}` | {summary} |"


def entries(name, thing):
    yield entry(name, thing)
    if isinstance(thing, type):
        ours = [base for base in thing.__mro__ if base.__module__.startswith("deviates")]
        for member in dict.fromkeys(key for base in ours for key in vars(base)):
            value = getattr(thing, member, None)
            documented = inspect.isroutine(value) or isinstance(value, property)
            if documented and not member.startswith("_"):
                yield entry(f"{name}.{member}", value)


def page():
    """The text of the page."""
    names = ["default_rng", "Generator", *deviates._CLASSES]
    sections = {"deviates": {name: getattr(deviates, name) for name in names}}
    sections["deviates.random"] = {"PhiloxPCG64": deviates.random.PhiloxPCG64}
    for name in sorted(["jit", *deviates._SUBMODULES]):
        module = getattr(deviates, name)
        sections[module.__name__] = {key: getattr(module, key) for key in module.__all__}

    lines = ["# API reference", "", PREFACE]
    for title, things in sections.items():
        lines += ["", f"## `{title}`", "", "| Name | What it is |", "|---|---|"]
        lines += [row for name, thing in things.items() for row in entries(name, thing)]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page())
