//! The text of `--specs-correction`.

use super::fact::{Fact, positive};

#[derive(Debug, thiserror::Error)]
pub enum MachineError {
    #[error(
        "--specs-correction: {0:?} is not of the form key:value, as in \"max_sclk:2100,num_xcd:8\""
    )]
    NotAPair(String),
    #[error("--specs-correction: {0:?} is not a machine fact; the keys are {keys}", keys = keys())]
    UnknownKey(String),
    #[error("--specs-correction: {key} needs {needs}, not {value:?}; the keys are {keys}", keys = keys())]
    BadValue { key: &'static str, needs: &'static str, value: String },
}

fn keys() -> String {
    Fact::ALL.iter().map(|fact| fact.name()).collect::<Vec<_>>().join(", ")
}

/// Splits `key:value,key:value` into facts and their values.
pub(super) fn parse(text: &str) -> Result<Vec<(Fact, &str)>, MachineError> {
    let pairs = text.split(',').map(str::trim).filter(|pair| !pair.is_empty());
    pairs
        .map(|pair| {
            let (key, value) =
                pair.split_once([':', '=']).ok_or_else(|| MachineError::NotAPair(pair.into()))?;
            let (key, value) = (key.trim(), value.trim());
            let fact = Fact::named(key).ok_or_else(|| MachineError::UnknownKey(key.into()))?;
            let needs = match positive(value) {
                None if fact.is_number() => "a number above 0",
                Some(number) if !fact.allows(number) => "a whole number up to 4096",
                _ if value.is_empty() => "a value",
                _ => return Ok((fact, value)),
            };
            Err(MachineError::BadValue { key: fact.name(), needs, value: value.into() })
        })
        .collect()
}
