//! What each call that submitted work said about it, kept until HIP reports the work.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use gfxprof_record::{Awaited, Direction, Log, Origin, Writer};

use super::geometry::Geometry;
use super::graphs::Graph;
use crate::system::{lock, prefetch};

/// A launch is forgotten this many correlation ids later, unless kernels of it are still awaited.
const RECENT: usize = 1 << 14;

#[derive(Default)]
pub enum Work {
    #[default]
    Unknown,
    Kernel(Geometry),
    /// And how many of its kernels have been reported.
    Graph(Arc<Graph>, usize),
    /// And its bytes.
    Copy(Direction, u64),
    /// It was submitted during a pause.
    Paused,
}

#[derive(Default)]
#[repr(align(64))]
pub struct Launch {
    pub correlation: u64,
    pub origin: Origin,
    pub work: Work,
    /// Kernels that are sure to come.
    pub awaited: u32,
}

struct Launches {
    /// By correlation id, wrapped around.
    recent: Vec<Launch>,
    overdue: BTreeMap<u64, Launch>,
}

static LAUNCHES: Mutex<Launches> =
    Mutex::new(Launches { recent: Vec::new(), overdue: BTreeMap::new() });

#[inline(always)]
pub fn add(log: &Log, launch: Launch) {
    let launches = &mut *lock(&LAUNCHES);
    log.submitted(Awaited { kernels: launch.awaited, copies: 0 });
    let index = launch.correlation as usize % RECENT;
    if index >= launches.recent.len() {
        launches.recent.resize_with(index + 1, Launch::default);
    }
    let old = std::mem::replace(&mut launches.recent[index], launch);
    if old.awaited > 0 {
        launches.overdue.insert(old.correlation, old);
    }
    // The thread's next launch is its next call or, written with `<<<`, its third.
    launches.recent.iter().skip(index + 1).take(3).for_each(prefetch);
}

/// `record` may lower the count of awaited kernels, and write one record. It gets an empty launch for one that is not known.
///
/// The count falls only once the record is written, so that no exit or kill can lose a kernel unnoticed.
#[inline]
pub fn visit(writer: &mut Writer, correlation: u64, record: impl FnOnce(&mut Writer, &mut Launch)) {
    const LONGEST_RECORD: usize = 10;
    writer.make_room(LONGEST_RECORD);
    let launches = &mut *lock(&LAUNCHES);
    let recent = launches.recent.get_mut(correlation as usize % RECENT);
    let recent = recent.filter(|launch| launch.correlation == correlation);
    let (is_overdue, mut unknown) = (recent.is_none(), Launch::default());
    let launch = recent.or_else(|| launches.overdue.get_mut(&correlation)).unwrap_or(&mut unknown);
    let before = launch.awaited;
    record(writer, launch);
    writer.log().reported(Awaited { kernels: before - launch.awaited, copies: 0 });
    if is_overdue && launch.awaited == 0 {
        launches.overdue.remove(&correlation);
    }
}

/// A forked child awaits none of its parent's kernels. If another thread held the lock, HIP is of no use to it anyway.
pub extern "C" fn forget_all() {
    if let Ok(mut launches) = LAUNCHES.try_lock() {
        *launches = Launches { recent: Vec::new(), overdue: BTreeMap::new() };
    }
}
