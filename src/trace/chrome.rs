//! Timelines as Chrome trace events.

use std::fmt;
use std::io::{self, Write};

use super::Timeline;

/// Text as a JSON string.
struct Quoted<'a>(&'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("\"")?;
        for c in self.0.chars() {
            match c {
                '"' | '\\' | ..' ' => write!(f, "\\u{:04x}", u32::from(c))?,
                _ => write!(f, "{c}")?,
            }
        }
        f.write_str("\"")
    }
}

impl Timeline {
    /// Writes Chrome trace events, which Perfetto opens. Slices on a track must nest, so each SPE has
    /// a track of its own and further ones for its transfers.
    pub fn write_json(&self, mut out: impl Write) -> io::Result<()> {
        let notes = Quoted(&self.notes().join(" ")).to_string();
        write!(
            out,
            r#"{{"displayTimeUnit":"ns","otherData":{{"dropped":{},"notes":{notes}}},"#,
            self.dropped
        )?;
        write!(
            out,
            r#""traceEvents":[{{"ph":"M","pid":1,"name":"process_name","args":{{"name":"cellrt"}}}}"#
        )?;
        for (track, id) in self.tracks(usize::MAX, |_| true).iter().zip(1..) {
            let (place, name) = (format!(",\n{{\"pid\":1,\"tid\":{id}"), Quoted(&track.name));
            write!(out, r#"{place},"ph":"M","name":"thread_name","args":{{"name":{name}}}}}"#)?;
            write!(
                out,
                r#"{place},"ph":"M","name":"thread_sort_index","args":{{"sort_index":{id}}}}}"#
            )?;
            for interval in &track.intervals {
                let (name, kind, ns) = (Quoted(&interval.name), interval.kind, &interval.ns);
                let [start, len] = [ns.start, ns.end - ns.start].map(|ns| ns as f64 / 1e3);
                write!(
                    out,
                    r#"{place},"ph":"X","name":{name},"cat":"{kind:?}","ts":{start:.3},"dur":{len:.3},"args":{{"#
                )?;
                for (i, (key, value)) in interval.details.iter().enumerate() {
                    write!(out, "{}{}:{value}", if i == 0 { "" } else { "," }, Quoted(key))?;
                }
                write!(out, "}}}}")?;
            }
        }
        writeln!(out, "\n]}}")?;
        out.flush()
    }
}
