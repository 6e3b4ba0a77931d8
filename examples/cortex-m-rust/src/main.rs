//! Tells a penguin's species on a bare Cortex-M0. After `rustup target add thumbv6m-none-eabi`,
//! `cargo run --release` runs it in QEMU.

#![no_std]
#![no_main]

use cortex_m_semihosting::{debug, hprintln};
use panic_halt as _;

mod penguins {
    include!(concat!(env!("OUT_DIR"), "/penguins.rs"));
}

#[cortex_m_rt::entry]
fn main() -> ! {
    let passed = penguins::self_test() == 0;
    hprintln!("self-test {}", if passed { "passed" } else { "FAILED" });

    // The bill's measures are in tenths of a millimetre, since their scale is 10.
    for (length, depth, flipper) in [(391, 187, 181), (500, 195, 196), (461, 132, 211)] {
        let bird = penguins::Features {
            bill_length_mm: length,
            bill_depth_mm: depth,
            flipper_length_mm: flipper,
        };
        hprintln!("{}", bird.predict().name());
    }
    loop {
        debug::exit(if passed { debug::EXIT_SUCCESS } else { debug::EXIT_FAILURE });
    }
}
