//! JSON values in a slice that may end anywhere.

use std::borrow::Cow;

use wide::u8x16;

const MAX_DEPTH: u32 = 128;

#[derive(Debug, PartialEq)]
pub(super) enum Stop {
    /// The value goes on beyond the slice.
    End,
    /// The parser is at the fault.
    Expected(&'static str),
    TooDeep,
}

pub(super) type Parsed<T = ()> = Result<T, Stop>;

/// A string's bytes between its quotes, escapes and all.
#[derive(Clone, Copy, Default)]
pub(super) struct Text<'a>(pub &'a [u8]);

impl<'a> Text<'a> {
    pub fn decode(self) -> Cow<'a, str> {
        let raw = String::from_utf8_lossy(self.0);
        // Some writers leave a backslash unescaped; their text is then taken as it stands.
        let unescaped =
            raw.contains('\\').then(|| serde_json::from_str::<String>(&format!("\"{raw}\"")).ok());
        unescaped.flatten().map_or(raw, Cow::Owned)
    }

    pub fn number(self) -> Option<u64> {
        let text = str::from_utf8(self.0).ok()?;
        text.strip_prefix("0x")
            .map_or_else(|| text.parse(), |digits| u64::from_str_radix(digits, 16))
            .ok()
    }
}

pub(super) struct Parser<'a> {
    bytes: &'a [u8],
    pub at: usize,
}

impl<'a> Parser<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, at: 0 }
    }

    pub fn passed(&self) -> &'a [u8] {
        &self.bytes[..self.at]
    }

    /// The next byte that is not white space.
    #[inline(always)]
    pub fn peek(&mut self) -> Parsed<u8> {
        loop {
            match *self.bytes.get(self.at).ok_or(Stop::End)? {
                0..=b' ' => self.at += 1,
                byte => return Ok(byte),
            }
        }
    }

    #[inline(always)]
    pub fn take(&mut self, byte: u8) -> Parsed<bool> {
        let found = self.peek()? == byte;
        self.at += usize::from(found);
        Ok(found)
    }

    #[inline(always)]
    pub fn expect(&mut self, byte: u8, what: &'static str) -> Parsed {
        if self.take(byte)? { Ok(()) } else { Err(Stop::Expected(what)) }
    }

    /// Passes a comma, or the `close` of a container. Returns whether another item follows.
    #[inline(always)]
    pub fn more(&mut self, close: u8, is_first: bool) -> Parsed<bool> {
        if !is_first && self.peek()? != close {
            self.expect(b',', if close == b'}' { "a comma or }" } else { "a comma or ]" })?;
        }
        Ok(!self.take(close)?)
    }

    #[inline(always)]
    pub fn string(&mut self) -> Parsed<Text<'a>> {
        self.expect(b'"', "a string")?;
        let end = closing_quote(self.bytes, self.at).ok_or(Stop::End)?;
        let text = Text(&self.bytes[self.at..end]);
        self.at = end + 1;
        Ok(text)
    }

    #[inline(always)]
    pub fn key(&mut self) -> Parsed<&'a [u8]> {
        let key = self.string()?;
        self.expect(b':', "a colon")?;
        Ok(key.0)
    }

    /// Any value: a string without its quotes, and others as written.
    #[inline(always)]
    pub fn value(&mut self) -> Parsed<Text<'a>> {
        let (first, start) = (self.peek()?, self.at);
        match first {
            b'"' => return self.string(),
            b'{' | b'[' => self.skip_nested::<true>(&mut 0)?,
            b',' | b'}' | b']' | b':' => return Err(Stop::Expected("a value")),
            _ => {
                let is_after = |byte: &u8| matches!(byte, 0..=b' ' | b',' | b'}' | b']');
                self.at += self.bytes[start..].iter().position(is_after).ok_or(Stop::End)?;
            }
        }
        Ok(Text(&self.bytes[start..self.at]))
    }

    #[inline(always)]
    pub fn skip(&mut self) -> Parsed {
        self.value().map(drop)
    }

    /// Passes a container by its brackets alone. After [`Stop::End`] it can go on from `self.at` with the same `depth`.
    ///
    /// An unescaped quote turns strings inside out, so that the container would swallow what follows. `STRICT` stops at it.
    pub fn skip_nested<const STRICT: bool>(&mut self, depth: &mut u32) -> Parsed {
        let mut at = self.at;
        let result = loop {
            let Some(&byte) = self.bytes.get(at) else { break Err(Stop::End) };
            match byte {
                b'"' => match closing_quote(self.bytes, at + 1) {
                    Some(end) if STRICT && !may_follow_string(self.bytes.get(end + 1)) => {
                        at = end + 1;
                        break Err(Stop::Expected("a comma, colon or bracket after the string"));
                    }
                    Some(end) => at = end,
                    None => break Err(Stop::End),
                },
                b'{' | b'[' if *depth == MAX_DEPTH => break Err(Stop::TooDeep),
                b'{' | b'[' => *depth += 1,
                b'}' | b']' if *depth <= 1 => {
                    at += 1;
                    break Ok(());
                }
                b'}' | b']' => *depth -= 1,
                _ => {}
            }
            at += 1;
        };
        self.at = at;
        result
    }

    /// Passes a record that is no valid JSON, up to the next record of its array or the array's end.
    ///
    /// Its quotes cannot be trusted. The next record is known by its first key, which is this one's or one of `first_keys`.
    pub fn skip_bad_record(&mut self, first_keys: &[&str]) -> Parsed {
        let first_key = |at| {
            let mut next = Self { bytes: self.bytes, at };
            next.expect(b'{', "an object").and_then(|()| next.key())
        };
        let (own_key, mut depth) = (first_key(self.at).ok(), 0u32);
        for at in self.at..self.bytes.len() {
            let is_boundary = match self.bytes[at] {
                b',' => match first_key(at + 1) {
                    Ok(key) => {
                        own_key.is_none_or(|own| own == key)
                            || first_keys.iter().any(|it| it.as_bytes() == key)
                    }
                    Err(Stop::End) => break,
                    Err(_) => false,
                },
                b']' if depth == 0 => {
                    let mut rest = Self { bytes: self.bytes, at: at + 1 };
                    rest.take(b'}')? || rest.take(b',')? && rest.key().is_ok()
                }
                byte => {
                    depth = depth.saturating_add((byte == b'[').into()) - u32::from(byte == b']');
                    false
                }
            };
            if is_boundary {
                self.at = at;
                return Ok(());
            }
        }
        Err(Stop::End)
    }

    /// A value that `convert` accepts.
    #[inline(always)]
    pub fn value_as<T>(
        &mut self,
        what: &'static str,
        convert: impl FnOnce(Text<'a>) -> Option<T>,
    ) -> Parsed<T> {
        self.peek()?;
        let start = self.at;
        convert(self.value()?).ok_or_else(|| {
            self.at = start;
            Stop::Expected(what)
        })
    }

    /// A whole number, perhaps quoted; `null` is 0.
    #[inline(always)]
    pub fn integer(&mut self) -> Parsed<u64> {
        self.peek()?;
        let (rest, mut value, mut digits) = (&self.bytes[self.at..], 0, 0);
        while digits < 19
            && let Some(digit @ b'0'..=b'9') = rest.get(digits)
        {
            (value, digits) = (value * 10 + u64::from(digit - b'0'), digits + 1);
        }
        if digits > 0 && matches!(rest.get(digits), Some(0..=b' ' | b',' | b'}' | b']')) {
            self.at += digits;
            return Ok(value);
        }
        self.unusual_integer()
    }

    #[inline(never)]
    fn unusual_integer(&mut self) -> Parsed<u64> {
        self.value_as("a whole number that is not negative", |text| {
            if text.0 == b"null" { Some(0) } else { text.number() }
        })
    }

    /// Calls `member` with each key; it must pass the value.
    #[inline(always)]
    pub fn object(&mut self, mut member: impl FnMut(&mut Self, &'a [u8]) -> Parsed) -> Parsed {
        self.expect(b'{', "an object")?;
        let mut is_first = true;
        loop {
            let key = match self.compact_key(is_first) {
                Some(key) => key,
                None if self.more(b'}', is_first)? => self.key()?,
                None => return Ok(()),
            };
            is_first = false;
            member(self, key)?;
        }
    }

    /// Passes a short key and the punctuation around it in one step, if it has no white space or escapes near it.
    #[inline(always)]
    fn compact_key(&mut self, is_first: bool) -> Option<&'a [u8]> {
        let comma = usize::from(!is_first);
        let text: &[u8; 35] = self.bytes.get(self.at..)?.first_chunk()?;
        if text[comma] != b'"' || !is_first && text[0] != b',' {
            return None;
        }
        let rest = &text[comma + 1..];
        let lanes: [u8x16; 2] = bytemuck::cast(*rest.first_chunk::<32>()?);
        let [low, high] = lanes.map(|lane| {
            (lane.simd_eq(u8x16::splat(b'"')) | lane.simd_eq(u8x16::splat(b'\\'))).to_bitmask()
        });
        let length = (low | high << 16).trailing_zeros() as usize;
        if rest.get(length..length + 2)? != b"\":" {
            return None;
        }
        self.at += comma + length + 3;
        Some(&rest[..length])
    }

    pub fn array(&mut self, mut element: impl FnMut(&mut Self) -> Parsed) -> Parsed {
        self.expect(b'[', "an array")?;
        let mut is_first = true;
        while self.more(b']', std::mem::take(&mut is_first))? {
            element(self)?;
        }
        Ok(())
    }

    /// A small object's members, each as [`Self::value`] gives it.
    pub fn members(&mut self) -> Parsed<Members<'a>> {
        let mut members = Vec::new();
        self.object(|parser, key| parser.value().map(|value| members.push((key, value))))?;
        Ok(Members(members))
    }
}

#[derive(Default)]
pub(super) struct Members<'a>(pub Vec<(&'a [u8], Text<'a>)>);

impl<'a> Members<'a> {
    /// Those of a value that was passed over; none if it is not an object.
    pub fn of(value: Text<'a>) -> Self {
        Parser::new(value.0).members().unwrap_or_default()
    }

    pub fn get(&self, key: &str) -> Text<'a> {
        self.0
            .iter()
            .find(|(name, _)| *name == key.as_bytes())
            .map(|(_, value)| *value)
            .unwrap_or_default()
    }

    pub fn text(&self, key: &str) -> String {
        self.get(key).decode().into_owned()
    }

    /// A number, or an object that wraps one as its `handle`.
    pub fn number(&self, key: &str) -> Option<u64> {
        self.get(key).number().or_else(|| Self::of(self.get(key)).get("handle").number())
    }
}

/// The elements of a value that was passed over; none if it is not an array.
pub(super) fn elements(value: Text) -> Vec<Text> {
    let mut elements = Vec::new();
    _ = Parser::new(value.0).array(|parser| parser.value().map(|element| elements.push(element)));
    elements
}

#[inline(always)]
fn may_follow_string(byte: Option<&u8>) -> bool {
    matches!(byte, None | Some(b':' | b',' | b']' | b'}' | 0..=b' '))
}

#[inline(always)]
fn closing_quote(bytes: &[u8], mut at: usize) -> Option<usize> {
    const ONES: u64 = u64::MAX / 255;
    let equal = |word: u64, byte: u8| {
        let difference = word ^ (ONES * u64::from(byte));
        difference.wrapping_sub(ONES) & !difference & (ONES << 7)
    };
    // Most strings are short keys, for which a call to memchr costs more than the search.
    for _ in 0..3 {
        let Some(word) = bytes[at..].first_chunk().map(|word| u64::from_le_bytes(*word)) else {
            break;
        };
        let found = equal(word, b'"') | equal(word, b'\\');
        at += found.trailing_zeros() as usize / 8;
        match found {
            0 => {}
            _ if bytes[at] == b'"' => return Some(at),
            _ => break,
        }
    }
    loop {
        at += memchr::memchr2(b'"', b'\\', bytes.get(at..)?)?;
        if bytes[at] == b'"' {
            return Some(at);
        }
        at += 2;
    }
}

impl std::fmt::Display for Stop {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::End => write!(f, "the file ends too soon"),
            Self::Expected(what) => write!(f, "expected {what}"),
            Self::TooDeep => write!(f, "nested more than {MAX_DEPTH} deep, which is the limit"),
        }
    }
}
