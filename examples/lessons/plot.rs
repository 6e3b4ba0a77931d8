//! The one kind of picture that the lessons draw.

use std::ops::Range;

use anyhow::Result;
use plotters::prelude::*;

use crate::Point;

// Colours that colour-blind readers can tell apart.
pub(crate) const BLUE: RGBColor = RGBColor(0x00, 0x72, 0xb2);
pub(crate) const VERMILION: RGBColor = RGBColor(0xd5, 0x5e, 0x00);
pub(crate) const GREY: RGBColor = RGBColor(0x8a, 0x94, 0xa1);
pub(crate) const INK: RGBColor = RGBColor(0x1c, 0x24, 0x30);
const GRID: RGBColor = RGBColor(0xe9, 0xec, 0xf0);
const FONTS: &str = "Helvetica, Arial, 'Liberation Sans', sans-serif";

pub(crate) enum Mark {
    Dots,
    Line,
}

pub(crate) struct Plot {
    pub(crate) title: &'static str,
    pub(crate) finding: String,
    pub(crate) x: (&'static str, Range<f64>),
    pub(crate) y: (&'static str, Range<f64>),
    pub(crate) series: Vec<(&'static str, Mark, RGBColor, Vec<Point>)>,
}

impl Plot {
    pub(crate) fn to_svg(&self) -> Result<String> {
        let mut svg = String::new();
        self.draw(&SVGBackend::with_string(&mut svg, (720, 440)).into_drawing_area())?;
        Ok(svg)
    }

    fn draw(&self, area: &DrawingArea<SVGBackend, plotters::coord::Shift>) -> Result<()> {
        let text = (FONTS, 16).into_font().color(&INK);
        area.fill(&WHITE)?;
        area.draw_text(
            self.title,
            &(FONTS, 22, FontStyle::Bold).into_font().color(&INK),
            (20, 20),
        )?;
        area.draw_text(&self.finding, &text, (20, 46))?;
        let mut chart = ChartBuilder::on(area)
            .margin(20)
            .margin_top(106)
            .x_label_area_size(40)
            .y_label_area_size(52)
            .build_cartesian_2d(self.x.1.clone(), self.y.1.clone())?;
        chart
            .configure_mesh()
            .x_desc(self.x.0)
            .y_desc(self.y.0)
            .x_label_formatter(&|x| format!("{x:.0}"))
            .y_labels(7)
            .light_line_style(TRANSPARENT)
            .bold_line_style(GRID)
            .axis_style(GREY)
            .label_style(text.clone())
            .draw()?;

        for (at, (name, mark, colour, points)) in (0..).zip(&self.series) {
            let (x, y) = (72 + 160 * at, 88);
            area.draw_text(name, &text, (x + 24, y - 5))?;
            match mark {
                Mark::Dots => {
                    let style = colour.mix(0.6).filled();
                    area.draw(&Circle::new((x + 12, y), 4, style))?;
                    chart.draw_series(points.iter().map(|&point| Circle::new(point, 3, style)))?;
                }
                Mark::Line => {
                    let style = colour.stroke_width(2);
                    area.draw(&PathElement::new([(x, y), (x + 18, y)], style))?;
                    chart.draw_series([PathElement::new(&points[..], style)])?;
                }
            }
        }
        Ok(())
    }
}
