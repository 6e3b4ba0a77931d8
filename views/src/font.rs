//! The font of pictures and charts, and how wide a text is in it.

use unicode_width::UnicodeWidthChar;

use crate::words::shortened;

/// Fonts that share Helvetica's widths, so that a picture needs no font of its own.
pub(crate) const FONTS: &str = "Helvetica, Arial, 'Liberation Sans', sans-serif";

/// Broad fallbacks, such as DejaVu Sans and Verdana, are up to this much wider than Helvetica.
const BROADEST: f64 = 1.17;
/// The width of every letter in a monospaced font, in ems.
const MONOSPACED: f64 = 0.61;

/// A size and weight of [`FONTS`].
#[derive(Clone, Copy)]
pub(crate) struct Font {
    pub(crate) size: f64,
    pub(crate) bold: bool,
}

impl Font {
    /// The text, shortened if it could be wider than this many pixels in any font.
    pub(crate) fn fit(self, text: &str, width: f64) -> String {
        let mut versions = (1..=text.chars().count()).rev().map(|length| shortened(text, length));
        versions.find(|version| self.greatest_width(version) <= width).unwrap_or_default()
    }

    /// The text's width in pixels in Helvetica, or an estimate for letters that it lacks.
    pub(crate) fn width(self, text: &str) -> f64 {
        text.chars().map(|c| self.ems(c)).sum::<f64>() * self.size
    }

    /// Its width in a broad font.
    pub(crate) fn broad_width(self, text: &str) -> f64 {
        BROADEST * self.width(text)
    }

    /// Room enough for it in a broad or a monospaced font.
    pub(crate) fn greatest_width(self, text: &str) -> f64 {
        text.chars().map(|c| (BROADEST * self.ems(c)).max(MONOSPACED)).sum::<f64>() * self.size
    }

    fn ems(self, c: char) -> f64 {
        let [regular, bold] = match c {
            'i' | 'j' | 'l' | '\'' | '|' => [0.22, 0.28],
            ' ' | ',' | '.' | '/' | 'I' | '\\' | '·' => [0.28, 0.28],
            '!' | ':' | ';' | '[' | ']' | 'f' | 't' => [0.28, 0.33],
            '(' | ')' | '-' | '`' | '²' => [0.33, 0.33],
            'r' | '{' | '}' | '"' | '*' => [0.34, 0.39],
            'J' | 'c' | 'k' | 's' | 'v' | 'x' | 'y' | 'z' => [0.5, 0.56],
            'L' | 'b' | 'd' | 'g' | 'h' | 'n' | 'o' | 'p' | 'q' | 'u' => [0.56, 0.61],
            'F' | 'T' | 'Z' => [0.61, 0.61],
            'C' | 'D' | 'H' | 'N' | 'R' | 'U' | 'w' => [0.72, 0.74],
            'G' | 'O' | 'Q' => [0.78, 0.78],
            'm' | 'M' | '%' => [0.85, 0.88],
            'W' | '@' | '…' => [0.97, 0.97],
            _ if c == '&' || c.is_uppercase() => [0.67, 0.7],
            _ => match c.width() {
                Some(0) => [0.0, 0.0],
                Some(2) => [1.0, 1.0],
                _ => [0.56, 0.57],
            },
        };
        if self.bold { bold } else { regular }
    }
}
