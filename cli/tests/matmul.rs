//! `cellrt matmul`, run as users run it.

mod common;

use common::*;

/// A folder whose `in.npy` is [[1, 2, 3], [4, 5, 6]], with another factor in `b.npy`.
fn factors(b: &[u8]) -> Folder {
    let rows: Vec<_> = (1..=6).flat_map(|x| (x as f32).to_le_bytes()).collect();
    let folder = Folder::with(&npy("'<f4'", false, "(2, 3)", &rows));
    std::fs::write(folder.0.path().join("b.npy"), b).unwrap();
    folder
}

#[test]
fn files_are_multiplied_in_any_order_and_type() {
    let big_endian: Vec<_> = [1f32, 10., 100., 2., 20., 200.].map(f32::to_be_bytes).concat();
    let matrix = (vec![2, 2], vec![321.0, 642.0, 654.0, 1308.0]);
    for (b, descr, (shape, values)) in [
        (npy("'>f4'", true, "(3, 2)", &big_endian), "'<f4'", matrix.clone()),
        (npy("'|u1'", false, "(3, 2)", &[1, 2, 10, 20, 100, 200]), "'<f8'", matrix),
        (doubles("(3,)", [1.0, 10.0, 100.0]), "'<f8'", (vec![2], vec![321.0, 654.0])),
        (doubles("(3, 0)", []), "'<f8'", (vec![2, 0], vec![])),
    ] {
        let expected = (descr.to_string(), shape, values.into_iter().map(C::from).collect());
        for flags in ["", "--bus dma -s 3", "--bandwidth 1 --trace t.json"] {
            assert_eq!(
                factors(&b).result(&format!("matmul in.npy -o out.npy b.npy {flags}")),
                expected
            );
        }
    }
}

#[test]
fn bad_factors_and_flags_are_named_and_nothing_is_lost() {
    for (b, cause) in [
        (doubles("(2, 2)", [0.0; 4]), "A is 2×3 and B is 2×2"),
        (doubles("(3, 1, 1)", [0.0; 3]), "b.npy has shape [3, 1, 1]"),
        (doubles("(3, 4000000000000)", [0.0; 3]), "b.npy: it is truncated"),
        (npy("'<c8'", false, "(3,)", &[0; 24]), "b.npy: it holds complex numbers"),
    ] {
        let folder = factors(&b);
        folder.refuses(&mut folder.command("matmul in.npy b.npy -o out.npy"), cause);
    }
    let folder = factors(&doubles("(3,)", [0.0; 3]));
    for (line, cause) in [
        ("", "required"),
        ("in.npy b.npy", "--output"),
        ("in.npy -o out.npy", "<B.npy>"),
        ("in.npy b.npy -o out.npy -v", "cannot be used"),
        ("-m 64 -o out.npy", "cannot be used"),
        ("-m 0", "is not in 1..="),
        ("-m 262143 --double", "not enough memory"),
        ("-m 64 -s 33", "--spes must be"),
    ] {
        folder.refuses(&mut folder.command(&format!("matmul {line}")), cause);
    }
}

#[test]
fn random_matrices_are_timed_and_verified() {
    let folder = Folder::with(&[]);
    for flags in ["", "--bus dma --blocked", "--double --reorder 1 --trace t.svg"] {
        let output = folder.command(&format!("matmul -m 300 -s 2 -v {flags}")).output().unwrap();
        let text = String::from_utf8(output.stdout).unwrap();
        for part in
            ["SPE  0: ", "SPE  1: ", "Total: ", "% of this host's measured peak", "Verified"]
        {
            assert!(output.status.success() && text.contains(part), "{flags}: {text}");
        }
    }
}
