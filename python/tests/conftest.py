import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]
# scikit-learn skips its check of the array API unless this is set before SciPy is imported.
os.environ["SCIPY_ARRAY_API"] = "1"


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """A skip is a failure, so that no test goes unrun without anyone seeing it."""
    report = yield
    if report.skipped and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", report.longrepr[2]
    return report


@pytest.fixture(scope="session", autouse=True)
def cache(tmp_path_factory):
    os.environ["TREEFORGE_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def command(tmp_path):
    """Runs the command in a scratch folder, and gives what it printed."""

    def run(*arguments):
        line = [sys.executable, "-m", "treeforge", *map(str, arguments)]
        done = subprocess.run(line, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


@pytest.fixture(scope="session")
def penguins():
    return pd.read_csv(ROOT / "data/penguins.csv")
