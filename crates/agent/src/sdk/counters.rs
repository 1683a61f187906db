//! Turns the passes of `gfxprof profile` into the SDK's configurations, and its values into those of the planned counters.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Mutex, Once, OnceLock};

use gfxprof_record::Topic;
use gfxprof_record::counting::{self, BY_CHANNEL, Plan, source_of};

use super::abi::DispatchInfo;
use super::api::{Api, CounterApi, Counting, Outcome};
use super::schedule::Schedule;
use crate::recorder::notice;
use crate::settings;
use crate::system::{self, lock};

struct Counters {
    api: &'static Api,
    functions: &'static CounterApi,
    context: u64,
    plan: Plan,
    schedule: Mutex<Schedule>,
    /// By agent and pass; `None` where the SDK refused.
    configs: Mutex<BTreeMap<(u64, usize), Option<&'static Config>>>,
}

static COUNTERS: OnceLock<Counters> = OnceLock::new();

/// One pass on one GPU.
struct Config {
    id: u64,
    /// Of its values, with tabs between them.
    names: String,
    outputs: Vec<Output>,
    values: usize,
}

/// A planned counter, which has one value or one for each L2 channel.
struct Output {
    counter: u64,
    first_value: usize,
    /// The id and size of each dimension that numbers the channels, the outer first.
    channels: Vec<(u64, usize)>,
}

pub fn prepare<C: Counting>(api: &'static Api) -> Outcome {
    let folder = &settings::get().ok_or("nothing is being recorded")?.folder;
    let plan = Plan::read(folder).ok_or("the plan of the passes cannot be read")?;
    let functions = api.counters.as_ref().ok_or("it lacks a function that counting needs")?;
    define(api, functions, &counting::definitions(folder, api.generation))?;
    let context = api.create_context()?;
    functions.subscribe::<C>(context, api.generation)?;
    let (schedule, configs) = Default::default();
    COUNTERS.get_or_init(|| Counters { api, functions, context, plan, schedule, configs });
    Ok(())
}

/// Ours take the place of the SDK's definitions, so every release counts the same events.
fn define(api: &Api, functions: &CounterApi, folder: &Path) -> Outcome {
    // The SDK insists on its own file even then, and later versions read more than counters from it. Wheels leave it out.
    let is_installed = Path::new(&api.path)
        .ancestors()
        .nth(2)
        .is_some_and(|root| root.join("share/rocprofiler-sdk").is_dir());
    let yaml = std::fs::read(folder.join("counter_defs.yaml")).ok().filter(|_| is_installed);
    yaml.and_then(|yaml| functions.load_definitions(&yaml)).unwrap_or_else(|| {
        system::set_variable("ROCPROFILER_METRICS_PATH", folder);
        Ok(())
    })
}

/// Counting starts a thread of the SDK's, which a child that is forked before this would lack.
pub fn gpu_is_in_use() {
    static START: Once = Once::new();
    let Some(Counters { api, context, .. }) = COUNTERS.get() else { return };
    START.call_once(|| {
        if let Err(cause) = api.start(*context) {
            notice(Topic::NotCounted, &format!("{} cannot count: {cause}.", api.path));
        }
    });
}

/// The id of the configuration to count this launch with, if anything.
#[inline]
pub fn config_for(info: &DispatchInfo) -> Option<u64> {
    let counters = COUNTERS.get()?;
    let pass = lock(&counters.schedule).pass_of(info, &counters.plan)?;
    let config = *lock(&counters.configs).entry((info.agent, pass)).or_insert_with(|| {
        let config = Config::new(counters.functions, info.agent, &counters.plan.passes[pass]);
        let refusal = |cause| {
            notice(
                Topic::NotCounted,
                &format!("{} cannot count a pass: {cause}.", counters.api.path),
            )
        };
        config.map(|config| &*Box::leak(Box::new(config))).map_err(refusal).ok()
    });
    config.map(|config| config.id)
}

/// The names of a configuration's values, and their bytes.
pub fn add_up(
    config: u64,
    instances: Option<impl Iterator<Item = (u64, f64)>>,
) -> Option<(&'static str, Vec<u8>)> {
    let Counters { api, functions, configs, .. } = COUNTERS.get()?;
    let config = lock(configs).values().flatten().copied().find(|known| known.id == config)?;
    if instances.is_none() {
        static TOLD: Once = Once::new();
        let text = format!(
            "Nothing was counted: gfxprof's agent does not know the counter records of {}.",
            api.path
        );
        TOLD.call_once(|| notice(Topic::UnknownSdk, &text));
    }
    Some((&config.names, config.add_up(functions, instances?)))
}

impl Config {
    fn new(functions: &CounterApi, agent: u64, planned: &[String]) -> Outcome<Self> {
        let known = BTreeMap::from_iter(functions.counters(agent)?);
        let (mut outputs, mut names) = (Vec::new(), Vec::new());
        for name in planned {
            let source = source_of(name);
            let counter = *known.get(source).ok_or_else(|| format!("this GPU has no {source}"))?;
            let (first_value, mut channels) = (names.len(), Vec::new());
            if name.ends_with(BY_CHANNEL) {
                let dimensions = functions.dimensions(counter)?;
                let find = |wanted| {
                    dimensions
                        .iter()
                        .find(|(name, ..)| name == wanted)
                        .map(|&(_, id, size)| (id, size))
                };
                channels
                    .extend(["DIMENSION_XCC", "DIMENSION_INSTANCE"].into_iter().filter_map(find));
                let count = channels.iter().map(|(_, size)| size).product();
                names.extend((0..count).map(|channel: usize| format!("{source}[{channel}]")));
            } else {
                names.push(name.clone());
            }
            outputs.push(Output { counter, first_value, channels });
        }
        let mut ids = Vec::from_iter(outputs.iter().map(|output| output.counter));
        ids.sort_unstable();
        ids.dedup();
        Ok(Self {
            id: functions.create_config(agent, &ids)?,
            values: names.len(),
            names: names.join("\t"),
            outputs,
        })
    }

    /// Each value's bytes. One that the SDK left out is NaN.
    fn add_up(
        &self,
        functions: &CounterApi,
        instances: impl Iterator<Item = (u64, f64)>,
    ) -> Vec<u8> {
        let mut sums = vec![None; self.values];
        for (instance, value) in instances {
            let counter = functions.counter_of(instance);
            for output in self.outputs.iter().filter(|output| output.counter == counter) {
                let channel = output.channels.iter().try_fold(0, |channel, &(dimension, size)| {
                    Some(functions.position_of(instance, dimension))
                        .filter(|&position| position < size)
                        .map(|position| channel * size + position)
                });
                if let Some(channel) = channel {
                    *sums[output.first_value + channel].get_or_insert(0.0) += value;
                }
            }
        }
        sums.into_iter().flat_map(|sum| sum.unwrap_or(f64::NAN).to_le_bytes()).collect()
    }
}
