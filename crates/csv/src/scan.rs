//! Finds the end of a record and its separators, 64 bytes at a time.

use std::borrow::Cow;

use multiversion::multiversion;
use wide::u8x16;

/// Where a record stops.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Stop {
    /// The position of its newline, or the length of the input.
    pub length: usize,
    pub fields: usize,
    /// The input ended inside quotes.
    pub open_quote: bool,
}

/// Scans the record that `bytes` starts with. Bit `n % 64` of `masks[n / 64]` is set if byte `n` separates two fields.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2+popcnt"))]
pub(super) fn scan(bytes: &[u8], separator: u8, masks: &mut Vec<u64>) -> Stop {
    masks.clear();
    let mut fields = 1;
    // `inside` is all ones within quotes; the other two describe the previous block's last byte.
    let (mut inside, mut after_edge, mut after_closing) = (0u64, 1u64, 0u64);
    let mut padded = [b'\n'; 64];
    for start in (0..=bytes.len()).step_by(64) {
        let block = match bytes[start..].first_chunk::<64>() {
            Some(block) => block,
            None => {
                padded[..bytes.len() - start].copy_from_slice(&bytes[start..]);
                &padded
            }
        };
        let lanes: [u8x16; 4] = bytemuck::cast(*block);
        let separators = positions(&lanes, separator);
        let special =
            |lane: u8x16| lane.simd_eq(u8x16::splat(b'"')) | lane.simd_eq(u8x16::splat(b'\n'));
        if after_closing == 0
            && !(special(lanes[0]) | special(lanes[1]) | special(lanes[2]) | special(lanes[3]))
                .any()
        {
            masks.push(separators & !inside);
            fields += (separators & !inside).count_ones() as usize;
            after_edge = separators >> 63;
            continue;
        }

        let (quotes, newlines) = (positions(&lanes, b'"'), positions(&lanes, b'\n'));
        let quoted = running_parity(quotes) ^ inside;
        let ends = newlines & !quoted;
        let record = ends ^ ends.wrapping_sub(1);
        let edges = separators | quotes | newlines;
        let (opening, closing) = (quotes & quoted, quotes & !quoted);
        let mut stray_closing = (closing << 1 | after_closing) & !edges;
        if stray_closing != 0 {
            stray_closing &= !positions(&lanes, b'\r');
        }
        if (opening & !(edges << 1 | after_edge) | stray_closing) & record != 0 {
            break;
        }
        masks.push(separators & !quoted & record);
        fields += (separators & !quoted & record).count_ones() as usize;
        if ends != 0 {
            return Stop {
                length: start + ends.trailing_zeros() as usize,
                fields,
                open_quote: false,
            };
        }
        (inside, after_edge, after_closing) =
            ((quoted as i64 >> 63) as u64, edges >> 63, closing >> 63);
    }
    scan_leniently(bytes, separator, masks)
}

#[inline(always)]
fn positions(lanes: &[u8x16; 4], byte: u8) -> u64 {
    let bits = |lane: usize| {
        u64::from(lanes[lane].simd_eq(u8x16::splat(byte)).to_bitmask()) << (16 * lane)
    };
    bits(0) | bits(1) | bits(2) | bits(3)
}

/// Bit `n` of the result is the parity of bits `0..=n`.
#[inline(always)]
fn running_parity(bits: u64) -> u64 {
    [1, 2, 4, 8, 16, 32].iter().fold(bits, |bits, shift| bits ^ bits << shift)
}

/// The same as [`scan`], a byte at a time, for records with quotes in odd places.
#[cold]
pub(super) fn scan_leniently(bytes: &[u8], separator: u8, masks: &mut Vec<u64>) -> Stop {
    masks.clear();
    let (mut at, mut fields) = (0, 1);
    loop {
        at += bytes[at..].iter().take_while(|&&byte| byte == b' ').count();
        let mut open_quote = false;
        if bytes.get(at) == Some(&b'"') {
            let end = end_of_quotes(bytes, at + 1, separator);
            (at, open_quote) = (end.unwrap_or(bytes.len()), end.is_none());
        }
        at = memchr::memchr2(separator, b'\n', &bytes[at..])
            .map_or(bytes.len(), |distance| at + distance);
        masks.resize(at / 64 + 1, 0);
        if bytes.get(at) != Some(&separator) {
            return Stop { length: at, fields, open_quote };
        }
        masks[at / 64] |= 1 << (at % 64);
        fields += 1;
        at += 1;
    }
}

fn end_of_quotes(bytes: &[u8], mut at: usize, separator: u8) -> Option<usize> {
    let mut unescaped = false;
    loop {
        at += memchr::memchr(b'"', &bytes[at..])? + 1;
        let following = bytes[at..].iter().find(|&&byte| byte != b' ');
        if following.is_none_or(|&byte| byte == separator || byte == b'\n' || byte == b'\r') {
            return Some(at);
        }
        // Once a lone quote has shown that the writer escapes nothing, two quotes are two quotes.
        if bytes[at] == b'"' && !unescaped {
            at += 1;
        } else {
            unescaped = true;
        }
    }
}

/// Writes where each field starts, counting from `origin`, then one past the end of the last.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2+popcnt"))]
pub(super) fn flatten(
    masks: &[u64],
    origin: usize,
    end: usize,
    fields: usize,
    starts: &mut Vec<u32>,
) {
    const BATCH: usize = 8;
    if starts.len() < fields + 1 + BATCH {
        starts.resize(fields + 1 + BATCH, 0);
    }
    starts[0] = origin as u32;
    let mut written = 1;
    for (block, &mask) in masks.iter().enumerate() {
        let (base, mut rest, mut at) = ((origin + 64 * block + 1) as u32, mask, written);
        written += mask.count_ones() as usize;
        // Whole batches write past the count, and so need no branch for each field.
        while at < written {
            for start in &mut starts[at..at + BATCH] {
                *start = base + rest.trailing_zeros();
                rest &= rest.wrapping_sub(1);
            }
            at += BATCH;
        }
    }
    starts[fields] = end as u32 + 1;
}

/// The position of separator number `n` of `count`, walking in from the nearer end.
#[multiversion(targets("x86_64+avx2+bmi1+bmi2+popcnt"))]
pub(super) fn nth_separator(masks: &[u64], n: usize, count: usize) -> usize {
    let (mut block, mut before) = (0, 0);
    if n < count / 2 {
        while before + masks[block].count_ones() as usize <= n {
            before += masks[block].count_ones() as usize;
            block += 1;
        }
    } else {
        (block, before) = (masks.len(), count);
        while before > n {
            block -= 1;
            before -= masks[block].count_ones() as usize;
        }
    }
    let rest = (before..n).fold(masks[block], |mask, _| mask & (mask - 1));
    64 * block + rest.trailing_zeros() as usize
}

/// The text of a field.
pub(super) fn unquote(raw: &[u8]) -> Cow<'_, str> {
    match raw.trim_ascii() {
        [b'"', inner @ .., b'"'] if inner.contains(&b'"') => {
            String::from_utf8_lossy(inner).replace("\"\"", "\"").into()
        }
        [b'"', inner @ .., b'"'] => String::from_utf8_lossy(inner),
        bare => String::from_utf8_lossy(bare),
    }
}
