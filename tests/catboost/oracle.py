"""Fit CatBoost models, and record what CatBoost predicts for them.

`NAME.answers` is JSON: the `rows` as text, and for each its `raw` scores, its `outputs`, its
`classes` and, for the first few, its `contributions`, in which each score's end with its expected
value. It holds for both `NAME.cbm` and `NAME.json`, whichever are there.

The fixtures are the output of `python tests/catboost/oracle.py tests/catboost/fixtures`.
"""

import argparse
import gzip
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from catboost import CatBoost, CatBoostClassifier, CatBoostRegressor, Pool, sum_models

# The hash takes another path at 1, 4, 9, 17, 33 and 65 bytes, and for each further 64.
LENGTHS = [1, 2, 3, 4, 8, 9, 16, 17, 32, 33, 64, 65, 128, 129, 200]
WORDS = [
    "",
    "NA",
    "Zürich",
    "a ",
    " a",
    'x,"y"',
    *(("abcdefghijklmnopq" * 12)[:n] for n in LENGTHS),
]
CATEGORICAL = ["word", "side", "digit", "town", "truth"]
RAW_LOSSES = [
    *["RMSE", "MAE", "MAPE", "Quantile:alpha=0.8", "LogLinQuantile", "Expectile:alpha=0.3"],
    *["Huber:delta=1", "LogCosh", "Lq:q=3", "Cox", "RMSPE"],
]
RANKING_LOSSES = [
    *["PairLogit", "PairLogitPairwise", "YetiRank", "YetiRankPairwise", "QueryRMSE"],
    *["QuerySoftMax", "StochasticFilter", "StochasticRank:metric=NDCG", "LambdaMart"],
    "GroupQuantile",
]
SEVERAL = [
    *["labels", "MultiCrossEntropy", "MultiRMSE", "MultiRMSEWithMissingValues", "SurvivalAft"],
    "two-divisions",
]
# With Lossguide, CatBoost's own contributions do not always add up to its prediction.
EXPLAINED = ["combinations", "one-hot", "depthwise", "named", "ctr-borders", "deep"]
Case = tuple[str, CatBoost]


class Oracle:
    def __init__(self, folder: Path, large: bool, seed: int) -> None:
        self.folder, self.large, self.rng = folder, large, np.random.default_rng(seed)
        rng, n = self.rng, 1200 if large else 400
        towns = rng.integers(150 if large else 70, size=n)
        words, digits = rng.integers(len(WORDS), size=n), rng.integers(-1, 5, size=n)
        self.x = pd.DataFrame(
            {
                "size": rng.normal(size=n),
                "word": [WORDS[word] for word in words],
                "age": np.where(rng.random(n) < 0.2, np.nan, rng.normal(size=n)),
                "side": rng.choice(["left", "Left"], n),
                "idle": 0.0,
                "digit": digits,
                "town": [f"town {town}" for town in towns],
                "truth": rng.random(n) < 0.5,
            }
        )
        x = self.x
        left = x["side"] == "left"
        self.y = np.asarray(
            (words % 3 == digits % 3) * 2.0
            + (words % 2) * (1 + left * (x["size"] > 0))
            + (towns % 2) * (1 + x["truth"])
            + x["size"] / 2
            + x["age"].fillna(2) / 2
            + left
        )
        self.grade = np.digitize(self.y, np.quantile(self.y, [0.3, 0.7]))

    def fit(self, kind: type[CatBoost], y: Any, x: Any = None, **options: Any) -> CatBoost:
        x = self.x if x is None else x
        extra = {key: options.pop(key) for key in ("group_id", "eval_set") if key in options}
        options = {
            "iterations": 12 if self.large else 4,
            "depth": 4 if self.large else 3,
            "learning_rate": 0.3,
            "cat_features": [name for name in CATEGORICAL if name in getattr(x, "columns", [])],
            "thread_count": 1,
            "verbose": 0,
            "allow_writing_files": False,
        } | options
        return (kind(options) if kind is CatBoost else kind(**options)).fit(x, y, **extra)

    def cases(self) -> Iterator[Case]:
        """One model for each thing that the files spell in a way of its own."""
        y, grade = self.y, self.grade
        labels, pair = np.array(["low", "mid", "high"])[grade], np.column_stack([y, grade])
        regressor, classifier = CatBoostRegressor, CatBoostClassifier
        # CatBoost combines nothing in a run of under 200 trees, unless it is told to.
        combining = {"max_ctr_complexity": 4, "model_size_reg": 0, "depth": 5}
        many = 150 if self.large else 6
        yield "combinations", self.fit(regressor, y, iterations=many, **combining)
        yield "named", self.fit(classifier, np.where(y > 3, "yes", "no"), **combining)
        yield "one-hot", self.fit(regressor, y, one_hot_max_size=255, nan_mode="Max")
        yield "depthwise", self.fit(classifier, labels, grow_policy="Depthwise")
        yield (
            "lossguide",
            self.fit(regressor, y, grow_policy="Lossguide", max_leaves=9, **combining),
        )
        yield "unseen-class", self.fit(classifier, grade * 2, classes_count=6)
        yield "one-vs-all", self.fit(classifier, grade + 0.5, loss_function="MultiClassOneVsAll")
        yield "labels", self.fit(classifier, (pair > 1) * 1, loss_function="MultiLogloss")
        yield "poisson", self.fit(regressor, grade, loss_function="Poisson")
        yield "uncertainty", self.fit(regressor, y, loss_function="RMSEWithUncertainty")
        yield "quantiles", self.fit(regressor, y, loss_function="MultiQuantile:alpha=0.1,0.9")
        for kind in ["Buckets", "BinarizedTargetMeanValue", "Counter"]:
            ctr = [kind + (":Prior=2" if kind == "Counter" else ":TargetBorderCount=3")]
            ctrs = {"simple_ctr": ctr, "combinations_ctr": ctr}
            yield f"ctr-{kind.lower()}", self.fit(regressor, y, **ctrs, **combining)
        model = self.fit(classifier, y > 3, self.x[["size", "age"]].to_numpy())
        model.set_probability_threshold(0.3)
        model.set_scale_and_bias(0.5, 0.1)
        yield "array", model
        if not self.large:
            return

        for loss in [*RAW_LOSSES, "Tweedie:variance_power=1.5"]:
            # CatBoost's default sampling can draw no row once a loss has nearly no gradient.
            model = self.fit(regressor, abs(y) + 1, loss_function=loss, bootstrap_type="No")
            yield loss.split(":")[0], model
        for loss in RANKING_LOSSES:
            groups = np.arange(len(y)) // 10
            yield (
                loss.split(":")[0],
                self.fit(CatBoost, grade / 2, loss_function=loss, group_id=groups),
            )
        for loss in ["MultiRMSE", "MultiRMSEWithMissingValues"]:
            yield loss, self.fit(regressor, pair, loss_function=loss)
        spans = np.column_stack([abs(y) + 1, abs(y) + 2])
        yield "SurvivalAft", self.fit(regressor, spans, loss_function="SurvivalAft")
        yield "CrossEntropy", self.fit(classifier, grade / 2, loss_function="CrossEntropy")
        chances = (pair > 1) * 0.8
        yield "MultiCrossEntropy", self.fit(classifier, chances, loss_function="MultiCrossEntropy")
        focal = "Focal:focal_alpha=0.4;focal_gamma=2"
        yield "Focal", self.fit(classifier, (y > 3) * 1, loss_function=focal)
        yield "border", self.fit(classifier, y, target_border=3)
        yield "reordered", self.fit(classifier, labels, class_names=["mid", "none", "low", "high"])
        yield "seven-classes", self.fit(classifier, np.clip(y, 0, 6).astype(int), **combining)
        yield "deep", self.fit(regressor, y, depth=10, iterations=3, border_count=1000)
        yield "ignored", self.fit(regressor, y, ignored_features=["size", "town"])
        yield "stumps", self.fit(regressor, y, depth=0)
        several = {"simple_ctr": ["Borders:TargetBorderCount=4:CtrBorderCount=255"]}
        yield "ctr-borders", self.fit(regressor, y, **several)
        two = ["Borders:TargetBorderCount=1", "Borders:TargetBorderCount=3"]
        yield "two-divisions", self.fit(regressor, y, simple_ctr=two)
        held_out = {"eval_set": (self.x[900:], y[900:]), "counter_calc_method": "Full"}
        yield (
            "held-out",
            self.fit(regressor, y[:900], self.x[:900], iterations=60, **held_out, **combining),
        )
        model = self.fit(regressor, y, **combining)
        model.set_scale_and_bias(1.7, 0.3)
        yield "sum", sum_models([model, self.fit(regressor, grade)])

    def probes(self, model: CatBoost) -> pd.DataFrame:
        """Training rows, and others with new combinations, odd inputs and inputs at borders."""
        rng, count = self.rng, 150 if self.large else 20
        names = model.feature_names_
        x = self.x[names if "size" in names else ["size", "age"]].astype(object)
        rows = x.sample(3 * count, replace=True, random_state=rng).reset_index(drop=True)
        borders = model.get_borders()
        for column, name in enumerate(x.columns):
            odd: list[Any] = ["unseen", 77, *x[name].sample(20, random_state=rng)]
            if name not in CATEGORICAL:
                near = np.array(borders.get(column, []), np.float32)
                with np.errstate(over="ignore"):
                    near = np.concatenate(
                        [near, *(np.nextafter(near, way) for way in (-1e38, 1e38))]
                    )
                odd = [*near.tolist(), *[np.nan, np.inf, -np.inf, 0.0] * (len(near) // 12 + 1)]
            for row in np.flatnonzero(rng.random(2 * count) < 0.3):
                rows.iat[count + row, column] = odd[rng.integers(len(odd))]
        return rows

    def record(self, name: str, model: CatBoost) -> None:
        for key in ["training", "output_options", "model_guid", "train_finish_time"]:
            if key in model.get_metadata():
                del model.get_metadata()[key]
        model.save_model(self.folder / f"{name}.cbm")
        # JSON loses the tables of all but one target.
        if name in ["combinations", "named", "depthwise"] or self.large and name not in SEVERAL:
            path = self.folder / f"{name}.json"
            pool = Pool(self.x, cat_features=CATEGORICAL) if name == "named" else None
            model.save_model(path, format="json", pool=pool)
            if not self.large:
                path.write_text(json.dumps(json.loads(path.read_text()), separators=(",", ":")))
        self.answer(name, model, self.probes(model), name in EXPLAINED)

    def answer(self, name: str, model: CatBoost, rows: pd.DataFrame, explains: bool) -> None:
        cells = rows.to_numpy()
        pool = Pool(cells, cat_features=model.get_cat_feature_indices())
        raw = model.predict(pool, prediction_type="RawFormulaVal").reshape(len(rows), -1)
        answers = {"rows": [[str(cell) for cell in row] for row in cells], "raw": raw.tolist()}
        if isinstance(model, CatBoostClassifier):
            outputs, classes = model.predict_proba(pool), model.predict(pool).reshape(len(rows), -1)
            # A class that training never saw has no score, and so no probability here.
            outputs = outputs[:, 1:] if raw.shape[1] == 1 else outputs[:, outputs[0] > 1e-300]
            answers |= {"classes": classes.astype(str).tolist(), "outputs": outputs.tolist()}
        elif isinstance(model, CatBoostRegressor):
            answers["outputs"] = model.predict(pool).reshape(len(rows), -1).tolist()
        answers["raw"] = raw[:, np.isfinite(raw[0])].tolist()
        if explains:
            few = pool.slice(list(range(5)))
            shap = model.get_feature_importance(few, type="ShapValues", thread_count=1)
            answers["contributions"] = shap.reshape(5, -1).tolist()
        text = json.dumps(answers, separators=(",", ":"), ensure_ascii=False)
        (self.folder / f"{name}.answers").write_text(text + "\n", encoding="utf-8")

    def add(self, path: Path) -> None:
        """A model from elsewhere. `NAME_test.json` beside `NAME_model.json` may give its rows."""
        contents = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        name, kind = path.name.split(".")[0], "cbm" if contents.startswith(b"CBM1") else "json"
        copy = self.folder / f"{name}.{kind}"
        copy.write_bytes(contents)
        model = CatBoost().load_model(copy, format=kind)
        if kind == "json":
            mend_digits(model, contents)
        categorical, borders = model.get_cat_feature_indices(), model.get_borders()
        samples = path.with_name(name.removesuffix("_model") + "_test.json")
        given = json.loads(samples.read_text())["samples"] if samples.exists() else []
        columns = {}
        for column in range(len(categorical) + len(borders)):
            if column in categorical:
                own = [sample["cats"][categorical.index(column)] for sample in given]
                values = [*own, *map(str, range(5))]
            else:
                own = [sample["floats"][sorted(borders).index(column)] for sample in given]
                own = [np.nan if x is None else x for x in own]
                values = [*own, *borders[column], np.nan]
            columns[column] = own + [values[at] for at in self.rng.integers(len(values), size=300)]
        self.answer(name, model, pd.DataFrame(columns, dtype=object), explains=True)


def mend_digits(model: CatBoost, contents: bytes) -> None:
    """CatBoost's JSON reader can miss a number by its last bit, so give it the file's own."""
    saved = json.loads(contents)

    def leaves(node: dict[str, Any]) -> Any:
        if "split" in node:
            return np.append(leaves(node["left"]), leaves(node["right"]))
        return np.ravel(node["leaf_values"] if "leaf_values" in node else node["value"])

    trees = saved.get("oblivious_trees") or saved["trees"]
    values = np.concatenate([leaves(tree) for tree in trees], dtype=float)
    assert np.allclose(values, model.get_leaf_values(), rtol=1e-14, atol=0)
    model.set_leaf_values(values)
    model.set_scale_and_bias(*saved["scale_and_bias"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the models and answers go")
    parser.add_argument("models", type=Path, nargs="*", help="files to take in place of fitting")
    parser.add_argument("--large", action="store_true", help="every loss, and larger models")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_intermixed_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    oracle = Oracle(args.folder, args.large, args.seed)
    for path in args.models:
        oracle.add(path)
    for name, model in () if args.models else oracle.cases():
        oracle.record(name, model)


main()
