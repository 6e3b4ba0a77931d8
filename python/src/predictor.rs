//! Filling NumPy's arrays with predictions, by the evaluator or by compiled code.

use std::path::PathBuf;
use std::sync::OnceLock;

use numpy::{Element, PyArrayDyn, PyArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::sync::OnceLockExt;
use self_cell::self_cell;
use treeforge_model::{Evaluator, Explainer, Model};

use crate::columns::Data;
use crate::errors::raise;
use crate::library::Library;
use crate::reader::Reader;
use crate::rows::{Block, Copies};
use crate::threads::{Threads, share};

/// The evaluator and generated code both work in tiles of this many rows.
const TILE_ROWS: usize = 512;
/// The most tiles in a block, and the most inputs in one of several tiles, so that a block which
/// has to be copied stays in the cache.
const BLOCK_TILES: usize = 8;
const BLOCK_INPUTS: usize = 1 << 15;
/// The explainer works on this many rows at once.
const EXPLAINED_ROWS: usize = 64;
/// Work is counted in visits of a row to a tree, of a nanosecond or so. Less than this takes less
/// time than getting the GIL back from another thread would.
const WORK_WITH_GIL: usize = 1 << 12;
/// The work that pays for starting a thread.
const WORK_PER_THREAD: usize = 1 << 19;

self_cell!(
    struct BoundExplainer {
        owner: Model,
        #[covariant]
        dependent: Explainer,
    }
);

/// Each method takes a reader, the data that has its columns, an array to fill, and `threads`.
#[pyclass(frozen, module = "treeforge._native")]
pub(crate) struct Predictor {
    model: Model,
    library: Option<Library>,
    evaluator: OnceLock<Evaluator>,
    explainer: OnceLock<BoundExplainer>,
}

/// The arguments that say what to predict.
type Input<'py> = (Bound<'py, Reader>, Bound<'py, PyAny>);

/// The size of one kind of result.
struct Job {
    /// The numbers that a row gives.
    width: usize,
    work_per_row: usize,
    block_rows: usize,
}

#[pymethods]
impl Predictor {
    /// `library` is a file that was built from the model's `library_source`.
    #[new]
    fn new(model: &crate::model::Model, library: Option<PathBuf>) -> PyResult<Self> {
        let model = model.0.clone();
        // SAFETY: `_compile.py` names the file by a digest of that source, in a private folder.
        let library = library.map(|path| unsafe { Library::open(&model, &path) });
        let library = library.transpose().map_err(raise)?;
        Ok(Self { model, library, evaluator: OnceLock::new(), explainer: OnceLock::new() })
    }

    fn outputs(
        &self,
        input: Input,
        out: &Bound<PyArrayDyn<f64>>,
        threads: Option<isize>,
    ) -> PyResult<()> {
        let job = self.job(self.model.n_outputs());
        if let Some(library) = &self.library {
            return self.fill(job, input, out, threads, |b, c, out| library.outputs(b, c, out));
        }
        let evaluator = self.evaluator(out.py());
        self.fill(job, input, out, threads, |b, _, out| evaluator.predict_into(b.inputs(), out))
    }

    fn classes(
        &self,
        input: Input,
        out: &Bound<PyArrayDyn<usize>>,
        threads: Option<isize>,
    ) -> PyResult<()> {
        let job = self.job(self.model.targets.len());
        if let Some(library) = &self.library {
            return self.fill(job, input, out, threads, |b, c, out| library.classes(b, c, out));
        }
        let evaluator = self.evaluator(out.py());
        self.fill(job, input, out, threads, |block, _, out| {
            evaluator.predict_classes_into(block.inputs(), out);
        })
    }

    /// Generated code has no batch of raw scores, so these are always the evaluator's.
    fn raw_scores(
        &self,
        input: Input,
        out: &Bound<PyArrayDyn<f64>>,
        threads: Option<isize>,
    ) -> PyResult<()> {
        let (job, evaluator) = (self.job(self.model.n_scores()), self.evaluator(out.py()));
        self.fill(job, input, out, threads, |b, _, out| evaluator.raw_scores_into(b.inputs(), out))
    }

    fn contributions(
        &self,
        input: Input,
        out: &Bound<PyArrayDyn<f64>>,
        threads: Option<isize>,
    ) -> PyResult<()> {
        let (model, explainer) = (&self.model, self.explainer(out.py()));
        let width = model.n_scores() * model.features.len();
        let job = Job { width, work_per_row: 4 * model.n_nodes(), block_rows: EXPLAINED_ROWS };
        self.fill(job, input, out, threads, |block, copies, out| {
            explainer.contributions(block.doubles(copies), out);
        })
    }

    fn expected(&self, py: Python<'_>) -> Vec<f64> {
        self.explainer(py).expected().to_vec()
    }
}

impl Predictor {
    fn evaluator(&self, py: Python<'_>) -> &Evaluator {
        self.evaluator.get_or_init_py_attached(py, || py.detach(|| Evaluator::new(&self.model)))
    }

    fn explainer(&self, py: Python<'_>) -> &Explainer<'_> {
        let prepare = || BoundExplainer::new(self.model.clone(), |model| Explainer::new(model));
        self.explainer.get_or_init_py_attached(py, || py.detach(prepare)).borrow_dependent()
    }

    fn job(&self, width: usize) -> Job {
        let features = self.model.features.len();
        let tiles = (BLOCK_INPUTS / (TILE_ROWS * features)).clamp(1, BLOCK_TILES);
        let work_per_row = self.model.trees.len() + features;
        Job { width, work_per_row, block_rows: tiles * TILE_ROWS }
    }

    fn fill<T: Element>(
        &self,
        Job { width, work_per_row, block_rows }: Job,
        (reader, data): Input,
        out: &Bound<PyArrayDyn<T>>,
        threads: Option<isize>,
        predict: impl Fn(Block, &mut Copies, &mut [T]) + Sync,
    ) -> PyResult<()> {
        let (py, reader, threads) = (out.py(), reader.get(), Threads::new(threads)?);
        // SAFETY: the caller made the array for this call, and has shared it with nobody.
        let out = unsafe { out.as_slice_mut() }?;
        if out.len() % width != 0 || reader.n_features() != self.model.features.len() {
            return Err(PyValueError::new_err("the reader or the array is for another model"));
        }
        let (count, data) = (out.len() / width, Data::new(&data)?);
        let rows = reader.rows(py, &data, count)?;

        let run = |(gathered, copies): &mut (Vec<f64>, Copies), (at, out): (usize, &mut [T])| {
            let first = at * block_rows;
            predict(rows.block(first..first + out.len() / width, gathered), copies, out);
        };
        let (blocks, work) = (out.chunks_mut(block_rows * width).enumerate(), count * work_per_row);
        if work < WORK_WITH_GIL {
            blocks.for_each(|block| run(&mut Default::default(), block));
            return Ok(());
        }
        let useful = (work / WORK_PER_THREAD).min(blocks.len());
        share(py, if useful > 1 { useful.min(threads.count()) } else { 1 }, blocks, run)
    }
}
