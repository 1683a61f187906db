//! Which tables and views some SQL can reach.
//!
//! SQL reaches nothing whose name is not spelled in it, or in a view that it reaches. So its words are enough: one that
//! only happens to equal a name costs time, and changes no result.

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};

use super::schema::table_names;
use super::views::{View, views};

/// By these a database is known as rocpd.
const ALWAYS_READ: [&str; 3] = ["metadata", "string", "info_process"];
/// These list tables that they do not name,
const LISTINGS: [&str; 3] = ["sqlite_master", "sqlite_schema", "table_list"];
/// and these look inside them.
const SURVEYS: [&str; 6] = [
    "dbstat",
    "sqlite_sequence",
    "foreign_key_check",
    "integrity_check",
    "quick_check",
    "page_count",
];

/// The words of each standard view.
static VIEWS: LazyLock<HashMap<&str, HashSet<String>>> = LazyLock::new(|| {
    let described = |view: View| (view.name, words(&view.sql()).collect());
    views(&|_, _| true).into_iter().map(described).collect()
});

#[derive(Clone, Debug)]
pub struct Needs {
    words: HashSet<String>,
    /// Without `rocpd_` and the suffix.
    unread: Vec<&'static str>,
    lists_tables: bool,
}

fn words(sql: &str) -> impl Iterator<Item = String> {
    sql.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_')
        .map(str::to_ascii_lowercase)
}

impl Needs {
    pub fn of(sql: &str) -> Self {
        let (mut pending, mut reached) = (Vec::from_iter(words(sql)), HashSet::default());
        while let Some(word) = pending.pop() {
            let further = VIEWS.get(word.as_str());
            if reached.insert(word) {
                pending.extend(further.into_iter().flatten().cloned());
            }
        }
        let uses =
            |any: &[&str]| reached.iter().any(|word| any.iter().any(|it| word.ends_with(it)));
        let is_read = |table: &str| {
            let stem = format!("rocpd_{table}");
            ALWAYS_READ.contains(&table) || reached.iter().any(|word| word.starts_with(&stem))
        };
        let unread = table_names().filter(|table| !is_read(table) && !uses(&SURVEYS)).collect();
        Self { lists_tables: uses(&LISTINGS), words: reached, unread }
    }

    pub fn every_table() -> Self {
        Self { words: HashSet::default(), unread: Vec::new(), lists_tables: true }
    }

    pub fn and_every_table(self) -> Self {
        Self { unread: Vec::new(), ..self }
    }

    pub fn spares_a_table(&self) -> bool {
        !self.unread.is_empty()
    }

    /// `table` is as in `kernel_dispatch`.
    pub fn reads(&self, table: &str) -> bool {
        !self.unread.contains(&table)
    }

    /// Whether it must exist, even if empty. With many processes, creating tables takes longer than filling them.
    pub fn sees(&self, table: &str) -> bool {
        self.lists_tables || self.reads(table)
    }

    pub fn names(&self, view: &str) -> bool {
        words(view).all(|word| word.is_empty() || self.words.contains(&word))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tables_are_reached_by_name_or_through_views() {
        let read = |sql| {
            let needs = Needs::of(sql);
            Vec::from_iter(table_names().filter(|it| needs.reads(it) && !ALWAYS_READ.contains(it)))
        };
        assert_eq!(read("SELECT * FROM top_kernels"), ["info_kernel_symbol", "kernel_dispatch"]);
        assert_eq!(read("SELECT * FROM main.[Kernel_Summary]"), read("SELECT * FROM kernels"));
        assert_eq!(read("SELECT * FROM rocpd_arg_0a1b"), ["arg"]);
        assert!(!Needs::of("SELECT * FROM pragma_foreign_key_check").spares_a_table());
        let listing = Needs::of("SELECT * FROM sqlite_master");
        assert!(listing.sees("region") && !listing.reads("region"));
    }
}
