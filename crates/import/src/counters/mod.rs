//! Counter files to recordings: the launches of each pass, and where to find their counter values.
//!
//! A plain wide file is usually only indexed here. Its values are parsed later, and only for the selected rows and columns.
//! Every other file is read once, and the wanted values are packed into a spill.

mod csv;
mod damage;
mod database;
pub(crate) mod files;
mod first;
mod grouping;
mod iterations;
mod launch;
mod long;
mod matching;
mod names;
mod pass;
mod processes;
mod reader;
mod recording;
mod scattered;
mod shape;
mod timing;
mod vitals;
mod wide;

pub use damage::bad_cells_notice;
pub use database::{Databases, Fields};
pub use files::{CounterFile, Files};
pub use first::FirstLaunch;
pub use launch::Launch;
pub use matching::{Matched, match_launches, median};
pub use names::{Names, Wanted};
pub use pass::{Assembly, Pass, Places, Unmatched};
pub use reader::{Access, Reader};
pub use recording::{Packed, Recording, Rows, Table, unpack};
pub use shape::Shape;
pub use vitals::Vitals;
