//! The GPU's transforms and filters, on the machine's first adapter. Without one, these fail.

#[path = "../common/mod.rs"]
mod common;
mod faults;
mod results;
mod transfers;

use std::sync::LazyLock;

use cellrt::Complex;
use cellrt::gpu::{Gpu, Schedule, wgpu::Limits};
use common::reference::Reference;

type Point = Complex<f32>;

const SCHEDULES: [Schedule; 2] = [Schedule::Tiled, Schedule::Study];

static GPU: LazyLock<Gpu> = LazyLock::new(|| Gpu::new().unwrap());

/// The least that a device may offer, with bindings of `points` and dispatches of three workgroups.
fn cramped(points: u64) -> Gpu {
    let limits = Limits {
        max_storage_buffer_binding_size: 8 * points,
        max_compute_workgroup_storage_size: 8192,
        max_compute_invocations_per_workgroup: 128,
        max_compute_workgroups_per_dimension: 3,
        ..Limits::default()
    };
    Gpu::with_limits(&Gpu::adapters()[0], limits).unwrap()
}

/// Checks the relative L2 error against the CPU's result, and returns it.
#[track_caller]
fn agree(got: &[Point], cpu: &[Point], what: impl std::fmt::Debug) -> f64 {
    let error = Reference::of(cpu).error(got);
    assert!(got.len() == cpu.len() && error < 1e-6, "error {error:e} of {what:?}");
    error
}
