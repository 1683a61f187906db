//! The facts of events that only a picked event shows, kept on disk as pairs of texts.

use std::io;

use foldhash::HashMap;
use gfxprof_base::Spill;
use gfxprof_model::labels::known;
use gfxprof_model::{
    AgentId, AgentKind, Allocation, Dictionary, Dispatch, KernelId, MemoryCopy, Name, Span,
    StreamId,
};

const BLOCK_BYTES: usize = 64 << 10;
const MEMORY_BYTES: usize = 4 << 20;
const MAX_SHARED: usize = 1 << 15;

pub type Facts = Vec<(String, String)>;

/// All that the facts of most events depend on, so that those alike share one copy.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum SharedFacts {
    Dispatch(KernelId, Option<StreamId>, [[u32; 3]; 2], [u32; 4]),
    Region(Name),
}

impl SharedFacts {
    #[inline]
    pub fn of(dispatch: &Dispatch) -> Self {
        let &Dispatch { kernel, stream, grid, workgroup, lds, scratch, .. } = dispatch;
        let numbers = [lds, scratch, dispatch.graph_exec, dispatch.graph_node];
        Self::Dispatch(kernel, stream, [grid, workgroup], numbers)
    }

    pub fn facts(self, dictionary: &Dictionary) -> Facts {
        let (kernel, stream, sizes, [lds, scratch, graph, node]) = match self {
            Self::Region(category) => {
                let category = dictionary.text(category);
                return facts([("Category", (!category.is_empty()).then(|| category.into()))]);
            }
            Self::Dispatch(kernel, stream, sizes, numbers) => (kernel, stream, sizes, numbers),
        };
        let kernel = &dictionary.kernels[kernel];
        let [grid, workgroup] = sizes.map(|[x, y, z]| (x > 0).then(|| format!("{x} × {y} × {z}")));
        facts([
            ("Grid", grid),
            ("Workgroup", workgroup),
            ("Stream", stream.map(|id| dictionary.streams[id].name.clone())),
            ("LDS bytes", number(lds)),
            ("Scratch bytes", number(scratch)),
            ("VGPRs", number(kernel.vgprs)),
            ("AGPRs", number(kernel.accum_vgprs)),
            ("SGPRs", number(kernel.sgprs)),
            ("Graph", number(graph)),
            ("Graph node", number(node)),
        ])
    }
}

fn facts<const N: usize>(pairs: [(&str, Option<String>); N]) -> Facts {
    pairs.into_iter().filter_map(|(name, value)| Some((name.into(), value?))).collect()
}

fn number(number: impl Into<u64>) -> Option<String> {
    known(number.into()).map(|number| number.to_string())
}

fn address(address: u64) -> Option<String> {
    known(address).map(|address| format!("{address:#x}"))
}

fn agent(agent: Option<AgentId>, dictionary: &Dictionary) -> Option<String> {
    let agent = &dictionary.agents[agent?];
    Some(if agent.kind == AgentKind::Cpu { "Host".into() } else { format!("GPU {}", agent.number) })
}

pub fn of_copy(copy: &MemoryCopy, dictionary: &Dictionary) -> Facts {
    facts([
        ("Bytes", copy.bytes.map(|bytes| bytes.to_string())),
        ("From", agent(copy.source, dictionary)),
        ("To", agent(copy.destination, dictionary)),
        ("Source address", address(copy.source_address)),
        ("Destination address", address(copy.destination_address)),
        ("Stream", copy.stream.map(|id| dictionary.streams[id].name.clone())),
    ])
}

pub fn of_allocation(allocation: &Allocation, dictionary: &Dictionary) -> Facts {
    facts([
        ("Bytes", number(allocation.bytes)),
        ("On", agent(allocation.agent, dictionary)),
        ("Address", address(allocation.address)),
    ])
}

pub struct Details {
    spill: Spill,
    stored: u64,
    /// Follows the stored bytes. Each entry is a length and then JSON.
    block: Vec<u8>,
    shared: HashMap<SharedFacts, u64>,
}

impl Default for Details {
    fn default() -> Self {
        let spill = Spill::new(MEMORY_BYTES);
        Self { spill, stored: 0, block: Vec::new(), shared: HashMap::default() }
    }
}

impl Details {
    /// Returns where the facts are kept. `own` are those that the shared does not give.
    #[inline]
    pub fn add_shared(
        &mut self,
        shared: SharedFacts,
        span: Span,
        own: Facts,
        dictionary: &Dictionary,
    ) -> io::Result<u64> {
        if !own.is_empty() || span.duration().is_none() {
            return self.add(span, shared.facts(dictionary).into_iter().chain(own).collect());
        }
        if let Some(&offset) = self.shared.get(&shared) {
            return Ok(offset);
        }
        if self.shared.len() == MAX_SHARED {
            self.shared.clear();
        }
        let offset = self.add(span, shared.facts(dictionary))?;
        self.shared.insert(shared, offset);
        Ok(offset)
    }

    pub fn add(&mut self, span: Span, mut facts: Facts) -> io::Result<u64> {
        if span.duration().is_none() {
            facts.insert(0, (UNFINISHED.into(), "no end after its start was recorded".into()));
        }
        let (offset, text) = (self.stored + self.block.len() as u64, serde_json::to_vec(&facts)?);
        self.block.extend((text.len() as u64).to_le_bytes());
        self.block.extend(text);
        if self.block.len() >= BLOCK_BYTES {
            self.flush()?;
        }
        Ok(offset)
    }

    pub fn flush(&mut self) -> io::Result<()> {
        self.spill.append(&self.block)?;
        self.stored += self.block.len() as u64;
        self.block.clear();
        Ok(())
    }

    /// After a flush.
    pub fn read(&self, offset: u64) -> io::Result<Facts> {
        let mut buffer = Vec::new();
        let length =
            u64::from_le(bytemuck::pod_read_unaligned(self.spill.read(offset, 8, &mut buffer)?));
        Ok(serde_json::from_slice(self.spill.read(offset + 8, length as usize, &mut buffer)?)?)
    }
}

/// The first fact of an event that has no length to show.
const UNFINISHED: &str = "Unfinished";
