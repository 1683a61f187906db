//! What every other part needs, and what knows nothing of GPUs.

mod drafts;
mod error;
mod escape;
pub mod inputs;
mod notice;
mod numbers;
mod order;
mod orphans;
mod parallel;
mod progress;
mod sort;
mod spill;
mod stdout;
mod stream;
mod temporary;

pub use drafts::{Draft, Drafts, Naming, create_folder, write_file};
pub use error::InputError;
pub use escape::{printable, spreadsheet_text, unguarded};
pub use notice::{Notice, NoticeCode};
pub use numbers::{counted, format_compact, format_number, group_thousands};
pub use order::natural_key;
pub use parallel::{in_order, in_order_holding, map_in_order, threads};
pub use progress::Progress;
pub use sort::{Merge, Sorted, Sorter};
pub use spill::Spill;
pub use stdout::write_stdout;
pub use stream::{MAX_SMALL_FILE_BYTES, Stream, read_text, too_large};
pub use temporary::Temporary;
