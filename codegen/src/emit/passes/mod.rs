//! Passes that fit a finished program to its target and language, so that printers only spell.

mod bounds;
mod dispatch;

use crate::ir::{Function, Linkage, Program, Rewrite, Statement, Vectors};
pub(super) use bounds::avoid_bounds_checks;
pub(super) use dispatch::dispatch;

/// Leaves it to the compiler whether outlined functions stay apart.
pub(super) fn allow_inlining(program: &mut Program) {
    let outlined = for_small_processors(program).filter(|f| f.linkage == Linkage::Outlined);
    outlined.for_each(|function| function.linkage = Linkage::Private);
}

/// Marks the loops that a C compiler would turn into `memset` or `memcpy`, which may not be there.
pub(super) fn keep_loops(program: &mut Program) {
    for_small_processors(program).for_each(|function| KeepLoops.run(&mut function.body));
}

/// The functions that are compiled even for a processor without vector instructions.
fn for_small_processors(program: &mut Program) -> impl Iterator<Item = &mut Function> {
    let reach = program.public_reach(Vectors::Absent);
    let reached: Vec<_> = program.functions.iter().map(|f| reach.contains(&f.name)).collect();
    program.functions.iter_mut().zip(reached).filter_map(|(f, is_reached)| is_reached.then_some(f))
}

struct KeepLoops;

impl Rewrite for KeepLoops {
    /// The mark would stop vectorisation too.
    fn enters(&self, statement: &Statement) -> bool {
        !matches!(statement, Statement::IfVectors(..))
    }

    fn statement(&mut self, statement: &mut Statement) {
        if let Statement::Count { body, .. } = statement
            && let [Statement::Assign(..)] = body.statements[..]
        {
            body.statements.insert(0, Statement::KeepLoop);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Shape;
    use crate::target::Target;
    use crate::types::Type;

    #[test]
    fn only_loops_of_one_store_are_marked() {
        let mut function = Function::new("f", Linkage::Public, "");
        let out = function.writes("out", Shape::array(Type::U8, &[9]));
        for stores in [1, 2] {
            function
                .body
                .each("k", 9, |block, k| (0..stores).for_each(|_| block.set(&out.at(k), 0)));
        }
        let mut program = Program::new(Target::MICROCONTROLLER);
        program.functions.push(function);
        keep_loops(&mut program);
        let marked = program.functions[0].body.statements.iter().map(|statement| {
            matches!(statement, Statement::Count { body, .. } if matches!(body.statements[0], Statement::KeepLoop))
        });
        assert_eq!(marked.collect::<Vec<_>>(), [true, false]);
    }
}
