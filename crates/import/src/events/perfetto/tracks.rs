//! The tracks that a trace describes, and the processes and threads that they belong to.

use foldhash::HashMap;

use super::wire::Field::{Bytes, Varint};
use super::wire::{Decoded, next, text};

/// No real trace nests its tracks deeper, and a damaged one may nest them in a circle.
const MAX_ANCESTORS: usize = 16;

#[derive(Default)]
pub struct Track {
    pub uuid: u64,
    pub name: String,
    parent: Option<u64>,
    /// Of a process or a thread.
    pub pid: Option<u64>,
    pub tid: Option<u64>,
    /// Of a process.
    pub command: String,
    pub labels: Vec<String>,
    pub counter: Option<CounterTrack>,
}

#[derive(Default)]
pub struct CounterTrack {
    pub unit: String,
    pub category: String,
    pub multiplier: Option<f64>,
    pub is_incremental: bool,
}

impl Track {
    pub fn is_process(&self) -> bool {
        self.pid.is_some() && self.tid.is_none()
    }
}

/// A track goes by its place here, which is quicker to look up than its uuid.
#[derive(Default)]
pub struct Tracks {
    all: Vec<Track>,
    places: HashMap<u64, usize>,
    /// The latest process with each pid, and the latest of all.
    processes: HashMap<u64, usize>,
    latest_process: Option<usize>,
}

impl std::ops::Index<usize> for Tracks {
    type Output = Track;

    fn index(&self, place: usize) -> &Track {
        &self.all[place]
    }
}

impl Tracks {
    #[inline]
    pub fn place(&mut self, uuid: u64) -> usize {
        *self.places.entry(uuid).or_insert_with(|| {
            self.all.push(Track { uuid, ..Track::default() });
            self.all.len() - 1
        })
    }

    /// Takes in a `TrackDescriptor`. Writers repeat them, and a repeat may say less than the first.
    pub fn describe(&mut self, mut descriptor: &[u8]) -> Decoded<usize> {
        let (mut fields, mut uuid) = (descriptor, 0);
        while let Some(field) = next(&mut fields)? {
            if let (1, Varint(number)) = field {
                uuid = number;
            }
        }
        let place = self.place(uuid);
        let track = &mut self.all[place];
        while let Some(field) = next(&mut descriptor)? {
            match field {
                (2 | 10 | 13, Bytes(name)) => track.name = text(name),
                (5, Varint(parent)) if parent != 0 => track.parent = Some(parent),
                (3, Bytes(process)) => describe_process(track, process)?,
                (4, Bytes(thread)) => describe_thread(track, thread)?,
                (8, Bytes(counter)) => track.counter = Some(counter_track(counter)?),
                _ => {}
            }
        }
        let Some(pid) = track.pid else { return Ok(place) };
        // A thread's packets may come before those that describe its process.
        let process = if track.is_process() { Some(uuid) } else { track.parent };
        if let Some(process) = process.map(|uuid| self.place(uuid)) {
            self.all[process].pid.get_or_insert(pid);
            self.processes.insert(pid, process);
            self.latest_process = Some(process);
        }
        Ok(place)
    }

    fn lineage(&self, place: usize) -> impl Iterator<Item = &Track> {
        let parent = |track: &&Track| Some(&self.all[*self.places.get(&track.parent?)?]);
        std::iter::successors(Some(&self.all[place]), parent).take(MAX_ANCESTORS)
    }

    pub fn thread_of(&self, place: usize) -> Option<&Track> {
        self.lineage(place).find(|track| track.tid.is_some())
    }

    /// A track that names no process is taken to be of the one that was described last.
    pub fn process_of(&self, place: usize) -> Option<&Track> {
        let pid = self.lineage(place).find_map(|track| track.pid);
        let by_pid = pid.map_or(self.latest_process, |pid| self.processes.get(&pid).copied());
        let stated = self.lineage(place).find(|track| track.is_process());
        stated.or(by_pid.map(|place| &self.all[place]))
    }
}

fn describe_process(track: &mut Track, mut descriptor: &[u8]) -> Decoded {
    let (mut words, mut labels) = (Vec::new(), Vec::new());
    while let Some(field) = next(&mut descriptor)? {
        match field {
            (1, Varint(pid)) => track.pid = Some(pid),
            (2, Bytes(word)) => words.push(text(word)),
            (6, Bytes(name)) => track.name = text(name),
            (8, Bytes(label)) => labels.push(text(label)),
            _ => {}
        }
    }
    if !words.is_empty() {
        track.command = words.join(" ");
    }
    if !labels.is_empty() {
        track.labels = labels;
    }
    Ok(())
}

fn describe_thread(track: &mut Track, mut descriptor: &[u8]) -> Decoded {
    while let Some(field) = next(&mut descriptor)? {
        match field {
            (1, Varint(pid)) => track.pid = Some(pid),
            (2, Varint(tid)) => track.tid = Some(tid),
            (5, Bytes(name)) => track.name = text(name),
            _ => {}
        }
    }
    Ok(())
}

fn counter_track(mut descriptor: &[u8]) -> Decoded<CounterTrack> {
    let mut counter = CounterTrack::default();
    while let Some(field) = next(&mut descriptor)? {
        match field {
            (2, Bytes(category)) => counter.category = text(category),
            (3, Varint(1)) => counter.unit = "ns".into(),
            (3, Varint(3)) => counter.unit = "bytes".into(),
            (4, Varint(factor @ 1..)) => counter.multiplier = Some(factor as i64 as f64),
            (5, Varint(flag)) => counter.is_incremental = flag != 0,
            (6, Bytes(unit)) => counter.unit = text(unit),
            _ => {}
        }
    }
    Ok(counter)
}
