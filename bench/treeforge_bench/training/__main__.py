"""Training time beside the peers, on one thread unless stated, and how time and memory grow."""

import argparse

from ..common import add_assets_argument
from . import contenders, scale, speed
from .report import print_targets

SECTIONS = {
    "tree": speed.one_tree,
    "data": speed.public_data,
    "forests": speed.default_forests,
    "pruning": speed.pruning,
    "command": speed.command,
    "threads": speed.threads,
    "size": scale.size,
    "cliffs": scale.cliffs,
    "chains": scale.chains,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/run training", description=__doc__)
    add_assets_argument(parser, required=False)
    parser.add_argument("--only", nargs="+", choices=SECTIONS, help="run only these sections")
    arguments = parser.parse_args()
    sections = arguments.only or list(SECTIONS)
    if {"data", "forests"} & set(sections) and arguments.assets is None:
        parser.error("the data and forests sections need --assets")

    contenders.build()
    if targets := [target for name in sections for target in SECTIONS[name](arguments.assets)]:
        print_targets(targets)


if __name__ == "__main__":
    main()
