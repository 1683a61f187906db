//! Metrics of the program's processes and of the CPUs, from procfs.

use std::collections::hash_map::Entry;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use gfxprof_record::{Writer, now};

use crate::files::{entries, number, read};
use crate::logs::{Logs, write_reading};
use crate::worker::{Outcome, Stop};

const PERIOD: Duration = Duration::from_millis(50);
/// Reading every CPU of a large machine is slow.
const PERIODS_BETWEEN_CPU_READINGS: u64 = 10;
/// Linux's `USER_HZ`.
const TICKS_PER_SECOND: f64 = 100.0;

/// Each one's name and category, symbol, unit and description.
const PROCESS_METRICS: [[&str; 4]; 7] = [
    ["process_physical_memory", "Memory Usage", "MB", "Memory of the process that is in RAM"],
    ["process_virtual_memory", "Virtual Memory Usage", "MB", "Address space of the process"],
    ["process_memory_hwm", "Peak Memory", "MB", "Most memory that the process has had in RAM"],
    ["process_context_switch", "Context Switches", "count", "Context switches so far"],
    ["process_page_fault", "Page Faults", "count", "Page faults so far"],
    ["process_user_cpu_time", "User Time", "sec", "CPU time in the program so far"],
    ["process_kernel_cpu_time", "Kernel Time", "sec", "CPU time in the kernel so far"],
];
const LOAD: &str = "cpu_load\tcpu_load\tLoad\t%\tHow busy the machine's CPUs are, on average";

pub fn record(sysfs: &Path, logs: &Logs, stop: &Stop) -> Outcome {
    let (mut tree, mut cpus) = (ProcessTree::default(), Cpus::find(sysfs));
    let (mut log, mut periods) = (logs.of_program()?, 0);
    stop.repeat(PERIOD, || {
        tree.read(logs)?;
        if periods % PERIODS_BETWEEN_CPU_READINGS == 0 {
            cpus.read(&mut log);
        }
        periods += 1;
        Ok(())
    })?;
    cpus.read(&mut log);
    Ok(Vec::new())
}

/// The program and its descendants. Not every kernel lists a process's children, so new processes are asked for their parent.
#[derive(Default)]
struct ProcessTree {
    members: HashMap<u32, Process>,
    /// Every process at the last search, which need not be repeated until the kernel has given out another pid.
    seen: HashSet<u32>,
    newest_pid: Option<String>,
}

impl ProcessTree {
    fn read(&mut self, logs: &Logs) -> io::Result<()> {
        if self.seen.is_empty() {
            self.adopt(vec![logs.program], logs)?;
        }
        self.members.retain(|&pid, process| process.read(pid).is_some());
        let newest = read("/proc/loadavg").and_then(|text| Some(text.rsplit_once(' ')?.1.into()));
        if std::mem::replace(&mut self.newest_pid, newest.clone()) != newest || newest.is_none() {
            let pid = |folder: &PathBuf| folder.file_name()?.to_str()?.parse().ok();
            let all = entries("/proc".as_ref()).iter().filter_map(pid).collect();
            let before = std::mem::replace(&mut self.seen, all);
            self.adopt(self.seen.difference(&before).copied().collect(), logs)?;
        }
        Ok(())
    }

    fn adopt(&mut self, pids: Vec<u32>, logs: &Logs) -> io::Result<()> {
        let mut others: Vec<_> =
            pids.into_iter().filter_map(|pid| Some((pid, Stat::of(pid)?))).collect();
        while let Some(at) = others
            .iter()
            .position(|(pid, stat)| *pid == logs.program || self.members.contains_key(&stat.parent))
        {
            let (pid, stat) = others.swap_remove(at);
            if let Entry::Vacant(place) = self.members.entry(pid) {
                place.insert(Process::new(logs.open(pid, stat.parent, &stat.name)?));
            }
        }
        Ok(())
    }
}

struct Process {
    log: Writer,
    /// The kernel counts switches by thread, and forgets those of a thread that ends.
    switches_by_thread: HashMap<PathBuf, f64>,
    switches: f64,
}

impl Process {
    fn new(log: Writer) -> Self {
        Self { log, switches_by_thread: HashMap::default(), switches: 0.0 }
    }

    /// `None` once the process is gone.
    fn read(&mut self, pid: u32) -> Option<()> {
        let (folder, time, stat) = (PathBuf::from(format!("/proc/{pid}")), now(), Stat::of(pid)?);
        let before = std::mem::take(&mut self.switches_by_thread);
        for thread in &entries(&folder.join("task")) {
            let Some(count) = switches(thread) else { continue };
            self.switches += (count - before.get(thread).unwrap_or(&0.0)).max(0.0);
            self.switches_by_thread.insert(thread.clone(), count);
        }
        let status = read(folder.join("status")).unwrap_or_default();
        let memory = ["VmRSS:", "VmSize:", "VmHWM:"].map(|key| Some(field(&status, key)? / 1024.0));
        let counts = [self.switches, stat.faults, stat.user_seconds, stat.kernel_seconds];
        let values = memory.into_iter().chain(counts.map(Some));
        for (metric, value) in PROCESS_METRICS.iter().zip(values) {
            let counter = format!("{}\t{}", metric[0], metric.join("\t"));
            value.inspect(|&value| write_reading(&mut self.log, &counter, None, time, value));
        }
        Some(())
    }
}

fn switches(thread: &Path) -> Option<f64> {
    let status = read(thread.join("status"))?;
    let kinds = ["voluntary_ctxt_switches:", "nonvoluntary_ctxt_switches:"];
    kinds.into_iter().map(|kind| field(&status, kind)).sum()
}

fn field(status: &str, key: &str) -> Option<f64> {
    status.lines().find_map(|line| line.strip_prefix(key))?.split_whitespace().next()?.parse().ok()
}

#[derive(Debug, PartialEq)]
struct Stat {
    name: String,
    parent: u32,
    faults: f64,
    user_seconds: f64,
    kernel_seconds: f64,
}

impl Stat {
    fn of(pid: u32) -> Option<Self> {
        Self::parse(&read(format!("/proc/{pid}/stat"))?)
    }

    fn parse(text: &str) -> Option<Self> {
        let (name, rest) = text.split_once('(')?.1.rsplit_once(')')?;
        let fields: Vec<&str> = rest.split_whitespace().collect();
        // Numbered as in proc_pid_stat(5).
        let field = |number: usize| fields.get(number - 3)?.parse::<f64>().ok();
        Some(Self {
            name: name.into(),
            parent: field(4)? as u32,
            faults: field(10)? + field(12)?,
            user_seconds: field(14)? / TICKS_PER_SECOND,
            kernel_seconds: field(15)? / TICKS_PER_SECOND,
        })
    }
}

struct Cpus {
    /// Each one's counter, and its file in kHz.
    clocks: Vec<(String, PathBuf)>,
    /// Idle and all ticks, at the last reading.
    ticks: Option<(f64, f64)>,
}

impl Cpus {
    fn find(sysfs: &Path) -> Self {
        let clock = |cpu: PathBuf| {
            let index: u32 = cpu.file_name()?.to_str()?.strip_prefix("cpu")?.parse().ok()?;
            let counter = format!(
                "cpu_frequency\tcpu_frequency [{index}]\tFrequency\tMHz\tClock of CPU {index}"
            );
            Some((counter, cpu.join("cpufreq/scaling_cur_freq")))
        };
        let cpus = entries(&sysfs.join("devices/system/cpu"));
        Self { clocks: cpus.into_iter().filter_map(clock).collect(), ticks: None }
    }

    fn read(&mut self, log: &mut Writer) {
        let time = now();
        for (counter, file) in &self.clocks {
            number(file)
                .inspect(|kilohertz| write_reading(log, counter, None, time, kilohertz / 1e3));
        }
        let ticks = read("/proc/stat").and_then(|text| idle_and_all_ticks(&text));
        if let Some((before, after)) = std::mem::replace(&mut self.ticks, ticks).zip(ticks)
            && after.1 > before.1
        {
            let idle = (after.0 - before.0) / (after.1 - before.1);
            write_reading(log, LOAD, None, time, 100.0 * (1.0 - idle));
        }
    }
}

fn idle_and_all_ticks(stat: &str) -> Option<(f64, f64)> {
    // Those after the eighth are counted in the first two as well.
    let ticks = stat.strip_prefix("cpu ")?.split_whitespace().take(8);
    let ticks: Vec<f64> = ticks.map_while(|ticks| ticks.parse().ok()).collect();
    Some((ticks.get(3)? + ticks.get(4)?, ticks.iter().sum()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_may_look_like_fields() {
        let text = "9 (a) S 1 (b) R 7 9 9 0 -1 4194304 100 5 2 6 250 30 8 8 20 0 1 0";
        let name = "a) S 1 (b".into();
        let stat = Stat { name, parent: 7, faults: 102.0, user_seconds: 2.5, kernel_seconds: 0.3 };
        assert_eq!(Stat::parse(text), Some(stat));
        assert!((0..40).all(|end| Stat::parse(&text[..end]).is_none()));
    }

    #[test]
    fn waiting_for_a_disk_is_idle_and_guests_count_once() {
        let stat = "cpu  10 1 4 70 10 2 2 1 5 1\ncpu0 1 1 1 1";
        assert_eq!(idle_and_all_ticks(stat), Some((80.0, 100.0)));
    }
}
