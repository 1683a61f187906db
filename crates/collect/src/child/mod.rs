//! Runs a program as a shell would have, and outlives the signals that are meant for it.
//!
//! The program stays in our process group and on our terminal, so whatever is sent to those reaches it unaided.
//! Only what is sent to us alone is passed on.

mod executable;
mod inherited;
mod mailbox;
mod relay;
mod signals;
mod witness;

use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, ExitCode, ExitStatus};
use std::time::{Duration, Instant};
use std::{io, thread};

pub(crate) use executable::with_shell;
pub use executable::{Executable, exit_code_for};
use libc::{
    SIGALRM, SIGCHLD, SIGCONT, SIGHUP, SIGINT, SIGTERM, SIGTSTP, SIGUSR1, SIGUSR2, SIGXCPU,
};
use mailbox::{Mailbox, Received};
use relay::Relay;
use signals::{Disposition, Mask, SignalSet};
use witness::Witness;

/// SIGQUIT is not among these, as some programs answer it with a report and go on.
const INTERRUPTS: [i32; 3] = [SIGINT, SIGTERM, SIGHUP];
/// Schedulers send these to warn that time is short. They are for the program, and never end gfxprof once it has run one.
const WARNINGS: [i32; 4] = [SIGUSR1, SIGUSR2, SIGXCPU, SIGALRM];

/// `timeout` and schedulers signal both us and our group. So soon after, a second signal is the same request.
const ECHO: Duration = Duration::from_secs(1);
/// How often an idle wait asks the witness, so that a signal to it alone does not vouch for a much later one.
const IDLE: Duration = Duration::from_millis(500);

pub(crate) struct Exit {
    pub status: ExitStatus,
    /// Whether someone asked us to stop meanwhile.
    pub was_interrupted: bool,
}

/// Waits for the program, passing on the signals that miss it. One may run at a time, and a command only once.
pub(crate) fn run(command: &mut Command) -> io::Result<Exit> {
    run_reporting_pid(command, drop)
}

/// As [`run`], giving `started` the program's pid.
pub(crate) fn run_reporting_pid(
    command: &mut Command,
    started: impl FnOnce(u32),
) -> io::Result<Exit> {
    let mailbox = Mailbox::emptied()?;
    let caught = SignalSet::from_iter(passed_on().chain([SIGCHLD]));
    let mut handlers = Vec::from_iter(caught.iter().map(|signal| mailbox.catch(signal)));
    // The program may wait for a signal that both of us were started to block.
    let _mask = Mask::unblock(caught);
    let witness = Witness::start();

    inherited::pass_to(command);
    let too_early = mailbox.take();
    let child = {
        // The new process must not run our handlers before it has put back its own.
        let _mask = Mask::block(SignalSet::ALL);
        command.spawn().map_err(executable::not_started)?
    };
    started(child.id());

    let mut job = Job {
        child,
        witness,
        relay: Relay::default(),
        is_suspending: false,
        was_interrupted: false,
    };
    for received in too_early.iter().filter(|received| received.signal != SIGCHLD) {
        job.note(received.signal);
        signals::send(job.child.id(), received.signal);
    }
    let exit = job.wait(mailbox)?;

    let is_lasting = |handler: &mut Disposition| {
        WARNINGS.contains(&handler.signal()) && !inherited::is_ignored(handler.signal())
    };
    handlers.extract_if(.., is_lasting).for_each(std::mem::forget);
    if exit.was_interrupted {
        handlers.retain(|handler| INTERRUPTS.contains(&handler.signal()));
        thread::spawn(move || {
            thread::sleep(ECHO);
            drop(handlers);
        });
    }
    Ok(exit)
}

/// All that can be caught, but for faults and for SIGTTIN and SIGTTOU, which stop a whole group by themselves.
fn passed_on() -> impl Iterator<Item = i32> {
    use libc::{SIGABRT, SIGIO, SIGPIPE, SIGPROF, SIGPWR, SIGQUIT};
    use libc::{SIGURG, SIGVTALRM, SIGWINCH, SIGXFSZ};
    let fatal = [SIGQUIT, SIGABRT, SIGPIPE, SIGXFSZ, SIGVTALRM, SIGPROF, SIGIO, SIGPWR];
    let others = [SIGTSTP, SIGCONT, SIGWINCH, SIGURG];
    let real_time = libc::SIGRTMIN()..=libc::SIGRTMAX();
    INTERRUPTS.into_iter().chain(WARNINGS).chain(fatal).chain(others).chain(real_time)
}

/// A program that is running.
struct Job {
    child: Child,
    witness: Witness,
    relay: Relay,
    /// SIGTSTP has come. We stop only once the program has, since it may tidy up first or refuse.
    is_suspending: bool,
    was_interrupted: bool,
}

impl Job {
    fn wait(mut self, mailbox: &Mailbox) -> io::Result<Exit> {
        let pid = self.child.id();
        loop {
            let status = self.child.try_wait()?;
            if status.is_none() {
                let time_left = |due: Instant| due.saturating_duration_since(Instant::now());
                mailbox.wait(self.relay.next_due().map_or(IDLE, time_left));
            }
            mailbox.take().into_iter().for_each(|received| self.receive(received));
            if let Some(status) = status {
                return Ok(Exit { status, was_interrupted: self.was_interrupted });
            }
            let seen = self.witness.take();
            if signals::is_in_our_group(pid) {
                self.relay.reached_program(seen, Instant::now());
            } else {
                self.relay.missed_program(seen, Instant::now());
            }
            for signal in self.relay.take_due(Instant::now()) {
                signals::send(pid, signal);
            }
            if self.is_suspending && signals::is_stopped(pid) {
                self.is_suspending = false;
                signals::take_default_action(SIGTSTP);
            }
        }
    }

    fn receive(&mut self, Received { signal, sender }: Received) {
        let is_about_us = match sender {
            Some(sender) => sender == std::process::id(),
            None => signal == SIGXCPU,
        };
        if is_about_us || signal == SIGCHLD {
            return;
        }
        self.note(signal);
        // What a program sends to its parent must not come back to it.
        if sender != Some(self.child.id()) {
            self.relay.received(signal, Instant::now());
        }
    }

    fn note(&mut self, signal: i32) {
        self.was_interrupted |= INTERRUPTS.contains(&signal) && !inherited::is_ignored(signal);
        if matches!(signal, SIGTSTP | SIGCONT) {
            self.is_suspending = signal == SIGTSTP;
        }
    }
}

/// The program's exit code. If a signal ended the program, it ends this process too, so that a shell sees the same.
pub fn end_like(status: ExitStatus) -> ExitCode {
    let Some(signal) = status.signal() else { return (status.code().unwrap_or(1) as u8).into() };
    // Our core dump would replace the program's.
    signals::forbid_core_dump();
    signals::take_default_action(signal);
    (128 + signal as u8).into()
}
