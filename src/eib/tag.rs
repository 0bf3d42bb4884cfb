//! Tags: how an SPE orders its commands and waits for them.

use std::ops::BitOr;

/// How a command is ordered among those of its tag.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Order {
    Free,
    Fenced,
    Barrier,
}

/// One of an SPE's 32 groups of commands. Waiting for a tag waits for all commands that have it.
///
/// Commands are unordered, even within a tag, unless the tag is passed [`fenced`](Self::fenced) or
/// as a [`barrier`](Self::barrier).
///
/// ```
/// use cellrt::{Runtime, Tag};
///
/// const DATA: Tag = Tag::new(0);
/// let (source, mut copy) = ([1u32, 2, 3], [0; 3]);
/// Runtime::new()?.run([&mut copy[..]], |spe, copy| {
///     let get = spe.get(DATA, spe.alloc(3)?, &source[..])?;
///     spe.put(DATA.fenced(), get, copy)?.wait(); // starts once the get is complete
///     Ok(())
/// })?;
/// assert_eq!(copy, source);
/// # Ok::<(), cellrt::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Tag {
    pub(crate) id: u8,
    pub(crate) order: Order,
}

impl Tag {
    /// The number of tags.
    pub const COUNT: usize = 32;

    /// Tag number `id`. Panics unless it is below 32.
    pub const fn new(id: usize) -> Self {
        assert!(id < Self::COUNT, "a tag must be below 32");
        Self { id: id as u8, order: Order::Free }
    }

    /// The same tag, for a command that waits for all earlier ones that have it.
    pub fn fenced(self) -> Self {
        Self { order: self.order.max(Order::Fenced), ..self }
    }

    /// As [`fenced`](Self::fenced), and later commands of the tag wait for those earlier ones too.
    pub fn barrier(self) -> Self {
        Self { order: Order::Barrier, ..self }
    }
}

/// A set of tags.
///
/// ```
/// use cellrt::{Tag, Tags};
///
/// let both = Tag::new(1) | Tag::new(5);
/// assert!(both.contains(Tag::new(5)) && !both.contains(Tag::new(2)));
/// assert!(Tags::ALL.contains(Tag::new(31)));
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tags(pub(crate) u32);

impl Tags {
    /// Every tag.
    pub const ALL: Self = Self(u32::MAX);

    /// Whether `tag` is in the set.
    pub fn contains(self, tag: Tag) -> bool {
        self.0 & Self::from(tag).0 != 0
    }

    /// Whether the set has no tag.
    pub fn is_empty(self) -> bool {
        self.0 == 0
    }
}

impl From<Tag> for Tags {
    #[inline]
    fn from(tag: Tag) -> Self {
        Self(1 << tag.id)
    }
}

impl<T: Into<Tags>> BitOr<T> for Tags {
    type Output = Self;
    fn bitor(self, other: T) -> Self {
        Self(self.0 | other.into().0)
    }
}

impl<T: Into<Tags>> BitOr<T> for Tag {
    type Output = Tags;
    fn bitor(self, other: T) -> Tags {
        Tags::from(self) | other
    }
}

/// Walks a queue in the order of issue, and tells which commands their tags let start.
#[derive(Default)]
pub struct Fences {
    /// The tags with an earlier command still pending, and those held up behind a barrier.
    earlier: Tags,
    barred: Tags,
}

impl Fences {
    /// Whether the next command may start.
    #[inline]
    pub fn pass(&mut self, tag: Tag) -> bool {
        let is_fenced = tag.order != Order::Free && self.earlier.contains(tag);
        if is_fenced && tag.order == Order::Barrier {
            self.barred = self.barred | tag;
        }
        !is_fenced && !self.barred.contains(tag)
    }

    /// Notes that it is still pending.
    #[inline]
    pub fn add(&mut self, tag: Tag) {
        self.earlier = self.earlier | tag;
    }
}
