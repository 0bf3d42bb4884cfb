//! `cellrt study`, with the feature `gpu`.

mod common;

use cellrt::gpu::Gpu;
use common::Folder;
use serde_json::Value;

fn text(command: &mut std::process::Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn each_experiment_has_four_series_beside_the_cpus() {
    let (folder, gpu) = (Folder::with(&[]), Gpu::new().unwrap());
    let json = text(&mut folder.command("study --points 16 --json --plot s.svg"));
    let study: Value = serde_json::from_str(&json).unwrap();
    assert_eq!(study["gpu"]["adapter"]["description"], gpu.to_string());
    assert_eq!(study["gpu"]["adapter"]["software"], gpu.is_software());
    let races = study["gpu"]["sections"].as_array().unwrap();
    assert_eq!(races.len(), 5);
    for (race, (section, column)) in races.iter().zip([(0, 0), (1, 0), (1, 1), (1, 2), (2, 0)]) {
        let [rows, cpu] =
            [race, &study["sections"][section]].map(|it| it["rows"].as_array().unwrap());
        assert_eq!(rows.len(), cpu.len());
        for (row, cpu) in rows.iter().zip(cpu) {
            assert_eq!([&row["label"], &row["values"][0]], [&cpu["label"], &cpu["values"][column]]);
            assert!((1..5).all(|i| row["values"][i].as_f64() > Some(0.0)), "{row}");
        }
        let last = &rows[rows.len() - 1]["values"];
        for (series, name) in [(1, "with_transfer"), (2, "resident")] {
            let is_ahead = last[series].as_f64() < last[0].as_f64();
            assert_eq!(race["crossover"][name].is_string(), is_ahead, "{race}");
        }
    }
    let svg = String::from_utf8(folder.bytes("s.svg")).unwrap();
    roxmltree::Document::parse(&svg).unwrap();
    assert_eq!(svg.matches("on software: ").count(), if gpu.is_software() { 5 } else { 0 });
}

#[test]
fn the_table_names_the_adapter_and_says_what_it_leaves_out() {
    let (folder, gpu) = (Folder::with(&[]), Gpu::new().unwrap());
    let table = text(&mut folder.command("study --points 10"));
    assert!(table.contains(&gpu.to_string()), "{table}");
    assert_eq!(table.contains("Its times are not a GPU's"), gpu.is_software());
    assert_eq!(table.matches("Crossover to").count(), 1);
    assert!(table.ends_with("must be a power of two up to 65536, not 10.\n"), "{table}");
    folder.refuses(&mut folder.command("study --adapter abacus"), "contains \"abacus\"");
}

#[test]
fn without_an_adapter_the_cpus_part_stands() {
    let table = text(Folder::with(&[]).command("study --points 2").env("WGPU_BACKEND", "gl"));
    assert!(table.contains("One FFT, by size") && !table.contains("Crossover"), "{table}");
    assert!(table.contains("No GPU series: there is no GPU to use"), "{table}");
}
