//! Slices with their annotations, as the trace has them.

use std::borrow::Cow;
use std::ops::Range;

use gfxprof_model::Name;

use super::tracks::Tracks;
use crate::Result;

#[derive(Clone, Copy)]
pub struct Slice {
    /// Its place in [`Tracks`].
    pub track: usize,
    pub category: Name,
    pub name: Name,
    pub start: u64,
    /// `None` if it never ended.
    pub end: Option<u64>,
    /// The first flow that it takes part in.
    pub flow: Option<u64>,
    /// Counts the slices in the order in which the file begins them.
    pub number: u64,
}

#[derive(Clone)]
pub enum Value {
    Unsigned(u64),
    Signed(i64),
    Pointer(u64),
    Real(f64),
    /// In [`Annotations::text`].
    Text(Range<usize>),
    /// A list or a dictionary, whose members are not read.
    Nested,
}

#[derive(Clone)]
pub struct Annotation {
    pub key: Name,
    pub value: Value,
}

#[derive(Clone, Copy)]
pub struct Annotations<'a> {
    pub list: &'a [Annotation],
    pub text: &'a [u8],
}

impl<'a> Annotations<'a> {
    pub fn display(&self, value: &Value) -> Cow<'a, str> {
        match value {
            Value::Unsigned(number) => number.to_string().into(),
            Value::Signed(number) => number.to_string().into(),
            Value::Pointer(address) => format!("{address:#x}").into(),
            Value::Real(number) => number.to_string().into(),
            Value::Text(range) => String::from_utf8_lossy(&self.text[range.clone()]),
            Value::Nested => "".into(),
        }
    }
}

/// Takes what a trace holds. A slice comes when it ends.
pub trait Sink {
    /// Whether slices of this category need their annotations.
    fn wants_annotations(&mut self, _category: Name) -> bool {
        true
    }

    fn process(&mut self, _tracks: &Tracks, _track: usize) {}

    fn slice(&mut self, tracks: &Tracks, slice: &Slice, annotations: Annotations) -> Result<()>;

    fn reading(&mut self, tracks: &Tracks, track: usize, time: u64, value: f64) -> Result<()>;
}
