//! The SDK's functions, behind safe ones.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_int, c_void};
use std::ptr::null_mut;
use std::sync::OnceLock;

use gfxprof_record::sdk::Generation;

use super::abi::*;
use crate::loader::Library;

/// The SDK's text for what went wrong.
pub type Outcome<T = ()> = Result<T, String>;

/// The word is the handler's own. It comes back with each later event of the same call or piece of work.
pub trait Handler {
    fn handle(event: Event, word: &mut u64);
}

pub trait Counting {
    /// The configuration to count a dispatch with.
    fn choose(info: &DispatchInfo) -> Option<u64>;
    /// Each instance's id and value; `None` if the SDK's records are not laid out as its version says.
    fn counted(
        info: &DispatchInfo,
        config: u64,
        instances: Option<impl Iterator<Item = (u64, f64)>>,
    );
}

/// An argument of a call, as the SDK describes it.
pub struct Argument {
    /// Where the SDK had a copy of it. Only the distance to the other arguments means anything.
    pub address: usize,
    pub mangled_type: String,
    pub name: String,
    /// How the SDK prints it when it is all zeros.
    pub printed: String,
}

/// Any callback. Its true type is given where it is passed.
type Callback = *const c_void;
type Iterate = unsafe extern "C" fn(u64, Callback, *mut c_void) -> u32;
type IterateArguments<const WORDS: usize> =
    unsafe extern "C" fn(CallbackRecord<WORDS>, Callback, i32, *mut c_void) -> u32;

pub struct Api {
    pub generation: Generation,
    pub path: String,
    status_text: extern "C" fn(u32) -> Text,
    create_context: extern "C" fn(&mut u64) -> u32,
    start_context: extern "C" fn(u64) -> u32,
    kind_name: extern "C" fn(u32, &mut Text, &mut u64) -> u32,
    operation_name: extern "C" fn(u32, u32, &mut Text, &mut u64) -> u32,
    iterate_operations: unsafe extern "C" fn(u32, Callback, *mut c_void) -> u32,
    /// An [`IterateArguments`].
    iterate_arguments: usize,
    configure_tracing:
        unsafe extern "C" fn(u64, u32, *const u32, usize, Callback, *mut c_void) -> u32,
    query_agents: unsafe extern "C" fn(u32, Callback, usize, *mut c_void) -> u32,
    /// Tracing does without them.
    pub counters: Option<CounterApi>,
}

pub struct CounterApi {
    configure: unsafe extern "C" fn(u64, Callback, *mut c_void, Callback, *mut c_void) -> u32,
    create_config: unsafe extern "C" fn(u64, *const u64, usize, &mut u64) -> u32,
    iterate_counters: Iterate,
    iterate_dimensions: Iterate,
    query_info: extern "C" fn(u64, u32, &mut CounterInfo) -> u32,
    counter_of: extern "C" fn(u64, &mut u64) -> u32,
    position_of: extern "C" fn(u64, u64, &mut usize) -> u32,
    load_definitions: Option<unsafe extern "C" fn(*const u8, usize, u32) -> u32>,
}

static API: OnceLock<Api> = OnceLock::new();

/// `None` if the library lacks a function.
pub fn connect(library: &Library, generation: Generation) -> Option<&'static Api> {
    // SAFETY: the types are those of the SDK's headers, and the SDK is never unloaded.
    let api = unsafe {
        Api {
            generation,
            path: String::from_utf8_lossy(library.path()).into(),
            status_text: library.function(c"rocprofiler_get_status_string")?,
            create_context: library.function(c"rocprofiler_create_context")?,
            start_context: library.function(c"rocprofiler_start_context")?,
            kind_name: library.function(c"rocprofiler_query_callback_tracing_kind_name")?,
            operation_name: library
                .function(c"rocprofiler_query_callback_tracing_kind_operation_name")?,
            iterate_operations: library
                .function(c"rocprofiler_iterate_callback_tracing_kind_operations")?,
            iterate_arguments: library
                .function(c"rocprofiler_iterate_callback_tracing_kind_operation_args")?,
            configure_tracing: library
                .function(c"rocprofiler_configure_callback_tracing_service")?,
            query_agents: library.function(c"rocprofiler_query_available_agents")?,
            counters: CounterApi::of(library),
        }
    };
    Some(API.get_or_init(|| api))
}

#[inline]
pub fn get() -> Option<&'static Api> {
    API.get()
}

pub fn is_connected() -> bool {
    get().is_some()
}

fn check(status: u32) -> Outcome {
    let text = || get().map(|api| (api.status_text)(status).text()).unwrap_or_default();
    if status == SUCCESS { Ok(()) } else { Err(text()) }
}

/// What a callback adds to a list while `iterate` runs.
fn gather<T>(iterate: impl FnOnce(*mut c_void) -> u32) -> Outcome<Vec<T>> {
    let mut found = Vec::new();
    check(iterate((&raw mut found).cast())).map(|()| found)
}

/// # Safety
/// They must be an array of the SDK's and its length.
unsafe fn items<'a, T>(start: *const T, count: usize) -> &'a [T] {
    // SAFETY: the caller's promise. An empty array may be null.
    if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(start, count) } }
}

extern "C" fn on_event<const WORDS: usize, H: Handler>(
    record: CallbackRecord<WORDS>,
    word: Option<&mut u64>,
    _: *mut c_void,
) {
    let CallbackRecord { kind, operation, phase, payload, .. } = record;
    H::handle(Event { kind, operation, phase, payload }, word.unwrap_or(&mut 0));
}

impl Api {
    fn has_long_correlations(&self) -> bool {
        self.generation >= Generation::Rocm7
    }

    pub fn create_context(&self) -> Outcome<u64> {
        let mut context = 0;
        check((self.create_context)(&mut context)).map(|()| context)
    }

    pub fn start(&self, context: u64) -> Outcome {
        check((self.start_context)(context))
    }

    /// The number of a kind of callback, such as `KERNEL_DISPATCH`. Asking spares us a table for each version.
    pub fn kind(&self, name: &str) -> Option<u32> {
        let name_of = |kind| {
            let mut text = Text::NULL;
            ((self.kind_name)(kind, &mut text, &mut 0) == SUCCESS).then(|| (kind, text.text()))
        };
        (1..64).map_while(name_of).find_map(|(kind, own)| (own == name).then_some(kind))
    }

    pub fn operation_name(&self, kind: u32, operation: u32) -> String {
        let mut text = Text::NULL;
        (self.operation_name)(kind, operation, &mut text, &mut 0);
        text.text()
    }

    pub fn operations(&self, kind: u32) -> Outcome<Vec<u32>> {
        extern "C" fn each(_kind: u32, operation: u32, found: &mut Vec<u32>) -> c_int {
            found.push(operation);
            0
        }
        // SAFETY: the callback has the header's type, and takes the list for what it is.
        gather(|found| unsafe { (self.iterate_operations)(kind, each as _, found) })
    }

    /// Has `H` told of these operations of a kind, or of all if there are none.
    pub fn subscribe<H: Handler>(&self, context: u64, kind: u32, operations: &[u32]) -> Outcome {
        let callback = if self.has_long_correlations() {
            on_event::<3, H> as _
        } else {
            on_event::<2, H> as _
        };
        let first = operations.first().map_or(std::ptr::null(), |_| operations.as_ptr());
        // SAFETY: the list has that length, and the callback has this version's type.
        check(unsafe {
            (self.configure_tracing)(context, kind, first, operations.len(), callback, null_mut())
        })
    }

    /// Shows the SDK a call whose arguments are all zero, so that it follows no pointer of the program's.
    pub fn arguments(&self, event: Event) -> Outcome<Vec<Argument>> {
        extern "C" fn each(
            _kind: u32,
            _operation: u32,
            _position: u32,
            address: usize,
            _pointers: i32,
            mangled_type: Text,
            name: Text,
            printed: Text,
            _followed: i32,
            found: &mut Vec<Argument>,
        ) -> c_int {
            let [mangled_type, name, printed] =
                [mangled_type, name, printed].map(|text| text.text());
            found.push(Argument { address, mangled_type, name, printed });
            0
        }
        /// # Safety
        /// The function must take records with this many words of correlation id.
        unsafe fn ask<const WORDS: usize>(
            function: usize,
            event: Event,
            found: *mut c_void,
        ) -> u32 {
            let (Event { kind, operation, phase, payload }, correlation) = (event, [0; WORDS]);
            let record =
                CallbackRecord { context: 0, tid: 0, correlation, kind, operation, phase, payload };
            // SAFETY: the caller's promise. The callback has the header's type.
            unsafe {
                std::mem::transmute::<usize, IterateArguments<WORDS>>(function)(
                    record, each as _, 0, found,
                )
            }
        }
        let mut zeros = vec![0; event.payload.size().div_ceil(8).max(1)];
        zeros[0] = event.payload.size() as u64;
        // SAFETY: the zeros have the size that they state and outlive the call, and the version gives the record's layout.
        gather(|found| unsafe {
            let event = Event { payload: Payload::new(zeros.as_ptr().cast()), ..event };
            let ask = if self.has_long_correlations() { ask::<3> } else { ask::<2> };
            ask(self.iterate_arguments, event, found)
        })
    }

    /// Their strings last as long as the SDK runs.
    pub fn agents(&self) -> Outcome<Vec<AgentData>> {
        const VERSION_0: u32 = 1;
        extern "C" fn each(
            _version: u32,
            agents: *const Payload,
            count: usize,
            found: &mut Vec<AgentData>,
        ) -> u32 {
            // SAFETY: the SDK gives this many.
            found.extend(
                unsafe { items(agents, count) }.iter().map(|agent| agent.read::<AgentData>()),
            );
            SUCCESS
        }
        // SAFETY: the callback has the header's type, and takes the list for what it is.
        gather(|found| unsafe {
            (self.query_agents)(VERSION_0, each as _, size_of::<AgentData>(), found)
        })
    }
}

extern "C" fn on_dispatch<const WORDS: usize, C: Counting>(
    data: CountingData<WORDS>,
    config: &mut u64,
    word: &mut u64,
    _: *mut c_void,
) {
    if data.size >= size_of_val(&data) as u64
        && let Some(choice) = C::choose(&data.info)
    {
        (*config, *word) = (choice, choice);
    }
}

extern "C" fn on_counts<const WORDS: usize, C: Counting>(
    data: CountingData<WORDS>,
    first: *const CounterRecord,
    count: usize,
    word: u64,
    _: *mut c_void,
) {
    // SAFETY: the SDK gives this many. A size is tried only if no smaller one fits, and is dropped at the first record that belies it.
    let records =
        |bytes: usize| (0..count).map(move |index| unsafe { first.byte_add(index * bytes).read() });
    let bytes = COUNTER_RECORD_BYTES
        .into_iter()
        .find(|&bytes| records(bytes).all(|record| record.dispatch == data.info.id));
    C::counted(
        &data.info,
        word,
        bytes.map(|bytes| records(bytes).map(|record| (record.instance, record.value))),
    );
}

impl CounterApi {
    /// # Safety
    /// The library must be the SDK.
    unsafe fn of(library: &Library) -> Option<Self> {
        unsafe fn either<F>(library: &Library, names: [&CStr; 2]) -> Option<F> {
            // SAFETY: the caller's promise.
            names.into_iter().find_map(|name| unsafe { library.function(name) })
        }
        // SAFETY: the types are those of the SDK's headers. Two functions were renamed and kept their types.
        unsafe {
            Some(Self {
                configure: either(
                    library,
                    [
                        c"rocprofiler_configure_callback_dispatch_counting_service",
                        c"rocprofiler_configure_callback_dispatch_profile_counting_service",
                    ],
                )?,
                create_config: either(
                    library,
                    [c"rocprofiler_create_counter_config", c"rocprofiler_create_profile_config"],
                )?,
                iterate_counters: library
                    .function(c"rocprofiler_iterate_agent_supported_counters")?,
                iterate_dimensions: library.function(c"rocprofiler_iterate_counter_dimensions")?,
                query_info: library.function(c"rocprofiler_query_counter_info")?,
                counter_of: library.function(c"rocprofiler_query_record_counter_id")?,
                position_of: library.function(c"rocprofiler_query_record_dimension_position")?,
                load_definitions: library.function(c"rocprofiler_load_counter_definition"),
            })
        }
    }

    pub fn subscribe<C: Counting>(&self, context: u64, generation: Generation) -> Outcome {
        let (dispatch, counts) = match generation {
            Generation::Rocm6_2 => (on_dispatch::<2, C> as _, on_counts::<2, C> as _),
            _ => (on_dispatch::<4, C> as _, on_counts::<4, C> as _),
        };
        // SAFETY: the callbacks have this version's types.
        check(unsafe { (self.configure)(context, dispatch, null_mut(), counts, null_mut()) })
    }

    /// Takes the place of the SDK's own definitions. `None` if this version cannot.
    pub fn load_definitions(&self, yaml: &[u8]) -> Option<Outcome> {
        // SAFETY: the text has that length.
        self.load_definitions.map(|load| check(unsafe { load(yaml.as_ptr(), yaml.len(), 0) }))
    }

    /// The name and id of each counter of an agent.
    pub fn counters(&self, agent: u64) -> Outcome<Vec<(String, u64)>> {
        const VERSION_0: u32 = 1;
        extern "C" fn each(
            _agent: u64,
            ids: *const u64,
            count: usize,
            found: &mut Vec<u64>,
        ) -> u32 {
            // SAFETY: the SDK gives this many.
            found.extend(unsafe { items(ids, count) });
            SUCCESS
        }
        // SAFETY: the callback has the header's type, and takes the list for what it is.
        let ids = gather(|found| unsafe { (self.iterate_counters)(agent, each as _, found) })?;
        let named = |id| {
            let mut info = CounterInfo::default();
            check((self.query_info)(id, VERSION_0, &mut info)).map(|()| (info.name.text(), id))
        };
        ids.into_iter().map(named).collect()
    }

    /// The name, id and size of each.
    pub fn dimensions(&self, counter: u64) -> Outcome<Vec<(String, u64, usize)>> {
        extern "C" fn each(
            _counter: u64,
            all: *const Dimension,
            count: usize,
            found: &mut Vec<(String, u64, usize)>,
        ) -> u32 {
            // SAFETY: the SDK gives this many.
            found.extend(
                unsafe { items(all, count) }.iter().map(|it| (it.name.text(), it.id, it.size)),
            );
            SUCCESS
        }
        // SAFETY: the callback has the header's type, and takes the list for what it is.
        gather(|found| unsafe { (self.iterate_dimensions)(counter, each as _, found) })
    }

    pub fn create_config(&self, agent: u64, counters: &[u64]) -> Outcome<u64> {
        let mut config = 0;
        // SAFETY: the list has that length.
        check(unsafe {
            (self.create_config)(agent, counters.as_ptr(), counters.len(), &mut config)
        })
        .map(|()| config)
    }

    pub fn counter_of(&self, instance: u64) -> u64 {
        let mut counter = 0;
        (self.counter_of)(instance, &mut counter);
        counter
    }

    pub fn position_of(&self, instance: u64, dimension: u64) -> usize {
        let mut position = 0;
        (self.position_of)(instance, dimension, &mut position);
        position
    }
}
