//! Tables in Rust. A large one is a byte string, which is a single token and builds at once.

use super::{Rust, nest, shape_name};
use crate::ir::{Array, Dim, Storage, Table};
use crate::print::{Syntax, Text};

const MAX_SPELLED_ELEMENTS: usize = 256;
const BYTES_PER_LINE: usize = 256;

/// Whether each element of an array is stored as its little-endian bytes.
pub(super) fn is_bytes(array: &Array) -> bool {
    match array.whole.storage {
        Storage::Table => array.whole.shape.size() > MAX_SPELLED_ELEMENTS,
        Storage::InTable(elements) => elements > MAX_SPELLED_ELEMENTS,
        _ => false,
    }
}

pub(super) fn print(rust: &Rust, text: &mut Text) {
    for table in rust.unit.program.tables() {
        text.line("");
        let name = table.array.whole.name.to_uppercase();
        if is_bytes(&table.array) {
            byte_string(text, &name, table, rust.unit.program.aligns(&table.array));
        } else {
            let start = format!("static {name}: {} = [", shape_name(&table.array.whole.shape));
            let elements = table.bits.iter().map(|bits| rust.literal(table.array.ty(), *bits));
            let rows = table.array.dims()[1..].iter().rev().fold(
                elements.collect(),
                |items: Vec<_>, dim| {
                    items.chunks(dim.length()).map(|row| format!("[{}]", row.join(", "))).collect()
                },
            );
            text.list(&start, rows, "];");
        }
    }
}

fn byte_string(text: &mut Text, name: &str, table: &Table, is_aligned: bool) {
    let width = table.array.ty().bytes();
    let dims = [&[Dim::Rows], &table.array.dims()[1..], &[Dim::Fixed(width)]].concat();
    let chunks = ".as_chunks().0".repeat(dims.len() - 1);
    let bytes = format!("[u8; {}]", table.bits.len() * width);
    let (field, ty, open, close) = match is_aligned {
        true => (".0", format!("Aligned<{bytes}>"), "Aligned(", ")"),
        false => ("", bytes, "", ""),
    };
    text.line(format!("const {name}: &{} = {name}_BYTES{field}{chunks};", nest("u8", &dims)));
    text.line(format!("static {name}_BYTES: {ty} = {open}*b\"\\"));
    text.source += &escape(&table.bits, width);
    text.line(format!("\"{close};"));
}

/// Macros run this unoptimised on megabytes, hence the bare loops.
fn escape(elements: &[u64], width: usize) -> String {
    const HEX: &[u8; 16] = b"0123456789abcdef";
    let bytes = elements.len() * width;
    let mut buffer = vec![0; 4 * bytes + 2 * (bytes / BYTES_PER_LINE)];
    let out = &mut buffer[..];
    let (mut at, mut length) = (0, 0);
    while at < bytes {
        let byte = (elements[at / width] >> (at % width * 8)) as u8;
        if byte > b'"' && byte < 0x7f && byte != b'\\' {
            out[length] = byte;
            length += 1;
        } else {
            (out[length], out[length + 1]) = (b'\\', b'x');
            (out[length + 2], out[length + 3]) = (HEX[byte as usize >> 4], HEX[byte as usize & 15]);
            length += 4;
        }
        at += 1;
        if at % BYTES_PER_LINE == 0 {
            (out[length], out[length + 1]) = (b'\\', b'\n');
            length += 2;
        }
    }
    buffer.truncate(length);
    String::from_utf8(buffer).expect("escapes are ASCII")
}
