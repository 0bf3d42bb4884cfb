//! Timelines as pictures.

use std::fmt;
use std::io::{self, Write};

use super::{Interval, Kind, Timeline};

const WIDTH: f64 = 1000.0;
/// The plot's left and right edges.
const LEFT: f64 = 110.0;
const RIGHT: f64 = WIDTH - 30.0;
const LINE: f64 = 20.0;
/// The most rows of an SPE's transfers.
const QUEUES: usize = 4;

/// Stages take these in order of appearance. Waits are red or grey, and transfers pale.
const STAGE_COLOURS: [&str; 6] = ["#0072b2", "#009e73", "#7b4fa3", "#b8860b", "#1b4f5c", "#8c564b"];

/// Text within XML, which has no way to write most control characters.
struct Escaped<'a>(&'a str);

impl fmt::Display for Escaped<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c {
            '&' | '<' | '>' => write!(f, "&#{};", u32::from(c)),
            ..' ' | '\u{fffe}' | '\u{ffff}' => f.write_str("\u{fffd}"),
            _ => write!(f, "{c}"),
        })
    }
}

/// The colours in use.
#[derive(Default)]
struct Legend<'a> {
    entries: Vec<(Kind, &'a str, &'static str)>,
    stages: usize,
}

impl<'a> Legend<'a> {
    fn colour(&mut self, interval: &'a Interval) -> &'static str {
        let (kind, mut name) = (interval.kind, &*interval.name);
        let find = |name| self.entries.iter().find(|entry| (entry.0, entry.1) == (kind, name));
        if kind == Kind::Stage && self.stages >= STAGE_COLOURS.len() && find(name).is_none() {
            name = "other stages";
        }
        if let Some(entry) = find(name) {
            return entry.2;
        }
        let colour = match kind {
            Kind::Stage => STAGE_COLOURS.get(self.stages).copied().unwrap_or("#444"),
            Kind::Transfer if name == "get" => "#8ecdf0",
            Kind::Transfer => "#f5c566",
            Kind::Stall => "#d55e00",
            _ => "#bbb",
        };
        self.stages += usize::from(kind == Kind::Stage);
        self.entries.push((kind, name, colour));
        colour
    }
}

/// A round distance between ticks that gives at most ten, with its unit and that unit's size.
fn ticks(ns: u64) -> (u64, &'static str, u64) {
    let steps = (0..19).flat_map(|power| [1, 2, 5].map(|digit| digit * 10u64.pow(power)));
    let step = steps.into_iter().find(|step| ns / step < 10).unwrap_or(u64::MAX);
    let units = [("s", 1_000_000_000), ("ms", 1_000_000), ("µs", 1_000)];
    let (unit, size) = units.into_iter().find(|unit| unit.1 <= step).unwrap_or(("ns", 1));
    (step, unit, size)
}

impl Timeline {
    /// Draws each SPE's stages, stalls and waits, with its transfers below them.
    pub fn write_svg(&self, mut out: impl Write) -> io::Result<()> {
        let tracks = self.tracks(QUEUES, |i| {
            matches!(i.kind, Kind::Stage | Kind::Transfer | Kind::Stall | Kind::Wait)
        });
        let end = self.end().max(1);
        let x = |ns: u64| LEFT + (RIGHT - LEFT) * ns as f64 / end as f64;
        let (mut body, mut legend, mut y) = (Vec::new(), Legend::default(), 4.0);
        for track in &tracks {
            let (gap, height, font) = if track.queue { (2.0, 10.0, 10) } else { (12.0, 26.0, 13) };
            y += gap;
            let (middle, name) = (y + height / 2.0 + 4.0, &track.name);
            writeln!(
                body,
                r#"<text x="{}" y="{middle}" font-size="{font}" text-anchor="end">{name}</text>"#,
                LEFT - 8.0
            )?;
            let mut drawn_to = 0.0;
            for interval in &track.intervals {
                let (colour, left) = (legend.colour(interval), x(interval.ns.start));
                let width = x(interval.ns.end) - left;
                // One sliver per half pixel is all that can be seen, and bounds the file.
                if width < 0.5 && left < drawn_to {
                    continue;
                }
                drawn_to = left + 0.5;
                // A hairline of space tells neighbours apart.
                let width = if width > 3.0 { width - 0.7 } else { width.max(0.5) };
                writeln!(
                    body,
                    r#"<rect x="{left:.1}" y="{y}" width="{width:.1}" height="{height}" fill="{colour}"/>"#
                )?;
            }
            y += height;
        }

        let (axis, (step, unit, size), mut grid) = (y + 8.0, ticks(end), Vec::new());
        for ns in (0..=end / step).map(|i| i * step) {
            writeln!(grid, r##"<path d="M{:.1} 8V{axis}" stroke="#ddd"/>"##, x(ns))?;
            writeln!(
                grid,
                r#"<text x="{:.1}" y="{}" text-anchor="middle">{} {unit}</text>"#,
                x(ns),
                axis + 16.0,
                ns / size
            )?;
        }
        let mut left = LEFT;
        y = axis + 2.2 * LINE;
        legend.entries.sort_by_key(|entry| entry.0 as u8);
        for (_, name, colour) in legend.entries {
            let width = 40.0 + 7.0 * name.chars().count() as f64;
            if left > LEFT && left + width > RIGHT {
                (left, y) = (LEFT, y + LINE);
            }
            writeln!(
                body,
                r#"<rect x="{left}" y="{}" width="12" height="12" fill="{colour}"/>"#,
                y - 10.0
            )?;
            writeln!(body, r#"<text x="{}" y="{y}">{}</text>"#, left + 17.0, Escaped(name))?;
            left += width;
        }
        for note in self.notes() {
            y += LINE;
            writeln!(body, r##"<text x="{LEFT}" y="{y}" fill="#555">{}</text>"##, Escaped(&note))?;
        }

        let height = y + 14.0;
        write!(
            out,
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" "#
        )?;
        writeln!(
            out,
            r#"viewBox="0 0 {WIDTH} {height}" font-family="sans-serif" font-size="12">"#
        )?;
        writeln!(out, r#"<rect width="{WIDTH}" height="{height}" fill="white"/>"#)?;
        out.write_all(&grid)?;
        out.write_all(&body)?;
        writeln!(out, "</svg>")?;
        out.flush()
    }
}
