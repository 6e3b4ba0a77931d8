//! What a cell can hold on its way from a raw column to the trees.

use std::hash::{Hash, Hasher};
use std::rc::Rc;

/// Values are equal as encoders see them: NaN equals itself, and -0 equals 0.
#[derive(Debug, Clone)]
pub(in crate::import) enum Value {
    Number(f64),
    Text(Rc<str>),
    /// A category that CatBoost knows only by this hash of its text.
    Hashed(u32),
    /// Python's `None`, which encoders tell from NaN.
    Null,
    /// A zero that a sparse matrix does not store.
    Absent,
    /// A category that no step has heard of.
    Unseen,
}

impl Value {
    pub(in crate::import) const NAN: Self = Self::Number(f64::NAN);
    pub(in crate::import) const ZERO: Self = Self::Number(0.0);
    pub(in crate::import) const ONE: Self = Self::Number(1.0);

    /// The number, unless it is NaN.
    pub(in crate::import) fn number(&self) -> Option<f64> {
        match *self {
            Self::Number(x) if !x.is_nan() => Some(x),
            _ => None,
        }
    }

    /// Whether a table could only write it as a missing value.
    pub(in crate::import) fn is_gap(&self) -> bool {
        *self == Self::Null || *self == Self::NAN
    }

    fn key(&self) -> (u8, u64, &str) {
        match self {
            Self::Number(x) if x.is_nan() => (0, 0, ""),
            Self::Number(x) => (1, (x + 0.0).to_bits(), ""),
            Self::Text(text) => (2, 0, text),
            Self::Hashed(hash) => (6, (*hash).into(), ""),
            Self::Null => (3, 0, ""),
            Self::Absent => (4, 0, ""),
            Self::Unseen => (5, 0, ""),
        }
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key().hash(state);
    }
}

impl From<f64> for Value {
    fn from(x: f64) -> Self {
        Self::Number(x)
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}
