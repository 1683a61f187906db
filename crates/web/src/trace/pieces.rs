//! The pieces of a timeline's rows. A screen has 100,000, so they go as flat lists of small numbers.

use std::collections::BTreeMap;
use std::io;

use gfxprof_base::{in_order, threads};
use gfxprof_report::JsonNumber;
use gfxprof_timeline::{Piece, Timeline, TrackKind, View};
use serde::Serialize;

use crate::{Answer, json};

const MAX_LABEL_CHARS: usize = 200;

#[derive(Default, Serialize)]
struct PiecesJson {
    pixel: u64,
    /// The nanoseconds that times are counted in.
    grain: u64,
    /// Six numbers a piece:
    /// - the grains since the start of the one before
    /// - its length: exact for one event, and in grains for several
    /// - the number of events
    /// - the id of one, or the percent of the time that several fill
    /// - the name of the longest and 0 or, for a counter, the lowest and highest value
    rows: BTreeMap<usize, Vec<JsonNumber>>,
    labels: BTreeMap<u32, String>,
}

pub fn label(timeline: &Timeline, name: u32) -> String {
    timeline.label(name).chars().take(MAX_LABEL_CHARS).collect()
}

pub fn answer(
    timeline: &Timeline,
    mut rows: impl Iterator<Item = usize> + Send,
    view: View,
    grain: u64,
) -> Answer {
    let mut answer = PiecesJson { pixel: view.pixel, grain: grain.max(1), ..PiecesJson::default() };
    let read = |_: &mut (), row| io::Result::Ok((row, timeline.pieces(row, view)?));
    let keep = |(row, pieces)| {
        answer.add(timeline, row, pieces);
        Ok(())
    };
    in_order(threads(), || (), |_| Ok(rows.next()), read, keep)?;
    json(&answer)
}

impl PiecesJson {
    fn add(&mut self, timeline: &Timeline, row: usize, pieces: Vec<Piece>) {
        let (grain, is_counter) = (self.grain, timeline.track_of(row).kind == TrackKind::Counter);
        let (mut numbers, mut previous) = (Vec::new(), 0);
        for Piece { start, end, count, busy, name, id, values } in pieces {
            let (first, grains) = (start / grain, end / grain - start / grain);
            let percent = (100.0 * busy as f64 / (grains * grain) as f64).round().min(100.0);
            let [length, id] = match id {
                Some(id) => [(end - start) as f64, id as f64],
                None => [grains as f64, percent],
            };
            let [low, high] = if is_counter { values } else { [name.into(), 0.0] };
            let since = (first - previous) as f64;
            numbers.extend([since, length, count as f64, id, low, high].map(JsonNumber));
            previous = first;
            if !is_counter {
                self.labels.entry(name).or_insert_with(|| label(timeline, name));
            }
        }
        self.rows.insert(row, numbers);
    }
}
