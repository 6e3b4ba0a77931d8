//! The font of pictures and charts, and how wide a text is in it.

use crate::words::shortened;

/// Fonts that share Helvetica's widths, so that a picture needs no font of its own.
pub(crate) const FONTS: &str = "Helvetica, Arial, 'Liberation Sans', sans-serif";

/// A size and weight of [`FONTS`].
#[derive(Clone, Copy)]
pub(crate) struct Font {
    pub(crate) size: f64,
    pub(crate) bold: bool,
}

impl Font {
    /// The text, shortened if it would be wider than this many pixels.
    pub(crate) fn fit(self, text: &str, width: f64) -> String {
        let mut versions = (1..=text.chars().count()).rev().map(|length| shortened(text, length));
        versions.find(|version| self.width(version) <= width).unwrap_or_default()
    }

    /// An estimate of the text's width in pixels, which errs on the wide side.
    pub(crate) fn width(self, text: &str) -> f64 {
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
