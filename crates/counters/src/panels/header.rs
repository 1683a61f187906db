//! What each column of a panel's table holds.

use std::sync::Arc;

use super::file::Texts;
use super::spelling::filled;

pub(super) const PEAK: &str = "Peak";
pub(super) const PERCENT_OF_PEAK: &str = "Pct of Peak";
/// The columns that an `expr` becomes.
pub(super) const QUARTILES: [&str; 5] = ["Min", "Q1", "Median", "Q3", "Max"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Value,
    /// A formula without an aggregate, shown as its quartiles.
    Distribution,
    Peak,
    PercentOfPeak,
    Unit,
    Description,
    /// A label such as `Coherency`, which joins the description.
    Text,
}

pub(super) struct Column<'a> {
    key: &'a str,
    pub heading: Arc<str>,
    pub role: Role,
}

pub(super) struct Header<'a> {
    pub columns: Vec<Column<'a>>,
}

impl<'a> Header<'a> {
    pub fn new(header: &'a Texts, rows: &[&Texts]) -> Self {
        let names = header.get_index_of("metric").unwrap_or(0);
        let others = header.iter().enumerate().filter(|(index, _)| *index != names);
        let columns = others.map(|(_, (key, heading))| {
            let role = role(key, rows);
            let heading = match role {
                Role::Peak => PEAK,
                Role::PercentOfPeak => PERCENT_OF_PEAK,
                _ => heading.as_deref().unwrap_or(key),
            };
            Column { key, heading: heading.into(), role }
        });
        Self { columns: columns.collect() }
    }

    pub fn has(&self, role: Role) -> bool {
        self.columns.iter().any(|column| column.role == role)
    }

    /// The value columns of the printed table.
    pub fn printed(&self) -> Vec<String> {
        let headings = self.columns.iter().flat_map(|column| match column.role {
            Role::Value | Role::Peak | Role::PercentOfPeak => vec![&*column.heading],
            Role::Distribution => QUARTILES.to_vec(),
            Role::Unit | Role::Description | Role::Text => Vec::new(),
        });
        headings.map(str::to_owned).collect()
    }

    /// Pairs each column with its cell: by key or, as rocprof-compute does, by position when the key is not the header's.
    pub fn cells<'r>(
        &self,
        row: &'r Texts,
    ) -> impl Iterator<Item = (&Column<'a>, Option<&'r str>)> {
        let is_stray = |key: &str| {
            key != "coll_level"
                && !self.columns.iter().any(|column| column.key.eq_ignore_ascii_case(key))
        };
        self.columns.iter().enumerate().map(move |(position, column)| {
            let by_key = row.iter().find(|(key, _)| key.eq_ignore_ascii_case(column.key));
            let cell = by_key.or(row.get_index(position).filter(|(key, _)| is_stray(key)));
            (column, filled(cell.and_then(|(_, text)| text.as_deref())))
        })
    }
}

fn role(key: &str, rows: &[&Texts]) -> Role {
    match key.to_ascii_lowercase().as_str() {
        "value" | "avg" | "mean" | "min" | "max" | "median" | "std dev" | "count" => Role::Value,
        "expr" => Role::Distribution,
        "peak" => Role::Peak,
        "pop" | "pct_of_peak" => Role::PercentOfPeak,
        "unit" | "units" => Role::Unit,
        "tips" | "description" => Role::Description,
        "alias" | "xfer" | "coherency" | "type" | "transaction" => Role::Text,
        _ => {
            let mut texts =
                rows.iter().filter_map(|row| filled(row.get(key)?.as_deref())).peekable();
            let is_words = |text: &str| !text.contains(['$', '_']) && text.parse::<f64>().is_err();
            if texts.peek().is_some() && texts.all(is_words) { Role::Text } else { Role::Value }
        }
    }
}
