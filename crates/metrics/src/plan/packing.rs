//! Packs groups of events into few passes. Groups may share events, and an event may be in several passes.
//!
//! Starting from the number of passes that the fullest block needs, a seeded local search moves groups between passes
//! until no block overflows, and takes one more pass if it cannot get there.

use super::slots::{EventSet, Events, Usage};

/// The search's effort for each group, at each number of passes.
const MOVES_PER_GROUP: usize = 1500;
/// The chance of accepting a move that overflows by one more slot.
const UPHILL_CHANCE: f64 = 0.004;

pub(super) fn pack(mut groups: Vec<EventSet>, events: &Events) -> Vec<EventSet> {
    // A group inside another goes wherever that one does.
    groups.sort_by(|left, right| right.len().cmp(&left.len()).then_with(|| left.cmp(right)));
    let mut maximal: Vec<EventSet> = Vec::new();
    for group in groups {
        if !maximal.iter().any(|larger| larger.is_superset(&group)) {
            maximal.push(group);
        }
    }
    // Lone events of one slot fill whatever slots are left, so the search need only leave enough of them.
    let fits_any_slot = |&event: &usize| matches!(events.costs[event][..], [(_, 1)]);
    let (lone, joint): (Vec<EventSet>, Vec<EventSet>) =
        maximal.into_iter().partition(|group| group.len() == 1 && group.iter().all(fits_any_slot));
    let lone: EventSet = lone.into_iter().flatten().collect();
    let needed = events.usage(&joint.iter().flatten().chain(&lone).copied().collect::<EventSet>());
    let at_least = needed
        .iter()
        .zip(&events.slots)
        .map(|(used, &slots)| used.div_ceil(slots))
        .max()
        .unwrap_or(0) as usize;

    let joint: Vec<Vec<usize>> =
        joint.iter().map(|group| group.iter().copied().collect()).collect();
    let search = |passes| Search::new(&joint, events, events.usage(&lone), passes).run();
    let mut passes =
        (at_least..).find_map(search).expect("with a pass for each group, everything fits");
    for event in lone {
        let has_room = |pass: &&mut EventSet| events.fit(&(&**pass | &EventSet::from([event])));
        passes.iter_mut().find(has_room).expect("the search left room").insert(event);
    }
    passes.retain(|pass| !pass.is_empty());
    passes
}

struct Search<'a> {
    groups: &'a [Vec<usize>],
    events: &'a Events,
    pass_of: Vec<usize>,
    /// By pass and event: how many groups need it there.
    wanted: Vec<Vec<u16>>,
    used: Vec<Usage>,
    /// Over all passes, with the lone events.
    total: Usage,
    /// Slots beyond what a pass has, plus slots that the lone events would lack.
    overflow: u32,
}

impl<'a> Search<'a> {
    fn new(groups: &'a [Vec<usize>], events: &'a Events, lone: Usage, passes: usize) -> Self {
        let (wanted, used) =
            (vec![vec![0; events.costs.len()]; passes], vec![vec![0; events.slots.len()]; passes]);
        Self { groups, events, pass_of: Vec::new(), wanted, used, total: lone, overflow: 0 }
    }

    fn run(mut self) -> Option<Vec<EventSet>> {
        let passes = self.used.len();
        for group in 0..self.groups.len() {
            let tried = |pass| {
                self.change(group, pass, true);
                let cost = (self.overflow, self.total.iter().sum::<u32>());
                self.change(group, pass, false);
                (cost, pass)
            };
            let (_, pass) = (0..passes).map(tried).min()?;
            self.change(group, pass, true);
            self.pass_of.push(pass);
        }

        let mut random = fastrand::Rng::with_seed(0);
        let mut pick = move |count: usize| random.u32(..count as u32) as usize;
        for _ in 0..MOVES_PER_GROUP * self.groups.len() {
            if self.overflow == 0 {
                break;
            }
            let (group, other, before) =
                (pick(self.groups.len()), pick(self.groups.len()), self.overflow);
            let from = self.pass_of[group];
            // Full passes only let groups trade places.
            let (to, partner) = if pick(2) == 0 {
                (self.pass_of[other], Some(other))
            } else {
                (pick(passes), None)
            };
            self.exchange(group, to, partner, from);
            let accepted =
                (before..self.overflow).all(|_| pick((1.0 / UPHILL_CHANCE) as usize) == 0);
            if !accepted {
                self.exchange(group, from, partner, to);
            }
        }
        let events_of =
            |wanted: &Vec<u16>| (0..wanted.len()).filter(|&event| wanted[event] > 0).collect();
        (self.overflow == 0).then(|| self.wanted.iter().map(events_of).collect())
    }

    fn exchange(&mut self, group: usize, to: usize, partner: Option<usize>, partner_to: usize) {
        for (group, to) in
            [(group, to)].into_iter().chain(partner.map(|partner| (partner, partner_to)))
        {
            self.change(group, self.pass_of[group], false);
            self.change(group, to, true);
            self.pass_of[group] = to;
        }
    }

    fn change(&mut self, group: usize, pass: usize, add: bool) {
        for &event in &self.groups[group] {
            let wanted = &mut self.wanted[pass][event];
            *wanted = if add { *wanted + 1 } else { *wanted - 1 };
            if *wanted != u16::from(add) {
                continue;
            }
            for &(block, cost) in &self.events.costs[event] {
                let (slots, passes) = (self.events.slots[block], self.used.len() as u32);
                for (used, room) in
                    [(&mut self.used[pass][block], slots), (&mut self.total[block], slots * passes)]
                {
                    self.overflow -= used.saturating_sub(room);
                    *used = if add { *used + cost } else { *used - cost };
                    self.overflow += used.saturating_sub(room);
                }
            }
        }
    }
}
