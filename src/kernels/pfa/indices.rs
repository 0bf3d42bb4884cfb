//! Which elements each butterfly reads and writes.
//!
//! For a factor `q` of `n`, with `m = n/q`, line `l` is the `q` indices I(l, j) that are `l` modulo
//! `m` and `j` modulo `q`. The pass applies to each line the DFT whose root is raised to the inverse
//! of `m` modulo `q`. That is the plain DFT with its output `k` written to I(l, km mod q).

use super::pass::Pass;
use super::sites::Leg;
use super::{LaneFft, Recipe};
use crate::kernels::costs::Costs;
use crate::kernels::roots::Roots;
use crate::simd::Vector;

impl<V: Vector> LaneFft<V> {
    /// The fastest of `len` points.
    ///
    /// # Safety
    ///
    /// The CPU has `V`'s instructions.
    pub unsafe fn of(len: usize) -> Self {
        // SAFETY: the caller's promise.
        unsafe { Self::new(Recipe::new(len, Costs::of(V::REGISTERS))) }
    }

    /// # Safety
    ///
    /// The CPU has `V`'s instructions.
    pub unsafe fn new(recipe: Recipe) -> Self {
        let n = recipe.0.iter().flatten().product::<usize>();
        let (mut places, mut passes): (Vec<_>, _) = ((0..n as u32).collect(), Vec::new());
        for radices in &recipe.0 {
            let q = radices.iter().product::<usize>();
            let (m, roots, mut lines) = (n / q, Roots::new(q), vec![0; n]);
            (0..n).for_each(|index| lines[index % m * q + index % q] = index);
            // The frequency that the passes so far have put in each block of a line.
            let mut frequencies = vec![0];
            for &radix in radices {
                let (done, mut legs) = (frequencies.len(), Vec::with_capacity(n));
                let step = q / done / radix;
                for (block, &low) in frequencies.iter().enumerate() {
                    let firsts = block * radix * step..(block * radix + 1) * step;
                    for (line, first) in
                        lines.chunks(q).flat_map(|line| firsts.clone().map(move |at| (line, at)))
                    {
                        legs.extend((0..radix).map(|j| {
                            let (input, result) =
                                (line[first + j * step], line[(low + done * j) * m % q]);
                            // Several passes leave a line in digit-reversed order instead.
                            let output = if radices.len() == 1 { result } else { input };
                            Leg {
                                input: places[input] as usize,
                                output: places[output] as usize,
                                point: result,
                                twiddle: roots.power(j * low * step),
                            }
                        }));
                    }
                }
                for leg in legs.iter().filter(|_| step == 1) {
                    places[leg.point] = leg.output as u32;
                }
                let split = |&low: &usize| (0..radix).map(move |k| low + done * k);
                frequencies = frequencies.iter().flat_map(split).collect();
                passes.push(Pass::new(radix, done > 1, &legs));
            }
        }
        Self { recipe, passes, places }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::factors::divisors;
    use crate::simd::Portable;

    #[test]
    fn prime_factor_lengths_stay_in_order() {
        for n in divisors(720_720).into_iter().filter(|&n| n < 3000) {
            // SAFETY: every CPU has the portable back end.
            let fft = unsafe { LaneFft::<Portable<f32, 4>>::new(Recipe::plain(n)) };
            assert!(fft.places.iter().copied().eq(0..n as u32));
        }
    }
}
