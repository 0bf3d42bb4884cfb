//! Buffers, and batches that are larger than a stage or a binding.

use cellrt::gpu::{Buffer, Fft, Filter};

use crate::common::{dirty, noise, same_bits};
use crate::{GPU, Point, SCHEDULES, agree, cramped};

fn contents(buffer: &Buffer) -> Vec<Point> {
    let mut points = dirty(buffer.len());
    buffer.read(&mut points).unwrap();
    points
}

#[test]
fn a_buffer_starts_as_zeros_and_keeps_every_bit() {
    let cramped = cramped(150_000);
    for (gpu, len) in
        [(&*GPU, 0), (&GPU, 1), (&GPU, 1 << 18), (&GPU, 1_400_003), (&cramped, 262_145)]
    {
        let mut buffer = Buffer::new(gpu, len).unwrap();
        assert_eq!(contents(&buffer), vec![Point::ZERO; len]);
        let mut random = fastrand::Rng::with_seed(3);
        let points: Vec<Point> = (0..len).map(|_| bytemuck::cast(random.u64(..))).collect();
        buffer.write(&points).unwrap();
        assert!(same_bits(&contents(&buffer), &points), "{buffer:?}");
    }
}

#[test]
fn a_batch_past_the_binding_limit_is_cut_up_between_any_two_places() {
    let gpu = cramped(1 << 17);
    for (len, count) in [(64, 4500), (16384, 19)] {
        let input = noise(len * count, 5);
        let mut expected = input.clone();
        cellrt::Fft::new(len).unwrap().forward_in_place(&mut expected).unwrap();
        for schedule in SCHEDULES {
            let mut fft = Fft::new(&gpu, len).unwrap().schedule(schedule).unwrap();
            let (mut resident, mut output) =
                (Buffer::from_slice(&gpu, &input).unwrap(), dirty(input.len()));
            assert_eq!(resident.pieces().len(), 3);
            // A smaller batch first, so that the working buffers must grow.
            fft.forward(&input[..len], &mut output[..len]).unwrap();
            fft.forward(&input, &mut output).unwrap();
            agree(&output, &expected, &fft);

            let [mut sent, mut copied] = [(); 2].map(|()| Buffer::new(&gpu, input.len()).unwrap());
            let mut fetched = dirty(input.len());
            fft.forward(&input, &mut sent).unwrap();
            fft.forward(&resident, &mut copied).unwrap();
            fft.forward(&resident, &mut fetched).unwrap();
            assert!(same_bits(&contents(&resident), &input), "{fft:?}");
            fft.forward_in_place(&mut resident).unwrap();
            for got in [contents(&sent), contents(&copied), fetched, contents(&resident)] {
                assert!(same_bits(&got, &output), "{fft:?}");
            }
        }
    }
}

#[test]
fn an_array_may_fill_a_binding() {
    let (gpu, gains, input) = (cramped(1 << 17), noise(1 << 17, 1), noise(3 << 17, 2));
    let (mut got, mut expected) = (input.clone(), input.clone());
    Filter::new(&gpu, [2, 65536], &gains).unwrap().apply_in_place(&mut got).unwrap();
    cellrt::Filter::new([2, 65536], &gains).unwrap().apply_in_place(&mut expected).unwrap();
    agree(&got, &expected, gpu);
}

#[test]
fn a_long_chain_of_calls_runs_in_order() {
    let (mut fft, turn) = (Fft::new(&GPU, 4).unwrap(), [Point::I; 4]);
    let mut filter = Filter::from_spectrum(&GPU, &turn).unwrap();
    let input = [1.0, 2.0, 3.0, 5.0].map(Point::from);
    let mut resident = Buffer::from_slice(&GPU, &input).unwrap();
    for _ in 0..301 {
        fft.forward_in_place(&mut resident).unwrap();
        filter.apply_in_place(&mut resident).unwrap();
        fft.inverse_in_place(&mut resident).unwrap();
    }
    assert_eq!(contents(&resident), input.map(|z| z * Point::I));
}

#[test]
fn clones_run_on_other_threads_at_once() {
    let (fft, cpu) = (Fft::new(&GPU, 8192).unwrap(), cellrt::Fft::new(8192).unwrap());
    std::thread::scope(|scope| {
        for seed in 0..4 {
            let (mut fft, mut cpu) = (fft.clone(), cpu.clone());
            scope.spawn(move || {
                for count in (1..70).step_by(7) {
                    let mut got = noise(8192 * count, seed);
                    let mut expected = got.clone();
                    fft.forward_in_place(&mut got)
                        .and(cpu.forward_in_place(&mut expected))
                        .unwrap();
                    agree(&got, &expected, (seed, count));
                }
            });
        }
    });
}

#[test]
fn a_users_own_commands_are_in_order_with_the_calls() {
    let mut resident = Buffer::new(&GPU, 16).unwrap();
    GPU.queue().write_buffer(&resident.pieces()[0], 0, bytemuck::bytes_of(&Point::I));
    Fft::new(&GPU, 16).unwrap().forward_in_place(&mut resident).unwrap();
    assert_eq!(contents(&resident), [Point::I; 16]);
}
