//! The program, run as users run it.

mod common;

use std::f64::consts::TAU;

use common::*;

fn assert_is_dft(result: &[C], input: &[C], n: usize, tolerance: f64) {
    assert_eq!(result.len(), input.len());
    for (i, z) in result.iter().enumerate() {
        let terms = input[i / n * n..][..n].iter().enumerate();
        let exact: C = terms.map(|(j, x)| x * C::cis(-TAU * (i * j % n) as f64 / n as f64)).sum();
        assert!((z - exact).norm() < tolerance, "element {i} is {z}, not {exact}");
    }
}

#[test]
fn every_type_byte_order_and_memory_order_gives_the_transform() {
    /// One real part of the given kind and size, little-endian.
    fn part(kind: char, size: usize, x: i8) -> Vec<u8> {
        match (kind, size) {
            ('f' | 'c', 2) => npyz::half::f16::from(x).to_le_bytes().into(),
            ('f' | 'c', 4) => f32::from(x).to_le_bytes().into(),
            ('f' | 'c', _) => f64::from(x).to_le_bytes().into(),
            _ => i64::from(x).to_le_bytes()[..size].into(),
        }
    }
    for name in
        ["b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8", "c8", "c16"]
    {
        let (kind, size): (_, usize) = (name.chars().next().unwrap(), name[1..].parse().unwrap());
        let value = |i: usize| match (kind, (i * i % 23) as i8) {
            ('b', x) => vec![x % 2],
            ('u', x) => vec![x],
            ('c', x) => vec![x - 9, i as i8],
            (_, x) => vec![x - 9],
        };
        let input: Vec<_> = (0..48)
            .map(value)
            .map(|z| C::new(z[0].into(), z.get(1).map_or(0.0, |&im| im.into())))
            .collect();
        for (big, fortran) in [(false, false), (true, false), (false, true), (true, true)] {
            let stored =
                (0..48).map(|i| if fortran { i % 2 * 24 + i / 2 % 3 * 8 + i / 6 } else { i });
            let mut parts: Vec<_> =
                stored.flat_map(value).map(|x| part(kind, size / value(0).len(), x)).collect();
            parts.iter_mut().filter(|_| big).for_each(|bytes| bytes.reverse());
            let descr = format!(
                "'{}{name}'",
                if size == 1 {
                    '|'
                } else if big {
                    '>'
                } else {
                    '<'
                }
            );
            let folder = Folder::with(&npy(&descr, fortran, "(2, 3, 8)", &parts.concat()));
            let (descr, shape, result) = folder.result("fft in.npy -o out.npy");
            let single = ["f2", "f4", "c8"].contains(&name);
            assert_eq!(
                (&*descr, &*shape),
                (if single { "'<c8'" } else { "'<c16'" }, &[2, 3, 8][..])
            );
            assert_is_dft(&result, &input, 8, if single { 1e-4 } else { 1e-12 });
        }
    }
}

#[test]
fn every_schedule_transforms_and_inverts_a_file_onto_itself() {
    let input: Vec<_> = (0..2048).map(|i| C::from(f64::from(i * i % 101))).collect();
    let folder = Folder::with(&doubles("(2, 1024)", input.iter().map(|z| z.re)));
    for flags in [
        "",
        "--spes 3",
        "--bus dma",
        "--bandwidth 2",
        "--partitions 4",
        "--partitions 4 --reorder 7",
        "--partitions 16 --spes 6 --bus dma --bandwidth 25.6",
    ] {
        assert_is_dft(
            &folder.result(&format!("fft in.npy -o out.npy {flags}")).2,
            &input,
            1024,
            1e-8,
        );
        let (.., back) = folder.result(&format!("fft out.npy -o out.npy --inverse {flags}"));
        assert!(
            back.len() == input.len()
                && back.iter().zip(&input).all(|(a, b)| (a - b).norm() < 1e-12)
        );
    }
}

#[test]
fn chosen_axes_and_steps_agree_with_the_definition() {
    let input: Vec<_> = (0..2 * 6 * 35).map(|i| f64::from(i * i % 101)).collect();
    let folder = Folder::with(&doubles("(2, 6, 35)", input.iter().copied()));
    let index = |i: usize| [i / 210, i / 35 % 6, i % 35];
    for (flags, axes) in [
        ("--axes 0", [true, false, false]),
        ("--axes -1,0 --bus dma", [true, false, true]),
        ("--axes 0,1,2", [true; 3]),
        ("--steps 2", [false, true, true]),
        ("--steps 3 --axes 2,1 --spes 3 --bus dma", [false, true, true]),
    ] {
        let (_, shape, result) = folder.result(&format!("fft in.npy -o out.npy {flags}"));
        assert_eq!(shape, [2, 6, 35]);
        for (k, z) in result.iter().enumerate() {
            let factor = |j: usize, axis: usize| match (axes[axis], index(j)[axis], index(k)[axis])
            {
                (true, j, k) => C::cis(-TAU * (j * k) as f64 / shape[axis] as f64),
                (false, j, k) => C::from(f64::from(j == k)),
            };
            let terms = input
                .iter()
                .enumerate()
                .map(|(j, x)| x * factor(j, 0) * factor(j, 1) * factor(j, 2));
            assert!((z - terms.sum::<C>()).norm() < 1e-8, "{flags}");
        }
    }
    let said = folder.command("fft in.npy -o out.npy --axes 1,2 -v").output().unwrap().stderr;
    assert!(String::from_utf8(said).unwrap().contains("s of 6"), "columns or butterflies");
    let folder = Folder::with(&doubles("(17, 2)", [0.0; 34]));
    folder.refuses(&mut folder.command("fft in.npy -o out.npy --steps 3"), "nearest are 16 and 18");
}

#[test]
fn an_empty_batch_gives_an_empty_result() {
    let (_, shape, values) = Folder::with(&doubles("(0, 8)", [])).result("fft in.npy -o out.npy");
    assert_eq!((shape, values), (vec![0, 8], vec![]));
}

#[test]
fn a_file_from_python_2_is_read() {
    let folder = Folder::with(&doubles("(1L, 2L)", [1.0, 2.0]));
    assert_eq!(folder.result("fft in.npy -o out.npy").2, [C::from(3.0), C::from(-1.0)]);
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_without_a_name_gets_the_result_though_nobody_reads_the_messages() {
    let (folder, mut file) =
        (Folder::with(&doubles("(2,)", [1.0, 2.0])), tempfile::tempfile().unwrap());
    let mut command = folder.command("fft in.npy -v -o /dev/fd/0");
    command.stdin(file.try_clone().unwrap()).stderr(std::io::pipe().unwrap().1);
    assert!(command.status().unwrap().success());
    folder.result("fft in.npy -o out.npy");
    let mut bytes = Vec::new();
    std::io::Read::read_to_end(&mut file, &mut bytes).unwrap();
    assert_eq!(bytes, folder.bytes("out.npy"));
}

#[test]
fn a_bad_file_is_named_with_its_fault() {
    let cases = [
        (vec![], "no valid .npy"),
        (b"1,2,3,4\n5,6,7,8\n".to_vec(), "no valid .npy"),
        (doubles("(4,)", [0.0; 4])[..40].to_vec(), "ends within its header"),
        (doubles("(4,)", [0.0; 3]), "truncated: it ends after 3 of the 4"),
        (doubles("(1000000000000, 1024)", [0.0; 5]), "truncated"),
        (doubles("(8589934592, 8589934592, 4)", []), "too many elements"),
        (doubles("(-4,)", []), "no valid .npy"),
        (doubles("()", [0.0]), "no axis"),
        (doubles("(3, 0)", []), "not 0"),
        (doubles("(1000000007,)", [0.0; 5]), "truncated"),
        (npy("'<U1'", false, "(1,)", &[0; 4]), "<U1"),
        (npy("'|O'", false, "(1,)", &[0; 8]), "|O"),
        (npy("'<f16'", false, "(1,)", &[0; 16]), "<f16"),
        (npy("[('x', '<f4')]", false, "(1,)", &[0; 4]), "records"),
        (npy(&"[".repeat(40), false, "(1,)", &[]), "nests too deeply"),
        (npy(&"(".repeat(60_000), false, "(1,)", &[]), "the limit is 10000"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff{}".to_vec(), "has 4294967295 bytes"),
        (b"PK\x03\x04\x14\0\0\0".to_vec(), "unzip it"),
    ];
    for (bytes, cause) in cases {
        let folder = Folder::with(&bytes);
        folder.refuses(&mut folder.command("fft in.npy -o out.npy"), cause);
        folder.refuses(&mut folder.command("fft in.npy -o new.npy"), "in.npy");
    }
}

#[test]
fn a_bad_flag_or_path_is_named() {
    let folder = Folder::with(&doubles("(1024,)", [0.0; 1024]));
    let cases = [
        ("--spes 0", "--spes must be from 1 to 32"),
        ("--spes many", "--spes"),
        ("--spes 9 --partitions 4", "--spes must be from 2 to 8"),
        ("--partitions 3", "4, 8 or 16"),
        ("--axes 1", "no axis 1"),
        ("--axes 0,-1", "axis 0 twice"),
        ("--steps 2", "no axis -2"),
        ("--steps 2 --axes 0", "steps need a packed image"),
        ("--steps 4", "--steps"),
        ("--bus pci", "--bus"),
        ("--trace timeline.png", ".json or .svg"),
        ("--trace absent/timeline.svg", "cannot write absent/timeline.svg"),
        ("--bandwidth -1", "--bandwidth"),
        ("--bandwidth nan", "--bandwidth"),
        ("--bus direct --bandwidth 1", "only the DMA bus"),
    ];
    for (flags, cause) in cases {
        folder.refuses(&mut folder.command(&format!("fft in.npy -o out.npy {flags}")), cause);
    }
    folder.refuses(&mut folder.command("fft absent.npy -o out.npy"), "cannot read absent.npy");
    folder.refuses(
        &mut folder.command("fft in.npy -o absent/out.npy"),
        "cannot write absent/out.npy",
    );
    folder.refuses(&mut folder.command("fft in.npy -o absent/"), "no file name");
    folder.refuses(&mut folder.command("fft in.npy -o a.json --trace ./a.json"), "both name");
    folder.refuses(&mut folder.command("fft in.npy -o ."), "cannot write .");
    folder
        .refuses(folder.command("fft in.npy -o out.npy").env("CELLRT_SIMD", "mmx"), "CELLRT_SIMD");
}

#[cfg(unix)]
#[test]
fn an_output_keeps_its_link_and_its_permissions_and_may_be_a_pipe() {
    use std::fs;
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Folder::with(&doubles("(2,)", [1.0, 2.0]));
    let out = folder.0.path().join("out.npy");
    fs::set_permissions(&out, fs::Permissions::from_mode(0o640)).unwrap();
    symlink("out.npy", folder.0.path().join("link.npy")).unwrap();
    assert_eq!(folder.result("fft in.npy -o link.npy").2, [C::from(3.0), C::from(-1.0)]);
    assert_eq!(fs::metadata(&out).unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(
        folder.command("fft in.npy -o /dev/stdout").output().unwrap().stdout,
        folder.bytes("out.npy")
    );

    let (result, appending) =
        (folder.bytes("out.npy"), fs::File::options().append(true).open(&out).unwrap());
    assert!(
        folder.command("fft in.npy -o /dev/stdout").stdout(appending).status().unwrap().success()
    );
    assert_eq!(folder.bytes("out.npy"), result.repeat(2));
    fs::remove_file(&out).unwrap();
    assert_eq!(folder.result("fft in.npy -o link.npy").2.len(), 2);
}

#[test]
fn the_demo_checks_every_size() {
    let folder = Folder::with(&[]);
    let output = folder.command("demo").output().unwrap();
    assert!(folder.bytes("cellrt-demo.svg").starts_with(b"<svg"));
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(
        output.status.success()
            && text.contains("\n 16384 ")
            && text.contains("\n504×720 ")
            && text.contains("C += A·B in GFLOPS, verified")
            && text.contains("Every result is within"),
        "{text}"
    );
}

#[test]
fn a_trace_is_written_in_the_format_of_its_name_and_summarised() {
    let folder = Folder::with(&doubles("(1024,)", [1.0; 1024]));
    for (name, start) in [("t.json", "{"), ("t.SVG", "<svg")] {
        let line = format!("fft in.npy -o out.npy --partitions 4 --bus dma --trace {name}");
        assert!(
            String::from_utf8(folder.command(&line).output().unwrap().stderr)
                .unwrap()
                .contains("DMA stall")
        );
        assert_eq!(folder.result(&line).2[0], C::from(1024.0));
        let text = String::from_utf8(folder.bytes(name)).unwrap();
        assert!(text.starts_with(start) && text.contains("partition"));
    }
}
