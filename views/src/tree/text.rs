//! A tree as lines of text.

use std::fmt::{self, Write};

use anstyle::{RgbColor, Style};
use treeforge_model::Side;

use super::Outline;
use crate::words::Room;

/// Deeper nodes state their depth instead, or a chain's text would grow with its length squared.
const DEEPEST_INDENT: usize = 32;

/// Writes one line for each node, with ANSI escape codes if it is `styled`.
pub(super) fn write(out: &mut dyn Write, tree: &Outline, styled: bool) -> fmt::Result {
    let style = |style: Style| if styled { style } else { Style::new() };
    let (bold, dim) = (style(Style::new().bold()), style(Style::new().dimmed()));
    writeln!(out, "{bold}{}{bold:#} {dim}({}){dim:#}", tree.title(Room::LINE), tree.subtitle())?;

    // For each level above the node, whether its right branch is still to come.
    let mut to_come = Vec::new();
    for &place in &tree.placements {
        let card = tree.card(place, Room::LINE);
        if let Some((_, side)) = place.parent {
            to_come.truncate(place.depth - 1);
            let bars = to_come.iter().take(DEEPEST_INDENT);
            let indent: String = bars.map(|&bar| if bar { "│  " } else { "   " }).collect();
            let branch = if side == Side::Left { "├─" } else { "└─" };
            write!(out, "{dim}{indent}{branch}{dim:#} ")?;
            to_come.push(side == Side::Left);
        }
        if place.depth > DEEPEST_INDENT {
            write!(out, "{dim}[depth {}]{dim:#} ", place.depth)?;
        }
        let (test, extra) = card.condition();
        write!(out, "{test}{dim}{extra}{dim:#} {} ", if place.is_open { '·' } else { '→' })?;
        if styled {
            let [r, g, b] = card.value.colour.0;
            let swatch = RgbColor(r, g, b).on_default();
            write!(out, "{swatch}■{swatch:#} ")?;
        }
        let weight = if place.is_open { Style::new() } else { bold };
        write!(out, "{weight}{}{weight:#}", card.value.phrases.join(", "))?;
        let details: Vec<&str> = card.details().collect();
        if !details.is_empty() {
            write!(out, " {dim}({}){dim:#}", details.join(", "))?;
        }
        writeln!(out)?;
    }
    Ok(())
}
