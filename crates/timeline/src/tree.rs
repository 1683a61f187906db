//! Trees of events in order of start, written once from the leaves up.

use std::cmp::{Ordering, Reverse};
use std::io;

use bytemuck::{Pod, Zeroable};
use gfxprof_base::Spill;
use gfxprof_model::Name;

const FAN_OUT: usize = 64;
const MEMORY_BYTES: usize = 4 << 20;

/// The depth of a call. Other ranges on a thread have 0, so that a marker holds a call with the very same span.
pub const CALL_DEPTH: u64 = 1;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Event {
    pub start: u64,
    pub end: u64,
    /// 0 unless it is GPU work or can launch some.
    pub correlation: u64,
    /// A dispatch's id, the bits of a counter's value, or a region's depth.
    pub number: u64,
    /// Where `Details` keeps the rest.
    pub details: u64,
    /// Its track until it is laid out, and then its row.
    pub place: u32,
    pub name: Name,
}

/// What holds another comes before it.
impl Ord for Event {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        let key = |event: &Self| (event.place, event.start, Reverse(event.end), event.number);
        let rest = |event: &Self| (event.correlation, event.details, event.name);
        key(self).cmp(&key(other)).then_with(|| rest(self).cmp(&rest(other)))
    }
}

impl PartialOrd for Event {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// Sums up consecutive events.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Node {
    pub start: u64,
    pub end: u64,
    pub count: u64,
    pub busy: u64,
    longest: u64,
    /// The [`name_bit`] of every event.
    pub names: u64,
    pub correlations: [u64; 2],
    /// The range of a counter's values.
    pub values: [f64; 2],
    /// The number of its first child, among the events or the nodes.
    pub first: u64,
    children: u32,
    /// Of the longest event.
    pub name: Name,
}

pub fn name_bit(name: Name) -> u64 {
    1 << (name.0 % 64)
}

impl Node {
    #[inline]
    pub fn of(event: &Event, id: u64) -> Self {
        let duration = event.end - event.start;
        let lowest = if event.correlation == 0 { u64::MAX } else { event.correlation };
        Self {
            start: event.start,
            end: event.end,
            count: 1,
            busy: duration,
            longest: duration,
            names: name_bit(event.name),
            correlations: [lowest, event.correlation],
            values: [f64::from_bits(event.number); 2],
            first: id,
            children: 0,
            name: event.name,
        }
    }

    #[inline]
    pub fn absorb(&mut self, later: &Self) {
        self.end = self.end.max(later.end);
        self.count += later.count;
        self.busy = self.busy.saturating_add(later.busy);
        if later.longest > self.longest {
            (self.longest, self.name) = (later.longest, later.name);
        }
        self.names |= later.names;
        let ([low, high], [least, most]) = (self.correlations, self.values);
        self.correlations = [low.min(later.correlations[0]), high.max(later.correlations[1])];
        self.values = [least.min(later.values[0]), most.max(later.values[1])];
    }

    fn over(first: u64, mut children: impl ExactSizeIterator<Item = Self>) -> Self {
        let count = children.len() as u32;
        let mut node = children.next().expect("a node has children");
        children.for_each(|child| node.absorb(&child));
        Self { first, children: count, ..node }
    }
}

#[derive(Clone, Copy)]
pub struct Tree {
    pub root: Node,
    /// 0 if the root's children are events.
    height: usize,
}

/// An array on disk.
struct Shelf<T> {
    spill: Spill,
    count: u64,
    item: std::marker::PhantomData<T>,
}

impl<T: Pod> Default for Shelf<T> {
    fn default() -> Self {
        Self { spill: Spill::new(MEMORY_BYTES), count: 0, item: std::marker::PhantomData }
    }
}

impl<T: Pod> Shelf<T> {
    /// Returns the number of the first item.
    fn append(&mut self, items: &[T]) -> io::Result<u64> {
        self.spill.append(bytemuck::cast_slice(items))?;
        self.count += items.len() as u64;
        Ok(self.count - items.len() as u64)
    }

    fn read(&self, first: u64, count: usize, mut visit: impl FnMut(u64, T)) -> io::Result<()> {
        let (size, mut buffer) = (size_of::<T>(), Vec::new());
        let bytes = self.spill.read(first * size as u64, count * size, &mut buffer)?;
        for (number, item) in (first..).zip(bytes.chunks_exact(size)) {
            visit(number, bytemuck::pod_read_unaligned(item));
        }
        Ok(())
    }
}

/// What a walk through a tree does.
pub trait Visitor {
    /// Whether to enter the latest nodes first.
    fn is_backward(&self) -> bool {
        false
    }

    fn enters(&mut self, node: &Node) -> bool;

    fn event(&mut self, id: u64, event: &Event);
}

#[derive(Default)]
pub struct Forest {
    events: Shelf<Event>,
    nodes: Shelf<Node>,
}

impl Forest {
    pub fn event_count(&self) -> u64 {
        self.events.count
    }

    pub fn event(&self, id: u64) -> io::Result<Option<Event>> {
        let mut found = None;
        if id < self.events.count {
            self.events.read(id, 1, |_, event| found = Some(event))?;
        }
        Ok(found)
    }

    pub fn walk(&self, tree: &Tree, visitor: &mut impl Visitor) -> io::Result<()> {
        let (first, count) = (tree.root.first, tree.root.children as usize);
        if !visitor.enters(&tree.root) {
            return Ok(());
        }
        let Some(height) = tree.height.checked_sub(1) else {
            return self.events.read(first, count, |id, event| visitor.event(id, &event));
        };
        let mut children = Vec::with_capacity(count);
        self.nodes.read(first, count, |_, root| children.push(Tree { root, height }))?;
        if visitor.is_backward() {
            children.reverse();
        }
        children.iter().try_for_each(|child| self.walk(child, visitor))
    }
}

/// A tree that is being written.
#[derive(Default)]
pub struct TreeBuilder {
    events: Vec<Event>,
    /// By height, the nodes that have no parent yet.
    levels: Vec<Vec<Node>>,
}

impl TreeBuilder {
    /// The event pushed last, which may still be made longer.
    pub fn last(&mut self) -> Option<&mut Event> {
        self.events.last_mut()
    }

    #[inline]
    pub fn push(&mut self, event: Event, forest: &mut Forest) -> io::Result<()> {
        if self.events.len() == FAN_OUT {
            self.store_events(forest)?;
        }
        self.events.push(event);
        Ok(())
    }

    fn store_events(&mut self, forest: &mut Forest) -> io::Result<()> {
        let first = forest.events.append(&self.events)?;
        let node = Node::over(first, self.events.drain(..).map(|event| Node::of(&event, 0)));
        self.add(0, node, forest)
    }

    fn add(&mut self, height: usize, node: Node, forest: &mut Forest) -> io::Result<()> {
        if height == self.levels.len() {
            self.levels.push(Vec::new());
        } else if self.levels[height].len() == FAN_OUT {
            self.store_level(height, forest)?;
        }
        self.levels[height].push(node);
        Ok(())
    }

    fn store_level(&mut self, height: usize, forest: &mut Forest) -> io::Result<()> {
        let first = forest.nodes.append(&self.levels[height])?;
        let node = Node::over(first, self.levels[height].drain(..));
        self.add(height + 1, node, forest)
    }

    pub fn finish(mut self, forest: &mut Forest) -> io::Result<Option<Tree>> {
        if self.events.is_empty() {
            return Ok(None);
        }
        self.store_events(forest)?;
        let mut height = 0;
        while height + 1 < self.levels.len() || self.levels[height].len() > 1 {
            self.store_level(height, forest)?;
            height += 1;
        }
        Ok(Some(Tree { root: self.levels[height][0], height }))
    }
}
