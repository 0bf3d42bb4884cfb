//! Which cores a runtime's threads may use, and which they got.

use crate::{Error, Result};

/// The highest number that an affinity mask has room for.
const LAST_ID: usize = if cfg!(windows) { usize::BITS as usize - 1 } else { 1023 };

/// Where the user wants the threads.
#[derive(Clone, Debug, Default)]
pub enum Pinning {
    #[default]
    WithinMask,
    To(Vec<usize>),
    Off,
}

pub struct Cores {
    /// The cores to pin to, in turn.
    ids: Vec<usize>,
    /// How many threads can run at once.
    pub usable: usize,
    /// For each thread that has started, the core that it is really pinned to.
    pub pins: Vec<Option<usize>>,
}

impl Cores {
    pub fn new(pinning: Pinning) -> Result<Self> {
        let mask = core_affinity::get_core_ids().into_iter().flatten().map(|core| core.id);
        let usable = std::thread::available_parallelism().map_or(1, usize::from);
        Self::within(pinning, mask.collect(), usable, current_core())
    }

    /// For a caller on core `own`, whose quota pays for `usable`. The mask is empty where the system does not say.
    fn within(
        pinning: Pinning,
        mut mask: Vec<usize>,
        mut usable: usize,
        own: Option<usize>,
    ) -> Result<Self> {
        // On Windows, the standard library ignores the mask.
        usable = if mask.is_empty() { usable } else { usable.min(mask.len()) };
        let ids = match pinning {
            Pinning::Off => Vec::new(),
            Pinning::WithinMask => {
                // From the caller's core on, so that two processes do not both start at core 0.
                let own = mask.iter().position(|&id| Some(id) == own);
                mask.rotate_left(own.unwrap_or(0));
                mask
            }
            Pinning::To(ids) => {
                Error::check_range("the number of cores", 1, LAST_ID + 1, ids.len())?;
                for (index, &id) in ids.iter().enumerate() {
                    Error::check_range("the number of a core", 0, LAST_ID, id)?;
                    if ids[..index].contains(&id) {
                        return Err(Error::CoreTwice { id });
                    }
                }
                // Isolated cores lie outside the mask, so only a quota limits them.
                let has_quota = usable < mask.len();
                usable = if has_quota { usable.min(ids.len()) } else { ids.len() };
                ids
            }
        };
        Ok(Self { ids, usable, pins: Vec::new() })
    }

    /// The core for thread number `thread`. The engine comes after the SPEs.
    pub fn of(&self, thread: usize) -> Option<usize> {
        thread.checked_rem(self.ids.len()).map(|index| self.ids[index])
    }

    /// Which of the first `threads` threads is pinned to the core that the caller is on now. One that is
    /// not pinned may be there too, and counts if no other does.
    pub fn shared_with_caller(&self, threads: usize) -> Option<usize> {
        let find = |pin| self.pins[..threads].iter().position(|&it| it == pin);
        find(current_core()).or_else(|| find(None))
    }
}

/// Pins the calling thread, and says whether that worked. macOS would report success for a mere hint.
pub fn pin(id: usize) -> bool {
    !cfg!(target_vendor = "apple") && core_affinity::set_for_current(core_affinity::CoreId { id })
}

/// The core that the calling thread is on, where the system says.
fn current_core() -> Option<usize> {
    #[cfg(target_os = "linux")]
    // SAFETY: the call has no preconditions.
    return unsafe { libc::sched_getcpu() }.try_into().ok();
    #[cfg(not(target_os = "linux"))]
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn threads_keep_to_a_mask_with_gaps_and_to_the_quota() {
        let place = |pinning, usable| {
            let cores = Cores::within(pinning, vec![1, 4, 9], usable, Some(4)).unwrap();
            (cores.usable, (0..4).filter_map(|thread| cores.of(thread)).collect::<Vec<_>>())
        };
        assert_eq!(place(Pinning::WithinMask, 3), (3, vec![4, 9, 1, 4]));
        assert_eq!(place(Pinning::WithinMask, 16), (3, vec![4, 9, 1, 4]));
        assert_eq!(place(Pinning::Off, 2), (2, vec![]));
        let isolated = || Pinning::To(vec![20, 22, 24, 26]);
        assert_eq!([3, 1].map(|usable| place(isolated(), usable).0), [4, 1]);
    }
}
