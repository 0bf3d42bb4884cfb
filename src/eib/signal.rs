//! Signal registers.

use crate::sync::atomic::AtomicU64;
use crate::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// One of an SPE's two signal registers.
///
/// ```
/// use cellrt::{Runtime, Signal};
///
/// let words = Runtime::builder().spes(2).build()?.run(0..2, |spe, id| {
///     spe.signal(1 - id, Signal::First, 40 + id as u32)?;
///     spe.read_signal(Signal::First)
/// })?;
/// assert_eq!(words, [41, 40]);
/// # Ok::<(), cellrt::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Signal {
    /// The Cell's signal notification register 1.
    First,
    /// Its register 2.
    Second,
}

/// What a signal does to a word that has not been read yet.
///
/// ```
/// use cellrt::{Runtime, Signal, SignalMode};
///
/// let runtime = Runtime::builder().signal_mode(Signal::Second, SignalMode::Overwrite).build()?;
/// let words = runtime.run([()], |spe, ()| {
///     for register in [Signal::First, Signal::Second] {
///         spe.signal(0, register, 0b01)?;
///         spe.signal(0, register, 0b10)?;
///     }
///     Ok([spe.read_signal(Signal::First)?, spe.read_signal(Signal::Second)?])
/// })?;
/// assert_eq!(words, [[0b11, 0b10]]);
/// # Ok::<(), cellrt::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum SignalMode {
    /// Its bits are added.
    #[default]
    Or,
    /// It replaces the word.
    Overwrite,
}

/// Set above the word by every signal, so that a signal of 0 is one too.
const PENDING: u64 = 1 << 32;

/// A word that anyone sends to and its owner reads. What a sender wrote before is seen after.
#[derive(Default)]
pub struct Register {
    word: AtomicU64,
    mode: SignalMode,
}

impl Register {
    pub fn new(mode: SignalMode) -> Self {
        Self { word: AtomicU64::new(0), mode }
    }

    #[inline]
    pub fn send(&self, bits: u32) {
        let word = PENDING | u64::from(bits);
        // A swap, unlike a store, keeps earlier senders' writes visible to the reader too.
        match self.mode {
            SignalMode::Or => self.word.fetch_or(word, Release),
            SignalMode::Overwrite => self.word.swap(word, Release),
        };
    }

    /// The word, if a signal is pending, leaving it so.
    #[inline]
    pub fn peek(&self) -> Option<u32> {
        let word = self.word.load(Acquire);
        (word != 0).then_some(word as u32)
    }

    /// Reads and clears the word, if a signal is pending.
    #[inline]
    pub fn take(&self) -> Option<u32> {
        self.peek().map(|_| self.word.swap(0, Acquire) as u32)
    }

    /// Clears the word at a time when no signal can be on its way.
    #[inline]
    pub fn clear(&self) {
        self.word.store(0, Relaxed);
    }

    /// As [`clear`](Self::clear), but leaves a clear register in its owner's cache.
    pub fn reset(&self) {
        if self.peek().is_some() {
            self.clear();
        }
    }
}
