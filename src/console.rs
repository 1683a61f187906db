//! Standard error: notices, errors and progress.

use std::collections::BTreeSet;
use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use gfxprof_base::{Notice, Progress, printable};
use indicatif::{ProgressBar, ProgressStyle};

/// Quick work shows no bar at all.
const FIRST_DRAW: Duration = Duration::from_millis(500);
const REDRAW: Duration = Duration::from_millis(100);

/// Unlike `eprintln!`, this survives a closed pipe.
pub fn say(message: &str) {
    for line in message.lines() {
        let _ = writeln!(io::stderr(), "{}", printable(line));
    }
}

pub fn wrote(files: &[PathBuf]) {
    for file in files {
        say(&format!("wrote {}", file.display()));
    }
}

pub fn error(error: &anyhow::Error) {
    say(&format!("error: {error:#}"));
}

/// Each is said once, however many reports hold it.
pub fn notices(notices: &[Notice]) {
    static SAID: Mutex<BTreeSet<String>> = Mutex::new(BTreeSet::new());
    for notice in notices {
        if SAID.lock().unwrap().insert(notice.message.clone()) {
            say(&format!("notice: {}", notice.message));
        }
    }
}

/// Runs `work`, with a progress bar if it takes long and standard error is a terminal.
pub fn with_progress<T>(work: impl FnOnce(&Progress) -> T) -> T {
    let progress = &Progress::default();
    if !io::stderr().is_terminal() {
        return work(progress);
    }
    thread::scope(|scope| {
        let (_working, finished) = mpsc::channel::<()>();
        scope.spawn(move || {
            let still_working =
                |wait| finished.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
            if !still_working(FIRST_DRAW) {
                return;
            }
            let style = ProgressStyle::with_template("{msg} [{bar:30}] {percent}%")
                .expect("the template is valid");
            let bar = ProgressBar::no_length().with_style(style.progress_chars("=> "));
            while still_working(REDRAW) {
                let (stage, done, total) = progress.state();
                bar.set_length(total.max(1));
                bar.set_position(done);
                bar.set_message(stage);
            }
            bar.finish_and_clear();
        });
        work(progress)
    })
}
