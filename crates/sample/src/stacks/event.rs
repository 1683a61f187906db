//! What the kernel, or the timers in its place, report of a program.

use std::path::PathBuf;

pub struct Event {
    pub time: u64,
    pub pid: u32,
    pub tid: u32,
    pub kind: Kind,
}

pub enum Kind {
    /// And how many periods it stands for.
    Sample(Snapshot, u32),
    /// Code was mapped, from `offset` in the file.
    Map {
        start: u64,
        bytes: u64,
        offset: u64,
        path: PathBuf,
    },
    Name {
        name: String,
        is_exec: bool,
    },
    /// A process or a thread began.
    Fork {
        parent_pid: u32,
        parent_tid: u32,
    },
    Exit,
    Lost(u64),
    Throttled,
}

pub struct Snapshot {
    pub bp: u64,
    pub sp: u64,
    pub ip: u64,
    /// From `sp` upward.
    pub stack: Vec<u8>,
}
