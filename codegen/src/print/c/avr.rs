//! The one routine that is written in the AVR's own instructions.
//!
//! That processor shifts by one bit of one byte, and at `-Os` its compiler makes a loop of every
//! shift. The compact form reads two or three fields for each split, so this halves a read's time.

use crate::ir::BitsOf;
use crate::types::Type;

pub(super) const CAN_ASSEMBLE: &str =
    "#if defined(__AVR_HAVE_LPMX__) && defined(__GNUC__) && !defined(__clang__)";

/// The body of a function that gives the bits of `table` from the position `at` on.
pub(super) fn read_bits(&BitsOf { bytes, position, .. }: &BitsOf, table: &str) -> String {
    let shift = |has_top: bool, word: &str| match has_top {
        true => format!(r"lsr %[top]\n ror %B[{word}]\n ror %A[{word}]\n"),
        false => format!(r"lsr %B[{word}]\n ror %A[{word}]\n"),
    };
    let (is_wide, has_third) = (position != Type::Index, bytes == 3);
    let mut lines = vec![
        format!(r".rept 3\n {} .endr\n", shift(is_wide, "byte")),
        r"subi %A[byte], lo8(-(%[table]))\n sbci %B[byte], hi8(-(%[table]))\n".to_owned(),
        r"lpm %A[bits], Z+\n lpm %B[bits], Z+\n".to_owned(),
    ];
    lines.extend(has_third.then(|| r"lpm %[top], Z\n".to_owned()));
    // Each of the position's three low bits skips its share of the shifts, or does not.
    let share = |bit| {
        format!(
            r"sbrs %[low], {bit}\n rjmp 1f\n .rept {}\n {} .endr\n 1:\n",
            1 << bit,
            shift(has_third, "bits")
        )
    };
    lines.extend((0..3).map(share));
    let lines: String = lines.iter().map(|line| format!("    \"{line}\"\n")).collect();
    let top = if is_wide { "uint8_t top = (uint8_t)(at >> 16);" } else { "uint8_t top;" };
    let access = if is_wide { '+' } else { '=' };
    format!(
        "size_t bits, byte = (size_t)at;\n{top}\n__asm__(\n{lines}    \
         : [bits] \"=&r\"(bits), [byte] \"+&z\"(byte), [top] \"{access}&r\"(top)\n    \
         : [low] \"r\"((uint8_t)at), [table] \"i\"({table}));\nreturn bits;"
    )
}
