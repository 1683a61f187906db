//! Where the readers of both dialects put what they find.

use std::path::Path;

use gfxprof_base::InputError;
use gfxprof_model::Batch;

use super::reader::Step;
use crate::Result;
use crate::events::{Emit, Unread};

/// The key under which the first process of a rocprofv3 file is interned.
pub const FIRST_PROCESS: &str = "1";
const BATCH_EVENTS: usize = 4096;

pub struct Output<'a, 'e> {
    pub batch: Batch,
    pub unread: Unread,
    pub emit: &'a mut Emit<'e>,
}

impl Output<'_, '_> {
    pub fn flush(&mut self) -> Result<()> {
        if self.batch.is_empty() { Ok(()) } else { (self.emit)(std::mem::take(&mut self.batch)) }
    }

    pub fn pass_over(&mut self, kind: &str) {
        match self.unread.get_mut(kind) {
            Some(count) => *count += 1,
            None => _ = self.unread.insert(kind.into(), 1),
        }
    }

    pub fn is_full(&self) -> bool {
        self.batch.len() >= BATCH_EVENTS || self.batch.text.len() >= 1 << 20
    }

    pub fn flush_if_full(&mut self) -> Step {
        if self.is_full() { Ok(self.flush()?) } else { Ok(()) }
    }
}

pub fn not_a_trace(path: &Path, cut: bool) -> InputError {
    InputError::new(
        path,
        match cut {
            true => "the JSON is cut short before any event",
            false => {
                "this JSON is not a trace: it has neither the key rocprofiler-sdk-tool nor traceEvents"
            }
        },
    )
}
