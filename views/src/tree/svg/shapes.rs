//! The SVG elements that a tree's picture is made of.

use maud::{Markup, html};

use crate::colour::Colour;
use crate::font::Font;

pub(super) const TITLE: Font = Font { size: 18.0, bold: true };
pub(super) const STRONG: Font = Font { size: 13.0, bold: true };
pub(super) const SMALL: Font = Font { size: 11.5, bold: false };
pub(super) const TAG: Font = Font { size: 10.5, bold: false };

/// A position or a size, as x and y.
pub(super) type Vector = [f64; 2];

/// A coordinate or a length, to a tenth of a pixel.
pub(super) fn pixels(x: f64) -> String {
    format!("{x:.1}")
}

/// A rounded box, given its centre and size.
pub(super) fn rounded_box(
    [x, y]: Vector,
    [width, height]: Vector,
    fill: Colour,
    border: Colour,
) -> Markup {
    html! {
        rect x=(pixels(x - width / 2.0)) y=(pixels(y - height / 2.0)) width=(pixels(width))
            height=(height) rx="7" fill=(fill) stroke=(border) {}
        "\n"
    }
}

/// A bar that is divided among colours by their shares.
pub(super) fn strip(
    parts: impl Iterator<Item = (Colour, f64)>,
    [left, y]: Vector,
    [whole, height]: Vector,
) -> Markup {
    let spans = parts.scan(left, |x, (colour, share)| {
        let width = whole * share;
        Some((colour, std::mem::replace(x, *x + width), width))
    });
    html! {
        @for (colour, x, width) in spans {
            rect x=(pixels(x)) y=(pixels(y)) width=(pixels(width)) height=(height) fill=(colour) {}
            "\n"
        }
    }
}

/// A browser draws the text at its width in Helvetica, whichever font it falls back on.
pub(super) fn label(text: &str, [x, y]: Vector, font: Font, ink: Colour) -> Markup {
    html! {
        text x=(pixels(x)) y=(pixels(y)) font-size=(font.size)
            textLength=(pixels(font.width(text))) lengthAdjust="spacingAndGlyphs"
            font-weight=[font.bold.then_some("bold")] fill=(ink) { (text) }
        "\n"
    }
}
