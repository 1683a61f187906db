//! The declaration of one column.

use std::sync::Arc;

use serde::Serialize;

use super::Value;
use crate::{Cell, TimeUnit};

/// What a column's values are, which decides how people see them. Scripts get them as they are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Text,
    /// A kernel's name, usually a [`Value::Name`].
    Kernel,
    /// A whole number that names something, and so has no separators.
    Id,
    /// Rounded to a whole number.
    Count,
    Number,
    /// Nanoseconds. A document puts the column's unit after its heading.
    Duration,
    /// A document has them in MB, and a page in the unit that suits each.
    Bytes,
    /// Out of 100.
    Percent,
    /// A percent of a whole, which a page draws with a bar.
    Share,
    /// Bytes a nanosecond, which is GB/s.
    Rate,
    Flag,
}

/// A family of formats that show the same columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum View {
    /// Text, Markdown and HTML.
    Document,
    Csv,
    Json,
    /// The browser's tables.
    Page,
}

/// How a document chooses the unit of a column of durations.
#[derive(Clone, Debug)]
pub(super) enum UnitChoice {
    /// The one that suits the values in the columns with these keys.
    Suiting(Vec<String>),
    Fixed(TimeUnit),
}

/// A column of a table whose rows are `R`. Text may be borrowed for `'a`, so rows are usually references.
pub struct Column<'a, R> {
    pub(super) key: String,
    pub(super) kind: Kind,
    /// By [`View`]; `None` where the column is left out.
    headings: [Option<String>; 4],
    pub(super) unit: UnitChoice,
    pub(super) names_row: bool,
    pub(super) get: Arc<dyn Fn(&R) -> Value<'a> + Send + Sync + 'a>,
}

impl<R> Clone for Column<'_, R> {
    fn clone(&self) -> Self {
        Self {
            key: self.key.clone(),
            headings: self.headings.clone(),
            unit: self.unit.clone(),
            get: self.get.clone(),
            ..*self
        }
    }
}

impl<'a, R> Column<'a, R> {
    /// A column that every view has. `key` is its name in JSON.
    pub fn new<V: Into<Value<'a>>>(
        key: impl Into<String>,
        heading: impl Into<String>,
        kind: Kind,
        get: impl Fn(&R) -> V + Send + Sync + 'a,
    ) -> Self {
        let (key, heading) = (key.into(), heading.into());
        Self {
            unit: UnitChoice::Suiting(vec![key.clone()]),
            key,
            kind,
            headings: std::array::from_fn(|_| Some(heading.clone())),
            names_row: false,
            get: Arc::new(move |row| get(row).into()),
        }
    }

    /// Leaves the column out of all other views.
    pub fn only(mut self, views: &[View]) -> Self {
        for view in [View::Document, View::Csv, View::Json, View::Page] {
            if !views.contains(&view) {
                self.headings[view as usize] = None;
            }
        }
        self
    }

    pub fn except(mut self, view: View) -> Self {
        self.headings[view as usize] = None;
        self
    }

    /// Shows the column in this view, under a heading of its own.
    pub fn headed(mut self, view: View, heading: impl Into<String>) -> Self {
        self.headings[view as usize] = Some(heading.into());
        self
    }

    /// Sends the column to the page without drawing it, for what a click on a row needs.
    pub fn hidden_on_page(self) -> Self {
        self.headed(View::Page, "")
    }

    /// Takes the unit that suits these columns' durations, in place of the column's own.
    pub fn unit_of(self, keys: &[&str]) -> Self {
        Self { unit: UnitChoice::Suiting(keys.iter().map(|&key| key.into()).collect()), ..self }
    }

    pub fn in_unit(self, unit: TimeUnit) -> Self {
        Self { unit: UnitChoice::Fixed(unit), ..self }
    }

    /// Footnotes name a row by this column, and not by the first. See [`crate::Table::key`].
    pub fn naming_rows(self) -> Self {
        Self { names_row: true, ..self }
    }

    pub(super) fn heading(&self, view: View) -> Option<&str> {
        self.headings[view as usize].as_deref()
    }
}

impl Kind {
    /// A value as a document shows it.
    pub(super) fn cell(self, value: Value, unit: TimeUnit) -> Cell {
        let Some(number) = value.number() else {
            return match value {
                Value::Name { short, .. } => Cell::text(short),
                Value::Flag(flag) => Cell::text(if flag { "yes" } else { "no" }),
                value => value.into_cell(),
            };
        };
        match (self, value) {
            (Self::Duration, Value::Marked(_, marks)) if !marks.is_empty() => {
                Cell::marked(unit.convert(number), marks)
            }
            // A double would round the longest times.
            (Self::Duration, Value::Unsigned(time)) if unit == TimeUnit::default() => {
                i64::try_from(time).map_or(Cell::number(number), Cell::Integer)
            }
            (Self::Duration, _) => unit.cell(Some(number)),
            (Self::Bytes, _) => Cell::number(number / 1e6),
            (Self::Text, value) => Cell::Text(value.into_cell().display(0)),
            (Self::Id, value) => value.into_cell(),
            (_, Value::Unsigned(whole)) => Cell::Integer(whole.try_into().unwrap_or(i64::MAX)),
            (Self::Count, Value::Float(_)) => Cell::exact(number.round()),
            (_, value) => value.into_cell(),
        }
    }
}
