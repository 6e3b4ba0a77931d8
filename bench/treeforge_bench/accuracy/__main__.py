"""Held-out RMSE or log loss of the default tree and forest, beside tuned peers; and intervals."""

import argparse
import statistics
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, get_args

from .. import panel
from ..common import add_assets_argument, geometric_mean, print_table, verdict
from . import contenders, intervals
from .contenders import TREES, Outcome

# Of the better peer's error: the geometric mean over the tables, and the worst for one tree.
MEAN_TARGET = 0.97
WORST_TARGET = 1.03

Outcomes = Sequence[Outcome]


class Comparison(NamedTuple):
    """Treeforge and a peer on the splits of one table."""

    table: panel.Table
    ours: Outcomes
    peer: Outcomes

    @property
    def ratio(self) -> float:
        return mean(self.ours).error / mean(self.peer).error

    @property
    def result(self) -> str:
        """A tie, unless the mean difference is over two of its standard errors."""
        leads = [b.error - a.error for a, b in zip(self.ours, self.peer, strict=True)]
        lead, noise = statistics.mean(leads), statistics.stdev(leads) / len(leads) ** 0.5
        return "tie" if abs(lead) <= 2 * noise else "win" if lead > 0 else "loss"

    def cells(self) -> list[str]:
        ours, peer = mean(self.ours), mean(self.peer)
        return [
            self.table.name,
            "log loss" if self.table.classification else "RMSE",
            f"{figure(ours.error)} / {figure(peer.error)}",
            f"{self.ratio:.3f}",
            self.result,
            f"{ours.score:.3f} / {peer.score:.3f}",
            f"{ours.leaves:,} / {peer.leaves:,}",
        ]


def mean(outcomes: Outcomes) -> Outcome:
    error, score, leaves = (statistics.mean(column) for column in zip(*outcomes, strict=True))
    return Outcome(error, score, round(leaves))


def figure(error: float) -> str:
    return f"{error:,.0f}" if error >= 1000 else f"{error:#.4g}"


def report(title: str, comparisons: list[Comparison]) -> None:
    comparisons = sorted(comparisons, key=lambda comparison: comparison.table.classification)
    header = ["Data", "Measure", "Error", "Ratio", "Result", "R² or accuracy", "Leaves"]
    print_table(header, (comparison.cells() for comparison in comparisons), title)
    overall = geometric_mean(comparison.ratio for comparison in comparisons)
    print(f"Geometric mean {overall:.3f}; at most {MEAN_TARGET}: {verdict(overall <= MEAN_TARGET)}")
    for measure, classification in (("RMSE", False), ("log loss", True)):
        ratios = [c.ratio for c in comparisons if c.table.classification == classification]
        print(f"Of {measure} alone: {geometric_mean(ratios):.3f}")
    print(dict(Counter(comparison.result for comparison in comparisons)))


def one_tree(table: panel.Table) -> Comparison:
    splits = table.splits()
    peers = [list(map(peer, splits)) for peer in (contenders.rpart, contenders.searched_tree)]
    better = min(peers, key=lambda outcomes: mean(outcomes).error)
    return Comparison(table, list(map(contenders.ours, splits)), better)


def forest(table: panel.Table) -> Comparison:
    splits = table.splits()
    ours = [contenders.ours(split, "--trees", TREES) for split in splits]
    return Comparison(table, ours, list(map(contenders.default_forest, splits)))


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run accuracy", description=__doc__)
    add_assets_argument(parser)
    parser.add_argument(
        "--use",
        choices=get_args(panel.Use),
        default="tuning",
        help="which tables to run; keep the last ones for when the defaults are fixed",
    )
    parser.add_argument("--only-intervals", action="store_true", help="leave the peers out")
    arguments = parser.parse_args()
    tables = panel.tables(arguments.assets, arguments.use)
    intervals.report(tables)
    if arguments.only_intervals:
        return

    trees = list(map(one_tree, tables))
    report("One tree: Treeforge / the better of rpart and scikit-learn", trees)
    worst = max(tree.ratio for tree in trees)
    print(f"Worst {worst:.3f}; at most {WORST_TARGET}: {verdict(worst <= WORST_TARGET)}\n")

    forests = list(map(forest, tables))
    report(f"{TREES} trees: Treeforge / scikit-learn", forests)
    pairs = [pair for pair in zip(forests, trees, strict=True) if pair[0].table.classification]
    ratios = {a.table.name: mean(a.ours).error / mean(b.ours).error for a, b in pairs}
    print("Log loss over our tree's:", *(f"{name} {ratio:.3f};" for name, ratio in ratios.items()))
    print(f"All below 1: {verdict(max(ratios.values()) < 1)}")


if __name__ == "__main__":
    main()
