"""The Markdown tables."""

from dataclasses import dataclass

from ..common import geometric_mean, print_table, verdict
from .contenders import WORKS
from .ours import LAYOUTS
from .results import Results, Time, ratio

LANGUAGES = ["Rust", "C"]
WORK_NAMES = {"row": "One row", "latency": "One-row latency", "batch": "Batch"}
PEERS = ["m2cgen", "TL2cgen", "emlearn", "lleaves", "ONNX Runtime", "YDF"]
AUTO_SLACK = 1.15


@dataclass(frozen=True)
class Goal:
    """A speed-up over the fastest peer of each model, or over one `peer`, as a geometric mean."""

    name: str
    trees: bool
    work: str
    layout: str
    target: float | None = None
    aim: float | None = None
    peer: str | None = None

    def speedup(self, results: list[Results], cpu: str, language: str) -> float | None:
        ratios = [
            ratio(r.peer(self.work, cpu, self.peer), r.ours(self.work, cpu, language, self.layout))
            for r in results
            if r.case.is_tree == self.trees
        ]
        return geometric_mean(filter(None, ratios)) if any(ratios) else None


GOALS = [
    Goal("One tree, one row, if/else", True, "row", "if-else", 1, 1.3),
    Goal("One tree, one row, branchless", True, "row", "branchless", 2, 2.5),
    Goal("One tree, batch", True, "batch", "auto", 4, 6),
    Goal("Ensemble, one row", False, "row", "auto", 2, 4),
    Goal("Ensemble, batch", False, "batch", "auto", 5, 10),
    Goal("One tree, latency, if/else", True, "latency", "if-else"),
    Goal("One tree, latency, branchless", True, "latency", "branchless"),
    Goal("Ensemble, latency", False, "latency", "auto"),
    Goal("One tree, one row, against m2cgen", True, "row", "auto", 1, peer="m2cgen"),
    Goal("One tree, batch, against m2cgen", True, "batch", "auto", 3, peer="m2cgen"),
]


def nanoseconds(ns: float) -> str:
    return f"{ns:.1f}" if ns < 100 else f"{ns:,.0f}"


def times(factor: float | None) -> str:
    return f"{factor:.2f}x" if factor else "-"


def _cell(time: Time | None) -> str:
    return nanoseconds(time.ns) if time else "-"


def _name(results: Results) -> str:
    return results.case.name + results.case.held_out * " (held out)"


def print_goals(results: list[Results], cpu: str) -> None:
    rows = []
    for goal in GOALS:
        speedups = [goal.speedup(results, cpu, language) for language in LANGUAGES]
        if any(speedups):
            rows.append([goal.name, *map(times, speedups), "", "", ""])
            if goal.target and cpu == "native":
                met = min(filter(None, speedups)) >= goal.target
                rows[-1][3:] = [f"{goal.target}x", f"{goal.aim}x" if goal.aim else "", verdict(met)]
    if not rows:
        return
    header = ["Work", *LANGUAGES, "Target", "Aim", "Result"]
    columns = len(header) if cpu == "native" else 3
    title = f"Speed-up over the fastest peer, {cpu} CPU flags"
    print_table(header[:columns], [row[:columns] for row in rows], title)


def print_every_model_goals(results: list[Results]) -> None:
    """The goals that each ensemble has to meet on its own, by the worst case."""
    against_peer, against_best = [], []
    for r in (r for r in results if not r.case.is_tree):
        for work, language in ((w, lang) for w in ["row", "batch"] for lang in LANGUAGES):
            auto = r.ours(work, "native", language, "auto")
            where = f"{r.case.name}, {WORK_NAMES[work].lower()}, {language}"
            if speedup := ratio(r.peer(work, "native"), auto):
                against_peer.append((speedup, where))
            fixed = [r.ours(work, "native", language, name) for name in LAYOUTS if name != "auto"]
            against_best += [(excess, where) for time in fixed if (excess := ratio(auto, time))]
    rows = []
    if against_peer:
        least, where = min(against_peer)
        rows.append(["No slower than any peer", f"{times(least)} ({where})", verdict(least >= 1)])
    if against_best:
        most, where = max(against_best)
        goal = f"`auto` within {AUTO_SLACK - 1:.0%} of the best layout"
        rows.append([goal, f"{most - 1:+.0%} ({where})", verdict(most <= AUTO_SLACK)])
    if rows:
        print_table(["Goal", "Worst case", "Result"], rows, "Every ensemble, native CPU flags")


def print_times(results: list[Results], work: str, cpu: str) -> None:
    """Each layout beside the fastest peer; the speed-ups are those of `auto`."""
    builds = [
        (language, layout)
        for language in LANGUAGES
        for layout in LAYOUTS
        if any(r.ours(work, cpu, language, layout) for r in results)
    ]
    languages = [language for language, layout in builds if layout == "auto"]
    rows = []
    for r in results:
        peer = r.peer(work, cpu)
        ours = [_cell(r.ours(work, cpu, *build)) for build in builds]
        speedups = [times(ratio(peer, r.ours(work, cpu, name, "auto"))) for name in languages]
        rows.append([_name(r), peer.entry.tool if peer else "-", _cell(peer), *ours, *speedups])
    header = ["Model", "Fastest peer", "Peer", *map(" ".join, builds)]
    header += [f"{language} auto, speed-up" for language in languages]
    print_table(header, rows, f"{WORK_NAMES[work]}, {cpu} CPU flags (ns a row)")


def print_peers(results: list[Results], cpu: str) -> None:
    """Each peer's best times, with a numbered reason where it has none."""
    reasons = list(dict.fromkeys(reason for r in results for reason in r.refusals.values()))

    def cell(r: Results, tool: str) -> str:
        if tool in r.refusals:
            return f"({reasons.index(r.refusals[tool]) + 1})"
        return " / ".join(_cell(r.peer(work, cpu, tool)) for work in ["row", "batch"])

    rows = [[_name(r), *(cell(r, tool) for tool in [*PEERS, r.case.library])] for r in results]
    title = f"Every peer, {cpu} CPU flags (ns a row: one row / batch)"
    print_table(["Model", *PEERS, "Source library"], rows, title)
    print(
        "\n".join(f"{n}. {reason[0].upper()}{reason[1:]}." for n, reason in enumerate(reasons, 1))
    )
    print()


def print_models(results: list[Results]) -> None:
    rows = []
    for r in results:
        shape, case = r.case.shape(), r.case
        sizes = [shape["trees"], f"{shape['nodes']:,}", case.rows().shape[1]]
        rows.append([_name(r), case.library, *sizes, case.output, case.about])
    header = ["Model", "Library", "Trees", "Nodes", "Features", "Output", "Traits"]
    print_table(header, rows, "Models")


def print_builds(results: list[Results]) -> None:
    """Each of our builds on its own, for telling gcc from clang."""
    rows = []
    for r in results:
        found = {(t.entry, t.work): t for t in r.times if t.entry.is_ours}
        for entry in dict.fromkeys(entry for entry, _ in found):
            cells = [_cell(found.get((entry, work))) for work in WORKS]
            rows.append([_name(r), entry.variant, entry.toolchain, entry.cpu, *cells])
    header = ["Model", "Layout", "Compiler", "CPU flags", *WORK_NAMES.values()]
    print_table(header, rows, "Every build of Treeforge's code (ns a row)")
