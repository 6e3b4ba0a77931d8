//! A model's generated C, as a shared library.

use std::ffi::{c_int, c_void};
use std::path::Path;

use treeforge_codegen::{Options, generate_c};
use treeforge_model::{Error, ErrorKind, Model, Precision};

use crate::rows::{Block, Copies};

/// Takes the rows, their number, and where to write.
type Batch = unsafe extern "C" fn(*const c_void, usize, *mut c_void);

pub(crate) struct Library {
    model: Model,
    predict: Batch,
    /// For a regression, the same as `predict`.
    predict_proba: Batch,
    /// Keeps the functions loaded.
    _library: libloading::Library,
}

impl Library {
    /// One file of C. Of the header's functions, the compiler builds only those that are called.
    pub(crate) fn source(model: &Model) -> Result<String, Error> {
        let mut source = generate_c(model, &Options::default(), "model", None)?.source;
        let functions = ["predict", "predict_proba"];
        for name in &functions[..1 + usize::from(model.is_classifier())] {
            source += &format!(
                "void treeforge_{name}(const void *rows, size_t n, void *out) {{\n    \
                 model_{name}_batch(rows, n, out);\n}}\n"
            );
        }
        Ok(source)
    }

    /// # Safety
    /// The file must have been built from this model's [source](Library::source).
    pub(crate) unsafe fn open(model: &Model, path: &Path) -> Result<Self, Error> {
        let failure = |error: libloading::Error| {
            let cause = std::error::Error::source(&error).unwrap_or(&error);
            Error::new(ErrorKind::Io, cause)
        };
        // SAFETY: that source runs nothing when it is loaded, and its functions have this type.
        let library = unsafe { libloading::Library::new(path) }.map_err(failure)?;
        let function =
            |name: &str| unsafe { library.get::<Batch>(name) }.map(|f| *f).map_err(failure);
        let predict = function("treeforge_predict")?;
        let predict_proba =
            if model.is_classifier() { function("treeforge_predict_proba")? } else { predict };
        Ok(Self { model: model.clone(), predict, predict_proba, _library: library })
    }

    /// Fills `out` with each row's values or probabilities.
    pub(crate) fn outputs(&self, block: Block, copies: &mut Copies, out: &mut [f64]) {
        assert_eq!(out.len(), block.shape()[0] * self.model.n_outputs());
        // SAFETY: it writes a `double` for each output of each row.
        unsafe { self.call(self.predict_proba, block, copies, out) }
    }

    /// Fills `out` with the index of each row's class, for each target.
    pub(crate) fn classes(&self, block: Block, copies: &mut Copies, out: &mut [usize]) {
        let targets = self.model.targets.len();
        assert!(self.model.is_classifier() && out.len() == block.shape()[0] * targets);
        if targets > 1 {
            // SAFETY: it writes a `size_t` for each target of each row.
            return unsafe { self.call(self.predict, block, copies, out) };
        }
        let mut classes: Vec<c_int> = vec![0; out.len()];
        // SAFETY: with one target, it writes an `int` for each row.
        unsafe { self.call(self.predict, block, copies, &mut classes) };
        out.iter_mut().zip(classes).for_each(|(out, class)| *out = class as usize);
    }

    /// # Safety
    /// `out` must be what `function` writes for these rows.
    unsafe fn call<T>(&self, function: Batch, block: Block, copies: &mut Copies, out: &mut [T]) {
        let [count, width] = block.shape();
        assert_eq!(width, self.model.features.len());
        let rows = match self.model.input_precision {
            Precision::F32 => block.singles(copies).as_ptr().cast(),
            Precision::F64 => block.doubles(copies).as_ptr().cast(),
        };
        // SAFETY: there are `count` whole rows, in the model's own precision.
        unsafe { function(rows, count, out.as_mut_ptr().cast()) }
    }
}
