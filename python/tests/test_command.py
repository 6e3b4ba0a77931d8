"""The command in the package behaves as the executable does."""

import os
import signal
import subprocess
import sys
import time

import pytest
from conftest import ROOT

COMMAND = [sys.executable, "-m", "treeforge"]


def test_it_starts_without_numpy():
    line = [sys.executable, "-X", "importtime", *COMMAND[1:], "--version"]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    assert done.stdout.startswith("treeforge 0.")
    assert "treeforge._native" in done.stderr
    assert "numpy" not in done.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["inspect", b"no\xffsuch.json"], 1, "error: no\ufffdsuch.json"),
        (["inspect"], 2, "Usage: treeforge inspect"),
        (["train", "x.csv", "--target=y", "--max-depth=0", "-o-"], 2, "--max-depth must be"),
    ],
)
def test_a_failure_has_its_status_and_no_traceback(arguments, status, message):
    done = subprocess.run(COMMAND + arguments, capture_output=True, text=True, check=False)
    assert done.returncode == status
    assert message in done.stderr
    assert "Traceback" not in done.stderr


def test_a_closed_pipe_is_no_failure():
    reading, writing = os.pipe()
    os.close(reading)
    line = [*COMMAND, "completions", "bash"]
    done = subprocess.run(line, stdout=writing, stderr=subprocess.PIPE, check=False)
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, b"")


def test_ctrl_c_ends_it_at_once(tmp_path):
    with subprocess.Popen(
        [*COMMAND, "train", "--target=price", "-o", tmp_path / "model.json", "-"],
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # noqa: PLW1509
    ) as process:
        # This is more than a pipe holds, so the command is reading by the time that it is written.
        process.stdin.write(b"size,price\n" + b"1,2\n" * 100_000)
        process.stdin.flush()
        time.sleep(0.05)
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=30) == -signal.SIGINT
        assert process.stderr.read() == b""
    assert os.listdir(tmp_path) == []


def test_a_closed_stream_does_not_spoil_the_output(tmp_path, command):
    data = ROOT / "data/penguins.csv"
    line = [*COMMAND, "train", data, "--target=species", "-o", tmp_path / "model.json"]
    subprocess.run(line, preexec_fn=lambda: os.closerange(0, 3), check=True)
    assert (tmp_path / "model.json").read_text() == command(
        "train", data, "--target=species", "-o-"
    )
