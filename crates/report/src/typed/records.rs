//! Typed rows that no longer depend on the type that they came from.

use serde::{Serialize, Serializer};

use super::{Kind, Value};

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Field {
    pub key: String,
    pub heading: String,
    pub kind: Kind,
}

type Rows<'a> = Box<dyn Iterator<Item = Vec<Value<'a>>> + 'a>;

/// A schema and a stream of rows. It serializes as an array of objects.
pub struct Records<'a> {
    pub fields: Vec<Field>,
    rows: Box<dyn Fn() -> Rows<'a> + 'a>,
}

/// One row's keys and values. It serializes as an object.
pub struct Record<'k, 'a>(pub(super) Vec<(&'k str, Value<'a>)>);

impl<'a> Records<'a> {
    pub(super) fn new(
        fields: Vec<Field>,
        rows: impl Iterator<Item = Vec<Value<'a>>> + Clone + 'a,
    ) -> Self {
        Self { fields, rows: Box::new(move || Box::new(rows.clone())) }
    }

    /// Each row has a value for each field.
    pub fn rows(&self) -> impl Iterator<Item = Vec<Value<'a>>> {
        (self.rows)()
    }
}

impl Serialize for Records<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.rows().map(|values| Object { fields: &self.fields, values }))
    }
}

impl Serialize for Record<'_, '_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

/// A row of [`Records`], which needs no list of keys of its own.
struct Object<'f, 'a> {
    fields: &'f [Field],
    values: Vec<Value<'a>>,
}

impl Serialize for Object<'_, '_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.fields.iter().map(|field| &field.key).zip(&self.values))
    }
}
