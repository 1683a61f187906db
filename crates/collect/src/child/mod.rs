//! Runs a program with our own standard streams, and outlives the signals that are meant to stop it.
#![allow(unsafe_code)]

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitCode, ExitStatus};
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};
use std::thread;
use std::time::Duration;

const STOP_SIGNALS: [i32; 4] = [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT];
/// Schedulers send these to warn that time is short. They are for the program, and never end gfxprof once it has run one.
const WARNINGS: [i32; 4] = [libc::SIGUSR1, libc::SIGUSR2, libc::SIGXCPU, libc::SIGALRM];

/// `timeout` and schedulers signal both us and our group. So soon after, a second signal is the same request.
const ECHO: Duration = Duration::from_secs(1);

static CHILD: AtomicI32 = AtomicI32::new(0);
static RECEIVED: AtomicI32 = AtomicI32::new(0);

pub(crate) struct Exit {
    pub status: ExitStatus,
    /// Whether someone asked us to stop meanwhile.
    pub was_interrupted: bool,
}

/// Waits for the program, passing on requests to stop. One may run at a time.
pub(crate) fn run(command: &mut Command) -> io::Result<Exit> {
    run_reporting_pid(command, drop)
}

/// As [`run`], giving `started` the program's pid.
pub(crate) fn run_reporting_pid(
    command: &mut Command,
    started: impl FnOnce(u32),
) -> io::Result<Exit> {
    RECEIVED.store(0, SeqCst);
    let handlers = STOP_SIGNALS.map(Handler::install);
    std::mem::forget(WARNINGS.map(Handler::install));
    let mut child = command.spawn()?;
    CHILD.store(child.id() as i32, SeqCst);
    forward(RECEIVED.load(SeqCst));
    started(child.id());
    let status = child.wait();
    CHILD.store(0, SeqCst);
    let was_interrupted = RECEIVED.load(SeqCst) != 0;
    if was_interrupted {
        thread::spawn(move || {
            thread::sleep(ECHO);
            drop(handlers);
        });
    }
    Ok(Exit { status: status?, was_interrupted })
}

/// The program's exit code. If a signal ended the program, it ends this process too, so that a shell sees the same.
pub fn end_like(status: ExitStatus) -> ExitCode {
    let Some(signal) = status.signal() else { return (status.code().unwrap_or(1) as u8).into() };
    // SAFETY: none of these takes a pointer. The first keeps our core dump from replacing the program's.
    unsafe {
        libc::prctl(libc::PR_SET_DUMPABLE, 0 as libc::c_ulong);
        libc::signal(signal, libc::SIG_DFL);
        libc::raise(signal);
    }
    (128 + signal as u8).into()
}

fn forward(signal: i32) {
    let child = CHILD.load(SeqCst);
    if child > 0 && signal != 0 {
        // SAFETY: `kill` takes no pointers, and may be called from a signal handler.
        unsafe { libc::kill(child, signal) };
    }
}

extern "C" fn on_signal(signal: i32, info: *mut libc::siginfo_t, _: *mut libc::c_void) {
    // Some programs answer SIGQUIT with a report, and go on.
    if STOP_SIGNALS.contains(&signal) && signal != libc::SIGQUIT {
        RECEIVED.store(signal, SeqCst);
    }
    // SAFETY: under SA_SIGINFO the kernel passes a valid `siginfo_t`.
    let is_from_terminal = unsafe { (*info).si_code } == libc::SI_KERNEL;
    // The terminal signals the program too, and many programs take a second Ctrl-C as an order to die at once.
    if !is_from_terminal {
        forward(signal);
    }
}

/// Restores what the signal did before when dropped.
struct Handler(i32, libc::sigaction);

impl Handler {
    fn install(signal: i32) -> Self {
        // SAFETY: a `sigaction` of zeros is valid, both pointers are to locals, and `on_signal` is async-signal-safe.
        unsafe {
            let [mut before, mut action]: [libc::sigaction; 2] = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut before);
            // What `nohup` ignores stays ignored, for the program too.
            if before.sa_sigaction != libc::SIG_IGN {
                action.sa_sigaction = on_signal as *const () as usize;
                action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
                libc::sigaction(signal, &action, std::ptr::null_mut());
            }
            Self(signal, before)
        }
    }
}

impl Drop for Handler {
    fn drop(&mut self) {
        // SAFETY: the action is the one that `sigaction` gave us.
        unsafe { libc::sigaction(self.0, &self.1, std::ptr::null_mut()) };
    }
}
