//! An index of a trace's events on disk, which answers at any level of detail.
//!
//! Events lie in rows, and each row is a tree whose nodes sum up the events below them. An answer reads only the nodes
//! that are wider than a pixel, so its cost follows the screen and not the trace. Times count from [`Timeline::origin`].

mod build;
mod details;
mod find;
mod rows;
mod spans;
#[cfg(test)]
mod tests;
mod tracks;
mod tree;

use foldhash::HashMap;
use gfxprof_model::Name;

pub use build::{Builder, Events};
pub use details::Facts;
pub use find::{Direction, Found, Links, Matches};
pub use spans::{Overview, Piece, View};
pub use tracks::{Track, TrackKind};

pub struct Timeline {
    /// The first timestamp, as recorded.
    pub origin: u64,
    pub duration: u64,
    /// In the order in which they are drawn.
    pub tracks: Vec<Track>,
    rows: Vec<Row>,
    forest: tree::Forest,
    details: details::Details,
    names: HashMap<Name, NameInfo>,
}

struct Row {
    /// Indexes `Timeline::tracks`.
    track: usize,
    /// `None` for a depth at which a stack has no frame.
    tree: Option<tree::Tree>,
}

/// The events of one name.
struct NameInfo {
    /// Short, for a kernel.
    label: String,
    /// Demangled, for a kernel.
    full: String,
    /// In lower case: every spelling by which it can be found.
    searched: String,
    events: u64,
}

impl Timeline {
    pub fn row_count(&self) -> usize {
        self.rows.len()
    }

    /// Events are numbered from 0.
    pub fn event_count(&self) -> u64 {
        self.forest.event_count()
    }

    pub fn track_of(&self, row: usize) -> &Track {
        &self.tracks[self.rows[row].track]
    }

    pub fn label(&self, name: u32) -> &str {
        self.names.get(&Name(name)).map_or("", |named| &named.label)
    }

    pub fn full_name(&self, name: u32) -> &str {
        self.names.get(&Name(name)).map_or("", |named| &named.full)
    }
}
