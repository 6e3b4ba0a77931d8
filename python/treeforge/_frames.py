"""Arrays and data frames as columns that Rust can borrow. What a cell means is decided there."""

import datetime
import numbers
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from treeforge._labels import is_gap, label

#: A NumPy array, a pandas or polars frame, a pyarrow table, a list of rows, or a dict of columns.
Rows: TypeAlias = Any
#: The types of number that Rust reads in place.
NUMBERS = frozenset(map(np.dtype, "f8 f4 i8 i4 i2 i1 u8 u4 u2 u1".split()))  # noqa: SIM905
#: Up to this many rows, what a frame's library does for each call outweighs any copying.
FEW_ROWS = 256
#: A float holds every whole number below this.
EXACT_END = 2**53


class Texts(NamedTuple):
    #: Each row's position in `texts`, or -1 for a missing value.
    codes: NDArray[np.int32]
    texts: list[str]


class Dates(NamedTuple):
    #: Since 1970, and in UTC if there is a zone.
    seconds: NDArray[np.float64]
    zone: str | None


Column: TypeAlias = NDArray[Any] | Texts | Dates


@dataclass
class Frame:
    rows: int
    width: int
    names: tuple[str, ...] | None
    #: Converts the column at a position.
    convert: Callable[[int], Column]
    #: All the columns, if they are numbers that need no conversion.
    matrix: NDArray[Any] | None = None
    #: The positions of the columns whose type says that they hold categories.
    categorical: list[int] = field(default_factory=list)

    def column(self, at: int) -> Column:
        try:
            return self.convert(at)
        except TypeError as error:
            name = f" ({self.names[at]!r})" if self.names else ""
            raise TypeError(f"column {at + 1}{name}: {error}") from None


def as_frame(X: Rows) -> Frame:
    if isinstance(X, Frame):
        return X
    if is_a(X, "pandas", "DataFrame"):
        return _pandas_frame(X)
    if is_a(X, "polars", "DataFrame"):
        return _polars_frame(X)
    if is_sparse(X):
        raise TypeError(
            "a sparse matrix does not say whether what it leaves out is zero or missing; pass "
            "X.toarray(), and load an XGBoost model of sparse rows with missing_value=0"
        )
    if isinstance(X, Mapping):
        return _named_columns(list(X), [_as_cells(values) for values in X.values()])
    if isinstance(X, list) and X and isinstance(X[0], Mapping):
        return _records_frame(X)
    if is_a(X, "pandas", "Series"):
        raise ValueError(
            "X is a Series, which could be a row or a column. Reshape your data: X.to_dict() is "
            "one row, and X.to_frame() one feature"
        )
    if hasattr(X, "column_names"):
        return _named_columns(X.column_names, X.columns)
    if hasattr(type(X), "columns"):
        # NumPy would drop its names, and the columns would go by position.
        raise TypeError(f"cannot read a {type(X).__name__}; pass a pandas or polars DataFrame")
    return _array_frame(as_array(X))


def is_sparse(X: Rows) -> bool:
    return "scipy.sparse" in sys.modules and bool(sys.modules["scipy.sparse"].issparse(X))


def is_a(value: Any, library: str, name: str) -> bool:
    """An object of a library's class cannot exist until that has been imported."""
    return isinstance(value, getattr(sys.modules.get(library), name, ()))


def as_array(values: Any) -> NDArray[Any]:
    if is_a(values, "numpy.ma", "MaskedArray"):
        is_numeric = values.dtype.kind in "biuf"
        return np.where(values.mask, np.nan if is_numeric else np.array(None), values.data)
    array = np.asarray(values)
    # Beside text, NumPy would turn a list's numbers and gaps into text too.
    is_mixed = array.dtype.kind in "US" and not hasattr(values, "dtype")
    return np.asarray(values, dtype=object) if is_mixed else array


def _as_cells(values: Any) -> Any:
    """A dict's value is a column, or the one cell of a single row."""
    return [values] if isinstance(values, str | bytes) or not hasattr(values, "__len__") else values


def _named_columns(names: Sequence[Any], columns: Sequence[Any]) -> Frame:
    lengths = sorted({len(column) for column in columns}) or [0]
    if len(lengths) > 1:
        raise ValueError(f"the columns differ in length, from {lengths[0]} to {lengths[-1]} rows")
    return Frame(lengths[0], len(names), tuple(map(str, names)), lambda at: as_column(columns[at]))


def _records_frame(rows: list[Mapping[Any, Any]]) -> Frame:
    """A key that only some rows have may be misspelt in the others, so it is not taken for a gap."""
    keys = list(dict.fromkeys(key for row in rows for key in row))

    def convert(at: int) -> Column:
        key = keys[at]
        lacking = next((index for index, row in enumerate(rows) if key not in row), None)
        if lacking is not None:
            raise ValueError(f"X: row {lacking + 1} has no {key!r}; give None for a missing value")
        return as_column([row[key] for row in rows])

    return Frame(len(rows), len(keys), tuple(map(str, keys)), convert)


def _array_frame(array: NDArray[Any]) -> Frame:
    if array.dtype.names and array.ndim == 1:
        return _named_columns(array.dtype.names, [array[name] for name in array.dtype.names])
    if array.ndim != 2:
        raise ValueError(
            f"X must have a row for each sample and a column for each feature, but its shape is "
            f"{array.shape}. Reshape your data: X.reshape(1, -1) is one row, and X.reshape(-1, 1) "
            "one feature"
        )
    if array.dtype.kind not in "biufc":
        return Frame(len(array), array.shape[1], None, lambda at: _array_column(array[:, at]))
    matrix = _numbers(array)
    return Frame(len(array), array.shape[1], None, lambda at: matrix[:, at], matrix)


def _numbers(array: NDArray[Any]) -> NDArray[Any]:
    if array.dtype.kind == "c":
        raise ValueError("Complex data not supported")
    if array.dtype == bool:
        return array.view(np.uint8)
    return np.require(array, array.dtype if array.dtype in NUMBERS else np.float64, "A")


def as_column(values: Any) -> Column:
    if is_a(values, "pandas", "Series"):
        return _pandas_column(values)
    if is_a(values, "polars", "Series"):
        return _polars_column(values)
    if is_a(values, "pyarrow", "ChunkedArray") or is_a(values, "pyarrow", "Array"):
        return _arrow_column(values)
    array = as_array(values)
    if array.ndim != 1:
        raise ValueError(f"a column must have one dimension, but its shape is {array.shape}")
    return _array_column(array)


def _array_column(array: NDArray[Any]) -> Column:
    if array.dtype == bool:
        # As in a file, true and false are categories.
        return Texts(array.astype(np.int32), ["False", "True"])
    if array.dtype.kind in "iufc":
        return _numbers(array)
    if array.dtype.kind == "M":
        return _dates(array)
    if array.dtype.kind not in "OUST":
        raise TypeError(f"cannot read values of type {array.dtype}; convert them to numbers")
    return _listed(array.tolist())


def _listed(values: list[Any]) -> Column:
    known: dict[Any, int] = {}
    try:
        codes = [known.setdefault(value, len(known)) for value in values]
    except TypeError as error:
        raise TypeError(f"each argument must be a string or a number ({error})") from None
    return _coded(np.array(codes, np.int32), list(known))


def _dates(moments: NDArray[Any], zone: str | None = None) -> Dates:
    if np.datetime_data(moments.dtype)[0] in ("Y", "M"):
        moments = moments.astype("datetime64[D]")
    return Dates((moments - np.datetime64(0, "s")) / np.timedelta64(1, "s"), zone)


def _coded(codes: NDArray[Any], distinct: list[Any], are_names: bool = False) -> Column:
    """A column from its distinct values, and each row's position among them or -1."""
    if set(map(type, distinct)) == {str}:
        return Texts(codes.astype(np.int32, copy=False), distinct)
    gaps = [is_gap(value) for value in distinct]
    present = [value for value, is_so in zip(distinct, gaps, strict=True) if not is_so]
    if not are_names and all(map(_fits_a_float, present)):
        floats = [np.nan if is_so else float(x) for x, is_so in zip(distinct, gaps, strict=True)]
        return np.array([*floats, np.nan])[codes]
    if any(gaps):
        codes = np.where(np.array([*gaps, True])[codes], -1, codes)
    texts = ["" if is_so else _text(value) for value, is_so in zip(distinct, gaps, strict=True)]
    return Texts(codes.astype(np.int32, copy=False), texts)


def _fits_a_float(value: Any) -> bool:
    if isinstance(value, numbers.Integral):
        return not isinstance(value, bool) and abs(int(value)) < EXACT_END
    return isinstance(value, numbers.Real | Decimal)


def _are_exact(floats: NDArray[Any]) -> bool:
    """Whether they kept every digit of the integers that they were, as a long id does not."""
    return not (np.abs(floats) >= EXACT_END).any()


def _text(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, tuple | complex | datetime.timedelta):
        raise TypeError(f"each argument must be a string or a number, not {value!r}")
    return label(value)


def _pandas_frame(frame: Any) -> Frame:
    labels, dtypes = frame.columns.tolist(), frame.dtypes.tolist()
    # pandas numbers the columns of a frame that has no names.
    names = None if labels == list(range(len(labels))) else tuple(map(str, labels))
    rows, width = frame.shape
    kinds = set(dtypes)
    if rows <= FEW_ROWS and kinds in ({np.dtype("f8")}, {np.dtype("f4")}):
        matrix = _numbers(frame.to_numpy())
        return Frame(rows, width, names, lambda at: matrix[:, at], matrix)
    categorical = [at for at, dtype in enumerate(dtypes) if dtype.name == "category"]
    is_unique = frame.columns.is_unique

    def convert(at: int) -> Column:
        return _pandas_column(frame[labels[at]] if is_unique else frame.iloc[:, at])

    return Frame(rows, width, names, convert, categorical=categorical)


def _pandas_column(series: Any) -> Column:
    dtype = series.dtype
    if dtype.name == "category":
        values = series.array
        if len(dtype.categories) > max(len(values), FEW_ROWS):
            values = values.remove_unused_categories()
        return _coded(values.codes, list(values.categories.to_numpy()), are_names=True)
    if isinstance(dtype, np.dtype) and dtype.kind != "O":
        return _array_column(series.to_numpy())
    if is_a(dtype, "pandas", "ArrowDtype"):
        return _arrow_column(series.array.__arrow_array__())
    if zone := _zone_name(getattr(dtype, "tz", None)):
        return _dates(series.array.tz_convert(None).to_numpy(), zone)
    if dtype.kind in "iuf" and not series.hasnans:
        return _numbers(np.asarray(series.array))
    if dtype.kind == "f":
        return _numbers(series.to_numpy(f"f{dtype.itemsize}", na_value=np.nan))
    if dtype.kind in "iu" and _are_exact(floats := series.to_numpy("f8", na_value=np.nan)):
        return _numbers(floats)
    codes, distinct = series.array.factorize()
    return _coded(codes, distinct.tolist())


def _zone_name(zone: datetime.tzinfo | None) -> str | None:
    """dateutil's zones have none, so their times are read as text, each with its offset."""
    if zone is not None and (offset := zone.utcoffset(None)) is not None:
        # Python calls a fixed offset UTC+01:00.
        return str(datetime.timezone(offset)).removeprefix("UTC") or "UTC"
    return getattr(zone, "key", None) or getattr(zone, "zone", None)


def _arrow_column(array: Any) -> Column:
    pyarrow, kind = sys.modules["pyarrow"], array.type
    types = pyarrow.types
    if types.is_timestamp(kind) or types.is_date(kind):
        return _dates(np.asarray(array), getattr(kind, "tz", None))
    if types.is_floating(kind) or types.is_integer(kind):
        values = np.asarray(array)
        if types.is_floating(kind) or not array.null_count or _are_exact(values):
            return _numbers(values)
    elif types.is_nested(kind) or types.is_duration(kind):
        raise TypeError(f"cannot read values of type {kind}; convert them to numbers or text")
    coded = array.dictionary_encode()
    if isinstance(coded, pyarrow.ChunkedArray):
        coded = coded.combine_chunks()
    codes = coded.indices.cast(pyarrow.int32()).fill_null(-1).to_numpy()
    return _coded(codes, coded.dictionary.to_pylist())


def _polars_frame(frame: Any) -> Frame:
    polars = sys.modules["polars"]
    columns = frame.get_columns()
    kinds = (polars.Categorical, polars.Enum)
    categorical = [at for at, column in enumerate(columns) if column.dtype in kinds]
    names, (rows, width) = tuple(frame.columns), frame.shape
    return Frame(rows, width, names, lambda at: _polars_column(columns[at]), None, categorical)


def _polars_column(series: Any) -> Column:
    polars, dtype = sys.modules["polars"], series.dtype
    if dtype.is_float() or (dtype.is_integer() and dtype != polars.Int128):
        # Integers with gaps become floats.
        values = series.to_numpy()
        if dtype.is_float() or not series.has_nulls() or _are_exact(values):
            return _numbers(values)
    elif dtype.is_decimal() or dtype == polars.Null:
        return _numbers(series.cast(polars.Float64).to_numpy())
    elif dtype in (polars.Date, polars.Datetime):
        return _dates(series.to_numpy(), getattr(dtype, "time_zone", None))
    elif dtype.is_nested() or dtype == polars.Duration:
        raise TypeError(f"cannot read values of type {dtype}; convert them to numbers or text")
    if len(series) <= FEW_ROWS:
        return _listed(series.to_list())
    if dtype != polars.Enum or len(dtype.categories) > len(series):
        series = series.cast(polars.String)
        series = series.cast(polars.Enum(series.drop_nulls().unique()))
    codes = series.to_physical().cast(polars.Int32).fill_null(-1).to_numpy()
    texts = series.dtype.categories.to_list()
    return Texts(codes, [text.capitalize() for text in texts] if dtype == polars.Boolean else texts)
