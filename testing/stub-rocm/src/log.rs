//! Tells the tests what the stand-ins did.

use std::env;
use std::fs::File;
use std::io::Write;

use crate::rows::{self, Row};
use crate::variable;

/// Returns how many rows of this kind the log now has.
pub fn add(kind: &str, text: &str) -> usize {
    let Some(log) = env::var_os(variable::LOG) else { return 0 };
    let mut file = File::options().append(true).create(true).open(&log).unwrap();
    file.lock().unwrap();
    file.write_all(Row::new(kind).with("text", text).to_string().as_bytes()).unwrap();
    rows::read(log.as_ref()).iter().filter(|row| row.kind == kind).count()
}
