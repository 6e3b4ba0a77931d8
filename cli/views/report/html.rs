//! The pieces that the report's sections are made of. Each takes text, and escapes it.

use std::io::{self, Write};

use anyhow::Result;

use super::chart::Chart;
use crate::views::colour::Colour;
use crate::views::markup::Escaped;

/// A section with a heading, and a paragraph on how to read it.
pub(super) fn section(
    out: &mut dyn Write,
    heading: &str,
    lead: &str,
    body: impl FnOnce(&mut dyn Write) -> Result<()>,
) -> Result<()> {
    writeln!(out, "<section>\n<h2>{}</h2>\n<p>{}</p>", Escaped(heading), Escaped(lead))?;
    body(out)?;
    Ok(writeln!(out, "</section>")?)
}

pub(super) fn figure(out: &mut dyn Write, chart: &Chart) -> Result<()> {
    let (x, y) = (Escaped(&chart.x.title), Escaped(&chart.y.title));
    let svg = chart.to_svg()?;
    Ok(writeln!(out, r#"<figure role="img" aria-label="Chart of {y} along {x}">{svg}</figure>"#)?)
}

/// Headline numbers, each under its name.
pub(super) fn figures(out: &mut dyn Write, figures: &[(&str, String)]) -> io::Result<()> {
    write!(out, r#"<dl class="figures">"#)?;
    for (name, figure) in figures {
        write!(out, "<div><dt>{}</dt><dd>{}</dd></div>", Escaped(name), Escaped(figure))?;
    }
    writeln!(out, "</dl>")
}

/// What the colours of a chart stand for.
pub(super) fn key(out: &mut dyn Write, items: &[(Colour, String)]) -> io::Result<()> {
    write!(out, r#"<p class="key">"#)?;
    for (colour, name) in items {
        write!(out, r#"<span><i style="background:{colour}"></i>{}</span> "#, Escaped(name))?;
    }
    writeln!(out, "</p>")
}

/// The markup of a bar that is divided among colours by their shares.
pub(super) fn bar(parts: &[(Colour, f64)]) -> String {
    let part = |&(colour, share): &(Colour, f64)| {
        format!(r#"<i style="width:{:.1}%;background:{colour}"></i>"#, 100.0 * share)
    };
    format!(
        r#"<span class="bar">{}</span>"#,
        parts.iter().filter(|(_, share)| *share > 0.0).map(part).collect::<String>()
    )
}

/// One line of [`bars`].
pub(super) struct Bar {
    pub(super) name: String,
    pub(super) length: f64,
    pub(super) figure: String,
    pub(super) colour: Colour,
}

/// Named bars. The width stands for `whole`, or for the longest bar if that is more.
pub(super) fn bars(out: &mut dyn Write, lines: &[Bar], whole: f64) -> io::Result<()> {
    let longest = lines.iter().map(|line| line.length).fold(whole.max(f64::MIN_POSITIVE), f64::max);
    writeln!(out, r#"<div class="bars">"#)?;
    for Bar { name, length, figure, colour } in lines {
        let bar = bar(&[(*colour, length / longest)]);
        writeln!(out, "<span>{}</span>{bar}<b>{}</b>", Escaped(name), Escaped(figure))?;
    }
    writeln!(out, "</div>")
}
