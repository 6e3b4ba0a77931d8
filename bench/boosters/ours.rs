//! Times Treeforge. It is an example of the main package, so that it shares that one's build.

mod job;

use job::{Job, Result};
use treeforge_trainer::{Column, Dataset, Pruning, Trainer};

fn column(name: String, values: impl Iterator<Item = f32>, levels: usize) -> Column {
    if levels == 0 {
        return Column::numbers(name, &Vec::from_iter(values));
    }
    let names = (0..levels).map(|code| code.to_string()).collect();
    Column::categories(name, values.map(|code| code as u32).collect(), names)
}

fn main() -> Result<()> {
    let job = Job::from_arguments()?;
    let (x, width) = (job.read("x")?, job.levels.len());
    let feature = |at: usize| {
        column(format!("x{at}"), x[at..].iter().step_by(width).copied(), job.levels[at])
    };
    let target = column("y".to_owned(), job.read("y")?.into_iter(), job.classes);
    let data = Dataset::new((0..width).map(feature).collect(), vec![target])?;

    let trainer = Trainer::new().boost(true).pruning(Pruning::None).trees(job.rounds);
    let trainer = trainer.max_leaf_nodes(job.leaves).learning_rate(job.rate).l2(1.0);
    let model = job.time(|| Ok(trainer.fit(&data)?.model))?;
    let predict = |row: &[f32]| model.predict(&Vec::from_iter(row.iter().copied().map(f64::from)));
    job.write_predictions(job.read("test")?.chunks(width).flat_map(predict).map(|y| y as f32))
}
