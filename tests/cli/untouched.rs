//! A recorded program starts, gets its signals and ends as it would without gfxprof.

use std::fs::{self, Permissions};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::Duration;

use gfxprof_doubles::{FakeRocm, Release};
use tempfile::TempDir;

use crate::sampling::build;
use crate::support::{EXAMPLE, Run, run_with};

const GFXPROF: &str = env!("CARGO_BIN_EXE_gfxprof");
const TRACE: [&str; 5] = [GFXPROF, "trace", "-q", "--marker-trace", "--"];
/// The program catches this one too. gfxprof passes signals on in order, so no earlier one can arrive after it.
const LAST: u32 = 12;
const SIGNALS: [u32; 8] = [1, 2, 3, 10, 15, 24, 28, 40];

/// A folder with `data/signalled.c` built as `./app`.
fn folder() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    build(folder.path(), "signalled", "-o app");
    folder
}

fn kill(signal: u32, targets: &[i32]) {
    let mut shell = Command::new("sh");
    shell.args(["-c", &format!("kill -s {signal} -- \"$@\""), "sh"]);
    assert!(shell.args(targets.iter().map(i32::to_string)).status().unwrap().success());
}

/// `./app listen` under gfxprof, in a process group of their own.
struct Job {
    leader: Child,
    lines: Receiver<String>,
    program: i32,
    gfxprof: i32,
    _folder: TempDir,
}

impl Job {
    fn start(parents: &[&str], habit: &str) -> Self {
        let (folder, mut command) = (folder(), Command::new("./app"));
        command.args(parents).args(TRACE).args(["./app", "listen", habit]).current_dir(&folder);
        command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut leader = command.spawn().unwrap();
        let mut output = BufReader::new(leader.stdout.take().unwrap()).lines().map(Result::unwrap);
        let ids = Vec::from_iter(output.next().unwrap().split(' ').map(|id| id.parse().unwrap()));
        let (sender, lines) = channel();
        thread::spawn(move || output.try_for_each(|line| sender.send(line)));
        Self { leader, lines, program: ids[0], gfxprof: ids[1], _folder: folder }
    }

    fn group(&self) -> i32 {
        self.leader.id() as i32
    }

    /// The processes of the group, in order of pid.
    fn members(&self) -> Vec<i32> {
        let member = |entry: fs::DirEntry| {
            let stat = fs::read_to_string(entry.path().join("stat")).ok()?;
            let group: i32 = stat.rsplit_once(") ")?.1.split(' ').nth(2)?.parse().ok()?;
            if group == self.group() { entry.file_name().to_str()?.parse().ok() } else { None }
        };
        fs::read_dir("/proc").unwrap().flatten().filter_map(member).collect()
    }

    fn next_signal(&self) -> u32 {
        self.lines.recv_timeout(Duration::from_secs(60)).expect("a signal arrives").parse().unwrap()
    }

    /// Every signal that is still on its way.
    fn further_signals(&self) -> Vec<u32> {
        let mut signals = Vec::new();
        // The second round waits out those that the kernel delivered after ours for their higher number.
        for _ in 0..2 {
            kill(LAST, &[self.gfxprof]);
            signals.extend((0..).map(|_| self.next_signal()).take_while(|&signal| signal != LAST));
        }
        signals
    }

    fn assert_once(&self, signal: u32) {
        assert_eq!((self.next_signal(), self.further_signals()), (signal, vec![]));
    }

    fn exit_code(mut self) -> Option<i32> {
        self.leader.wait().unwrap().code()
    }
}

fn assert_each_arrives_once(habit: &str, targets: impl Fn(&Job) -> Vec<i32>) {
    let job = Job::start(&["plain"], habit);
    for signal in SIGNALS {
        kill(signal, &targets(&job));
        assert_eq!(job.next_signal(), signal);
    }
    assert_eq!(job.further_signals(), [0; 0]);
    assert_eq!(job.exit_code(), Some(0));
}

#[test]
fn a_signal_to_gfxprof_alone_arrives_once() {
    assert_each_arrives_once("", |job| vec![job.gfxprof]);
}

#[test]
fn a_signal_to_the_group_arrives_once() {
    assert_each_arrives_once("", |job| vec![-job.group()]);
}

#[test]
fn a_signal_to_the_group_follows_a_program_that_left_it() {
    assert_each_arrives_once("leaves", |job| vec![job.gfxprof, -job.group()]);
}

#[test]
fn a_signal_to_each_process_in_turn_arrives_once() {
    let job = Job::start(&["plain"], "");
    kill(15, &job.members());
    job.assert_once(15);
    kill(10, &Vec::from_iter(job.members().into_iter().rev()));
    job.assert_once(10);
    assert_eq!(job.exit_code(), Some(0));
}

#[test]
fn the_signal_of_timeout_arrives_once() {
    let job = Job::start(&["plain", "timeout", "1000"], "");
    // SIGALRM tells it that the time is up.
    kill(14, &[job.group()]);
    job.assert_once(15);
    assert_eq!(job.exit_code(), Some(124));
}

#[test]
fn one_way_of_sending_a_signal_does_not_hide_the_next() {
    let job = Job::start(&["plain"], "");
    for target in [-job.group(), job.gfxprof, -job.group(), job.program, job.gfxprof] {
        kill(10, &[target]);
        job.assert_once(10);
    }
    assert_eq!(job.exit_code(), Some(0));
}

#[test]
fn a_signal_from_the_program_to_its_parent_does_not_come_back() {
    let job = Job::start(&["plain"], "tells-parent");
    assert_eq!(job.further_signals(), [0; 0]);
    assert_eq!(job.exit_code(), Some(0));
}

#[test]
fn a_program_gets_the_signals_that_it_stopped_ignoring_or_blocking() {
    let job = Job::start(&["odd"], "");
    for signal in [1, 10, 15] {
        kill(signal, &[job.gfxprof]);
        assert_eq!(job.next_signal(), signal);
    }
    assert_eq!(job.exit_code(), Some(0));
}

/// Checks what `./app PARENT... ./app PROGRAM...` prints, with and without gfxprof between the two.
fn assert_prints(parent: &[&str], program: &[&str], expected: &str) {
    let folder = folder();
    for between in [&[][..], &TRACE] {
        let mut command = Command::new("./app");
        command.args(parent).args(between).arg("./app").args(program).current_dir(&folder);
        let output = command.output().unwrap();
        assert_eq!(String::from_utf8_lossy(&output.stdout), expected, "{between:?}: {output:?}");
        assert!(output.status.success(), "{between:?}: {output:?}");
    }
}

#[test]
fn ignored_and_blocked_signals_and_closed_streams_are_inherited() {
    assert_prints(&["plain"], &["report"], "input\n");
    let odd = "ignores 1, blocks 10, ignores 13, blocks 15, ignores 17, no input\n";
    assert_prints(&["odd-without-input"], &["report"], odd);
}

#[test]
fn the_terminals_keys_and_input_arrive_once() {
    let expected = "in the job\n02\n03\n12\nread hi\nended with 0\n";
    assert_prints(&["shell", "\x03<\x1c<U<hi\n<\x04W"], &["listen"], expected);
}

#[test]
fn the_job_stops_and_goes_on_in_the_foreground_and_the_background() {
    // Ctrl-Z and `fg`; Ctrl-Z and `bg`, where reading stops it; then the same signals to the job's leader alone.
    let steps = "\x1aWFa\n<\x1aWBWFb\n<U<SWCc\n<\x04W";
    let expected = "in the job\nstopped by 20\nread a\nstopped by 20\nstopped by 21\nread b\n12\n\
                    stopped by 20\nread c\nended with 0\n";
    assert_prints(&["shell", steps], &["listen"], expected);
}

#[test]
fn a_program_that_refuses_to_stop_keeps_the_job_running() {
    let expected = "in the job\n20\n12\nended with 0\n";
    assert_prints(&["shell", "\x1a<U<\x04W"], &["listen", "stays-awake"], expected);
}

/// Runs a program, in a folder with these files, in each way of recording.
fn record(files: &[(&str, u32, &[u8])], command: &[&str]) -> [Run; 3] {
    ["trace --marker-trace", "trace --kernel-trace --collector rocprofv3", "profile -d w -b 16.1.3"]
        .map(|way| {
            let rocm = FakeRocm::new(Release::V7_0, EXAMPLE).with_gpus();
            for (name, mode, bytes) in files {
                fs::write(rocm.path().join(name), bytes).unwrap();
                fs::set_permissions(rocm.path().join(name), Permissions::from_mode(*mode)).unwrap();
            }
            let (own, path) =
                (rocm.variables(), format!("{}:/usr/bin:/bin", rocm.path().display()));
            let own = own.iter().map(|(name, value)| (*name, value.as_str()));
            let words = way.split(' ').chain(["--"]).chain(command.iter().copied());
            run_with(
                rocm.path(),
                &Vec::from_iter(own.chain([("PATH", &*path)])),
                &Vec::from_iter(words),
            )
        })
}

#[test]
fn a_script_without_an_interpreter_line_runs_in_the_shell() {
    for name in ["./job", "job"] {
        for run in record(&[("job", 0o755, b"echo \"${0##*/}: $1\"; bin/app\n")], &[name, "a b"]) {
            assert_eq!(run.text(), "job: a b\n");
        }
    }
}

#[test]
fn a_program_that_cannot_start_gives_a_shells_exit_code() {
    let gpu_code = [&b"\x7fELF\x02\x01\x01\x40"[..], &[0; 8], &[3, 0, 224, 0]].concat();
    let files: [(&str, u32, &[u8]); 4] = [
        ("unmarked", 0o644, b"#!/bin/sh\n"),
        ("orphan", 0o755, b"#! /no/such/python -u\n"),
        ("data", 0o755, b"\x01\x00\x02"),
        ("kernel", 0o755, &gpu_code),
    ];
    for (name, code, cause) in [
        ("no-such-program", 127, "no such program"),
        ("./missing", 127, "no such program"),
        ("./orphan", 127, "its interpreter \"/no/such/python\" is missing"),
        ("./unmarked", 126, "no permission"),
        ("unmarked", 126, "no permission"),
        ("./", 126, "it is a folder"),
        ("./data", 126, "it is neither a program"),
        ("./kernel", 126, "it is neither a program"),
    ] {
        for run in record(&files, &[name]) {
            let said = run.failure(code);
            assert!(said.contains(&format!("cannot run {name}: {cause}")), "{said}");
        }
    }
}

#[test]
fn a_program_that_only_the_kernel_refuses_gives_the_same_codes() {
    let folder = tempfile::tempdir().unwrap();
    build(folder.path(), "signalled", "-o app -Wl,--dynamic-linker=/no/such/loader");
    let said = run_with(folder.path(), &[], &[&TRACE[1..], &["./app"]].concat()).failure(127);
    assert!(said.contains("cannot run ./app"), "{said}");
}
