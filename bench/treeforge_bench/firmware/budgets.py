"""The accuracy that each tool reaches on letter.csv within a budget."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from treeforge_bench.common import cache_dir, print_table, treeforge, verdict
from treeforge_bench.firmware.devices import CORTEX_M0
from treeforge_bench.firmware.forms import emlearns, ours
from treeforge_bench.firmware.same_model import split, votes

BUDGETS = [1024, 4096, 16384]
#: The search for the most leaves that fit builds each model this many times at most.
SIZING_STEPS = 5


@dataclass(frozen=True)
class Entrant:
    accuracy: float
    flash: int
    description: str


def estimators() -> Iterator[tuple[str, int, Any]]:
    """Each one's description, number of trees and unfitted estimator."""
    for criterion in ["gini", "entropy"]:
        yield f"1 tree, {criterion}", 1, DecisionTreeClassifier(criterion=criterion)
    for trees in [3, 5, 9]:
        yield f"{trees} trees, defaults", trees, RandomForestClassifier(trees)
        tuned = RandomForestClassifier(
            trees, criterion="entropy", bootstrap=False, max_features=0.4
        )
        yield f"{trees} trees, entropy, no bootstrap", trees, tuned


def best_of_emlearn(flash: int, data: tuple[np.ndarray, ...]) -> Entrant:
    """Chosen by the held-out rows themselves, in whichever form is smaller."""
    x, y, rows, truth = data
    entrants = []
    for description, trees, estimator in estimators():
        leaves = flash // 10 // trees
        for _ in range(SIZING_STEPS):
            estimator.set_params(max_leaf_nodes=max(leaves, 2), random_state=0).fit(x, y)
            size = min(emlearns(estimator, method).flash() for method in ["inline", "loadable"])
            if size <= flash:
                accuracy = np.mean(estimator.classes_[votes(estimator, rows)] == truth)
                entrants.append(Entrant(accuracy, size, f"{description}, {leaves * trees} leaves"))
            leaves, before = int(leaves * flash / size), leaves
            if size <= flash and (size > 0.99 * flash or leaves == before):
                break
    return max(entrants, key=lambda entrant: entrant.accuracy)


def best_of_ours(budget: int, data: tuple[np.ndarray, ...]) -> tuple[Entrant, int]:
    """Chosen by cross-validation, and scored on the emulator. Also gives the table bytes."""
    x, y, rows, truth = data
    table, model = (cache_dir("firmware") / f"letter.{kind}" for kind in ["csv", "json"])
    pd.DataFrame(x).add_prefix("x").assign(letter=y).to_csv(table, index=False)
    treeforge(
        "train", table, "--target", "letter", "--max-bytes", budget, "--input", "i16", "-o", model
    )
    form = ours(model, "compact", classifies=True)
    built = form.build(CORTEX_M0)
    answers, _ = CORTEX_M0.predict(built, rows, form.answer)
    classes = np.array(json.loads(model.read_text())["targets"][0]["classes"])
    facts = json.loads(treeforge("inspect", model, "--json"))
    trees = f"{facts['trees']} tree{'s' * (facts['trees'] > 1)}"
    accuracy = float(np.mean(classes[answers] == truth))
    entrant = Entrant(accuracy, form.flash(), f"{trees}, {facts['leaves']} leaves")
    return entrant, CORTEX_M0.table_bytes(CORTEX_M0.link_alone(built))


def report(assets: Path) -> None:
    data, lines, verdicts = split("letter", assets), [], []
    for budget in BUDGETS:
        mine, table_bytes = best_of_ours(budget, data)
        theirs = best_of_emlearn(max(budget, mine.flash), data)
        met = mine.accuracy > theirs.accuracy and table_bytes <= budget
        cells = [[e.description, f"{e.flash:,}", f"{e.accuracy:.1%}"] for e in [mine, theirs]]
        cells[0].insert(1, f"{table_bytes:,}")
        lines.append([f"{budget:,}", *cells[0], *cells[1]])
        verdicts.append(f"{verdict(met)} at {budget:,}")
    header = ["Budget", "Treeforge", "Tables", "Flash", "Accuracy"]
    header += ["scikit-learn and emlearn", "Flash", "Accuracy"]
    print_table(header, lines, "Held-out accuracy on letter.csv")
    print(f"The target of beating emlearn within the budget is {', '.join(verdicts)}.\n")
