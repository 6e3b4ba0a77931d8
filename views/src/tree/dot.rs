//! A tree in Graphviz's DOT language.

use std::fmt::{self, Write};

use super::outline::{Outline, answer};
use crate::colour::{GREY, INK, MUTED, WHITE};
use crate::words::Room;
use crate::words::condition::Extra;

pub(super) fn write(out: &mut dyn Write, tree: &Outline) -> fmt::Result {
    let title = label([tree.title(Room::CARD).as_str(), &tree.subtitle(), " "]);
    writeln!(
        out,
        r#"digraph tree {{
  graph [label={title}, labelloc=t, fontname=Helvetica, fontcolor="{INK}", ordering=out];
  node [shape=box, style="rounded,filled", fontname=Helvetica, fontsize=12, margin="0.15,0.08"];
  edge [fontname=Helvetica, fontsize=10, color="{GREY}", fontcolor="{MUTED}", arrowhead=none];"#
    )?;
    for (at, &place) in tree.placements.iter().enumerate() {
        let card = tree.card(place, Room::CARD);
        let lines = card.question.iter().chain(&card.value.phrases).map(String::as_str);
        let fill = if place.is_open { WHITE } else { card.value.fill };
        let dashes = if card.hidden.is_some() { r#", style="rounded,filled,dashed""# } else { "" };
        writeln!(
            out,
            r#"  {at} [label={}, color="{}", fillcolor="{fill}", fontcolor="{}"{dashes}];"#,
            label(lines.chain(card.details())),
            card.value.colour.towards(INK, 0.25),
            fill.ink(),
        )?;
        if let Some(((parent, side), condition)) = place.parent.zip(card.reached_by) {
            let extra = match condition.extra {
                Extra::None => "",
                Extra::Missing => " or missing",
                Extra::MissingAndZero => ", missing or 0",
            };
            let answer = answer(side);
            let width = 1.0 + 5.0 * card.share;
            writeln!(
                out,
                r#"  {parent} -> {at} [label=" {answer}{extra} ", penwidth={width:.1}];"#
            )?;
        }
    }
    writeln!(out, "}}")
}

/// Quotes lines of text. Graphviz expands both backslash escapes and HTML entities in a label.
fn label<'a>(lines: impl IntoIterator<Item = &'a str>) -> String {
    let escape = |line: &str| line.replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;");
    format!("\"{}\"", lines.into_iter().map(escape).collect::<Vec<_>>().join(r"\n"))
}
