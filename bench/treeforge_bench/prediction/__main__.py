"""Times Treeforge's generated code beside its peers, on one thread.

Models, rows and builds are kept under target/bench/prediction; delete that to start afresh.
"""

import argparse
import fnmatch
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from ..common import add_assets_argument
from . import build_time, ours, peers, report, sweep
from .cases import CASES, LARGE_FOREST, Case
from .contenders import OURS, WORKS, Compiled, Contender, Entry
from .peers import Build
from .results import Results, Time
from .timing import Stopwatch, race
from .toolchains import CPUS


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run prediction", description=__doc__)
    add_assets_argument(parser)
    add = parser.add_argument
    add("--models", nargs="+", default=["*"], metavar="PATTERN", help="names, or such as 'xgb-*'")
    add("--held-out", action="store_true", help="add the models that are kept out of tuning")
    add("--compilers", nargs="+", choices=ours.TOOLCHAINS, default=ours.TOOLCHAINS)
    add("--layouts", nargs="+", choices=ours.LAYOUTS, default=ours.LAYOUTS)
    add("--cpus", nargs="+", choices=CPUS, default=CPUS, help="CPU flags, on both sides")
    add("--works", nargs="+", choices=WORKS, default=WORKS)
    add("--only", choices=["ours", "peers"], help="for tuning; ours shows the peers' last times")
    add("--build-only", action="store_true", help="build and check everything, and time nothing")
    add("--sweep", action="store_true", help="also time batch sizes; on in an unfiltered run")
    add("--build-time", action="store_true", help="also time the build; on in an unfiltered run")
    add("--chart", type=Path, metavar="FILE", help="draw the speed-ups as SVG")
    add("--jobs", type=int, help="builds at once")
    arguments = parser.parse_args()
    if arguments.models == ["*"] and not arguments.only and "native" in arguments.cpus:
        arguments.sweep = arguments.build_time = True
    arguments.cases = [
        case
        for case in CASES
        if any(fnmatch.fnmatch(case.name, pattern) for pattern in arguments.models)
        and (arguments.held_out or not case.held_out)
    ]
    if not arguments.cases:
        parser.error(f"no model matches; they are {', '.join(case.name for case in CASES)}")
    return arguments


def prepare(case: Case, arguments: argparse.Namespace) -> None:
    if not (case.folder / "shape.json").exists():
        from . import fitting

        fitting.prepare(case, arguments.assets)
    if arguments.only != "peers":
        ours.model_file(case)


def our_entries(case: Case, arguments: argparse.Namespace) -> list[Entry]:
    """An ensemble's fixed layouts only serve to judge `auto`, which is done with native flags."""
    return [
        Entry(OURS, compiler, cpu, layout)
        for layout in arguments.layouts
        for compiler in arguments.compilers
        for cpu in arguments.cpus
        if case.is_tree or layout == "auto" or cpu == "native" or len(arguments.cpus) == 1
    ]


def build(arguments: argparse.Namespace) -> dict[str, list[Build]]:
    """Fits, generates, compiles and checks whatever is not cached."""
    with ProcessPoolExecutor(arguments.jobs) as pool:
        cases = arguments.cases + arguments.build_time * [LARGE_FOREST]
        list(pool.map(prepare, cases, [arguments] * len(cases)))
        jobs = []
        for case in arguments.cases:
            if arguments.only != "peers":
                groups = [[entry] for entry in our_entries(case, arguments)]
                jobs += [(case, pool.submit(ours.build_all, case, group)) for group in groups]
            if arguments.only != "ours":
                groups = peers.entries(case, arguments.cpus)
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

        found.update(libraries.load(case))
    return found


def measure(case: Case, builds: list[Build], arguments: argparse.Namespace) -> Results:
    results = Results(case)
    stopwatches: dict[tuple[Entry, str], Stopwatch] = {}
    for entry, contender in contenders_of(case, builds, arguments.only != "ours").items():
        if isinstance(contender, str):
            results.refusals[entry.tool] = contender
        else:
            works = [work for work in arguments.works if work in contender.works]
            stopwatches |= {(entry, work): Stopwatch(contender, work) for work in works}
    results.times = [Time(entry, work, ns) for (entry, work), ns in race(stopwatches).items()]
    if arguments.only == "ours":
        results.recall_peers()
    else:
        results.save_peers()
    return results


def print_report(results: list[Results], arguments: argparse.Namespace) -> None:
    if arguments.only == "ours":
        print("**For tuning only: the peers' times are from an earlier run.**\n")
    for cpu in arguments.cpus:
        report.print_goals(results, cpu)
    report.print_every_model_goals(results)
    for cpu in arguments.cpus:
        for work in arguments.works:
            report.print_times(results, work, cpu)
    if arguments.only == "ours":
        report.print_builds(results)
    else:
        report.print_peers(results, arguments.cpus[0])
        report.print_models(results)


def main() -> None:
    arguments = parse_arguments()
    builds = build(arguments)
    if arguments.build_only:
        for case in arguments.cases:
            contenders_of(case, [], arguments.only != "ours")
        return
    results, sweep_rows = [], []
    for case in arguments.cases:
        print(f"timing {case.name}", file=sys.stderr)
        results.append(measure(case, builds[case.name], arguments))
        if arguments.sweep and (case.name in sweep.MODELS or arguments.models != ["*"]):
            sweep_rows += sweep.measure(results[-1], builds[case.name])
    print_report(results, arguments)
    if sweep_rows:
        sweep.print_sweep(sweep_rows)
    if arguments.build_time:
        build_time.print_build_times()
    if arguments.chart:
        from . import chart

        chart.draw(results, arguments.chart)


if __name__ == "__main__":
    main()
