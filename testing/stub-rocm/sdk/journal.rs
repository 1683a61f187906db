//! Stands in for the library that rocprofv3 loads into a process. As that does, it writes only when the process calls `exit`.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::{LazyLock, Mutex};
use std::{env, process};

use gfxprof_stub_rocm::rows::{self, Row};
use gfxprof_stub_rocm::{system, variable};

use crate::contexts::Audience;

static FOLDER: LazyLock<Option<PathBuf>> = LazyLock::new(|| {
    let folder = env::var_os(variable::JOURNALS)?;
    system::atexit(write);
    Some(folder.into())
});

static ROWS: Mutex<Vec<Row>> = Mutex::new(Vec::new());

/// Whether rocprofv3 was asked for this kind of record.
pub fn traces(kind: &str) -> bool {
    FOLDER.is_some()
        && env::var(variable::KINDS).is_ok_and(|kinds| kinds.split(' ').any(|own| own == kind))
}

/// The counters that rocprofv3 was asked for.
pub fn counters() -> Vec<String> {
    env::var(variable::COUNTERS).unwrap_or_default().split_whitespace().map(String::from).collect()
}

pub fn add(from: &Audience, time: Range<u64>, row: impl FnOnce() -> Row) {
    if FOLDER.is_some() {
        let row = row().with("thread", from.thread).with("correlation", from.correlation);
        ROWS.lock()
            .unwrap()
            .push(row.with("start", time.start).with("end", time.end).with("pid", process::id()));
    }
}

extern "C" fn write() {
    let (mut rows, pid) = (ROWS.lock().unwrap(), process::id());
    rows.retain(|row| row.whole("pid") == u64::from(pid));
    if let Some(folder) = FOLDER.as_ref().filter(|folder| folder.is_dir()) {
        rows::write(&folder.join(pid.to_string()), &rows);
    }
}
