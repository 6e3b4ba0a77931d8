"""Choose rows that probe a model, and write down its library's answers.

`MODEL.answers` has a line for each row, with tab-separated groups of space-separated numbers: the
inputs, raw scores, linked scores, class names and contributions. The last two may be empty. An
input that starts with `'` is a category's name. Each score's contributions end with its expected
value. Lines that start with `#` come first, and each gives an option of the importer.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from samples import Array, Names, Size

Predict = Callable[[Array], Array]

ZERO_BAND = float(np.float32(1e-35))
NUMBERS = [0.0, -0.0, ZERO_BAND, -ZERO_BAND, 1.1e-35, -1.1e-35, 3e38, -3e38]
CODES = [-1.0, -0.5, 1.5, 3.0, 70.0, 1000.0, 2.0**24, 3e38]
TRIES = 12


@dataclass
class Case:
    """A saved model, and how its library predicts."""

    path: Path
    thresholds: list[tuple[int, float]]
    #: The type to which the library rounds its inputs.
    input_type: type
    n_features: int
    raw: Predict
    linked: Predict
    classes: Predict | None = None
    contributions: Predict | None = None
    #: Rows like the training rows. Without them, rows are drawn from the thresholds and codes.
    x: Array | None = None
    #: The codes that each categorical column's splits name, when `x` is not given.
    codes: dict[int, list[int]] = field(default_factory=dict)
    names: Names = field(default_factory=dict)
    #: What the importer must be told, as each option's name and text.
    options: list[tuple[str, str]] = field(default_factory=list)
    #: The unusual inputs that the library takes in a numeric and in a categorical column.
    odd_numbers: list[float] = field(default_factory=lambda: [*NUMBERS, np.nan])
    odd_codes: list[float] = field(default_factory=lambda: [*CODES, np.nan])


def record(case: Case, size: Size, rng: np.random.Generator) -> None:
    pool = case.x if case.x is not None else _invented_rows(case, rng)
    plain = pool[rng.integers(len(pool), size=size.plain_rows)]
    rows = np.vstack([plain, _probes(case, pool, size, rng)])
    rng.shuffle(rows)

    groups = [[_inputs(row, case.names) for row in rows]]
    for predict, count in [
        (case.raw, len(rows)),
        (case.linked, len(rows)),
        (case.classes, len(rows)),
        (case.contributions, size.explained_rows),
    ]:
        answers: list[Array] = list(predict(rows[:count]).reshape(count, -1)) if predict else []
        lines = [" ".join(map(str, answer)) for answer in answers]
        groups.append(lines + [""] * (len(rows) - len(lines)))
    text = "".join(f"# {name} {value}\n" for name, value in case.options)
    text += "".join("\t".join(line).rstrip() + "\n" for line in zip(*groups, strict=True))
    Path(f"{case.path}.answers").write_text(text, encoding="utf-8")


def _inputs(row: Array, names: Names) -> str:
    def spell(column: int, x: float) -> str:
        is_named = column in names and not np.isnan(x)
        return f"'{names[column][int(x)]}" if is_named else str(x).removesuffix(".0")

    return " ".join(spell(column, x) for column, x in enumerate(row.tolist()))


def _invented_rows(case: Case, rng: np.random.Generator) -> Array:
    values: list[list[float]] = [[0.0] for _ in range(case.n_features)]
    for feature, threshold in case.thresholds:
        values[feature].append(round(threshold, 2))
    for feature, codes in case.codes.items():
        values[feature].extend(codes)
    return np.column_stack([rng.choice(column, 5000) for column in values])


def _probes(case: Case, pool: Array, size: Size, rng: np.random.Generator) -> Array:
    """Rows at and beside thresholds, and with unusual inputs, chosen so that the input matters."""
    known = sorted({(f, t) for f, t in case.thresholds if np.isfinite(t) and f not in case.names})
    chosen = [known[index] for index in rng.permutation(len(known))[: size.thresholds]]
    trials = [(feature, _beside(threshold, case.input_type)) for feature, threshold in chosen]
    for feature in range(case.n_features):
        if count := len(case.names.get(feature, [])):
            trials.append((feature, [np.nan, *sorted({0, 1, 2 % count, count - 1})]))
        else:
            trials.append((feature, case.odd_codes if feature in case.codes else case.odd_numbers))

    rows = pool[rng.integers(len(pool), size=(len(trials), TRIES))]
    ends = np.stack([rows, rows])
    for index, (feature, values) in enumerate(trials):
        ends[0, index, :, feature], ends[1, index, :, feature] = values[0], values[-1]
    low, high = case.raw(ends.reshape(-1, case.n_features)).reshape(2, len(trials), TRIES, -1)
    telling = rows[np.arange(len(trials)), (low != high).any(axis=2).argmax(axis=1)]

    probes = []
    for row, (feature, values) in zip(telling, trials, strict=True):
        probes.append(np.tile(row, (len(values), 1)))
        probes[-1][:, feature] = values
    return np.vstack(probes)


def _beside(threshold: float, input_type: type) -> list[float]:
    """The threshold as a double, and the library's nearest inputs on either side."""
    nearest = input_type(threshold)
    below, above = (np.nextafter(nearest, input_type(way)) for way in (-np.inf, np.inf))
    return sorted({float(below), float(nearest), threshold, float(above)})
