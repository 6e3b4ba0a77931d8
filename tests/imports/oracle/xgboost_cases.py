"""XGBoost models, for every supported objective and option that the installed release has."""

import json
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import xgboost as xgb
from answers import Case
from samples import CATEGORICAL, NAMES, Array, Names, Samples, frame
from scipy.sparse import csr_matrix

RELEASE = tuple(int(part) for part in xgb.__version__.split(".")[:2])

# Each objective's target, and the release that added it.
OBJECTIVES = {
    "reg:squarederror": ("value", (1, 4)),
    "reg:squaredlogerror": ("positive", (1, 4)),
    "reg:pseudohubererror": ("fraction", (1, 4)),
    "reg:absoluteerror": ("value", (1, 7)),
    "reg:logistic": ("fraction", (1, 4)),
    "reg:gamma": ("positive", (1, 4)),
    "reg:tweedie": ("positive", (1, 4)),
    "count:poisson": ("six", (1, 4)),
    "survival:cox": ("positive", (1, 4)),
    "survival:aft": ("positive", (1, 4)),
    "binary:logistic": ("binary", (1, 4)),
    "binary:logitraw": ("binary", (1, 4)),
    "binary:hinge": ("binary", (1, 4)),
    "multi:softprob": ("three", (1, 4)),
    "multi:softmax": ("three", (1, 4)),
    "rank:pairwise": ("three", (1, 4)),
    "rank:ndcg": ("three", (1, 4)),
    "rank:map": ("binary", (1, 4)),
}

Convert = Callable[[Array], Any]

MULTICLASS = {"objective": "multi:softprob", "num_class": 3}
VECTOR = {"multi_strategy": "multi_output_tree"}
DART = {"booster": "dart", "rate_drop": 0.5, "one_drop": 1}


def cases(samples: Samples, folder: Path) -> Iterator[Case]:
    fit = Fitter(samples, folder, "xgboost")
    for objective, (target, since) in OBJECTIVES.items():
        if since <= RELEASE:
            classes = {"num_class": 3} if objective.startswith("multi") else {}
            name = objective.replace(":", "-") + ".json"
            yield fit(name, getattr(samples, target), {"objective": objective} | classes)
    yield fit("pruned.json", samples.value, {"tree_method": "exact", "gamma": 60, "max_depth": 5})
    yield fit("leaves-only.json", samples.value, {"gamma": 1e9})
    yield fit("lossguide.json", samples.value, {"grow_policy": "lossguide", "max_leaves": 6})
    yield fit("parallel.json", samples.value, {"num_parallel_tree": 3, "subsample": 0.6})
    yield fit("all-trees.json", samples.value, {}, stops_early=True, all_trees=True)
    if RELEASE >= (1, 6):
        yield fit("one-hot.json", samples.value, {"max_cat_to_onehot": 99}, categories="codes")
        yield fit("two-values.json", samples.two_values, {})
        yield fit("two-labels.json", samples.two_labels, {"objective": "binary:logistic"})
    if RELEASE >= (2, 0):
        yield fit("vector-values.json", samples.two_values, VECTOR)
        yield fit("vector-six.ubj", samples.six, MULTICLASS | VECTOR | {"num_class": 6})
    if RELEASE >= (3, 1):
        yield fit("names.json", samples.value, {}, categories="names")
        yield fit("names.ubj", samples.value, {}, categories="names")
    yield from _wrapped(samples, folder)
    yield from core_cases(samples, folder)


def core_cases(samples: Samples, folder: Path) -> Iterator[Case]:
    """What has been spelled differently from one release to another."""
    fit = Fitter(samples, folder, f"xgboost-{RELEASE[0]}.{RELEASE[1]}")
    yield fit("dart.json", samples.binary, DART | {"objective": "binary:logistic"})
    forest = {"num_parallel_tree": 2, "subsample": 0.7, "max_depth": 1}
    yield fit("early.json", samples.three, MULTICLASS | forest, stops_early=True)
    if RELEASE >= (1, 6):
        yield fit("codes.json", samples.value, {}, categories="codes")
        yield fit("codes.ubj", samples.value, DART, categories="codes")
    if RELEASE >= (2, 0):
        yield fit("vector.json", samples.three, MULTICLASS | VECTOR)
        quantiles = {"objective": "reg:quantileerror", "quantile_alpha": [0.45, 0.5, 0.55]}
        yield fit("quantiles.json", samples.value, quantiles | {"eta": 1, "subsample": 0.3})
        tiny = {"objective": "binary:logistic", "base_score": 1e-7, "min_child_weight": 0}
        yield fit("tiny-base.json", samples.binary, tiny)
        yield from _from_frames(samples, f"{folder}/{fit.prefix}")


def _from_frames(samples: Samples, prefix: str) -> Iterator[Case]:
    """Models of data frames, whose files may lack their categories' names or have them damaged."""
    numbers: Names = {3: [1, 2, 3, 4]}
    towns: Names = {3: ["Bern", "Genève", "Zug", "Zürich"]}
    for name, names in [("sliced", numbers), ("towns", towns)]:

        def matrix(x: Array, y: Array | None = None, names: Names = names) -> xgb.DMatrix:
            table = frame(x, names).rename(columns={"wide": "dom\\user", "gaps": "dom\\u1234"})
            return xgb.DMatrix(table, y, enable_categorical=True)

        parameters = {"max_depth": samples.size.depth, "nthread": 1}
        booster = xgb.train(parameters, matrix(samples.x, samples.value), samples.size.rounds + 1)
        booster = booster[: samples.size.rounds] if name == "sliced" else booster
        path = Path(f"{prefix}-{name}.json")
        booster.save_model(path)
        case = _describe(booster, path, names, all_trees=False, matrix=matrix)
        case.x = samples.x
        if RELEASE < (3, 4):
            case.options = [("categories", "few=" + ",".join(map(str, names[3])))]
        yield case


def _wrapped(samples: Samples, folder: Path) -> Iterator[Case]:
    """The scikit-learn wrappers, which do more than their boosters."""

    def fit(name: str, model: Any, y: Array, convert: Convert = np.asarray, **kind: Any) -> Case:
        x = kind.get("x", samples.x)
        size = {"n_estimators": samples.size.rounds, "max_depth": samples.size.depth}
        model.set_params(n_jobs=1, **size).fit(convert(x), y)
        path = folder / f"xgboost-{name}.json"
        model.save_model(path)
        case = _describe(model.get_booster(), path, kind.get("names", {}), all_trees=False)
        case.x, case.contributions, case.classes = x, None, None
        case.raw = lambda rows: model.predict(convert(rows), output_margin=True)
        case.linked = lambda rows: model.predict(convert(rows))
        if isinstance(model, xgb.XGBClassifier):
            case.classes = case.linked
            case.linked = lambda rows: model.predict_proba(convert(rows))[:, 1]
        if "missing" in kind:
            case.options = [("missing_value", str(kind["missing"]))]
        return case

    for objective in ("binary:logistic", "binary:hinge"):
        name = "regressor-" + objective.partition(":")[2]
        yield fit(name, xgb.XGBRegressor(objective=objective), samples.binary)
    for objective in ("reg:logistic", "binary:logitraw"):
        name = "classifier-" + objective.partition(":")[2]
        yield fit(name, xgb.XGBClassifier(objective=objective), samples.binary)
    y, filled = samples.value, np.nan_to_num(samples.x)
    yield fit("sparse", xgb.XGBRegressor(), y, csr_matrix, x=filled, missing=0)
    yield fit("missing-zero", xgb.XGBRegressor(missing=0), y, x=filled, missing=0)
    marked = np.nan_to_num(samples.x, nan=-999)
    yield fit("missing-999", xgb.XGBRegressor(missing=-999), y, x=marked, missing=-999)
    model = xgb.XGBRegressor(missing=0, enable_categorical=True)
    yield fit("missing-zero-names", model, y, lambda x: frame(x, NAMES), names=NAMES, missing=0)


class Fitter:
    """Trains and saves models."""

    def __init__(self, samples: Samples, folder: Path, prefix: str):
        self.samples, self.folder, self.prefix = samples, folder, prefix

    def __call__(
        self,
        name: str,
        y: Array,
        parameters: dict[str, Any],
        *,
        categories: str = "",
        stops_early: bool = False,
        all_trees: bool = False,
    ) -> Case:
        samples, size = self.samples, self.samples.size
        defaults: dict[str, Any] = {"tree_method": "hist", "max_depth": size.depth}
        parameters = defaults | parameters | {"seed": samples.seed, "nthread": 1, "verbosity": 0}
        names = NAMES if categories == "names" else {}
        types = ["c" if column in CATEGORICAL else "q" for column in range(5)]
        data = _matrix(samples.x, names, types if categories == "codes" else None, label=y)
        if parameters.get("objective", "").startswith("rank"):
            data.set_group(samples.groups)
        if parameters.get("objective") == "survival:aft":
            data.set_info(label_lower_bound=y, label_upper_bound=y)
        options = _stopping_after(size.rounds, data) if stops_early else {}
        booster = xgb.train(parameters, data, size.rounds + 2 * stops_early, **options)
        # Before 1.6, a booster forgets this when it is copied, and miscounts its rounds.
        booster.set_param("num_parallel_tree", parameters.get("num_parallel_tree", 1))

        path = self.folder / f"{self.prefix}-{name}"
        booster.save_model(str(path))
        case = _describe(booster, path, names, all_trees=all_trees)
        case.x = samples.x
        return case


def _stopping_after(rounds: int, data: xgb.DMatrix) -> dict[str, Any]:
    """Options under which round `rounds` is the best, and two worse ones follow."""
    errors = iter(abs(done + 1 - rounds) for done in range(rounds + 2))
    metric = "custom_metric" if RELEASE >= (1, 6) else "feval"
    return {
        metric: lambda *_: ("scripted", next(errors)),
        "evals": [(data, "training")],
        "early_stopping_rounds": 2,
        "verbose_eval": False,
    }


def _matrix(x: Array, names: Names, types: list[str] | None, label: Any = None) -> xgb.DMatrix:
    if names:
        return xgb.DMatrix(frame(x, names, reverse=label is None), label, enable_categorical=True)
    if types and "c" in types:
        return xgb.DMatrix(x, label, feature_types=types, enable_categorical=True)
    return xgb.DMatrix(x, label)


def load(path: Path) -> Case:
    return _describe(xgb.Booster({"nthread": 1}, model_file=str(path)), path, {}, all_trees=False)


def _describe(
    booster: xgb.Booster,
    path: Path,
    names: Names,
    *,
    all_trees: bool,
    matrix: Convert | None = None,
) -> Case:
    learner = _document(booster)["learner"]
    objective = learner["objective"]["name"]
    trees = learner["gradient_booster"].get("gbtree", learner["gradient_booster"])["model"]["trees"]
    best = None if all_trees else booster.attr("best_iteration")
    options = {"iteration_range": (0, int(best) + 1 if best else 0), "validate_features": False}

    def predict(x: Array, **kind: bool) -> Array:
        data = matrix(x) if matrix else _matrix(x, names, learner.get("feature_types"))
        return np.asarray(booster.predict(data, **options, **kind))

    case = Case(
        path,
        thresholds=[],
        input_type=np.float32,
        n_features=int(learner["learner_model_param"]["num_feature"]),
        raw=lambda x: predict(x, output_margin=True),
        linked=predict,
        names=names,
    )
    if all_trees:
        case.options = [("all_trees", "true")]
    for tree in trees:
        _note_splits(tree, case)
    if all(int(tree["tree_param"]["size_leaf_vector"]) <= 1 for tree in trees):
        case.contributions = lambda x: predict(x, pred_contribs=True)
    # These are the rules of XGBClassifier.
    if objective in ("binary:logistic", "binary:hinge"):
        case.classes = lambda x: (predict(x) > 0.5).astype(int)
    elif objective == "multi:softprob":
        case.classes = lambda x: predict(x).argmax(axis=1)
    elif objective == "multi:softmax":
        case.classes = lambda x: predict(x).astype(int)
        case.linked = lambda x: np.empty((len(x), 0))
    return case


def _document(booster: xgb.Booster) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        booster.save_model(f"{folder}/model.json")
        # XGBoost does not escape a backslash before a u.
        text = Path(folder, "model.json").read_text(encoding="utf-8")
        return json.loads(text.replace("\\u", "\\\\u"))


def _note_splits(tree: Any, case: Case) -> None:
    for node, feature in enumerate(tree["split_indices"]):
        if tree["left_children"][node] == -1:
            continue
        if "split_type" in tree and tree["split_type"][node]:
            case.codes.setdefault(feature, []).extend(tree["categories"])
        else:
            case.thresholds.append((feature, tree["split_conditions"][node]))
