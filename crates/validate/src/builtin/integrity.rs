//! What must hold in any database, whatever was run. These read base tables, since the views hide rows that dangle.
//!
//! The checks that hold for every format are made on the model, by whoever runs these rules.

use crate::Comparison::Equals;
use crate::{Query, TableRule};

/// Each column that refers to another table, and that table.
const KEYS: [(&str, &str); 15] = [
    ("pid", "info_process"),
    ("tid", "info_thread"),
    ("agent_id", "info_agent"),
    ("src_agent_id", "info_agent"),
    ("dst_agent_id", "info_agent"),
    ("queue_id", "info_queue"),
    ("stream_id", "info_stream"),
    ("kernel_id", "info_kernel_symbol"),
    ("code_object_id", "info_code_object"),
    ("pmc_id", "info_pmc"),
    ("track_id", "track"),
    ("event_id", "event"),
    ("name_id", "string"),
    ("category_id", "string"),
    ("region_name_id", "string"),
];

const REFERRING: [(&str, &str); 10] = [
    ("kernel_dispatch", "pid tid agent_id kernel_id queue_id stream_id region_name_id event_id"),
    ("region", "pid tid name_id event_id"),
    ("memory_copy", "pid tid name_id src_agent_id dst_agent_id event_id"),
    ("memory_allocate", "pid tid agent_id event_id"),
    ("sample", "track_id event_id"),
    ("pmc_event", "pmc_id event_id"),
    ("arg", "event_id"),
    ("event", "category_id"),
    ("info_kernel_symbol", "pid code_object_id"),
    ("info_thread", "pid"),
];

pub fn references() -> Vec<TableRule> {
    let resolves = |column: &str| {
        let (_, target) =
            KEYS.iter().find(|(key, _)| *key == column).expect("every referring column is a key");
        let query = format!(
            "SELECT COUNT(*) FROM {{table_name}} own LEFT JOIN rocpd_{target} other ON other.id = own.{column} AND other.guid = own.guid \
             WHERE own.{column} IS NOT NULL AND other.id IS NULL"
        );
        Query::new(format!("every {column} is a row of rocpd_{target}"), query, Equals, 0)
    };
    REFERRING
        .map(|(table, columns)| {
            TableRule::new(&format!("rocpd_{table}"), columns, 0, columns.split(' ').map(resolves))
        })
        .to_vec()
}

/// An end of 0 is that of an event which never ended, as when the program was killed.
pub fn times() -> Vec<TableRule> {
    let ordered = |(table, _): &(&str, &str)| {
        TableRule::new(
            &format!("rocpd_{table}"),
            "start end",
            0,
            [Query::none("rows that end before they start", "end < start AND end != 0")],
        )
    };
    REFERRING[..4].iter().map(ordered).collect()
}

pub fn launches() -> Vec<TableRule> {
    vec![TableRule::new("rocpd_kernel_dispatch", "start event_id", 0, [])]
}
