//! An all-to-all exchange that transposes a matrix. Each SPE starts with a band of rows, sends one
//! block of it to every SPE, and so ends with a band of columns.

use cellrt::{Bus, Result, Runtime, Tag};

const SPES: usize = 4;
/// The side of a block, and of the matrix.
const B: usize = 32;
const N: usize = SPES * B;

fn main() -> Result<()> {
    let matrix: Vec<u32> = (0..N * N).map(|i| i as u32).collect();
    for bus in [Bus::Direct, Bus::Dma] {
        let runtime = Runtime::builder().spes(SPES).bus(bus).build()?;
        let mut job = runtime.job();
        // Every SPE has an inbox with a part for each sender.
        let inboxes =
            (0..SPES).map(|owner| job.slot(owner, SPES, B * B)).collect::<Result<Vec<_>>>()?;
        let mut transposed = vec![0; N * N];
        let bands = matrix.chunks(B * N).zip(transposed.chunks_mut(B * N));
        job.run(bands, |spe, (rows, columns)| {
            let tag = Tag::new(0);
            let (rows, mut blocks) = (spe.read(tag, rows)?.wait(), spe.alloc(B * N)?);
            for (i, &value) in rows.row(0).iter().enumerate() {
                blocks[i % N * B + i / N] = value;
            }
            let to_each = inboxes.iter().map(|inbox| inbox.part(spe.id()));
            let _sending = spe.put_to(tag, blocks, to_each)?;

            // The signals of the barrier travel behind the data. Without that, `take` could find
            // a part that is not full yet, which is an error.
            spe.arrive_after(tag)?;
            let mut columns = spe.write(columns)?; // needs no peer, so it goes before the wait
            spe.wait_barrier()?;

            let received = spe.take(inboxes[spe.id()])?;
            for (i, piece) in columns.row_mut(0).chunks_mut(B).enumerate() {
                let (column, sender) = (i / SPES, i % SPES);
                piece.copy_from_slice(&received[(sender * B + column) * B..][..B]);
            }
            columns.commit(tag).wait();
            Ok(())
        })?;
        assert!((0..N * N).all(|i| transposed[i] == matrix[i % N * N + i / N]));
        println!("{bus:?} bus: correct; {:?}", runtime.traffic());
    }
    Ok(())
}

#[test]
fn runs() -> Result<()> {
    main()
}
