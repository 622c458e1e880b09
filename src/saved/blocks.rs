//! Reorders BC7 blocks, without loss, so that deflate finds what they have in common.
//!
//! A block's first byte has its mode, which says what its other bytes mean. So the first bytes come first, and then, mode
//! by mode, all the second bytes, all the third, and so on. No block starts with 0, so that stands for the last one again.

const BLOCK_BYTES: usize = 16;

/// The runs of bytes that [`gather`] reads, one after another.
#[cfg(feature = "codecs")]
pub fn scatter(bytes: &[u8]) -> Vec<Vec<u8>> {
    let (mut firsts, mut columns) = (Vec::new(), vec![Vec::new(); 256 * (BLOCK_BYTES - 1)]);
    let mut last = None;
    for block in bytes.as_chunks::<BLOCK_BYTES>().0 {
        if last.replace(block) == Some(block) || block[0] == 0 {
            firsts.push(0);
            continue;
        }
        firsts.push(block[0]);
        let columns = &mut columns[usize::from(block[0]) * (BLOCK_BYTES - 1)..];
        columns.iter_mut().zip(&block[1..]).for_each(|(column, &byte)| column.push(byte));
    }
    [firsts].into_iter().chain(columns).filter(|run| !run.is_empty()).collect()
}

/// Takes `length` bytes of blocks off the front of `rest`, and appends them to `blocks`.
pub fn gather(rest: &mut &[u8], length: usize, blocks: &mut Vec<u8>) -> Option<()> {
    let firsts = rest.split_off(..length / BLOCK_BYTES)?;
    let (mut counts, mut starts) = ([0; 256], [0; 256]);
    firsts.iter().for_each(|&first| counts[usize::from(first)] += 1);
    let total = (1..256).fold(0, |start, first| {
        starts[first] = start;
        start + counts[first] * (BLOCK_BYTES - 1)
    });
    let (columns, mut block) = (rest.split_off(..total)?, [0; BLOCK_BYTES]);
    blocks.reserve(length);
    for &first in firsts {
        if first != 0 {
            let (start, count) = (&mut starts[usize::from(first)], counts[usize::from(first)]);
            block = std::array::from_fn(|byte| if byte == 0 { first } else { columns[*start + (byte - 1) * count] });
            *start += 1;
        }
        blocks.extend_from_slice(&block);
    }
    Some(())
}
