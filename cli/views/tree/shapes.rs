//! The SVG elements that a tree's picture is made of.

use std::io::{self, Write};

use crate::views::colour::Colour;
use crate::views::markup::{Escaped, Font};

pub(super) const TITLE: Font = Font { size: 18.0, bold: true };
pub(super) const STRONG: Font = Font { size: 13.0, bold: true };
pub(super) const SMALL: Font = Font { size: 11.5, bold: false };
pub(super) const TAG: Font = Font { size: 10.5, bold: false };

pub(super) type Point = [f64; 2];

/// A rounded box, given its centre and size.
pub(super) fn write_box(
    out: &mut dyn Write,
    [x, y]: Point,
    [width, height]: Point,
    fill: Colour,
    border: Colour,
) -> io::Result<()> {
    writeln!(
        out,
        r#"<rect x="{:.1}" y="{:.1}" width="{width:.1}" height="{height}" rx="7" fill="{fill}" stroke="{border}"/>"#,
        x - width / 2.0,
        y - height / 2.0,
    )
}

/// A bar that is divided among colours by their shares.
pub(super) fn write_strip(
    out: &mut dyn Write,
    mut parts: impl Iterator<Item = (Colour, f64)>,
    [mut x, y]: Point,
    [whole, height]: Point,
) -> io::Result<()> {
    parts.try_for_each(|(colour, share)| {
        let (start, width) = (x, whole * share);
        x += width;
        writeln!(
            out,
            r#"<rect x="{start:.1}" y="{y:.1}" width="{width:.1}" height="{height}" fill="{colour}"/>"#
        )
    })
}

pub(super) fn write_text(
    out: &mut dyn Write,
    text: &str,
    at: Point,
    font: Font,
    ink: Colour,
) -> io::Result<()> {
    let weight = if font.bold { r#" font-weight="bold""# } else { "" };
    writeln!(
        out,
        r#"<text x="{:.1}" y="{:.1}" font-size="{}"{weight} fill="{ink}">{}</text>"#,
        at[0],
        at[1],
        font.size,
        Escaped(text),
    )
}
