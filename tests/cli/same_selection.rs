//! For any run, in any format, and any filters, every command and the server select the same dispatches.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Child, Command, Stdio};

use fastrand::Rng;
use serde_json::Value;

use crate::support::run_in;

const RUNS: u64 = 8;
const FILTERS_A_RUN: usize = 3;
/// Some hold a `*`, and one is recorded with and without its descriptor's suffix.
const KERNELS: [&str; 4] = ["gemm(float*)", "gemm_tail", "relu", "scan(int*, int)"];
const LAYOUTS: [&str; 4] = ["csv", "databases", "merged", "chrome"];

#[derive(Clone)]
struct Dispatch {
    rank: u64,
    id: u64,
    kernel: usize,
    gpu: u64,
    start: u64,
    /// No two are equal, so it tells a dispatch from all others in every report.
    duration: u64,
}

/// Synthetic. Dispatches start out of the order of their ids, as they do on several streams.
fn generate(rng: &mut Rng) -> Vec<Dispatch> {
    let mut durations = Vec::from_iter((1..200).map(|step| 1000 + 37 * step * step));
    rng.shuffle(&mut durations);
    let mut dispatches = Vec::new();
    for rank in 0..rng.u64(1..=3) {
        let mut slots = Vec::from_iter(0..rng.u64(4..14));
        rng.shuffle(&mut slots);
        for (id, slot) in (1..).zip(slots) {
            let (kernel, gpu) = (rng.usize(..KERNELS.len()), rng.u64(1..=2));
            let start = 1_000_000_000 + 2_000_000 * slot + rank;
            dispatches.push(Dispatch {
                rank,
                id,
                kernel,
                gpu,
                start,
                duration: durations.pop().unwrap(),
            });
        }
    }
    dispatches
}

/// As rocprofv3 writes them, with a folder for each pass if there are several.
fn write_csv(folder: &Path, dispatches: &[Dispatch], passes: u64) {
    let header = "Dispatch_Id,Agent_Id,Queue_Id,Process_Id,Grid_Size,Workgroup_Size,Kernel_Name,Counter_Name,Counter_Value,Start_Timestamp,End_Timestamp\n";
    for (pass, counter) in (1..=passes).zip(["SQ_WAVES", "SQ_INSTS_VALU"]) {
        for own in dispatches.chunk_by(|left, right| left.rank == right.rank) {
            let mut text = String::from(header);
            for Dispatch { rank, id, kernel, gpu, start, duration } in own {
                let (pid, start) = (100 * pass + rank, start + (pass - 1) * 5_000_000_000);
                let name = format!(
                    "{}{}",
                    KERNELS[*kernel],
                    if *kernel == 2 && id % 2 == 0 { ".kd" } else { "" }
                );
                writeln!(
                    text,
                    "{id},Agent {gpu},1,{pid},256,64,\"{name}\",{counter},4,{start},{}",
                    start + duration
                )
                .unwrap();
            }
            let folder =
                if passes > 1 { folder.join(format!("pmc_{pass}")) } else { folder.into() };
            fs::create_dir_all(&folder).unwrap();
            fs::write(folder.join(format!("rank{}_counter_collection.csv", own[0].rank)), text)
                .unwrap();
        }
    }
}

/// Each as its flag, its name in a request, and its value.
type Filters = Vec<(&'static str, &'static str, String)>;

/// Random filters that one of the dispatches passes, and the durations of all that do.
fn choose(rng: &mut Rng, all: &[Dispatch]) -> (Filters, Vec<u64>) {
    let iteration = |own: &Dispatch| {
        all.iter()
            .filter(|other| {
                (other.rank, other.kernel) == (own.rank, own.kernel) && other.start <= own.start
            })
            .count()
    };
    let (target, mut kept, mut filters) =
        (&all[rng.usize(..all.len())], all.to_vec(), Filters::new());
    let mut add = |flag, name, value: String, keeps: &dyn Fn(&Dispatch) -> bool| {
        filters.push((flag, name, value));
        kept.retain(keeps);
    };
    match rng.u8(..4) {
        0 => {
            let mut totals = BTreeMap::new();
            all.iter().for_each(|own| *totals.entry(own.kernel).or_insert(0) += own.duration);
            let place = totals.values().filter(|&&total| total > totals[&target.kernel]).count();
            add("-k", "kernel", place.to_string(), &|own| own.kernel == target.kernel);
        }
        1 if target.kernel < 2 => add("-k", "kernel", "gemm*".into(), &|own| own.kernel < 2),
        1 => add("-k", "kernel", "*".into(), &|_| true),
        2 => add("-k", "kernel", KERNELS[target.kernel].into(), &|own| own.kernel == target.kernel),
        _ => {}
    }
    if rng.bool() {
        add("--iteration", "iteration", format!(">={}", iteration(target)), &|own| {
            iteration(own) >= iteration(target)
        });
    }
    if rng.bool() {
        add("--dispatch", "dispatch", format!("{}-{}", target.id, target.id + 4), &|own| {
            (target.id..=target.id + 4).contains(&own.id)
        });
    }
    if rng.u8(..3) == 0 {
        add("--gpu-id", "gpu", target.gpu.to_string(), &|own| own.gpu == target.gpu);
    }
    if all.iter().any(|own| own.rank > 0) && rng.bool() {
        add("--rank", "rank", target.rank.to_string(), &|own| own.rank == target.rank);
    }
    let mut durations = Vec::from_iter(kept.iter().map(|own| own.duration));
    durations.sort();
    (filters, durations)
}

struct Server {
    child: Child,
    address: String,
    token: String,
}

impl Server {
    fn start(folder: &Path, input: &str) -> Self {
        let mut command = Command::new(env!("CARGO_BIN_EXE_gfxprof"));
        command.args(["view", "--port", "0", input]).current_dir(folder).env("TMPDIR", folder);
        let (mut child, mut url) =
            (command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap(), String::new());
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut url).unwrap();
        let (address, token) =
            url.trim().trim_start_matches("http://").split_once("/?token=").unwrap();
        Self { child, address: address.into(), token: token.into() }
    }

    /// `None` if the site has no such kind of input.
    fn ask(&self, route: &str, filters: &Filters) -> Option<Value> {
        let escaped =
            |value: &str| String::from_iter(value.bytes().map(|byte| format!("%{byte:02X}")));
        let query = String::from_iter(
            filters.iter().map(|(_, name, value)| format!("&{name}={}", escaped(value))),
        );
        let (mut stream, mut response) =
            (TcpStream::connect(&self.address).unwrap(), String::new());
        write!(
            stream,
            "GET /api/{route}?token={}{query} HTTP/1.0\r\nHost: localhost\r\n\r\n",
            self.token
        )
        .unwrap();
        stream.read_to_string(&mut response).unwrap();
        let (head, body) = response.split_once("\r\n\r\n").unwrap();
        (!head.contains(" 404 ")).then(|| serde_json::from_str(body).expect(body))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

fn sorted(rows: &Value, key: &str) -> Vec<u64> {
    let rows = rows.as_array().unwrap_or_else(|| panic!("no rows in {rows}"));
    let mut numbers = Vec::from_iter(rows.iter().map(|row| row[key].as_f64().unwrap() as u64));
    numbers.sort();
    numbers
}

/// The rows of a page's table, as the objects that a report has.
fn page_rows(table: &Value) -> Value {
    let list = |value: &Value| value.as_array().cloned().unwrap_or_default();
    let keys =
        || list(&table["columns"]).into_iter().map(|it| it["key"].as_str().unwrap().to_owned());
    list(&table["rows"]).iter().map(|row| Value::Object(keys().zip(list(row)).collect())).collect()
}

/// The calls and the time of a table of kernels.
fn totals(kernels: &Value) -> (u64, u64) {
    (sorted(kernels, "calls").iter().sum(), sorted(kernels, "total_ns").iter().sum())
}

#[test]
fn every_command_and_the_server_select_the_same_dispatches() {
    for seed in 0..RUNS {
        let (rng, folder) = (&mut Rng::with_seed(seed), tempfile::tempdir().unwrap());
        let (dispatches, folder, layout) =
            (generate(rng), folder.path(), LAYOUTS[seed as usize % LAYOUTS.len()]);
        let passes = 1 + seed / LAYOUTS.len() as u64 % 2;
        write_csv(&folder.join("csv"), &dispatches, passes);
        let run = |line: &str| run_in(folder, &Vec::from_iter(line.split(' '))).text();
        match layout {
            "merged" => _ = run("merge -i csv -d merged"),
            "chrome" => _ = run("convert -i csv -f chrome -d chrome"),
            "databases" => {
                for rank in 0..=dispatches[dispatches.len() - 1].rank {
                    run(&format!(
                        "convert -i csv --rank {rank} -f rocpd -d databases -o rank{rank}"
                    ));
                }
            }
            _ => {}
        }

        let server = Server::start(folder, layout);
        for _ in 0..FILTERS_A_RUN {
            let (filters, expected) = choose(rng, &dispatches);
            let (case, total) = (
                format!("seed {seed}, {layout}, {passes} passes, {filters:?}"),
                (expected.len() as u64, expected.iter().sum()),
            );
            let json = |words: &[&str]| {
                let flags = filters.iter().flat_map(|(flag, _, value)| [*flag, value]);
                let done = run_in(
                    folder,
                    &Vec::from_iter(
                        words.iter().copied().chain([layout, "-f", "json"]).chain(flags),
                    ),
                );
                assert_eq!(done.code, 0, "{case}: {}", done.stderr);
                done.json()
            };
            assert_eq!(totals(&json(&["summary", "-i"])["kernels"]), total, "summary: {case}");
            assert_eq!(
                sorted(
                    &json(&["query", "--query", "SELECT duration FROM kernels", "-i"]),
                    "duration"
                ),
                expected,
                "query: {case}"
            );
            // Chrome's JSON is not read for counters.
            if layout != "chrome" {
                assert_eq!(
                    sorted(
                        &json(&["analyze", "--list-stats", "-p"])["dispatch_list"],
                        "duration_ns"
                    ),
                    expected,
                    "analyze: {case}"
                );
            }
            let answers =
                ["workload/overview", "trace/summary"].map(|route| server.ask(route, &filters));
            assert!(answers.iter().any(Option::is_some), "{case}");
            let [overview, summary] = &answers;
            let tables = [
                overview.as_ref().map(|overview| &overview["kernels"]),
                summary.as_ref().map(|summary| &summary["totals"][0]["table"]),
            ];
            for table in tables.into_iter().flatten() {
                assert_eq!(totals(&page_rows(table)), total, "server: {case}");
            }
        }
    }
}
