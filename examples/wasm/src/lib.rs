//! A model as WebAssembly. It asks the page for each feature by name, and hands back the reasons.

#![no_std]

#[treeforge_macros::model("../service/models/houses.json", contributions)]
mod houses {}

use houses::{CATEGORY_NAMES, FEATURE_NAMES, Input};

// A text crosses as the address and length of its UTF-8.
#[link(wasm_import_module = "page")]
unsafe extern "C" {
    /// The number in the field of this name, or NaN if it is empty.
    fn number(name: *const u8, length: usize) -> f64;
    /// Copies as much of the field's text as there is room for, and gives the number of bytes.
    fn text(name: *const u8, length: usize, to: *mut u8, room: usize) -> usize;
    fn reason(name: *const u8, length: usize, contribution: f64);
}

fn input(feature: usize) -> Input {
    let name = FEATURE_NAMES[feature];
    if CATEGORY_NAMES[feature].is_empty() {
        // SAFETY: the page only reads the name.
        return unsafe { number(name.as_ptr(), name.len()) } as Input;
    }
    let mut buffer = [0; 256];
    // SAFETY: the page writes no more than there is room for.
    let length = unsafe { text(name.as_ptr(), name.len(), buffer.as_mut_ptr(), buffer.len()) };
    houses::category_code(feature, str::from_utf8(&buffer[..length]).unwrap_or_default())
}

/// The price of the house in the page's form.
#[unsafe(no_mangle)]
pub extern "C" fn score() -> f64 {
    let row = core::array::from_fn(input);
    let [contributions] = houses::contributions(&row);
    for (name, contribution) in FEATURE_NAMES.into_iter().zip(contributions) {
        // SAFETY: the page only reads the name.
        unsafe { reason(name.as_ptr(), name.len(), contribution) };
    }
    houses::predict(&row)
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    core::arch::wasm32::unreachable()
}
