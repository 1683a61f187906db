//! rocpd's standard views, with the columns and rows of AMD's.
//!
//! Unlike theirs, `threads` and `memory_allocations` do not repeat rows when processes share ids.

use super::select::Select;
use super::shape::union_all;

const HOST: &str = "nid=n.id n.machine_id n.system_name n.hostname system_release=n.release \
                    system_version=n.version guid";
const STACK: &str = "e.extdata e.call_stack e.line_info";
const GRAPH: &str = "graph_exec_id graph_node_id";

/// Where a view's rows go in its frame.
const ROWS: &str = "{rows}";

/// Whether a table, such as `rocpd_region`, has a column.
type Has<'a> = &'a dyn Fn(&str, &str) -> bool;

pub struct View {
    pub name: &'static str,
    frame: String,
    /// No row of these draws on more than one process.
    parts: Vec<Select>,
}

impl View {
    fn new(name: &'static str, frame: impl Into<String>, parts: impl Into<Vec<Select>>) -> Self {
        Self { name, frame: frame.into(), parts: parts.into() }
    }

    pub fn sql(&self) -> String {
        self.sql_by_process(&[""])
    }

    /// The same rows, from joins within each process. Those follow primary keys, while to join the views of all processes
    /// SQLite first copies and indexes them.
    pub fn sql_by_process(&self, suffixes: &[&str]) -> String {
        let terms =
            self.parts.iter().flat_map(|part| suffixes.iter().map(|suffix| part.sql(suffix)));
        self.frame.replace(ROWS, &union_all(terms.collect()))
    }
}

/// Every view that suits the tables, but for those that only unite a table of each process.
pub fn views(has: Has) -> Vec<View> {
    let rows =
        descriptions().into_iter().chain(host_work()).chain(gpu_work(has)).chain(counters(has));
    let plain = rows.map(|(name, select)| View::new(name, ROWS, [select]));
    plain.chain([scratch_memory()]).chain(totals()).collect()
}

fn descriptions() -> Vec<(&'static str, Select)> {
    let on_agent = |table| {
        Select::from(table)
            .process("x")
            .join("info_agent", "a", "x.agent_id")
            .show("id guid nid p.pid agent_abs_index=a.absolute_index")
    };
    let code_objects = on_agent("info_code_object")
        .show("uri load_base load_size load_delta storage_type_str=storage_type")
        .extra("code_object_size=size storage_type memory_base memory_size");
    let counters =
        on_agent("info_pmc").show("is_constant is_derived name description block expression");
    let symbols = Select::from("info_kernel_symbol")
        .process("x")
        .show("id guid nid p.pid code_object_id kernel_name display_name kernel_object")
        .show("kernarg_segment_size kernarg_segment_alignment group_segment_size")
        .show("private_segment_size sgpr_count arch_vgpr_count accum_vgpr_count")
        .extra("kernel_symbol_size=size kernel_id kernel_code_entry_byte_offset")
        .extra("formatted_kernel_name demangled_kernel_name truncated_kernel_name")
        .extra("kernel_address=kernel_address.handle");
    let on_host = |table| Select::from(table).join("info_node", "n", "x.nid").show(HOST);
    vec![
        ("code_objects", code_objects),
        ("kernel_symbols", symbols),
        ("pmc_info", counters),
        ("processes", on_host("info_process").show("ppid pid init start end fini command")),
        ("threads", on_host("info_thread").process("x").show("p.ppid p.pid tid start end name")),
    ]
}

fn host_work() -> Vec<(&'static str, Select)> {
    let named = |select: Select, owner: &str| {
        let columns = format!("id guid category=c.string name=s.string {owner}.nid p.pid t.tid");
        select.event().thread(owner).show(&columns)
    };
    let linked = |select: Select| select.show("event_id").links().show(STACK);
    let regions = named(Select::from("region").join("string", "s", "x.name_id"), "x").span("x");
    let samples = || {
        let tracked = Select::from("sample").join("track", "k", "x.track_id");
        named(tracked.maybe("string", "s", "k.name_id"), "k")
    };
    let instants = samples().show("start=timestamp END=timestamp").value("duration", "0");
    let region_arguments = Select::from("region")
        .join("event", "e", "x.event_id")
        .of_event("arg", "g", "x.event_id")
        .process("x")
        .show("id guid nid p.pid g.type g.name g.value");
    let event_arguments = Select::from("arg")
        .event()
        .show("event_id category=c.string e.stack_id e.parent_stack_id e.correlation_id")
        .show("arg_position=position arg_type=type arg_name=name arg_value=value")
        .show("e.call_stack e.line_info extdata");
    let stream_arguments = Select::from("arg")
        .join("info_stream", "s", "json_extract(x.extdata, '$.stream_id')")
        .process("s")
        .show("argument_id=id event_id arg_position=position arg_type=type arg_value=value")
        .extra("stream_id")
        .show("s.nid p.pid stream_name=s.name s.extdata")
        .then("WHERE x.name = 'stream'");
    vec![
        ("regions", linked(regions)),
        ("samples", linked(samples().show("timestamp"))),
        ("sample_regions", linked(instants)),
        ("region_args", region_arguments),
        ("events_args", event_arguments),
        ("stream_args", stream_arguments),
    ]
}

fn queued(table: &str) -> Select {
    Select::from(table).event().maybe("info_queue", "q", "x.queue_id")
}

fn placed(table: &str) -> Select {
    queued(table).thread("x").maybe("info_agent", "a", "x.agent_id")
}

fn scratch_memory() -> View {
    let scratch = placed("memory_allocate")
        .show("id guid nid p.pid operation=type agent_name=a.name")
        .agent("agent", "a")
        .show("queue_id t.tid")
        .extra("alloc_flags=flags")
        .span("x")
        .show("size address e.correlation_id")
        .links()
        .show("category=c.string event_extdata=e.extdata")
        .then("WHERE x.level = 'SCRATCH'");
    View::new("scratch_memory", format!("SELECT * FROM ({ROWS}) ORDER BY start"), [scratch])
}

fn gpu_work(has: Has) -> Vec<(&'static str, Select)> {
    let has_graphs = |table| has(table, "graph_node_id");

    let streamed = |table| queued(table).maybe("info_stream", "m", "x.stream_id");
    let kernels = streamed("kernel_dispatch")
        .join("info_agent", "a", "x.agent_id")
        .join("string", "r", "x.region_name_id")
        .join("info_kernel_symbol", "k", "x.kernel_id")
        .process("q")
        .join("info_thread", "t", "x.tid")
        .show("id guid t.tid category=c.string region=r.string name=k.display_name nid p.pid")
        .agent("agent", "a")
        .show("k.code_object_id kernel_id dispatch_id stream_id queue_id")
        .show_if(has_graphs("rocpd_kernel_dispatch"), GRAPH)
        .show("queue=q.name stream=m.name")
        .span("x")
        .show("grid_x=grid_size_x grid_y=grid_size_y grid_z=grid_size_z")
        .show("workgroup_x=workgroup_size_x workgroup_y=workgroup_size_y")
        .show("workgroup_z=workgroup_size_z lds_size=group_segment_size")
        .show("scratch_size=private_segment_size vgpr_count=k.arch_vgpr_count")
        .show("k.accum_vgpr_count k.sgpr_count static_lds_size=k.group_segment_size")
        .show("static_scratch_size=k.private_segment_size")
        .show_if(has_graphs("rocpd_kernel_dispatch"), "event_id");
    let memory = |table| {
        streamed(table).thread("x").show("id guid category=c.string nid p.pid t.tid").span("x")
    };
    let side = |select: Select, side: &str| {
        select
            .join("info_agent", side, &format!("x.{side}_agent_id"))
            .show(&format!("{side}_device={side}.name"))
            .agent(&format!("{side}_agent"), side)
            .show(&format!("{side}_address"))
    };
    let copies = memory("memory_copy")
        .join("string", "s", "x.name_id")
        .maybe("string", "r", "x.region_name_id")
        .show("name=s.string region_name=r.string stream_id queue_id")
        .show_if(has_graphs("rocpd_memory_copy"), GRAPH)
        .show("stream_name=m.name queue_name=q.name size");
    let allocations = memory("memory_allocate")
        .maybe("info_agent", "a", "x.agent_id")
        .show("type level agent_name=a.name")
        .agent("agent", "a")
        .show("address size queue_id queue_name=q.name stream_id stream_name=m.name");
    let mut views = vec![
        ("kernels", kernels.links()),
        ("memory_copies", side(side(copies, "dst"), "src").links()),
        ("memory_allocations", allocations.links()),
    ];
    if has("rocpd_graph_launch", "id") {
        let launches = placed("graph_launch")
            .show("id guid nid p.pid t.tid agent_id")
            .agent("agent", "a")
            .show("queue_id queue=q.name")
            .value("name", "'Graph Execution'")
            .span("x")
            .show("graph_exec_id kernel_dispatch_count event_id");
        views.push(("graph_launches", launches.links()));
    }
    views
}

fn counters(has: Has) -> [(&'static str, Select); 2] {
    let values = || {
        Select::from("pmc_event").event().join("info_pmc", "i", "x.pmc_id").of_event(
            "kernel_dispatch",
            "d",
            "x.event_id",
        )
    };
    let each = values()
        .process("d")
        .maybe("info_kernel_symbol", "k", "d.kernel_id")
        .show("id guid pmc_id event_id category=c.string name=k.display_name")
        .show("d.nid p.pid d.dispatch_id")
        .span("d")
        .show("counter_name=i.name counter_value=value");
    let size = |select: Select, name: &str| {
        select
            .show(&format!("d.{name}_x d.{name}_y d.{name}_z"))
            .value(name, &format!("d.{name}_x * d.{name}_y * d.{name}_z"))
    };
    let launch = values()
        .thread("d")
        .join("info_agent", "a", "d.agent_id")
        .join("info_kernel_symbol", "k", "d.kernel_id")
        .maybe("string", "r", "d.region_name_id")
        .value("id", "min(x.id)")
        .show("guid d.dispatch_id d.kernel_id event_id e.correlation_id e.stack_id")
        .show("e.parent_stack_id p.pid t.tid d.agent_id")
        .agent("agent", "a")
        .show("d.queue_id");
    let launch =
        size(launch, "grid_size").show("kernel_name=k.display_name kernel_region=r.string");
    let is_sampled = has("rocpd_pmc_event", "sample_id");
    let summed = size(launch, "workgroup_size")
        .show("lds_block_size=d.group_segment_size scratch_size=d.private_segment_size")
        .show("vgpr_count=k.arch_vgpr_count k.accum_vgpr_count k.sgpr_count")
        .show("counter_name=i.name counter_symbol=i.symbol i.component i.description")
        .show("i.block i.expression i.value_type counter_id=i.id")
        .value("value", "sum(x.value)")
        .show("d.start d.end i.is_constant i.is_derived")
        .duration("d")
        .show("category=c.string d.nid e.extdata k.code_object_id")
        .then(if is_sampled { "WHERE x.sample_id IS NULL" } else { "" })
        .then("GROUP BY x.guid, d.dispatch_id, i.name, d.agent_id");
    [("pmc_events", each), ("counters_collection", summed)]
}

fn totals() -> [View; 8] {
    let kernels = || {
        Select::totals("kernel_dispatch", "kernel_id")
            .join("info_kernel_symbol", "k", "x.kernel_id")
            .show("name=k.display_name")
    };
    let named =
        |table| Select::totals(table, "name_id").join("string", "s", "x.name_id").show("s.string");
    let statistics = |name, view, label| View::new(name, statistics(view, label), []);
    [
        View::new(
            "regions_and_samples",
            "SELECT * FROM regions UNION ALL SELECT * FROM sample_regions",
            [],
        ),
        View::new("top_kernels", ranking(), [kernels()]),
        View::new("top", ranking(), [kernels(), named("memory_copy"), named("region")]),
        View::new("busy", busy(), []),
        statistics("kernel_summary", "kernels", "name"),
        statistics("kernel_summary_region", "kernels", "region"),
        statistics("memory_copy_summary", "memory_copies", "name"),
        statistics(
            "memory_allocation_summary",
            "memory_allocations",
            "'MEMORY_ALLOCATION_' || type",
        ),
    ]
}

/// In microseconds, with the average rounded down to a nanosecond.
fn ranking() -> String {
    format!(
        "SELECT name, calls AS total_calls, ns / 1e3 AS total_duration, ns / calls / 1e3 AS average, \
         ns * 1e2 / sum(ns) OVER () AS percentage \
         FROM (SELECT name, sum(calls) AS calls, sum(ns) AS ns FROM ({ROWS}) GROUP BY name) \
         ORDER BY ns DESC"
    )
}

fn busy() -> String {
    let work = |table, columns| Select::from(table).show(columns).show("guid start end").sql("");
    format!(
        "WITH agents AS (SELECT guid, agent_id, sum(`end` - start) AS ns, \
         max(max(`end`)) OVER () - min(min(start)) OVER () AS wall \
         FROM ({} UNION ALL {}) GROUP BY agent_id, guid) \
         SELECT agent_id, type, ns AS GpuTime, wall AS WallTime, CAST(ns AS REAL) / wall AS Busy \
         FROM agents x JOIN rocpd_info_agent a ON a.id = x.agent_id AND a.guid = x.guid",
        work("kernel_dispatch", "agent_id"),
        work("memory_copy", "agent_id=dst_agent_id")
    )
}

fn statistics(view: &str, name: &str) -> String {
    let variance = "total((ns - mean) * (ns - mean)) / (count(*) - 1)";
    format!(
        "SELECT label AS name, count(*) AS calls, sum(ns) AS `DURATION (nsec)`, \
         total(1.0 * ns * ns) AS `SQR (nsec)`, mean AS `AVERAGE (nsec)`, \
         total(ns) / sum(sum(ns)) OVER () * 100 AS `PERCENT (INC)`, \
         min(ns) AS `MIN (nsec)`, max(ns) AS `MAX (nsec)`, {variance} AS VARIANCE, sqrt({variance}) AS STD_DEV \
         FROM (SELECT {name} AS label, duration AS ns, avg(duration) OVER (PARTITION BY {name}) AS mean FROM {view}) \
         WHERE label IS NOT NULL GROUP BY label"
    )
}
