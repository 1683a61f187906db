//! Numbers: eight digits at a time as profilers write them, and slowly as spreadsheets do.

use super::dialect::plain_notation;
use super::scan::unquote;

/// A time in nanoseconds. Times exceed the 53 bits of a float, so the whole part is kept apart.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Timestamp {
    Exact {
        whole: u64,
        fraction: f64,
    },
    /// Written like `8.1097E+14`, with its last digits lost.
    Rounded,
    Missing,
}

impl Timestamp {
    /// The time from `self` to `end`, if both are known and in order.
    pub fn until(self, end: Self) -> Option<f64> {
        let (
            Self::Exact { whole: from, fraction: early },
            Self::Exact { whole: to, fraction: late },
        ) = (self, end)
        else {
            return None;
        };
        Some(to.checked_sub(from)? as f64 + (late - early))
            .filter(|&duration| duration >= 0.0 && to != 0)
    }
}

const ZEROS: u64 = u64::from_le_bytes(*b"00000000");

/// The one to eight digits that end at `end`.
#[inline(always)]
fn eight_digits(chunk: &[u8], end: usize, count: usize) -> Option<u32> {
    let word = u64::from_le_bytes(*chunk.get(end.wrapping_sub(8)..end)?.first_chunk()?);
    let digits = (word ^ ZEROS) & u64::MAX << (64 - 8 * count);
    if (digits.wrapping_add(0x7676_7676_7676_7676) | digits) & 0x8080_8080_8080_8080 != 0 {
        return None;
    }
    // Each step joins neighbours: digits into pairs, pairs into fours, fours into eight.
    let pairs = digits.wrapping_mul(10 << 8 | 1) >> 8 & 0x00ff_00ff_00ff_00ff;
    let fours = pairs.wrapping_mul(100 << 16 | 1) >> 16 & 0x0000_ffff_0000_ffff;
    Some((fours.wrapping_mul(10_000 << 32 | 1) >> 32) as u32)
}

/// Up to nineteen digits and nothing else.
#[inline(always)]
pub(super) fn whole(chunk: &[u8], start: usize, end: usize) -> Option<u64> {
    let part = |end, count| eight_digits(chunk, end, count).map(u64::from);
    match end - start {
        count @ 1..=8 => part(end, count),
        count @ 9..=16 => Some(part(end - 8, count - 8)? * 100_000_000 + part(end, 8)?),
        count @ 17..=19 => Some(
            (part(end - 16, count - 16)? * 100_000_000 + part(end - 8, 8)?) * 100_000_000
                + part(end, 8)?,
        ),
        _ => None,
    }
}

/// A count as profilers write it: digits, perhaps followed by `.0` or `.000000`.
#[inline(always)]
pub(super) fn short_whole(chunk: &[u8], start: usize, end: usize) -> Option<i64> {
    if let count @ 1..=8 = end - start
        && let Some(value) = eight_digits(chunk, end, count)
    {
        return Some(value.into());
    }
    let cell = &chunk[start..end];
    let digits = cell.strip_suffix(b".0").or_else(|| cell.strip_suffix(b".000000")).unwrap_or(cell);
    whole(chunk, start, start + digits.len())?.try_into().ok()
}

const NOT_A_NUMBER: &str = "is not a number";

/// NaN stands for an empty cell.
pub(super) fn parse(raw: &[u8], separator: u8) -> Result<f64, &'static str> {
    if separator == b','
        && let Ok(value) = fast_float2::parse::<f64, _>(raw)
        && value.is_finite()
    {
        return Ok(value);
    }
    let text = unquote(raw);
    let Some(plain) = plain_notation(&text, separator)? else { return Ok(f64::NAN) };
    fast_float2::parse(&*plain).ok().filter(|value: &f64| value.is_finite()).ok_or(NOT_A_NUMBER)
}

pub(super) fn parse_timestamp(raw: &[u8], separator: u8) -> Result<Timestamp, &'static str> {
    const NOT_A_COUNT: &str = "is not a number from 0 to 2^64";
    let text = unquote(raw);
    let Some(plain) = plain_notation(&text, separator)? else { return Ok(Timestamp::Missing) };
    let (mantissa, exponent) = plain.split_once(['e', 'E']).unwrap_or((&plain, "0"));
    let (before, after) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let exponent: usize =
        exponent.parse().ok().filter(|&exponent| exponent < 20).ok_or(NOT_A_COUNT)?;
    if !after.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(NOT_A_COUNT);
    }
    let Some((moved, fraction)) = after.split_at_checked(exponent) else {
        return before.parse::<u64>().map(|_| Timestamp::Rounded).map_err(|_| NOT_A_COUNT);
    };
    let whole = format!("{before}{moved}").parse().map_err(|_| NOT_A_COUNT)?;
    Ok(Timestamp::Exact {
        whole,
        fraction: format!("0.{fraction}").parse().map_err(|_| NOT_A_COUNT)?,
    })
}
