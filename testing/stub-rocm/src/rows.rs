//! The one file format of the stand-ins: a line has a kind and then `key=value` fields, with tabs between them.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::path::Path;

#[derive(Clone, Debug, Default)]
pub struct Row {
    pub kind: String,
    pub fields: BTreeMap<String, String>,
}

impl Row {
    pub fn new(kind: &str) -> Self {
        Self { kind: kind.into(), fields: BTreeMap::new() }
    }

    pub fn with(mut self, key: &str, value: impl Display) -> Self {
        self.fields.insert(key.into(), value.to_string().replace(['\t', '\n'], " "));
        self
    }

    /// Empty if there is no such field.
    pub fn text(&self, key: &str) -> &str {
        self.fields.get(key).map_or("", String::as_str)
    }

    pub fn value(&self, key: &str) -> Option<f64> {
        self.text(key).parse().ok()
    }

    /// A size, id or time; 0 if there is none.
    pub fn whole(&self, key: &str) -> u64 {
        let exact = self.text(key).split('.').next().and_then(|digits| digits.parse().ok());
        exact.unwrap_or_else(|| self.value(key).unwrap_or(0.0) as u64)
    }
}

impl Display for Row {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.kind)?;
        self.fields.iter().try_for_each(|(key, value)| write!(out, "\t{key}={value}"))?;
        writeln!(out)
    }
}

/// A missing file has no rows.
pub fn read(file: &Path) -> Vec<Row> {
    let row = |line: &str| {
        let mut words = line.split('\t');
        let kind = words.next().unwrap_or_default().into();
        let pairs = words.filter_map(|field| field.split_once('='));
        Row { kind, fields: pairs.map(|(key, value)| (key.into(), value.into())).collect() }
    };
    std::fs::read_to_string(file).unwrap_or_default().lines().map(row).collect()
}

pub fn write(file: &Path, rows: &[Row]) {
    std::fs::write(file, String::from_iter(rows.iter().map(Row::to_string))).unwrap();
}
