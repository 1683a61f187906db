//! The GPUs' names, from the HSA runtime under HIP.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::sync::OnceLock;

use crate::loader::{self, Library};
use crate::recorder::Thread;
use crate::system::text_of;

// `hsa_agent_info_t` and `hsa_amd_agent_info_t`.
const NAME: u32 = 0;
const DEVICE_TYPE: u32 = 17;
const DRIVER_NODE: u32 = 0xa004;
const PRODUCT_NAME: u32 = 0xa009;
/// Under the driver's names for them.
const PROPERTIES: [(&str, u32); 5] = [
    ("wave_front_size", 6),
    ("device_id", 0xa000),
    ("cu_count", 0xa002),
    ("max_waves_per_cu", 0xa00a),
    ("simd_per_cu", 0xa00b),
];
const GPU: u32 = 1;

/// No attribute that is asked for is larger.
#[repr(C, align(8))]
struct Value([u8; 64]);

type Each = extern "C" fn(u64, &mut Vec<u64>) -> c_int;

struct Hsa {
    iterate_agents: extern "C" fn(Each, &mut Vec<u64>) -> c_int,
    get_info: extern "C" fn(u64, u32, &mut Value) -> c_int,
}

impl Hsa {
    fn of(library: &Library) -> Option<Self> {
        // SAFETY: the types are those of `hsa.h`.
        unsafe {
            let iterate_agents = library.function(c"hsa_iterate_agents")?;
            Some(Self { iterate_agents, get_info: library.function(c"hsa_agent_get_info")? })
        }
    }

    /// Each GPU's node and facts. A copy of the runtime that is not in use has none.
    fn gpus(&self) -> Option<Vec<(u32, String)>> {
        extern "C" fn each(agent: u64, agents: &mut Vec<u64>) -> c_int {
            agents.push(agent);
            0
        }
        let mut agents = vec![];
        (self.iterate_agents)(each, &mut agents);
        let info = |agent, attribute| {
            let mut value = Value([0; _]);
            ((self.get_info)(agent, attribute, &mut value) == 0).then_some(value.0)
        };
        let number =
            |agent, attribute| Some(u32::from_ne_bytes(*info(agent, attribute)?.first_chunk()?));
        agents.retain(|&agent| number(agent, DEVICE_TYPE) == Some(GPU));
        let describe = |(index, &agent)| {
            let (node, name) = (number(agent, DRIVER_NODE)?, text_of(&info(agent, NAME)?));
            let product = text_of(&info(agent, PRODUCT_NAME)?);
            let mut facts = format!("node={node}\nindex={index}\nname={name}\nproduct={product}\n");
            let line = |(key, attribute)| Some(format!("{key}={}\n", number(agent, attribute)?));
            facts.extend(PROPERTIES.into_iter().filter_map(line));
            Some((node, facts))
        };
        (!agents.is_empty()).then(|| agents.iter().enumerate().filter_map(describe).collect())
    }
}

/// Has the thread's writer describe the GPUs, unless it has. A GPU's number in the records is its node.
#[inline]
pub fn describe(thread: &mut Thread) {
    static GPUS: OnceLock<Vec<(u32, String)>> = OnceLock::new();
    let find = || loader::find(|library| Hsa::of(library)?.gpus()).unwrap_or_default();
    thread.describe_devices(|| GPUS.get_or_init(find));
}
