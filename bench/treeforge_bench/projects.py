"""Cargo projects that use Treeforge as a user's would."""

import shutil
from pathlib import Path

from .common import CACHE, ROOT, cache_dir, run

TARGET = CACHE / "projects" / "target"


def create(
    name: str, dependencies: list[str], build_dependencies: list[str], more: str = ""
) -> Path:
    """A package that depends on these crates of the repository, with `more` in its manifest."""

    def lines(crates: list[str]) -> str:
        return "".join(f"treeforge-{crate}.path = '{ROOT / crate}'\n" for crate in crates)

    shutil.rmtree(cache_dir("projects", name))
    folder = cache_dir("projects", name, "src").parent
    (folder / "Cargo.toml").write_text(
        f"[package]\nname = '{name}'\nedition = '2024'\n[dependencies]\n{lines(dependencies)}"
        f"[build-dependencies]\n{lines(build_dependencies)}[workspace]\n{more}"
    )
    shutil.copy(ROOT / "Cargo.lock", folder)
    return folder


def build_command(folder: Path) -> list[str]:
    manifest = str(folder / "Cargo.toml")
    return [
        "cargo",
        "build",
        "-q",
        "--release",
        "--manifest-path",
        manifest,
        f"--target-dir={TARGET}",
    ]


def build(folder: Path) -> Path:
    """The release binary."""
    run(*build_command(folder))
    return TARGET / "release" / folder.name
