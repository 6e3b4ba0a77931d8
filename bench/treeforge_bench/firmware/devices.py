"""Building a model for a Cortex-M0 or an AVR, and running it on an emulator."""

import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from treeforge_bench.common import ROOT, run

BOARD = ROOT / "examples" / "cortex-m-c"
HARNESS = Path(__file__).with_name("harness.c")
SMALL = ("-Os", "-ffunction-sections", "-fdata-sections", "-Wl,--gc-sections")
C_TYPES = {"int16": "int16_t", "int32": "int32_t", "float32": "float", "float64": "double"}
EMULATOR_SECONDS = 60


@dataclass(frozen=True)
class Device:
    name: str
    toolchain: str
    target: tuple[str, ...]
    #: What links the harness into a program.
    board: tuple[object, ...]
    #: The command that runs the program named after it.
    emulator: tuple[str, ...]

    def cc(self, *arguments: object) -> None:
        run(f"{self.toolchain}-gcc", *self.target, *SMALL, *arguments)

    def sizes(self, program: Path) -> tuple[int, int]:
        """The bytes of flash and of static RAM."""
        text, data, bss = map(int, run(f"{self.toolchain}-size", program).split()[6:9])
        return text + data, data + bss

    def table_bytes(self, program: Path) -> int:
        """The size of the read-only data."""
        sections = run(f"{self.toolchain}-size", "-A", program)
        return sum(map(int, re.findall(r"^\.rodata\S*\s+(\d+)", sections, re.MULTILINE)))

    def symbols(self, program: Path) -> list[str]:
        return [line.split()[-1] for line in run(f"{self.toolchain}-nm", program).splitlines()]

    def link_alone(self, model: Path, *libraries: str) -> Path:
        """Links `predict` and everything that it needs, but no start-up code."""
        program = model.with_suffix(".alone")
        self.cc("-nostartfiles", "-Wl,-e,predict", model, "-o", program, *libraries)
        return program

    def predict(
        self, model: Path, rows: np.ndarray, answer: DTypeLike
    ) -> tuple[np.ndarray, np.ndarray]:
        """The answer and, on an AVR, the cycles of an object file's `predict` for each row."""
        spelled = ",\n".join("{" + ",".join(map(str, row.tobytes())) + "}" for row in rows)
        model.with_name("rows.h").write_text(
            f"#define INPUT {c_type(rows.dtype)}\n#define ANSWER {c_type(answer)}\n"
            f"static const uint8_t rows[][{rows[0].nbytes}] FLASH = {{\n{spelled}\n}};\n"
        )
        program = model.with_suffix(".elf")
        self.cc("-I", model.parent, HARNESS, model, *self.board, "-o", program)
        return parse(self.emulate(program), len(rows), answer)

    def emulate(self, program: Path) -> str:
        return subprocess.run(
            [*self.emulator, str(program)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=EMULATOR_SECONDS,
            check=True,
        ).stdout


CORTEX_M0 = Device(
    "cortex-m0",
    "arm-none-eabi",
    ("-mcpu=cortex-m0", "-mthumb", "--specs=nano.specs"),
    ("-nostartfiles", "-I", BOARD, BOARD / "board.c", "-T", BOARD / "link.ld"),
    ("qemu-system-arm", "-machine", "microbit", "-nographic", "-semihosting", "-kernel"),
)
AVR = Device(
    "avr", "avr", ("-mmcu=atmega1284p",), (), ("simavr", "-m", "atmega1284p", "-f", "16000000")
)


def c_type(dtype: DTypeLike) -> str:
    return C_TYPES[np.dtype(dtype).name]


def entry(header: str, call: str, inputs: DTypeLike, answer: DTypeLike) -> str:
    """The source of the `predict` that the harness calls."""
    signature = f"{c_type(answer)} predict(const {c_type(inputs)} *x)"
    return f'#include "{header}"\n{signature} {{ (void)x; return ({c_type(answer)}){call}; }}\n'


def parse(printed: str, rows: int, answer: DTypeLike) -> tuple[np.ndarray, np.ndarray]:
    lines = re.findall(r"@([0-9a-f]+) ([0-9a-f]{8})", printed)
    if len(lines) != rows:
        raise RuntimeError(f"expected {rows} answers, but the emulator printed:\n{printed}")
    answers, cycles = (bytes.fromhex("".join(column)) for column in zip(*lines, strict=True))
    return np.frombuffer(answers, answer), np.frombuffer(cycles, np.uint32)
