//! Protobuf's wire format, read in place. Generated code would allocate for every string and every nested message.

/// The bytes are not a message.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Malformed;

pub type Decoded<T = ()> = Result<T, Malformed>;

#[derive(Clone, Copy)]
pub enum Field<'a> {
    Varint(u64),
    Fixed(u64),
    Bytes(&'a [u8]),
}

#[inline(always)]
pub fn varint(bytes: &mut &[u8]) -> Decoded<u64> {
    if let [byte @ ..0x80, rest @ ..] = *bytes {
        *bytes = rest;
        return Ok(u64::from(*byte));
    }
    let mut value = 0;
    for (place, &byte) in bytes.iter().take(10).enumerate() {
        value |= u64::from(byte & 0x7f) << (7 * place);
        if byte < 0x80 {
            *bytes = &bytes[place + 1..];
            return Ok(value);
        }
    }
    Err(Malformed)
}

#[inline(always)]
fn take<'a>(bytes: &mut &'a [u8], count: usize) -> Decoded<&'a [u8]> {
    bytes.split_off(..count).ok_or(Malformed)
}

/// Takes a field and its number from the front of a message.
#[inline(always)]
pub fn next<'a>(bytes: &mut &'a [u8]) -> Decoded<Option<(u64, Field<'a>)>> {
    if bytes.is_empty() {
        return Ok(None);
    }
    let key = varint(bytes)?;
    let little_endian =
        |bytes: &[u8]| bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte));
    let field = match key & 7 {
        _ if key >> 3 == 0 => return Err(Malformed),
        0 => Field::Varint(varint(bytes)?),
        1 => Field::Fixed(little_endian(take(bytes, 8)?)),
        2 => {
            let length = varint(bytes)?;
            Field::Bytes(take(bytes, length as usize)?)
        }
        5 => Field::Fixed(little_endian(take(bytes, 4)?)),
        _ => return Err(Malformed),
    };
    Ok(Some((key >> 3, field)))
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}
