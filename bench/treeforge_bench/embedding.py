"""Times what the macro and a build script add to a Cargo build."""

import argparse
import json
import os
import re
import shutil
import subprocess
from pathlib import Path

from . import projects
from .common import ROOT, friedman_csv, print_table, run, timed, treeforge, verdict

MOST_CRATES, MOST_CLEAN_SECONDS = 13, 10
MOST_EXPANSION_SECONDS = {"1k": 0.05, "100k": 1}
MOST_SECONDS, MOST_GIGABYTES = 20, 2
TRAINING_ROWS = 20_000
EXAMPLE = ROOT / "examples" / "train-in-build"

# Options of `train` on 8,000 rows, which give models of about these many nodes.
MODELS = {
    "1k": ["--prune", "none", "--max-leaf-nodes", 500],
    "10k": ["--prune", "none", "--max-leaf-nodes", 5000],
    "100k": ["--prune", "none", "--trees", 10],
    "1m": ["--prune", "none", "--trees", 100],
}
MAIN = 'fn main() {{ println!("{{}}", {}(&std::hint::black_box([0.5; 16]))); }}\n'
# For each way in: the crates it depends on, its build dependencies, and its main.rs.
WAYS = {
    "function": (
        ["macros"],
        [],
        '#[treeforge_macros::model("model.json")]\nfn predict(x: &[f32; 16]) -> f64;\n'
        + MAIN.format("predict"),
    ),
    "module": (
        ["macros"],
        [],
        '#[treeforge_macros::model("model.json")]\nmod m {}\n' + MAIN.format("m::predict"),
    ),
    "build-rs": (
        [],
        ["codegen"],
        'include!(concat!(env!("OUT_DIR"), "/model.rs"));\n' + MAIN.format("predict"),
    ),
}
BUILD_SCRIPT = 'fn main() { treeforge_codegen::Build::new("model.json").compile().unwrap(); }\n'


def model_file(size: str) -> Path:
    data = friedman_csv(8_000)
    file = data.with_name(f"embedding-{size}.json")
    treeforge("train", data, "--target", "y", *MODELS[size], "-o", file)
    return file


def model_project(way: str, model: Path) -> Path:
    dependencies, build_dependencies, main = WAYS[way]
    folder = projects.create(way, dependencies, build_dependencies)
    (folder / "src" / "main.rs").write_text(main)
    if build_dependencies:
        (folder / "build.rs").write_text(BUILD_SCRIPT)
    shutil.copy(model, folder / "model.json")
    return folder


def training_project(name: str, optimised: bool) -> Path:
    """The example, on more rows, with or without its profile settings."""
    manifest = (EXAMPLE / "Cargo.toml").read_text()
    profiles = manifest[manifest.index("[profile") : manifest.index("[workspace]")]
    folder = projects.create(name, [], ["codegen", "trainer"], optimised * profiles)
    script = (EXAMPLE / "build.rs").read_text().replace('"price"', '"y"')
    data = str(friedman_csv(TRAINING_ROWS))
    (folder / "build.rs").write_text(script.replace("../../data/houses.csv", data))
    (folder / "src" / "main.rs").write_text("fn main() {}")
    return folder


def expansion_seconds(folder: Path) -> float:
    """The least of three timings of rustc's own macro-expansion pass."""
    macros = max(
        projects.TARGET.glob("release/deps/libtreeforge_macros-*.so"), key=os.path.getmtime
    )
    command = ["rustc", "--edition=2024", "--emit=metadata", "-Ztime-passes", "src/main.rs"]
    command.append(f"--extern=treeforge_macros={macros}")
    environment = os.environ | {"RUSTC_BOOTSTRAP": "1", "CARGO_MANIFEST_DIR": str(folder)}

    def once() -> float:
        log = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, text=True, check=True
        )
        return float(re.findall(r"time:\s*([\d.]+);.*macro_expand_crate", log.stderr)[0])

    return min(once() for _ in range(3))


def print_clean_builds(folders: dict[str, Path]) -> None:
    rows, met = [], True
    for way, name in [("function", "The macro"), ("build-rs", "build.rs")]:
        folder = folders[way]
        crates = set(run("cargo", "tree", "--prefix=none", "--no-dedupe", cwd=folder).splitlines())
        seconds, _ = timed("cargo", "build", "-q", "--manifest-path", folder / "Cargo.toml")
        shutil.rmtree(folder / "target")
        met &= len(crates) - 1 <= MOST_CRATES and seconds < MOST_CLEAN_SECONDS
        rows.append([name, len(crates) - 1, f"{seconds:.1f}"])
    title = "A clean debug build, with a tree of 1,000 nodes"
    print_table(["Through", "Crates", "Seconds"], rows, title)
    print(f"At most {MOST_CRATES} crates, in under {MOST_CLEAN_SECONDS} s: {verdict(met)}\n")


def print_rebuilds(folders: dict[str, Path], models: dict[str, Path]) -> None:
    rows, met = [], True
    for size, model in models.items():
        builds = []
        for folder in folders.values():
            shutil.copy(model, folder / "model.json")
            builds.append(timed(*projects.build_command(folder)))
        expansions = [expansion_seconds(folders[way]) for way in ["function", "module"]]
        gigabytes = max(megabytes for _, megabytes in builds) / 1024
        met &= max(expansions) < MOST_EXPANSION_SECONDS.get(size, MOST_SECONDS)
        met &= max(builds)[0] < MOST_SECONDS and gigabytes < MOST_GIGABYTES
        nodes = json.loads(treeforge("inspect", model, "--json"))["nodes"]
        times = [f"{seconds:.3f}" for seconds in expansions] + [f"{s:.1f}" for s, _ in builds]
        rows.append([f"{nodes:,}", *times, f"{gigabytes:.2f}"])
    header = ["Nodes", "Expand a function", "Expand a module", "Build a function"]
    header += ["Build a module", "Build by build.rs", "Peak GB"]
    print_table(header, rows, "Seconds for a release build after the model changes")
    print(f"Expansion and builds within their targets: {verdict(met)}\n")


def print_training(folders: dict[int, Path]) -> None:
    rows = []
    for level, folder in folders.items():
        friedman_csv(TRAINING_ROWS).touch()
        rows.append([level, f"{timed(*projects.build_command(folder))[0]:.1f}"])
    title = f"Training in a build script, {TRAINING_ROWS:,} rows of 16 features"
    print_table(["The trainer's opt-level", "Seconds"], rows, title)


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run embedding", description=__doc__)
    parser.add_argument("--build-only", action="store_true", help="set up, and time nothing")
    arguments = parser.parse_args()
    models = {size: model_file(size) for size in MODELS}
    folders = {way: model_project(way, models["1k"]) for way in WAYS}
    trainers = {level: training_project(f"train-{level}", level > 0) for level in [0, 3]}
    for folder in [*trainers.values(), *folders.values()]:
        projects.build(folder)
    if not arguments.build_only:
        print_clean_builds(folders)
        print_rebuilds(folders, models)
        print_training(trainers)


if __name__ == "__main__":
    main()
