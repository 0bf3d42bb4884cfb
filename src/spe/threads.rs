//! Starting a runtime's threads, and ending them.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::{fmt, io};

use super::cores::{Cores, pin};
use super::machine::Machine;
use super::process::Process;
use crate::sync::Doorbell;
use crate::{Error, Result};

/// What each thread runs first, with its number.
#[derive(Clone)]
pub struct Hook(pub Arc<dyn Fn(usize) -> io::Result<()> + Send + Sync>);

impl fmt::Debug for Hook {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Hook")
    }
}

/// The SPEs of a machine, and then its engine if it has one. Dropping this joins them.
pub struct Threads {
    pub machine: Arc<Machine>,
    pub cores: Cores,
    handles: Vec<JoinHandle<()>>,
    process: Process,
}

impl Threads {
    /// Starts them one after the other. If one fails, none is left.
    pub fn start(machine: Machine, cores: Cores, hook: &Hook) -> Result<Self> {
        let count = machine.desks.len() + usize::from(machine.eib.has_engine());
        let (machine, process) = (Arc::new(machine), Process::current());
        let mut threads = Self { machine, cores, handles: Vec::new(), process };
        Doorbell::prepare_thread();
        (0..count).try_for_each(|id| threads.add(id, hook.clone()))?;
        Ok(threads)
    }

    fn add(&mut self, id: usize, Hook(hook): Hook) -> Result<()> {
        let (machine, core) = (self.machine.clone(), self.cores.of(id));
        let is_spe = id < machine.desks.len();
        let name = if is_spe { format!("spe-{id}") } else { "dma-engine".into() };
        let failed = |error: io::Error| Error::Spawn { reason: format!("{name}: {error}") };
        let (report, reported) = mpsc::sync_channel(1);
        let life = move || {
            let core = core.filter(|&core| pin(core));
            Doorbell::prepare_thread();
            let outcome = panic::catch_unwind(AssertUnwindSafe(move || hook(id)));
            report.send((core, outcome)).expect("the builder waits for this");
            if is_spe {
                machine.run_spe(id);
            } else {
                machine.eib.run_engine(machine.spin, || machine.is_quitting());
            }
        };
        self.handles.push(thread::Builder::new().name(name.clone()).spawn(life).map_err(failed)?);
        let (core, outcome) = reported.recv().expect("the thread catches its hook's panic");
        self.cores.pins.push(core);
        outcome.unwrap_or_else(|payload| panic::resume_unwind(payload)).map_err(failed)
    }

    /// Whether the calling thread is one of them.
    pub fn include_caller(&self) -> bool {
        self.handles.iter().any(|handle| handle.thread().id() == thread::current().id())
    }

    /// Whether they belong to a process that this one was forked from.
    #[inline]
    pub fn are_gone(&self) -> bool {
        self.process.has_forked()
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        let handles = std::mem::take(&mut self.handles);
        if self.are_gone() {
            return std::mem::forget(handles);
        }
        self.machine.quit();
        for handle in handles {
            handle.join().expect("an SPE catches the panics of its programs");
        }
    }
}
