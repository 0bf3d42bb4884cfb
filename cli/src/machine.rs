//! The flags that choose a runtime.

use std::ops::RangeInclusive;

use anyhow::{Result, ensure};
use cellrt::{Bus, Error, Runtime, Throttle};

#[derive(Clone, Copy, clap::ValueEnum)]
enum BusName {
    /// SPEs work on main memory itself, and prefetch
    Direct,
    /// An engine copies between main memory and local stores
    Dma,
}

#[derive(clap::Args)]
pub struct Machine {
    /// Number of SPEs, 1 to 32 [default: one per usable core]
    #[arg(short, long, value_name = "N")]
    pub spes: Option<usize>,
    /// How data reaches the SPEs [default: direct, or dma with --bandwidth or --reorder]
    #[arg(long)]
    bus: Option<BusName>,
    /// Limit each DMA port, and main memory as a whole; the Cell has 25.6
    #[arg(long, value_name = "GB/s", allow_negative_numbers = true)]
    bandwidth: Option<f64>,
    /// Delay and reorder DMA commands wherever their fences allow
    #[arg(long, value_name = "SEED")]
    reorder: Option<u64>,
}

impl Machine {
    /// Starts the runtime, for a schedule that can use `spes` SPEs.
    pub fn start(&self, spes: RangeInclusive<usize>) -> Result<Runtime> {
        let bus = match (self.bus, self.bandwidth.is_some() || self.reorder.is_some()) {
            (Some(BusName::Dma), _) | (None, true) => Bus::Dma,
            _ => Bus::Direct,
        };
        let throttle = self.bandwidth.map_or(Throttle::NONE, Throttle::uniform);
        let (min, max) = (*spes.start(), *spes.end());
        let mut builder = Runtime::builder().bus(bus).throttle(throttle);
        if let Some(seed) = self.reorder {
            builder = builder.reorder(seed);
        }
        if let Some(count) = self.spes {
            ensure!(
                spes.contains(&count),
                "--spes must be from {min} to {max} for this schedule, not {count}"
            );
            builder = builder.spes(count);
        } else if min > 1 {
            builder = builder.spes(std::thread::available_parallelism()?.get().clamp(min, max));
        }
        builder.build().map_err(|error| match error {
            Error::Spawn { .. } => error.into(),
            _ if self.bandwidth.is_none() => anyhow::Error::new(error).context("--reorder"),
            _ => anyhow::Error::new(error).context("--bandwidth"),
        })
    }
}
