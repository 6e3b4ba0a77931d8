//! The loops of the prediction benchmark's driver.c, for the model that was loaded last.
#![allow(non_upper_case_globals)]

use std::ffi::{CStr, c_char, c_void};
use std::slice;
use std::sync::RwLock;
use std::time::Instant;

use treeforge_model::{Evaluator, Inputs, Model};

/// The evaluator, and whether classes are wanted of it.
static LOADED: RwLock<Option<(Evaluator, bool)>> = RwLock::new(None);

#[unsafe(no_mangle)]
static input_size: usize = size_of::<f32>();
#[unsafe(no_mangle)]
static result_size: usize = size_of::<f64>();
#[unsafe(no_mangle)]
static mut width: usize = 0;

/// Loads the model at `path`, and returns the seconds that making its evaluator took.
#[unsafe(no_mangle)]
unsafe extern "C" fn load(path: *const c_char, wants_classes: bool) -> f64 {
    let model = Model::load(&*unsafe { CStr::from_ptr(path) }.to_string_lossy()).unwrap();
    unsafe { width = if wants_classes { model.targets.len() } else { model.n_outputs() } };
    let began = Instant::now();
    let evaluator = Evaluator::new(&model);
    let taken = began.elapsed();
    *LOADED.write().unwrap() = Some((evaluator, wants_classes));
    taken.as_secs_f64()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn row(rows: *const f32, n: usize, out: *mut c_void, _: usize) {
    unsafe { batch(rows, n, out, 1) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn batch(rows: *const f32, n: usize, out: *mut c_void, size: usize) {
    let guard = LOADED.read().unwrap();
    let (evaluator, wants_classes) = guard.as_ref().unwrap();
    let (features, answers) = (evaluator.model().features.len(), unsafe { width });
    let rows = unsafe { slice::from_raw_parts(rows, n * features) };
    let inputs = rows.chunks(size * features).map(|rows| Inputs::by_rows(rows, features));
    if *wants_classes {
        let out = unsafe { slice::from_raw_parts_mut(out.cast(), n * answers) };
        for (inputs, out) in inputs.zip(out.chunks_mut(size * answers)) {
            evaluator.predict_classes_into(inputs, out);
        }
    } else {
        let out = unsafe { slice::from_raw_parts_mut(out.cast(), n * answers) };
        for (inputs, out) in inputs.zip(out.chunks_mut(size * answers)) {
            evaluator.predict_into(inputs, out);
        }
    }
}
