//! Slices that have begun and not yet ended.
//!
//! Writers either end slices in the order of time, or write each begin and its end together. Either way an end belongs to
//! the latest begin of its writer on its track, so nothing needs to be sorted.

use foldhash::HashMap;

use super::slice::{Annotation, Annotations, Sink, Slice};
use super::tracks::Tracks;
use crate::Result;

/// With more than this waiting, the trace has lost its ends or its begins, and what waits is given up.
const MAX_WAITING: usize = 1 << 17;
const MAX_WAITING_BYTES: usize = 32 << 20;

/// The open slices of one writer on one track, outermost first.
#[derive(Default)]
pub struct Stack {
    /// Each with the lengths that the other two lists had before it.
    slices: Vec<(Slice, usize, usize)>,
    pub annotations: Vec<Annotation>,
    pub text: Vec<u8>,
}

impl Stack {
    pub fn lengths(&self) -> (usize, usize) {
        (self.annotations.len(), self.text.len())
    }

    pub fn truncate(&mut self, (annotations, text): (usize, usize)) {
        self.annotations.truncate(annotations);
        self.text.truncate(text);
    }

    pub fn innermost(&self) -> Option<&Slice> {
        self.slices.last().map(|(slice, ..)| slice)
    }
}

#[derive(Default)]
pub struct OpenSlices {
    stacks: Vec<Stack>,
    /// By sequence and uuid: the places of the stack and the track.
    places: HashMap<(u64, u64), (usize, usize)>,
    /// The track and time of each end whose writer had nothing open. Another thread may have begun the slice.
    stray_ends: Vec<(usize, u64)>,
    count: usize,
    /// Of the open slices' annotations.
    bytes: usize,
    /// Ends that closed nothing.
    pub unmatched: u64,
}

fn bytes_between(before: (usize, usize), after: (usize, usize)) -> usize {
    (after.0 - before.0) * size_of::<Annotation>() + after.1 - before.1
}

impl OpenSlices {
    /// The places of a writer's stack and of its track.
    #[inline]
    pub fn find(&mut self, sequence: u64, uuid: u64, tracks: &mut Tracks) -> (usize, usize) {
        *self.places.entry((sequence, uuid)).or_insert_with(|| {
            self.stacks.push(Stack::default());
            (self.stacks.len() - 1, tracks.place(uuid))
        })
    }

    #[inline]
    pub fn stack(&mut self, place: usize) -> &mut Stack {
        &mut self.stacks[place]
    }

    /// Its annotations were added to the stack, which had `lengths` before.
    #[inline]
    pub fn begin(&mut self, place: usize, slice: Slice, lengths: (usize, usize)) {
        let stack = &mut self.stacks[place];
        stack.slices.push((slice, lengths.0, lengths.1));
        self.count += 1;
        self.bytes += bytes_between(lengths, stack.lengths());
    }

    /// Ends the innermost slice of a stack, which had `lengths` before the end's own annotations were added.
    #[inline]
    pub fn end(
        &mut self,
        (place, track): (usize, usize),
        time: u64,
        lengths: (usize, usize),
        tracks: &Tracks,
        sink: &mut impl Sink,
    ) -> Result<()> {
        let stack = &mut self.stacks[place];
        let Some((slice, first, text)) = stack.slices.pop() else {
            self.stray_ends.push((track, time));
            return Ok(());
        };
        self.count -= 1;
        self.bytes -= bytes_between((first, text), lengths);
        let annotations = Annotations { list: &stack.annotations[first..], text: &stack.text };
        sink.slice(tracks, &Slice { end: Some(time), ..slice }, annotations)?;
        stack.truncate((first, text));
        Ok(())
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.count + self.stray_ends.len() > MAX_WAITING || self.bytes > MAX_WAITING_BYTES
    }

    /// Gives the stray ends to the slices that other writers began, and the rest of the slices as unfinished.
    pub fn settle(&mut self, tracks: &Tracks, sink: &mut impl Sink) -> Result<()> {
        let mut slices = Vec::new();
        for stack in &self.stacks {
            for (at, &(slice, first, _)) in stack.slices.iter().enumerate() {
                let last = stack.slices.get(at + 1).map_or(stack.annotations.len(), |next| next.1);
                let list = &stack.annotations[first..last];
                slices.push((slice, Annotations { list, text: &stack.text }));
            }
        }
        slices.sort_by_key(|(slice, _)| (slice.track, slice.start, slice.number));
        self.stray_ends.sort_unstable();
        let (mut begun, mut open) = (0, Vec::new());
        for (track, time) in self.stray_ends.drain(..) {
            while slices.get(begun).is_some_and(|(it, _)| (it.track, it.start) <= (track, time)) {
                open.push(begun);
                begun += 1;
            }
            match open.pop_if(|at| slices[*at].0.track == track) {
                Some(at) => slices[at].0.end = Some(time),
                None => self.unmatched += 1,
            }
        }
        for (slice, annotations) in slices.into_iter().rev() {
            sink.slice(tracks, &slice, annotations)?;
        }
        self.stacks.fill_with(Stack::default);
        (self.count, self.bytes) = (0, 0);
        Ok(())
    }
}
