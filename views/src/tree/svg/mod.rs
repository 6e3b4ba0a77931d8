//! A tree as a self-contained SVG picture.

mod key;
mod layout;
mod shapes;

use maud::{Markup, html};
use treeforge_model::Side;

use super::outline::answer;
use super::{Card, Outline};
use crate::colour::{BORDER, GREY, INK, MUTED, WHITE};
use crate::font::{FONTS, Font};
use crate::words::Room;
use crate::words::condition::Extra;
use layout::{Pair, arrange};
use shapes::{SMALL, STRONG, TAG, TITLE, Vector, label, pixels, rounded_box, strip};

/// A tree that would be wider than this grows to the right instead of down.
const WIDEST_DOWNWARD: f64 = 1000.0;
const MARGIN: f64 = 24.0;
const HEADER: f64 = 60.0;
const ABOVE_KEY: f64 = 30.0;
const PADDING: f64 = 11.0;
const LINE: f64 = 16.0;
const STRIP: f64 = 5.0;

/// A card's lines of text, and the box that holds them.
struct Panel {
    card: Card,
    lines: Vec<(String, Font)>,
    size: Vector,
    centre: Vector,
}

struct Picture<'a> {
    tree: &'a Outline<'a>,
    panels: Vec<Panel>,
    grows_down: bool,
    size: Vector,
}

pub(crate) fn picture(tree: &Outline) -> Markup {
    let (title, subtitle) = (tree.title(Room::CARD), tree.subtitle());
    let picture = Picture::new(tree);
    let widths = [picture.size[0], TITLE.broad_width(&title), SMALL.broad_width(&subtitle)];
    let inner = widths.into_iter().fold(0.0, f64::max);
    let (key, [key_width, key_height]) = key::key(tree, inner);
    let inner = inner.max(key_width);
    let key_top = (MARGIN + HEADER + picture.size[1] + ABOVE_KEY).ceil();
    let (width, height) = ((inner + 2.0 * MARGIN).ceil(), key_top + key_height + MARGIN);
    let (left, top) = (MARGIN + (inner - picture.size[0]) / 2.0, MARGIN + HEADER);
    html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height)
            viewBox={ "0 0 " (width) " " (height) } font-family=(FONTS) role="img"
            aria-label={ "Decision tree for " (title) }
        {
            "\n"
            rect width=(width) height=(height) rx="10" fill=(WHITE) {} "\n"
            (label(&title, [MARGIN, MARGIN + 14.0], TITLE, INK))
            (label(&subtitle, [MARGIN, MARGIN + 33.0], SMALL, MUTED))
            g transform={ "translate(" (pixels(left)) " " (top) ")" } text-anchor="middle" {
                "\n"
                @for at in 0..tree.placements.len() { (picture.edge(at)) }
                @for at in 0..tree.placements.len() { (picture.panel(at)) }
            }
            "\n"
            g transform={ "translate(" (MARGIN) " " (key_top) ")" } { "\n" (key) } "\n"
        }
        "\n"
    }
}

impl Panel {
    fn new(card: Card) -> Self {
        let phrases = &card.value.phrases;
        let mut lines = Vec::new();
        let mut details: Vec<&str> = card.details().collect();
        if let Some(question) = &card.question {
            lines.push((question.clone(), STRONG));
            lines.extend(phrases[..phrases.len() - 1].iter().map(|text| (text.clone(), SMALL)));
            details.insert(0, &phrases[phrases.len() - 1]);
        } else {
            lines.extend(phrases.iter().map(|text| (text.clone(), STRONG)));
        }
        if !details.is_empty() {
            lines.push((details.join(" · "), SMALL));
        }
        // A viewer that cannot fix a text's width may draw a broader font into the padding.
        let room = |(text, font): &(String, Font)| {
            font.width(text).max(font.broad_width(text) - 2.0 * PADDING)
        };
        let width = lines.iter().map(room).fold(56.0, f64::max);
        let size = [width.ceil() + 2.0 * PADDING, lines.len() as f64 * LINE + 12.0 + STRIP];
        Self { card, lines, size, centre: [0.0; 2] }
    }
}

impl<'a> Picture<'a> {
    fn new(tree: &'a Outline) -> Self {
        let panels = tree.placements.iter().map(|&place| Panel::new(tree.card(place, Room::CARD)));
        let mut picture = Self { tree, panels: panels.collect(), grows_down: true, size: [0.0; 2] };
        picture.arrange(62.0);
        if picture.size[0] > WIDEST_DOWNWARD {
            picture.grows_down = false;
            picture.even_out_columns();
            picture.arrange(104.0);
        }
        picture
    }

    /// Gives the splits of a column one width, and its leaves another.
    fn even_out_columns(&mut self) {
        let mut widths = vec![[0.0_f64; 2]; self.tree.depth() + 1];
        for (place, panel) in self.tree.placements.iter().zip(&self.panels) {
            let width = &mut widths[place.depth][usize::from(place.is_open)];
            *width = width.max(panel.size[0]);
        }
        for (place, panel) in self.tree.placements.iter().zip(&mut self.panels) {
            panel.size[0] = widths[place.depth][usize::from(place.is_open)];
        }
    }

    fn arrange(&mut self, level_gap: f64) {
        let sizes: Vec<Pair> = self.panels.iter().map(|panel| self.pair(panel.size)).collect();
        let (centres, whole) = arrange(&self.tree.placements, &sizes, level_gap);
        self.size = self.point(whole.across, whole.along);
        for (at, centre) in centres.into_iter().enumerate() {
            self.panels[at].centre = self.point(centre.across, centre.along);
        }
    }

    fn point(&self, across: f64, along: f64) -> Vector {
        if self.grows_down { [across, along] } else { [along, across] }
    }

    fn pair(&self, [x, y]: Vector) -> Pair {
        let [across, along] = self.point(x, y);
        Pair { across, along }
    }

    /// The band from a node's parent, as wide as its share of the rows, and the tag on it.
    fn edge(&self, at: usize) -> Markup {
        let Some((parent, side)) = self.tree.placements[at].parent else { return html! {} };
        let (parent, child) = (&self.panels[parent], &self.panels[at]);
        let band = |share: f64| 20.0 * share;
        let aside = band(parent.card.share - child.card.share).max(0.0) / 2.0;
        let (from, to) = (self.pair(parent.centre), self.pair(child.centre));
        let start_across = from.across + if side == Side::Left { -aside } else { aside };
        let start = from.along + self.pair(parent.size).along / 2.0;
        let end = to.along - self.pair(child.size).along / 2.0;

        let tag = match child.card.reached_by.as_ref().map(|condition| condition.extra) {
            Some(Extra::Missing) => format!("{} · NA", answer(side)),
            Some(Extra::MissingAndZero) => format!("{} · NA, 0", answer(side)),
            Some(Extra::None) | None => answer(side).to_owned(),
        };
        let tag_size = [TAG.broad_width(&tag) + 8.0, 15.0];
        let tag_at = end - 3.0 - self.pair(tag_size).along / 2.0;
        // The band has straightened by the time it meets the tag.
        let straight = end - if self.grows_down { 12.0 } else { 32.0 };
        let bend = start.midpoint(straight);
        let [a, b, c, d, e] = [
            (start_across, start),
            (start_across, bend),
            (to.across, bend),
            (to.across, straight),
            (to.across, end),
        ]
        .map(|(across, along)| self.point(across, along))
        .map(|[x, y]| format!("{x:.1} {y:.1}"));
        let colour = child.card.value.colour.towards(BORDER, 0.5).towards(WHITE, 0.15);
        let [x, y] = self.point(to.across, tag_at);
        html! {
            path d=(format!("M{a}C{b} {c} {d}L{e}")) fill="none" stroke=(colour)
                stroke-width=(pixels(band(child.card.share).max(1.5))) {}
            "\n"
            g.tag {
                "\n"
                (rounded_box([x, y], tag_size, WHITE, BORDER))
                (label(&tag, [x, y + 3.5], TAG, MUTED))
            }
            "\n"
        }
    }

    fn panel(&self, at: usize) -> Markup {
        let Panel { card, lines, size, centre: [x, y] } = &self.panels[at];
        let (fill, border) = match card.question {
            Some(_) => (WHITE, GREY),
            None => (card.value.fill, card.value.colour.towards(INK, 0.15)),
        };
        let in_full = self.tree.card(self.tree.placements[at], Room::FULL);
        let hint = in_full.question.as_deref().unwrap_or(in_full.condition().0);
        let has_strip = card.question.is_some() || card.value.colour != fill;
        let top = y - size[1] / 2.0 + if has_strip { 17.0 } else { 20.5 };
        let ink = |font: &Font| if font.bold || !has_strip { fill.ink() } else { MUTED };
        let width = size[0] - 2.0 * PADDING;
        let corner = [x - width / 2.0, y + size[1] / 2.0 - STRIP - 5.0];
        html! {
            @if card.hidden.is_some() { (rounded_box([x + 3.5, y + 3.5], *size, WHITE, border)) }
            g.node {
                title { (hint) } "\n"
                (rounded_box([*x, *y], *size, fill, border))
                @for (line, (text, font)) in lines.iter().enumerate() {
                    (label(text, [*x, top + line as f64 * LINE], *font, ink(font)))
                }
                @if has_strip { (strip(card.value.mix.iter().copied(), corner, [width, STRIP - 1.0])) }
            }
            "\n"
        }
    }
}
