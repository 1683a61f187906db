//! A table that describes itself, which `declaredTable` in the pages' `table.js` draws.

use std::borrow::Cow;

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::{Records, Value};

/// Serializes as `{columns: [{key, heading, kind}], rows: [[cell]]}`. A cell is a plain value,
/// or `{value, note, marks}` where there is more to say: a full name, a reason, a mark's meaning.
/// A column without a heading is not drawn.
pub struct PageTable<'a>(pub(super) Records<'a>);

#[derive(Serialize)]
#[serde(untagged)]
enum PageCell<'a> {
    Plain(Value<'a>),
    Annotated {
        value: Value<'a>,
        note: Cow<'a, str>,
        #[serde(skip_serializing_if = "String::is_empty")]
        marks: String,
    },
}

impl<'a> From<Value<'a>> for PageCell<'a> {
    fn from(value: Value<'a>) -> Self {
        let noted = |value, note| Self::Annotated { value, note, marks: String::new() };
        match value {
            Value::Name { short, full } if short != full => noted(short.into(), full.into()),
            Value::Absent(reason) => noted(Value::Inapplicable, reason),
            Value::Marked(number, marks) if !marks.is_empty() => {
                let meanings: Vec<&str> = marks.iter().map(|mark| mark.meaning.as_str()).collect();
                Self::Annotated {
                    value: number.into(),
                    note: meanings.join("; ").into(),
                    marks: marks.iter().map(|mark| mark.symbol).collect(),
                }
            }
            value => Self::Plain(value),
        }
    }
}

struct PageRows<'r, 'a>(&'r Records<'a>);

impl Serialize for PageRows<'_, '_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let cells = |row: Vec<_>| Vec::from_iter(row.into_iter().map(PageCell::from));
        serializer.collect_seq(self.0.rows().map(cells))
    }
}

impl Serialize for PageTable<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut table = serializer.serialize_map(Some(2))?;
        table.serialize_entry("columns", &self.0.fields)?;
        table.serialize_entry("rows", &PageRows(&self.0))?;
        table.end()
    }
}
