"""The Markdown tables."""

import itertools
from dataclasses import dataclass

from ..common import geometric_mean, print_table, verdict
from .contenders import BASELINE, WORKS
from .results import Results, Time, ratio

LANGUAGES = ["Rust", "C"]
WORK_NAMES = {
    "row": "One row",
    "latency": "One-row latency",
    "cold": "One row, cold cache",
    "batch": "Batch",
}
CPU_NAMES = {"default": "default flags", "avx2": "AVX2", "avx512": "AVX-512"}
KIND_NAMES = {"ensemble": "Ensembles", "large": "Large models", "tree": "One tree"}
PEERS = ["hessboost", "oneDAL", "m2cgen", "TL2cgen", "emlearn", "lleaves", "ONNX Runtime", "YDF"]
#: Times that differ by less than this factor count as equal.
NOISE = 1.05


@dataclass(frozen=True)
class Summary:
    """A kind of model, a work and a build, whose speed-ups are summed up in a geometric mean."""

    kind: str
    work: str
    cpu: str
    layout: str = "auto"

    def speedups(self, results: list[Results], language: str, baseline: bool) -> list[float]:
        build = (self.work, self.cpu, language, self.layout)
        ratios = [
            ratio(r.ours(*build, BASELINE) if baseline else r.peer(self.work), r.ours(*build))
            for r in results
            if r.case.kind == self.kind
        ]
        return list(filter(None, ratios))

    def means(self, results: list[Results], baseline: bool) -> list[float | None]:
        each = [self.speedups(results, language, baseline) for language in LANGUAGES]
        return [geometric_mean(speedups) if speedups else None for speedups in each]

    def cells(self) -> list[str]:
        layout = "" if self.layout == "auto" else f", {self.layout}"
        return [KIND_NAMES[self.kind], WORK_NAMES[self.work] + layout, CPU_NAMES[self.cpu]]


#: What is measured, whether against the baseline or the fastest peer, the target and the aim.
GOALS = [
    (Summary("ensemble", "batch", "default"), True, 2, None),
    (Summary("ensemble", "batch", "default"), False, 3.5, 5),
    (Summary("ensemble", "batch", "avx2"), True, 1.25, None),
    (Summary("ensemble", "batch", "avx2"), False, None, 8),
    (Summary("ensemble", "batch", "avx512"), True, 2, None),
    (Summary("ensemble", "batch", "avx512"), False, 8, 15),
    (Summary("ensemble", "row", "default"), False, 2, 4),
    (Summary("ensemble", "cold", "default"), False, 2, 4),
    (Summary("large", "batch", "default"), True, 2, 4),
    (Summary("large", "row", "default"), True, 1.5, 3),
    (Summary("tree", "row", "default", "if-else"), False, 1, 1.3),
    (Summary("tree", "batch", "default"), False, 4, 8),
]


def nanoseconds(ns: float) -> str:
    return f"{ns:.1f}" if ns < 100 else f"{ns:,.0f}"


def times(factor: float | None) -> str:
    return f"{factor:.2f}x" if factor else "-"


def _cell(time: Time | None) -> str:
    return nanoseconds(time.ns) if time else "-"


def _name(results: Results) -> str:
    return results.case.name + results.case.held_out * " (held out)"


def print_summaries(results: list[Results], layouts: list[str]) -> None:
    rows = []
    for parts in itertools.product(KIND_NAMES, reversed(WORKS), CPU_NAMES, layouts):
        summary = Summary(*parts)
        means = [*summary.means(results, False), *summary.means(results, True)]
        if any(means):
            rows.append([*summary.cells(), *map(times, means)])
    header = [
        f"{language}, over {other}" for other in ["peer", "baseline"] for language in LANGUAGES
    ]
    print_table(["Models", "Work", "Build", *header], rows, "Speed-ups, as geometric means")


def print_goals(results: list[Results]) -> None:
    rows = []
    for summary, baseline, target, aim in GOALS:
        means = summary.means(results, baseline)
        if any(means):
            result = verdict(min(filter(None, means)) >= target) if target else ""
            against = "baseline" if baseline else "fastest peer"
            rows.append([*summary.cells(), against, *map(times, [*means, target, aim]), result])
    header = ["Models", "Work", "Build", "Against", *LANGUAGES, "Target", "Aim", "Result"]
    print_table(header, rows, "Goals")


def print_losses(results: list[Results]) -> None:
    """Every place where `auto` is slower than a peer, the baseline, or its own loop over rows."""
    rows = []
    for r, work, cpu, language in itertools.product(results, WORKS, CPU_NAMES, LANGUAGES):
        rivals = {
            "fastest peer": r.peer(work),
            "baseline": r.ours(work, cpu, language, tool=BASELINE),
            "loop over rows": r.ours("row", cpu, language) if work == "batch" else None,
        }
        for name, rival in rivals.items():
            speedup = ratio(rival, r.ours(work, cpu, language))
            if speedup and speedup * NOISE < 1:
                rows.append([_name(r), work, CPU_NAMES[cpu], language, name, times(speedup)])
    header = ["Model", "Work", "Build", "Language", "Against", "Speed-up"]
    print_table(header, rows, f"Where `auto` is over {NOISE - 1:.0%} slower")


def print_times(results: list[Results], work: str, cpus: list[str]) -> None:
    """Each build of `auto` beside the fastest peer, with the baseline's time in brackets."""

    def cell(r: Results, cpu: str, language: str) -> str:
        baseline = r.ours(work, cpu, language, tool=BASELINE)
        return _cell(r.ours(work, cpu, language)) + (f" ({_cell(baseline)})" if baseline else "")

    builds = list(itertools.product(cpus, LANGUAGES))
    rows = []
    for r in results:
        peer = r.peer(work)
        ours = [cell(r, *build) for build in builds]
        rows.append([_name(r), peer.entry.tool if peer else "-", _cell(peer), *ours])
    header = [f"{language}, {CPU_NAMES[cpu]}" for cpu, language in builds]
    print_table(["Model", "Fastest peer", "Peer", *header], rows, f"{WORK_NAMES[work]} (ns a row)")


def print_peers(results: list[Results]) -> None:
    """Each peer's best times, with a numbered reason where it has none."""
    reasons = list(dict.fromkeys(reason for r in results for reason in r.refusals.values()))

    def cell(r: Results, tool: str) -> str:
        if tool in r.refusals and not r.best("batch", lambda e: e.tool == tool):
            return f"({reasons.index(r.refusals[tool]) + 1})"
        return " / ".join(_cell(r.peer(work, tool)) for work in ["row", "batch"])

    rows = [[_name(r), *(cell(r, tool) for tool in [*PEERS, r.case.library])] for r in results]
    title = "Every peer (ns a row: one row / batch)"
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
