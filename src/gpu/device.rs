//! An open device, and turning each of wgpu's ways to fail into an error.
//!
//! wgpu reports a refusal to an error scope, and panics if none is open. It reports a lost device only to a
//! callback, and from then on ignores all commands. So all work goes through [`Gpu::checked`].

use std::fmt;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use pollster::block_on;
use wgpu::wgt::PollType;
use wgpu::{BufferUsages, DeviceType, ErrorFilter};

use super::commands::Stages;
use super::fault::refused;
use super::shaders::{REGISTER_BITS, TILE_BITS, WIRES};
use super::{Fault, Point};
use crate::{Error, Result};

/// The most submissions that may be unfinished. Each holds memory until it is.
const BACKLOG: usize = 256;

/// The bytes that hold the twiddles of any array that fits them, and give a stretch of a batch whole tiles.
const MIN_BINDING: usize = 1 << 20;

/// An open device. Clones share it, and may be used on any thread.
///
/// Printing it gives the adapter's name and driver, and says if it is software.
///
/// ```
/// let gpu = cellrt::gpu::Gpu::new()?;
/// assert_eq!(gpu.to_string().contains("software"), gpu.is_software());
/// # Ok::<(), cellrt::Error>(())
/// ```
#[derive(Clone)]
pub struct Gpu(pub(super) Arc<Shared>);

pub struct Shared {
    device: wgpu::Device,
    queue: wgpu::Queue,
    /// Why the device was lost.
    loss: Arc<OnceLock<String>>,
    backlog: AtomicUsize,
    /// Those that no call is using.
    pub stages: Mutex<Vec<Stages>>,
    /// The points in a binding: a power of two, so that any array that fits divides it.
    pub piece: usize,
    /// The logarithm of the points that a workgroup can hold.
    pub tile_bits: u32,
}

impl Gpu {
    pub(super) fn of(device: wgpu::Device, queue: wgpu::Queue) -> Result<Self> {
        let limits = device.limits();
        let bits = |what, min: usize, got: u64| {
            let got = got.min(u32::MAX.into()) as usize;
            Error::check_range(what, min, u32::MAX as usize, got).map(|()| got.ilog2())
        };
        let binding = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size);
        let threads =
            limits.max_compute_invocations_per_workgroup.min(limits.max_compute_workgroup_size_x);
        let (memory, point) = (limits.max_compute_workgroup_storage_size, size_of::<Point>());
        let binding = bits("the bytes of a binding", MIN_BINDING, binding)? - point.ilog2();
        let memory = bits("the bytes of a workgroup", 8192, memory.into())? - point.ilog2();
        let registers = bits("the threads of a workgroup", 128, threads.into())? + REGISTER_BITS;
        bits(
            "the workgroups of a dispatch",
            1,
            limits.max_compute_workgroups_per_dimension.into(),
        )?;

        let loss = Arc::new(OnceLock::new());
        let lost = Arc::clone(&loss);
        device.set_device_lost_callback(move |kind, message| {
            lost.get_or_init(|| if message.is_empty() { format!("{kind:?}") } else { message });
        });
        let (piece, tile_bits) = (1 << binding.min(WIRES), TILE_BITS.min(memory).min(registers));
        let (backlog, stages) = Default::default();
        Ok(Self(Arc::new(Shared { device, queue, loss, backlog, stages, piece, tile_bits })))
    }

    /// Whether the adapter is a program on the CPU. Its results are a GPU's, and its speed is not.
    pub fn is_software(&self) -> bool {
        self.device().adapter_info().device_type == DeviceType::Cpu
    }

    /// The device, for shaders of your own. Its callback for a loss is taken.
    pub fn device(&self) -> &wgpu::Device {
        &self.0.device
    }

    /// The queue. What you submit to it is in order with the plans' calls.
    pub fn queue(&self) -> &wgpu::Queue {
        &self.0.queue
    }

    /// Waits for all calls so far. Only timing needs this: whatever fetches results waits for them.
    ///
    /// # Errors
    ///
    /// If the device is lost.
    pub fn finish(&self) -> Result<()> {
        self.0.backlog.store(0, Relaxed);
        self.poll(PollType::wait_indefinitely())
    }

    /// Runs the callbacks that are due.
    pub(super) fn poll(&self, kind: PollType<u64>) -> Result<()> {
        // `wgpu::Device::poll` panics if the driver reports a loss. The layer below returns it.
        let polled = self.device().as_core().map(|core| core.poll(kind));
        self.check_loss()?;
        polled.ok_or_else(|| refused("the device is not a native one"))?.map(drop).map_err(refused)
    }

    fn check_loss(&self) -> Result<()> {
        self.0.loss.get().map_or(Ok(()), |it| Err(Fault::Lost { reason: it.clone() }.into()))
    }

    /// Does `work`, and returns the first cause of any failure.
    pub(super) fn checked<R>(&self, work: impl FnOnce() -> Result<R>) -> Result<R> {
        /// Scopes must close from the last to the first, in a panic too.
        fn within<R>(
            gpu: &Gpu,
            filter: ErrorFilter,
            work: impl FnOnce() -> Result<R>,
        ) -> Result<R> {
            let scope = gpu.device().push_error_scope(filter);
            let result = work();
            block_on(scope.pop()).map_or(result, |error| Err(refused(error)))
        }
        let result = within(self, ErrorFilter::Validation, || {
            within(self, ErrorFilter::Internal, || within(self, ErrorFilter::OutOfMemory, work))
        });
        if result.is_err() || self.device().as_core().is_some_and(|core| !core.is_valid()) {
            // A destroyed device counts as lost only once its queue is empty.
            self.finish()?;
        }
        self.check_loss().and(result)
    }

    pub(super) fn allocate(&self, size: u64, usage: BufferUsages) -> Result<wgpu::Buffer> {
        let attempt = || {
            let scope = self.device().push_error_scope(ErrorFilter::OutOfMemory);
            let descriptor =
                wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false };
            let buffer = self.device().create_buffer(&descriptor);
            block_on(scope.pop()).is_none().then_some(buffer)
        };
        if let Some(buffer) = attempt() {
            return Ok(buffer);
        }
        // Dropped buffers are freed when the last call that uses them ends.
        self.finish()?;
        attempt().ok_or(Fault::Memory { bytes: size }.into())
    }

    /// Belongs within [`checked`](Self::checked), which knows why it fails.
    pub(super) fn submit(&self, encoder: wgpu::CommandEncoder) -> Result<()> {
        if self.0.backlog.fetch_add(1, Relaxed) >= BACKLOG {
            self.finish()?;
        }
        let submitted = self.queue().submit([encoder.finish()]);
        submitted.map(drop).ok_or_else(|| refused("the queue takes no commands"))
    }
}

impl fmt::Display for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let wgpu::AdapterInfo { name, backend, driver_info, .. } = self.device().adapter_info();
        let kind = if self.is_software() { "software, " } else { "" };
        let gap = if driver_info.is_empty() { "" } else { ", " };
        write!(f, "{name} [{kind}{backend:?}{gap}{driver_info}]")
    }
}

impl fmt::Debug for Gpu {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Gpu({self})")
    }
}
