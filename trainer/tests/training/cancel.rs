//! Stopping a fit.

use std::sync::atomic::{AtomicBool, Ordering};

use treeforge_trainer::{Cancel, ErrorKind, Trainer};

use crate::support::{noisy, on_threads, plain};

#[test]
fn a_cancelled_fit_stops_before_its_work_is_done() {
    let data = noisy(400, 1);
    for trainer in [
        Trainer::new(),
        Trainer::new().max_leaf_nodes(20),
        Trainer::new().trees(20),
        Trainer::new().boost(true),
        plain().boost(true),
    ] {
        let (cancel, has_finished) = (Cancel::new(), AtomicBool::new(false));
        let progress = |done, total| {
            has_finished.store(done == total, Ordering::Relaxed);
            if done > 0 {
                cancel.cancel();
            }
        };
        let trainer = trainer.cancel_on(cancel.clone());
        let result = on_threads(1, || trainer.fit_with_progress(&data, &progress));
        assert_eq!(result.unwrap_err().kind(), ErrorKind::Cancelled, "{trainer:?}");
        assert!(!has_finished.into_inner(), "{trainer:?}");
    }
}
