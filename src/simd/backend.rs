//! Choosing a back end at run time.

use std::fmt;

use super::portable::Portable;
use super::{Real, Vector};
use crate::{Error, Result};

/// A SIMD back end. Plans use the best one that the CPU has, unless the environment variable
/// `CELLRT_SIMD` names another.
///
/// ```
/// use cellrt::Simd;
///
/// assert!(Simd::Portable.is_available());
/// println!("plans will use {}", Simd::detect()?);
/// # Ok::<(), cellrt::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Simd {
    /// x86-64 with AVX-512F.
    Avx512,
    /// x86-64 with AVX2 and FMA.
    Avx2,
    /// 64-bit ARM.
    Neon,
    /// Any CPU, 4 lanes wide.
    Portable,
    /// What plans use on the runtime of a [`Recorder`](crate::model::Recorder): 4 lanes wide, and slow.
    #[cfg(feature = "model")]
    Spu,
}

impl Simd {
    /// Every back end that plans choose from, best first.
    pub const ALL: [Self; 4] = [Self::Avx512, Self::Avx2, Self::Neon, Self::Portable];

    /// The back end that new plans use.
    ///
    /// # Errors
    ///
    /// If `CELLRT_SIMD` names no back end, or one that this CPU lacks.
    pub fn detect() -> Result<Self> {
        let forced = std::env::var_os("CELLRT_SIMD").filter(|name| !name.is_empty());
        Self::available()
            .find(|simd| forced.as_ref().is_none_or(|name| name == simd.name()))
            .ok_or_else(|| Error::Simd {
                requested: forced.unwrap_or_default().to_string_lossy().into_owned(),
            })
    }

    /// The back ends that this CPU has, best first.
    pub fn available() -> impl Iterator<Item = Self> {
        Self::ALL.into_iter().filter(|simd| simd.is_available())
    }

    /// Whether this CPU has the back end's instructions.
    pub fn is_available(self) -> bool {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512 => is_x86_feature_detected!("avx512f") && Self::Avx2.is_available(),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2 => is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma"),
            #[cfg(target_arch = "aarch64")]
            Self::Neon => std::arch::is_aarch64_feature_detected!("neon"),
            #[cfg(feature = "model")]
            Self::Spu => true,
            other => other == Self::Portable,
        }
    }

    pub(crate) fn check(self) -> Result<()> {
        if self.is_available() {
            Ok(())
        } else {
            Err(Error::Simd { requested: self.name().into() })
        }
    }

    /// The name that `CELLRT_SIMD` takes.
    pub fn name(self) -> &'static str {
        match self {
            Self::Avx512 => "avx512",
            Self::Avx2 => "avx2",
            Self::Neon => "neon",
            Self::Portable => "portable",
            #[cfg(feature = "model")]
            Self::Spu => "spu",
        }
    }

    /// The lanes of the register that [`with_vector`](Self::with_vector) picks.
    pub(crate) fn lanes<T: Real>(self, most: usize) -> usize {
        self.register::<T>(most).lanes
    }

    /// That register.
    pub(crate) fn register<T: Real>(self, most: usize) -> Register {
        struct Lanes;
        impl<T> WithVector<T> for Lanes {
            type Output = Register;
            unsafe fn run<V: Vector<Real = T>>(self) -> Register {
                Register { lanes: V::LANES, count: V::REGISTERS, is_tuned: V::IS_TUNED }
            }
        }
        self.with_vector::<T, _>(most, Lanes)
    }

    /// Runs `task` with the back end's widest register. It is not compiled for any other.
    pub(crate) fn with_widest<T: Real, W: WithVector<T>>(self, task: W) -> W::Output {
        assert!(self.is_available(), "this CPU lacks {self}");
        // SAFETY: the CPU has this back end.
        unsafe {
            match self {
                #[cfg(target_arch = "x86_64")]
                Self::Avx512 => task.run::<T::Avx512>(),
                #[cfg(target_arch = "x86_64")]
                Self::Avx2 => task.run::<T::Avx2>(),
                #[cfg(target_arch = "aarch64")]
                Self::Neon => task.run::<T::Neon>(),
                #[cfg(feature = "model")]
                Self::Spu => task.run::<super::Spu<T>>(),
                _ => task.run::<Portable<T, 4>>(),
            }
        }
    }

    /// Runs `task` with the back end's widest register of at most `lanes` lanes, but at least 4.
    pub(crate) fn with_vector<T: Real, W: WithVector<T>>(self, lanes: usize, task: W) -> W::Output {
        assert!(self.is_available(), "this CPU lacks {self}");
        // SAFETY: the CPU has this back end, and AVX-512 counts only together with AVX2.
        unsafe {
            match self {
                #[cfg(target_arch = "x86_64")]
                Self::Avx512 if T::Avx512::LANES <= lanes => task.run::<T::Avx512>(),
                #[cfg(target_arch = "x86_64")]
                Self::Avx512 | Self::Avx2 if T::Avx2::LANES <= lanes => task.run::<T::Avx2>(),
                #[cfg(target_arch = "x86_64")]
                Self::Avx512 | Self::Avx2 => task.run::<T::Avx2Quad>(),
                #[cfg(target_arch = "aarch64")]
                Self::Neon if T::Neon::LANES <= lanes => task.run::<T::Neon>(),
                #[cfg(feature = "model")]
                Self::Spu => task.run::<super::Spu<T>>(),
                _ => task.run::<Portable<T, 4>>(),
            }
        }
    }
}

impl fmt::Display for Simd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A task that is generic over the register type.
pub trait WithVector<T> {
    /// What the task returns.
    type Output;

    /// # Safety
    ///
    /// The CPU has `V`'s instructions.
    unsafe fn run<V: Vector<Real = T>>(self) -> Self::Output;
}

/// The constants of a [`Vector`], for planning.
pub struct Register {
    pub lanes: usize,
    pub count: usize,
    pub is_tuned: bool,
}

/// A real type's registers on this architecture.
pub(crate) trait Native: Sized {
    #[cfg(target_arch = "x86_64")]
    type Avx512: Vector<Real = Self>;
    #[cfg(target_arch = "x86_64")]
    type Avx2: Vector<Real = Self>;
    /// Four lanes on AVX2.
    #[cfg(target_arch = "x86_64")]
    type Avx2Quad: Vector<Real = Self>;
    #[cfg(target_arch = "aarch64")]
    type Neon: Vector<Real = Self>;
}

macro_rules! native {
    ($real:ty, $register:ident, $quad:ident) => {
        impl Native for $real {
            #[cfg(target_arch = "x86_64")]
            type Avx512 = super::avx512::$register;
            #[cfg(target_arch = "x86_64")]
            type Avx2 = super::avx2::$register;
            #[cfg(target_arch = "x86_64")]
            type Avx2Quad = super::avx2::$quad;
            #[cfg(target_arch = "aarch64")]
            type Neon = super::neon::$register;
        }
    };
}

native!(f32, F32, F32x4);
native!(f64, F64, F64);
