//! `cellrt fft --real`, run as users run it.

mod common;

use common::*;

#[test]
fn half_a_spectrum_goes_out_and_comes_back() {
    let samples = || (0..15).map(|i| f64::from(i * i % 7));
    for (flags, len, shape) in
        [("", 5, [3, 3]), ("--axes 0,1", 5, [3, 3]), ("--axes 1,0 --bus dma", 3, [2, 5])]
    {
        let folder = Folder::with(&doubles("(3, 5)", samples()));
        let (_, _, whole) = folder.result(&format!("fft in.npy -o out.npy {flags}"));
        let (descr, got, bins) = folder.result(&format!("fft in.npy -o out.npy --real {flags}"));
        assert_eq!((&*descr, got), ("'<c16'", shape.map(|len| len as u64).to_vec()));
        let is_right = |(at, bin): (usize, &C)| {
            (bin - whole[at / shape[1] * 5 + at % shape[1]]).norm() < 1e-13
        };
        assert!(bins.iter().enumerate().all(is_right), "{flags}");
        let (descr, got, back) =
            folder.result(&format!("fft out.npy -o out.npy --real --inverse --len {len} {flags}"));
        assert_eq!((&*descr, got), ("'<f8'", vec![3, 5]));
        assert!(back.iter().zip(samples()).all(|(back, x)| (back - x).norm() < 1e-14), "{flags}");
    }
}

#[test]
fn the_inverse_is_even_by_default_and_an_empty_batch_stays_empty() {
    let bins =
        npy("'<c8'", false, "(3,)", &[4f32, 100., 0., 0., 0., 0.].map(f32::to_le_bytes).concat());
    let result = Folder::with(&bins).result("fft in.npy -o out.npy --real --inverse");
    assert_eq!(result, ("'<f4'".into(), vec![4], vec![C::ONE; 4]));
    assert_eq!(
        Folder::with(&doubles("(0, 8)", [])).result("fft in.npy -o out.npy --real").1,
        [0, 5]
    );
}

#[test]
fn what_does_not_go_with_it_is_named() {
    let folder = Folder::with(&npy("'<c8'", false, "(3,)", &[0; 24]));
    for (flags, cause) in [
        ("--real", "it holds complex numbers"),
        ("--real --inverse --len 6", "--len 6 does not go with the 3 bins"),
        ("--real --len 4", "--inverse"),
        ("--real --partitions 4", "cannot be used"),
    ] {
        folder.refuses(&mut folder.command(&format!("fft in.npy -o out.npy {flags}")), cause);
    }
}
