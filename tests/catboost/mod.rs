//! CatBoost's models against its recorded answers, from text to prediction.

mod cases;
mod damaged;
mod embedding;
mod library;
mod names;
