//! Safe forms of the system's calls about signals. None allocates, so they may run between `fork` and `exec`.
#![allow(unsafe_code)]

use std::mem::zeroed;
use std::ptr::{null, null_mut};

/// Signal `n` is bit `n - 1`, as in `/proc`.
#[derive(Clone, Copy, Default)]
pub(super) struct SignalSet(pub u64);

impl SignalSet {
    pub const ALL: Self = Self(u64::MAX);

    pub fn contains(self, signal: i32) -> bool {
        self.0 >> (signal - 1) & 1 == 1
    }

    pub fn iter(self) -> impl Iterator<Item = i32> {
        (1..=64).filter(move |&signal| self.contains(signal))
    }
}

impl FromIterator<i32> for SignalSet {
    fn from_iter<T: IntoIterator<Item = i32>>(signals: T) -> Self {
        Self(signals.into_iter().fold(0, |bits, signal| bits | 1 << (signal - 1)))
    }
}

/// Restores this thread's signal mask when dropped.
pub(super) struct Mask(SignalSet);

impl Mask {
    pub fn block(signals: SignalSet) -> Self {
        Self(change_mask(libc::SIG_BLOCK, signals))
    }

    pub fn unblock(signals: SignalSet) -> Self {
        Self(change_mask(libc::SIG_UNBLOCK, signals))
    }
}

impl Drop for Mask {
    fn drop(&mut self) {
        set_blocked(self.0);
    }
}

pub(super) fn blocked() -> SignalSet {
    change_mask(libc::SIG_BLOCK, SignalSet::default())
}

pub(super) fn set_blocked(signals: SignalSet) {
    change_mask(libc::SIG_SETMASK, signals);
}

/// Returns the mask as it was.
fn change_mask(how: i32, signals: SignalSet) -> SignalSet {
    // SAFETY: a `sigset_t` of zeros is an empty set, and every pointer is to a local.
    unsafe {
        let [mut set, mut before]: [libc::sigset_t; 2] = zeroed();
        signals.iter().for_each(|signal| _ = libc::sigaddset(&mut set, signal));
        libc::pthread_sigmask(how, &set, &mut before);
        SignalSet::ALL.iter().filter(|&signal| libc::sigismember(&before, signal) == 1).collect()
    }
}

pub(super) type Handler = extern "C" fn(i32, *mut libc::siginfo_t, *mut libc::c_void);

/// Restores what a signal did before when dropped.
pub(super) struct Disposition(i32, libc::sigaction);

impl Disposition {
    /// # Safety
    ///
    /// The handler must be async-signal-safe.
    pub unsafe fn handle(signal: i32, handler: Handler) -> Self {
        Self::replace(signal, handler as usize)
    }

    fn replace(signal: i32, handler: libc::sighandler_t) -> Self {
        // SAFETY: a `sigaction` of zeros is valid, and both pointers are to locals. The handler is `SIG_DFL`, `SIG_IGN` or
        // one that the caller of `handle` vouches for.
        unsafe {
            let [mut before, mut action]: [libc::sigaction; 2] = zeroed();
            action.sa_sigaction = handler;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
            // Handlers then run in the order in which the kernel delivers their signals.
            libc::sigfillset(&mut action.sa_mask);
            libc::sigaction(signal, &action, &mut before);
            Self(signal, before)
        }
    }

    pub fn signal(&self) -> i32 {
        self.0
    }
}

impl Drop for Disposition {
    fn drop(&mut self) {
        // SAFETY: the action is the one that `sigaction` gave us.
        unsafe { libc::sigaction(self.0, &self.1, null_mut()) };
    }
}

pub(super) fn is_ignored(signal: i32) -> bool {
    // SAFETY: a `sigaction` of zeros is valid, and the pointer is to a local.
    unsafe {
        let mut action: libc::sigaction = zeroed();
        libc::sigaction(signal, null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}

/// A signal that is not to be ignored gets its default action.
pub(super) fn set_ignored(signal: i32, is_ignored: bool) {
    let handler = if is_ignored { libc::SIG_IGN } else { libc::SIG_DFL };
    std::mem::forget(Disposition::replace(signal, handler));
}

/// Ends or stops this process, as the signal would one that had done nothing about it.
pub(super) fn take_default_action(signal: i32) {
    let _default = Disposition::replace(signal, libc::SIG_DFL);
    let _mask = Mask::unblock(SignalSet::from_iter([signal]));
    // SAFETY: `raise` takes no pointers.
    unsafe { libc::raise(signal) };
}

pub(super) fn forbid_core_dump() {
    // SAFETY: this option of `prctl` takes no pointers.
    unsafe { libc::prctl(libc::PR_SET_DUMPABLE, 0 as libc::c_ulong) };
}

pub(super) fn send(pid: u32, signal: i32) {
    // SAFETY: `kill` takes no pointers.
    unsafe { libc::kill(pid as i32, signal) };
}

pub(super) fn is_in_our_group(pid: u32) -> bool {
    // SAFETY: neither call takes a pointer.
    unsafe { libc::getpgid(pid as i32) == libc::getpgrp() }
}

pub(super) fn is_stopped(child: u32) -> bool {
    // SAFETY: a `siginfo_t` of zeros is valid, and `waitid` either fills in its pid or leaves that 0.
    unsafe {
        let mut info: libc::siginfo_t = zeroed();
        libc::waitid(libc::P_PID, child, &mut info, libc::WSTOPPED | libc::WNOHANG | libc::WNOWAIT);
        info.si_pid() != 0
    }
}
