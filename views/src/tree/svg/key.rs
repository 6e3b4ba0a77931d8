//! The key under a tree's picture: what its colours and tags mean.

use maud::{Markup, html};

use super::shapes::{SMALL, Vector, label, strip};
use crate::colour::{Colour, GREY, MUTED};
use crate::tree::{Legend, Outline};
use crate::words::Room;

const SWATCH: f64 = 11.0;
const LINE: f64 = 20.0;
const GAP: f64 = 16.0;

/// The key, drawn from the origin in lines of about this width, and its size.
pub(super) fn key(tree: &Outline, room: f64) -> (Markup, Vector) {
    let ([mut x, mut y], mut widest) = ([0.0, 0.0], 0.0_f64);
    let mut shapes = Vec::new();
    for (colours, text) in entries(tree) {
        let swatches = SWATCH * colours.len() as f64;
        let indent = if colours.is_empty() { 0.0 } else { swatches + 6.0 };
        let width = indent + SMALL.broad_width(&text);
        if x > 0.0 && x + width > room {
            [x, y] = [0.0, y + LINE];
        }
        let parts = colours.iter().map(|&colour| (colour, SWATCH / swatches));
        shapes.push(strip(parts, [x, y], [swatches, SWATCH]));
        shapes.push(label(&text, [x + indent, y + 9.5], SMALL, MUTED));
        widest = widest.max(x + width);
        x += width + GAP;
    }
    (html! { @for shape in shapes { (shape) } }, [widest, y + SWATCH])
}

fn entries(tree: &Outline) -> Vec<(Vec<Colour>, String)> {
    let mut entries = Vec::new();
    match &tree.scale.legend {
        Legend::Classes(colours) => {
            let classes = &tree.model.targets[0].classes;
            entries
                .extend(colours.iter().map(|(&at, &c)| (vec![c], Room::CARD.name(&classes[at]))));
            if colours.len() < classes.len() {
                entries.push((vec![GREY], "other classes".to_owned()));
            }
        }
        Legend::Values(ramp, [low, high]) if low < high => {
            let steps = (0..9).map(|step| ramp.at(f64::from(step) / 8.0)).collect();
            let [low, high] = [low, high].map(|&end| tree.scale.number(end));
            entries.push((steps, format!("{low} to {high}")));
        }
        Legend::Values(..) => {}
    }
    if tree.placements.len() > 1 {
        entries.push((Vec::new(), "NA: missing values go this way".to_owned()));
    }
    entries
}
