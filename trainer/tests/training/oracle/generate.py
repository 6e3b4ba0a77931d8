"""Writes expected.json: a small table, and what scikit-learn fits to it under many options."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import sklearn
from sklearn import metrics
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

ROWS = 120
FEATURES = ["a", "b", "c", "d"]

# Targets, whether rows have weights, whether column c has gaps, and scikit-learn's options.
CASES: list[tuple[list[str], bool, bool, dict[str, Any]]] = [
    (["value"], False, False, {}),
    (["value"], True, True, {"max_depth": 4}),
    (["value"], False, True, {"min_samples_leaf": 7}),
    (["value"], False, False, {"min_samples_leaf": 0.07, "min_samples_split": 0.21}),
    (["value"], True, False, {"min_samples_split": 25}),
    (["value"], True, False, {"max_leaf_nodes": 11}),
    (["value"], True, False, {"min_impurity_decrease": 0.05}),
    (["value"], False, False, {"ccp_alpha": 0.04}),
    (["value"], False, False, {"monotonic_cst": [1, -1, 0, 0], "min_samples_leaf": 4}),
    (["value"], True, False, {"criterion": "absolute_error", "max_depth": 3}),
    (["value"], True, False, {"criterion": "absolute_error", "monotonic_cst": [1, 1, 0, 0], "max_depth": 3}),
    (["value"], False, False, {"criterion": "absolute_error", "max_depth": 2}),
    (["count"], True, True, {"criterion": "poisson", "min_samples_leaf": 5}),
    (["count"], True, False, {"criterion": "poisson", "monotonic_cst": [0, -1, 0, 0], "max_depth": 2}),
    (["value", "count"], True, True, {"max_depth": 4}),
    (["value", "count"], True, False, {"criterion": "absolute_error", "max_depth": 3}),
    (["count", "rate"], False, False, {"criterion": "poisson", "max_depth": 3}),
    (["two"], True, True, {"min_samples_leaf": 6}),
    (["two"], True, False, {"monotonic_cst": [1, -1, 0, 0], "max_depth": 3}),
    (["two"], True, False, {"criterion": "entropy", "monotonic_cst": [1, -1, 0, 0], "max_depth": 3}),
    (["two"], False, False, {"class_weight": "balanced", "max_depth": 2}),
    (["five"], False, False, {"max_depth": 2}),
    (["five"], False, False, {"criterion": "entropy", "max_depth": 3}),
    (["five"], True, True, {"criterion": "entropy", "min_samples_leaf": 6}),
    (["five"], True, False, {"class_weight": "balanced", "max_leaf_nodes": 9}),
    (["five"], True, False, {"min_impurity_decrease": 0.02}),
    (["two", "five"], True, True, {"max_depth": 3}),
    (["two", "five"], True, False, {"criterion": "entropy", "class_weight": "balanced", "max_depth": 3}),
]  # fmt: skip


def make_columns() -> dict[str, np.ndarray]:
    """Features are exact as f32, to which scikit-learn rounds them."""
    random = np.random.default_rng(7)
    a, b, c = (random.permutation(ROWS) / 32 for _ in range(3))
    d = random.integers(0, 5, ROWS).astype(float)
    value = 2 * a + np.sin(2 * b) + (c > 2) * d + random.normal(0, 1, ROWS)
    return {
        "a": a,
        "b": b,
        "c": c,
        "d": d,
        "gaps": random.random(ROWS) < 0.2,
        "weight": random.uniform(0.2, 3, ROWS).round(4),
        "value": value.round(6),
        "count": random.poisson(np.exp(0.5 * a - 0.3 * b)),
        "rate": random.gamma(1 + c).round(6),
        "two": (value + random.normal(0, 2, ROWS) > 6).astype(int),
        "five": np.digitize(value + b + random.normal(0, 1, ROWS), [4, 6, 8, 9]),
    }


def rounded(numbers: Any) -> list[float]:
    return [float(f"{number:.11g}") for number in np.ravel(numbers)]


def expect(columns: dict[str, np.ndarray], case: Any, seed: int) -> dict[str, Any]:
    targets, weighted, gaps, options = case
    x = np.column_stack([columns[name] for name in FEATURES])
    x[columns["gaps"] & gaps, 2] = np.nan
    y = np.column_stack([columns[name] for name in targets]).squeeze()
    weight = columns["weight"] if weighted else None
    classifies = targets[0] in ("two", "five")
    kind = DecisionTreeClassifier if classifies else DecisionTreeRegressor
    tree = kind(random_state=seed, **options).fit(x, y, sample_weight=weight)

    outputs = tree.predict_proba(x) if classifies else tree.predict(x)
    outputs = np.column_stack(outputs) if isinstance(outputs, list) else outputs.reshape(ROWS, -1)
    # Leaves are numbered by their first row, which mirror-image splits leave unchanged.
    leaves = list(tree.apply(x))
    firsts = sorted({leaves.index(leaf) for leaf in leaves})
    expected: dict[str, Any] = {
        "leaf_of_row": [firsts.index(leaves.index(leaf)) for leaf in leaves],
        "leaf_values": [rounded(outputs[row]) for row in firsts],
    }
    if "ccp_alpha" not in options:
        path = tree.cost_complexity_pruning_path(x, y, sample_weight=weight)
        expected |= {"alphas": rounded(path.ccp_alphas), "impurities": rounded(path.impurities)}
    if len(targets) == 1:
        expected["scores"] = rounded(scores(y, tree.predict(x), outputs, weight, classifies))
    return expected


def scores(y: Any, predicted: Any, outputs: Any, weight: Any, classifies: bool) -> list[float]:
    if not classifies:
        kinds = [metrics.root_mean_squared_error, metrics.mean_absolute_error, metrics.r2_score]
        return [kind(y, predicted, sample_weight=weight) for kind in kinds]
    first = {"sample_weight": weight, "labels": [0], "average": "macro"}
    return [
        metrics.accuracy_score(y, predicted, sample_weight=weight),
        metrics.log_loss(y, outputs, sample_weight=weight),
        metrics.precision_score(y, predicted, **first),
        metrics.recall_score(y, predicted, **first),
        metrics.confusion_matrix(y, predicted, sample_weight=weight)[1, 0],
    ]


def as_parameters(options: dict[str, Any]) -> dict[str, Any]:
    """The options as a Treeforge model records them."""
    options = dict(options)
    signs = zip(FEATURES, options.pop("monotonic_cst", []), strict=False)
    monotonic = {name: sign for name, sign in signs if sign}
    return {"prune": options.pop("ccp_alpha", "none"), "monotonic": monotonic, **options}


def main() -> None:
    columns, lines = make_columns(), []
    for case in CASES:
        expected = expect(columns, case, seed=0)
        for seed in range(1, 8):
            if expect(columns, case, seed)["leaf_of_row"] != expected["leaf_of_row"]:
                raise SystemExit(f"{case} hangs on a tie")
        targets, weighted, gaps, options = case
        inputs = {"targets": targets, "weighted": weighted, "gaps": gaps}
        lines.append({"parameters": as_parameters(options), **inputs, **expected})
    table = {name: column.astype(float).tolist() for name, column in columns.items()}
    lines.insert(0, {"scikit-learn": sklearn.__version__, **table})
    text = ",\n".join(json.dumps(line, separators=(",", ":")) for line in lines)
    Path(__file__).with_name("expected.json").write_text(f"[\n{text}\n]\n")


if __name__ == "__main__":
    main()
