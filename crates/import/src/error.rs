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
    /// Not a failure: whoever took the batches has seen enough. It goes no further than the scan that it ends.
    #[error("the scan was stopped")]
    Stopped,
    /// Writing an output or a temporary file.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl Error {
    pub(crate) fn unless_stopped(scanned: Result<()>) -> Result<()> {
        match scanned {
            Err(Self::Stopped) => Ok(()),
            other => other,
        }
    }
}
