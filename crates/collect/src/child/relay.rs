//! Decides which of the signals that we got the program still lacks.

use std::collections::{HashMap, HashSet, VecDeque};
use std::time::{Duration, Instant};

use libc::{SIGCONT, SIGTSTP};

use super::signals::SignalSet;

/// `timeout` signals us and then our group, and Slurm each process in turn. Signals this close are one request.
const SAME_REQUEST: Duration = Duration::from_millis(200);

#[derive(Default)]
pub(super) struct Relay {
    /// Signals that may yet reach the program without us, and when each came, oldest first.
    held: VecDeque<(i32, Instant)>,
    /// When each signal was last known to have reached the program, or to be on its way.
    last_reached: HashMap<i32, Instant>,
}

impl Relay {
    pub fn received(&mut self, signal: i32, now: Instant) {
        // Each of these two cancels the other. The kernel takes the earlier one off the witness's list too.
        if matches!(signal, SIGTSTP | SIGCONT) {
            self.held.retain(|&(held, _)| !matches!(held, SIGTSTP | SIGCONT));
        }
        if self.last_reached.get(&signal).is_none_or(|&reached| now >= reached + SAME_REQUEST) {
            self.held.push_back((signal, now));
        }
    }

    pub fn reached_program(&mut self, signals: SignalSet, now: Instant) {
        self.held.retain(|&(held, _)| !signals.contains(held));
        self.last_reached.extend(signals.iter().map(|signal| (signal, now)));
    }

    /// These went to our group, which the program has left. It is owed one of each, however many we got.
    pub fn missed_program(&mut self, signals: SignalSet, now: Instant) {
        let mut owed = HashSet::new();
        self.held.retain(|&(held, _)| !signals.contains(held) || owed.insert(held));
        self.last_reached.extend(owed.into_iter().map(|signal| (signal, now)));
    }

    pub fn next_due(&self) -> Option<Instant> {
        self.held.front().map(|&(_, came)| came + SAME_REQUEST)
    }

    /// The signals to pass on now.
    pub fn take_due(&mut self, now: Instant) -> Vec<i32> {
        let due = self.held.partition_point(|&(_, came)| came + SAME_REQUEST <= now);
        self.held.drain(..due).map(|(signal, _)| signal).collect()
    }
}

#[cfg(test)]
mod tests {
    use libc::{SIGTERM, SIGUSR1};

    use super::*;

    enum To {
        Us,
        Program,
    }
    use To::{Program, Us};

    /// Of signals sent at these milliseconds, those that we pass on.
    fn passed_on(sent: &[(u64, i32, To)]) -> Vec<i32> {
        let (mut relay, start, mut passed) = (Relay::default(), Instant::now(), Vec::new());
        for (milliseconds, signal, to) in sent {
            let now = start + Duration::from_millis(*milliseconds);
            passed.extend(relay.take_due(now));
            match to {
                Us => relay.received(*signal, now),
                Program => relay.reached_program(SignalSet::from_iter([*signal]), now),
            }
        }
        passed.extend(relay.take_due(start + Duration::from_secs(60)));
        passed
    }

    #[test]
    fn a_signal_that_reaches_both_in_either_order_is_not_passed_on() {
        assert_eq!(
            passed_on(&[(0, SIGTERM, Us), (150, SIGTERM, Program), (151, SIGTERM, Us)]),
            [0; 0]
        );
        assert_eq!(passed_on(&[(0, SIGTERM, Program), (150, SIGTERM, Us)]), [0; 0]);
    }

    #[test]
    fn other_signals_and_later_ones_are_requests_of_their_own() {
        let sent = [(0, SIGUSR1, Us), (1, SIGTERM, Program), (2, SIGUSR1, Us), (300, SIGTERM, Us)];
        assert_eq!(passed_on(&sent), [SIGUSR1, SIGUSR1, SIGTERM]);
    }

    #[test]
    fn a_job_that_was_continued_is_not_stopped_late() {
        assert_eq!(passed_on(&[(0, SIGTSTP, Us), (1, SIGCONT, Us), (2, SIGCONT, Program)]), [0; 0]);
    }
}
