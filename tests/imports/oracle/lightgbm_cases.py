"""LightGBM models, for every supported objective and option."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import lightgbm as lgb
import numpy as np
from answers import CODES, NUMBERS, Case
from samples import CATEGORICAL, NAMES, Array, Names, Samples, frame

# Each objective's target.
OBJECTIVES = {
    "regression": "value",
    "regression_l1": "value",
    "huber": "value",
    "fair": "value",
    "quantile": "value",
    "mape": "value",
    "poisson": "six",
    "gamma": "positive",
    "tweedie": "positive",
    "binary": "binary",
    "multiclass": "three",
    "multiclassova": "three",
    "cross_entropy": "fraction",
    "cross_entropy_lambda": "fraction",
    "lambdarank": "three",
    "rank_xendcg": "three",
}

FOREST = {"boosting": "rf", "bagging_freq": 1, "bagging_fraction": 0.7}
INFINITIES = [np.inf, -np.inf]


def cases(samples: Samples, folder: Path) -> Iterator[Case]:
    def fit(name: str, y: Array, parameters: dict[str, Any], **options: Any) -> Case:
        return _fit(samples, folder / f"lightgbm-{name}.txt", y, parameters, **options)

    for objective, target in OBJECTIVES.items():
        classes = {"num_class": 3} if objective.startswith("multi") else {}
        parameters = {"objective": objective, "sigmoid": 0.7} | classes
        yield fit(objective, getattr(samples, target), parameters)
    yield fit("sqrt", samples.value - 2, {"reg_sqrt": True})
    yield fit("custom", samples.value, {"objective": _squared_error})
    yield fit("zero-missing", samples.value, {"zero_as_missing": True})
    yield fit("no-missing", samples.value, {"use_missing": False})
    yield fit("complete", samples.value, {}, x=samples.complete)
    yield fit("dart", samples.value, {"boosting": "dart", "drop_rate": 0.9, "skip_drop": 0})
    yield fit("leaves-only", samples.value, {"min_gain_to_split": 1e9})
    yield fit("forest", samples.value, FOREST)
    yield fit("forest-binary", samples.binary, FOREST | {"objective": "binary"})
    yield fit("forest-classes", samples.three, FOREST | {"objective": "multiclass", "num_class": 3})
    yield fit("codes", samples.value, {}, categorical=CATEGORICAL)
    yield fit("names", samples.value, {}, names=NAMES)
    yield fit("ordered", samples.value + 3 * samples.complete[:, 3], {}, names=NAMES, ordered=3)
    yield fit("names-and-codes", samples.value, {}, names={3: NAMES[3]}, categorical=CATEGORICAL)

    # In these, the file alone does not say which column has a list of categories.
    flagged = samples.x.copy()
    flagged[:, 2] = samples.complete[:, 2] == 0
    flagged[:, 4] = samples.complete[:, 4] % 3
    y = samples.value + 3 * samples.complete[:, 3]
    lists: dict[str, list[Any]] = {"words": ["S", "M", "L", "XL"], "numbers": [1, 2, 3, 4]}
    for name, labels in lists.items():
        unplaced: list[tuple[str, dict[str, Any]]] = [
            ("ordered", {"ordered": 3}),
            ("left-out", {"categorical": [4]}),
        ]
        for kind, options in unplaced:
            case = fit(f"{kind}-{name}", y, {}, x=flagged, names={3: labels}, **options)
            case.x, case.options = flagged, [("categories", "few=" + ",".join(map(str, labels)))]
            yield case
    yield _labelled(samples, folder / "lightgbm-labels-words.txt", ["No", "Yes"], samples.binary)
    yield _labelled(samples, folder / "lightgbm-labels-numbers.txt", [1, 2, 3], samples.three)


def _labelled(samples: Samples, path: Path, labels: list[Any], y: Array) -> Case:
    size = {"n_estimators": samples.size.rounds, "max_depth": samples.size.depth}
    model: Any = lgb.LGBMClassifier(learning_rate=0.5, n_jobs=1, verbose=-1).set_params(**size)
    model.fit(samples.x, np.array(labels)[y]).booster_.save_model(path)
    case = load(path)
    case.x, case.classes = samples.x, model.predict
    case.options = [("classes", ",".join(map(str, labels)))]
    return case


core_cases = cases


def _squared_error(scores: Array, data: lgb.Dataset) -> tuple[Array, Array]:
    return scores - data.get_label(), np.ones_like(scores)


def _fit(
    samples: Samples,
    path: Path,
    y: Array,
    parameters: dict[str, Any],
    *,
    x: Array | None = None,
    categorical: Any = "auto",
    names: Names | None = None,
    ordered: int = -1,
) -> Case:
    x = samples.x if x is None else x
    data = lgb.Dataset(
        frame(x, names, ordered=ordered) if names else x,
        y,
        group=samples.groups if "rank" in str(parameters.get("objective")) else None,
        categorical_feature=categorical,
    )
    defaults = {"num_leaves": 2**samples.size.depth - 1, "learning_rate": 0.4, "verbose": -1}
    defaults |= {"min_data_in_leaf": 5, "min_data_per_group": 5, "cat_smooth": 1, "cat_l2": 1}
    defaults |= {"num_threads": 1, "seed": samples.seed}
    lgb.train(defaults | parameters, data, samples.size.rounds).save_model(path)
    case = load(path, names)
    case.x = samples.x
    return case


def load(path: Path, names: Names | None = None) -> Case:
    # Other line ends would make the file's byte counts wrong, and LightGBM abort.
    booster = lgb.Booster(model_str=path.read_text(encoding="utf-8"))

    def predict(x: Array, **kind: Any) -> Array:
        data = frame(x, names, reverse=True) if names else x
        return np.asarray(booster.predict(data, num_threads=1, **kind))

    case = Case(
        path,
        thresholds=[],
        input_type=np.float64,
        n_features=booster.num_feature(),
        raw=lambda x: predict(x, raw_score=True),
        linked=predict,
        contributions=lambda x: predict(x, pred_contrib=True),
        names=names or {},
        odd_numbers=[*NUMBERS, *INFINITIES, np.nan],
        odd_codes=[*CODES, *INFINITIES, np.nan],
    )
    dump = booster.dump_model()
    _note_splits([tree["tree_structure"] for tree in dump["tree_info"]], case)
    # These are the rules of LGBMClassifier.
    objective = dump.get("objective", "")
    if objective.startswith("binary"):
        case.classes = lambda x: np.column_stack([1 - predict(x), predict(x)]).argmax(axis=1)
    elif objective.startswith("multiclass"):
        case.classes = lambda x: predict(x).argmax(axis=1)
    return case


def _note_splits(pending: list[Any], case: Case) -> None:
    while pending:
        node = pending.pop()
        if "split_feature" not in node:
            continue
        pending += [node["left_child"], node["right_child"]]
        feature, threshold = node["split_feature"], node["threshold"]
        if node["decision_type"] == "==":
            case.codes.setdefault(feature, []).extend(map(int, str(threshold).split("||")))
        else:
            case.thresholds.append((feature, float(threshold)))
