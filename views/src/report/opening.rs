//! What a reader sees first: the score, and then anything that casts doubt on it.

use maud::{Markup, html};

use super::pieces;
use crate::evaluation::TargetScores;
use crate::words::Room;

const CAVEAT: &str = "On rows that it was trained on, a model looks better than it is.";

pub(super) fn scores(targets: &[TargetScores]) -> Markup {
    html! {
        section {
            h2 { "Score on this data" }
            p { (CAVEAT) }
            @for scores in targets {
                @if targets.len() > 1 { h3 { (Room::LINE.name(&scores.target.name)) } }
                (pieces::headlines(&scores.figures()))
                @if let Some(rule) = &scores.threshold { p.rule { "Threshold: " (Room::FULL.name(rule)) "." } }
            }
        }
        "\n"
    }
}

pub(super) fn warnings(warnings: &[String]) -> Markup {
    html! {
        @if !warnings.is_empty() {
            aside.warning { h2 { "Take care" } ul { @for warning in warnings { li { (warning) } } } } "\n"
        }
    }
}
