"""Times Treeforge's generated code beside its peers, on one thread.

Models, rows and builds are kept under target/bench/prediction; delete that to start afresh.
"""

import argparse
import fnmatch
import itertools
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from ..common import TREEFORGE, add_assets_argument
from . import build_time, ours, peers, report, source_size, sweep
from .cases import BUILD_FOREST, CACHE_VARIABLE, CASES, KINDS, Case
from .contenders import BASELINE, OURS, WORKS, Compiled, Contender, Entry
from .peers import Build
from .results import Results, Time
from .timing import ROUNDS, TURN_NS, Stopwatch, race
from .toolchains import CPUS

# A large model needs longer to fill the caches.
LARGE_TURN_NS, LARGE_ROUNDS = 30_000_000, 3


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run prediction", description=__doc__)
    add_assets_argument(parser)
    add = parser.add_argument
    add("--models", nargs="+", default=["*"], metavar="PATTERN", help="names, or such as 'xgb-*'")
    add("--kinds", nargs="+", choices=KINDS, default=KINDS)
    add("--held-out", action="store_true", help="add the models that are kept out of tuning")
    add("--compilers", nargs="+", choices=ours.TOOLCHAINS, help="default: no clang on large models")
    add("--layouts", nargs="+", choices=ours.LAYOUTS, help="default: auto, and all for one tree")
    add("--cpus", nargs="+", choices=CPUS, help="default: all, and two for large models")
    add("--works", nargs="+", choices=WORKS, default=WORKS)
    add("--only", choices=["ours", "peers"], help="for tuning; ours shows the others' last times")
    add("--treeforge", type=Path, default=TREEFORGE, metavar="FILE", help="the program to time")
    add("--baseline", type=Path, metavar="FILE", help="an earlier release, to time beside it")
    add("--baseline-package", type=Path, metavar="DIR", help="that release's python/ folder")
    add("--cache", type=Path, metavar="DIR", help="where to keep models and others' builds")
    add("--build-only", action="store_true", help="build and check everything, and time nothing")
    add("--recall", action="store_true", help="time nothing, and report the last times")
    add("--sweep", action="store_true", help="also time batch sizes")
    add("--build-time", action="store_true", help="also time the way from model to object code")
    add("--source-size", action="store_true", help="also give the size of each C source")
    add("--chart", type=Path, metavar="FILE", help="draw the speed-ups as SVG")
    add("--jobs", type=int, help="builds at once")
    arguments = parser.parse_args()
    if bool(arguments.baseline) != bool(arguments.baseline_package):
        parser.error("--baseline and --baseline-package go together")
    if arguments.cache:
        os.environ[CACHE_VARIABLE] = str(arguments.cache.resolve())
    arguments.cases = [
        case
        for case in CASES
        if any(fnmatch.fnmatch(case.name, pattern) for pattern in arguments.models)
        and case.kind in arguments.kinds
        and (arguments.held_out or not case.held_out)
    ]
    if not arguments.cases:
        parser.error(f"no model matches; they are {', '.join(case.name for case in CASES)}")
    return arguments


def prepare(case: Case, arguments: argparse.Namespace) -> None:
    if not (case.folder / "shape.json").exists():
        from . import fitting

        fitting.prepare(case, arguments.assets)
    ours.model_file(case)
    if arguments.baseline:
        ours.export_for_baseline(case, arguments.baseline_package)


def our_entries(case: Case, tool: str, arguments: argparse.Namespace) -> list[Entry]:
    layouts = arguments.layouts or (ours.LAYOUTS if case.is_tree else ["auto"])
    compilers = arguments.compilers or (["rustc", "gcc"] if case.is_large else ours.TOOLCHAINS)
    cpus = arguments.cpus or (list(dict.fromkeys([CPUS[0], CPUS[-1]])) if case.is_large else CPUS)
    return [
        Entry(tool, compiler, cpu, layout)
        for layout, compiler, cpu in itertools.product(layouts, compilers, cpus)
        if layout == "auto" or arguments.cpus or cpu == "default"
    ]


def build(arguments: argparse.Namespace) -> dict[str, list[Build]]:
    """Fits, generates, compiles and checks whatever is not cached."""
    programs = {}
    if arguments.only != "peers":
        programs[OURS] = arguments.treeforge
    if arguments.only != "ours" and arguments.baseline:
        programs[BASELINE] = arguments.baseline
    with ProcessPoolExecutor(arguments.jobs) as pool:
        cases = arguments.cases + arguments.build_time * [BUILD_FOREST]
        list(pool.map(prepare, cases, [arguments] * len(cases)))
        jobs = []
        for case in arguments.cases:
            for tool, program in programs.items():
                for entry in our_entries(case, tool, arguments):
                    jobs.append((case, pool.submit(ours.build_all, case, [entry], program)))
            if arguments.only != "ours":
                groups = peers.entries(case)
                jobs += [(case, pool.submit(peers.build_all, case, group)) for group in groups]
        builds: dict[str, list[Build]] = {case.name: [] for case in arguments.cases}
        try:
            for case, job in jobs:
                builds[case.name] += job.result()
        finally:
            pool.shutdown(cancel_futures=True)
    if arguments.build_time:
        build_time.peer_seconds()
    return builds


def contenders_of(
    case: Case, builds: list[Build], with_libraries: bool
) -> dict[Entry, Contender | str]:
    """Each contender, or the reason for its absence."""
    found: dict[Entry, Contender | str] = {
        build.entry: Compiled(case, build.library) if build.library else build.refusal
        for build in builds
    }
    if with_libraries:
        from . import libraries

        libraries.hessboost_driver()
        found.update(libraries.load(case))
    return found


def measure(case: Case, builds: list[Build], arguments: argparse.Namespace) -> Results:
    results = Results(case)
    turn_ns, rounds = (LARGE_TURN_NS, LARGE_ROUNDS) if case.is_large else (TURN_NS, ROUNDS)
    watches: dict[tuple[Entry, str], Stopwatch] = {}
    for entry, contender in contenders_of(case, builds, arguments.only != "ours").items():
        if isinstance(contender, str):
            results.refusals[entry.tool] = contender
            continue
        for work in (work for work in arguments.works if work in contender.works):
            watches[entry, work] = Stopwatch(contender, work, turn_ns=turn_ns)
    results.times = [Time(*key, ns) for key, ns in race(watches, rounds).items()]
    results.save()
    if arguments.only == "ours":
        results.recall_others()
    return results


def print_report(results: list[Results], arguments: argparse.Namespace) -> None:
    if arguments.only == "ours":
        print("**For tuning only: the others' times are from an earlier run.**\n")
    report.print_goals(results)
    report.print_losses(results)
    report.print_summaries(results, ours.LAYOUTS)
    for work in reversed(arguments.works):
        report.print_times(results, work, arguments.cpus or CPUS)
    report.print_builds(results)
    if arguments.only != "ours":
        report.print_peers(results)
        report.print_models(results)


def main() -> None:
    arguments = parse_arguments()
    builds = {} if arguments.recall else build(arguments)
    if arguments.build_only:
        for case in arguments.cases:
            contenders_of(case, [], arguments.only != "ours")
        return
    results, sweep_rows = [], []
    for case in arguments.cases:
        if arguments.recall:
            results.append(Results.last(case))
            continue
        print(f"timing {case.name}", file=sys.stderr)
        results.append(measure(case, builds[case.name], arguments))
        if arguments.sweep and (case.name in sweep.MODELS or arguments.models != ["*"]):
            sweep_rows += sweep.measure(results[-1], builds[case.name], arguments.cpus or CPUS)
    print_report(results, arguments)
    if sweep_rows:
        sweep.print_sweep(sweep_rows)
    if arguments.build_time:
        build_time.print_build_times(arguments.treeforge)
    if arguments.source_size:
        source_size.print_source_sizes(arguments.cases, arguments.treeforge)
    if arguments.chart:
        from . import chart

        chart.draw(results, arguments.chart)


if __name__ == "__main__":
    main()
