//! A row's value in one column, before any format has rounded or shortened it.

use std::borrow::Cow;

use serde::{Serialize, Serializer};

use crate::{Cell, JsonNumber, Mark};

#[derive(Clone, Debug, PartialEq)]
pub enum Value<'a> {
    Text(Cow<'a, str>),
    /// People get the short name and scripts the full one.
    Name {
        short: &'a str,
        full: &'a str,
    },
    Unsigned(u64),
    Signed(i64),
    Float(f64),
    /// A metric's value with its marks. JSON has it as an integer when it is whole.
    Marked(f64, Vec<Mark>),
    /// People read it as `yes` or `no`.
    Flag(bool),
    /// A list or an object, for JSON.
    Nested(serde_json::Value),
    /// A value that should be there, with the reason that it is not.
    Absent(Cow<'a, str>),
    /// The column does not apply to this row. `None` converts to this.
    Inapplicable,
}

impl<'a> Value<'a> {
    /// The value, or the reason that there is none.
    pub fn or_absent(value: Option<impl Into<Self>>, reason: &'a str) -> Self {
        value.map_or(Self::Absent(reason.into()), Into::into)
    }

    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Unsigned(number) => Some(number as f64),
            Self::Signed(number) => Some(number as f64),
            Self::Float(number) | Self::Marked(number, _) => Some(number),
            _ => None,
        }
    }

    /// The value in full, as CSV has it.
    pub fn into_cell(self) -> Cell {
        match self {
            Self::Text(text) => Cell::text(text),
            Self::Name { full, .. } => Cell::text(full),
            Self::Unsigned(number) => Cell::Id(number),
            Self::Signed(number) => Cell::Integer(number),
            Self::Float(number) => Cell::number(number),
            Self::Marked(number, marks) => Cell::marked(number, marks),
            Self::Flag(flag) => Cell::Text(flag.to_string()),
            Self::Nested(json) => Cell::Text(json.to_string()),
            Self::Absent(reason) => Cell::Absent(reason.into()),
            Self::Inapplicable => Cell::Inapplicable,
        }
    }
}

impl Serialize for Value<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Text(text) => serializer.serialize_str(text),
            Self::Name { full, .. } => serializer.serialize_str(full),
            Self::Unsigned(number) => serializer.serialize_u64(*number),
            Self::Signed(number) => serializer.serialize_i64(*number),
            Self::Float(number) => serializer.serialize_f64(*number),
            Self::Marked(number, _) => JsonNumber(*number).serialize(serializer),
            Self::Flag(flag) => serializer.serialize_bool(*flag),
            Self::Nested(json) => json.serialize(serializer),
            Self::Absent(_) | Self::Inapplicable => serializer.serialize_none(),
        }
    }
}

macro_rules! convert {
    ($($source:ty: $from:expr,)*) => {$(
        impl<'a> From<$source> for Value<'a> {
            fn from(value: $source) -> Self {
                $from(value)
            }
        }
    )*};
}

convert! {
    &'a str: |text| Self::Text(Cow::Borrowed(text)),
    &'a String: |text| Self::Text(Cow::from(text)),
    String: |text| Self::Text(Cow::Owned(text)),
    u32: |number| Self::Unsigned(u64::from(number)),
    u64: Self::Unsigned,
    usize: |number| Self::Unsigned(number as u64),
    i64: Self::Signed,
    f64: Self::Float,
    JsonNumber: |JsonNumber(number)| Self::Marked(number, Vec::new()),
    bool: Self::Flag,
    serde_json::Value: Self::Nested,
}

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Inapplicable, Into::into)
    }
}

impl From<Cell> for Value<'_> {
    fn from(cell: Cell) -> Self {
        match cell {
            Cell::Text(text) => text.into(),
            Cell::Id(id) => Self::Unsigned(id),
            Cell::Integer(number) => Self::Signed(number),
            Cell::Number(number, marks) => Self::Marked(number, marks),
            Cell::Absent(reason) => Self::Absent(reason.into()),
            Cell::Inapplicable => Self::Inapplicable,
        }
    }
}
