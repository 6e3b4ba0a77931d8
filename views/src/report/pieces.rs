//! The pieces that the report's sections are made of.

use maud::{Markup, PreEscaped, html};

use super::chart::Chart;
use crate::colour::Colour;
use crate::words::numbers::with_commas;

/// A section with a heading, and a paragraph on how to read it.
pub(super) fn section(heading: &str, lead: &str, body: Markup) -> Markup {
    html! { section { h2 { (heading) } p { (lead) } (body) } "\n" }
}

pub(super) fn figure(chart: &Chart) -> Markup {
    html! {
        figure role="img" aria-label={ "Chart of " (chart.y.title) " along " (chart.x.title) } {
            // plotters escapes the text that it draws.
            (PreEscaped(chart.to_svg()))
        }
    }
}

/// Headline numbers, each under its name.
pub(super) fn headlines(numbers: &[(String, String)]) -> Markup {
    html! { dl.figures { @for (name, number) in numbers { div { dt { (name) } dd { (with_commas(number)) } } } } }
}

/// What the colours of a chart stand for.
pub(super) fn key(items: &[(Colour, String)]) -> Markup {
    html! {
        p.key { @for (colour, name) in items { span { i style={ "background:" (colour) } {} (name) } " " } }
    }
}

/// A bar that is divided among colours by their shares.
pub(super) fn bar(parts: &[(Colour, f64)]) -> Markup {
    html! {
        span.bar {
            @for (colour, share) in parts.iter().filter(|(_, share)| *share > 0.0) {
                i style=(format!("width:{:.1}%;background:{colour}", 100.0 * share)) {}
            }
        }
    }
}

/// One line of [`bars`].
pub(super) struct Bar {
    pub(super) name: String,
    pub(super) length: f64,
    /// The length in words.
    pub(super) caption: String,
    pub(super) colour: Colour,
}

/// Named bars. The width stands for `whole`, or for the longest bar if that is more.
pub(super) fn bars(lines: &[Bar], whole: f64) -> Markup {
    let longest = lines.iter().map(|line| line.length).fold(whole.max(f64::MIN_POSITIVE), f64::max);
    html! {
        div.bars {
            @for Bar { name, length, caption, colour } in lines {
                span { (name) } (bar(&[(*colour, length / longest)])) b { (with_commas(caption)) }
            }
        }
    }
}
