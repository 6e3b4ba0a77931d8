"""Models and data for the checks that need a browser, Graphviz or a boosting library."""

import subprocess
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost

ROOT = Path(__file__).resolve().parents[2]
HOSTILE_NAMES = [
    '</svg><script>alert("x")</script>',
    "<img src=x.png onerror=alert(1)> &amp; \\N \\",
    '"]; evil [label="\x1b[31m\ufffe',
    "W" * 300,
    "幅の広い名前" * 9,
]


class Folder:
    """Holds NAME.json and NAME.csv for each case."""

    def __init__(self, path):
        self.path = path

    def run(self, *arguments):
        command = [ROOT / "target" / "debug" / "treeforge", *arguments]
        result = subprocess.run(command, cwd=self.path, capture_output=True, text=True, check=False)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def train(self, name, table, target, *options):
        table.to_csv(self.path / f"{name}.csv", index=False)
        self.run("train", f"{name}.csv", "--target", target, "-o", f"{name}.json", *options)


def hostile_table(random):
    *features, target = HOSTILE_NAMES
    table = pd.DataFrame(random.random((300, len(features))), columns=features)
    table[features[0]] = random.choice(HOSTILE_NAMES, 300)
    table[target] = [HOSTILE_NAMES[int(total * 1.6)] for total in table[features[1:]].sum(axis=1)]
    return table


def save_boosted(path, random):
    x = pd.DataFrame(random.random((3000, 3)), columns=["a", "b", "c"])
    x["code"] = random.integers(0, 300, len(x))
    score = 3 * x["a"] * x["b"] + np.sin(x["code"]) + random.random(len(x))
    x.loc[::9, "b"] = np.nan

    classes = pd.qcut(score, 3, labels=False)
    x.assign(target=classes).to_csv(path / "xgboost.csv", index=False)
    options = {"objective": "multi:softprob", "num_class": 3, "max_depth": 5, "nthread": 1}
    xgboost.train(options, xgboost.DMatrix(x, classes), 5).save_model(path / "xgboost.json")

    x.assign(target=score).to_csv(path / "lightgbm.csv", index=False)
    data = lightgbm.Dataset(x, score, categorical_feature=["code"])
    options = {"verbose": -1, "num_threads": 1, "min_data_per_group": 5, "cat_smooth": 1}
    lightgbm.train(options, data, 10).save_model(path / "lightgbm.json")


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    folder = Folder(tmp_path_factory.mktemp("views"))
    random = np.random.default_rng(0)
    folder.train("houses", pd.read_csv(ROOT / "data" / "houses.csv"), "price")
    penguins = pd.read_csv(ROOT / "data" / "penguins.csv")
    folder.train("penguins", penguins, "species")
    folder.train("threshold", penguins, "sex", "--threshold", "0.3")
    folder.train("hostile", hostile_table(random), HOSTILE_NAMES[-1], "--prune", "none")
    save_boosted(folder.path, random)
    return folder


@pytest.fixture(params=["penguins", "houses", "threshold", "hostile", "xgboost", "lightgbm"])
def name(request):
    return request.param
