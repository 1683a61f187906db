//! What goes wrong with a database.

/// What went wrong, before the file's name is put to it.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    #[error("the database cannot be read: {0}")]
    Sqlite(#[from] rusqlite::Error),
    #[error("{0}")]
    Content(String),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// Not this file's, such as a failure of whatever takes the batches.
    #[error(transparent)]
    Elsewhere(#[from] crate::Error),
}
