//! Runs a command in a folder and a process group of its own, so that a hang fails only its test.

use std::fs::{self, File};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::sleep;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::installation::is_simulated;

const PATIENCE: Duration = Duration::from_secs(900);

/// A real GPU's counters see the work of every process. A simulation gives each process a GPU of its own.
static GPU: Mutex<()> = Mutex::new(());

pub struct Running {
    child: Child,
    folder: TempDir,
    description: String,
    deadline: Instant,
    _gpu: Option<MutexGuard<'static, ()>>,
}

pub struct Run {
    pub folder: TempDir,
    /// As a shell gives it.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Running {
    pub fn start(command: &mut Command) -> Self {
        let gpu = (!is_simulated()).then(|| GPU.lock().unwrap_or_else(PoisonError::into_inner));
        let folder = tempfile::tempdir().unwrap();
        let file = |name| File::create(folder.path().join(name)).unwrap();
        command.stdin(Stdio::null()).stdout(file("stdout")).stderr(file("stderr"));
        command.current_dir(&folder).env("PWD", folder.path()).process_group(0);
        let description = format!("{command:?}");
        let child = command.spawn().unwrap_or_else(|error| panic!("{description}: {error}"));
        Self { child, folder, description, deadline: Instant::now() + PATIENCE, _gpu: gpu }
    }

    pub fn signal_group(&self, signal: &str) {
        let kill = format!("kill -{signal} -{}", self.child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    }

    pub fn await_file(&mut self, name: &str) {
        while !self.folder.path().join(name).exists() {
            assert!(!self.has_ended(), "no file {name}\n{}", self.read("stderr"));
        }
    }

    pub fn finish(mut self) -> Run {
        while !self.has_ended() {}
        let (stdout, stderr) = (self.read("stdout"), self.read("stderr"));
        let status = self.child.wait().unwrap();
        let code = status.code().unwrap_or_else(|| 128 + status.signal().unwrap());
        Run { code, folder: self.folder, stdout, stderr }
    }

    fn has_ended(&mut self) -> bool {
        sleep(Duration::from_millis(20));
        let has_ended = self.child.try_wait().unwrap().is_some();
        if !has_ended && Instant::now() > self.deadline {
            self.signal_group("KILL");
            panic!("{} hangs\n{}", self.description, self.read("stderr"));
        }
        has_ended
    }

    fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.folder.path().join(name)).unwrap()).into_owned()
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        Running::start(command).finish()
    }

    #[track_caller]
    pub fn ended_with(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}", self.stderr);
        self
    }

    /// gfxprof's notices, each on a line.
    pub fn notices(&self) -> Vec<&str> {
        self.stderr.lines().filter(|line| line.starts_with("notice")).collect()
    }

    /// The files whose names end so, at any depth.
    pub fn files(&self, ending: &str) -> Vec<PathBuf> {
        let mut files = files_under(self.folder.path());
        files.retain(|file| file.to_string_lossy().ends_with(ending));
        files.sort();
        files
    }
}

fn files_under(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files_under(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}
