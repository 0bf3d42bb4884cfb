//! Vetting a .npy header. npyz allocates whatever length that claims, and its parser takes time that is
//! exponential in the nesting.

use std::io::{self, ErrorKind, Read};

/// The longest header that numpy reads.
const LONGEST: usize = 10_000;

/// The deepest nesting of brackets. A plain array's has two levels, and simple records have four.
const DEEPEST: usize = 6;

/// The bytes of `file` up to its data, fit to parse.
pub fn read(file: &mut impl Read) -> io::Result<Vec<u8>> {
    let invalid = |why: &str| Err(io::Error::new(ErrorKind::InvalidData, why));
    let mut bytes = Vec::new();
    file.take(8).read_to_end(&mut bytes)?;
    let width = match bytes[..] {
        [b'P', b'K', ..] => return invalid("it is an archive, such as .npz; unzip it first"),
        [0x93, b'N', b'U', b'M', b'P', b'Y', major, _] => {
            if major == 1 {
                2
            } else {
                4
            }
        }
        _ => return invalid("it does not start as one"),
    };
    let mut len = [0; 4];
    file.read_exact(&mut len[..width])?;
    bytes.extend(&len[..width]);
    let mut text = match u32::from_le_bytes(len) as usize {
        len @ ..=LONGEST => vec![0; len],
        len => return invalid(&format!("its header has {len} bytes, and the limit is {LONGEST}")),
    };
    file.read_exact(&mut text)?;
    let mut depth = 0usize;
    for at in 0..text.len() {
        match text[at] {
            b'(' | b'[' | b'{' if depth == DEEPEST => {
                return invalid("its header nests too deeply");
            }
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            // Python 2 wrote lengths such as 12L.
            b'L' if text[..at].last().is_some_and(u8::is_ascii_digit) => text[at] = b' ',
            _ => {}
        }
    }
    Ok([bytes, text].concat())
}
