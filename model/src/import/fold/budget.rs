//! A bound on the work that a file can ask for. A few steps can double a table or a subtree again
//! and again, so the file's size alone is none.

use super::Column;
use crate::{Error, ensure, error};

const FOR_ANY_FILE: usize = 1 << 21;
const FOR_EACH_BYTE: usize = 8;
/// No pipeline puts nearly so many steps between an input and the trees.
const MAX_STEPS: usize = 64;

/// How many more columns, steps, nodes and values may be made.
pub(in crate::import) struct Budget(usize);

impl Budget {
    pub(in crate::import) fn for_file(size: usize) -> Self {
        Self(FOR_EACH_BYTE.saturating_mul(size).saturating_add(FOR_ANY_FILE))
    }

    pub(in crate::import) fn spend(&mut self, cost: usize) -> Result<(), Error> {
        let left = self.0.checked_sub(cost);
        self.0 = left.ok_or_else(|| error!(Limit, "it unfolds to far more than its file holds"))?;
        Ok(())
    }

    /// Pays for columns that have been made.
    pub(in crate::import) fn spend_on<'a>(
        &mut self,
        columns: impl IntoIterator<Item = &'a Column>,
    ) -> Result<(), Error> {
        for column in columns {
            let steps = column.steps.len();
            ensure!(
                steps <= MAX_STEPS,
                Limit,
                "a column passes through more than {MAX_STEPS} steps"
            );
            self.spend(1 + steps)?;
        }
        Ok(())
    }
}
