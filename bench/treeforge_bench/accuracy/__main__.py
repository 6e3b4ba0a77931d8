"""Held-out R² or accuracy of the default tree and forest, beside tuned peers."""

import argparse
import statistics
from collections.abc import Sequence

from ..common import DATA_SETS, add_assets_argument, print_table, verdict
from . import contenders
from .contenders import TREES, Outcome
from .splits import Split, every_fourth_row, random_splits

HOUSING_TARGET = 0.765


def mean_score(outcomes: Sequence[Outcome]) -> float:
    return statistics.mean(outcome.score for outcome in outcomes)


def cell(outcomes: Sequence[Outcome]) -> str:
    leaves = statistics.mean(outcome.leaves for outcome in outcomes)
    return f"{mean_score(outcomes):.4f} ({leaves:,.0f})"


def lead(ours: Sequence[Outcome], peer: Sequence[Outcome]) -> tuple[float, list[str]]:
    """Our mean lead, and its cells. Level means behind by at most two standard errors."""
    leads = [a.score - b.score for a, b in zip(ours, peer, strict=True)]
    mean, error = statistics.mean(leads), statistics.stdev(leads) / len(leads) ** 0.5
    return mean, [f"{mean:+.4f} ± {error:.4f}", verdict(mean >= -2 * error)]


def trees(splits: dict[str, list[Split]]) -> None:
    rows, leads = [], []
    for name, repeats in splits.items():
        default = [contenders.ours(split) for split in repeats]
        frugal = [contenders.ours(split, "--prune", "cv-1se") for split in repeats]
        peers = [list(map(peer, repeats)) for peer in (contenders.rpart, contenders.searched_tree)]
        mean, cells = lead(default, max(peers, key=mean_score))
        leads.append(mean)
        rows.append([name, *map(cell, [default, frugal, *peers]), *cells])
    header = ["Data", "Default", "`cv-1se`", "rpart", "scikit-learn, searched", "Lead", "Level"]
    print_table(header, rows, "One tree: score (leaves)")
    mean = statistics.mean(leads)
    print(f"Mean lead over the better peer: {mean:+.4f}; ahead on average: {verdict(mean > 0)}.\n")


def forests(splits: dict[str, list[Split]]) -> None:
    rows = []
    for name, repeats in splits.items():
        ours = [contenders.ours(split, "--trees", TREES) for split in repeats]
        peer = [contenders.forest(split) for split in repeats]
        rows.append([name, cell(ours), cell(peer), *lead(ours, peer)[1]])
    header = ["Data", "Treeforge", "scikit-learn", "Lead", "Level"]
    print_table(header, rows, f"Forests of {TREES} trees: score (leaves)")


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run accuracy", description=__doc__)
    add_assets_argument(parser)
    assets = parser.parse_args().assets

    splits = {name: random_splits(data, assets) for name, data in DATA_SETS.items()}
    trees(splits)
    score, leaves = contenders.ours(every_fourth_row(DATA_SETS["housing"], assets))
    print(f"housing with every fourth row held out: R² {score:.4f} with {leaves:,} leaves;")
    print(f"at least {HOUSING_TARGET}: {verdict(score >= HOUSING_TARGET)}.\n")
    forests(splits)


if __name__ == "__main__":
    main()
