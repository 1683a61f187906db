//! A duration must agree with its own dispatch and completion times, with its cycles, and with its other passes.
//!
//! The bounds are wide. Clocks vary, replays differ, and counting starts before a kernel and ends after it.

use gfxprof_base::{Notice, NoticeCode, format_number};
use gfxprof_import::counters::median;
use gfxprof_metrics::hardware::Architecture;
use gfxprof_metrics::{Fact, Machine};

use super::subject::Subject;

/// Real profiles count cycles for up to 0.2 ms around a kernel.
const COUNTING_SLACK_NS: f64 = 500_000.0;
/// A stated peak clock may be too low, and a joined file's cycles and times are of different replays.
const CYCLES_FACTOR: f64 = 3.0;
/// Cycles a nanosecond: no GPU works more slowly or quickly.
const SLOWEST_CLOCK: f64 = 0.05;
const FASTEST_CLOCK: f64 = 3.5;
const MOST_DIES: f64 = 8.0;
/// Replays contradict each other beyond this factor and this difference.
const REPLAY_FACTOR: f64 = 10.0;
const REPLAY_SLACK_NS: f64 = 1_000_000.0;
/// Replays bear each other out within this factor.
const LIKE_FACTOR: f64 = 2.0;

/// The cycles that all dies of a GPU can count in a nanosecond.
#[derive(Clone, Copy)]
struct Clock {
    least: f64,
    most: f64,
}

impl Clock {
    fn of(machine: &Machine) -> Self {
        // Files misstate partitions, so the stated number of dies gives only the lower bound.
        let dies = machine.number(Fact::Xcds).unwrap_or(1.0);
        let is_one_die = Architecture::named(machine.arch()).is_some_and(|own| !own.has_chiplets);
        let peak = machine.number(Fact::PeakShaderClock).map(|mhz| (mhz / 1000.0).max(1.0));
        Self {
            least: SLOWEST_CLOCK * dies,
            most: peak.unwrap_or(FASTEST_CLOCK)
                * if is_one_die { 1.0 } else { dies.max(MOST_DIES) },
        }
    }

    fn allows(self, cycles: f64, ns: f64) -> bool {
        cycles <= self.most * (CYCLES_FACTOR * ns + COUNTING_SLACK_NS)
            && cycles >= self.least * (ns - REPLAY_SLACK_NS)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Standing {
    /// The pass has no cycles to check it by.
    Unchecked,
    FitsCycles,
    /// Other passes bear the duration out, so its cycles are what is wrong.
    WrongCycles,
    Refuted(Cause),
}

#[derive(Clone, Copy, PartialEq)]
enum Cause {
    Window,
    Cycles(f64),
    Replays,
}

/// A dispatch's duration in one pass.
#[derive(Clone, Copy)]
struct Reading {
    pass: usize,
    launch: usize,
    ns: f64,
    standing: Standing,
}

impl Reading {
    fn stands(&self) -> bool {
        !matches!(self.standing, Standing::Refuted(_))
    }
}

/// How many dispatches failed in one way, and the first of them.
#[derive(Default)]
struct Tally(Option<(usize, String)>);

impl Tally {
    fn add(&mut self, example: impl FnOnce() -> String) {
        self.0.get_or_insert_with(|| (0, example())).0 += 1;
    }
}

pub(super) fn check(subject: &mut Subject) -> Vec<Notice> {
    let mut clocks = Vec::new();
    for same in subject.machines.chunk_by(|left, right| std::ptr::eq(*left, *right)) {
        clocks.resize(clocks.len() + same.len(), Clock::of(same[0]));
    }
    let [mut mended, mut dropped, mut miscounted] = <[Tally; 3]>::default();
    let mut readings = Vec::new();
    for index in 0..subject.dispatches.len() as u32 {
        let clock = clocks[subject.dispatches[index as usize].shape as usize];
        if read(subject, index, clock, &mut readings) {
            continue;
        }
        weigh_cycles(&mut readings);
        weigh_replays(&mut readings);
        for reading in readings.iter().filter(|own| own.standing == Standing::WrongCycles) {
            subject.passes[reading.pass].vitals[reading.launch].cycles = f32::NAN;
        }
        if readings.iter().any(|own| own.standing == Standing::WrongCycles) {
            miscounted.add(|| subject.describe(index));
        }
        let Some(refuted) = readings.iter().find(|own| !own.stands()) else { continue };

        // A joined file's duration stands for all passes, so those of its level files are no news.
        let joined = readings.first().filter(|own| subject.passes[own.pass].merged && own.stands());
        let mut standing =
            Vec::from_iter(readings.iter().filter(|own| own.stands()).map(|own| own.ns));
        let ns = joined.map(|own| own.ns).or_else(|| median(&mut standing));
        if joined.is_none() {
            let tally = if ns.is_some() { &mut mended } else { &mut dropped };
            tally.add(|| format!("{} {}", subject.describe(index), evidence(refuted, clock)));
        }
        subject.dispatches[index as usize].duration = ns.unwrap_or(f64::NAN);
        for reading in readings.iter().filter(|own| !own.stands()) {
            subject.passes[reading.pass].durations[reading.launch] = ns.unwrap_or(f64::NAN);
        }
    }
    let outcomes = [
        (
            mended,
            NoticeCode::TimeCorrected,
            "an impossible duration in some passes, and take that of the others",
        ),
        (
            dropped,
            NoticeCode::ImpossibleTime,
            "an impossible duration, which times, rates and the kernels' order leave out",
        ),
        (
            miscounted,
            NoticeCode::ImpossibleTime,
            "cycles that fit the duration of no pass, and that are left out",
        ),
    ];
    let notice = |(tally, code, outcome): (Tally, NoticeCode, &str)| {
        let ((count, first), all) = (tally.0?, subject.dispatches.len());
        Some(Notice::new(
            code,
            format!("{count} of {all} dispatches have {outcome}. The first: {first}"),
        ))
    };
    outcomes.into_iter().filter_map(notice).collect()
}

/// Gathers a dispatch's durations. Returns whether all is well with them, as it nearly always is.
#[inline]
fn read(subject: &Subject, dispatch: u32, clock: Clock, readings: &mut Vec<Reading>) -> bool {
    readings.clear();
    let (mut least, mut most, mut all_stand) = (f64::INFINITY, 0.0, true);
    for (number, pass) in subject.passes.iter().enumerate() {
        let Some(launch) = pass.own.get(dispatch) else { continue };
        let ns = pass.durations[launch];
        let cycles = pass.vitals.get(launch).map_or(0.0, |vitals| f64::from(vitals.cycles));
        let standing = match cycles {
            _ if ns.is_nan() => continue,
            _ if ns < 0.0 => Standing::Refuted(Cause::Window),
            0.0 => Standing::Unchecked,
            _ if clock.allows(cycles, ns) => Standing::FitsCycles,
            _ => Standing::Refuted(Cause::Cycles(cycles)),
        };
        let reading = Reading { pass: number, launch, ns: ns.abs(), standing };
        (least, most) = (least.min(ns), ns.max(most));
        all_stand &= reading.stands();
        readings.push(reading);
    }
    all_stand && !contradict(least, most)
}

fn contradict(shorter: f64, longer: f64) -> bool {
    longer > REPLAY_FACTOR * shorter + REPLAY_SLACK_NS
}

/// Decides whether a duration or its cycles are wrong. Durations that are exactly equal are copies of one measurement.
fn weigh_cycles(readings: &mut [Reading]) {
    let mut standing = Vec::from_iter(readings.iter().filter(|own| own.stands()).map(|own| own.ns));
    standing.sort_by(f64::total_cmp);
    standing.dedup();
    let mut refuted = foldhash::HashMap::default();
    for reading in readings.iter_mut() {
        let Standing::Refuted(Cause::Cycles(_)) = reading.standing else { continue };
        let from = standing.partition_point(|&other| other < reading.ns / LIKE_FACTOR);
        let mut like =
            standing[from..].iter().take_while(|&&other| other <= reading.ns * LIKE_FACTOR);
        if like.any(|&other| other != reading.ns) {
            reading.standing = Standing::WrongCycles;
        } else {
            refuted.insert(reading.ns.to_bits(), reading.standing);
        }
    }
    for reading in readings.iter_mut().filter(|own| own.standing == Standing::Unchecked) {
        reading.standing = *refuted.get(&reading.ns.to_bits()).unwrap_or(&Standing::Unchecked);
    }
}

/// Refutes unchecked durations that are far from those that fit their cycles, or else from the majority.
fn weigh_replays(readings: &mut [Reading]) {
    let durations = |keep: fn(&Reading) -> bool| {
        Vec::from_iter(readings.iter().filter(|own| keep(own)).map(|own| own.ns))
    };
    let mut trusted = durations(|own| own.standing == Standing::FitsCycles);
    let mut all = durations(Reading::stands);
    let are_apart = |left: f64, right: f64| contradict(left.min(right), left.max(right));
    let is_tie = trusted.is_empty() && matches!(all[..], [left, right] if are_apart(left, right));
    let Some(usual) = median(&mut trusted).or_else(|| median(&mut all)) else { return };
    for reading in readings.iter_mut().filter(|own| own.standing == Standing::Unchecked) {
        if is_tie || are_apart(reading.ns, usual) {
            reading.standing = Standing::Refuted(Cause::Replays);
        }
    }
}

fn evidence(reading: &Reading, clock: Clock) -> String {
    let time = |ns: f64| format!("{} us", format_number(ns / 1000.0, 1));
    let objection = match reading.standing {
        Standing::Refuted(Cause::Window) => {
            "longer than from its dispatch to its completion".into()
        }
        Standing::Refuted(Cause::Cycles(cycles)) if cycles / clock.most > reading.ns => {
            format!("but its cycles take at least {}", time(cycles / clock.most))
        }
        Standing::Refuted(Cause::Cycles(cycles)) => {
            format!("but the GPU was busy for only {} cycles", format_number(cycles, 0))
        }
        _ => "which is far from its other passes".into(),
    };
    format!("reads {}, {objection}", time(reading.ns))
}
