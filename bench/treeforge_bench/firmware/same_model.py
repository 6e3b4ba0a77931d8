"""The flash and cycles that each tool needs for the same scikit-learn model."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import treeforge
from sklearn.base import is_classifier
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from treeforge_bench.common import cache_dir, geometric_mean, print_table, verdict
from treeforge_bench.firmware.devices import AVR
from treeforge_bench.firmware.forms import Form, emlearns, ours, votes
from treeforge_bench.firmware.tables import load

TIMED_ROWS = 200
#: What the harness and the stack leave of an ATmega1284P's RAM.
FREE_RAM = 15_000
CASES = [
    ("penguins", "tree", DecisionTreeClassifier()),
    ("titanic", "tree, depth 8", DecisionTreeClassifier(max_depth=8)),
    ("adult", "tree, depth 10", DecisionTreeClassifier(max_depth=10)),
    ("letter", "tree", DecisionTreeClassifier()),
    ("letter", "10 trees, depth 8", RandomForestClassifier(10, max_depth=8)),
    ("adult", "20 trees, depth 6", RandomForestClassifier(20, max_depth=6)),
    ("winequality-white", "5 trees, depth 9", RandomForestClassifier(5, max_depth=9)),
    ("abalone", "regression tree, depth 8", DecisionTreeRegressor(max_depth=8)),
    ("housing", "10 regression trees, depth 6", RandomForestRegressor(10, max_depth=6)),
]
FORMS = ["compact", "if-else", "inline", "loadable"]


@dataclass(frozen=True)
class Result:
    name: str
    nodes: int
    flash: dict[str, int]
    #: A form that does not fit the AVR's RAM has none.
    cycles: dict[str, float]

    def flash_ratio(self) -> float:
        return self.flash["compact"] / min(self.flash["inline"], self.flash["loadable"])

    def cycle_ratio(self) -> float:
        theirs = min(self.cycles.get(form, np.inf) for form in ["inline", "loadable"])
        return self.cycles["if-else"] / theirs


def avr_cycles(form: Form, rows: np.ndarray, expected: np.ndarray) -> float | None:
    model = form.build(AVR)
    if AVR.sizes(model)[1] > FREE_RAM:
        return None
    answers, cycles = AVR.predict(model, rows, form.answer)
    np.testing.assert_allclose(answers, expected, rtol=1e-5)
    return float(cycles.mean())


def measure(data: str, description: str, estimator: Any, assets: Path) -> Result:
    classifies = is_classifier(estimator)
    table = load(data, assets, classifies)
    estimator.set_params(random_state=0).fit(table.x, table.y)
    rows = np.random.default_rng(0).permutation(table.rows)[:TIMED_ROWS]
    expected = votes(estimator, rows) if classifies else estimator.predict(rows)

    model = cache_dir("firmware") / "same.json"
    treeforge.export(estimator, model)
    forms = {layout: ours(model, layout, classifies) for layout in FORMS[:2]}
    forms |= {method: emlearns(estimator, method) for method in FORMS[2:]}
    cycles = {name: avr_cycles(form, rows, expected) for name, form in forms.items()}
    return Result(
        f"{data}, {description}",
        sum(tree.tree_.node_count for tree in getattr(estimator, "estimators_", [estimator])),
        {name: form.flash() for name, form in forms.items()},
        {name: count for name, count in cycles.items() if count is not None},
    )


def report(assets: Path) -> None:
    results = [measure(*case, assets) for case in CASES]
    forms = ["Treeforge compact", "Treeforge if-else", "emlearn if-else", "emlearn table"]
    print_table(
        ["Model", "Nodes", *forms, "Compact ÷ emlearn's smaller"],
        [
            [r.name, f"{r.nodes:,}", *(f"{r.flash[f]:,}" for f in FORMS), f"{r.flash_ratio():.2f}"]
            for r in results
        ],
        "Linked flash on a Cortex-M0, in bytes",
    )
    mean = geometric_mean(result.flash_ratio() for result in results)
    print(f"Geometric mean {mean:.2f}; the target of at most 0.5 is {verdict(mean <= 0.5)}.\n")

    def cycles(result: Result) -> list[str]:
        return [f"{result.cycles[f]:,.0f}" if f in result.cycles else "no room" for f in FORMS]

    print_table(
        ["Model", *forms, "If-else ÷ emlearn's faster"],
        [[r.name, *cycles(r), f"{r.cycle_ratio():.2f}"] for r in results],
        "Mean cycles for one prediction on an AVR",
    )
    ratios = [result.cycle_ratio() for result in results]
    print(
        f"Geometric mean {geometric_mean(ratios):.2f}, and {max(ratios):.2f} at worst; "
        f"the target of no slower is {verdict(max(ratios) <= 1)}.\n"
    )
