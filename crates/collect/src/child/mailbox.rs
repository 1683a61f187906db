//! Carries signals out of their handler, to a thread that can take its time over them.
#![allow(unsafe_code)]

use std::io::{self, PipeReader, PipeWriter, Read};
use std::os::fd::AsRawFd;
use std::sync::OnceLock;
use std::time::Duration;

use super::signals::Disposition;

/// It is never closed, since some handlers stay.
static MAILBOX: OnceLock<Mailbox> = OnceLock::new();

pub(super) struct Mailbox(PipeReader, PipeWriter);

pub(super) struct Received {
    pub signal: i32,
    /// `None` for the kernel, which also speaks for the terminal.
    pub sender: Option<u32>,
}

impl Mailbox {
    /// What came while no program ran is dropped.
    pub fn emptied() -> io::Result<&'static Self> {
        if let Some(mailbox) = MAILBOX.get() {
            mailbox.take();
            return Ok(mailbox);
        }
        let (reader, writer) = io::pipe()?;
        for end in [reader.as_raw_fd(), writer.as_raw_fd()] {
            // SAFETY: the descriptor is ours, and this command takes no pointer.
            unsafe { libc::fcntl(end, libc::F_SETFL, libc::O_NONBLOCK) };
        }
        Ok(MAILBOX.get_or_init(|| Self(reader, writer)))
    }

    pub fn catch(&self, signal: i32) -> Disposition {
        // SAFETY: `post` only loads an atomic and calls `write`, and it leaves `errno` as it was.
        unsafe { Disposition::handle(signal, post) }
    }

    /// Returns early if a signal has come.
    pub fn wait(&self, time: Duration) {
        let mut readable =
            libc::pollfd { fd: self.0.as_raw_fd(), events: libc::POLLIN, revents: 0 };
        // SAFETY: the pointer is to one local `pollfd`.
        unsafe { libc::poll(&mut readable, 1, time.as_micros().div_ceil(1000) as i32) };
    }

    pub fn take(&self) -> Vec<Received> {
        let next = || {
            let mut message = [[0; 4]; 2];
            (&self.0).read_exact(message.as_flattened_mut()).ok()?;
            let [signal, sender] = message.map(i32::from_ne_bytes);
            Some(Received { signal, sender: sender.try_into().ok() })
        };
        std::iter::from_fn(next).collect()
    }
}

extern "C" fn post(signal: i32, info: *mut libc::siginfo_t, _: *mut libc::c_void) {
    let Some(Mailbox(_, writer)) = MAILBOX.get() else { return };
    // SAFETY: under SA_SIGINFO the kernel passes a valid `siginfo_t`, which has a pid for these codes. `write` reads only
    // the local message, and `errno` is this thread's own.
    unsafe {
        let has_sender = matches!((*info).si_code, libc::SI_USER | libc::SI_QUEUE | libc::SI_TKILL);
        let message = [signal, if has_sender { (*info).si_pid() } else { -1 }];
        let errno = *libc::__errno_location();
        libc::write(writer.as_raw_fd(), message.as_ptr().cast(), size_of_val(&message));
        *libc::__errno_location() = errno;
    }
}
