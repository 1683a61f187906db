//! What passes between a reader and whoever asks it for events.

use std::collections::BTreeMap;

use gfxprof_base::Progress;
use gfxprof_model::{Batch, Dictionary, Wants};

use crate::Result;

/// What a reader is given.
#[derive(Clone, Copy)]
pub struct Scan<'a> {
    /// Its index in the trace.
    pub unit: usize,
    pub dictionary: &'a Dictionary,
    pub wants: Wants,
    /// To advance by about the unit's size on disk.
    pub progress: &'a Progress,
    pub threads: usize,
}

/// Takes batches one at a time, in the same order on every run.
pub type Emit<'a> = dyn FnMut(Batch) -> Result<()> + Send + 'a;

/// How many records no scan gives, by their table or kind.
pub(crate) type Unread = BTreeMap<String, u64>;
