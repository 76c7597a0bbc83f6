"""Copy users' data into float columns that can be rescaled in place, and label the result."""

import numbers
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_CACHED_CELLS = 2**15
_SHORT = 32
_NUMERIC_KINDS = "biuf"


@dataclass(frozen=True)
class Table:
    """A copy of `source` in which each row of `columns` is one column. NaN is a missing value."""

    source: Any
    columns: Array

    @property
    def labels(self) -> list[Any] | None:
        """The column labels of a data frame."""
        return list(self.source.columns) if _is_pandas(self.source, "DataFrame") else None

    def name(self, index: int) -> str:
        """What an error message calls a column."""
        if self.labels is not None:
            return f"column {self.labels[index]!r}"
        if self.source.ndim == 2:
            return f"column {index}"
        label = getattr(self.source, "name", None)
        return "the data" if label is None else f"column {label!r}"

    def blocks(self) -> Iterator[Array]:
        """Yield views of a few whole columns, so that temporaries stay small."""
        count, rows = self.columns.shape
        if rows:
            step = 1 + _CACHED_CELLS // rows
            yield from (self.columns[start : start + step] for start in range(0, count, step))

    def result(self) -> Any:
        """Return `columns` with the shape, labels and mask of `source`."""
        source, values = self.source, self.columns.T.reshape(self.source.shape)
        if _is_pandas(source, "DataFrame"):
            return sys.modules["pandas"].DataFrame(values, source.index, source.columns, copy=False)
        if _is_pandas(source, "Series"):
            return sys.modules["pandas"].Series(values, source.index, name=source.name, copy=False)
        if isinstance(source, np.ma.MaskedArray):
            return np.ma.array(values, mask=np.ma.getmask(source).copy())
        return values


def read_table(data: Any, *, across: bool = False) -> Table:
    """Validate and copy `data`. The copy is float32 if all of the data is, else float64.

    Each column is contiguous. With `across`, short columns lie side by side instead, so that
    NumPy loops along the many.
    """
    table = (_from_pandas if _is_pandas(data, "DataFrame", "Series") else _from_array)(data, across)
    if any(np.count_nonzero(np.isinf(block)) for block in table.blocks()):
        index, row = np.argwhere(np.isinf(table.columns))[0]
        raise ValueError(
            f"{table.name(index)} has the infinite value {table.columns[index, row]} at position "
            f"{row}; replace it, with NaN if it stands for a missing value"
        )
    return table


def _is_pandas(data: Any, *classes: str) -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(data, tuple(getattr(pandas, c) for c in classes))


def _new_columns(shape: tuple[int, ...], single: bool, across: bool) -> Array:
    rows, count = shape
    short = across and rows <= min(count, _SHORT)
    return np.empty((count, rows), np.float32 if single else np.float64, "F" if short else "C")


def _from_pandas(data: Any, across: bool) -> Table:
    frame = data if data.ndim == 2 else data.to_frame()
    dtypes = set(frame.dtypes.tolist())
    single = all(dtype == np.float32 for dtype in dtypes)
    table = Table(data, _new_columns(frame.shape, single, across))
    # pandas takes microseconds to hand over each column, so a wide frame is converted whole.
    if len(frame) < _CACHED_CELLS and all(dtype.kind in _NUMERIC_KINDS for dtype in dtypes):
        table.columns[:] = frame.to_numpy(table.columns.dtype, na_value=np.nan).T
        return table
    for index, (_, column) in enumerate(frame.items()):
        if column.dtype.kind in _NUMERIC_KINDS:
            table.columns[index] = column.to_numpy(table.columns.dtype, na_value=np.nan)
        elif column.dtype.name == "object":
            _copy_objects(column.to_numpy(na_value=None), table, index)
        else:
            raise _not_numeric(table, index, f"dtype {column.dtype}")
    return table


def _from_array(data: Any, across: bool) -> Table:
    array = data if isinstance(data, np.ma.MaskedArray) else np.asarray(data)
    if array.ndim not in (1, 2):
        raise ValueError(
            "data must be one column or a table with a row for each observation, "
            f"got {type(data).__name__} of shape {array.shape}; pass a dense 1-D or 2-D array"
        )
    if array.dtype.kind in "US":
        array = np.asarray(data, object)  # One string in a list makes strings of all the rest.
    cells = array[:, None] if array.ndim == 1 else array
    table = Table(array, _new_columns(cells.shape, array.dtype == np.float32, across))
    if array.dtype.kind in _NUMERIC_KINDS:
        # NumPy would pass over a row-major table once for each column.
        step = max(_CACHED_CELLS // max(cells.shape[1], 1), 64)
        for start in range(0, len(cells), step):
            table.columns[:, start : start + step] = cells[start : start + step].T
    elif array.dtype == object:
        for index, column in enumerate(cells.T):
            _copy_objects(column.tolist(), table, index)
    else:
        raise _not_numeric(table, 0, f"dtype {array.dtype}")
    if np.ma.is_masked(cells):
        table.columns[np.ma.getmaskarray(cells).T] = np.nan
    return table


def _copy_objects(values: Any, table: Table, index: int) -> None:
    na = getattr(sys.modules.get("pandas"), "NA", None)
    values = [None if value is na else value for value in values]
    for value in values:
        if not (value is None or isinstance(value, numbers.Real | Decimal | np.bool_)):
            raise _not_numeric(table, index, f"the value {value!r}")
    table.columns[index] = values


def _not_numeric(table: Table, index: int, found: str) -> ValueError:
    return ValueError(
        f"{table.name(index)} is not numeric: it has {found}; drop it or convert it to real numbers"
    )
