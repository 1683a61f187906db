use gfxprof_base::InputError;
use gfxprof_model::SelectError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Input(#[from] InputError),
    #[error(transparent)]
    Select(#[from] SelectError),
    /// With the first rank's error.
    #[error("no rank can be read: {0}")]
    NoRanks(String),
    /// Writing an output or a temporary file.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;
