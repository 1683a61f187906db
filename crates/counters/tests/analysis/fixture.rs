use std::io::Write;

use gfxprof_base::{NoticeCode, Progress};
use gfxprof_counters::{Analysis, MetricValues, OpenOptions, Request, Result, Source, Workload};
use gfxprof_metrics::Reason;
use gfxprof_model::{IdSet, Selection};

const SYSINFO: &str = "gpu_arch,gpu_model,cu_per_gpu,num_xcd,max_sclk,max_mclk,total_l2_chan,num_hbm_channels\n\
                       gfx942,MI300X_A1,304,8,2100,1300,128,128\n";

/// Dispatch id, kernel, duration in nanoseconds, and a value for each counter.
pub type Launch<'a> = (u64, &'a str, u64, Vec<f64>);

const IDENTITY: &str =
    "Dispatch_ID,GPU_ID,Kernel_Name,Grid_Size,Workgroup_Size,Start_Timestamp,End_Timestamp";

/// Launches of one kernel, with ids from 1, each a microsecond long.
pub fn launches(values: &[&[f64]]) -> Vec<Launch<'static>> {
    (1..).zip(values).map(|(id, values)| (id, "k", 1000, values.to_vec())).collect()
}

fn identity((id, kernel, duration, values): &Launch, counters: &str) -> String {
    // Each pass runs at a time of its own.
    let start = 10u64.pow(16)
        + id * 10u64.pow(9)
        + counters.bytes().map(u64::from).sum::<u64>()
        + values.len() as u64;
    format!("{id},2,\"{kernel}\",1024,256,{start},{}", start + duration)
}

pub fn wide(counters: &str, launches: &[Launch]) -> String {
    let cell = |value: &f64| if value.is_nan() { ",".to_owned() } else { format!(",{value}") };
    let row = |launch: &Launch| {
        format!("{}{}\n", identity(launch, counters), launch.3.iter().map(cell).collect::<String>())
    };
    format!("{IDENTITY},{counters}\n{}", launches.iter().map(row).collect::<String>())
}

pub fn long_rows(counters: &str, launches: &[Launch]) -> String {
    let rows = |launch: &Launch| {
        let row = |(name, value)| format!("{},{name},{value:.1}\n", identity(launch, counters));
        counters.split(',').zip(&launch.3).map(row).collect::<String>()
    };
    launches.iter().map(rows).collect()
}

pub fn long(passes: &[(&str, &[Launch])]) -> String {
    let rows: String =
        passes.iter().map(|(counters, launches)| long_rows(counters, launches)).collect();
    format!("{IDENTITY},Counter_Name,Counter_Value\n{rows}")
}

pub struct Fixture {
    workload: Workload,
    _folder: tempfile::TempDir,
}

impl std::ops::Deref for Fixture {
    type Target = Workload;

    fn deref(&self) -> &Workload {
        &self.workload
    }
}

/// Reads a workload of these files and an MI300X's `sysinfo.csv`. Names that end in `.gz` are zipped.
pub fn try_read(files: &[(&str, String)]) -> Result<Fixture> {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [("sysinfo.csv", SYSINFO.to_owned())].iter().chain(files) {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        let mut file: Box<dyn Write> = Box::new(std::fs::File::create(path).unwrap());
        if name.ends_with(".gz") {
            file = Box::new(flate2::write::GzEncoder::new(file, flate2::Compression::fast()));
        }
        file.write_all(text.as_bytes()).unwrap();
    }
    let source = Source::open(folder.path(), &OpenOptions::default())?;
    Ok(Fixture { workload: source.read(&[], &Progress::default())?, _folder: folder })
}

pub fn read(files: &[(&str, String)]) -> Fixture {
    try_read(files).unwrap()
}

pub fn merged(text: String) -> Fixture {
    read(&[("pmc_perf.csv", text)])
}

/// `filters` as on the command line, without spaces inside a value: `-k 1 -d >=21`.
pub fn request(filters: &str) -> Request {
    let mut selection = Selection::default();
    for pair in filters.split_whitespace().collect::<Vec<_>>().chunks(2) {
        let ids = || Some(pair[1].parse::<IdSet>().unwrap());
        match pair[0] {
            "-k" => selection.kernels.push(pair[1].parse().unwrap()),
            "-d" => selection.dispatches = ids(),
            "--iteration" => selection.iterations = ids(),
            _ => selection.gpus = ids(),
        }
    }
    Request { selection, ..Request::default() }
}

pub fn analyze(workload: &Workload, filters: &str) -> Analysis {
    workload.analyze(&request(filters), &Progress::default()).unwrap()
}

pub fn row<'a>(metrics: &'a [MetricValues], id: &str) -> &'a MetricValues {
    metrics.iter().find(|values| values.row.id == id).unwrap()
}

pub fn value(analysis: &Analysis, id: &str) -> Result<f64, Reason> {
    row(&analysis.metrics, id).main().clone()
}

pub fn notice(analysis: &Analysis, code: NoticeCode) -> &str {
    &analysis
        .notices
        .iter()
        .find(|notice| notice.code == code)
        .unwrap_or_else(|| panic!("{:?}", analysis.notices))
        .message
}
