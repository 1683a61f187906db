//! Spreads the events of one track over rows, so that none covers another.

use std::io;

use crate::TrackKind;
use crate::tree::{Event, Forest, Tree, TreeBuilder};

/// What nests or overlaps more deeply shares the last row.
pub const MAX_ROWS: usize = 256;

pub struct RowLayout {
    kind: TrackKind,
    first: usize,
    rows: Vec<TreeBuilder>,
    /// The latest end in each row. On a thread, only down to the deepest event that is still open.
    ends: Vec<u64>,
}

impl RowLayout {
    pub fn new(kind: TrackKind, first: usize) -> Self {
        Self { kind, first, rows: Vec::new(), ends: Vec::new() }
    }

    /// Events must come in order. Returns whether it is one of its own, and not the rest of an earlier frame.
    #[inline]
    pub fn push(&mut self, event: Event, forest: &mut Forest) -> io::Result<bool> {
        let row = self.row_for(&event).min(MAX_ROWS - 1);
        if row >= self.ends.len() {
            self.ends.resize(row + 1, 0);
            self.rows.resize_with(self.rows.len().max(row + 1), TreeBuilder::default);
        }
        self.ends[row] = self.ends[row].max(event.end);
        let caller = if self.kind == TrackKind::Stack { row.checked_sub(1) } else { None };
        let caller_start = caller.and_then(|row| Some(self.rows[row].last()?.start));
        match (self.kind, self.rows[row].last()) {
            // A reading holds until the next one.
            (TrackKind::Counter, Some(last)) => last.end = event.start,
            // Samples that touch and share their callers show one call.
            (TrackKind::Stack, Some(last))
                if last.name == event.name
                    && last.end >= event.start
                    && caller_start.is_none_or(|start| start <= last.start) =>
            {
                last.end = last.end.max(event.end);
                return Ok(false);
            }
            _ => {}
        }
        self.rows[row].push(Event { place: (self.first + row) as u32, ..event }, forest)?;
        Ok(true)
    }

    #[inline]
    fn row_for(&mut self, event: &Event) -> usize {
        match self.kind {
            TrackKind::Counter => 0,
            TrackKind::Stack => event.number as usize,
            TrackKind::Thread => {
                while self.ends.pop_if(|end| *end <= event.start).is_some() {}
                self.ends.len()
            }
            _ => self.ends.iter().position(|&end| end <= event.start).unwrap_or(self.ends.len()),
        }
    }

    pub fn finish(self, forest: &mut Forest) -> io::Result<Vec<Option<Tree>>> {
        self.rows.into_iter().map(|row| row.finish(forest)).collect()
    }
}
