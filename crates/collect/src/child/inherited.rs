//! What our own parent gave us, and the program would have had: ignored and blocked signals, and closed streams.
#![allow(unsafe_code)]

use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::OnceLock;

use super::signals::{self, SignalSet};

#[derive(Clone, Copy)]
struct Inherited {
    ignored: SignalSet,
    blocked: SignalSet,
    is_closed: [bool; 3],
}

static INHERITED: OnceLock<Inherited> = OnceLock::new();

/// Before `main`, Rust's runtime ignores SIGPIPE and opens `/dev/null` on closed streams. This runs earlier still.
// SAFETY: the loader calls each pointer in this section once, and `remember` needs nothing of Rust's runtime.
#[unsafe(link_section = ".init_array")]
#[used]
static REMEMBER: extern "C" fn() = remember;

extern "C" fn remember() {
    _ = INHERITED.set(Inherited {
        ignored: SignalSet::ALL.iter().filter(|&signal| signals::is_ignored(signal)).collect(),
        blocked: signals::blocked(),
        // SAFETY: this command takes no pointer and changes nothing.
        is_closed: [0, 1, 2].map(|stream| unsafe { libc::fcntl(stream, libc::F_GETFD) } == -1),
    });
    // With SIGCHLD ignored, the kernel would throw away the exit status of every helper that we run.
    signals::set_ignored(libc::SIGCHLD, false);
}

fn inherited() -> Inherited {
    *INHERITED.get().expect("the loader ran `remember`")
}

pub(super) fn is_ignored(signal: i32) -> bool {
    inherited().ignored.contains(signal)
}

/// The hook also makes `Command` use `execvp`, which hands a script without `#!` to the shell.
pub(super) fn pass_to(command: &mut Command) {
    let Inherited { ignored, blocked, is_closed } = inherited();
    let restore = move || {
        for signal in SignalSet::ALL.iter() {
            signals::set_ignored(signal, ignored.contains(signal));
        }
        for stream in (0..3).filter(|&stream| is_closed[stream as usize]) {
            // SAFETY: nothing in the new process uses its streams before `exec`.
            unsafe { libc::close(stream) };
        }
        signals::set_blocked(blocked);
        Ok(())
    };
    // SAFETY: `restore` makes only async-signal-safe calls, and neither allocates nor locks.
    unsafe { command.pre_exec(restore) };
}
