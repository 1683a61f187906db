/// A filter that is malformed, or that asks for something that does not exist.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct SelectError {
    message: String,
}

impl SelectError {
    pub fn new(message: impl Into<String>) -> Self {
        Self { message: message.into() }
    }
}
