"""Batches beside the peers, what a call costs, and what a data frame costs."""

import functools
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl
import treeforge

from ..common import DATA_SETS, friedman, geometric_mean, print_table, verdict
from ..prediction import fitting, libraries, ours, peers
from ..prediction.cases import Case
from ..prediction.contenders import Compiled, Contender, Library, agreement
from ..prediction.timing import LEAST_BATCH, Stopwatch, race

OURS = ["predict", "compile()"]
RUN_TIME = ["hessboost", "oneDAL"]
#: A peer that is this many times slower than another at a first look is not timed further.
HOPELESS = 3
#: The least speed-ups of `OURS`, and the most microseconds that a call may add.
GOALS, MOST_OVERHEAD = (1, 3), 3


def contenders(case: Case, assets: Path) -> dict[str, Contender]:
    """Treeforge from NumPy, and each peer that gives the library's answers, as it is fastest."""
    if not (case.folder / "shape.json").exists():
        fitting.prepare(case, assets)
    plain = treeforge.load(ours.model_file(case))
    found: dict[str, Contender] = {}
    for name, model in zip(OURS, (plain, plain.compile()), strict=True):
        method = model.predict_proba if case.output == "probabilities" else model.predict
        found[name] = Library(case.rows(), functools.partial(method, threads=1))
        if agreement(case, found[name], "batch", ours.TOLERANCE) < 1:
            raise RuntimeError(f"{case.name}: {name} differs from {case.library}")
    for group in peers.entries(case):
        builds = peers.build_all(case, group)
        found |= {str(own.entry): Compiled(case, own.library) for own in builds if own.library}
    loaded = libraries.load(case)
    return found | {str(entry): own for entry, own in loaded if not isinstance(own, str)}


def _batch_times(case: Case, assets: Path) -> dict[str, float]:
    everyone = contenders(case, assets)
    size = 4 * LEAST_BATCH
    first = {
        name: min(
            timeit.repeat(functools.partial(own.run, "batch", 0, size, size), number=1, repeat=2)
        )
        for name, own in everyone.items()
        if name not in OURS + RUN_TIME
    }
    hopeless = {name for name, time in first.items() if time > HOPELESS * min(first.values())}
    names = [name for name in everyone if name not in hopeless]
    return race({name: Stopwatch(everyone[name], "batch") for name in names})


def batches(cases: list[Case], assets: Path) -> None:
    rows, speedups = [], []
    for case in cases:
        times = _batch_times(case, assets)
        best = min((name for name in times if name not in OURS), key=times.__getitem__)
        other = min((name for name in times if name not in OURS + RUN_TIME), key=times.__getitem__)
        run_time = min((times[name] for name in RUN_TIME if name in times), default=None)
        gains = (run_time and run_time / times["predict"], times[best] / times["compile()"])
        speedups.append((case.kind, gains))
        cells = [f"{times[name]:.1f}" if name in times else "-" for name in OURS + RUN_TIME]
        ratios = [f"{gain:.1f}x" if gain else "-" for gain in gains]
        rows.append([case.name, *cells, f"{times[other]:.1f}, {other}", *ratios])
    gains_header = ["`predict` over hessboost and oneDAL", "`compile()` over all"]
    header = ["Model", *(f"`{name}`" for name in OURS), *RUN_TIME, "Fastest other", *gains_header]
    print_table(header, rows, "Nanoseconds a row, in a batch")

    summary = []
    for kind in dict.fromkeys(kind for kind, _ in speedups):
        for at, goal in enumerate(GOALS):
            if own := [gain for other, gains in speedups if other == kind and (gain := gains[at])]:
                mean = geometric_mean(own)
                figures = [f"{mean:.2f}x", f"{min(own):.2f}x", f"{goal}x", verdict(mean >= goal)]
                summary.append([kind, gains_header[at], len(own), *figures])
    print_table(["Kind", "", "Models", "Geometric mean", "Least", "Goal", ""], summary, "Goals")


def _seconds(call: Callable[..., Any], *arguments: Any, number: int) -> float:
    timer = timeit.Timer(functools.partial(call, *arguments))
    return float(np.median(timer.repeat(repeat=7, number=number))) / number


def one_row() -> None:
    """A tree of one split takes no time itself, so the whole call is the overhead."""
    x, y = friedman(1000)
    options: dict[str, Any] = {"max_depth": 1, "prune": "none"}
    values = treeforge.TreeRegressor(**options).fit(x, y).model_
    classes = treeforge.TreeClassifier(**options).fit(x, np.where(y > 15, "yes", "no")).model_
    rows = []
    for name, model, method, row in [
        ("A value, from `float32`", values, "predict", x[:1]),
        ("A value, from `float64`", values, "predict", x[:1].astype(np.float64)),
        ("A class", classes, "predict", x[:1]),
        ("Probabilities", classes, "predict_proba", x[:1]),
    ]:
        calls = [getattr(own, method) for own in (model, model.compile())]
        times = [1e6 * _seconds(call, row, number=5000) for call in calls]
        rows.append([name, *(f"{time:.2f}" for time in times), verdict(max(times) < MOST_OVERHEAD)])
    header = ["One row of 16", "`predict`", "`compile()`", f"Under {MOST_OVERHEAD}"]
    print_table(header, rows, "Microseconds that a call adds")


def frames(assets: Path) -> None:
    data = DATA_SETS["diamonds"]
    table = data.read(assets)
    x, y = table.drop(columns=data.target), table[data.target]
    model = treeforge.BoostedRegressor(trees=100, prune="none").fit(x, y).model_.compile()
    categories = {name: pd.CategoricalDtype(names) for name, names in model.categories.items()}
    categorical, polars = x.astype(categories), pl.from_pandas(x)
    codes = categorical.assign(**{name: categorical[name].cat.codes for name in categories})
    forms: dict[str, Any] = {
        "NumPy, `float32` by rows": np.ascontiguousarray(codes, np.float32),
        "NumPy, `float64` by columns": np.asfortranarray(codes, np.float64),
        "pandas, with `category` columns": categorical,
        "pandas, with text": x,
        "polars, with `Enum` columns": polars.cast(
            {name: pl.Enum(names) for name, names in model.categories.items()}
        ),
        "polars, with text": polars,
    }
    predict, rows = functools.partial(model.predict, threads=1), []
    for name, form in forms.items():
        if not np.array_equal(predict(form), predict(x)):
            raise RuntimeError(f"{name} gives other predictions")
        batch, row = _seconds(predict, form, number=2), _seconds(predict, form[:1], number=50)
        rows.append([name, f"{1e9 * batch / len(x):.0f}", f"{1e6 * row:.0f}"])
    print_table(["Input", "Nanoseconds a row", "Microseconds for one row"], rows, "Data frames")
