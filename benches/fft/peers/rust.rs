//! RustFFT, and realfft on top of it. They have only lines, and no more than AVX2.

use bytemuck::{cast_slice, cast_slice_mut};
use num_complex::Complex;
use rustfft::FftDirection;

use super::Planned;
use crate::case::Case;
use crate::race::Number;

pub fn plan<T: Number>(case: &Case) -> Planned<T> {
    let (&[n], Ok(_)) = (&case.lens()[..], case.packed()) else {
        return Err("it has only packed lines".into());
    };
    // realfft overwrites its input, so it gets a copy.
    macro_rules! real {
        ($plan:ident) => {{
            let ([from, to], fft) = (case.reals(), realfft::RealFftPlanner::<T>::new().$plan(n));
            let (mut copy, mut scratch) = (fft.make_input_vec(), fft.make_scratch_vec());
            Box::new(move |input: &[T], output: &mut [T]| {
                for (input, output) in input.chunks(from).zip(output.chunks_mut(to)) {
                    copy.copy_from_slice(cast_slice(input));
                    fft.process_with_scratch(&mut copy, cast_slice_mut(output), &mut scratch)
                        .unwrap();
                }
            })
        }};
    }
    if case.is_real {
        return Ok(if case.is_inverse { real!(plan_fft_inverse) } else { real!(plan_fft_forward) });
    }
    let direction = if case.is_inverse { FftDirection::Inverse } else { FftDirection::Forward };
    let fft = rustfft::FftPlanner::<T>::new().plan_fft(n, direction);
    let room = fft.get_immutable_scratch_len().max(fft.get_inplace_scratch_len());
    let mut scratch = vec![Complex::new(T::from(0.0), T::from(0.0)); room];
    Ok(match case.in_place {
        true => {
            Box::new(move |_, data| fft.process_with_scratch(cast_slice_mut(data), &mut scratch))
        }
        false => Box::new(move |input, output| {
            fft.process_immutable_with_scratch(
                cast_slice(input),
                cast_slice_mut(output),
                &mut scratch,
            );
        }),
    })
}
