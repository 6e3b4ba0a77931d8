//! The one rule for text: which code a category has, and which column a name means.
//!
//! Tables, options, the macro and generated code all follow it, so the same text gives the same
//! prediction everywhere. An exact match always wins.
//!
//! ```
//! use treeforge_model::text::{Match, Vocabulary};
//!
//! let towns = Vocabulary::new(&["Bern", "Zürich", "7"].map(String::from));
//! assert_eq!(towns.find("Bern"), Match::Exact(0));
//! assert_eq!(towns.find(" ZÜRICH "), Match::Respelled(1));
//! assert_eq!(towns.find("7.0"), Match::Respelled(2));
//! assert_eq!(towns.find("NA"), Match::Missing);
//! assert_eq!(towns.find("Basel"), Match::Unseen);
//!
//! let flags = Vocabulary::new(&["0", "1"].map(String::from));
//! assert_eq!(flags.find("True"), Match::Respelled(1));
//! ```

mod hash;
mod key;
mod names;
mod spellings;
mod vocabulary;

pub use hash::category_hash;
pub use key::{BLANKS, FULL_WIDTH, LONGEST_KEY, trim};
pub use names::{Found, Names, normal};
pub use spellings::join_spellings;
pub use vocabulary::{MISSING_MARKS, Match, Vocabulary};
