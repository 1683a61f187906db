//! A look at the first and the last rows of one set of rocpd tables.

use rusqlite::Connection;

use super::select::quoted;
use crate::events::Preview;

/// A table or a column that a version lacks only leaves the preview emptier.
pub fn of_tables(connection: &Connection, suffix: &str) -> Preview {
    let table = |name: &str| quoted(&format!("rocpd_{name}{suffix}"));
    let mut preview = Preview { reaches_end: true, ..Preview::default() };
    for events in ["kernel_dispatch", "region", "memory_copy"].map(table) {
        let rows = |order| {
            format!(
                "SELECT * FROM (SELECT start, `end` FROM {events} ORDER BY rowid {order} LIMIT 256)"
            )
        };
        let sql = format!(
            "SELECT min(start), max(`end`) FROM ({} UNION ALL {}) WHERE start > 0",
            rows("ASC"),
            rows("DESC")
        );
        if let Ok((start, end)) = connection.query_row(&sql, [], |row| <(i64, i64)>::try_from(row))
        {
            preview.add(start as u64, end as u64);
        }
    }

    let [dispatches, kernels, agents, values, counters] =
        ["kernel_dispatch", "info_kernel_symbol", "info_agent", "pmc_event", "info_pmc"].map(table);
    let first_kernels = format!("SELECT kernel_id FROM {dispatches} LIMIT 1024");
    let names = format!(
        "SELECT coalesce(nullif(display_name, ''), kernel_name) FROM {kernels} WHERE id IN ({first_kernels})"
    );
    texts(connection, &names).iter().for_each(|name| preview.add_kernel(name));

    // Sensors' readings share the table of values, and belong to no dispatch.
    let first_values = format!("SELECT event_id, pmc_id FROM {values} LIMIT 8192");
    let counted = format!(
        "FROM {dispatches} AS dispatch WHERE event_id IN (SELECT event_id FROM ({first_values})) LIMIT 1"
    );
    let has_values = connection.query_row(&first_values, [], |_| Ok(())).is_ok();
    let gpu = format!(
        "SELECT event_id, (SELECT logical_index FROM {agents} WHERE id = dispatch.agent_id) {counted}"
    );
    if has_values
        && let Ok((event, gpu)) =
            connection.query_row(&gpu, [], |row| <(i64, Option<i64>)>::try_from(row))
    {
        let names = format!(
            "SELECT name FROM {counters} WHERE id IN (SELECT pmc_id FROM ({first_values}) WHERE event_id = {event})"
        );
        (preview.gpu, preview.counters) =
            (gpu.map(|gpu| gpu as u64), texts(connection, &names).into_iter().collect());
    }
    preview
}

pub fn texts(connection: &Connection, sql: &str) -> Vec<String> {
    let all = |mut query: rusqlite::Statement| query.query_map([], |row| row.get(0))?.collect();
    connection.prepare(sql).and_then(all).unwrap_or_default()
}
