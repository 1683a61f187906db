use gfxprof_base::InputError;
use gfxprof_metrics::{ChoiceError, MachineError};
use gfxprof_model::SelectError;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Input(#[from] InputError),
    #[error(transparent)]
    Machine(#[from] MachineError),
    #[error(transparent)]
    Choice(#[from] ChoiceError),
    #[error(transparent)]
    Select(#[from] SelectError),
    /// Says which of several inputs an error is about.
    #[error("{}: {cause}", .path.display())]
    OfInput { path: std::path::PathBuf, cause: Box<Error> },
    /// No rank of a job could be used.
    #[error("{0}")]
    Ranks(String),
    #[error(transparent)]
    Scratch(#[from] std::io::Error),
}

pub type Result<T, E = Error> = std::result::Result<T, E>;

impl From<gfxprof_import::Error> for Error {
    fn from(error: gfxprof_import::Error) -> Self {
        match error {
            gfxprof_import::Error::Input(error) => error.into(),
            gfxprof_import::Error::Select(error) => error.into(),
            gfxprof_import::Error::Io(error) => error.into(),
            error => std::io::Error::other(error).into(),
        }
    }
}
