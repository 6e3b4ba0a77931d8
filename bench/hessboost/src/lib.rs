//! The loops of the prediction benchmark's driver.c, for the model that was loaded last.
#![allow(non_upper_case_globals)]

use std::ffi::{CStr, c_char};
use std::slice;
use std::sync::RwLock;

use hessboost::prelude::{BoostedModel, Iterations, ModelFormat};

static MODEL: RwLock<Option<BoostedModel>> = RwLock::new(None);

#[unsafe(no_mangle)]
static input_size: usize = size_of::<f32>();
#[unsafe(no_mangle)]
static result_size: usize = size_of::<f32>();
#[unsafe(no_mangle)]
static mut width: usize = 0;

/// Whether hessboost takes the XGBoost or LightGBM file at `path`.
#[unsafe(no_mangle)]
unsafe extern "C" fn load(path: *const c_char) -> bool {
    // On the caller's own thread, so that no call waits for a hand-over. It fails if done before.
    let _ = rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global();
    let path = unsafe { CStr::from_ptr(path) }.to_string_lossy();
    let format =
        if path.ends_with(".txt") { ModelFormat::LightgbmText } else { ModelFormat::XgboostJson };
    let model = BoostedModel::load(&*path, format).inspect_err(|error| eprintln!("{error}"));
    let Ok(model) = model else { return false };
    unsafe { width = model.prediction_width() };
    *MODEL.write().unwrap() = Some(model);
    true
}

#[unsafe(no_mangle)]
unsafe extern "C" fn row(rows: *const f32, n: usize, out: *mut f32, _: usize) {
    unsafe { each_row::<false>(rows, n, out, 0) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn latency(rows: *const f32, n: usize, out: *mut f32, zero: usize) {
    unsafe { each_row::<true>(rows, n, out, zero) }
}

unsafe fn each_row<const WAITS: bool>(rows: *const f32, n: usize, out: *mut f32, zero: usize) {
    let guard = MODEL.read().unwrap();
    let model = guard.as_ref().unwrap();
    let (features, mut last) = (model.n_features(), 0);
    for i in 0..n {
        let row = unsafe { slice::from_raw_parts(rows.add(i * features + last), features) };
        let out = unsafe { slice::from_raw_parts_mut(out.add(i * width), width) };
        model.predict_row_into(row, Iterations::Best, out).unwrap();
        if WAITS {
            last = out[0].to_bits() as usize & zero;
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn batch(rows: *const f32, n: usize, out: *mut f32, size: usize) {
    let guard = MODEL.read().unwrap();
    let model = guard.as_ref().unwrap();
    let (features, outputs) = (model.n_features(), model.prediction_width());
    let rows = unsafe { slice::from_raw_parts(rows, n * features) };
    let out = unsafe { slice::from_raw_parts_mut(out, n * outputs) };
    for (rows, out) in rows.chunks(size * features).zip(out.chunks_mut(size * outputs)) {
        out.copy_from_slice(model.predict_rows(rows, Iterations::Best).unwrap().as_slice());
    }
}
