//! Long work, without the GIL, on several threads, and stopped by Ctrl-C.
//!
//! Threads last for one call. Those of a lasting pool would be missing in a forked process, such
//! as `multiprocessing` makes, and it would wait for them for ever.

use std::num::NonZeroUsize;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{env, thread};

use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use treeforge_model::Error;
use treeforge_trainer::Cancel;

use crate::errors::raise;

/// How often Python's signal handlers get to run. Each time waits for the GIL.
const SIGNAL_PERIOD: Duration = Duration::from_millis(50);

/// The `threads` argument.
#[derive(Clone, Copy)]
pub(crate) struct Threads(Option<usize>);

impl Threads {
    pub(crate) const DEFAULT: Self = Self(None);

    pub(crate) fn new(given: Option<isize>) -> PyResult<Self> {
        match given {
            Some(count @ ..1) => Err(PyValueError::new_err(format!(
                "`threads` must be at least 1, or None for one on each core, not {count}"
            ))),
            _ => Ok(Self(given.map(isize::unsigned_abs))),
        }
    }

    /// joblib and Dask set `OMP_NUM_THREADS` in their workers, so that those share the cores.
    pub(crate) fn count(self) -> usize {
        let limit = || env::var("OMP_NUM_THREADS").ok()?.parse().ok().filter(|&count| count > 0);
        let cores = || thread::available_parallelism().map_or(1, NonZeroUsize::get);
        match self.0.or_else(limit) {
            Some(1) => 1,
            // Far more threads than cores only cost memory, and may not start at all.
            Some(count) => count.min(4 * cores()),
            None => cores(),
        }
    }
}

fn check_signals() -> PyResult<()> {
    Python::attach(|py| py.check_signals())
}

/// Runs `work` in a rayon pool. If a signal's handler raises, it is cancelled and waited for.
pub(crate) fn in_pool<T: Send>(
    py: Python<'_>,
    threads: Threads,
    work: impl FnOnce(&Cancel) -> Result<T, Error> + Send,
) -> PyResult<T> {
    let failure = |error: &dyn ToString| PyRuntimeError::new_err(error.to_string());
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads.count()).build();
    let (pool, cancel) = (pool.map_err(|error| failure(&error))?, &Cancel::new());
    py.detach(|| {
        pool.in_place_scope(|scope| {
            let (sender, result) = mpsc::channel();
            scope.spawn(move |_| drop(sender.send(work(cancel))));
            loop {
                match result.recv_timeout(SIGNAL_PERIOD) {
                    Ok(result) => return result.map_err(raise),
                    Err(RecvTimeoutError::Timeout) => {
                        check_signals().inspect_err(|_| cancel.cancel())?;
                    }
                    Err(error) => return Err(failure(&error)),
                }
            }
        })
    })
}

/// Shares `tasks` among this thread and others, each with a state `S` of its own. If a signal's
/// handler raises, the rest are left undone.
pub(crate) fn share<T, S: Default>(
    py: Python<'_>,
    threads: usize,
    tasks: impl Iterator<Item = T> + Send,
    work: impl Fn(&mut S, T) + Sync,
) -> PyResult<()> {
    let queue = Mutex::new(Some(tasks));
    let queue = || queue.lock().unwrap_or_else(PoisonError::into_inner);
    let next = || queue().as_mut()?.next();
    let help = || {
        let mut state = S::default();
        std::iter::from_fn(next).for_each(|task| work(&mut state, task));
    };
    let lead = || {
        let (mut state, mut checked) = (S::default(), Instant::now());
        while let Some(task) = next() {
            work(&mut state, task);
            if checked.elapsed() > SIGNAL_PERIOD {
                check_signals().inspect_err(|_| *queue() = None)?;
                checked = Instant::now();
            }
        }
        Ok(())
    };
    py.detach(|| {
        thread::scope(|scope| {
            // The share of a thread that cannot start falls to the others.
            (1..threads).for_each(|_| drop(thread::Builder::new().spawn_scoped(scope, help)));
            lead()
        })
    })
}
