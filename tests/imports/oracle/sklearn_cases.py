"""scikit-learn estimators of every supported kind and loss, through the exporter."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import treeforge
from answers import NUMBERS, Case
from samples import CATEGORICAL, NAMES, Array, Names, Samples, frame
from sklearn import ensemble, tree
from sklearn.base import is_classifier


def cases(samples: Samples, folder: Path) -> Iterator[Case]:
    for name, estimator, y, options in [*_bagged(samples), *_boosted(samples), *_binned(samples)]:
        estimator.set_params(random_state=samples.seed)
        x = options.get("x", samples.x)
        path = folder / f"sklearn-{name}.json"
        yield _fit(path, estimator, x, y, options.get("weights"), options.get("names"))


core_cases = cases

Plan = tuple[str, Any, Array, dict[str, Any]]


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


def _fit(
    path: Path, estimator: Any, x: Array, y: Array, weights: Array | None, names: Names | None
) -> Case:
    estimator.fit(frame(x, names) if names else x, y, sample_weight=weights)
    treeforge.export(estimator, path)

    def call(method: str, rows: Array) -> Array:
        answer = getattr(estimator, method)(frame(rows, names, reverse=True) if names else rows)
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
    case.odd_codes = [1.0, -1.0, -0.5, 0.0, 3.0, 4.0, 68.0, 70.0, 1000.0, np.nan]
    categorical = [] if estimator.is_categorical_ is None else CATEGORICAL
    case.codes = {column: [] for column in categorical}
    order = categorical + [column for column in range(5) if column not in categorical]
    for stage in estimator._predictors:
        for node in np.concatenate([predictor.nodes for predictor in stage]):
            if not node["is_leaf"] and not node["is_categorical"]:
                case.thresholds.append((order[node["feature_idx"]], float(node["num_threshold"])))
