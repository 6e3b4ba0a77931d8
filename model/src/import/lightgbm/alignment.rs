//! Matching lists to columns, when both are in order and some columns have no list.

/// The columns that each list has in any assignment that keeps the order, and gives a list to
/// every column that `needs_list`.
pub(super) fn alignments(
    columns: usize,
    lists: usize,
    fits: impl Fn(usize, usize) -> bool,
    needs_list: impl Fn(usize) -> bool,
) -> Option<Vec<Vec<usize>>> {
    // Whether the columns from one on can take exactly the lists from one on.
    let mut can_finish = vec![vec![false; lists + 1]; columns + 1];
    can_finish[columns][lists] = true;
    let moves = |can_finish: &[Vec<bool>], column: usize, list: usize| {
        let next = &can_finish[column + 1];
        (!needs_list(column) && next[list], list < lists && next[list + 1] && fits(column, list))
    };
    for column in (0..columns).rev() {
        for list in 0..=lists {
            let (skips, takes) = moves(&can_finish, column, list);
            can_finish[column][list] = skips || takes;
        }
    }

    let mut candidates = vec![Vec::new(); lists];
    let mut reached = vec![0];
    for column in 0..columns {
        for list in std::mem::take(&mut reached) {
            let (skips, takes) = moves(&can_finish, column, list);
            reached.extend(skips.then_some(list));
            if takes {
                reached.push(list + 1);
                candidates[list].push(column);
            }
        }
        reached.dedup();
    }
    can_finish[0][0].then_some(candidates)
}
