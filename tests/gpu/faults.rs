//! Bad input, and devices that are missing, full or lost.

use std::fmt::Debug;

use cellrt::gpu::{Buffer, Fault, Fft, Filter, Gpu, wgpu::Limits};
use cellrt::{Error, MAX_LEN, Result};

use crate::common::noise;
use crate::{GPU, Point, cramped};

#[track_caller]
fn says(result: Result<impl Debug>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "{message}");
}

#[test]
fn shapes_that_the_device_cannot_take_are_named() {
    for len in [0, 3, 1000, 1 << 17, usize::MAX] {
        assert_eq!(Fft::new(&GPU, [4, len]).unwrap_err(), Error::Gpu(Fault::Side { len }));
    }
    says(Fft::new(&GPU, [0; 0]), "the number of axes");
    says(Fft::new(&GPU, [65536; 5]), "a shape must have");
    says(Fft::new(&GPU, [65536; 2]), "points, not 4294967296");
    says(Fft::new(&cramped(262_143), [512; 2]), "may have 131072 points, not 262144");
    says(Filter::new(&GPU, 8, &[Point::ONE; 7]), "the gains must have 8 elements, but has 7");
    says(Filter::from_taps(&GPU, 8, &[Point::ONE; 9]), "must be from 1 to 8, not 9");
    says(Filter::from_taps(&GPU, 1 << 36, &[Point::ONE]), "a power of two up to 65536");
    says(Buffer::new(&GPU, usize::MAX), "the points of a buffer");
    // A card would first be filled, under the other tests.
    if GPU.is_software() {
        says(Buffer::new(&GPU, MAX_LEN), "no memory for");
    }
}

#[test]
fn a_bad_call_touches_nothing() {
    let (mut fft, input) = (Fft::new(&GPU, 8).unwrap(), noise::<f32>(20, 1));
    let (mut data, mut resident) = (input.clone(), Buffer::from_slice(&GPU, &input).unwrap());
    assert_eq!(fft.forward_in_place(&mut data), Err(Error::Batch { len: 8, got: 20 }));
    assert_eq!(fft.inverse_in_place(&mut resident), Err(Error::Batch { len: 8, got: 20 }));
    says(fft.forward(&input[..16], &mut resident), "must have 16 elements, but has 20");
    says(resident.write(&input[..16]), "must have 20 elements, but has 16");
    says(resident.read(&mut data[..16]), "must have 20 elements, but has 16");
    let mut foreign = Buffer::new(&cramped(1 << 17), 16).unwrap();
    assert_eq!(fft.forward(&foreign, &mut data[..16]), Err(Fault::ForeignBuffer.into()));
    assert_eq!(fft.forward(&data[..16], &mut foreign), Err(Fault::ForeignBuffer.into()));
    fft.forward_in_place(&mut data[..0]).unwrap();
    assert_eq!(data, input);
    resident.read(&mut data).unwrap();
    assert_eq!(data, input);
}

#[test]
fn bad_wgsl_gets_the_compilers_message() {
    let filter = |source: &str| Filter::from_wgsl(&GPU, 64, source);
    let typo = "fn change(k: u32, bin: vec2f) -> vec2f {\n    return bim;\n}";
    says(filter(typo), "bim");
    says(filter(typo), ":2:12");
    says(filter(""), "`change`");
    says(filter("fn change(k: u32, bin: vec2f) -> bool { return true; }"), "change");
    let binds = "@group(1) @binding(0) var<uniform> own: vec2f;
        fn change(k: u32, bin: vec2f) -> vec2f { return own; }";
    says(filter(binds), "group: 1");
    filter(&typo.replace("bim", "bin")).unwrap().apply_in_place(&mut [Point::ONE; 64]).unwrap();
}

#[test]
fn an_unknown_name_lists_the_adapters_and_unfit_limits_are_named() {
    let adapter = &Gpu::adapters()[0];
    let name = adapter.get_info().name;
    says(Gpu::named("abacus"), &name);
    assert!(Gpu::named(&name.to_uppercase()).unwrap().to_string().starts_with(&name));
    let with = |size| Limits { max_compute_workgroup_storage_size: size, ..Limits::default() };
    says(Gpu::with_limits(adapter, with(100)), "the bytes of a workgroup");
    says(Gpu::with_limits(adapter, with(1 << 30)), "max_compute_workgroup_storage_size");
}

/// Checks that each of so `many` ways to use the device can be the first to meet its loss, and that it stays lost.
fn after_a_loss(open: impl Fn() -> Gpu, lose: impl Fn(&Gpu), many: usize, reason: &str) {
    type Use = fn(&Gpu, &mut Fft, &mut Buffer, &mut [Point]) -> Result<()>;
    let uses: [Use; 7] = [
        |_, fft, _, data| fft.forward_in_place(data),
        |_, _, resident, data| resident.read(data),
        |gpu, _, _, _| gpu.finish(),
        |_, _, resident, data| resident.write(data),
        |_, fft, resident, _| fft.forward_in_place(resident),
        |gpu, _, _, _| Fft::new(gpu, 8).map(drop),
        |gpu, _, _, _| Buffer::new(gpu, 1).map(drop),
    ];
    for first in 0..many {
        let (gpu, mut data) = (open(), noise::<f32>(1 << 20, 1));
        let (mut fft, mut resident) =
            (Fft::new(&gpu, 4096).unwrap(), Buffer::from_slice(&gpu, &data).unwrap());
        fft.forward_in_place(&mut resident).unwrap();
        lose(&gpu);
        for index in [first].into_iter().chain(0..uses.len()) {
            let result = uses[index](&gpu, &mut fft, &mut resident, &mut data);
            assert!(
                matches!(result, Err(Error::Gpu(Fault::Lost { .. }))),
                "{first}, {index}: {result:?}"
            );
            says(result, reason);
        }
    }
}

#[test]
fn a_destroyed_device_is_lost() {
    after_a_loss(|| Gpu::new().unwrap(), |gpu| gpu.device().destroy(), 7, "Destroyed");
}

/// Each of these runs itself again, in a process with another Vulkan loader or driver.
#[cfg(target_os = "linux")]
mod drivers {
    use std::fs::{create_dir_all, remove_dir_all, remove_file, write};
    use std::path::{Path, PathBuf};
    use std::process::Command;

    use super::*;

    /// The test's own folder, in the second process.
    fn again(name: &str, prepare: impl FnOnce(&Path, &mut Command)) -> Option<PathBuf> {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        if std::env::var_os("LOSS").is_some() {
            return Some(folder);
        }
        drop(remove_dir_all(&folder));
        create_dir_all(&folder).unwrap();
        let mut command = Command::new(std::env::current_exe().unwrap());
        prepare(&folder, command.arg(name).env("LOSS", folder.join("lost")));
        let output = command.arg("--nocapture").output().unwrap();
        let text = [output.stdout, output.stderr].concat();
        let text = String::from_utf8_lossy(&text);
        assert!(
            output.status.success() && text.contains(" 1 passed") && !text.contains("panicked"),
            "{text}"
        );
        None
    }

    fn faulty(folder: &Path, command: &mut Command) {
        let mut cc = Command::new("cc");
        // Once it was unloaded, the real loader would answer to its name.
        cc.args(["-shared", "-fPIC", "-Wl,-z,nodelete", "tests/gpu/driver.c", "-ldl", "-o"])
            .arg(folder.join("libvulkan.so.1"));
        assert!(cc.status().unwrap().success(), "this needs Vulkan's headers");
        command.env("LD_LIBRARY_PATH", folder);
    }

    #[test]
    fn no_driver() {
        let hide = |folder: &Path, command: &mut Command| {
            command.env_remove("VK_DRIVER_FILES").env("VK_ICD_FILENAMES", folder.join("none.json"));
        };
        if again("no_driver", hide).is_some() {
            says(Gpu::new(), "there is no GPU to use: no Vulkan, Metal or DX12 driver");
        }
    }

    #[test]
    fn lost_by_the_driver() {
        if let Some(folder) = again("lost_by_the_driver", faulty) {
            let file = folder.join("lost");
            let open = || {
                drop(remove_file(&file));
                Gpu::new().unwrap()
            };
            // Only the queue tells of this loss, and a new buffer does not use that.
            after_a_loss(open, |_| write(&file, "").unwrap(), 6, "(Device is lost)");
        }
    }

    #[test]
    fn full_but_still_working() {
        if again("full_but_still_working", faulty).is_some() {
            let (mut fft, mut data) = (Fft::new(&GPU, 16).unwrap(), vec![Point::ONE; 1 << 20]);
            let mut hoard = Vec::new();
            let error =
                (0..1000).find_map(|_| Buffer::new(&GPU, 1 << 19).map(|it| hoard.push(it)).err());
            assert_eq!(error, Some(Fault::Memory { bytes: 4 << 20 }.into()));
            says(fft.forward_in_place(&mut data), "the GPU has no memory for 8388608 more bytes");
            assert!(data.iter().all(|&z| z == Point::ONE));
            hoard.truncate(hoard.len() - 8);
            fft.forward_in_place(&mut data).unwrap();
            assert_eq!(data[16].re, 16.0);
        }
    }
}
