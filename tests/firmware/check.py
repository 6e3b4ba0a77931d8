"""Generated code on emulated microcontrollers, against the interpreter."""

import io
import json
import os
import re
import shutil
import subprocess
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest
from treeforge_bench.common import ROOT, run
from treeforge_bench.firmware.devices import AVR, BOARD, CORTEX_M0, entry, parse

TREEFORGE = ROOT / "target" / "debug" / "treeforge"
FIXTURES = ROOT / "tests" / "imports" / "fixtures"
TARGET = "thumbv6m-none-eabi"
STRICT = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror"]
TYPES = {"i16": np.int16, "i32": np.int32, "f32": np.float32, "f64": np.float64}
SOFT_FLOAT = re.compile(r"__aeabi_(c?[fd]|u?[il]2[fd])|^__\w+[sd]f\d?$")
SOFT_DOUBLE = re.compile(r"__aeabi_(c?d|\w+2d)|^__\w+df\d?$")
EXAMPLE_OUTPUT = ["self-test passed", "Adelie", "Chinstrap", "Gentoo"]

TRAINED = {
    "tree": ("penguins", "--target species --prune none"),
    "votes": ("penguins", "--target species --trees 9"),
    "shares": ("penguins", "--target sex --trees 7 --max-depth 3"),
    "value": ("houses", "--target price --max-depth 6 --prune none"),
    # Its tables have more bits than a 16-bit number counts.
    "values": ("houses", "--target price --trees 12 --max-depth 7"),
    "small-classes": ("penguins", "--target species --boost --max-bytes 300"),
    "small-sex": ("penguins", "--target sex --boost --max-bytes 200"),
    "small-value": ("houses", "--target price --boost --max-bytes 1500"),
}
INTEGERS = "--scale 10 --missing --input"


@dataclass(frozen=True)
class Case:
    model: str
    options: str
    #: Whether `predict` adds floats, and so may link routines for them.
    adds_floats: bool = False
    #: Code for desktops keeps Rust's bounds checks.
    is_for_desktops: bool = False

    def option(self, name, default):
        words = self.options.split()
        return words[words.index(name) + 1] if name in words else default


CASES = [
    Case("tree", f"--layout compact {INTEGERS} i16"),
    Case("tree", "--layout if-else --no-fpu"),
    Case("votes", f"--layout if-else {INTEGERS} i16"),
    Case("votes", f"--layout branchless {INTEGERS} i32"),
    Case("shares", "--layout compact"),
    Case("value", f"--layout compact --output i16 {INTEGERS} i16"),
    Case("values", "--layout compact --output f32", adds_floats=True),
    Case("values", f"--layout compact --output i32 {INTEGERS} i32"),
    Case("small-classes", f"{INTEGERS} i16"),
    Case("small-sex", ""),
    Case("small-value", "--output f32"),
    Case("small-value", f"--output i32 {INTEGERS} i32"),
    Case("xgboost-multi-softprob.json", "--layout compact"),
    Case("xgboost-multi-softprob.json", "--layout compact --leaf-bits 6"),
    Case("xgboost-3.2-codes.json", "--output f32", adds_floats=True, is_for_desktops=True),
    Case("lightgbm-zero-missing.txt", "--layout compact --input f32 --output i32"),
    Case(
        "lightgbm-poisson.txt",
        "--layout branchless --no-fpu --input f32 --output f32",
        adds_floats=True,
    ),
]
each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case.model} {case.options}")


@pytest.fixture(scope="session")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for name, (data, options) in TRAINED.items():
        run(TREEFORGE, "train", ROOT / f"data/{data}.csv", *options.split(), "-o", folder / name)
    for name in {case.model for case in CASES} - set(TRAINED):
        run(TREEFORGE, "import", FIXTURES / name, "-o", folder / name)
    return folder


class Trial:
    """A case's rows, and what `treeforge predict` says of them. An imported model has only the rows
    of its self-test."""

    def __init__(self, case, models):
        self.case, self.model = case, models / case.model
        facts = json.loads(self.model.read_text())
        self.classes = facts["targets"][0].get("classes")
        self.inputs = TYPES[case.option("--input", "f32")]
        self.answer = np.int16 if self.classes else TYPES[case.option("--output", "f64")]
        self.rows = np.zeros((1, len(facts["features"])), self.inputs)
        self.expected = None
        if case.model in TRAINED:
            data = ROOT / f"data/{TRAINED[case.model][0]}.csv"
            table = pd.read_csv(data)
            # The first rows hold gaps, and the rest are spread over the classes.
            chosen = [*range(12), *range(12, len(table), len(table) // 40)]
            columns = [self.column(table[f["name"]], f) for f in facts["features"]]
            self.rows = np.column_stack(columns)[chosen]
            printed = io.StringIO(run(TREEFORGE, "predict", self.model, data))
            self.expected = pd.read_csv(printed).iloc[chosen, 0].to_numpy()

    def column(self, cells, feature):
        codes = {name: code for code, name in enumerate(feature.get("categories", []))}
        numbers = (cells.map(codes) if codes else cells).to_numpy(float)
        if self.inputs == np.float32:
            return numbers.astype(np.float32)
        scaled = np.round(numbers * (10 if feature.get("whole_numbers") is False else 1))
        return np.nan_to_num(scaled, nan=np.iinfo(self.inputs).min).astype(self.inputs)

    def compile(self, path):
        command = [TREEFORGE, "compile", self.model, *self.case.options.split(), "--self-test"]
        self.report = subprocess.run(
            [*command, "-o", path], capture_output=True, text=True, check=True
        ).stderr

    def assert_right(self, answers):
        if self.expected is None:
            return
        if self.classes:
            assert [self.classes[answer] for answer in answers] == list(self.expected)
            return
        scale = re.search(r"divided by (\S+)", self.report)
        stated = re.search(r"(?:is within|by at most) ([-+.\de]+)", self.report)
        bound = float(stated[1]) if stated else 0
        values = answers.astype(float) / (float(scale[1]) if scale else 1)
        assert np.abs(values - self.expected).max() <= bound

    def assert_flash_is_bounded(self, flash):
        assert flash <= int(re.search(r"at most (\d+) of flash", self.report)[1])

    def assert_links_no_needless_floats(self, symbols):
        forbidden = SOFT_DOUBLE if self.case.adds_floats else SOFT_FLOAT
        assert [symbol for symbol in symbols if forbidden.search(symbol)] == []


def build(device, folder, call, inputs, answer):
    (folder / "model.c").write_text(entry("m.h", call, inputs, answer))
    device.cc(*STRICT, "-c", folder / "model.c", "-o", folder / "model.o")
    return folder / "model.o"


@each_case
@pytest.mark.parametrize("device", [CORTEX_M0, AVR], ids=lambda device: device.name)
def test_c(device, case, models, tmp_path):
    trial = Trial(case, models)
    trial.compile(tmp_path / "m.h")
    model = build(device, tmp_path, "m_predict(x)", trial.inputs, trial.answer)
    assert device.sizes(model)[1] == 0, "a model takes no static RAM"
    # An AVR's float routines are in its libm.
    libraries = ["-lgcc", "-lm"] if device == AVR else ["-lgcc"]
    alone = device.link_alone(model, "-nostdlib", *libraries)
    trial.assert_links_no_needless_floats(device.symbols(alone))
    if device == CORTEX_M0 and not case.is_for_desktops:
        trial.assert_flash_is_bounded(device.sizes(alone)[0])
    trial.assert_right(device.predict(model, trial.rows, trial.answer)[0])

    model = build(device, tmp_path, "m_self_test()", trial.inputs, np.int16)
    assert list(device.predict(model, trial.rows[:1], np.int16)[0]) == [0]


def cargo(folder, *arguments):
    return run("cargo", *arguments, *os.environ.get("CARGO_CORE", "").split(), cwd=folder)


@pytest.fixture(scope="session")
def rust_programs(models, tmp_path_factory):
    """One program for each case, in which a reachable panic is a link error."""
    folder, trials = tmp_path_factory.mktemp("rust"), [Trial(case, models) for case in CASES]
    for index, trial in enumerate(trials):
        source = folder / f"src/bin/case{index}"
        source.mkdir(parents=True)
        trial.compile(source / "m.rs")
        (source / "rows.bin").write_bytes(trial.rows.tobytes())
        answer = "i16" if trial.classes else "m::Output"
        harness = (ROOT / "tests/firmware/harness.rs.in").read_text()
        if trial.case.is_for_desktops:
            harness = harness.replace("    generated_code_must_not_panic()\n", "    loop {}\n")
        (source / "main.rs").write_text(harness.replace("ANSWER", answer))
    (folder / "Cargo.toml").write_text(
        '[package]\nname = "cases"\nedition = "2024"\n[profile.release]\nopt-level = "s"\n'
    )
    flags = json.dumps(["-Dwarnings", f"-Clink-arg=-T{BOARD / 'link.ld'}"])
    cargo(
        folder,
        *["build", "--release", "--target", TARGET, "--target-dir", "target"],
        *["--config", f"target.{TARGET}.rustflags={flags}"],
    )
    programs = [folder / f"target/{TARGET}/release/case{index}" for index in range(len(CASES))]
    return dict(zip(CASES, zip(trials, programs, strict=True), strict=True))


@each_case
def test_rust(case, rust_programs):
    trial, program = rust_programs[case]
    trial.assert_links_no_needless_floats(CORTEX_M0.symbols(program))
    answers, wrong_in_self_test = parse(CORTEX_M0.emulate(program), len(trial.rows), trial.answer)
    trial.assert_right(answers)
    assert not wrong_in_self_test.any()


@pytest.mark.parametrize("file", ["m.h", "m.c"])
def test_an_avr_refuses_just_what_needs_a_wide_double(file, models, tmp_path):
    def compiles(model, call):
        run(TREEFORGE, "compile", models / model, "--layout", "compact", "-o", tmp_path / file)
        (tmp_path / "main.c").write_text(
            '#include "m.h"\nm_input x[M_N_FEATURES];\nm_output out[9];\n'
            f"int main(void) {{ {call}; }}\n"
        )
        AVR.cc(*STRICT, *tmp_path.glob("*.c"), "-o", tmp_path / "main.elf")

    compiles("shares", "return *m_class_name_P((size_t)m_predict(x)) + (int)out[0]")
    assert AVR.sizes(tmp_path / "main.elf")[1] == 4 * 7 + 4 * 9, "only x and out are in RAM"
    for model, call in [("shares", "m_predict_proba(x, out)"), ("value", "m_predict(x)")]:
        with pytest.raises(RuntimeError, match="needs a 64-bit double"):
            compiles(model, call)


@pytest.mark.parametrize(("max_depth", "most"), [(9, 0xF000), (99, 2**20)])
def test_an_avr_refuses_tables_beyond_its_arrays_or_pointers(max_depth, most, tmp_path):
    options = ["--target", "price", "--trees", "20", "--max-depth", max_depth]
    run(TREEFORGE, "train", ROOT / "data/houses.csv", *options, "-o", tmp_path / "model")
    options = ["--layout", "compact", "--output", "f32", "-o", tmp_path / "m.h"]
    run(TREEFORGE, "compile", tmp_path / "model", *options)
    assert 0x7FFF < int(re.search(r"m_nodes\[(\d+)\]", (tmp_path / "m.h").read_text())[1]) < most
    with pytest.raises(RuntimeError, match="too large for an AVR"):
        build(AVR, tmp_path, "m_predict(x)", np.float32, np.float32)


@pytest.mark.parametrize("model", [*TRAINED, *sorted({c.model for c in CASES} - set(TRAINED))])
def test_the_bound_on_flash_holds_for_other_options(model, models, tmp_path):
    for options in [
        "--layout compact",
        "--layout branchless --no-fpu",
        "--layout if-else --no-fpu",
    ]:
        # That would be slow to build.
        if model != "values" or "if-else" not in options:
            trial = Trial(Case(model, f"{options} --input f32"), models)
            trial.compile(tmp_path / "m.h")
            built = build(CORTEX_M0, tmp_path, "m_predict(x)", trial.inputs, trial.answer)
            trial.assert_flash_is_bounded(CORTEX_M0.sizes(CORTEX_M0.link_alone(built))[0])


def made_example(name, tmp_path, *targets):
    for folder in ["data", f"examples/{name}"]:
        shutil.copytree(ROOT / folder, tmp_path / folder)
    folder = tmp_path / "examples" / name
    run("make", "-C", folder, f"TREEFORGE={TREEFORGE}", "clean", *targets)
    return folder


def test_the_c_example(tmp_path):
    folder = made_example("cortex-m-c", tmp_path, "firmware.elf", f"CFLAGS=-Os {' '.join(STRICT)}")
    assert CORTEX_M0.emulate(folder / "firmware.elf").splitlines() == EXAMPLE_OUTPUT


def test_the_rust_example():
    folder, target = ROOT / "examples/cortex-m-rust", ROOT / "target/firmware"
    cargo(folder, "build", "--release", "--target-dir", target)
    program = target / TARGET / "release/example-cortex-m"
    assert CORTEX_M0.emulate(program).splitlines() == EXAMPLE_OUTPUT


def test_the_arduino_sketch(tmp_path):
    sketch = made_example("arduino", tmp_path, "penguins.h") / "arduino.ino"
    (tmp_path / "build").mkdir()
    run(
        *["arduino-builder", "-fqbn", "arduino:avr:uno", "-build-path", tmp_path / "build"],
        *["-hardware", "/usr/share/arduino/hardware", "-hardware", "/usr/share/arduino-builder"],
        # Debian's Arduino core uses a macro that its C++ compiler lacks.
        *["-tools", "/usr/bin", "-prefs", "compiler.cpp.extra_flags=-DDECIMAL_DIG=9", sketch],
    )
    # A sketch never ends, so the emulator is stopped once it has printed enough.
    command = ["timeout", "20", "simavr", "-m", "atmega328p", "-f", "16000000"]
    program = tmp_path / "build/arduino.ino.elf"
    with subprocess.Popen([*command, program], stderr=subprocess.PIPE, text=True) as emulator:
        lines = [emulator.stderr.readline() for _ in EXAMPLE_OUTPUT]
        emulator.terminate()
    assert [re.sub(r"\x1b\[\d+m|[.\n]", "", line) for line in lines] == EXAMPLE_OUTPUT
