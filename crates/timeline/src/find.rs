//! Single events: by id, by name, by time and by launch.

use std::io;

use foldhash::HashSet;
use gfxprof_attribution::LauncherKind;
use gfxprof_model::Name;
use serde::Serialize;

use crate::tree::{CALL_DEPTH, Event, Node, Visitor, name_bit};
use crate::{Facts, Timeline, Track, TrackKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Found {
    pub id: u64,
    pub row: usize,
    pub start: u64,
    pub end: u64,
    pub name: u32,
}

impl Found {
    fn new(id: u64, event: &Event) -> Self {
        let &Event { start, end, place, name, .. } = event;
        Self { id, row: place as usize, start, end, name: name.0 }
    }
}

/// The work that a call launched, or the call that launched some work.
#[derive(Debug, Default, Serialize)]
pub struct Links {
    pub count: u64,
    /// At most as many as were asked for, by start.
    pub events: Vec<Found>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    Next,
    Previous,
}

/// The names that hold some text.
pub struct Matches {
    pub events: u64,
    names: HashSet<Name>,
    bits: u64,
}

/// A visitor made of two functions.
struct FnVisitor<Enters, Takes>(Enters, Takes);

impl<Enters: Fn(&Node) -> bool, Takes: FnMut(u64, &Event)> Visitor for FnVisitor<Enters, Takes> {
    fn enters(&mut self, node: &Node) -> bool {
        self.0(node)
    }

    fn event(&mut self, id: u64, event: &Event) {
        self.1(id, event)
    }
}

/// Finds the match nearest to `from`, in order of start and id.
struct Search<'a> {
    matches: &'a Matches,
    direction: Direction,
    from: Option<(u64, u64)>,
    best: Option<Found>,
}

impl Search<'_> {
    /// What lies strictly between these is better than the best so far.
    fn bounds(&self) -> [Option<(u64, u64)>; 2] {
        let best = self.best.map(|best| (best.start, best.id));
        if self.is_backward() { [best, self.from] } else { [self.from, best] }
    }
}

impl Visitor for Search<'_> {
    fn is_backward(&self) -> bool {
        self.direction == Direction::Previous
    }

    fn enters(&mut self, node: &Node) -> bool {
        let [low, high] = self.bounds();
        node.names & self.matches.bits != 0
            && low.is_none_or(|(start, _)| node.end >= start)
            && high.is_none_or(|(start, _)| node.start <= start)
    }

    fn event(&mut self, id: u64, event: &Event) {
        let ([low, high], key) = (self.bounds(), (event.start, id));
        if low.is_none_or(|low| low < key)
            && high.is_none_or(|high| key < high)
            && self.matches.names.contains(&event.name)
        {
            self.best = Some(Found::new(id, event));
        }
    }
}

impl Timeline {
    fn walk(&self, wanted: impl Fn(&Track) -> bool, visitor: &mut impl Visitor) -> io::Result<()> {
        let rows = self.rows.iter().filter(|row| wanted(&self.tracks[row.track]));
        rows.filter_map(|row| row.tree.as_ref())
            .try_for_each(|tree| self.forest.walk(tree, visitor))
    }

    /// The event, and what is known of it beside its name and times.
    pub fn event(&self, id: u64) -> io::Result<Option<(Found, Facts)>> {
        let Some(event) = self.forest.event(id)? else { return Ok(None) };
        let mut facts = match self.track_of(event.place as usize).kind {
            TrackKind::Queue => vec![("Dispatch".into(), event.number.to_string())],
            TrackKind::Counter => vec![("Value".into(), f64::from_bits(event.number).to_string())],
            _ => Vec::new(),
        };
        if event.correlation != 0 {
            facts.push(("Correlation".into(), event.correlation.to_string()));
        }
        facts.extend(self.details.read(event.details)?);
        Ok(Some((Found::new(id, &event), facts)))
    }

    /// From GPU work to its launcher, or from a launcher to the first `limit` pieces of its work.
    pub fn links(&self, id: u64, limit: usize) -> io::Result<Links> {
        let mut links = Links::default();
        let Some(event) = self.forest.event(id)?.filter(|event| event.correlation != 0) else {
            return Ok(links);
        };
        let Some(launcher) = self.launcher(&event)? else { return Ok(links) };
        let keep_first = |events: &mut Vec<Found>| {
            events.sort_unstable_by_key(|found| (found.start, found.id));
            events.truncate(limit);
        };
        if self.track_of(event.place as usize).kind.is_gpu_work() {
            links = Links { count: 1, events: vec![launcher] };
        } else if launcher.id == id {
            self.visit_correlated(&event, TrackKind::is_gpu_work, |id, work| {
                links.count += 1;
                links.events.push(Found::new(id, work));
                if links.events.len() > 2 * limit {
                    keep_first(&mut links.events);
                }
            })?;
        }
        keep_first(&mut links.events);
        Ok(links)
    }

    /// The launcher of the work that has the correlation of `event`.
    fn launcher(&self, event: &Event) -> io::Result<Option<Found>> {
        let mut best = None;
        self.visit_correlated(
            event,
            |kind| kind == TrackKind::Thread,
            |id, region| {
                let kind = if region.number == CALL_DEPTH {
                    LauncherKind::Call
                } else {
                    LauncherKind::Marker
                };
                let precedence = kind.precedence(region.start);
                if best.is_none_or(|(best, _)| precedence < best) {
                    best = Some((precedence, Found::new(id, region)));
                }
            },
        )?;
        Ok(best.map(|(_, found)| found))
    }

    /// Correlations rise with time, or nearly, so few nodes span the wanted one and no second index is needed.
    fn visit_correlated(
        &self,
        event: &Event,
        is_wanted: impl Fn(TrackKind) -> bool,
        mut visit: impl FnMut(u64, &Event),
    ) -> io::Result<()> {
        let (process, correlation) =
            (self.track_of(event.place as usize).process_id, event.correlation);
        let enters =
            |&Node { correlations: [low, high], .. }: &Node| (low..=high).contains(&correlation);
        let takes = |id, other: &Event| {
            if other.correlation == correlation {
                visit(id, other);
            }
        };
        self.walk(
            |track| track.process_id == process && is_wanted(track.kind),
            &mut FnVisitor(enters, takes),
        )
    }

    /// A kernel or copy that starts at this time; with `dispatch`, only the kernel with that id.
    pub fn work_starting(&self, start: u64, dispatch: Option<u64>) -> io::Result<Option<Found>> {
        let mut found = None;
        let enters = |node: &Node| (node.start..=node.end).contains(&start);
        let takes = |id, event: &Event| {
            if event.start == start && dispatch.is_none_or(|number| number == event.number) {
                found.get_or_insert(Found::new(id, event));
            }
        };
        self.walk(|track| track.kind.is_gpu_work(), &mut FnVisitor(enters, takes))?;
        Ok(found)
    }

    /// Letter case does not count.
    pub fn matches(&self, text: &str) -> Matches {
        let text = text.to_lowercase();
        let mut matches = Matches { events: 0, names: HashSet::default(), bits: 0 };
        for (&name, named) in &self.names {
            if name != Name::default() && named.searched.contains(&text) {
                matches.events += named.events;
                matches.names.insert(name);
                matches.bits |= name_bit(name);
            }
        }
        matches
    }

    /// The match after or before `from`, which is a start and an id. Past the last match comes the first.
    pub fn search(
        &self,
        matches: &Matches,
        direction: Direction,
        from: (u64, u64),
    ) -> io::Result<Option<Found>> {
        for from in [Some(from), None] {
            let mut search = Search { matches, direction, from, best: None };
            self.walk(|_| true, &mut search)?;
            if search.best.is_some() {
                return Ok(search.best);
            }
        }
        Ok(None)
    }
}
