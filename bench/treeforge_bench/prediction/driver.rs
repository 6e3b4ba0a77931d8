//! The loops of driver.c, for generated Rust. `--cfg output="…"` picks what is predicted.
#![allow(non_upper_case_globals)]

use std::slice;

mod model;

#[cfg(output = "class")]
use model::Class as Element;
#[cfg(not(output = "class"))]
use model::Output as Element;
#[cfg(not(output = "probabilities"))]
use model::{predict, predict_batch};
#[cfg(output = "probabilities")]
use model::{predict_proba as predict, predict_proba_batch as predict_batch};

type Row = [model::Input; model::N_FEATURES];
#[cfg(not(output = "probabilities"))]
type Answer = Element;
#[cfg(output = "probabilities")]
type Answer = [Element; model::N_CLASSES];

#[unsafe(no_mangle)]
static input_size: usize = size_of::<model::Input>();
#[unsafe(no_mangle)]
static result_size: usize = size_of::<Element>();
#[unsafe(no_mangle)]
static width: usize = size_of::<Answer>() / size_of::<Element>();

/// A real call, as the peers get.
#[inline(never)]
fn predict_row(row: &Row) -> Answer {
    predict(row)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn row(rows: *const Row, n: usize, out: *mut Answer, _: usize) {
    for i in 0..n {
        unsafe { out.add(i).write(predict_row(&*rows.add(i))) };
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn latency(rows: *const Row, n: usize, out: *mut Answer, zero: usize) {
    let mut last = 0;
    for i in 0..n {
        unsafe {
            out.add(i).write(predict_row(&*rows.add(i).byte_add(last & zero)));
            last = usize::from(*out.add(i).cast::<u8>());
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn batch(rows: *const Row, n: usize, out: *mut Answer, size: usize) {
    let (rows, out) =
        unsafe { (slice::from_raw_parts(rows, n), slice::from_raw_parts_mut(out, n)) };
    for (rows, out) in rows.chunks(size).zip(out.chunks_mut(size)) {
        predict_batch(rows, out);
    }
}
