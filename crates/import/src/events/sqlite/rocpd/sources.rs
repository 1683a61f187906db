//! Some versions of rocprofiler-systems record a copy's destination as its source too.

use std::sync::OnceLock;

use foldhash::HashMap;
use gfxprof_base::NoticeCode;

use super::super::pool::Pool;
use super::super::select::{Reader, quoted};
use super::tables::Tables;

/// Tells which GPU a copy to the host came from.
#[derive(Default)]
pub struct CopySources(OnceLock<HashMap<i64, Vec<(i64, i64)>>>);

impl CopySources {
    /// The row of the GPU that ran the kernels of the copy's stream, or else all those of its process. `pid` is `None` if
    /// the tables have one process.
    pub fn gpu(
        &self,
        pool: &Pool,
        reader: &Reader,
        tables: &Tables,
        pid: Option<i64>,
        stream: i64,
    ) -> Option<i64> {
        let used = self.0.get_or_init(|| {
            let message = "copies name their destination as their source too; those to the host are \
                           taken to be from the GPU that ran their stream's kernels";
            pool.notice(NoticeCode::ValueCorrected, message);
            // Without the columns to tell, the source stays unknown.
            streams_and_gpus(reader, tables, pid.is_some()).unwrap_or_default()
        });
        let used = used.get(&pid.unwrap_or(0))?;
        let only = |is_it: &dyn Fn(i64) -> bool| {
            let mut gpus = used.iter().filter(|&&(stream, _)| is_it(stream)).map(|&(_, gpu)| gpu);
            gpus.next().filter(|&first| gpus.all(|gpu| gpu == first))
        };
        only(&|own| own == stream).or_else(|| only(&|_| true))
    }
}

fn streams_and_gpus(
    reader: &Reader,
    tables: &Tables,
    by_process: bool,
) -> rusqlite::Result<HashMap<i64, Vec<(i64, i64)>>> {
    let sql = format!(
        "SELECT DISTINCT {}, coalesce({}, 0), agent_id FROM {} WHERE agent_id IS NOT NULL",
        if by_process { "pid" } else { "0" },
        if tables.kernel_dispatch.has("stream_id") { "stream_id" } else { "0" },
        quoted(&tables.kernel_dispatch.name),
    );
    let mut used = HashMap::<i64, Vec<_>>::default();
    for row in reader.prepare(&sql)?.query_map([], |row| <(i64, i64, i64)>::try_from(row))? {
        let (pid, stream, gpu) = row?;
        used.entry(pid).or_default().push((stream, gpu));
    }
    Ok(used)
}
