"""Choose raw rows that probe a folded model, and write down the source's answers for them.

The files are those that `../oracle/answers.py` describes. The importer only says where to look:
every answer is the source's own.
"""

import json
import subprocess
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

ODD_NUMBERS = [np.nan, 0.0, -0.0, -999.0, 1e-46, 1e30, -1e30, np.inf, -np.inf]
TRIES = 10


@dataclass
class Case:
    path: Path
    x: pd.DataFrame
    #: The raw scores, the linked scores and the class names, with a row for each row of a table.
    answers: Callable[[pd.DataFrame], list[Any]]
    #: Whether a column of integers may be given other numbers.
    takes_floats: bool = True
    #: What else the source raises for a row that it does not take.
    refusals: tuple[type[Exception], ...] = ()


@dataclass
class Recorder:
    command: Path
    rng: np.random.Generator
    thresholds: int

    def record(self, case: Case) -> None:
        imported = subprocess.run(
            [self.command, "import", case.path, "-o", "-"], capture_output=True, check=False
        )
        assert imported.returncode == 0, imported.stderr.decode()
        model = json.loads(imported.stdout)
        features = model["features"]
        names = list(case.x) if model["positional"] else [own["name"] for own in features]
        is_named = {
            name: own["kind"] == "categorical" for name, own in zip(names, features, strict=True)
        }
        integers = [name for name in names if case.x[name].dtype.kind == "i"]
        x = case.x.astype({name: float for name in integers if case.takes_floats})

        limits = sorted(_thresholds(model))
        trials = [(name, _odd_values(case, x, name, is_named[name])) for name in names]
        for at in self.rng.permutation(len(limits))[: self.thresholds]:
            name, threshold = names[limits[at][0]], limits[at][1]
            if not is_named[name] and x[name].dtype.kind != "b":
                trials.append((name, _beside(threshold, x[name].dtype)))
        plain = x.sample(self.thresholds // 2, replace=True, random_state=self.rng)
        rows = pd.concat([plain, self._probes(case, x, trials)], ignore_index=True)

        cells = zip(
            *([_cell(v, is_named[name]) for v in rows[name]] for name in names), strict=True
        )
        groups = [np.reshape(group, (len(rows), -1)) for group in case.answers(rows)]
        lines = [
            "\t".join(" ".join(map(str, words)) for words in line).rstrip() + "\n"
            for line in zip(cells, *groups, strict=True)
        ]
        Path(f"{case.path}.answers").write_text("".join(lines), encoding="utf-8")

    def _probes(self, case: Case, x: pd.DataFrame, trials: list[Any]) -> pd.DataFrame:
        """Each trial's values, in the one of some rows for which they matter most."""
        sizes = np.repeat([len(values) for _, values in trials], TRIES)
        rows = x.iloc[np.repeat(self.rng.integers(len(x), size=len(sizes)), sizes)]
        columns = {name: np.array(rows[name], dtype=_stored(x[name])) for name in x}
        starts = np.concatenate([[0], np.cumsum(sizes)])
        for at, (name, values) in enumerate(trials):
            columns[name][starts[at * TRIES] : starts[(at + 1) * TRIES]] = values * TRIES
        rows = pd.DataFrame({name: _like(x[name], own) for name, own in columns.items()})
        raw = np.reshape(case.answers(rows)[0], (len(rows), -1))
        tries = np.split(np.arange(len(rows)), starts[1:-1])
        kept = [
            max(tries[at : at + TRIES], key=lambda own: len(np.unique(raw[own], axis=0)))
            for at in range(0, len(tries), TRIES)
        ]
        return rows.iloc[np.concatenate(kept)]


def _stored(column: pd.Series) -> Any:
    return object if column.dtype == "category" else column.dtype


def _like(column: pd.Series, values: Any) -> pd.Series:
    return pd.Series(values, dtype=column.dtype)


def _thresholds(model: dict[str, Any]) -> set[tuple[int, float]]:
    found = set()
    for tree in model["trees"]:
        sets = {node for node, _ in tree.get("sets", [])}
        splits = enumerate(zip(tree["feature"], tree["threshold"], strict=True))
        found |= {split for node, split in splits if node not in sets}
    edges = defaultdict(list)
    for derived in model.get("derived", []):
        edges[derived.get("feature")] += derived.get("edges", [])
    found |= {(feature, edge) for feature, own in edges.items() for edge in own}
    count = len(model["features"])
    return {(f, t) for f, t in found if 0 <= f < count and not isinstance(t, str) and abs(t) < 1e18}


def _beside(threshold: float, dtype: Any) -> list[Any]:
    """The last value that goes left and the next. Those further off show whether the row matters."""
    if dtype.kind == "i":
        return [int(np.floor(threshold)) + step for step in (0, 1)]
    last = dtype.type(threshold)
    if float(last) > threshold:
        last = np.nextafter(last, dtype.type(-np.inf))
    step = 1e-5 * (1 + abs(last))
    return [last - step, last, np.nextafter(last, dtype.type(np.inf)), last + step]


def _odd_values(case: Case, x: pd.DataFrame, name: str, is_named: bool) -> list[Any]:
    """Usual values, then those gaps and unseen values for which the source raises no error."""
    column = x[name]
    usual = list(column.dropna().unique()[: 6 if is_named else 2])
    if column.dtype.kind == "b":
        return usual
    if column.dtype == "category":
        odd: list[Any] = [np.nan]
    elif column.dtype.kind == "O":
        gaps = [value for value in column if not isinstance(value, str)]
        odd = ["unheard-of", gaps[0] if gaps else np.nan]
    elif column.dtype.kind == "i":
        odd = [0, 4, -7, 300]
    else:
        odd = [np.nan, 0.0, 4.0, 300.0] if is_named else ODD_NUMBERS

    def is_taken(values: list[Any]) -> bool:
        try:
            case.answers(
                x.iloc[: len(values)].reset_index(drop=True).assign(**{name: _like(column, values)})
            )
        except (ValueError, TypeError, *case.refusals):
            return False
        return True

    return usual + (odd if is_taken(odd) else [value for value in odd if is_taken([value])])


def _cell(value: Any, is_named: bool) -> str:
    if pd.isna(value) or value == "":
        return "nan"
    if is_named:
        return f"'{value}".removesuffix(".0")
    return "nan" if isinstance(value, str) else repr(float(value)).removesuffix(".0")
