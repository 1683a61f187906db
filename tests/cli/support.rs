use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

pub const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/synthetic-mi300x");

pub const EXAMPLE_TRACE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/synthetic-trace");

pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

/// Runs gfxprof in `folder`.
pub fn run_in(folder: &Path, arguments: &[impl AsRef<OsStr>]) -> Run {
    run_with(folder, &[], arguments)
}

pub fn run_with(folder: &Path, variables: &[(&str, &str)], arguments: &[impl AsRef<OsStr>]) -> Run {
    let mut command = Command::new(env!("CARGO_BIN_EXE_gfxprof"));
    command.envs(variables.iter().copied());
    let output = command.args(arguments).current_dir(folder).env("COLUMNS", "80").output().unwrap();
    Run {
        code: output.status.code().unwrap(),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

pub fn run(arguments: &[impl AsRef<OsStr>]) -> Run {
    run_in(Path::new(env!("CARGO_TARGET_TMPDIR")), arguments)
}

impl Run {
    /// Standard output, after checking that the command succeeded.
    pub fn text(self) -> String {
        assert_eq!(self.code, 0, "{}", self.stderr);
        self.stdout
    }

    pub fn json(self) -> Value {
        serde_json::from_str(&self.text()).unwrap()
    }

    /// Standard error, after checking the exit code.
    pub fn failure(self, code: i32) -> String {
        assert_eq!(self.code, code, "{}{}", self.stdout, self.stderr);
        self.stderr
    }
}

/// The names and contents of a folder's files, sorted.
pub fn contents(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let paths =
        folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_file());
    let mut files: Vec<_> = paths
        .map(|path| (path.file_name().unwrap().into(), std::fs::read(&path).unwrap()))
        .collect();
    files.sort();
    files
}
