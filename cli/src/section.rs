//! Measurements that are both a table and a chart.

use std::io::{self, Write};

use serde::Serialize;

use crate::plot::{Chart, Style};

/// A table, and a chart.
#[derive(Serialize)]
pub struct Section {
    pub name: &'static str,
    pub title: &'static str,
    pub unit: &'static str,
    /// What each of a row's values is.
    pub series: &'static [&'static str],
    pub rows: Vec<Row>,
    pub note: String,
    #[serde(skip)]
    pub style: Style,
}

#[derive(Serialize)]
pub struct Row {
    pub label: String,
    pub values: Vec<Option<f64>>,
}

impl Row {
    pub fn new(label: impl Into<String>, values: impl IntoIterator<Item = Option<f64>>) -> Self {
        Self { label: label.into(), values: values.into_iter().collect() }
    }
}

impl Section {
    /// Writes the table, with so many `decimals`.
    pub fn write(&self, out: &mut impl Write, decimals: usize) -> io::Result<()> {
        let Self { title, unit, series, rows, note, .. } = self;
        let heads: String = series.iter().map(|name| format!(" {name:>13}")).collect();
        writeln!(out, "\n{title}\n{unit:<18}{heads}")?;
        for Row { label, values } in rows {
            let cell = |value: &Option<f64>| match value {
                Some(value) => format!(" {value:>13.decimals$}"),
                None => format!(" {:>13}", "-"),
            };
            writeln!(out, "{label:<18}{}", values.iter().map(cell).collect::<String>())?;
        }
        writeln!(out, "{note}")
    }

    pub fn chart(&self) -> Chart {
        self.chart_of(&self.rows)
    }

    pub fn chart_of(&self, rows: &[Row]) -> Chart {
        let column = |i: usize| rows.iter().map(|row| row.values[i]).collect();
        Chart {
            title: self.title.into(),
            unit: self.unit,
            columns: rows.iter().map(|row| row.label.clone()).collect(),
            series: (0..).zip(self.series).map(|(i, &name)| (name.into(), column(i))).collect(),
            style: self.style,
        }
    }
}
