//! The boilerplate of a back end: wrapping each intrinsic in a method.

/// Defines a register type and its `Arithmetic` from the names of its intrinsics.
macro_rules! register {
    ($name:ident($raw:ty): $real:ty, $splat:ident, $add:ident, $sub:ident, $mul:ident,
     $mul_add:expr, $mul_sub:expr, $neg_mul_add:expr) => {
        #[derive(Clone, Copy)]
        #[repr(transparent)]
        pub struct $name($raw);

        register!(@operator $name, Add, add, $add);
        register!(@operator $name, Sub, sub, $sub);
        register!(@operator $name, Mul, mul, $mul);

        impl Arithmetic for $name {
            #[inline(always)]
            fn constant(self, x: f64) -> Self {
                // SAFETY: `self` proves the instruction set.
                Self(unsafe { $splat(x as $real) })
            }
            register!(@fused mul_add, $mul_add);
            register!(@fused mul_sub, $mul_sub);
            register!(@fused neg_mul_add, $neg_mul_add);
        }
    };
    (@operator $name:ident, $trait:ident, $method:ident, $intrinsic:ident) => {
        impl std::ops::$trait for $name {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                // SAFETY: `self` proves the instruction set.
                Self(unsafe { $intrinsic(self.0, other.0) })
            }
        }
    };
    (@fused $method:ident, $intrinsic:expr) => {
        #[inline(always)]
        fn $method(self, b: Self, c: Self) -> Self {
            // SAFETY: `self` proves the instruction set.
            Self(unsafe { $intrinsic(self.0, b.0, c.0) })
        }
    };
}

/// Defines a `Vector` shuffle as an expression of raw registers.
macro_rules! shuffle {
    ($method:ident, |$a:ident, $b:ident| [$first:expr, $second:expr]) => {
        #[inline(always)]
        fn $method(self, other: Self) -> [Self; 2] {
            let ($a, $b) = (self.0, other.0);
            // SAFETY: `self` proves the instruction set.
            unsafe { [Self($first), Self($second)] }
        }
    };
    ($method:ident, |$a:ident| $result:expr) => {
        #[inline(always)]
        fn $method(self) -> Self {
            let $a = self.0;
            // SAFETY: `self` proves the instruction set.
            Self(unsafe { $result })
        }
    };
}

/// Defines the part of a `Vector` that differs between back ends only in names and numbers.
macro_rules! basics {
    ($features:literal, $registers:literal registers of [$real:ty; $lanes:literal], $splat:ident) => {
        type Real = $real;
        const LANES: usize = $lanes;
        const REGISTERS: usize = $registers;

        #[inline(never)]
        #[target_feature(enable = $features)]
        unsafe fn enter(body: impl FnOnce()) {
            // A local of this type makes the compiler align the frame, and with it every spill.
            std::hint::black_box(&mut std::mem::MaybeUninit::<Self>::uninit());
            body()
        }

        #[inline(always)]
        unsafe fn splat(x: $real) -> Self {
            // SAFETY: the trait's contract.
            Self(unsafe { $splat(x) })
        }
    };
}

pub(super) use {basics, register, shuffle};
