//! Colours that readers with any common colour blindness can tell apart.

use std::fmt;

/// An sRGB colour, displayed as `#rrggbb`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Colour(pub(crate) [u8; 3]);

const fn hex(rgb: u32) -> Colour {
    Colour([(rgb >> 16) as u8, (rgb >> 8) as u8, rgb as u8])
}

pub(crate) const INK: Colour = hex(0x1c2430);
pub(crate) const MUTED: Colour = hex(0x566170);
pub(crate) const BORDER: Colour = hex(0xcfd5dd);
pub(crate) const TRACK: Colour = hex(0xe9ecf0);
pub(crate) const GREY: Colour = hex(0xa7afba);
pub(crate) const WHITE: Colour = hex(0xffffff);
pub(crate) const BLUE: Colour = hex(0x0072b2);
pub(crate) const VERMILION: Colour = hex(0xd55e00);

/// Okabe and Ito's palette, without its black.
pub(crate) const CLASSES: [Colour; 7] =
    [BLUE, hex(0xe69f00), hex(0x009e73), hex(0xcc79a7), hex(0x56b4e9), VERMILION, hex(0xf0e442)];

/// Evenly spaced stops of a continuous scale.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Ramp([Colour; 5]);

/// From low to high, growing steadily darker.
pub(crate) const SEQUENTIAL: Ramp =
    Ramp([hex(0xf3e79b), hex(0xa5d6a7), hex(0x4db3b8), hex(0x2a74b0), hex(0x273a80)]);
/// Blue below the middle, and orange above it.
pub(crate) const DIVERGING: Ramp =
    Ramp([hex(0x1a66a5), hex(0x86b6dc), hex(0xdfe1e4), hex(0xf2b077), hex(0xb84d00)]);

impl Ramp {
    /// The colour at a position from 0 to 1; the middle for NaN.
    pub(crate) fn at(self, position: f64) -> Colour {
        let position = if position.is_nan() { 2.0 } else { position.clamp(0.0, 1.0) * 4.0 };
        let stop = (position as usize).min(3);
        self.0[stop].towards(self.0[stop + 1], position - stop as f64)
    }
}

impl Colour {
    /// The mix that holds this share of `other`.
    pub(crate) fn towards(self, other: Self, share: f64) -> Self {
        Self([0, 1, 2].map(|channel| {
            let [from, to] = [self, other].map(|colour| f64::from(colour.0[channel]));
            (from + (to - from) * share).round() as u8
        }))
    }

    /// Dark or white, whichever is easier to read on this colour.
    pub(crate) fn ink(self) -> Self {
        let [r, g, b] = self.0.map(|channel| (f64::from(channel) / 255.0).powf(2.2));
        if 0.2126 * r + 0.7152 * g + 0.0722 * b > 0.25 { INK } else { WHITE }
    }
}

impl maud::Render for Colour {
    fn render_to(&self, buffer: &mut String) {
        maud::display(self).render_to(buffer);
    }
}

impl fmt::Display for Colour {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [r, g, b] = self.0;
        write!(f, "#{r:02x}{g:02x}{b:02x}")
    }
}
