//! Charts, as one SVG picture.

use anyhow::Result;
use plotters::coord::Shift;
use plotters::prelude::*;

const PANEL: (u32, u32) = (900, 340);
const LEGEND: u32 = 190;

/// Colours that stay apart under colour blindness (Okabe and Ito's).
const COLOURS: [RGBColor; 7] = [
    RGBColor(0, 114, 178),
    RGBColor(213, 94, 0),
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    RGBColor(230, 159, 0),
    RGBColor(86, 180, 233),
    RGBColor(0, 0, 0),
];

/// Series of values over named columns.
pub struct Chart {
    pub title: String,
    pub unit: &'static str,
    pub columns: Vec<String>,
    pub series: Vec<(String, Vec<Option<f64>>)>,
    pub style: Style,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Bars,
    /// On a logarithmic scale.
    Lines,
}

/// The charts, one below the other.
pub fn draw(charts: &[Chart]) -> Result<String> {
    let mut svg = String::new();
    {
        let size = (PANEL.0, PANEL.1 * charts.len() as u32);
        let picture = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        picture.fill(&WHITE)?;
        for (chart, panel) in charts.iter().zip(picture.split_evenly((charts.len(), 1))) {
            chart.draw(&panel)?;
        }
        picture.present()?;
    }
    Ok(svg)
}

impl Chart {
    /// A series as columns and heights.
    fn points(&self, values: &[Option<f64>]) -> Vec<(f64, f64)> {
        let height = |value: f64| if self.style == Style::Lines { value.log10() } else { value };
        let points = (0..).zip(values).filter_map(|(x, &y)| Some((f64::from(x), height(y?))));
        points.filter(|(_, y)| y.is_finite()).collect()
    }

    fn draw(&self, panel: &DrawingArea<SVGBackend, Shift>) -> Result<()> {
        let heights = self.series.iter().flat_map(|(_, values)| self.points(values));
        let (low, high) = heights.fold((f64::MAX, 0.0f64), |(a, b), (_, y)| (a.min(y), b.max(y)));
        let (heights, ticks) = match self.style {
            Style::Bars => (0.0..(1.05 * high).max(1.0), 8),
            Style::Lines => {
                let decades = low.min(high).floor()..high.floor() + 1.0;
                (decades.clone(), (decades.end - decades.start) as usize + 1)
            }
        };
        let (frame, legend) = panel.split_horizontally(PANEL.0 - LEGEND);
        let mut axes = ChartBuilder::on(&frame)
            .caption(&self.title, ("sans-serif", 20))
            .margin(12)
            .x_label_area_size(30)
            .y_label_area_size(75)
            .build_cartesian_2d(-0.5..self.columns.len() as f64 - 0.5, heights)?;
        let column = |x: &f64| self.columns.get(*x as usize).filter(|_| x.fract() == 0.0).cloned();
        let value = |y: &f64| if self.style == Style::Lines { 10f64.powf(*y) } else { *y } as f32;
        axes.configure_mesh()
            .disable_x_mesh()
            .max_light_lines(0)
            .x_labels(self.columns.len().clamp(1, 12))
            .x_label_formatter(&|x| column(x).unwrap_or_default())
            .y_labels(ticks)
            .y_label_formatter(&|y| value(y).to_string())
            .y_desc(self.unit)
            .label_style(("sans-serif", 15))
            .draw()?;
        for (i, ((name, values), colour)) in
            self.series.iter().zip(COLOURS.iter().cycle()).enumerate()
        {
            let points = self.points(values);
            if self.style == Style::Lines {
                axes.draw_series(points.iter().map(|&at| Circle::new(at, 3, colour.filled())))?;
                axes.draw_series(LineSeries::new(points, colour.stroke_width(2)))?;
            } else {
                let width = 0.8 / self.series.len() as f64;
                axes.draw_series(points.iter().map(|&(x, y)| {
                    let left = x - 0.4 + i as f64 * width;
                    Rectangle::new([(left, 0.0), (left + width, y)], colour.filled())
                }))?;
            }
            let top = 45 + 22 * i as i32;
            legend.draw(&Rectangle::new([(0, top), (12, top + 12)], colour.filled()))?;
            legend.draw(&Text::new(name.as_str(), (18, top), ("sans-serif", 15)))?;
        }
        Ok(())
    }
}
