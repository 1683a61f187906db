use std::hash::Hash;
use std::marker::PhantomData;
use std::ops::Index;
use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use gfxprof_base::{Notice, NoticeCode};

use super::entities::*;
use crate::program_name;

/// The entities of a trace. Readers add to it from any thread, and it can be read meanwhile without a lock.
///
/// Every id in a batch is already here. Ids are dense, but their order may differ from run to run.
pub struct Dictionary {
    /// By unit, and whatever tells that unit's processes apart.
    pub processes: Processes,
    /// By thread id.
    pub threads: Table<(ProcessId, u64), ThreadId, Thread>,
    /// By a number of the reader's choice.
    pub agents: Table<(ProcessId, u64), AgentId, Agent>,
    pub queues: Table<(ProcessId, u64), QueueId, Queue>,
    pub streams: Table<(ProcessId, u64), StreamId, Queue>,
    pub kernels: Table<(ProcessId, u64, Name), KernelId, Kernel>,
    pub code_objects: Table<(ProcessId, u64), CodeObjectId, CodeObject>,
    pub counters: Table<(ProcessId, u64, Name), CounterId, Counter>,
    texts: boxcar::Vec<Arc<str>>,
    names: Mutex<HashMap<Arc<str>, Name>>,
    notices: Mutex<Vec<Notice>>,
}

/// Every reader's processes pass through here, so this is where arguments are cut off.
#[derive(Default)]
pub struct Processes {
    table: Table<(usize, String), ProcessId, Process>,
    pub settings: ProcessSettings,
}

#[derive(Clone, Default)]
pub struct ProcessSettings {
    /// Arguments often hold tokens, so they are dropped unless this is set.
    pub keeps_command: bool,
    /// For the processes that name none.
    pub job: String,
}

impl Processes {
    /// As [`Table::intern`].
    pub fn intern(&self, key: (usize, String), describe: impl FnOnce() -> Process) -> ProcessId {
        self.table.intern(key, || {
            let mut process = describe();
            if !self.settings.keeps_command {
                process.command = program_name(&process.command);
            }
            if process.job.is_empty() {
                process.job.clone_from(&self.settings.job);
            }
            process
        })
    }
}

impl std::ops::Deref for Processes {
    type Target = Table<(usize, String), ProcessId, Process>;

    fn deref(&self) -> &Self::Target {
        &self.table
    }
}

pub struct Table<Key, Id, Entity> {
    entities: boxcar::Vec<Entity>,
    ids: Mutex<HashMap<Key, usize>>,
    id: PhantomData<Id>,
}

impl<Key, Id, Entity> Default for Table<Key, Id, Entity> {
    fn default() -> Self {
        Self { entities: boxcar::Vec::new(), ids: Mutex::default(), id: PhantomData }
    }
}

impl<Key: Eq + Hash, Id: From<usize>, Entity> Table<Key, Id, Entity> {
    /// The id for `key`, which stays the same in later scans. This takes a lock, so readers cache the answers.
    pub fn intern(&self, key: Key, describe: impl FnOnce() -> Entity) -> Id {
        (*self.ids.lock().unwrap().entry(key).or_insert_with(|| self.entities.push(describe())))
            .into()
    }

    pub fn iter(&self) -> impl Iterator<Item = (Id, &Entity)> {
        self.entities.iter().map(|(index, entity)| (index.into(), entity))
    }

    pub fn count(&self) -> usize {
        self.entities.count()
    }
}

impl<Key, Id: Into<usize>, Entity> Index<Id> for Table<Key, Id, Entity> {
    type Output = Entity;

    #[inline]
    fn index(&self, id: Id) -> &Entity {
        &self.entities[id.into()]
    }
}

impl Default for Dictionary {
    fn default() -> Self {
        let dictionary = Self {
            processes: Processes::default(),
            threads: Table::default(),
            agents: Table::default(),
            queues: Table::default(),
            streams: Table::default(),
            kernels: Table::default(),
            code_objects: Table::default(),
            counters: Table::default(),
            texts: boxcar::Vec::new(),
            names: Mutex::default(),
            notices: Mutex::default(),
        };
        dictionary.name("");
        dictionary
    }
}

impl Dictionary {
    /// Interns a string. This takes a lock, so readers cache the answers.
    pub fn name(&self, text: &str) -> Name {
        let mut names = self.names.lock().unwrap();
        names.get(text).copied().unwrap_or_else(|| {
            let text: Arc<str> = text.into();
            let name = self.texts.push(text.clone()).into();
            names.insert(text, name);
            name
        })
    }

    #[inline]
    pub fn text(&self, name: Name) -> &str {
        &self.texts[name.into()]
    }

    pub fn kernel_name(&self, kernel: KernelId) -> &str {
        self.text(self.kernels[kernel].name)
    }

    /// The thread, unnamed unless it was already described.
    pub fn thread(&self, process: ProcessId, tid: u64) -> ThreadId {
        self.threads.intern((process, tid), || Thread { process, tid, name: String::new() })
    }

    pub fn queue(&self, process: ProcessId, number: u64) -> QueueId {
        self.queues.intern((process, number), || Queue {
            process,
            number,
            name: format!("Queue {number}"),
        })
    }

    pub fn stream(&self, process: ProcessId, number: u64) -> StreamId {
        self.streams.intern((process, number), || Queue {
            process,
            number,
            name: format!("Stream {number}"),
        })
    }

    /// The GPU, of which nothing more is known unless it was already described under this number.
    pub fn gpu(&self, process: ProcessId, number: u64) -> AgentId {
        self.agents.intern((process, number), || Agent {
            process,
            number,
            absolute_index: number,
            type_index: number,
            ..Agent::default()
        })
    }

    /// Records a doubt about the data, once however many scans meet it.
    pub fn notice(&self, code: NoticeCode, message: impl Into<String>) {
        let (notice, mut notices) = (Notice::new(code, message), self.notices.lock().unwrap());
        if !notices.contains(&notice) {
            notices.push(notice);
        }
    }

    pub fn add_notices(&self, notices: impl IntoIterator<Item = Notice>) {
        notices.into_iter().for_each(|notice| self.notice(notice.code, notice.message));
    }

    pub fn notices(&self) -> Vec<Notice> {
        self.notices.lock().unwrap().clone()
    }
}
