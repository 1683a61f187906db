//! What could not be read of a counter file.

use gfxprof_base::{InputError, Notice, NoticeCode};
use gfxprof_csv::{Cursor, Header, Skipped};

#[derive(Default)]
pub(super) struct Damage {
    pub cut: bool,
    pub rows: Skipped,
    /// Counter values that are no numbers.
    pub cells: Skipped,
}

impl Damage {
    /// Adds what a cursor met in its chunk.
    pub fn note(&mut self, cursor: &Cursor) {
        self.cut |= cursor.was_cut();
        self.rows.merge(cursor.skipped());
    }

    pub fn merge(&mut self, other: Self) {
        self.cut |= other.cut;
        self.rows.merge(other.rows);
        self.cells.merge(other.cells);
    }

    /// A file that has bad rows and no `good_rows` is an error.
    pub fn notices(&self, header: &Header, good_rows: bool) -> Result<Vec<Notice>, InputError> {
        let cut = self.cut.then(|| {
            let path = header.path.display();
            let message = format!("{path} ends in the middle of a row; what comes before is used");
            Notice::new(NoticeCode::FileCut, message)
        });
        let cells = self.cells.first(header).map(bad_cells_notice);
        Ok([cut, self.rows.notice(header, good_rows)?, cells].into_iter().flatten().collect())
    }
}

pub fn bad_cells_notice(first: InputError) -> Notice {
    Notice::new(NoticeCode::RecordSkipped, format!("{first}. Such values are left out"))
}
