//! Pictures, explanations and reports.
