"""The cache of compiled models. `test_model.py` checks what they predict."""

import os
import pickle
import subprocess
import sys

import pytest
import treeforge

ROWS = [[0], [1]]
SCRIPT = (
    "import pickle, sys; print(pickle.load(open(sys.argv[1], 'rb')).compile().predict([[1]])[0])"
)


def model(value):
    return treeforge.TreeRegressor(prune="none").fit(ROWS, [0, value]).model_


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("TREEFORGE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def compiler(tmp_path, monkeypatch):
    """A compiler that logs its builds, and whose processor is whatever `FEATURE` says."""
    script, log = tmp_path / "cc", tmp_path / "log"
    script.write_text(
        f'#!/bin/sh\ncase "$*" in *-shared*) echo >>{log};; esac\nexec cc -D"${{FEATURE:-A}}" "$@"'
    )
    script.chmod(0o755)
    monkeypatch.setenv("CC", str(script))
    return lambda: len(log.read_text())


def elsewhere(path):
    return subprocess.Popen([sys.executable, "-c", SCRIPT, path], stdout=subprocess.PIPE)


def test_a_library_is_built_once_for_each_model_compiler_and_processor(
    folder, compiler, monkeypatch
):
    assert [model(value).compile().predict(ROWS)[1] for value in (5, 5, 6)] == [5, 5, 6]
    assert compiler() == 2
    monkeypatch.setenv("FEATURE", "__AVX9__")
    model(5).compile()
    monkeypatch.setenv("CC", os.environ["CC"] + " -g")
    model(5).compile()
    monkeypatch.setattr("treeforge._compile.VERSION", "9.0.0")
    model(5).compile()
    assert compiler() == len(os.listdir(folder)) == 5
    assert folder.stat().st_mode & 0o777 == 0o700


def test_processes_share_one_build_and_mend_a_damaged_one(folder, compiler, tmp_path):
    path = tmp_path / "model.pickle"
    path.write_bytes(pickle.dumps(model(5)))
    workers = [elsewhere(path) for _ in range(4)]
    assert [worker.communicate()[0] for worker in workers] == [b"5.0\n"] * 4
    assert compiler() == 1

    (library,) = folder.iterdir()
    library.write_bytes(b"")
    assert elsewhere(path).communicate()[0] == b"5.0\n"


def test_the_default_folder_is_the_users_cache(tmp_path, monkeypatch):
    monkeypatch.delenv("TREEFORGE_CACHE")
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path))
    model(5).compile()
    assert [path.parent.name for path in tmp_path.rglob("*.so")] == ["treeforge"]


def test_a_folder_that_others_can_write_to_is_refused(folder):
    folder.mkdir()
    folder.chmod(0o777)
    with pytest.raises(PermissionError, match="other users can write"):
        model(5).compile()


def test_a_pickle_is_compiled_again_where_it_can_be(folder, monkeypatch):
    saved = pickle.dumps(model(5).compile())
    assert pickle.loads(saved).is_compiled
    monkeypatch.setenv("CC", "no-such-compiler")
    with pytest.warns(UserWarning, match="uncompiled.*no-such-compiler"):
        plain = pickle.loads(saved)
    assert (plain.is_compiled, plain.predict(ROWS)[1]) == (False, 5)


def test_a_failed_build_says_why_and_leaves_nothing(folder, monkeypatch):
    monkeypatch.setenv("CC", "cc -ffast-math")
    with pytest.raises(RuntimeError, match="#error"):
        model(5).compile()
    assert os.listdir(folder) == []


def test_a_full_cache_loses_the_library_that_went_unused_for_longest(folder, compiler, monkeypatch):
    model(5).compile()
    (first,) = folder.iterdir()
    monkeypatch.setattr("treeforge._compile.CACHE_BYTES", 2.5 * first.stat().st_size)
    (folder / "own.so").write_bytes(bytes(10**6))
    loaded = model(6).compile()
    for age, path in enumerate(sorted(folder.iterdir(), key=lambda own: own != first)):
        os.utime(path, (age, age))
    model(5).compile()
    model(7).compile()
    assert (len(os.listdir(folder)), compiler()) == (3, 3)
    assert first.exists()
    assert (folder / "own.so").exists()
    assert loaded.predict(ROWS)[1] == model(6).compile().predict(ROWS)[1] == 6
    assert compiler() == 4
