"""scikit-learn estimators of every supported kind and loss, through the exporter."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import sklearn
import treeforge
from answers import NUMBERS, Case
from samples import CATEGORICAL, LARGE, NAMES, Array, Names, Samples, frame
from sklearn import ensemble, tree
from sklearn.base import is_classifier

RELEASE = tuple(int(part) for part in sklearn.__version__.split(".")[:2])

#: The last of these is left out of training.
WITH_UNSEEN: Names = {3: [*NAMES[3], "nowhere"]}
TRUTHS: Names = {3: [False, True]}

Plan = tuple[str, Any, Array, dict[str, Any]]


def cases(samples: Samples, folder: Path) -> Iterator[Case]:
    plans = [*_bagged(samples), *_boosted(samples), *_binned(samples)]
    yield from _fit_each(samples, folder / "sklearn", plans)
    yield from core_cases(samples, folder)


def core_cases(samples: Samples, folder: Path) -> Iterator[Case]:
    """Trees and forests with categories, which came with 1.10."""
    if RELEASE >= (1, 10):
        prefix = folder / f"sklearn-{RELEASE[0]}.{RELEASE[1]}"
        yield from _fit_each(samples, prefix, _categorical(samples))


def _fit_each(samples: Samples, prefix: Path, plans: Iterable[Plan]) -> Iterator[Case]:
    for name, estimator, y, options in plans:
        estimator.set_params(random_state=samples.seed)
        defaults: dict[str, Any] = {"x": samples.x, "with_sample": samples.size == LARGE}
        yield _fit(Path(f"{prefix}-{name}.json"), estimator, y, **defaults | options)


def _with_none(x: Array, names: Names) -> pd.DataFrame:
    """The rows, with `None` for each gap among the categories."""
    table = frame(x, names)
    for column in table.columns[list(names)]:
        table[column] = table[column].astype(object).where(table[column].notna(), None)
    return table


def _in_polars(x: Array, names: Names) -> pl.DataFrame:
    table = _with_none(x, names)
    return pl.DataFrame({name: table[name].tolist() for name in table}).cast(
        {"few": pl.Categorical}
    )


def _awkward_categories(samples: Samples) -> Iterator[tuple[str, Array, dict[str, Any]]]:
    """Columns whose values the estimator's encoder does not keep as they are."""
    y = samples.value + 4 * np.isnan(samples.x[:, 3])
    halves = samples.x.copy()
    halves[:, 3] %= 2
    yield "truths", y, {"x": halves, "names": TRUTHS}
    yield "truths-and-none", y, {"x": halves, "names": TRUTHS, "convert": _with_none}
    yield "none", y, {"names": WITH_UNSEEN, "convert": _with_none}
    yield "polars-null", y, {"names": WITH_UNSEEN, "convert": _in_polars}


def _categorical(samples: Samples) -> Iterator[Plan]:
    one = {"max_depth": samples.size.depth + 1, "categorical_features": CATEGORICAL}
    many = one | {"n_estimators": samples.size.rounds + 1}
    named = {"names": NAMES | WITH_UNSEEN}
    alternating = {"x": np.arange(4.0).reshape(4, 1)}
    four = tree.DecisionTreeRegressor(categorical_features=[0])
    yield "alternating", four, np.array([0, 10, 0, 10]), alternating
    yield "tree", tree.DecisionTreeRegressor(**one), samples.value, {}
    yield "forest", ensemble.RandomForestClassifier(**many), samples.binary, named
    yield "extra-trees", ensemble.ExtraTreesClassifier(**many), samples.six, named
    wide = samples.x.copy()
    wide[:, 4] = samples.rng.permutation(len(wide)) % 300
    options = {"x": wide, "names": {4: [f"k{code}" for code in range(301)]}}
    yield "extra-tree-wide", tree.ExtraTreeRegressor(**one), wide[:, 4] % 7, options
    for name, y, options in _awkward_categories(samples):
        kind = ensemble.ExtraTreesRegressor if name == "none" else ensemble.RandomForestRegressor
        yield name, kind(**many), y, options


def _bagged(samples: Samples) -> Iterator[Plan]:
    one = {"max_depth": samples.size.depth + 1}
    many = {"max_depth": samples.size.depth, "n_estimators": samples.size.rounds + 1}
    words = np.array(["low", "middle", "größer"])[samples.three]
    mixed = np.column_stack([samples.binary, samples.three])
    weights = {"weights": samples.fraction + 0.1}
    yield "tree", tree.DecisionTreeRegressor(**one), samples.value, {}
    yield "tree-best-first", tree.DecisionTreeRegressor(max_leaf_nodes=9), samples.value, weights
    yield "tree-words", tree.DecisionTreeClassifier(criterion="entropy", **one), words, {}
    yield "tree-six", tree.DecisionTreeClassifier(**one), samples.six, weights
    yield "tree-one-class", tree.DecisionTreeClassifier(), 0 * samples.binary, {}
    yield "tree-two-values", tree.DecisionTreeRegressor(**one), samples.two_values, {}
    yield "tree-two-labels", tree.DecisionTreeClassifier(**one), mixed, {}
    yield "extra-tree", tree.ExtraTreeRegressor(**one), samples.value, {}
    yield "extra-tree-binary", tree.ExtraTreeClassifier(**one), samples.binary == 1, {}
    yield "forest", ensemble.RandomForestRegressor(**many), samples.value, {}
    yield "forest-words", ensemble.RandomForestClassifier(**many), words, {}
    yield "forest-two-labels", ensemble.RandomForestClassifier(**many), mixed, {}
    yield "extra-trees", ensemble.ExtraTreesRegressor(**many), samples.two_values, {}
    yield "extra-trees-binary", ensemble.ExtraTreesClassifier(**many), samples.binary, {}
    classes = (40 * samples.fraction).astype(int)
    two_targets = np.column_stack([samples.binary, classes])
    yield "tree-sparse", tree.DecisionTreeClassifier(**one), two_targets, {}


def _boosted(samples: Samples) -> Iterator[Plan]:
    size = {"max_depth": samples.size.depth, "n_estimators": samples.size.rounds}
    regressor, classifier = ensemble.GradientBoostingRegressor, ensemble.GradientBoostingClassifier
    complete = {"x": samples.complete}
    for loss in ("squared_error", "absolute_error", "huber", "quantile"):
        yield f"gb-{loss}", regressor(loss=loss, **size), samples.value, complete
    yield "gb-zero", regressor(init="zero", subsample=0.5, **size), samples.value, complete
    for loss in ("log_loss", "exponential"):
        yield (
            f"gb-{loss}",
            classifier(loss=loss, learning_rate=0.7, **size),
            samples.binary,
            complete,
        )
    yield "gb-classes", classifier(learning_rate=0.7, **size), samples.three, complete


def _binned(samples: Samples) -> Iterator[Plan]:
    size = {"max_depth": samples.size.depth, "max_iter": samples.size.rounds, "learning_rate": 0.7}
    regressor = ensemble.HistGradientBoostingRegressor
    classifier = ensemble.HistGradientBoostingClassifier
    for loss in ("squared_error", "absolute_error", "quantile", "poisson", "gamma"):
        yield f"hgb-{loss}", regressor(loss=loss, quantile=0.3, **size), samples.positive, {}
    yield "hgb-binary", classifier(**size), samples.binary, {}
    yield "hgb-classes", classifier(**size), samples.three, {}
    yield "hgb-codes", regressor(categorical_features=CATEGORICAL, **size), samples.value, {}
    named = regressor(categorical_features="from_dtype", **size)
    yield "hgb-names", named, samples.value, {"names": NAMES}
    for name, y, options in _awkward_categories(samples):
        estimator = regressor(categorical_features=[3], min_samples_leaf=5, **size)
        yield f"hgb-{name}", estimator, y, options


def _fit(
    path: Path,
    estimator: Any,
    y: Array,
    *,
    x: Array,
    with_sample: bool,
    weights: Array | None = None,
    names: Names | None = None,
    convert: Callable[[Array, Names], Any] | None = None,
) -> Case:
    def table(rows: Array, *, reverse: bool = False) -> Any:
        if not names:
            return rows
        return convert(rows, names) if convert else frame(rows, names, reverse=reverse)

    estimator.fit(table(x), y, sample_weight=weights)
    treeforge.export(estimator, path, sample=table(x[:300]) if with_sample else None)

    def call(method: str, rows: Array) -> Array:
        answer = getattr(estimator, method)(table(rows, reverse=True))
        return np.hstack(answer) if isinstance(answer, list) else answer

    is_boosted = hasattr(estimator, "_raw_predict")

    def linked(rows: Array) -> Array:
        if not is_classifier(estimator):
            return call("predict", rows)
        chances = call("predict_proba", rows)
        return chances[:, 1] if is_boosted and chances.shape[1] == 2 else chances

    case = Case(
        path,
        thresholds=[],
        input_type=np.float32,
        n_features=x.shape[1],
        raw=(lambda rows: call("_raw_predict", rows)) if is_boosted else linked,
        linked=linked,
        classes=(lambda rows: call("predict", rows)) if is_classifier(estimator) else None,
        x=x,
        names=names or {},
    )
    if getattr(estimator, "is_categorical_", None) is not None:
        case.codes = {column: [] for column in np.flatnonzero(estimator.is_categorical_).tolist()}
        case.odd_codes = [1.0, -1.0, -0.5, 0.0, 3.0, 4.0, 68.0, 70.0, 1000.0, np.nan]
    if hasattr(estimator, "_predictors"):
        _note_binned_splits(estimator, case)
        return case
    if is_boosted:
        case.odd_numbers = NUMBERS
        case.raw = lambda rows: call("_raw_predict", rows.astype(np.float32))
    for member in np.ravel(np.array(getattr(estimator, "estimators_", [estimator]), dtype=object)):
        splits = zip(member.tree_.feature.tolist(), member.tree_.threshold.tolist(), strict=True)
        case.thresholds += [split for split in splits if split[0] >= 0]
    return case


def _note_binned_splits(estimator: Any, case: Case) -> None:
    case.input_type = np.float64
    case.odd_numbers = [*NUMBERS, np.inf, -np.inf, np.nan]
    order = [*case.codes, *(column for column in range(5) if column not in case.codes)]
    for stage in estimator._predictors:
        for node in np.concatenate([predictor.nodes for predictor in stage]):
            if not node["is_leaf"] and not node["is_categorical"]:
                case.thresholds.append((order[node["feature_idx"]], float(node["num_threshold"])))
