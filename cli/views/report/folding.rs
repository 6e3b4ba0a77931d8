//! A tree as nested `<details>` elements, which fold without a script.

use std::io::{self, Write};

use super::html::bar;
use crate::views::markup::Escaped;
use crate::views::tree::{Outline, Place};
use crate::views::words::Room;

/// Nodes above this depth start unfolded.
const UNFOLDED_DEPTH: usize = 2;

pub(super) fn write(out: &mut dyn Write, tree: &Outline) -> io::Result<()> {
    writeln!(out, r#"<div class="scroll"><div class="folding">"#)?;
    let mut nesting = 0;
    for &place in &tree.places {
        write!(out, "{}", "</details>".repeat(nesting - place.depth))?;
        nesting = place.depth + usize::from(place.is_open);
        if place.is_open {
            let open = if place.depth < UNFOLDED_DEPTH { " open" } else { "" };
            writeln!(out, "<details{open}><summary>{}</summary>", line(tree, place))?;
        } else {
            writeln!(out, r#"<div class="leaf">{}</div>"#, line(tree, place))?;
        }
    }
    writeln!(out, "{}</div></div>", "</details>".repeat(nesting))
}

fn line(tree: &Outline, place: Place) -> String {
    let card = tree.card(place, Room::LINE);
    let (test, extra) = card.condition();
    format!(
        r#"<span class="test">{}<small>{extra}</small></span><span class="facts"><b>{}</b>{}<small>{}</small></span>"#,
        Escaped(test),
        Escaped(&card.value.phrases.join(", ")),
        bar(&card.value.mix),
        card.details().collect::<Vec<_>>().join(" · "),
    )
}
