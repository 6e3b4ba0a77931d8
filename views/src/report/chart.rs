//! Charts, drawn by plotters as inline SVG.

use plotters::prelude::*;

use super::axis::Axis;
use crate::colour::{self, BORDER, Colour, MUTED, TRACK};
use crate::font::{FONTS, Font};

const SIZE: (u32, u32) = (400, 290);
const LABEL: Font = Font { size: 13.0, bold: false };

pub(super) type Point = (f64, f64);

/// Something to draw. Later layers cover earlier ones.
pub(super) enum Layer {
    /// Faint dots, one for each row.
    Cloud(Vec<Point>, Colour),
    /// Dots that stand out.
    Marks(Vec<Point>, Colour),
    Line(Vec<Point>, Colour),
    /// A thin line to compare with.
    Guide(Point, Point),
    /// A pale polygon.
    Area(Vec<Point>, Colour),
}

pub(super) struct Chart {
    pub(super) x: Axis,
    pub(super) y: Axis,
    pub(super) layers: Vec<Layer>,
}

impl Chart {
    pub(super) fn to_svg(&self) -> String {
        let mut svg = String::new();
        let drawn = self.draw(&SVGBackend::with_string(&mut svg, SIZE).into_drawing_area());
        drawn.expect("drawing into memory, with no font to load");
        svg
    }

    fn draw(
        &self,
        area: &DrawingArea<SVGBackend, plotters::coord::Shift>,
    ) -> Result<(), DrawingAreaErrorKind<std::io::Error>> {
        let widest = |axis: &Axis| {
            axis.labels(7).map(|text| LABEL.greatest_width(&text)).fold(0.0, f64::max)
        };
        let left = widest(&self.y) + 34.0;
        let x_label = widest(&self.x);
        let plot_width = f64::from(SIZE.0) - left - x_label / 2.0;
        let x_labels = plot_width / (x_label + 16.0);
        let mut chart = ChartBuilder::on(area)
            .margin_top(10)
            .margin_bottom(4)
            .margin_left(2.0_f64.max(x_label / 2.0 + 2.0 - left))
            .margin_right(x_label / 2.0 + 2.0)
            .x_label_area_size(42)
            .y_label_area_size(left)
            .build_cartesian_2d(self.x.clone(), self.y.clone())?;
        // plotters divides a font's size by this.
        let font = |ink| (FONTS, LABEL.size * 1.24).into_font().color(&rgb(ink));
        chart
            .configure_mesh()
            .x_desc(LABEL.fit(&self.x.title, plot_width))
            .y_desc(LABEL.fit(&self.y.title, f64::from(SIZE.1) - 50.0))
            .x_labels((x_labels as usize).clamp(2, 7))
            .y_labels(7)
            .max_light_lines(0)
            .light_line_style(TRANSPARENT)
            .bold_line_style(rgb(TRACK))
            .axis_style(rgb(BORDER))
            .label_style(font(MUTED))
            .axis_desc_style(font(colour::INK))
            .draw()?;

        let dots = |points: &[Point], radius: u32, style: ShapeStyle| {
            let inside = points.iter().filter(|&&(x, y)| self.x.holds(x) && self.y.holds(y));
            inside.map(|&point| Circle::new(point, radius, style)).collect::<Vec<_>>()
        };
        for layer in &self.layers {
            match layer {
                Layer::Cloud(at, ink) => {
                    chart.draw_series(dots(at, 2, rgb(*ink).mix(0.35).filled()))
                }
                Layer::Marks(at, ink) => chart.draw_series(dots(at, 5, rgb(*ink).filled())),
                Layer::Line(at, ink) => {
                    chart.draw_series([PathElement::new(&at[..], rgb(*ink).stroke_width(2))])
                }
                Layer::Guide(from, to) => {
                    chart.draw_series([PathElement::new([*from, *to], rgb(MUTED))])
                }
                Layer::Area(at, ink) => {
                    chart.draw_series([Polygon::new(&at[..], rgb(*ink).mix(0.15))])
                }
            }?;
        }
        Ok(())
    }
}

fn rgb(Colour([r, g, b]): Colour) -> RGBColor {
    RGBColor(r, g, b)
}
