"""Each tool's best model for a number of bytes of linked flash.

A peer's settings are swept, and its best model is picked by the held-out rows themselves.
"""

import itertools
import json
import re
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from treeforge_bench.common import ROOT, TREEFORGE, cache_dir, run
from treeforge_bench.firmware.forms import Form, emlearns, votes
from treeforge_bench.firmware.tables import Table

BUDGETS = [1024, 4096, 16384]
#: A model is built at most this many times to make it fit, or until it uses this share of flash.
SIZING_STEPS, FULL = 4, 0.96
#: Below this, emlearn's `if` and `else` are smaller than its table and the code that reads it.
EMLEARN_TABLE_PAYS = 9000


@dataclass(frozen=True)
class Entrant:
    description: str
    flash: int
    predicted: np.ndarray
    #: Only of a model that Treeforge trained.
    form: Form | None = None


#: For each budget, unless no model fits.
Entrants = dict[int, Entrant]


def best(table: Table, entrants: list[Entrant]) -> Entrants:
    ranked = sorted(entrants, key=lambda entrant: table.error(entrant.predicted))
    fitting = {budget: [e for e in ranked if e.flash <= budget] for budget in BUDGETS}
    return {budget: found[0] for budget, found in fitting.items() if found}


def compiled(program: Path, model: Path, table: Table, output: str) -> tuple[Form, int, float]:
    """A model's compact code, the bytes of its tables, and the scale of its answers."""
    options = ["--layout", "compact", "--input", "i16", "--only", "predict", "--output", output]
    header = model.with_suffix(".h")
    command = [program, "compile", model, "-o", header, "--name", "m", *options]
    words = [str(word) for word in command]
    report = subprocess.run(words, capture_output=True, text=True, check=True).stderr
    answer = np.dtype({"i16": "int16", "i32": "int32", "f32": "float32"}[output]).type
    source = header.read_text()
    scale = re.search(r"divided by (\S+)", report)
    form = Form(source, "m_predict(x)", np.int16 if table.classes else answer)
    return form, int(re.findall(r"table bytes: (\d+)", report)[0]), float(scale[1]) if scale else 1


def searched(program: Path, table: Table, integers: str, code: int) -> Entrants:
    """`train --max-bytes`, given what its code leaves of the flash. `code` is a first guess at
    that, and `integers` the type of a regression's answers. The compiled code is scored."""
    output, entrants, settled = "f32" if table.classes else integers, {}, set()
    for budget, _ in itertools.product(BUDGETS, range(SIZING_STEPS)):
        if budget in settled:
            continue
        model = table.folder / f"{budget}.json"
        options = ["--max-bytes", budget - code, "--input", "i16", "--output-type", output]
        run(program, "train", table.csv(), "--target", "y", *options, "-o", model)
        form, table_bytes, scale = compiled(program, model, table, output)
        flash, saved = form.flash(), json.loads(model.read_text())
        if flash <= budget:
            trees, is_boosted = len(saved["trees"]), "boost" in saved["training"]["parameters"]
            kind = f"{trees} {'boosted ' * is_boosted}tree{'s' * (trees > 1)}"
            entrants[budget] = Entrant(kind, flash, form.on_host(table.rows) / scale, form)
            if code - (flash - table_bytes) <= (1 - FULL) * budget:
                settled.add(budget)
        # The code changes a little with the model.
        code = flash - table_bytes + 8
    return entrants


def largest(budget: int, guess: int, flash_of: Callable[[int], int]) -> Iterator[tuple[int, int]]:
    """Sizes that fit, with their flash, on the way to the largest. Flash grows with the size."""
    tried: set[int] = set()
    while guess > 0 and guess not in tried and len(tried) < SIZING_STEPS:
        tried.add(guess)
        flash = flash_of(guess)
        if flash <= budget:
            yield guess, flash
            if flash >= FULL * budget:
                return
        guess = int(guess * (1 + FULL) / 2 * budget / flash)


def emlearn(table: Table) -> Entrants:
    """One tree, and forests with and without bootstrap samples, each with as many leaves as fit."""
    forest = RandomForestClassifier if table.classes else RandomForestRegressor
    criterion = "entropy" if table.classes else "squared_error"
    entrants = []

    def sweep(budget: int, trees: int, bootstrap: bool) -> None:
        estimator = forest(trees, criterion=criterion, bootstrap=bootstrap, random_state=0)
        estimator.set_params(max_features=1.0 if trees == 1 else 0.4)
        method = "inline" if budget < EMLEARN_TABLE_PAYS else "loadable"

        def flash_of(splits: int) -> int:
            estimator.set_params(max_leaf_nodes=splits + 1).fit(table.x, table.y)
            return emlearns(estimator, method).flash()

        for splits, flash in largest(budget, budget // 11 // trees, flash_of):
            predicted = (votes if table.classes else forest.predict)(estimator, table.rows)
            entrants.append(Entrant(f"{trees} x {splits + 1} leaves", flash, predicted))

    for budget, shape in itertools.product(BUDGETS, [(1, False), (3, False), (9, True)]):
        sweep(budget, *shape)
    return best(table, entrants)


def decided(table: Table, scores: Any) -> np.ndarray:
    """The class or value of raw scores, with a row for each held-out row."""
    if table.classes > 2:
        return scores.argmax(axis=1)
    return 1 * (scores.ravel() > 0) if table.classes else scores.ravel()


def swept_lightgbm(table: Table) -> Entrants:
    """Compiled by Treeforge with `f32` leaves: as many rounds as fit, or fewer if that is better."""
    objective = {0: "l2", 2: "binary"}.get(table.classes, "multiclass")
    width, entrants = table.classes if table.classes > 2 else 1, []

    def sweep(leaves: int, rate: float) -> None:
        options: dict[str, Any] = {"objective": objective, "num_class": width, "verbose": -1}
        options |= {"num_leaves": leaves, "learning_rate": rate, "lambda_l2": 1, "num_threads": 1}
        options |= {"min_data_in_leaf": 5, "max_delta_step": 3 if table.classes else 0}
        # A split and its leaf take over five bytes.
        most = BUDGETS[-1] // (5 * (leaves - 1) * width) + 1
        booster = lightgbm.train(options, lightgbm.Dataset(table.x, table.y), most)
        model, code = table.folder / "lightgbm.txt", 0

        def flash_of(rounds: int) -> int:
            nonlocal code
            booster.save_model(model, num_iteration=rounds)
            form, table_bytes, _ = compiled(TREEFORGE, model, table, "f32")
            code = code or form.flash() - table_bytes
            return table_bytes + code

        for budget in BUDGETS:
            guess = max(1, (budget - 500) * most // BUDGETS[-1] * 3 // 4)
            for rounds, flash in largest(budget, guess, flash_of):
                for kept in {rounds, max(1, rounds // 2)}:
                    scores = booster.predict(table.rows, num_iteration=kept, raw_score=True)
                    description = f"{kept} rounds x {leaves} leaves, rate {rate}"
                    entrants.append(Entrant(description, flash, decided(table, scores)))

    for leaves, rate in itertools.product([3, 6, 12, 32], [0.1, 0.35, 0.8]):
        sweep(leaves, rate)
    return best(table, entrants)


def hessboost(table: Table) -> Entrants:
    """Only its model's bit stream is counted, since it has no decoder for a microcontroller."""
    target, folder = cache_dir("hessboost"), table.folder
    build = ["cargo", "build", "--release", "--bin", "compact-hessboost", "--target-dir", target]
    run("env", "RUSTFLAGS=-C target-cpu=native", *build, cwd=ROOT / "bench" / "boosters")
    for name, values in [("x", table.x), ("y", table.y), ("test", table.rows)]:
        values.astype("<f4").tofile(folder / name)
    command = ["env", "RAYON_NUM_THREADS=1", target / "release" / "compact-hessboost", folder]
    lines = run(*command, table.classes, ",".join(map(str, BUDGETS))).splitlines()
    scores = np.fromfile(folder / "predicted", "<f4").reshape(len(lines), len(table.rows), -1)
    entrants = [
        Entrant(line.split(" ", 1)[1], int(line.split()[0]), decided(table, own))
        for line, own in zip(lines, scores, strict=True)
    ]
    return best(table, entrants)
