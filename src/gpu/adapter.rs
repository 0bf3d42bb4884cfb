//! Finding an adapter, and asking it for a device.

use pollster::block_on;
use wgpu::{Adapter, Backends, DeviceType, Features, Instance, InstanceDescriptor, Limits};

use super::{Fault, Gpu};
use crate::{Error, Result};

fn none(reason: impl Into<String>) -> Error {
    Fault::NoAdapter { reason: reason.into() }.into()
}

impl Gpu {
    /// Opens the first of the [`adapters`](Self::adapters). If the machine has no GPU, that may be a
    /// [software](Self::is_software) one.
    ///
    /// # Errors
    ///
    /// If there is none, or it refuses.
    pub fn new() -> Result<Self> {
        Self::named("")
    }

    /// Opens the first of the [`adapters`](Self::adapters) whose name contains `part`, in any case.
    ///
    /// # Errors
    ///
    /// As [`new`](Self::new). The error names the adapters that there are.
    pub fn named(part: &str) -> Result<Self> {
        let adapters = Self::adapters();
        let names: Vec<_> = adapters.iter().map(|it| it.get_info().name).collect();
        match names.iter().position(|name| name.to_lowercase().contains(&part.to_lowercase())) {
            Some(index) => Self::with_limits(&adapters[index], adapters[index].limits()),
            None if names.is_empty() => Err(none("no Vulkan, Metal or DX12 driver has an adapter")),
            None => Err(none(format!("no name among {names:?} contains {part:?}"))),
        }
    }

    /// The machine's adapters: discrete ones first, then integrated ones, and software last.
    /// wgpu's variables apply, such as `WGPU_BACKEND`.
    pub fn adapters() -> Vec<Adapter> {
        let instance = Instance::new(InstanceDescriptor::new_without_display_handle_from_env());
        let mut adapters = block_on(instance.enumerate_adapters(Backends::PRIMARY));
        adapters.sort_by_key(|adapter| match adapter.get_info().device_type {
            DeviceType::DiscreteGpu => 0,
            DeviceType::IntegratedGpu => 1,
            DeviceType::VirtualGpu | DeviceType::Other => 2,
            DeviceType::Cpu => 3,
        });
        adapters
    }

    /// Opens `adapter` with these `limits` instead of its own.
    ///
    /// # Errors
    ///
    /// If they are beyond the adapter's, or allow less than 128 threads or 8 KiB in a workgroup, or
    /// 1 MiB in a binding.
    pub fn with_limits(adapter: &Adapter, limits: Limits) -> Result<Self> {
        let max_immediate_size = adapter.limits().max_immediate_size;
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("cellrt"),
            required_features: Features::IMMEDIATES,
            required_limits: Limits { max_immediate_size, ..limits },
            ..Default::default()
        };
        let (device, queue) = block_on(adapter.request_device(&descriptor))
            .map_err(|error| none(format!("{} refuses: {error}", adapter.get_info().name)))?;
        Self::of(device, queue)
    }
}
