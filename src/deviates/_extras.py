"""The message for an optional dependency that is not installed."""

from importlib.util import find_spec


def require(module: str, *, extra: str) -> None:
    """Raise an ImportError that says how to install `extra`, unless `module` is present."""
    if find_spec(module) is None:
        raise ModuleNotFoundError(
            f'{module} is not installed; run pip install ".[{extra}]" in the deviates checkout',
            name=module,
        )
