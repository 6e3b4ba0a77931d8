"""The sections that time Treeforge against a peer. Each returns the targets that it measures."""

import math
import statistics
from collections.abc import Callable
from functools import partial
from pathlib import Path

from ..common import DATA_SETS, geometric_mean, print_table
from . import contenders as c
from . import inputs
from .contenders import Run
from .report import Target, duration, times

MILLION = 1_000_000
DEPTH = 12
TREES = 30
DEFAULT_TREES = 100
HEADER = ["Work", "Treeforge", "Peer", "Ratio"]


def race(ours: Callable[[], Run], peer: Callable[[], Run], rounds: int = 1) -> tuple[Run, Run]:
    """Each one's median run, with ours before and after every run of the peer."""
    our_runs, peer_runs = [ours()], []
    for _ in range(rounds):
        peer_runs.append(peer())
        our_runs.append(ours())

    def median(runs: list[Run]) -> Run:
        return runs[0]._replace(seconds=statistics.median(run.seconds for run in runs))

    return median(our_runs), median(peer_runs)


def compare(rows: list[list[str]], work: str, runs: tuple[Run, Run]) -> float:
    """Adds a row, and returns how many times as fast Treeforge is."""
    ours, peer = runs
    ratio = peer.seconds / ours.seconds
    rows.append([work, duration(ours.seconds), duration(peer.seconds), times(ratio)])
    return ratio


def one_tree(_: Path) -> list[Target]:
    large = inputs.regression(MILLION)
    binary, small_binary = inputs.classes(MILLION, 2), inputs.classes(20_000, 2)
    learn = partial(c.scikit_learn, max_depth=DEPTH, score=True)
    rust = partial(c.in_rust, "peers", max_depth=DEPTH)
    peers: dict[str, tuple[inputs.Input, Callable[[inputs.Input], Run]]] = {
        "scikit-learn": (large, learn),
        "XGBoost exact": (large, partial(c.xgboost_exact, depth=DEPTH)),
        "YDF": (large, partial(c.ydf_cart, depth=DEPTH)),
        "rpart": (large, partial(c.rpart, depth=DEPTH)),
        # smartcore's regressor counts the root as depth 1.
        "smartcore": (large, partial(rust, peer="smartcore", max_depth=DEPTH + 1)),
        "scikit-learn, two classes": (binary, learn),
        # linfa-trees only classifies, and would need minutes for a million rows.
        "linfa-trees, 20,000 rows, two classes": (small_binary, partial(rust, peer="linfa-trees")),
    }
    rows: list[list[str]] = []
    ratios = {}
    for name, (table, peer) in peers.items():
        runs = race(partial(c.ours, table, max_depth=DEPTH, score=True), partial(peer, table))
        ratios[name] = compare(rows, name, runs)
        ours, theirs = (run.error or 0.0 for run in runs)
        if not math.isclose(ours, theirs, rel_tol=0.01, abs_tol=0.005):
            raise RuntimeError(f"{name} fitted another tree: its error is {theirs}, ours {ours}")
        rows[-1] += [f"{ours:.5f}", f"{theirs:.5f}"]
    header = ["Against", *HEADER[1:], "Our training error", "Its"]
    print_table(header, rows, f"One tree, 1,000,000 x 16, depth {DEPTH}")
    closest = min((name for name in ratios if "scikit" not in name), key=ratios.__getitem__)
    return [
        Target("One tree, against scikit-learn", ratios["scikit-learn"], 15, 30),
        Target(f"One tree, against the fastest exact peer ({closest})", ratios[closest], 5, 10),
    ]


def public_data(assets: Path) -> list[Target]:
    """Full trees, forests, and the default fit against scikit-learn's one unpruned tree."""
    rows, ratios = [], []
    for name, data in DATA_SETS.items():
        table = inputs.public(data, assets)
        tree = race(partial(c.ours, table), partial(c.scikit_learn, table))
        forest = race(partial(c.ours, table, trees=TREES), partial(c.scikit_learn, table, TREES))
        pairs = [tree, forest, (c.ours(table, prune="cv"), tree[1])]
        ratios.append([peer.seconds / ours.seconds for ours, peer in pairs])
        cells = zip(pairs, ratios[-1], strict=True)
        rows.append([name, *(f"{duration(ours.seconds)}, {times(r)}" for (ours, _), r in cells)])
    means = [geometric_mean(column) for column in zip(*ratios, strict=True)]
    rows.append(["Geometric mean", *map(times, means)])
    header = ["Data", "Full tree", f"{TREES} trees", "Default `train`, against its one full tree"]
    print_table(header, rows, "Public data: our time, and the ratio to scikit-learn")
    return [
        Target("Full trees and forests, against scikit-learn", geometric_mean(means[:2]), 6, 12),
        Target("Forests alone", means[1], 5),
        Target("Default `train`, against one scikit-learn fit", means[2], 0.5, 1),
    ]


def default_forests(assets: Path) -> list[Target]:
    """The default forest with its pilots, against the plain one and scikit-learn's default."""
    rows, ratios = [], []
    for name, data in DATA_SETS.items():
        table = inputs.public(data, assets)
        ours = c.ours(table, trees=DEFAULT_TREES, prune="cv").seconds
        others = c.ours(table, trees=DEFAULT_TREES), c.scikit_learn(table, DEFAULT_TREES)
        ratios.append([ours / others[0].seconds, others[1].seconds / ours])
        rows.append([name, duration(ours), *map(times, ratios[-1])])
    means = [geometric_mean(column) for column in zip(*ratios, strict=True)]
    rows.append(["Geometric mean", "", *map(times, means)])
    header = ["Data", "Time", "Of the plain forest's time", "As fast as scikit-learn"]
    print_table(header, rows, f"The default forest of {DEFAULT_TREES} trees")
    return [Target("The default forest, against scikit-learn", means[1], 1)]


def pruning(_: Path) -> list[Target]:
    rows: list[list[str]] = []
    table = inputs.regression(100_000)
    runs = race(partial(c.ours, table, path=True), partial(c.scikit_learn_path, table))
    path = compare(rows, "Full tree and its path, 100,000 x 16, against scikit-learn", runs)
    # rpart's own limits on depth and rows. With smaller nodes it takes ten times as long.
    table = inputs.regression(50_000)
    limits = {"max_depth": 30, "min_samples_split": 20, "min_samples_leaf": 7}
    ours = partial(c.ours, table, prune="cv", folds=10, **limits)
    runs = race(ours, partial(c.rpart, table, depth=30, folds=10, split=20, leaf=7))
    folds = compare(rows, "10-fold pruning, 50,000 x 16, against rpart", runs)
    print_table(HEADER, rows, "Pruning")
    return [
        Target("The pruning path, against scikit-learn", path, 100),
        Target("Cross-validated pruning, against rpart", folds, 6, 12),
    ]


def command(_: Path) -> list[Target]:
    rows: list[list[str]] = []
    table = inputs.regression(MILLION)
    ours = partial(c.our_command, table, "--max-depth", DEPTH, "--prune", "none", "--threads", 1)
    runs = race(ours, partial(c.pandas_and_scikit_learn, table, DEPTH))
    ratio = compare(rows, f"1,000,000 x 16, depth {DEPTH}, against pandas and scikit-learn", runs)
    print_table(HEADER, rows, "From CSV to model")
    return [Target("From CSV to model, against pandas and scikit-learn", ratio, 10, 20)]


def threads(_: Path) -> list[Target]:
    rows: list[list[str]] = []
    large, small = inputs.regression(MILLION), inputs.regression(50_000)
    fits = {
        f"One tree, 1,000,000 x 16, depth {DEPTH}": partial(c.ours, large, max_depth=DEPTH),
        "Default `train`, 50,000 x 16": partial(c.ours, small, prune="cv", seconds=1),
        f"{TREES} trees, 50,000 x 16": partial(c.ours, small, trees=TREES),
    }
    ratios = [
        compare(rows, name, race(partial(fit, threads=2), fit, 2)) for name, fit in fits.items()
    ]
    print_table(["Work", "Two threads", "One", "Ratio"], rows, "Threads")
    return [Target("Two threads against one, geometric mean", geometric_mean(ratios), 1.7, 1.9)]
