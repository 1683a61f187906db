//! The log of runs, and the faults that tests place by it.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::time::Duration;
use std::{env, process, thread};

use anyhow::Result;

use crate::variable;

/// A test that fails before it kills a hanging run leaves nothing behind for long.
const LONGEST_HANG: Duration = Duration::from_secs(120);

pub fn read(log: &Path) -> Vec<Vec<String>> {
    let text = fs::read_to_string(log).unwrap_or_default();
    text.lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
}

/// Logs this run, and does not return if it is the one to die or hang.
pub fn enter() -> Result<()> {
    let Some(log) = env::var_os(variable::LOG) else { return Ok(()) };
    let arguments: Vec<_> =
        env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    let mut file = File::options().append(true).create(true).open(&log)?;
    file.lock()?;
    file.write_all((serde_json::to_string(&arguments)? + "\n").as_bytes())?;
    let number = read(log.as_ref()).len().to_string();
    drop(file);

    let is_due = |fault| env::var(fault).is_ok_and(|run| run == number);
    if is_due(variable::HANG_AT) {
        thread::sleep(LONGEST_HANG);
        process::exit(1);
    }
    if is_due(variable::DIE_AT) {
        process::abort();
    }
    Ok(())
}
