import argparse

from treeforge_bench import firmware
from treeforge_bench.common import add_assets_argument
from treeforge_bench.firmware import budgets, same_model

PARTS = {"same-model": same_model.report, "budgets": budgets.report}

parser = argparse.ArgumentParser(prog="bench/run firmware", description=firmware.__doc__)
add_assets_argument(parser)
parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
arguments = parser.parse_args()
for part in arguments.parts:
    PARTS[part](arguments.assets)
