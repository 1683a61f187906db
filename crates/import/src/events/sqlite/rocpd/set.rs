//! What the readers of one set of tables share.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::super::children::Children;
use super::super::pool::Pool;
use super::super::select::{Column, Finder, NULL};
use super::sources::CopySources;
use super::tables::Tables;

/// One set of tables, in which ids are unique.
pub struct Set<'a> {
    pub pool: &'a Pool<'a>,
    pub tables: &'a Tables,
    /// Not read if there is one process.
    pub pid: Column,
    pub arguments: Option<Children<'a, 5>>,
    pub values: Option<Children<'a, 4>>,
    pub samples: Option<Children<'a, 3>>,
    pub copy_sources: CopySources,
    pub lacks_events: AtomicBool,
}

impl Set<'_> {
    /// The row of the event table, or NULLs.
    #[inline]
    pub fn event<const N: usize>(&self, events: &mut Finder<N>, id: i64) -> [i64; N] {
        events.first(id).unwrap_or_else(|| {
            if id != NULL && !self.lacks_events.load(Relaxed) {
                self.lacks_events.store(true, Relaxed);
                self.pool.dangling("categories and correlation ids");
            }
            [NULL; N]
        })
    }
}
