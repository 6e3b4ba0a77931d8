//! The `treeforge` executable.

use std::env;
use std::process::ExitCode;

fn main() -> ExitCode {
    treeforge::main(env::args_os()).into()
}
