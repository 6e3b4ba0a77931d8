"""X, y, weights and groups, as the one table that `treeforge train` would be given."""

import numbers
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from treeforge._frames import Column, Frame, Texts, as_array, as_column
from treeforge._labels import is_gap


@dataclass
class Reading:
    """How the table is to be read. Columns are given as on the command line."""

    classifies: bool
    features: list[str]
    ignore: list[str]
    categorical: list[str]
    date_order: str | None
    #: The class to put second.
    positive: str | None = None

    def unused(self, names: list[str]) -> set[str]:
        """The columns that are plainly not wanted."""
        is_listed = bool(self.features) and set(self.features) <= set(names)
        return set(names) - set(self.features) if is_listed else set(self.ignore)


class Table:
    """The columns of X, and then the others. Those that are `unused` may be of any type."""

    def __init__(self, frame: Frame, unused: Collection[str]) -> None:
        self.rows = frame.rows
        self.has_header = frame.names is not None
        self.names = column_names(frame)
        gaps = np.broadcast_to(np.nan, frame.rows)
        self.columns: list[Column] = [
            gaps if name in unused else frame.column(at) for at, name in enumerate(self.names)
        ]
        self.targets: list[str] = []
        self.weight: str | None = None
        self.group: str | None = None

    def name_codes(self, at: int | None, categories: list[str]) -> None:
        """Makes a column of numbers, which are codes, one of these categories."""
        if at is not None and isinstance(codes := self.columns[at], np.ndarray):
            is_known = (codes >= 0) & (codes < len(categories))
            self.columns[at] = Texts(np.where(is_known, codes, -1).astype(np.int32), categories)

    def add_targets(self, y: Any, columns: list[Column]) -> None:
        names: list[Any] = list(y.columns) if hasattr(y, "columns") else [getattr(y, "name", None)]
        if len(names) != len(columns) or not all(isinstance(own, str) and own for own in names):
            names = [f"target_{at}" for at in range(len(columns))] if columns[1:] else ["target"]
        self.targets = [self._add(*pair, "y") for pair in zip(names, columns, strict=True)]

    def add_weights(self, weights: Any) -> None:
        if weights is not None:
            weights = np.asarray(weights, np.float64)
            column = as_column(weights if weights.ndim else np.full(self.rows, weights))
            self.weight = self._add("weight", column, "sample_weight")

    def add_groups(self, groups: Any) -> None:
        if groups is not None:
            self.group = self._add("group", as_column(groups), "groups")

    def _add(self, name: str, column: Column, argument: str) -> str:
        rows = len(column[0] if isinstance(column, tuple) else column)
        if rows != self.rows:
            raise ValueError(f"{argument} has {rows} rows, but X has {self.rows}")
        name = name if self.has_header else placeholder(len(self.names))
        while name in self.names:
            name += "_"
        self.names.append(name)
        self.columns.append(column)
        return name


def placeholder(at: int) -> str:
    """What a column is called if the table has no header."""
    return f"column_{at + 1}"


def column_names(frame: Frame) -> list[str]:
    return list(frame.names or map(placeholder, range(frame.width)))


def targets(y: Any, are_numbers: bool) -> NDArray[Any]:
    """A row for each sample, and a column for each target."""
    values = as_array(y)
    if values.ndim not in (1, 2) or values.size == 0:
        raise ValueError(f"y must have a value for each row, but its shape is {values.shape}")
    if values.dtype.kind == "c":
        raise ValueError("Complex data not supported")
    has_gaps = values.dtype == object and any(map(is_gap, set(values.flat)))
    if are_numbers and not has_gaps:
        try:
            values = np.require(values, np.float64, "A")
        except ValueError as error:
            raise ValueError(f"y must hold numbers: {error}") from None
    if has_gaps or (values.dtype.kind == "f" and not np.isfinite(values).all()):
        raise ValueError("Input y contains NaN or infinity; leave those rows out")
    return values.reshape(len(values), -1)


def find_columns(option: str, given: Any, names: list[str]) -> list[str]:
    """The columns that an option lists, by name or by index from 0."""
    if isinstance(given, numbers.Integral):
        raise TypeError(
            f"`{option}` takes a list of names, or of indices from 0; messages count from 1, so "
            f"their column {given} is [{int(given) - 1}]"
        )
    listed = [] if given is None else [given] if isinstance(given, str) else given
    return [find_column(option, column, names) for column in listed]


def find_column(option: str, given: Any, names: list[str]) -> str:
    if isinstance(given, str):
        return given
    if isinstance(given, bool) or not isinstance(given, numbers.Integral):
        raise TypeError(f"`{option}` takes names or indices of columns, not {given!r}")
    if not -len(names) <= int(given) < len(names):
        raise ValueError(f"`{option}`: there is no index {given} among {len(names)} columns")
    return names[int(given)]
