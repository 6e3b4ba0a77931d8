//! Vectors: several numbers of one type, on which operators work lane by lane.
//!
//! A vector of one lane is a plain number. So a kernel asks [`Type::in_vectors`] how many elements
//! to take at once, and the same lines give intrinsics for an extension, and without one a loop that
//! any compiler takes.

use super::{Array, Expr, Kind, Operand};
use crate::target::Extension;
use crate::types::Type;

impl Type {
    /// The widest vector of at most `most` lanes in a copy of the code that has this extension's
    /// intrinsics. In any other copy it is this type itself.
    pub(crate) fn in_vectors(self, intrinsics: Option<Extension>, most: usize) -> Self {
        let lanes = intrinsics.map_or(1, |_| Extension::vector_bytes(intrinsics) / self.bytes());
        self.times(lanes.min(most))
    }
}

impl Array {
    /// The elements from `index` on, as a vector, or if they are bytes, as words. It can be assigned.
    pub(crate) fn load(&self, ty: Type, index: impl Operand) -> Expr {
        if ty == self.ty() { self.at(index) } else { Expr::new(ty, Kind::Load(self.row(index))) }
    }
}

impl Expr {
    /// For each lane of this index, that element of a table which is held in vectors. They are a
    /// power of two, and the index's higher bits are ignored. `name` is for binding what is reused.
    pub(crate) fn look_up(&self, table: &[Self], mut name: impl FnMut(Self) -> Self) -> Self {
        let permute =
            |pair: &[Self]| Self::new(pair[0].ty, Kind::Permute(self.clone(), pair.to_vec()));
        let mut found: Vec<_> = table.chunks(2).map(permute).collect();
        let mut bit = 2 * self.ty.lanes();
        while found.len() > 1 {
            let is_set = name((self & bit).ne(0));
            found = found.chunks(2).map(|pair| name(is_set.select(&pair[1], &pair[0]))).collect();
            bit *= 2;
        }
        found.remove(0)
    }
}
