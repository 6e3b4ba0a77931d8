//! What both programs share: their arguments, the files and the clock.
//!
//! `PROGRAM FOLDER ROUNDS LEAVES RATE SECONDS CLASSES LEVELS` fits the table in the folder, again and
//! again for the seconds. It prints the median seconds of a fit, and writes its predictions for the
//! test rows to `predicted`. `LEVELS` lists each feature's number of categories, with 0 for numbers.
//! The files hold `f32` values, row by row. `RAYON_NUM_THREADS` sets the threads.

use std::error::Error;
use std::path::PathBuf;
use std::time::Instant;

pub(crate) type Result<T> = std::result::Result<T, Box<dyn Error>>;

pub(crate) struct Job {
    folder: PathBuf,
    pub(crate) rounds: usize,
    pub(crate) leaves: usize,
    pub(crate) rate: f64,
    seconds: f64,
    /// 0 for regression.
    pub(crate) classes: usize,
    pub(crate) levels: Vec<usize>,
}

impl Job {
    pub(crate) fn from_arguments() -> Result<Self> {
        let [_, folder, rounds, leaves, rate, seconds, classes, levels] =
            &Vec::from_iter(std::env::args())[..]
        else {
            return Err("usage: PROGRAM FOLDER ROUNDS LEAVES RATE SECONDS CLASSES LEVELS".into());
        };
        Ok(Self {
            folder: folder.into(),
            rounds: rounds.parse()?,
            leaves: leaves.parse()?,
            rate: rate.parse()?,
            seconds: seconds.parse()?,
            classes: classes.parse()?,
            levels: levels.split(',').map(str::parse).collect::<std::result::Result<_, _>>()?,
        })
    }

    pub(crate) fn read(&self, name: &str) -> Result<Vec<f32>> {
        let bytes = std::fs::read(self.folder.join(name))?;
        Ok(bytes.as_chunks().0.iter().map(|&four| f32::from_le_bytes(four)).collect())
    }

    /// Prints the median seconds of `fit`, and returns its last result.
    pub(crate) fn time<T>(&self, mut fit: impl FnMut() -> Result<T>) -> Result<T> {
        let mut times = Vec::new();
        loop {
            let start = Instant::now();
            let model = fit()?;
            times.push(start.elapsed().as_secs_f64());
            if times.iter().sum::<f64>() >= self.seconds {
                times.sort_by(f64::total_cmp);
                println!("{}", times[times.len() / 2]);
                return Ok(model);
            }
        }
    }

    pub(crate) fn write_predictions(&self, values: impl Iterator<Item = f32>) -> Result<()> {
        let bytes = Vec::from_iter(values.flat_map(f32::to_le_bytes));
        Ok(std::fs::write(self.folder.join("predicted"), bytes)?)
    }
}
