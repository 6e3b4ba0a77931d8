//! Times Treeforge. The options are spelled as a model records them; `path` adds the pruning path.

use serde_json::json;
use trainers::{Result, read_arguments, time, training_error};
use treeforge_model::Training;
use treeforge_trainer::{Trainer, prune};

fn main() -> Result<()> {
    let (data, options) = read_arguments()?;
    let parameters = options.to_string().parse::<treeforge_model::Json>()?.fields().iter().cloned().collect();
    let training = Training { source: "treeforge".into(), parameters, ..Training::default() };
    let trainer = Trainer::recorded(&training).ok_or("unreadable options")?;

    let (seconds, (model, path)) = time(&options, || {
        let model = trainer.fit(&data)?.model;
        let path = if options["path"] == true { prune::path(&model)? } else { Vec::new() };
        Ok((model, path))
    })?;

    let predict = |row| match data.is_classification() {
        true => model.predict_classes(&data.row(row))[0] as f64,
        false => model.predict(&data.row(row))[0],
    };
    let error =
        (options["score"] == true).then(|| training_error(&data, (0..data.n_rows()).map(predict)));
    let leaves: usize = model.trees.iter().map(|tree| tree.n_leaves()).sum();
    println!(
        "{}",
        json!({ "seconds": seconds, "leaves": leaves, "error": error, "steps": path.len() })
    );
    Ok(())
}
