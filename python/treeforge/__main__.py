"""The `treeforge` command."""

import os
import signal
import sys

from treeforge._native import run_command


def main() -> int:
    """Undoes what Python's start does differently from a Rust program's, and runs the command."""
    # Python's handler only sets a flag, which nothing would look at. One that is ignored stays so.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    if hasattr(signal, "SIGXFSZ"):
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    # A closed stream's number must not go to the next file that is opened.
    for _ in range([sys.stdin, sys.stdout, sys.stderr].count(None)):
        os.open(os.devnull, os.O_RDWR)
    return run_command(["treeforge", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
