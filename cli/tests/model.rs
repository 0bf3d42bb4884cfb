//! `cellrt model`, and `--model`.

mod common;

use common::*;
use serde_json::Value;

fn said(folder: &Folder, line: &str, simd: &str) -> [String; 2] {
    let output = folder.command(line).env("CELLRT_SIMD", simd).output().unwrap();
    let [out, notes] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert!(output.status.success(), "{line}: {notes}");
    [out, notes]
}

#[test]
fn the_model_meets_the_papers() {
    let folder = Folder::with(b"");
    let report: Value =
        serde_json::from_str(&said(&folder, "model --json --plot it.svg", "")[0]).unwrap();
    let column = |name: &str, index: usize| -> Vec<f64> {
        let section = report["sections"].as_array().unwrap().iter().find(|it| it["name"] == name);
        let rows = section.unwrap()["rows"].as_array().unwrap();
        rows.iter().filter_map(|row| row["values"][index].as_f64()).collect()
    };
    for (name, rows, bound) in [
        ("blade", 5, 15.0),
        ("unsolved", 5, 15.0),
        ("projected", 5, 15.0),
        ("ps3", 5, 15.0),
        ("product", 2, 5.0),
    ] {
        let misses = column(name, 2);
        assert!(
            misses.len() == rows && misses.iter().all(|miss| miss.abs() < bound),
            "{name}: {misses:?}"
        );
    }
    assert!((2..5).all(|size| column("ps3", 1)[size] > column("blade", 1)[size]));
    // The two variants without conversion are nearly one program.
    let [with, two, three] = [0, 1, 3].map(|variant| column("pfa", variant));
    assert!((0..3).all(|size| three[size] < with[size].min(1.02 * two[size])));
    assert!(column("block", 1)[0] >= 97.0);
    assert!(
        column("barriers", 2)
            .iter()
            .chain(&column("pfa", 4))
            .chain(&column("gains", 2))
            .all(|&gain| gain > 0.0)
    );
    roxmltree::Document::parse(std::str::from_utf8(&folder.bytes("it.svg")).unwrap()).unwrap();
}

#[test]
fn a_listing_has_both_pipes() {
    let folder = Folder::with(b"");
    let [listing, _] = said(&folder, "model --listing saxpy", "");
    assert!(listing.lines().any(|line| line.contains("fma") && line.contains("lqd")), "{listing}");
    folder.refuses(&mut folder.command("model --listing none"), "--listing takes saxpy, scalar");
}

#[test]
fn a_modelled_transform_is_right_and_the_same_on_every_back_end() {
    let folder = Folder::with(&doubles("(48, 1024)", (0..48 << 10).map(|i| f64::from(i % 13))));
    for flags in ["", "--partitions 8", "--axes 0,1 --inverse", "--real"] {
        let (line, real) = (
            format!("fft in.npy -o out.npy {flags} --model ps3 --trace it.json"),
            folder.result(&format!("fft in.npy -o out.npy {flags}")).2,
        );
        let runs =
            ["portable", ""].map(|simd| (said(&folder, &line, simd), folder.bytes("it.json")));
        assert!(runs[0] == runs[1] && runs[0].0[1].contains("Modelled on a PS3"), "{flags}");
        assert!(
            folder.result(&line).2.iter().zip(real).all(|(a, b)| (a - b).norm() < 1e-8),
            "{flags}"
        );
    }
}

#[test]
fn a_modelled_product_is_verified_and_near_the_peak() {
    let folder = Folder::with(b"");
    let runs = ["portable", ""].map(|simd| said(&folder, "matmul -m 512 -v --model qs20", simd));
    let [out, notes] = &runs[0];
    assert!(runs[0] == runs[1] && out.contains("Verified") && out.contains("16 × 25.6"), "{out}");
    assert!(out.contains("SPE 15:   23.") && notes.contains("transfers hidden"), "{out}{notes}");
    folder.refuses(&mut folder.command("matmul -m 64 -s 7 --model ps3"), "from 1 to 6");
    folder
        .refuses(&mut folder.command("matmul -m 64 --bus dma --model ps3"), "cannot be used with");
}
