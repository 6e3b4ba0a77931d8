"""Times what embedding adds to a Cargo build: a huge model, and training in a build script."""

import argparse
import json
import os
import time
from pathlib import Path

import pandas as pd

from . import projects
from .common import ROOT, cache_dir, friedman, print_table, run, treeforge, verdict

MOST_SECONDS, MOST_GIGABYTES = 20, 2
TRAINING_ROWS = 20_000
EXAMPLE = ROOT / "examples" / "train-in-build"

FOREST_PROGRAM = """#[treeforge_macros::model("{}")]
fn predict(x: &[f32; 16]) -> f64;

fn main() {{
    println!("{{}}", predict(&std::hint::black_box([0.5; 16])));
}}"""


def friedman_csv(rows: int) -> Path:
    file = cache_dir("embedding") / f"friedman-{rows}.csv"
    x, y = friedman(rows)
    pd.DataFrame(x).add_prefix("x").assign(price=y).to_csv(file, index=False)
    return file


def forest_project() -> Path:
    """100 unpruned trees, of just over a million nodes in all."""
    folder = projects.create("million-nodes", ["macros"], [])
    options = ["--target", "price", "--trees", 100, "--min-samples-leaf", 1]
    treeforge("train", friedman_csv(8_000), *options, "-o", folder / "forest.json")
    (folder / "src" / "main.rs").write_text(FOREST_PROGRAM.format("forest.json"))
    return folder


def training_project(name: str, optimised: bool) -> Path:
    """The example, on more rows, with or without its profile settings."""
    manifest = (EXAMPLE / "Cargo.toml").read_text()
    profiles = manifest[manifest.index("[profile") : manifest.index("[workspace]")]
    folder = projects.create(name, [], ["codegen", "trainer"], optimised * profiles)
    script = (EXAMPLE / "build.rs").read_text()
    data = str(friedman_csv(TRAINING_ROWS))
    (folder / "build.rs").write_text(script.replace("../../data/houses.csv", data))
    (folder / "src" / "main.rs").write_text("fn main() {}")
    return folder


def rebuild(folder: Path, edited: Path) -> tuple[float, float]:
    """The seconds, and the largest process's gigabytes, of the build that follows an edit."""
    edited.touch()
    command = projects.build_command(folder)
    began = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(command[0], command, os.environ), 0)
    if status != 0:
        raise RuntimeError(f"{folder.name} does not build")
    return time.perf_counter() - began, usage.ru_maxrss / 2**20


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run embedding", description=__doc__)
    phase = parser.add_mutually_exclusive_group()
    phase.add_argument("--build-only", action="store_true", help="set up, and time nothing")
    phase.add_argument("--time-only", action="store_true", help="use the last run's projects")
    arguments = parser.parse_args()
    trainers = {"train-plain": False, "train-optimised": True}
    if not arguments.time_only:
        run(projects.build(forest_project()))
        for name, optimised in trainers.items():
            projects.build(training_project(name, optimised))
    if arguments.build_only:
        return

    forest = cache_dir("projects", "million-nodes")
    nodes = json.loads(treeforge("inspect", forest / "forest.json", "--json"))["nodes"]
    seconds, gigabytes = rebuild(forest, forest / "forest.json")
    met = verdict(seconds < MOST_SECONDS and gigabytes < MOST_GIGABYTES)
    header = ["Nodes", "Seconds", "Peak GB", f"Under {MOST_SECONDS} s and {MOST_GIGABYTES} GB"]
    row = [f"{nodes:,}", f"{seconds:.1f}", f"{gigabytes:.2f}", met]
    print_table(header, [row], "A forest through the macro to a release binary")

    data = cache_dir("embedding") / f"friedman-{TRAINING_ROWS}.csv"
    rows = [
        ["3" if optimised else "0", f"{rebuild(cache_dir('projects', name), data)[0]:.1f}"]
        for name, optimised in trainers.items()
    ]
    title = f"Training in a build script, {TRAINING_ROWS:,} rows of 16 features"
    print_table(["The trainer's opt-level", "Seconds"], rows, title)


if __name__ == "__main__":
    main()
