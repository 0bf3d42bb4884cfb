//! Gets and puts between a local store and main memory, and waiting for them.

use bytemuck::Pod;

use super::context::Core;
use super::script::Event;
use super::{Buffer, Spe};
use crate::eib::{Bus, Extent, Mark, Region, RegionMut, Route, Tag, Tags, Work};
use crate::{Error, Result};

/// A buffer or tile that commands are still reading or writing. Dropping it waits for them.
///
/// A transfer of a buffer can stand in for the buffer in a further get or put, which is then
/// ordered behind it.
///
/// ```
/// use cellrt::{Bus, Runtime, Tag};
///
/// let source = [5u64; 1000];
/// let sums = Runtime::builder().bus(Bus::Dma).build()?.run([()], |spe, ()| {
///     let transfer = spe.get(Tag::new(0), spe.alloc(1000)?, &source[..])?;
///     let meanwhile: u64 = (1..=10).sum();
///     Ok(meanwhile + transfer.wait().iter().sum::<u64>())
/// })?;
/// assert_eq!(sums, [5055]);
/// # Ok::<(), cellrt::Error>(())
/// ```
#[must_use = "dropping a transfer waits for it at once"]
pub struct Transfer<'spe, B> {
    /// Dropped first, so that the wait comes before the payload is freed.
    flight: Flight<'spe>,
    payload: B,
}

/// Waits for a tag, if it has one, when dropped.
struct Flight<'spe> {
    core: &'spe Core<'spe>,
    tag: Option<Tag>,
}

impl Flight<'_> {
    #[inline]
    fn land(&mut self) {
        if let Some(tag) = self.tag.take() {
            self.core.wait_all(tag.into());
        }
    }
}

impl Drop for Flight<'_> {
    #[inline]
    fn drop(&mut self) {
        self.land();
    }
}

impl<'spe, B> Transfer<'spe, B> {
    /// A transfer with no command yet.
    #[inline]
    pub(super) fn idle(core: &'spe Core<'spe>, payload: B) -> Self {
        Self { flight: Flight { core, tag: None }, payload }
    }

    /// The same transfer, owning something that holds its payload.
    #[inline]
    pub(super) fn map<C>(self, wrap: impl FnOnce(B) -> C) -> Transfer<'spe, C> {
        Transfer { flight: self.flight, payload: wrap(self.payload) }
    }

    /// Whether [`wait`](Self::wait) would return at once.
    pub fn is_complete(&self) -> bool {
        self.flight.tag.is_none_or(|tag| !self.flight.core.poll_tags(tag.into()).is_empty())
    }

    /// Waits until its tag has no command outstanding, and returns the buffer or tile.
    #[inline]
    pub fn wait(mut self) -> B {
        self.flight.land();
        self.payload
    }
}

impl<'spe, T> From<Buffer<'spe, T>> for Transfer<'spe, Buffer<'spe, T>> {
    fn from(buffer: Buffer<'spe, T>) -> Self {
        Self::idle(buffer.core, buffer)
    }
}

impl<'spe, T> Transfer<'spe, Buffer<'spe, T>> {
    /// The tag for commands that must follow those of this transfer: a fence orders them within a
    /// tag, and between tags only a wait does.
    pub(super) fn follow(&mut self, tag: Tag) -> Tag {
        if self.flight.tag.is_some_and(|earlier| earlier.id == tag.id) {
            return tag.fenced();
        }
        self.flight.land();
        tag
    }

    pub(super) fn buffer(&self) -> &Buffer<'spe, T> {
        &self.payload
    }

    /// Copies between `near`, a part of the buffer, and `far`.
    ///
    /// # Safety
    ///
    /// `tag` came from [`follow`](Self::follow), and no other command since then touches `near`.
    /// `far` and `mark` keep the promise that [`Work`] describes.
    pub(super) unsafe fn copy(
        &mut self,
        tag: Tag,
        near: Extent,
        far: Extent,
        route: Route,
        mark: Option<Mark>,
    ) {
        let (from, to) = if route.get { (far, near) } else { (near, far) };
        self.flight.tag = Some(tag);
        // SAFETY: the caller's promise, and the buffer is hidden until the tag is idle. If the
        // transfer is forgotten, the buffer is never freed.
        unsafe { self.flight.core.issue(tag, Work::Copy { from, to, route, mark }) }
    }

    /// Copies between the start of the buffer and main memory.
    ///
    /// # Safety
    ///
    /// `far` is borrowed, as the direction needs, until the job ends.
    pub(super) unsafe fn with_memory(mut self, tag: Tag, far: Extent, get: bool) -> Result<Self> {
        let (near, tag) = (self.payload.place(0, far)?, self.follow(tag));
        // SAFETY: the caller's promise.
        unsafe { self.copy(tag, near, far, Route { get, peer: None }, None) };
        Ok(self)
    }
}

impl Core<'_> {
    fn poll_tags(&self, tags: Tags) -> Tags {
        self.help();
        self.note(|| Event::All(tags));
        self.port.idle(tags)
    }

    #[inline]
    pub(super) fn wait_all(&self, tags: Tags) {
        if self.machine.eib.bus == Bus::Dma {
            self.note(|| Event::All(tags));
            self.stall(tags, || (self.port.idle(tags) == tags).then_some(()));
        }
    }
}

impl<'env> Spe<'_, 'env> {
    /// Refuses another SPE's buffer, whose commands would go to a queue that outlives `'env`. One can get
    /// here from an outer job that runs on the same thread.
    pub(super) fn own<'spe, T>(
        &self,
        buffer: impl Into<Transfer<'spe, Buffer<'spe, T>>>,
    ) -> Result<Transfer<'spe, Buffer<'spe, T>>> {
        let transfer = buffer.into();
        if std::ptr::eq(transfer.flight.core, &self.core) {
            Ok(transfer)
        } else {
            Err(Error::ForeignBuffer)
        }
    }

    /// Starts to copy `from`, a slice or a strided [`Region`], into the start of `buffer`, where its
    /// rows follow each other without gaps. Waits first if 16 commands are outstanding.
    ///
    /// # Errors
    ///
    /// If the buffer is too short, or another SPE's.
    pub fn get<'spe, T: Pod + Sync>(
        &'spe self,
        tag: Tag,
        buffer: impl Into<Transfer<'spe, Buffer<'spe, T>>>,
        from: impl Into<Region<'env, T>>,
    ) -> Result<Transfer<'spe, Buffer<'spe, T>>> {
        // SAFETY: `'env` outlives the job.
        unsafe { self.own(buffer)?.with_memory(tag, from.into().extent(), true) }
    }

    /// Starts to fill `to`, a slice or a strided [`RegionMut`], from the start of `buffer`.
    ///
    /// # Errors
    ///
    /// If the buffer is too short, or another SPE's.
    pub fn put<'spe, T: Pod + Send>(
        &'spe self,
        tag: Tag,
        buffer: impl Into<Transfer<'spe, Buffer<'spe, T>>>,
        to: impl Into<RegionMut<'env, T>>,
    ) -> Result<Transfer<'spe, Buffer<'spe, T>>> {
        // SAFETY: `'env` outlives the job, and the region is given up for all of it.
        unsafe { self.own(buffer)?.with_memory(tag, to.into().extent(), false) }
    }

    /// Those of `tags` that have no command outstanding.
    pub fn poll_tags(&self, tags: impl Into<Tags>) -> Tags {
        self.core.poll_tags(tags.into())
    }

    /// Waits until one of `tags` has no command outstanding, and returns all that have none.
    pub fn wait_any(&self, tags: impl Into<Tags>) -> Tags {
        let tags = tags.into();
        self.core.help();
        self.core.note(|| Event::Any(tags));
        self.core.stall(tags, || {
            Some(self.core.port.idle(tags)).filter(|&idle| idle == tags || !idle.is_empty())
        })
    }

    /// Waits until none of `tags` has a command outstanding.
    pub fn wait_all(&self, tags: impl Into<Tags>) {
        self.core.wait_all(tags.into());
    }
}
