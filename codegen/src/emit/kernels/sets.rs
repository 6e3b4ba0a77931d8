//! Testing a category index against sets that are too wide for one machine word.

use crate::choose::sets::{SetStorage, WideSets};
use crate::ir::{Array, Expr, Helper, Program};
use crate::types::Type;

pub(super) enum SetCode {
    /// Gives the bit at a set's handle plus an index.
    Bitmap(Helper<1>),
    /// Gives 1 if the set with a handle holds an index, else 0.
    Search(Helper<2>),
}

impl SetCode {
    pub(super) fn new(program: &mut Program, sets: &WideSets) -> Self {
        let table = program.table("sets", sets.ty(), &[], sets.words());
        match sets.storage {
            SetStorage::Bitmaps { .. } => Self::Bitmap(bit_of(program, &table)),
            SetStorage::SortedLists(_) => Self::Search(search(program, &table)),
        }
    }

    /// 1 if the set holds the index, else 0.
    pub(super) fn contains(&self, handle: Expr, index: Expr) -> Expr {
        match self {
            Self::Bitmap(bit) => bit.call([index + handle]),
            Self::Search(search) => search.call([handle, index]),
        }
    }
}

fn bit_of(program: &mut Program, words: &Array) -> Helper<1> {
    let (name, doc) = (format!("bit_of_{}", words.whole.name), "One bit of the category sets.");
    program.helper(&name, doc, [("bit", Type::U32)], |_, _, [bit]| {
        (words.at(&bit >> 5) >> (&bit & 31)) & 1
    })
}

fn search(program: &mut Program, lists: &Array) -> Helper<2> {
    let (name, doc) =
        (format!("search_{}", lists.whole.name), "1 if a set holds the index, else 0.");
    let parameters = [("set", Type::U32), ("index", Type::U32)];
    program.helper(&name, doc, parameters, |_, block, [set, index]| {
        let entry = |at: &Expr| lists.at(at).cast(Type::U32);
        let at = block.variable("at", &set + 1);
        let count = block.variable("count", entry(&set));
        block.repeat_while(count.gt(1), |block| {
            let half = block.bind("half", &count / 2);
            block.add_to(&at, &half * entry(&(&at + &half)).le(&index).cast(Type::U32));
            block.set(&count, &count - half);
        });
        count.eq(1).and(entry(&at).eq(&index)).cast(Type::U32)
    })
}
