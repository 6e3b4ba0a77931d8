//! Text within SVG and HTML: keeping it text, and knowing how wide it will be.

use std::fmt::{self, Write};

use super::words::shortened;

/// Fonts that share Helvetica's widths, so that a picture needs no font of its own.
pub(super) const FONTS: &str = "Helvetica, Arial, 'Liberation Sans', sans-serif";

/// Displays text so that it stays text within an element or a quoted attribute.
pub(super) struct Escaped<'a>(pub(super) &'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c {
            '&' => f.write_str("&amp;"),
            '<' => f.write_str("&lt;"),
            '>' => f.write_str("&gt;"),
            '"' => f.write_str("&quot;"),
            '\'' => f.write_str("&#39;"),
            _ => f.write_char(c),
        })
    }
}

/// A size and weight of [`FONTS`].
#[derive(Clone, Copy)]
pub(super) struct Font {
    pub(super) size: f64,
    pub(super) bold: bool,
}

impl Font {
    /// The text, shortened if it would be wider than this many pixels.
    pub(super) fn fit(self, text: &str, width: f64) -> String {
        let mut versions = (1..=text.chars().count()).rev().map(|length| shortened(text, length));
        versions.find(|version| self.width(version) <= width).unwrap_or_default()
    }

    /// An estimate of the text's width in pixels, which errs on the wide side.
    pub(super) fn width(self, text: &str) -> f64 {
        let ems = text.chars().map(|c| match c {
            'i' | 'j' | 'l' | '\'' | '|' => 0.24,
            ' ' | '!' | ',' | '.' | '/' | ':' | ';' | 'I' | '[' | '\\' | ']' | 'f' | 't' => 0.3,
            '(' | ')' | '-' | '`' | 'r' | '{' | '}' | '·' => 0.35,
            'm' | 'M' | '%' => 0.87,
            'W' | '@' | '…' => 1.0,
            'w' | '&' | 'A'..='Z' => 0.74,
            ' '..='~' | '≤' | '≥' => 0.56,
            'à'..='ž' => 0.65,
            '\0'..='\u{52f}' => 0.8,
            _ => 1.2,
        });
        ems.sum::<f64>() * self.size * if self.bold { 1.06 } else { 1.0 }
    }
}
