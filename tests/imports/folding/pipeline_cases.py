"""Pipelines and wrappers: a fixed list that reaches each kind of step, and seeded random ones."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import customers
import numpy as np
from catboost import CatBoostClassifier, CatBoostRegressor
from customers import NUMBERS
from estimators import exported
from lightgbm import LGBMClassifier, LGBMRegressor
from record import Case
from scipy.sparse import csr_matrix
from sklearn import ensemble, tree
from sklearn import preprocessing as pre
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor, make_column_selector
from sklearn.feature_selection import VarianceThreshold
from sklearn.frozen import FrozenEstimator
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.model_selection import (
    FixedThresholdClassifier,
    GridSearchCV,
    TunedThresholdClassifierCV,
)
from sklearn.multioutput import MultiOutputClassifier, MultiOutputRegressor
from sklearn.pipeline import make_pipeline, make_union
from xgboost import XGBClassifier, XGBRegressor

LABELS = np.array(["stays", "leaves", "pauses"])


def columns(*branches: tuple[Any, Any], **options: Any) -> ColumnTransformer:
    return ColumnTransformer([(f"part{at}", *own) for at, own in enumerate(branches)], **options)


class Maker:
    def __init__(self, folder: Path, rng: np.random.Generator, *, large: bool):
        self.folder, self.rng = folder, rng
        self.rows, self.rounds, self.depth = (500, 8, 5) if large else (200, 2, 3)

    def pick(self, *choices: Any) -> Any:
        return choices[self.rng.integers(len(choices))]

    def last(self, family: str, classes: int = 0, **options: Any) -> Any:
        size = {"max_depth": self.depth, "random_state": 0} | options
        many = {"n_estimators": self.rounds} | size
        task = "Classifier" if classes else "Regressor"
        if family == "XGB":
            return (XGBClassifier if classes else XGBRegressor)(n_jobs=1, **many)
        if family == "LGBM":
            plain = {"n_jobs": 1, "verbose": -1, "min_child_samples": 5, "min_data_per_group": 5}
            return (LGBMClassifier if classes else LGBMRegressor)(**plain, **many)
        if family == "CatBoost":
            quiet = {"thread_count": 1, "verbose": 0, "allow_writing_files": False}
            return (CatBoostClassifier if classes else CatBoostRegressor)(**quiet, **many)
        if family == "DecisionTree":
            return getattr(tree, family + task)(**size | {"max_depth": self.depth + 2})
        if family == "HistGradientBoosting":
            return getattr(ensemble, family + task)(max_iter=self.rounds, **size)
        return getattr(ensemble, family + task)(**many)

    def case(
        self,
        name: str,
        estimator: Any,
        names: list[str],
        target: Any = 0,
        floats: type = np.float64,
        **options: Any,
    ) -> Case:
        """`target` is a number of classes, or a function of the signal."""
        x = customers.table(self.rng, options.pop("rows", self.rows), floats)[names]
        x = x.astype(dict.fromkeys(options.pop("categorical", []), "category"))
        y = customers.signal(self.rng, x)
        if callable(target):
            y = target(y)
        elif target:
            y = customers.classes(y, target)
            y = y if "XGB" in repr(estimator) else LABELS[y]
        estimator.fit(options["given"](x) if "given" in options else x, y)
        return exported(
            self.folder / f"{name}.json",
            options.pop("then", lambda it, *_: it)(estimator, x, y),
            x,
            **options,
        )

    def steps(self) -> Iterator[Case]:
        scaled = make_pipeline(
            SimpleImputer(strategy="median", add_indicator=True), pre.StandardScaler()
        )
        one_hot = pre.OneHotEncoder(handle_unknown="ignore")
        usual = columns(
            (scaled, make_column_selector(dtype_include=float)), (one_hot, ["town", "grade"])
        )
        names = [*NUMBERS, "town", "grade", "zone"]
        yield self.case("usual", make_pipeline(usual, self.last("RandomForest", 2)), names, 2)
        yield self.case("float32", make_pipeline(usual, self.last("XGB")), names, floats=np.float32)

        sparse = columns(
            (scaled, ["age"]), (one_hot, ["town"]), remainder="passthrough", sparse_threshold=1
        )
        yield self.case("sparse", make_pipeline(sparse, self.last("XGB")), ["age", "spent", "town"])

        filled = make_pipeline(SimpleImputer(missing_values="?", strategy="most_frequent"), one_hot)
        rare = pre.OneHotEncoder(
            drop="first", max_categories=4, handle_unknown="infrequent_if_exist"
        )
        sentinel = make_pipeline(SimpleImputer(missing_values=-999), pre.MinMaxScaler(clip=True))
        parts = columns(
            (filled, ["channel"]), (rare, ["town", "plan", "member"]), (sentinel, ["reading"])
        )
        names = ["channel", "town", "plan", "member", "reading"]
        yield self.case("marks", make_pipeline(parts, self.last("DecisionTree", 3)), names, 3)

        ordinal = pre.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
        bins = pre.KBinsDiscretizer(4, encode="onehot-dense")
        parts = columns(
            (ordinal, ["town", "zone"]), (pre.TargetEncoder(), ["product"]), (bins, ["income"])
        )
        names = ["town", "zone", "product", "income"]
        yield self.case(
            "encoders", make_pipeline(parts, self.last("LGBM", max_depth=5)), names, rows=700
        )

        parts = columns((pre.OrdinalEncoder(), ["town"]), (pre.RobustScaler(), ["age"]))
        native = self.last("HistGradientBoosting", categorical_features=[0])
        yield self.case("native", make_pipeline(parts, native), ["town", "age"])

        both = make_union(pre.MaxAbsScaler(), MissingIndicator(features="all"))
        whole = make_pipeline(both, VarianceThreshold(), self.last("ExtraTrees"))
        yield self.case("array", whole, NUMBERS, given=np.array)

        words = SimpleImputer(strategy="constant", fill_value="none")
        whole = make_pipeline(words, pre.TargetEncoder(), self.last("DecisionTree"))
        yield self.case("none-in-frames", whole.set_output(transform="pandas"), ["plan", "town"])

    def boosters(self) -> Iterator[Case]:
        names, categorical = ["reading", "town", "zone"], {"categorical": ["town", "zone"]}
        booster = self.last("XGB", 2, missing=-999, enable_categorical=True)
        yield self.case("xgboost-object", booster, names, 2, **categorical)
        sparse = self.last("XGB")
        yield self.case(
            "xgboost-sparse", sparse, ["spent", "age"], given=lambda x: csr_matrix(x.to_numpy())
        )
        yield self.case("lightgbm-object", self.last("LGBM", 3), names, 3, **categorical)
        parts = columns((pre.StandardScaler(), ["reading"]), remainder="passthrough")
        whole = make_pipeline(parts, self.last("LGBM", 2)).set_output(transform="pandas")
        yield self.case("frames", whole, names, 2, **categorical)

        names = ["town", "channel", "age"]
        booster = self.last("CatBoost", 2, cat_features=[0, 1])
        yield self.case("catboost-object", booster, ["product", "channel", "age"], 2)
        parts = columns(
            (SimpleImputer(strategy="constant", fill_value="none"), ["town"]),
            ("passthrough", ["channel"]),
            (make_pipeline(SimpleImputer(), pre.StandardScaler()), ["age"]),
        )
        booster = self.last("CatBoost", cat_features=[0, 1], n_estimators=4 * self.rounds)
        yield self.case("catboost-pipeline", make_pipeline(parts, booster), names)

    def wrappers(self) -> Iterator[Case]:
        def scaled(family: str, classes: int = 0) -> Any:
            return make_pipeline(SimpleImputer(), pre.StandardScaler(), self.last(family, classes))

        def wrapped(name: str, estimator: Any, target: Any = 0, **options: Any) -> Case:
            return self.case(name, estimator, ["age", "income"], target, **options)

        search = GridSearchCV(
            scaled("DecisionTree"), {"simpleimputer__strategy": ["mean", "median"]}, cv=2
        )
        yield wrapped("search", search)
        forest, boosted = scaled("RandomForest", 2), scaled("GradientBoosting", 2)
        yield wrapped(
            "threshold-forest",
            FixedThresholdClassifier(forest, threshold=0.6, pos_label="leaves"),
            2,
        )
        yield wrapped(
            "threshold-xgboost",
            FixedThresholdClassifier(self.last("XGB", 2), threshold=0.4, pos_label=0),
            2,
        )
        on_score = {
            "threshold": 0.05,
            "response_method": "decision_function",
            "pos_label": "leaves",
        }
        yield wrapped("threshold-score", FixedThresholdClassifier(boosted, **on_score), 2)
        yield wrapped("threshold-tuned", TunedThresholdClassifierCV(boosted, cv=2), 2)

        for method, inner, classes in [
            ("sigmoid", forest, 2),
            ("sigmoid", self.last("XGB", 3), 3),
            ("isotonic", boosted, 2),
            ("isotonic", scaled("RandomForest", 3), 3),
            ("temperature", forest, 2),
            ("temperature", self.last("LGBM", 3), 3),
        ]:
            calibrated = CalibratedClassifierCV(inner, method=method, cv=2)
            yield wrapped(f"calibrated-{method}-{classes}", calibrated, classes)

        def decided(fitted: Any, x: Any, y: Any) -> Any:
            calibrated = CalibratedClassifierCV(FrozenEstimator(fitted), method="isotonic")
            return FixedThresholdClassifier(calibrated, threshold=0.3).fit(x, y)

        yield wrapped("calibrated-threshold", self.last("HistGradientBoosting", 2), 2, then=decided)

        def positive(y: Any) -> Any:
            return np.exp(y / 2)

        for func, inverse in [(np.log, np.exp), (np.log1p, np.expm1)]:
            logged = TransformedTargetRegressor(
                scaled("RandomForest"), func=func, inverse_func=inverse
            )
            yield wrapped(f"target-{func.__name__}", logged, positive)
        standard = TransformedTargetRegressor(self.last("LGBM"), transformer=pre.StandardScaler())
        yield wrapped("target-scaled", standard)
        yield wrapped(
            "outputs", MultiOutputRegressor(scaled("RandomForest")), lambda y: np.c_[y, y * y]
        )
        yield wrapped(
            "labels", MultiOutputClassifier(self.last("LGBM", 2)), lambda y: np.c_[y > 0, y > 1] * 1
        )

        size = {"n_estimators": 2 * self.rounds, "max_samples": 16, "random_state": 0}
        yield wrapped("isolation", ensemble.IsolationForest(**size))
        some = ensemble.IsolationForest(contamination=0.2, max_features=1, **size)
        yield wrapped(
            "isolation-pipeline", make_pipeline(SimpleImputer(), pre.RobustScaler(), some)
        )

    def _for_numbers(self, *, has_sentinel: bool = False) -> Any:
        mark = -999 if has_sentinel else np.nan
        imputer = SimpleImputer(
            missing_values=mark,
            strategy=self.pick("mean", "median", "most_frequent", "constant"),
            fill_value=self.pick(0.0, -1.5),
            add_indicator=self.pick(True, False),
        )
        scalers = [
            pre.StandardScaler(
                with_mean=self.pick(True, False), with_std=self.pick(True, True, False)
            ),
            pre.MinMaxScaler(self.pick((0, 1), (-0.3, 0.7)), clip=self.pick(True, False)),
            pre.MaxAbsScaler(),
            pre.RobustScaler(with_centering=self.pick(True, False)),
            "passthrough",
        ]
        encode = self.pick("ordinal", "onehot", "onehot-dense")
        bins = pre.KBinsDiscretizer(5, encode=encode, strategy=self.pick("quantile", "uniform"))
        scaler = self.pick(*scalers)
        return self.pick(
            scaler,
            make_pipeline(imputer, scaler),
            make_pipeline(imputer, scaler),
            make_pipeline(scaler, imputer),
            make_pipeline(imputer, scaler, bins),
            make_pipeline(imputer, scaler, self.pick(*scalers)),
            make_pipeline(imputer, pre.StandardScaler(), pre.Binarizer(threshold=0.1)),
        )

    def _for_categories(self, *, are_words: bool) -> Any:
        rare = self.pick({}, {"min_frequency": 0.12}, {"max_categories": 3})
        one_hot = pre.OneHotEncoder(
            handle_unknown=self.pick("ignore", "infrequent_if_exist", "warn"),
            drop=self.pick(None, "first", "if_binary"),
            sparse_output=self.pick(True, False),
            dtype=self.pick(np.float64, np.float32, np.int8),
            **rare,
        )
        ordinal = pre.OrdinalEncoder(
            handle_unknown="use_encoded_value",
            unknown_value=self.pick(-1, np.nan, 200),
            encoded_missing_value=self.pick(-2, np.nan),
            **rare,
        )
        encoder = self.pick(
            one_hot,
            one_hot,
            ordinal,
            pre.TargetEncoder(),
            make_pipeline(ordinal, pre.StandardScaler()),
            make_pipeline(ordinal, one_hot),
        )
        fill = "none" if are_words else self.pick(0, -1)
        imputer = SimpleImputer(
            strategy=self.pick("most_frequent", "constant"),
            fill_value=fill,
            add_indicator=self.pick(False, False, True),
        )
        return self.pick(encoder, make_pipeline(imputer, encoder))

    def _random_pipeline(self, classes: int) -> Any:
        groups = [
            (self._for_numbers(), self.pick(["age", "income"], ["age", "income", "grade"])),
            (self._for_numbers(), self.pick(["spent"], ["spent", "age"], ["spent", "member"])),
            (self._for_numbers(has_sentinel=True), ["reading"]),
            (self._for_categories(are_words=True), self.pick(["town"], ["town", "plan"])),
            (self._for_categories(are_words=True), self.pick(["product"], ["channel", "town"])),
            (
                self._for_categories(are_words=False),
                self.pick(["grade", "zone"], ["member", "grade"]),
            ),
        ]
        parts = columns(
            *(groups[at] for at in self.rng.permutation(len(groups))[: self.pick(3, 4, 6)]),
            sparse_threshold=self.pick(0, 0.3, 1),
            transformer_weights=self.pick(None, None, {"part0": -0.3}),
        )
        after = self.pick([], [], [pre.StandardScaler(with_mean=False)], [pre.MaxAbsScaler()])
        family = self.pick(
            "XGB",
            "XGB",
            "LGBM",
            "HistGradientBoosting",
            "GradientBoosting",
            "RandomForest",
            "ExtraTrees",
            "DecisionTree",
        )
        if family not in ("XGB", "LGBM", "HistGradientBoosting"):
            # An unseen category may become NaN, which these refuse always or in a sparse matrix.
            after += [SimpleImputer()] * (
                family == "GradientBoosting" or parts.sparse_threshold > 0
            )
        options = {"zero_as_missing": self.pick(True, False)} if family == "LGBM" else {}
        whole = make_pipeline(parts, *after, self.last(family, classes, **options))
        return whole.set_output(transform=self.pick("default", "default", "default", "pandas"))

    def random(self, count: int) -> Iterator[Case]:
        """Draws again wherever scikit-learn refuses to fit, as for gaps that reach a step."""
        names, made = list(customers.table(self.rng, 2)), 0
        for _ in range(20 * count):
            classes, floats = self.pick(0, 0, 2, 3), self.pick(np.float64, np.float32)
            pipeline, x = (
                self._random_pipeline(classes),
                customers.table(self.rng, self.rows, floats),
            )
            y = customers.signal(self.rng, x[names])
            try:
                pipeline.fit(x, customers.classes(y, classes) if classes else y).predict(x)
            except (TypeError, ValueError):
                continue
            yield exported(self.folder / f"random-{made}.json", pipeline, x)
            if (made := made + 1) == count:
                return
        assert count == 0, "too few pipelines could be fitted"
