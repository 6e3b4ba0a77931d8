//! The second stage: which [`Form`] finds a job's leaves, for one row and for tiles of rows.
//!
//! Each form has a module here that says whether it suits a forest, shapes its tables and
//! estimates its [cost]. None writes code: that is for the form's module in `emit/kernels/`.

pub(crate) mod chains;
pub(crate) mod compact;
pub(crate) mod contributions;
mod cost;
pub(crate) mod derived;
pub(crate) mod if_else;
pub(crate) mod leaf_table;
pub(crate) mod masks;
mod problem;
pub(crate) mod ranks;
pub(crate) mod sets;
pub(crate) mod slices;
pub(crate) mod sweep;
pub(crate) mod symmetric;
pub(crate) mod terms;
#[cfg(test)]
mod tests;
pub(crate) mod walk;

use treeforge_model::{Error, error};

use crate::lower::Job;
use crate::lower::inputs::Inputs;
use crate::options::{Form, Layout};
use crate::target::{Stack, Target};
use cost::Cost;
use problem::Problem;
use terms::Terms;

/// With [`Layout::Auto`], larger models are never `if` and `else`: they would be slow to build.
const MAX_AUTO_IF_ELSE_NODES: usize = 10_000;

/// A form, with all that has been decided about its tables.
pub(crate) enum Kernel {
    IfElse(if_else::IfElse),
    Walk(walk::Walk),
    Slices(slices::Slices),
    Sweep(sweep::Sweep),
    Masks(masks::Masks),
    TieredMasks(masks::TieredMasks),
    Symmetric(symmetric::Symmetric),
    Compact(Box<compact::Compact>),
}

/// The kernels of one job.
pub(crate) struct Choice {
    /// One or two.
    pub(crate) kernels: Vec<Kernel>,
    /// The position of the kernel for single rows.
    pub(crate) for_rows: usize,
    /// The position of the kernel for tiles, unless a batch is best done a row at a time.
    pub(crate) for_tiles: Option<usize>,
    /// Whether tiles are compiled only for a processor with vector instructions.
    pub(crate) tiles_need_vectors: bool,
    /// What a row costs alone, which a short batch has to beat.
    pub(crate) row_cycles: f64,
    pub(crate) terms: Terms,
}

struct Candidate {
    kernel: Kernel,
    cost: Cost,
}

/// A `forced` form is used wherever it can be, whatever the layout and the costs.
pub(crate) fn choose(
    job: &Job,
    inputs: Inputs,
    target: Target,
    layout: Layout,
    forced: Option<Form>,
) -> Result<Choice, Error> {
    let problem = Problem::new(job, inputs, target);
    let forced = match layout {
        _ if job.forest.columns.is_empty() => Some(Form::IfElse),
        Layout::IfElse => forced.or(Some(Form::IfElse)),
        Layout::Compact => forced.or(Some(Form::Compact)),
        Layout::Auto | Layout::Branchless => forced,
    };
    let (for_rows, for_tiles, candidates) = match forced {
        Some(form) => force(&problem, form)?,
        None => compare(&problem, layout),
    };

    // A forced form takes batches of any length.
    let row_cycles = if forced.is_some() { Cost::NEVER } else { candidates[for_rows].cost.row };
    let position = |index| usize::from(for_rows < index || for_tiles.is_some_and(|at| at < index));
    let kernels = candidates.into_iter().enumerate();
    let kernels = kernels.filter(|(index, _)| *index == for_rows || Some(*index) == for_tiles);
    let mut kernels: Vec<_> = kernels.map(|(_, candidate)| candidate.kernel).collect();
    if let [Kernel::Slices(slices), Kernel::Sweep(sweep)] = &mut kernels[..] {
        sweep.fields.share_leaves(slices.leaf_table(&job.forest));
    }
    let (for_rows, for_tiles) = (position(for_rows), for_tiles.map(position));
    Ok(Choice {
        tiles_need_vectors: target.stack == Stack::LargeWithVectors
            || for_tiles.is_some_and(|at| matches!(kernels[at], Kernel::Slices(_))),
        kernels,
        for_rows,
        for_tiles,
        row_cycles,
        terms: Terms::new(job, target),
    })
}

/// The positions of the candidates for rows and for tiles, and the candidates.
type Ranking = (usize, Option<usize>, Vec<Candidate>);

/// `None` if the form does not suit the problem.
fn candidate(problem: &Problem, form: Form) -> Option<Candidate> {
    fn of<K>(kernel: fn(K) -> Kernel, plan: Option<(K, Cost)>) -> Option<Candidate> {
        plan.map(|(plan, cost)| Candidate { kernel: kernel(plan), cost })
    }
    match form {
        Form::IfElse => of(Kernel::IfElse, Some(if_else::IfElse::new(problem))),
        Form::Walk | Form::WalkListed | Form::WalkOnDemand | Form::WalkRanked => {
            of(Kernel::Walk, walk::Walk::new(problem, form))
        }
        Form::Slices => of(Kernel::Slices, slices::Slices::new(problem)),
        Form::Sweep => of(Kernel::Sweep, sweep::Sweep::new(problem)),
        Form::Masks => of(Kernel::Masks, masks::Masks::new(problem)),
        Form::TieredMasks => of(Kernel::TieredMasks, masks::TieredMasks::new(problem)),
        Form::Symmetric => of(Kernel::Symmetric, symmetric::Symmetric::new(problem)),
        Form::Compact => of(Kernel::Compact, Some(compact::Compact::new(problem))),
    }
}

fn force(problem: &Problem, form: Form) -> Result<Ranking, Error> {
    let forced = candidate(problem, form)
        .ok_or_else(|| error!(Options, "`form = {form}` does not suit this model and target"))?;
    let for_tiles = (problem.wants_tiles && forced.cost.tile.is_finite()).then_some(0);
    let mut candidates = vec![forced];
    if candidates[0].cost.row.is_infinite() {
        candidates.extend(candidate(problem, Form::Walk));
    }
    Ok((candidates.len() - 1, for_tiles, candidates))
}

/// Finds the cheapest forms among those that the layout and the target allow.
fn compare(problem: &Problem, layout: Layout) -> Ranking {
    let (forest, target) = (problem.forest, problem.target);
    let is_modest = forest.n_nodes() <= MAX_AUTO_IF_ELSE_NODES;
    let may_branch = layout == Layout::Auto && is_modest;
    // People read the code of one tree.
    let must_branch = may_branch && forest.trees.len() == 1;

    let mut forms = Vec::new();
    if !must_branch || problem.wants_tiles {
        forms.push(walk::cheapest_form(problem));
        forms.extend(problem.wants_tiles.then_some(Form::Slices));
        if problem.wants_tiles || !target.has_small_flash {
            let fits_words = forest.most_leaves() <= masks::WORD_BITS;
            forms.push(Form::Symmetric);
            forms.extend(fits_words.then_some(Form::Masks));
            forms.extend((!fits_words && is_modest).then_some(Form::TieredMasks));
        }
    }
    forms.extend((!must_branch && !target.has_small_flash).then_some(Form::Sweep));
    forms.extend(may_branch.then_some(Form::IfElse));
    let candidates: Vec<_> = forms.into_iter().flat_map(|form| candidate(problem, form)).collect();

    let may_take_rows = |kernel: &Kernel| match kernel {
        Kernel::IfElse(_) => true,
        Kernel::Masks(_) | Kernel::TieredMasks(_) | Kernel::Symmetric(_) => {
            !must_branch && !target.has_small_flash
        }
        _ => !must_branch,
    };
    let for_rows = candidates.iter().enumerate().filter(|(_, c)| may_take_rows(&c.kernel));
    // One tree reads few lines, however large its tables.
    let cold = |kernel: &Kernel| match forest.trees.len() {
        1 => 0.0,
        _ => cost::cold_cycles(kernel.row_bytes(forest.n_nodes())),
    };
    let for_rows = for_rows.map(|(index, c)| (index, c.cost.row + cold(&c.kernel)));
    let (for_rows, _) = cheapest(for_rows).expect("any forest can be walked");
    let row_cycles = candidates[for_rows].cost.row;

    let handicap = |index| if index == for_rows { 1.0 } else { cost::WORTH_MORE_TABLES };
    let tiles = candidates.iter().enumerate().map(|(at, c)| (at, c.cost.tile * handicap(at)));
    let for_tiles =
        cheapest(tiles).filter(|(_, cycles)| problem.wants_tiles && *cycles < row_cycles);
    (for_rows, for_tiles.map(|(index, _)| index), candidates)
}

/// The first of these positions that has the fewest cycles.
fn cheapest(cycles: impl Iterator<Item = (usize, f64)>) -> Option<(usize, f64)> {
    cycles.min_by(|a, b| a.1.total_cmp(&b.1))
}

impl Choice {
    pub(crate) fn row_form(&self) -> Form {
        self.kernels[self.for_rows].form()
    }

    /// The form of tiles, or of the rows of a batch that has none.
    pub(crate) fn batch_form(&self) -> Form {
        self.kernels[self.for_tiles.unwrap_or(self.for_rows)].form()
    }
}

impl Kernel {
    /// About how much one row has to find its way through, in tables or code.
    fn row_bytes(&self, nodes: usize) -> usize {
        match self {
            Self::Masks(masks) => masks.table_bytes,
            Self::Sweep(sweep) => nodes * sweep.fields.word.bytes(),
            _ => nodes * walk::NODE_BYTES,
        }
    }

    fn form(&self) -> Form {
        match self {
            Self::IfElse(_) => Form::IfElse,
            Self::Walk(walk) => walk.form,
            Self::Slices(_) => Form::Slices,
            Self::Sweep(_) => Form::Sweep,
            Self::Masks(_) => Form::Masks,
            Self::TieredMasks(_) => Form::TieredMasks,
            Self::Symmetric(_) => Form::Symmetric,
            Self::Compact(_) => Form::Compact,
        }
    }
}
