//! One event of a Chrome trace, in the PyTorch profiler's vocabulary.

use gfxprof_model::{Domain, RegionKind};

use crate::events::json::parser::{Parsed, Parser, Text};

/// The member of a file that lists its events.
pub(in crate::events::json) const KEY: &str = "traceEvents";
/// The keys with which writers begin an event.
pub(super) const FIRST_KEYS: &[&str] = &["ph", "name"];

#[derive(Clone, Copy, PartialEq)]
pub(in crate::events::json) enum Category {
    Kernel,
    Copy,
    Allocation,
    Region(RegionKind),
    /// Repeats what other events say, or describes the profiler.
    Ignored,
}

pub(in crate::events::json) const CATEGORIES: [(&str, Category); 13] = [
    ("cpu_op", Category::Region(RegionKind::Host)),
    ("python_function", Category::Region(RegionKind::Host)),
    ("kernel", Category::Kernel),
    ("cuda_runtime", Category::Region(RegionKind::Api)),
    ("cuda_driver", Category::Region(RegionKind::Api)),
    ("user_annotation", Category::Region(RegionKind::Marker)),
    ("gpu_user_annotation", Category::Ignored),
    ("gpu_memcpy", Category::Copy),
    ("gpu_memset", Category::Copy),
    ("Operator", Category::Region(RegionKind::Host)),
    ("Runtime", Category::Region(RegionKind::Api)),
    ("Memcpy", Category::Copy),
    ("Memset", Category::Copy),
];

#[derive(Default)]
pub(super) struct Event<'a> {
    pub phase: u8,
    pub category: Text<'a>,
    pub name: Text<'a>,
    pub pid: Text<'a>,
    pub tid: Text<'a>,
    /// In nanoseconds, and negative before the file's base time.
    pub time: Option<i128>,
    pub duration: Option<i128>,
    pub args: Text<'a>,
}

impl<'a> Event<'a> {
    #[inline]
    pub fn parse(parser: &mut Parser<'a>) -> Parsed<Self> {
        let mut event = Self::default();
        let time = |parser: &mut Parser| {
            parser.value_as("a time in microseconds", |text| match text.0 {
                b"null" | b"" => Some(None),
                digits => nanoseconds(digits).map(Some),
            })
        };
        parser.object(|parser, key| {
            match key {
                b"ph" => event.phase = parser.value()?.0.first().copied().unwrap_or(0),
                b"cat" => event.category = parser.value()?,
                b"name" => event.name = parser.value()?,
                b"pid" => event.pid = parser.value()?,
                b"tid" => event.tid = parser.value()?,
                b"ts" => event.time = time(parser)?,
                b"dur" => event.duration = time(parser)?,
                b"args" => event.args = parser.value()?,
                _ => parser.skip()?,
            }
            Ok(())
        })?;
        Ok(event)
    }

    /// `None` for one that the PyTorch profiler does not write.
    pub fn known_category(&self) -> Option<Category> {
        let known = CATEGORIES
            .iter()
            .find(|(name, _)| name.as_bytes().eq_ignore_ascii_case(self.category.0));
        known.map(|(_, category)| *category)
    }

    /// What it is, if it says something that no other event does and yet is not read.
    pub fn unread_kind(&self) -> Option<&'static str> {
        match (self.phase, self.category.0) {
            (b'C', _) => Some("counter events"),
            (_, b"cpu_instant_event") if self.name.0 == b"[memory]" => Some("[memory] events"),
            (_, b"cpu_instant_event") => Some("cpu_instant_event"),
            (_, b"cuda_sync") => Some("cuda_sync"),
            _ => None,
        }
    }

    /// What a slice or a mark is.
    pub fn kind(&self) -> Category {
        let kind = self.known_category().unwrap_or_else(|| match self.category.0 {
            b"memory_allocation" => Category::Allocation,
            b"Trace" | b"cuda_sync" | b"overhead" | b"cpu_instant_event" | b"" => Category::Ignored,
            _ => Category::Region(Domain::of(&self.category.decode()).region_kind()),
        });
        match self.phase {
            b'X' | b'B' => kind,
            b'i' | b'I' if kind == Category::Region(RegionKind::Marker) => kind,
            _ => Category::Ignored,
        }
    }
}

/// A grid or a block; all 0 if there is none.
pub(super) fn axes(list: Text) -> [u32; 3] {
    let (mut axes, mut next) = ([0; 3], 0);
    _ = Parser::new(list.0).array(|parser| {
        let size = parser.value()?.number().unwrap_or(0);
        if let Some(axis) = axes.get_mut(next) {
            (*axis, next) = (size.try_into().unwrap_or(u32::MAX), next + 1);
        }
        Ok(())
    });
    axes
}

/// A process, thread or stream, which older files write as `"stream 7"`. It is 0 if the text ends in no number.
pub(super) fn id(text: Text) -> u64 {
    let digits = text.0.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    text.0[text.0.len() - digits..]
        .iter()
        .fold(0, |id: u64, digit| id.wrapping_mul(10).wrapping_add((digit - b'0').into()))
}

/// Microseconds to the nearest nanosecond, digit by digit: a float cannot hold a time since 1970 exactly.
pub(in crate::events::json) fn nanoseconds(text: &[u8]) -> Option<i128> {
    let (sign, text) = text.strip_prefix(b"-").map_or((1, text), |rest| (-1, rest));
    let (mut digits, mut point, mut power) = (0u128, None, 3i32);
    let mut length = 0;
    for (at, &byte) in text.iter().enumerate() {
        match byte {
            b'0'..=b'9' if length < 36 => {
                (digits, length) = (digits * 10 + u128::from(byte - b'0'), length + 1)
            }
            b'0'..=b'9' if point.is_some() => {}
            b'.' if point.is_none() => point = Some(length),
            b'e' | b'E' => {
                power += i32::from(str::from_utf8(&text[at + 1..]).ok()?.parse::<i16>().ok()?);
                break;
            }
            _ => return None,
        }
    }
    power -= length - point.unwrap_or(length);
    let value = match 10u128.checked_pow(power.unsigned_abs()) {
        scale if power >= 0 => digits.checked_mul(scale?)?,
        scale => scale.map_or(0, |scale| (digits + scale / 2) / scale),
    };
    if length == 0 {
        return None;
    }
    u64::try_from(value).ok().map(|value| sign * i128::from(value))
}
