//! Trees that each cast one vote, in place of their shares of the classes.

use crate::model::interpret::first_greatest;
use crate::{Target, Tree, TreeBuilder};

impl Target {
    /// For each of these targets, the position among all their scores of its likeliest class.
    pub fn likeliest(targets: &[Self], shares: &[f64]) -> impl Iterator<Item = usize> {
        targets.iter().scan(0, |end, target| {
            let start = std::mem::replace(end, *end + target.n_scores());
            Some(start + first_greatest(&shares[start..*end]))
        })
    }
}

impl Tree {
    /// A copy whose nodes give 1 to each target's [likeliest](Target::likeliest) class. That takes
    /// a few bits to store, where shares would take bytes.
    ///
    /// # Panics
    /// Unless the tree has a score for every class of these targets.
    pub fn voting(&self, targets: &[Target]) -> Self {
        let mut votes = TreeBuilder::new(self.scores());
        for (at, node) in self.nodes().iter().enumerate() {
            let shares = self.value(at);
            let classes = Target::likeliest(targets, &shares);
            votes.push_entries(node.clone(), classes.map(|class| (class, 1.0)));
        }
        votes.finish().expect("the shape is that of a tree")
    }
}
