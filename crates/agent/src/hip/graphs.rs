//! The kernels of each executable graph. HIP reports them by name alone, so their sizes come from here.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};

use super::geometry::Geometry;
use super::runtime::{Handle, Inspector, Node};
use crate::system::lock;

#[derive(Clone)]
struct Kernel {
    name: Box<[u8]>,
    geometry: Geometry,
}

#[derive(Clone, Default)]
pub struct Graph {
    kernels: Vec<Kernel>,
    positions: HashMap<Handle, usize>,
    /// Without branches, the kernels run in this order.
    has_branches: bool,
    /// The geometry that all kernels of a name share, or an unknown one.
    by_name: OnceLock<HashMap<Box<[u8]>, Geometry>>,
}

impl Graph {
    fn add(&mut self, hip: &Inspector, graph: Handle) -> Option<()> {
        let (nodes, edges) = (hip.nodes(graph)?, hip.edges(graph)?);
        let chain = chain(&nodes, &edges);
        self.has_branches |= chain.is_none();
        for node in chain.unwrap_or(nodes) {
            match hip.node(node)? {
                Node::Kernel(name, geometry) => {
                    self.positions.insert(node, self.kernels.len());
                    self.kernels.push(Kernel { name, geometry });
                }
                Node::Graph(child) => self.add(hip, child)?,
                Node::Other => {}
            }
        }
        Some(())
    }

    pub fn kernel_count(&self) -> u32 {
        self.kernels.len() as u32
    }

    /// The geometry of the kernel that follows `reported` others. `None` if it is not the graph's, but one with which HIP
    /// copies or fills.
    #[inline]
    pub fn geometry(&self, reported: usize, name: &[u8]) -> Option<Geometry> {
        match self.kernels.get(reported) {
            Some(next) if !self.has_branches && *next.name == *name => Some(next.geometry),
            _ => self.by_name().get(name).copied(),
        }
    }

    fn by_name(&self) -> &HashMap<Box<[u8]>, Geometry> {
        self.by_name.get_or_init(|| {
            let mut geometries = HashMap::new();
            for Kernel { name, geometry } in &self.kernels {
                let shared = geometries.entry(name.clone()).or_insert(*geometry);
                if shared != geometry {
                    *shared = Geometry::default();
                }
            }
            geometries
        })
    }
}

/// The nodes in order, if each waits for the one before it.
fn chain(nodes: &[Handle], edges: &[(Handle, Handle)]) -> Option<Vec<Handle>> {
    let next: HashMap<_, _> = edges.iter().copied().collect();
    let waiting: HashSet<_> = edges.iter().map(|&(_, to)| to).collect();
    let first = nodes.iter().copied().find(|node| !waiting.contains(node));
    let path = std::iter::successors(first, |node| next.get(node).copied());
    Some(path.take(nodes.len()).collect::<Vec<_>>()).filter(|path| path.len() == nodes.len())
}

fn all() -> MutexGuard<'static, BTreeMap<Handle, Arc<Graph>>> {
    static GRAPHS: Mutex<BTreeMap<Handle, Arc<Graph>>> = Mutex::new(BTreeMap::new());
    lock(&GRAPHS)
}

pub fn get(executable: Handle) -> Option<Arc<Graph>> {
    all().get(&executable).cloned()
}

pub fn forget(executable: Handle) {
    all().remove(&executable);
}

/// The executable graph now does what `source` does.
pub fn learn(hip: &Inspector, executable: Handle, source: Handle) {
    let mut graph = Graph::default();
    match graph.add(hip, source) {
        Some(()) => _ = all().insert(executable, Arc::new(graph)),
        None => forget(executable),
    }
}

pub fn set_kernel(executable: Handle, node: Handle, kernel: Option<Node>) {
    let mut all = all();
    // Launches that are under way keep the graph as it was.
    let graph = all.get_mut(&executable).map(Arc::make_mut);
    match (graph.and_then(|graph| Some((*graph.positions.get(&node)?, graph))), kernel) {
        (Some((position, graph)), Some(Node::Kernel(name, geometry))) => {
            graph.kernels[position] = Kernel { name, geometry };
            graph.by_name.take();
        }
        _ => _ = all.remove(&executable),
    }
}
