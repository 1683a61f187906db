//! Counters, their configurations, and the service that counts dispatches.
#![allow(unsafe_code)]

use std::sync::{Mutex, OnceLock};

use gfxprof_stub_rocm::Release::*;
use gfxprof_stub_rocm::log;
use gfxprof_stub_rocm::machine::MACHINE;
use gfxprof_stub_rocm::rows::Row;
use gfxprof_stub_rocm::system::fatal;

use crate::expression::{DIMENSIONS, Expression};
use crate::hardware::{Pass, position};
use crate::layout::Fields;
use crate::release::RELEASE;
use crate::status::*;
use crate::{contexts, definitions, journal};

/// A record's id has its counter above this many bits of its position.
const POSITION_BITS: u64 = 48;

/// The data of a dispatch, which is passed by value. ROCm 6.3 added two times.
#[repr(C)]
struct DispatchData([u64; if matches!(RELEASE, V6_2) { 19 } else { 21 }]);

type Choose = extern "C" fn(DispatchData, &mut u64, &mut u64, usize);
type Receive = extern "C" fn(DispatchData, *const u64, usize, u64, usize);

struct Service {
    context: u64,
    choose: (Choose, usize),
    receive: (Receive, usize),
}

struct Config {
    counters: Vec<(u64, Expression)>,
    pass: Pass,
}

static SERVICE: OnceLock<Service> = OnceLock::new();
/// A handle is a place in this list, from 1.
static CONFIGS: Mutex<Vec<&Config>> = Mutex::new(Vec::new());

impl Config {
    fn new(agent: u64, ids: impl Iterator<Item = u64>) -> Result<Self, Status> {
        let gpu = MACHINE.agent(agent).ok_or(NO_AGENT)?;
        let arch = gpu.text("name");
        let parse = |id| {
            let (_, definition) =
                definitions::of(arch).find(|&(own, _)| own == id).ok_or(NO_COUNTER)?;
            Ok((id, Expression::parse(&definition.name, arch)))
        };
        let counters: Vec<_> = ids.map(parse).collect::<Result<_, Status>>()?;
        let pass = Pass { gpu, events: counters.iter().flat_map(|(_, it)| it.events()).collect() };
        if arch == "gfx908" && pass.events.iter().any(|event| event.is_accumulated) {
            fatal("gfx908 cannot accumulate");
        }
        if pass.fits() { Ok(Self { counters, pass }) } else { Err(EXCEEDS_HARDWARE) }
    }
}

#[cfg_attr(
    any(release = "6.2", release = "6.3", release = "6.4"),
    unsafe(export_name = "rocprofiler_create_profile_config")
)]
#[cfg_attr(not(any(release = "6.2", release = "6.3", release = "6.4")), unsafe(no_mangle))]
unsafe extern "C" fn rocprofiler_create_counter_config(
    agent: u64,
    ids: *const u64,
    count: usize,
    handle: &mut u64,
) -> Status {
    // SAFETY: the client passes that many ids.
    let config = Config::new(agent, (0..count).map(|index| unsafe { *ids.add(index) }));
    let mut configs = CONFIGS.lock().unwrap();
    match config {
        Ok(config) => configs.push(Box::leak(Box::new(config))),
        Err(status) => return status,
    }
    *handle = configs.len() as u64;
    SUCCESS
}

#[cfg_attr(
    any(release = "6.2", release = "6.3"),
    unsafe(export_name = "rocprofiler_configure_callback_dispatch_profile_counting_service")
)]
#[cfg_attr(not(any(release = "6.2", release = "6.3")), unsafe(no_mangle))]
extern "C" fn rocprofiler_configure_callback_dispatch_counting_service(
    context: u64,
    choose: Choose,
    choose_data: usize,
    receive: Receive,
    receive_data: usize,
) -> Status {
    let service =
        Service { context, choose: (choose, choose_data), receive: (receive, receive_data) };
    contexts::refusal(context)
        .unwrap_or_else(|| SERVICE.set(service).map_or(ALREADY_CONFIGURED, |()| SUCCESS))
}

#[unsafe(no_mangle)]
extern "C" fn rocprofiler_iterate_agent_supported_counters(
    agent: u64,
    visit: extern "C" fn(u64, *const u64, usize, usize) -> Status,
    data: usize,
) -> Status {
    let Some(gpu) = MACHINE.agent(agent) else { return NO_AGENT };
    let ids = Vec::from_iter(definitions::of(gpu.text("name")).map(|(id, _)| id));
    visit(agent, ids.as_ptr(), ids.len(), data)
}

#[unsafe(no_mangle)]
extern "C" fn rocprofiler_query_counter_info(id: u64, version: u32, info: &mut [u64; 6]) -> Status {
    let Some(it) = definitions::all().get(id as usize) else { return NO_COUNTER };
    if version != 1 {
        return INVALID_ARGUMENT;
    }
    let texts =
        Fields::default().long(id).text(&it.name).text("").text(&it.block).text(&it.expression);
    info.copy_from_slice(&texts.number(if it.expression.is_empty() { 0 } else { 2 }, 1).words());
    SUCCESS
}

#[unsafe(no_mangle)]
extern "C" fn rocprofiler_iterate_counter_dimensions(
    id: u64,
    visit: extern "C" fn(u64, *const u64, usize, usize) -> Status,
    data: usize,
) -> Status {
    let Some(it) = definitions::all().get(id as usize) else { return NO_COUNTER };
    let has_it = |gpu: &&Row| it.architectures.iter().any(|arch| arch == gpu.text("name"));
    let Some(gpu) = MACHINE.agents.iter().find(has_it) else { return NO_AGENT };
    let dimensions = Expression::parse(&it.name, gpu.text("name")).dimensions(gpu);
    let list = dimensions.iter().fold(Fields::default(), |list, &(dimension, size)| {
        let (_, name) = DIMENSIONS.iter().find(|(own, _)| *own == dimension).unwrap();
        list.text(name).longs([size, dimension])
    });
    visit(id, list.words().as_ptr(), dimensions.len(), data)
}

#[unsafe(no_mangle)]
extern "C" fn rocprofiler_query_record_counter_id(record: u64, counter: &mut u64) -> Status {
    *counter = record >> POSITION_BITS;
    SUCCESS
}

#[unsafe(no_mangle)]
extern "C" fn rocprofiler_query_record_dimension_position(
    record: u64,
    dimension: u64,
    index: &mut u64,
) -> Status {
    *index = position(record, dimension);
    SUCCESS
}

fn dispatch_data(correlation: u64, times: [u64; 2], info: &[u64]) -> DispatchData {
    let head = Fields::sized().longs([correlation, 0]);
    let head = if RELEASE == V6_2 { head } else { head.longs(times) };
    DispatchData(head.longs(info.iter().copied()).finish().try_into().unwrap())
}

/// A launch that the client chose to count.
pub struct Counted {
    config: &'static Config,
    word: u64,
    correlation: u64,
    info: Vec<u64>,
    launch: &'static Row,
}

pub fn ask(correlation: u64, info: &[u64], launch: &'static Row) -> Option<Counted> {
    let (choose, data) =
        SERVICE.get().filter(|service| contexts::is_started(service.context) == Some(true))?.choose;
    let (mut handle, mut word) = (0, 0);
    choose(dispatch_data(correlation, [0; 2], info), &mut handle, &mut word, data);
    let config = CONFIGS.lock().unwrap()[handle.checked_sub(1)? as usize];
    if config.pass.gpu.whole("id") != launch.whole("agent") {
        fatal("the configuration is for another GPU");
    }
    log::add("counted", launch.text("Kernel_Name"));
    Some(Counted { config, word, correlation, info: info.into(), launch })
}

impl Counted {
    /// Gives one record for each instance of each counter.
    pub fn report(self, start: u64, end: u64) {
        let (agent, dispatch, mut records, mut count) = (self.info[1], self.info[4], Vec::new(), 0);
        for (id, expression) in &self.config.counters {
            for (place, value) in expression.evaluate(&self.config.pass, self.launch, false) {
                records.extend([id << POSITION_BITS | place, value.to_bits(), dispatch, 0]);
                records.extend((RELEASE >= V6_4).then_some(agent));
                count += 1;
            }
        }
        let (receive, data) = SERVICE.get().unwrap().receive;
        receive(
            dispatch_data(self.correlation, [start, end], &self.info),
            records.as_ptr(),
            count,
            self.word,
            data,
        );
    }
}

/// Each counter that rocprofv3 was asked for and that is defined, with the values of its instances.
pub fn for_rocprofv3(launch: &Row) -> Vec<(&'static str, String)> {
    let (names, agent) = (journal::counters(), launch.whole("agent"));
    if names.is_empty() {
        return Vec::new();
    }
    let known = definitions::of(MACHINE.agent(agent).unwrap().text("name"));
    let config =
        Config::new(agent, known.filter(|(_, it)| names.contains(&it.name)).map(|(id, _)| id));
    let Config { counters, pass } =
        config.unwrap_or_else(|_| fatal("the counters do not fit in one pass"));
    let values = |(id, expression): &(u64, Expression)| {
        let values = Vec::from_iter(
            expression.evaluate(&pass, launch, false).iter().map(|it| it.1.to_string()),
        );
        (&*definitions::all()[*id as usize].name, values.join(" "))
    };
    counters.iter().map(values).collect()
}
