//! The commands that measure: `barriers` and `probe`.

mod common;

use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

struct Run {
    code: Option<i32>,
    out: String,
    errors: String,
    /// The texts in `plot.svg`, if there is one.
    plot: Vec<String>,
}

fn run(line: &str) -> Run {
    let folder = TempDir::new().unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_cellrt"));
    let output = command.args(line.split_whitespace()).current_dir(&folder).output().unwrap();
    let plot = std::fs::read_to_string(folder.path().join("plot.svg")).map(|svg| {
        let picture = roxmltree::Document::parse(&svg).unwrap();
        picture.descendants().filter_map(|node| Some(node.text()?.trim().to_owned())).collect()
    });
    let [out, errors] = [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    Run { code: output.status.code(), out, errors, plot: plot.unwrap_or_default() }
}

#[test]
fn the_default_barriers_pass_in_a_table_json_and_a_plot() {
    let table = run("barriers --rounds 300 --spes 3");
    let json = run("barriers --rounds 300 --spes 3 --seed 9 --json --plot plot.svg");
    assert_eq!((table.code, json.code, &*table.errors), (Some(0), Some(0), ""));
    let outcome: Value = serde_json::from_str(&json.out).unwrap();
    assert!(outcome["spes"] == 3 && outcome["seed"] == 9 && !table.out.contains("broken"));
    for (i, name) in cellrt::Variant::ALL.map(cellrt::Variant::name).into_iter().enumerate() {
        let row = &outcome["variants"][i];
        assert!(row["variant"] == name && row["rounds"] == 300 && row["fault"].is_null(), "{row}");
        assert!(row["figures"]["latency_ns"]["p99_9"].as_u64().unwrap() > 0);
        assert!(table.out.contains(&format!("\n{name} ")) && json.plot.contains(&name.into()));
    }
}

#[test]
fn each_broken_barrier_fails_with_its_cause_and_seed() {
    for (name, cause) in [
        ("broken-single-register", "a message is lost"),
        ("broken-early-release", "early, before SPE"),
        ("broken-unfenced-signal", "early read"),
    ] {
        let Run { code, out, errors, plot } = run(&format!(
            "barriers --variant {name} --seed 3 --watchdog 300 --json --plot plot.svg"
        ));
        assert!(code == Some(1) && errors.contains(cause) && errors.contains("seed 3"), "{errors}");
        let outcome: Value = serde_json::from_str(&out).unwrap();
        assert!(outcome["variants"][0]["fault"].as_str().unwrap().contains(cause));
        assert!(plot.contains(&format!("{name} (failed)")));
    }
}

#[test]
fn a_bad_flag_is_named_before_anything_is_measured() {
    for (line, cause) in [
        ("barriers --variant butterfly", "dissemination"),
        ("barriers --spes 33", "1..=32"),
        ("barriers --rounds 0", "--rounds"),
        ("barriers --rounds 999999999999 --plot plot.png", "ends in .svg"),
        ("barriers --rounds 999999999999 --plot no/plot.svg", "cannot write no/plot.svg"),
        ("probe --spes 1", "2..=32"),
    ] {
        let Run { code, out, errors, .. } = run(line);
        assert!(
            matches!(code, Some(1 | 2)) && out.is_empty() && errors.contains(cause),
            "{errors}"
        );
    }
}

#[test]
fn the_probe_measures_every_pair_and_block_size() {
    let Run { code, out, plot, .. } = run("probe --spes 3 --json --plot plot.svg");
    assert_eq!(code, Some(0));
    let probe: Value = serde_json::from_str(&out).unwrap();
    let expected = [("peak", 4), ("working_set", 10), ("latency", 6), ("dma", 9)];
    for (section, (name, rows)) in probe["sections"].as_array().unwrap().iter().zip(expected) {
        let measured = section["rows"].as_array().unwrap();
        assert!(section["name"] == name && measured.len() == rows);
        assert!(measured.iter().all(|row| row["values"][0].as_f64().unwrap() > 0.0));
        assert!(plot.contains(&section["title"].as_str().unwrap().into()));
    }
    assert!(run("probe").out.contains("SPE 0, SPE 1"));
}

#[test]
fn the_study_has_its_three_experiments() {
    let folder = common::Folder::with(&[]);
    let output = folder.command("study --points 100 --json --plot s.svg").output().unwrap();
    let study: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    for (index, (name, rows)) in
        [("latency", 11), ("issue", 6), ("multiplies", 9)].into_iter().enumerate()
    {
        let (section, is_measured) = (&study["sections"][index], |it: &serde_json::Value| {
            it["values"][1].as_f64() > Some(0.0)
        });
        let all = section["rows"].as_array().unwrap();
        assert!(
            section["name"] == name && all.len() == rows && all.iter().all(is_measured),
            "{section}"
        );
    }
    roxmltree::Document::parse(&String::from_utf8(folder.bytes("s.svg")).unwrap()).unwrap();
    folder.refuses(&mut folder.command("study --points 1"), "is not in 2..=");
}
