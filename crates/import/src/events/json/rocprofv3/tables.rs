//! What the numbers in one process's records stand for.

use foldhash::HashMap;
use gfxprof_model::{Agent, AgentKind, Counter, Domain, Kernel, Name, Process, RegionKind};

use crate::events::Scan;
use crate::events::json::parser::{Members, Text, elements};
use crate::events::json::reader::{Reader, Step};

const TABLES: [&str; 5] = ["metadata", "agents", "counters", "strings", "kernel_symbols"];

#[derive(Default)]
pub(super) struct Tables {
    pub process: Process,
    /// With their handles.
    pub agents: Vec<(u64, Agent)>,
    pub counters: HashMap<u64, Counter>,
    pub kernels: HashMap<u64, Kernel>,
    /// By a record's `kind`.
    pub kinds: Vec<Kind>,
    /// By correlation.
    pub messages: HashMap<u64, Name>,
    /// The names that `--kernel-rename` gave, by external correlation.
    pub renames: HashMap<u64, Name>,
    read: [bool; TABLES.len()],
}

#[derive(Default)]
pub(super) struct Kind {
    pub name: Name,
    pub region: RegionKind,
    pub operations: Vec<Name>,
}

/// Calls `row` with each object of an array.
fn rows(reader: &mut Reader, mut row: impl FnMut(Members)) -> Step {
    reader.array(|reader| reader.record(&[], |parser| parser.members().map(&mut row)).map(drop))
}

impl Tables {
    pub fn is_complete(&self) -> bool {
        self.read.iter().all(|read| *read)
    }

    /// Reads the value of `key` if it is a table, and otherwise passes it.
    pub fn read(&mut self, reader: &mut Reader, key: &str, scan: Scan) -> Step {
        let Some(table) = TABLES.iter().position(|table| *table == key) else {
            return reader.skip();
        };
        let name = |text: Text| scan.dictionary.name(&text.decode());
        match key {
            "metadata" => self.process = reader.parse(|parser| Ok(process(&parser.members()?)))?,
            "agents" => rows(reader, |row| {
                self.agents.push((row.number("id").unwrap_or(0), agent(&row, &self.agents)))
            })?,
            "counters" if scan.wants.counter_values => rows(reader, |row| {
                self.counters.insert(row.number("id").unwrap_or(0), counter(&row));
            })?,
            "kernel_symbols" if scan.wants.dispatches => rows(reader, |row| {
                let (number, symbol) =
                    (row.number("kernel_id").unwrap_or(0), row.get("kernel_name"));
                let shown =
                    Some(row.get("formatted_kernel_name")).filter(|text| !text.0.is_empty());
                let small = |key| row.number(key).unwrap_or(0) as u32;
                let vgprs = small("arch_vgpr_count");
                let kernel = Kernel {
                    number,
                    name: name(shown.unwrap_or(symbol)),
                    symbol: name(symbol),
                    vgprs,
                    accum_vgprs: accum_vgprs(small("accum_vgpr_count"), vgprs),
                    sgprs: small("sgpr_count"),
                    static_lds: small("group_segment_size"),
                    static_scratch: small("private_segment_size"),
                    ..Kernel::default()
                };
                self.kernels.insert(number, kernel);
            })?,
            "strings" => reader.object(|reader, key| self.read_strings(reader, key, scan))?,
            _ => reader.skip()?,
        }
        self.read[table] = true;
        Ok(())
    }

    fn read_strings(&mut self, reader: &mut Reader, key: &str, scan: Scan) -> Step {
        let name = |text: Text| scan.dictionary.name(&text.decode());
        let pairs = |reader: &mut Reader, names: &mut HashMap<u64, Name>| {
            rows(reader, |row| {
                names.extend(row.number("key").map(|key| (key, name(row.get("value")))))
            })
        };
        match key {
            "buffer_records" => rows(reader, |row| {
                self.kinds.push(Kind {
                    name: name(row.get("kind")),
                    region: Domain::of(&row.text("kind")).region_kind(),
                    operations: elements(row.get("operations")).into_iter().map(name).collect(),
                })
            }),
            "marker_api" if scan.wants.regions => pairs(reader, &mut self.messages),
            "correlation_id" => reader.object(|reader, key| {
                if key == "external" { pairs(reader, &mut self.renames) } else { reader.skip() }
            }),
            _ => reader.skip(),
        }
    }
}

fn process(metadata: &Members) -> Process {
    let words: Vec<_> = elements(metadata.get("command")).into_iter().map(Text::decode).collect();
    Process {
        host: Members::of(metadata.get("node")).text("hostname"),
        pid: metadata.number("pid").unwrap_or(0),
        parent_pid: metadata.number("ppid").unwrap_or(0),
        command: words.join(" "),
        span: metadata
            .number("init_time")
            .zip(metadata.number("fini_time"))
            .filter(|(start, end)| start < end),
        ..Process::default()
    }
}

fn agent(row: &Members, earlier: &[(u64, Agent)]) -> Agent {
    let kind = match row.number("type") {
        Some(1) => AgentKind::Cpu,
        Some(2) => AgentKind::Gpu,
        _ => AgentKind::Other,
    };
    let node = row.number("node_id").unwrap_or(earlier.len() as u64);
    let of_its_kind = earlier.iter().filter(|(_, agent)| agent.kind == kind).count() as u64;
    let is_property = |key: &[u8], value: Text| {
        !matches!(key, b"size" | b"type") && !matches!(value.0, [b'{' | b'[', ..])
    };
    let properties = row.0.iter().filter(|(key, value)| is_property(key, *value));
    Agent {
        kind,
        number: row.number("logical_node_id").unwrap_or(node),
        absolute_index: node,
        type_index: row.number("logical_node_type_id").unwrap_or(of_its_kind),
        name: row.text("name"),
        product: row.text("product_name"),
        properties: properties
            .map(|(key, value)| (Text(key).decode().into_owned(), value.decode().into_owned()))
            .collect(),
        ..Agent::default()
    }
}

/// Before ROCm 7 the SDK gives `granules * (8 - vgprs)`, wrapped to 32 bits, for `granules * 8 - vgprs`.
fn accum_vgprs(recorded: u32, vgprs: u32) -> u32 {
    const GRANULE: i64 = 8;
    let (product, vgprs) = (i64::from(recorded as i32), i64::from(vgprs));
    if product >= 0 {
        return recorded;
    }
    let granules = product.checked_div(GRANULE - vgprs).unwrap_or(0);
    u32::try_from(granules * GRANULE - vgprs).unwrap_or(0)
}

fn counter(row: &Members) -> Counter {
    Counter {
        name: row.text("name"),
        symbol: row.text("name"),
        description: row.text("description"),
        block: row.text("block"),
        expression: row.text("expression"),
        ..Counter::default()
    }
}
