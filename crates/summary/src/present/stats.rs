//! Tables for scripts, under the file names and columns of `rocpd summary` and of `rocprofv3 --stats`.

use gfxprof_report::{Cell, Columns, Table};

use super::report::SummaryReport;
use super::tables::totals::{self, Category};
use crate::{Entry, Group};

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Rocpd,
    Rocprofv3,
}

/// Each column's key, and its heading in each [`Style`].
const LAYOUT: [(&str, [&str; 2]); 8] = [
    ("name", ["Name", "Name"]),
    ("calls", ["Calls", "Calls"]),
    ("total_ns", ["DURATION (nsec)", "TotalDurationNs"]),
    ("mean_ns", ["AVERAGE (nsec)", "AverageNs"]),
    ("percent", ["PERCENT (INC)", "Percentage"]),
    ("min_ns", ["MIN (nsec)", "MinNs"]),
    ("max_ns", ["MAX (nsec)", "MaxNs"]),
    ("stddev_ns", ["STD_DEV", "StdDev"]),
];

impl Style {
    fn columns(self) -> [&'static str; 8] {
        LAYOUT.map(|(_, headings)| headings[self as usize])
    }

    /// What the file's name ends in, and the group's name in the table of domains.
    fn names(self, group: Group) -> (String, String) {
        let stem = match (self, group) {
            (Self::Rocpd, _) => {
                return (format!("{}_summary", group.label()), group.label().to_uppercase());
            }
            (_, Group::Kernels) => return ("kernel_stats".into(), "KERNEL_DISPATCH".into()),
            (_, Group::Copies) => "memory_copy".into(),
            (_, Group::Allocations) => "memory_allocation".into(),
            (_, Group::Scratch) => "scratch_memory".into(),
            (_, Group::Regions(domain)) => format!("{}_api", domain.label()),
        };
        (format!("{stem}_stats"), stem.to_uppercase())
    }

    fn table<'a, R: 'a>(
        self,
        title: String,
        columns: Columns<'a, R>,
        rows: impl IntoIterator<Item = R>,
    ) -> Table {
        let layout = LAYOUT.map(|(key, headings)| (key, headings[self as usize]));
        let mut table = columns.csv_layout(layout).csv_table(title, rows);
        // rocprofv3 writes 0 where rocpd leaves a field empty.
        if self == Self::Rocprofv3 {
            let cells = table.rows.iter_mut().flatten();
            cells.filter(|cell| **cell == Cell::Inapplicable).for_each(|cell| *cell = Cell::Id(0));
        }
        table
    }
}

const RANK_COLUMNS: [&str; 3] = ["Rank", "Process_Id", "Hostname"];

impl SummaryReport<'_> {
    /// Each table, titled with what its file's name ends in.
    pub fn tables(&self, style: Style) -> Vec<Table> {
        let mut tables = self.tables_of(&self.summary.entries, style);
        if !self.options.by_rank {
            return tables;
        }
        let mut by_rank: Vec<Table> = Vec::new();
        for rank in &self.summary.ranks {
            for table in self.tables_of(&rank.entries, style) {
                let title = format!("{}_by_rank", table.title);
                let index =
                    by_rank.iter().position(|known| known.title == title).unwrap_or_else(|| {
                        by_rank.push(Table::new(
                            title,
                            RANK_COLUMNS.into_iter().chain(style.columns()),
                        ));
                        by_rank.len() - 1
                    });
                let identity =
                    [Cell::Id(rank.rank.into()), Cell::Id(rank.pid), Cell::text(&rank.host)];
                by_rank[index].rows.extend(
                    table.rows.into_iter().map(|row| identity.iter().cloned().chain(row).collect()),
                );
            }
        }
        tables.extend(by_rank);
        tables
    }

    fn tables_of(&self, entries: &[Entry], style: Style) -> Vec<Table> {
        let table = |(group, entries): (Group, &[Entry])| {
            let columns = totals::entries(self, Category::of(group));
            style.table(style.names(group).0, columns, totals::group_rows(entries))
        };
        let mut tables: Vec<Table> = self.groups(entries).map(table).collect();
        if self.options.domain_summary || style == Style::Rocprofv3 {
            let title = if style == Style::Rocpd { "domain_summary" } else { "domain_stats" };
            let columns = totals::domains(move |group| style.names(group).1);
            tables.push(style.table(title.into(), columns, totals::domain_rows(self, entries)));
        }
        tables
    }

    /// All the tables in one, with a column that says which a row is from.
    pub(super) fn one_table(&self) -> Table {
        let rank_columns = if self.options.by_rank { &RANK_COLUMNS[..] } else { &[] };
        let mut one = Table::new(
            "",
            ["Table"].iter().chain(rank_columns).chain(&Style::Rocpd.columns()).copied(),
        );
        for table in self.tables(Style::Rocpd) {
            let padding = vec![Cell::text(""); one.columns.len() - 1 - table.columns.len()];
            one.rows.extend(
                table
                    .rows
                    .into_iter()
                    .map(|row| [vec![Cell::text(&table.title)], padding.clone(), row].concat()),
            );
        }
        one
    }
}
