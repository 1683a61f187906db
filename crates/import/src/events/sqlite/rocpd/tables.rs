//! Recognises rocpd's tables by their names and columns.

use foldhash::HashSet;
use rusqlite::Connection;

use super::super::Fault;
use super::super::select::Table;

/// Any of these makes a set, so that what an interrupted profiler left can be read.
const TELLING: [&str; 4] =
    ["rocpd_info_process", "rocpd_kernel_dispatch", "rocpd_region", "rocpd_memory_copy"];

/// The suffixes of the sets of rocpd tables among `tables`.
pub fn suffixes(connection: &Connection, tables: &[String]) -> Result<Vec<String>, Fault> {
    let names: HashSet<&str> = tables.iter().map(String::as_str).collect();
    let (mut suffixes, mut seen) = (Vec::new(), HashSet::default());
    for table in tables {
        let Some(suffix) = TELLING.iter().find_map(|stem| table.strip_prefix(stem)) else {
            continue;
        };
        let has = |stem: &str| names.contains(format!("{stem}{suffix}").as_str());
        // Someone's own `rocpd_region_totals` has no strings beside it.
        if !(has("rocpd_string") || has("rocpd_info_process") || suffix.is_empty())
            || !seen.insert(suffix)
        {
            continue;
        }
        let region = Table::open(connection, format!("rocpd_region{suffix}"))?;
        if region.has("start_id") || (has("rocpd_timestamp") && !region.has("start")) {
            return Err(Fault::Content(
                "has rocpd schema 4, which keeps times in a table of their own; schemas 3 to 3.0.5 can be read".into(),
            ));
        }
        suffixes.push(suffix.to_owned());
    }
    Ok(suffixes)
}

macro_rules! tables {
    ($($name:ident: $required:expr,)*) => {
        /// Those that are read, without `rocpd_` and the suffix.
        pub const TABLES: &[&str] = &[$(stringify!($name)),*];

        pub struct Tables {
            /// Tells this set from the others in its file.
            pub label: String,
            $(pub $name: Table,)*
        }

        impl Tables {
            pub fn all(&self) -> impl Iterator<Item = &Table> {
                [$(&self.$name),*].into_iter()
            }

            pub fn open(connection: &Connection, suffix: &str) -> Result<Self, Fault> {
                let open = |name: &str, required: &[&str]| {
                    let table = Table::open(connection, format!("rocpd_{name}{suffix}"))?;
                    table.require(required).map(|()| table)
                };
                Ok(Self { label: suffix.to_owned(), $($name: open(stringify!($name), &$required)?,)* })
            }
        }
    };
}

// With the columns that no event can do without. Others read as NULL where a version lacks them.
tables! {
    string: ["id", "string"],
    info_node: ["id"],
    info_process: ["id"],
    info_thread: ["id"],
    info_agent: ["id"],
    info_queue: ["id"],
    info_stream: ["id"],
    info_pmc: ["id", "name"],
    info_kernel_symbol: ["id"],
    track: ["id"],
    event: ["id"],
    arg: ["event_id"],
    pmc_event: ["event_id", "pmc_id", "value"],
    region: ["start", "end", "name_id"],
    sample: ["timestamp"],
    kernel_dispatch: ["start", "end", "kernel_id"],
    memory_copy: ["start", "end"],
    memory_allocate: ["start", "end"],
    graph_launch: [],
}
