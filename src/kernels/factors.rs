//! The arithmetic of lengths.

/// The largest prime that a pass takes directly. Beyond it a convolution is faster.
pub const MAX_PRIME: usize = 97;

/// Each prime of `n` up to [`MAX_PRIME`] with its power, and what is left of `n` without them.
pub fn prime_powers(mut n: usize) -> (Vec<(usize, u32)>, usize) {
    let mut powers = Vec::new();
    for prime in 2..=MAX_PRIME {
        if n == 1 {
            break;
        }
        let mut power = 0;
        while n.is_multiple_of(prime) {
            (n, power) = (n / prime, power + 1);
        }
        powers.extend((power > 0).then_some((prime, power)));
    }
    (powers, n)
}

/// Whether passes alone can transform `n` points.
pub fn is_smooth(n: usize) -> bool {
    prime_powers(n).1 == 1
}

/// The divisors of a smooth `n`, in ascending order.
pub fn divisors(n: usize) -> Vec<usize> {
    let mut all = vec![1];
    for (prime, power) in prime_powers(n).0 {
        for i in 0..all.len() * power as usize {
            all.push(all[i] * prime);
        }
    }
    all.sort_unstable();
    all
}

/// The least length from `len` up that has no prime factor above 7. Padding to it gives a transform
/// close to the best speed. Above [`MAX_LEN`](crate::MAX_LEN) it is `len` itself.
///
/// ```
/// assert_eq!([0, 1000, 1009, 48001].map(cellrt::next_fast_len), [1, 1000, 1024, 48020]);
/// ```
pub fn next_fast_len(len: usize) -> usize {
    fn least(len: usize, primes: &[usize]) -> usize {
        let Some((&prime, smaller)) = primes.split_last() else { return len.next_power_of_two() };
        let powers = std::iter::successors(Some(1), |&power| (power < len).then(|| power * prime));
        powers.map(|power| power * least(len.div_ceil(power), smaller)).min().unwrap_or(len)
    }
    if len > crate::MAX_LEN { len } else { least(len, &[3, 5, 7]) }
}
