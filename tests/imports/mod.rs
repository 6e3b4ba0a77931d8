//! Models from other libraries, and files of earlier releases, against their recorded answers.

mod answers;
mod damaged;
mod embedded;
mod folded;
mod libraries;
mod released;
mod tables;
mod verify;
