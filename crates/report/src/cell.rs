//! One value of a table, and how people read it.

use gfxprof_base::{format_number, group_thousands};

#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    Text(String),
    /// A whole number that names something, and so prints without separators.
    Id(u64),
    Integer(i64),
    /// Always finite when made by [`Cell::number`].
    Number(f64, Vec<Mark>),
    /// A value that should be there, with the reason that it is not.
    Absent(String),
    /// The column does not apply to this row.
    Inapplicable,
}

/// A sign beside a number, explained below its table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mark {
    pub symbol: char,
    pub meaning: String,
}

impl Cell {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into())
    }

    pub fn count(count: usize) -> Self {
        Self::Integer(count as i64)
    }

    pub fn number(value: f64) -> Self {
        Self::marked(value, Vec::new())
    }

    pub fn marked(value: f64, marks: Vec<Mark>) -> Self {
        if value.is_finite() {
            Self::Number(value, marks)
        } else {
            Self::Absent("not a finite number".into())
        }
    }

    /// An integer if the value is whole, so that times keep the form in which they were recorded.
    pub fn exact(value: f64) -> Self {
        as_integer(value).map_or_else(|| Self::number(value), Self::Integer)
    }

    /// The value without its marks. Text is not escaped.
    pub fn display(&self, decimals: usize) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Id(id) => id.to_string(),
            Self::Integer(value) => group_thousands(value.to_string()),
            Self::Number(value, _) => format_number(*value, decimals),
            Self::Absent(_) => "N/A".into(),
            Self::Inapplicable => "-".into(),
        }
    }

    pub fn marks(&self) -> &[Mark] {
        match self {
            Self::Number(_, marks) => marks,
            _ => &[],
        }
    }

    pub(crate) fn symbols(&self) -> String {
        self.marks().iter().map(|mark| mark.symbol).collect()
    }
}

pub(crate) fn as_integer(value: f64) -> Option<i64> {
    (value.fract() == 0.0 && value.abs() < i64::MAX as f64).then_some(value as i64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn infinity_is_absent() {
        assert_eq!(Cell::number(f64::INFINITY).display(2), "N/A");
    }
}
