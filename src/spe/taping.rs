//! Putting our kernels on tape, as a recorded job calls them.

use std::collections::HashMap;
use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::Arc;

use super::Spe;
use super::script::Event;
use crate::simd::rehearsal;
use crate::simd::tape::{self, Pass, Quad};

/// One call of a kernel on the recording back end.
pub struct Taped {
    pub name: &'static str,
    pub size: usize,
    pub is_double: bool,
    pub passes: Vec<Pass>,
    /// Whether it has a user's closure, which was left out.
    pub has_closure: bool,
    /// The local store before the call, and after.
    pub stores: [Vec<Quad>; 2],
}

impl Taped {
    /// Runs the kernel once on tape and once on the store's data, which it then restores.
    ///
    /// # Safety
    ///
    /// The store is valid, nothing else touches it meanwhile, and the kernel writes nowhere else.
    pub unsafe fn new<T>(
        name: &'static str,
        size: usize,
        store: *mut [Quad],
        kernel: &mut dyn FnMut(),
    ) -> Self {
        let (is_double, mut passes, mut stores) =
            (size_of::<T>() == 8, Vec::new(), Default::default());
        // SAFETY: the caller's promise.
        let has_closure = rehearsal::rehearse(|| unsafe {
            let before = (*store).to_vec();
            passes = tape::record(store, is_double, &mut *kernel);
            (*store).copy_from_slice(&before);
            kernel();
            let after = (*store).to_vec();
            (*store).copy_from_slice(&before);
            stores = [before, after];
        });
        Self { name, size, is_double, passes, has_closure, stores }
    }
}

#[derive(Default)]
pub struct Kernels {
    /// No two are the same.
    pub all: Vec<Arc<Taped>>,
    /// For each kind of call in this job, its kernel. Each SPE tapes its own, or it would matter which came first.
    seen: HashMap<u64, usize>,
    hasher: RandomState,
}

impl Kernels {
    pub fn end_job(&mut self) {
        self.seen.clear();
    }
}

impl Spe<'_, '_> {
    /// Notes which kernel a stage is.
    ///
    /// # Safety
    ///
    /// The kernel writes only to this SPE's local store, to which no reference is in use.
    #[cold]
    pub(super) unsafe fn tape<T>(
        &self,
        (name, size): (&'static str, usize),
        kind: impl Hash,
        kernel: &mut dyn FnMut(),
    ) {
        let Some(mut script) = self.core.machine.scribe.script() else { return };
        let (Kernels { all, seen, hasher }, store) = (&mut script.kernels, &self.core.port.store);
        let number =
            *seen.entry(hasher.hash_one((self.id(), name, size, kind))).or_insert_with(|| {
                let store =
                    std::ptr::slice_from_raw_parts_mut(store.start().cast(), store.bytes() / 16);
                // SAFETY: the caller's promise, and no transfer runs without the script's lock.
                let new = unsafe { Taped::new::<T>(name, size, store, kernel) };
                let is_same = |old: &Arc<Taped>| {
                    old.has_closure == new.has_closure
                        && (old.name, old.size, old.is_double, &old.passes)
                            == (name, size, new.is_double, &new.passes)
                };
                all.iter().position(is_same).unwrap_or_else(|| {
                    all.push(new.into());
                    all.len() - 1
                })
            });
        script.push(self.id(), Event::Kernel(number));
    }
}
