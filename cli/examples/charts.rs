//! Draws the charts of docs/performance.md, each from the table that follows it.

#[allow(dead_code, reason = "the charts are all bars")]
#[path = "../src/plot.rs"]
mod plot;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use plot::{Chart, Style};

fn cells(row: &str) -> Vec<&str> {
    row.trim_matches('|').split('|').map(str::trim).collect()
}

/// Each contestant's speed over that of the fastest peer. The table has times, or else GFLOPS.
fn chart(title: &str, table: &[Vec<&str>]) -> Chart {
    let (header, rows) = (&table[0], &table[2..]);
    let names =
        header[1..].iter().take_while(|name| !["Copy", "Of the peak", "Ratio"].contains(name));
    let (count, are_rates) = (names.clone().count(), header.contains(&"Of the peak"));
    let speed = |cell: &str| cell.parse().ok().map(|it: f64| if are_rates { it } else { 1.0 / it });
    let relative = |row: &Vec<&str>, column: usize| {
        let fastest = row[2..=count].iter().filter_map(|cell| speed(cell)).reduce(f64::max)?;
        Some(speed(row[column])? / fastest)
    };
    let series = |(column, name): (usize, &&str)| {
        (name.to_string(), rows.iter().map(|row| relative(row, column)).collect())
    };
    Chart {
        title: title.into(),
        unit: "speed over the fastest peer's",
        columns: rows.iter().map(|row| row[0].into()).collect(),
        series: (1..).zip(names).map(series).collect(),
        style: Style::Bars,
    }
}

fn main() -> Result<()> {
    let docs = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs");
    for part in fs::read_to_string(docs.join("performance.md"))?.split("![").skip(1) {
        let (title, rest) = part.split_once("](").context("a picture has no link")?;
        let (file, rest) = rest.split_once(')').context("a link has no end")?;
        let rows = rest.lines().skip_while(|line| !line.starts_with('|'));
        let table: Vec<_> = rows.take_while(|line| line.starts_with('|')).map(cells).collect();
        fs::write(docs.join(file), plot::draw(&[chart(title, &table)])?)?;
    }
    Ok(())
}
