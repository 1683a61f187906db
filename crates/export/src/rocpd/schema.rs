//! rocpd's tables as data. AMD's tools compare a file's columns, keys and checks with their own, so none may differ.

use Kind::*;

/// The layouts that are written. The later one is used only for graph ids, since ROCm 7 cannot read it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Version {
    Original,
    Graphs,
}

#[derive(Clone, Copy)]
enum Kind {
    /// A declared type and its constraints.
    Plain(&'static str),
    /// The id of a row in another table.
    May(&'static str),
    Must(&'static str),
    OneOf(&'static str),
    Device,
    /// Only in [`Version::Graphs`].
    GraphId,
}

/// Columns of one kind, separated by spaces.
type Columns = (&'static str, Kind);

const INTEGER: Kind = Plain("INTEGER");
const REQUIRED_INTEGER: Kind = Plain("INTEGER NOT NULL");
const BIGINT: Kind = Plain("BIGINT");
const TEXT: Kind = Plain("TEXT");
const REQUIRED_TEXT: Kind = Plain("TEXT NOT NULL");
const BLANK_TEXT: Kind = Plain(r#"TEXT DEFAULT """#);
const JSON: Kind = Plain(r#"JSONB NOT NULL DEFAULT "{}""#);

const NODE: Columns = ("nid", Must("info_node"));
const PROCESS: Columns = ("pid", Must("info_process"));
const THREAD: Columns = ("tid", May("info_thread"));
const AGENT: Columns = ("agent_id", May("info_agent"));
const QUEUE: Columns = ("queue_id", May("info_queue"));
const STREAM: Columns = ("stream_id", May("info_stream"));
const EVENT: Columns = ("event_id", May("event"));
const SPAN: Columns = ("start end", Plain("BIGINT NOT NULL"));
const GRAPH: Columns = ("graph_exec_id graph_node_id", GraphId);
const REGION_NAME: Columns = ("region_name_id", May("string"));
const EXTRA: Columns = ("extdata", JSON);

/// Each table also starts with `id` and, but for the metadata, `guid`.
#[rustfmt::skip]
const TABLES: &[(&str, &[Columns])] = &[
    ("metadata", &[("tag value", REQUIRED_TEXT)]),
    ("string", &[("string", Plain("TEXT NOT NULL UNIQUE ON CONFLICT ABORT"))]),
    ("info_node", &[
        ("hash", Plain("BIGINT NOT NULL UNIQUE")), ("machine_id", Plain("TEXT NOT NULL UNIQUE")),
        ("system_name hostname release version hardware_name domain_name", TEXT),
    ]),
    ("info_process", &[
        NODE, ("ppid", INTEGER), ("pid", REQUIRED_INTEGER), ("init fini start end", BIGINT), ("command", TEXT),
        ("environment", JSON), EXTRA,
    ]),
    ("info_thread", &[
        NODE, ("ppid", INTEGER), PROCESS, ("tid", REQUIRED_INTEGER), ("name", TEXT), ("start end", BIGINT), EXTRA,
    ]),
    ("info_agent", &[
        NODE, PROCESS, ("type", Device), ("absolute_index logical_index type_index uuid", INTEGER),
        ("name model_name vendor_name product_name user_name", TEXT), EXTRA,
    ]),
    ("info_queue", &[NODE, PROCESS, ("name", TEXT), EXTRA]),
    ("info_stream", &[NODE, PROCESS, ("name", TEXT), EXTRA]),
    ("info_pmc", &[
        NODE, PROCESS, AGENT, ("target_arch", Device), ("event_code", Plain("INT")), ("instance_id", INTEGER),
        ("name symbol", REQUIRED_TEXT), ("description", TEXT), ("long_description", BLANK_TEXT), ("component", TEXT),
        ("units", BLANK_TEXT), ("value_type", OneOf("ABS ACCUM RELATIVE")), ("block expression", TEXT),
        ("is_constant is_derived", INTEGER), EXTRA,
    ]),
    ("info_code_object", &[
        NODE, PROCESS, AGENT, ("uri", TEXT), ("load_base load_size load_delta", BIGINT),
        ("storage_type", OneOf("FILE MEMORY")), EXTRA,
    ]),
    ("info_kernel_symbol", &[
        NODE, PROCESS, ("code_object_id", Must("info_code_object")), ("kernel_name display_name", TEXT),
        ("kernel_object kernarg_segment_size kernarg_segment_alignment", INTEGER),
        ("group_segment_size private_segment_size sgpr_count arch_vgpr_count accum_vgpr_count", INTEGER), EXTRA,
    ]),
    ("track", &[NODE, ("pid", May("info_process")), THREAD, ("name_id", May("string")), EXTRA]),
    ("event", &[
        ("category_id", May("string")), ("stack_id parent_stack_id correlation_id", INTEGER),
        ("call_stack line_info", JSON), EXTRA,
    ]),
    ("arg", &[
        ("event_id", Must("event")), ("position", REQUIRED_INTEGER), ("type name", REQUIRED_TEXT), ("value", TEXT), EXTRA,
    ]),
    ("pmc_event", &[
        EVENT, ("pmc_id", Must("info_pmc")), ("value", Plain("REAL DEFAULT 0.0")),
        ("extdata", Plain(r#"JSONB DEFAULT "{}""#)),
    ]),
    ("region", &[NODE, PROCESS, ("tid", Must("info_thread")), SPAN, ("name_id", Must("string")), EVENT, EXTRA]),
    ("sample", &[("track_id", Must("track")), ("timestamp", Plain("BIGINT NOT NULL")), EVENT, EXTRA]),
    ("kernel_dispatch", &[
        NODE, PROCESS, THREAD, ("agent_id", Must("info_agent")), ("kernel_id", Must("info_kernel_symbol")),
        ("dispatch_id", REQUIRED_INTEGER), ("queue_id", Must("info_queue")), ("stream_id", Must("info_stream")), SPAN,
        ("private_segment_size group_segment_size", INTEGER),
        ("workgroup_size_x workgroup_size_y workgroup_size_z grid_size_x grid_size_y grid_size_z", REQUIRED_INTEGER),
        GRAPH, REGION_NAME, EVENT, EXTRA,
    ]),
    ("memory_copy", &[
        NODE, PROCESS, THREAD, SPAN, ("name_id", Must("string")),
        ("dst_agent_id", May("info_agent")), ("dst_address", INTEGER),
        ("src_agent_id", May("info_agent")), ("src_address", INTEGER),
        ("size", REQUIRED_INTEGER), QUEUE, STREAM, GRAPH, REGION_NAME, EVENT, EXTRA,
    ]),
    ("memory_allocate", &[
        NODE, PROCESS, THREAD, AGENT, ("type", OneOf("ALLOC FREE REALLOC RECLAIM")),
        ("level", OneOf("REAL VIRTUAL SCRATCH")), SPAN, ("address", INTEGER), ("size", REQUIRED_INTEGER),
        QUEUE, STREAM, EVENT, EXTRA,
    ]),
    ("graph_launch", &[
        NODE, PROCESS, THREAD, AGENT, QUEUE, SPAN, ("graph_exec_id", REQUIRED_INTEGER),
        ("kernel_dispatch_count", Plain("INTEGER NOT NULL DEFAULT 0")), EVENT, EXTRA,
    ]),
];

/// Without `rocpd_` and the suffix.
pub(super) fn table_names() -> impl Iterator<Item = &'static str> {
    TABLES.iter().map(|(name, _)| *name)
}

/// What names one process's tables. Both parts hold only letters, digits, `_` and `-`, so they are safe in SQL.
#[derive(Clone, Debug)]
pub struct Identity {
    pub guid: String,
    pub suffix: String,
}

impl Identity {
    pub fn new(guid: &str) -> Option<Self> {
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "_-".contains(letter);
        (!guid.is_empty() && guid.chars().all(is_plain))
            .then(|| Self { guid: guid.into(), suffix: format!("_{}", guid.replace('-', "_")) })
    }

    pub fn table(&self, name: &str) -> String {
        format!("rocpd_{name}{}", self.suffix)
    }
}

impl Version {
    /// The name of each table, with the statement that creates it.
    pub fn tables(self, identity: &Identity) -> impl Iterator<Item = (&'static str, String)> {
        TABLES
            .iter()
            .filter(move |(name, _)| *name != "graph_launch" || self == Self::Graphs)
            .map(move |(name, columns)| (*name, self.create(name, columns, identity)))
    }

    fn create(self, table: &str, groups: &[Columns], identity: &Identity) -> String {
        let mut columns = vec![r#""id" INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT"#.to_owned()];
        if table != "metadata" {
            columns.push(format!(r#""guid" TEXT NOT NULL DEFAULT "{}""#, identity.guid));
        }
        for (names, kind) in groups {
            let declare =
                |name| Some(format!(r#""{name}" {}"#, self.declare(name, *kind, identity)?));
            columns.extend(names.split(' ').filter_map(declare));
        }
        format!("CREATE TABLE `{}` ({})", identity.table(table), columns.join(", "))
    }

    fn declare(self, name: &str, kind: Kind, identity: &Identity) -> Option<String> {
        let key = |table| format!("REFERENCES `{}` (id) ON UPDATE CASCADE", identity.table(table));
        let one_of =
            |words: &str| format!(r#"TEXT CHECK ("{name}" IN ('{}'))"#, words.replace(' ', "', '"));
        Some(match (kind, self) {
            (Plain(declaration), _) => declaration.into(),
            (May(table), _) => format!("INTEGER {}", key(table)),
            (Must(table), _) => format!("INTEGER NOT NULL {}", key(table)),
            (OneOf(words), _) => one_of(words),
            (Device, Self::Original) => one_of("CPU GPU"),
            (Device, Self::Graphs) => one_of("CPU GPU NIC"),
            (GraphId, Self::Original) => return None,
            (GraphId, Self::Graphs) => "INTEGER NOT NULL DEFAULT 0".into(),
        })
    }

    /// The metadata that states it.
    pub fn tags(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Original => &[("schema_version", "3")],
            Self::Graphs => &[
                ("schema_version", "3.0.2"),
                ("schema_version_major", "3"),
                ("schema_version_minor", "0"),
                ("schema_version_patch", "2"),
            ],
        }
    }
}
