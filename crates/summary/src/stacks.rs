//! Sampled call stacks, as a tree and by function.

use std::cmp::Reverse;
use std::io;

use bytemuck::{Pod, Zeroable};
use foldhash::HashMap;
use gfxprof_base::Sorted;
use gfxprof_model::{Dictionary, Name, Region};
use serde::{Deserialize, Serialize};

/// rocprofiler-systems puts one frame of this name around all of a thread's samples.
const WRAPPER: &str = "samples [";
/// The flame graph leaves out calls with less than this share of the time, and keeps no more than this many.
const NARROWEST_SHARE: f64 = 1e-4;
const MOST_CALLS: usize = 20_000;

/// Sorted, a sample's frames are together, outermost first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Frame {
    thread: u64,
    start: u64,
    duration: u64,
    depth: u32,
    name: Name,
}

impl Frame {
    pub fn of(region: &Region) -> Option<Self> {
        let (thread, start, depth) =
            (region.thread.0.into(), region.span.start, region.depth.into());
        Some(Self { thread, start, duration: region.span.duration()?, depth, name: region.name })
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Function {
    pub name: String,
    /// The samples in which it was the innermost frame.
    pub self_samples: u64,
    pub self_ns: u64,
    /// With what it calls. Recursion counts once.
    pub total_ns: u64,
}

/// A function under one chain of callers.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Call {
    /// Indexes `Stacks::functions`.
    pub function: usize,
    pub depth: u32,
    /// Its place when each caller's calls are laid side by side, longest first.
    pub offset_ns: u64,
    pub total_ns: u64,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Stacks {
    pub samples: u64,
    /// The time that the samples stand for, over all threads.
    pub total_ns: u64,
    /// Most time of its own first.
    pub functions: Vec<Function>,
    /// Callers before their calls.
    pub flame: Vec<Call>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Node {
    /// 0 for the root, and otherwise 1 more than the caller's index.
    caller: usize,
    function: usize,
    total_ns: u64,
}

/// Every chain of calls, however rare. The trees of several ranks merge into that of all.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Tree {
    samples: u64,
    total_ns: u64,
    functions: Vec<Function>,
    /// Callers before their calls.
    nodes: Vec<Node>,
    #[serde(skip)]
    function_named: HashMap<String, usize>,
    #[serde(skip)]
    call_under: HashMap<(usize, usize), usize>,
}

impl Tree {
    pub fn of(frames: &Sorted<Frame>, dictionary: &Dictionary) -> io::Result<Self> {
        let (mut frames, mut tree) = (frames.read()?, Self::default());
        // Each name's function, and the last sample that it was seen in.
        let mut known = HashMap::<Name, (usize, u64)>::default();
        while let Some(&first) = frames.peek() {
            let (mut at, duration) = (0, first.duration);
            let is_same_sample = |frame: &Frame| {
                (frame.thread, frame.start, frame.duration) == (first.thread, first.start, duration)
            };
            while let Some(Frame { name, .. }) = frames.pop_if(is_same_sample)? {
                if at == 0 && dictionary.text(name).starts_with(WRAPPER) {
                    continue;
                }
                let (function, seen) =
                    known.entry(name).or_insert_with(|| (tree.function(dictionary.text(name)), 0));
                at = tree.add(Node { caller: at, function: *function, total_ns: duration });
                if std::mem::replace(seen, tree.samples + 1) != tree.samples + 1 {
                    grow(&mut tree.functions[*function].total_ns, duration);
                }
            }
            if at != 0 {
                let leaf = &mut tree.functions[tree.nodes[at - 1].function];
                leaf.self_samples += 1;
                grow(&mut leaf.self_ns, duration);
                tree.samples += 1;
                grow(&mut tree.total_ns, duration);
            }
        }
        Ok(tree)
    }

    fn function(&mut self, name: &str) -> usize {
        *self.function_named.entry(name.to_owned()).or_insert_with(|| {
            self.functions.push(Function { name: name.to_owned(), ..Function::default() });
            self.functions.len() - 1
        })
    }

    /// Returns the number by which the node's own calls name it.
    fn add(&mut self, node: Node) -> usize {
        let number = *self.call_under.entry((node.caller, node.function)).or_insert_with(|| {
            self.nodes.push(Node { total_ns: 0, ..node });
            self.nodes.len()
        });
        grow(&mut self.nodes[number - 1].total_ns, node.total_ns);
        number
    }

    pub fn merge(&mut self, other: Self) {
        self.samples += other.samples;
        grow(&mut self.total_ns, other.total_ns);
        let place = |function: Function| {
            let place = self.function(&function.name);
            let sum = &mut self.functions[place];
            sum.self_samples += function.self_samples;
            grow(&mut sum.self_ns, function.self_ns);
            grow(&mut sum.total_ns, function.total_ns);
            place
        };
        let places: Vec<usize> = other.functions.into_iter().map(place).collect();
        let mut numbers = vec![0];
        for Node { caller, function, total_ns } in other.nodes {
            let node = Node { caller: numbers[caller], function: places[function], total_ns };
            numbers.push(self.add(node));
        }
    }

    pub fn finish(self) -> Stacks {
        let Self { samples, total_ns, functions, mut nodes, .. } = self;
        let mut functions: Vec<_> = functions.into_iter().enumerate().collect();
        functions.sort_by_cached_key(|(_, function)| {
            (Reverse((function.self_ns, function.total_ns)), function.name.clone())
        });
        let mut places = vec![0; functions.len()];
        functions.iter().enumerate().for_each(|(place, (old, _))| places[*old] = place);
        nodes.iter_mut().for_each(|node| node.function = places[node.function]);
        let functions = functions.into_iter().map(|(_, function)| function).collect();
        Stacks { samples, total_ns, functions, flame: lay_out(&nodes, total_ns) }
    }
}

fn grow(sum: &mut u64, time: u64) {
    *sum = sum.saturating_add(time);
}

fn lay_out(nodes: &[Node], whole_ns: u64) -> Vec<Call> {
    let mut times: Vec<u64> = nodes.iter().map(|node| node.total_ns).collect();
    times.sort_unstable_by_key(|&time| Reverse(time));
    let too_narrow = times
        .get(MOST_CALLS)
        .map_or(0, |&time| time)
        .max((whole_ns as f64 * NARROWEST_SHARE) as u64);
    let mut children = vec![Vec::new(); nodes.len() + 1];
    for (number, node) in (1..).zip(nodes).filter(|(_, node)| node.total_ns > too_narrow) {
        children[node.caller].push((Reverse(node.total_ns), node.function, number));
    }
    let (mut calls, mut pending) = (Vec::new(), vec![(0, 0, 0u64)]);
    while let Some((node, depth, mut offset_ns)) = pending.pop() {
        children[node].sort_unstable();
        for &(Reverse(total_ns), function, child) in &children[node] {
            calls.push(Call { function, depth, offset_ns, total_ns });
            pending.push((child, depth + 1, offset_ns));
            offset_ns = offset_ns.saturating_add(total_ns);
        }
    }
    calls
}
