//! From tracks to the dictionary's processes and threads.

use std::path::Path;

use gfxprof_model::{Process, ProcessId, Thread, ThreadId};

use super::tracks::{Track, Tracks};
use super::vocabulary::Named;
use crate::events::Scan;

/// The label of each process in a trace that `gfxprof convert` wrote. Its other labels are `key=value`.
pub const OWN_LABEL: &str = "gfxprof";

/// Whose a track is.
#[derive(Clone, Copy)]
pub struct Owner {
    pub process: ProcessId,
    /// A flow's id is its correlation id, exclusive-or this.
    pub process_uuid: u64,
    pub named: Named,
}

impl Owner {
    pub fn of(tracks: &Tracks, track: usize, path: &Path, scan: Scan) -> Self {
        let process = tracks.process_of(track);
        let process_uuid = process.map_or(0, |process| process.uuid);
        let describe = || Process {
            unit: scan.unit,
            source: path.to_owned(),
            ..process.map(described).unwrap_or_default()
        };
        Self {
            process: scan
                .dictionary
                .processes
                .intern((scan.unit, process_uuid.to_string()), describe),
            process_uuid,
            named: Named::of(&tracks[track].name),
        }
    }

    /// The thread of a track of regions. A track that is no thread's stands for one of its own.
    pub fn thread(&self, tracks: &Tracks, track: usize, scan: Scan) -> ThreadId {
        let (process, threads) = (self.process, &scan.dictionary.threads);
        let (key, tid, name) = match (tracks.thread_of(track), self.named.thread) {
            (Some(&Track { tid: Some(tid), ref name, .. }), _) => (tid, tid, name.clone()),
            (_, Some(tid)) => (tid, tid, String::new()),
            _ => (!(track as u64), 0, tracks[track].name.clone()),
        };
        threads.intern((process, key), || Thread { process, tid, name })
    }
}

fn described(track: &Track) -> Process {
    if !track.labels.iter().any(|label| label == OWN_LABEL) {
        let command = if track.command.is_empty() { &track.name } else { &track.command };
        return Process {
            pid: track.pid.unwrap_or(0),
            command: command.clone(),
            ..Process::default()
        };
    }
    let stated = |key: &str| {
        let value =
            track.labels.iter().find_map(|label| label.strip_prefix(key)?.strip_prefix('='));
        value.unwrap_or_default().to_owned()
    };
    Process {
        pid: stated("pid").parse().unwrap_or(0),
        rank: stated("rank").parse().ok(),
        host: stated("host"),
        command: stated("program"),
        job: stated("job"),
        invocation: stated("invocation"),
        may_omit_kernels: stated("filtered") == "true",
        ..Process::default()
    }
}
