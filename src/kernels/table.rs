//! The memory of plans.

use crate::eib::Arena;
use crate::{Error, Result};

/// A table of `len` entries, or an error if there is no memory for it.
pub fn table<X>(len: usize, entries: impl Iterator<Item = X>) -> Result<Vec<X>> {
    let (mut table, bytes) = (Vec::new(), len.saturating_mul(size_of::<X>()));
    table.try_reserve_exact(len).map_err(|_| Error::Memory { bytes })?;
    table.extend(entries.take(len));
    Ok(table)
}

/// Asks the system whether it could give `len` elements at once, and touches no page.
///
/// Tables are filled as they are made, and each alone may be granted. For a transform that the
/// machine could never hold, that would take minutes and end in the process being killed.
pub fn ask_for<X>(len: usize) -> Result<()> {
    if len.saturating_mul(size_of::<X>()) > 1 << 28 {
        drop(std::hint::black_box(Arena::of::<X>(len)?));
    }
    Ok(())
}

pub fn bytes_of<X>(table: &[X]) -> usize {
    size_of_val(table)
}

/// The bytes that a plan takes, beside the caller's data.
///
/// ```
/// let memory = cellrt::Fft::<f32>::new([1008, 1008])?.memory();
/// assert!(memory.tables < 64 << 10 && memory.buffers == 0);
/// # Ok::<(), cellrt::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Memory {
    /// Twiddles and indices, which clones of the plan share.
    pub tables: usize,
    /// What it uses of a local store, apart from tiles on the DMA bus.
    pub local_store: usize,
    /// Working arrays in main memory. The first batch that SPEs share may add a set for each.
    pub buffers: usize,
    /// More of those, which the first call in place allocates.
    pub in_place: usize,
}

impl Memory {
    /// The memory of a schedule that another only ever calls in place.
    pub(super) fn always_in_place(self) -> Self {
        Self { buffers: self.buffers + self.in_place, in_place: 0, ..self }
    }
}

impl std::ops::Add for Memory {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            tables: self.tables + other.tables,
            local_store: self.local_store + other.local_store,
            buffers: self.buffers + other.buffers,
            in_place: self.in_place + other.in_place,
        }
    }
}
