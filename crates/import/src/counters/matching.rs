//! Matches launches between passes, by process, kernel, launch shape, GPU and occurrence, into one list of dispatches.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::mem::replace;

use foldhash::HashMap;
use foldhash::fast::RandomState;
use gfxprof_base::{Notice, NoticeCode, Spill};
use indexmap::IndexSet;

use super::iterations::Iterations;
use super::launch::Launch;
use super::pass::{Pass, Places, Unmatched};
use super::processes::{Footprint, line_up};
use super::shape::Shape;

pub struct Matched {
    /// Each has the id and the start of its launch in the first pass that has one.
    pub dispatches: Vec<Launch>,
    /// By dispatch.
    pub iterations: Vec<u32>,
    pub passes: Vec<Pass>,
}

pub fn match_launches(
    mut passes: Vec<Unmatched>,
    shapes: &[Shape],
    notices: &mut Vec<Notice>,
) -> io::Result<Matched> {
    let mut runs = BTreeMap::<usize, Vec<&mut Unmatched>>::new();
    passes.iter_mut().for_each(|pass| runs.entry(pass.run).or_default().push(pass));
    let count_processes =
        |run: &Vec<&mut Unmatched>| processes_of(run.iter().map(|pass| &**pass)).len();
    let mut matcher = Matcher {
        shapes,
        dispatches: Vec::new(),
        keys: HashMap::default(),
        by_key: Vec::new(),
        gpus: BTreeSet::new(),
        processes: Vec::new(),
        by_process: BTreeSet::from_iter(runs.values().map(count_processes)).len() == 1,
    };
    let mut iterations = Iterations::default();
    let mut leftovers = Vec::new();
    for mut members in runs.into_values() {
        let (matched, unused) = matcher.match_run(&mut members)?;
        iterations.extend(&matcher.dispatches[iterations.numbers.len()..], shapes);
        leftovers.push((members[0].pass.name.clone(), matched, unused));
        if members.len() > 1 {
            let message = format!(
                "{} sets of counters rotate across the launches of {}: a metric covers the launches that had its set, and one that needs \
                 several sets pairs neighbouring launches of a kernel",
                members.len(),
                members[0].pass.name.trim_end_matches(" #1"),
            );
            notices.push(Notice::new(NoticeCode::RotatedCounters, message));
        }
    }
    let mut dispatches = matcher.dispatches;
    notices.extend(leftover_notice(&leftovers, dispatches.len()));

    let passes: Vec<Pass> = passes.into_iter().map(|unmatched| unmatched.pass).collect();
    let mut durations = Vec::new();
    for (index, dispatch) in (0..).zip(&mut dispatches) {
        // A merged file's durations already stand for all passes.
        let is_merged = passes[0].merged && passes[0].own.get(index).is_some();
        let timing = if is_merged { &passes[..1] } else { &passes[..] };
        durations.clear();
        durations.extend(timing.iter().map(|pass| pass.duration(index)).filter(|&ns| ns >= 0.0));
        dispatch.duration = median(&mut durations).unwrap_or(f64::NAN);
    }
    Ok(Matched { dispatches, iterations: iterations.numbers, passes })
}

pub fn median(values: &mut [f64]) -> Option<f64> {
    let middle = values.len().checked_sub(1)? / 2;
    let odd = values.len() % 2 == 1;
    let (_, &mut low, above) = values.select_nth_unstable_by(middle, f64::total_cmp);
    Some(if odd { low } else { low.midpoint(above.iter().copied().fold(f64::INFINITY, f64::min)) })
}

/// A shape's matching key, a GPU and a process.
type Key = ((u32, Option<u64>, Option<u64>), u64, u32);

struct Matcher<'a> {
    shapes: &'a [Shape],
    dispatches: Vec<Launch>,
    keys: HashMap<Key, usize>,
    /// The dispatches of each key, by occurrence.
    by_key: Vec<Vec<u32>>,
    gpus: BTreeSet<u64>,
    processes: Vec<Footprint>,
    /// False if some runs show fewer processes than others, as a joined file without pids does.
    by_process: bool,
}

impl Matcher<'_> {
    /// Returns how many of the run's launches are dispatches, and how many are left over.
    fn match_run(&mut self, passes: &mut [&mut Unmatched]) -> io::Result<(usize, usize)> {
        let load =
            |pass: &mut &mut Unmatched| replace(&mut pass.launches, Spill::new(0)).into_vec();
        let mut launches: Vec<Vec<Launch>> =
            passes.iter_mut().map(load).collect::<io::Result<_>>()?;
        let gpu_of = self.gpus_by_shape(&launches);
        self.number_processes(
            &processes_of(passes.iter().map(|pass| &**pass)),
            &mut launches,
            &gpu_of,
        );
        let order = launch_order(&launches);
        let kernel_of = |launch: &Launch| self.shapes[launch.shape as usize].kernel as usize;
        // A launch that matches nothing becomes a dispatch only while this run has more launches of its kernel than
        // there are dispatches. Otherwise a grid that differs from run to run would multiply a kernel's calls and time.
        let kernels = self.shapes.iter().map(|shape| shape.kernel as usize + 1).max();
        let mut surplus = vec![0i64; kernels.unwrap_or(0)];
        launches.iter().flatten().for_each(|launch| surplus[kernel_of(launch)] += 1);
        self.dispatches.iter().for_each(|dispatch| surplus[kernel_of(dispatch)] -= 1);

        let (mut occurrences, mut unused) = (vec![0; self.by_key.len()], 0);
        let mut rounds = Rounds::default();
        // By shape, its key in the process that launched it last.
        let mut key_of = vec![None; self.shapes.len()];
        for (member, index) in order.iter().map(|&(member, index)| (member as usize, index)) {
            let launch = launches[member][index as usize];
            let (shape, process) =
                (launch.shape as usize, if self.by_process { launch.process } else { 0 });
            let key = match key_of[shape] {
                Some((same, key)) if same == process => key,
                _ => {
                    let next = self.keys.len();
                    let key = *self
                        .keys
                        .entry((self.shapes[shape].matching_key(), gpu_of[shape], process))
                        .or_insert(next);
                    self.by_key.resize(self.keys.len(), Vec::new());
                    occurrences.resize(self.keys.len(), 0);
                    key_of[shape] = Some((process, key));
                    key
                }
            };
            if occurrences[key] == self.by_key[key].len() && surplus[kernel_of(&launch)] > 0 {
                surplus[kernel_of(&launch)] -= 1;
                self.by_key[key].push(self.dispatches.len() as u32);
                self.dispatches.push(launch);
            }
            let Some(&dispatch) = self.by_key[key].get(occurrences[key]) else {
                unused += 1;
                continue;
            };
            occurrences[key] += 1;
            passes[member].pass.own.set(dispatch, index);
            if passes.len() > 1 {
                rounds.add(key, member, index, dispatch);
            }
        }
        let rotated = passes.len() > 1;
        for (member, Unmatched { pass, .. }) in passes.iter_mut().enumerate() {
            pass.of_round = rotated.then(|| rounds.launches_in(member));
            pass.durations = launches[member].iter().map(|launch| launch.duration).collect();
        }
        Ok((order.len() - unused, unused))
    }

    /// Gives the launches the workload's numbers for their `processes`.
    fn number_processes(
        &mut self,
        processes: &IndexSet<u32, RandomState>,
        launches: &mut [Vec<Launch>],
        gpu_of: &[u64],
    ) {
        let mut footprints = vec![Footprint::default(); processes.len()];
        let place =
            |launch: &Launch| processes.get_index_of(&launch.process).expect("each was noted");
        let mut seen_in = vec![None; self.shapes.len()];
        // Where every replay has one process, there is nothing to tell apart.
        let is_alone = self.by_process && processes.len() == 1;
        let telling = if is_alone { &[][..] } else { &*launches };
        for launch in telling.iter().flatten() {
            let shape = launch.shape as usize;
            if seen_in[shape].replace(launch.process) != Some(launch.process) {
                let footprint = &mut footprints[place(launch)];
                footprint.gpus.insert(gpu_of[shape]);
                footprint.kernels.insert(self.shapes[shape].kernel);
            }
        }
        let numbers = line_up(&mut self.processes, footprints);
        for own in launches {
            for same in own.chunk_by_mut(|left, right| left.process == right.process) {
                let number = numbers[place(&same[0])];
                same.iter_mut().for_each(|launch| launch.process = number);
            }
        }
    }

    /// Each shape's GPU, as the first run numbers it.
    fn gpus_by_shape(&mut self, launches: &[Vec<Launch>]) -> Vec<u64> {
        let mut used = vec![false; self.shapes.len()];
        launches.iter().flatten().for_each(|launch| used[launch.shape as usize] = true);
        let gpus: BTreeSet<u64> = self
            .shapes
            .iter()
            .zip(&used)
            .filter(|(_, used)| **used)
            .map(|(shape, _)| shape.gpu)
            .collect();
        if self.gpus.is_empty() {
            self.gpus.clone_from(&gpus);
        }
        // A run may have been given other GPUs, or a file may number them another way: they then match in order.
        let renumbered: HashMap<u64, u64> =
            if gpus.len() == self.gpus.len() || gpus.is_disjoint(&self.gpus) {
                gpus.into_iter().zip(self.gpus.iter().copied()).collect()
            } else {
                HashMap::default()
            };
        self.shapes.iter().map(|shape| *renumbered.get(&shape.gpu).unwrap_or(&shape.gpu)).collect()
    }
}

fn processes_of<'a>(passes: impl Iterator<Item = &'a Unmatched>) -> IndexSet<u32, RandomState> {
    passes.flat_map(|pass| &pass.processes).copied().collect()
}

/// A run's launches as (pass, index), process by process in the order of their ids.
fn launch_order(launches: &[Vec<Launch>]) -> Vec<(u32, u32)> {
    let places = |(member, own): (u32, &Vec<Launch>)| {
        (0..own.len() as u32).map(move |index| (member, index))
    };
    let mut order: Vec<_> = (0..).zip(launches).flat_map(places).collect();
    order.sort_by_key(|&(member, index)| {
        let launch = &launches[member as usize][index as usize];
        (launch.process, launch.id)
    });
    order
}

/// With rotating counters, the n-th launch of a kernel under each set makes up its n-th round.
#[derive(Default)]
struct Rounds {
    /// By key and pass, the launches in order.
    launches: HashMap<(usize, usize), Vec<u32>>,
    /// Each dispatch with its key and round.
    dispatches: Vec<(u32, usize, usize)>,
}

impl Rounds {
    fn add(&mut self, key: usize, pass: usize, launch: u32, dispatch: u32) {
        let launches = self.launches.entry((key, pass)).or_default();
        self.dispatches.push((dispatch, key, launches.len()));
        launches.push(launch);
    }

    fn launches_in(&self, pass: usize) -> Places {
        let mut places = Places::default();
        for &(dispatch, key, round) in &self.dispatches {
            if let Some(&launch) = self.launches.get(&(key, pass)).and_then(|own| own.get(round)) {
                places.set(dispatch, launch);
            }
        }
        places
    }
}

fn leftover_notice(runs: &[(String, usize, usize)], dispatches: usize) -> Option<Notice> {
    let describe = |(name, matched, unused): &(String, usize, usize)| match unused {
        0 => format!("{name} has {matched}"),
        _ => format!("{name} has {matched} and {unused} left over that match nothing"),
    };
    let odd: Vec<String> = runs
        .iter()
        .filter(|(_, matched, unused)| *matched < dispatches || *unused > 0)
        .map(describe)
        .collect();
    let message = format!(
        "the passes did not launch the same kernels. Of {dispatches} dispatches, {}",
        odd.join("; ")
    );
    (!odd.is_empty()).then(|| Notice::new(NoticeCode::UnmatchedLaunches, message))
}
