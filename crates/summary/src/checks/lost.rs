//! Which launches without kernels mean lost records, and which have another cause.

use bytemuck::{Pod, Zeroable};
use gfxprof_model::Span;

use crate::words::count;

/// What bears on a launch without kernels. Signs are read process by process, in order of time.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Sign {
    pub process: u64,
    pub time: u64,
    pub correlation: u64,
    /// Indexes [`Meaning::ALL`].
    pub meaning: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Meaning {
    EmptyLaunch,
    EmptyGraphLaunch,
    /// The first launch with kernels after some without.
    WholeLaunch,
    /// A kernel that is tied to no launch, and so may be the one that an earlier launch lacks.
    StrayKernel,
    Error,
    BeginCapture,
    EndCapture,
    Pause,
    Resume,
}

impl Meaning {
    pub const ALL: [Self; 9] = [
        Self::EmptyLaunch,
        Self::EmptyGraphLaunch,
        Self::WholeLaunch,
        Self::StrayKernel,
        Self::Error,
        Self::BeginCapture,
        Self::EndCapture,
        Self::Pause,
        Self::Resume,
    ];
}

/// Launches whose kernels are not in the recording.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Lost {
    pub(super) kernels: u64,
    pub(super) graphs: u64,
    /// From the first of their calls to the last.
    pub calls: Option<Span>,
    /// How many launches there are in all, of kernels and of graphs.
    pub(super) among: [u64; 2],
}

impl Lost {
    pub fn launches(&self) -> u64 {
        self.kernels + self.graphs
    }

    fn merge(&mut self, other: Self) {
        if let Some(calls) = other.calls.filter(|_| other.launches() > 0) {
            (self.kernels, self.graphs) =
                (self.kernels + other.kernels, self.graphs + other.graphs);
            calls.widen(&mut self.calls);
        }
    }

    /// Returns false if there is none to forgive.
    fn forgive_one(&mut self) -> bool {
        let count = if self.kernels > 0 { &mut self.kernels } else { &mut self.graphs };
        count.checked_sub(1).map(|less| *count = less).is_some()
    }

    /// As in `8 of 10 graph launches have no kernels`.
    pub fn describe(&self) -> String {
        let kinds =
            [(self.kernels, self.among[0], "kernel"), (self.graphs, self.among[1], "graph")];
        let parts = kinds
            .into_iter()
            .filter(|&(lost, ..)| lost > 0)
            .map(|(lost, all, kind)| format!("{} of {} {kind} launches", count(lost), count(all)));
        let verb = if self.launches() == 1 { "has" } else { "have" };
        format!("{} {verb} no kernels", Vec::from_iter(parts).join(" and "))
    }
}

/// Reads the signs of one process.
#[derive(Default)]
pub(super) struct Tally {
    /// Those that a whole launch followed.
    settled: Lost,
    /// Those since the last whole launch.
    latest: Lost,
    captures: u64,
    is_paused: bool,
}

impl Tally {
    pub fn step(&mut self, meaning: Meaning, time: u64) {
        match meaning {
            Meaning::EmptyLaunch | Meaning::EmptyGraphLaunch => {
                if self.captures == 0 && !self.is_paused {
                    let graphs = u64::from(meaning == Meaning::EmptyGraphLaunch);
                    let calls = Some(Span { start: time, end: time });
                    self.latest.merge(Lost { kernels: 1 - graphs, graphs, calls, among: [0; 2] });
                }
            }
            Meaning::WholeLaunch => self.settled.merge(std::mem::take(&mut self.latest)),
            Meaning::StrayKernel => _ = self.latest.forgive_one() || self.settled.forgive_one(),
            Meaning::Error => _ = self.latest.forgive_one(),
            Meaning::BeginCapture => self.captures += 1,
            Meaning::EndCapture if self.captures > 0 => self.captures -= 1,
            // The capture or pause began before the recording, or the kernels were still queued when the pause began.
            Meaning::EndCapture => self.latest = Lost::default(),
            Meaning::Pause | Meaning::Resume => {
                (self.latest, self.is_paused) = (Lost::default(), meaning == Meaning::Pause);
            }
        }
    }

    /// `strays` more kernels are tied to no launch.
    pub fn finish(mut self, mut strays: u64) -> Lost {
        self.settled.merge(self.latest);
        while strays > 0 && self.settled.forgive_one() {
            strays -= 1;
        }
        self.settled
    }
}
