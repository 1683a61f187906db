//! The program's arguments are a script. Without any it replays the workload, and from a word like `--flag` on they are ignored.
//!
//! A step is `NAME` or `NAME=A,B`. `3*` before it repeats it, and `[ ... ]` after it holds the steps that run inside it.

use std::collections::BTreeSet;
use std::process::{self, Command};
use std::{fs, thread};

use gfxprof_stub_rocm::hooks::Work;
use gfxprof_stub_rocm::machine::MACHINE;
use gfxprof_stub_rocm::system;

use crate::linkage::{in_fork, roctx};
use crate::runtime;

pub fn run_program(words: &[String]) {
    let script =
        Vec::from_iter(words.iter().map(String::as_str).take_while(|word| !word.starts_with("--")));
    run(if script.is_empty() { &["replay"] } else { &script });
}

fn run(mut words: &[&str]) {
    while let Some((step, rest)) = words.split_first() {
        let mut depth = 0;
        let closes = |word: &&str| {
            depth += i32::from(*word == "[") - i32::from(*word == "]");
            depth == 0
        };
        let inner;
        (inner, words) = if rest.first() == Some(&"[") {
            let end = rest.iter().position(closes).expect("a bracket is not closed");
            (&rest[1..end], &rest[end + 1..])
        } else {
            (&[][..], rest)
        };
        let repeat =
            step.split_once('*').and_then(|(count, step)| Some((count.parse().ok()?, step)));
        let (count, step) = repeat.unwrap_or((1, step));
        let (name, text) = step.split_once('=').unwrap_or((step, ""));
        (0..count).for_each(|_| act(name, text, inner));
    }
}

fn act(name: &str, text: &str, inner: &[&str]) {
    let numbers = |text: &str| {
        Vec::from_iter(text.split_terminator(',').map(|it| it.parse::<i64>().unwrap() as u64))
    };
    match name {
        "do" => run(inner),
        "replay" => {
            MACHINE.launches.iter().for_each(|row| runtime::launch(row, row.whole("Grid_Size")));
            runtime::synchronize();
        }
        // This takes the place of a launch in the workload, and perhaps another grid.
        "launch" => {
            let numbers = numbers(text);
            let row = &MACHINE.launches[numbers[0] as usize];
            runtime::launch(row, numbers.get(1).copied().unwrap_or(row.whole("Grid_Size")));
        }
        "kernel" => runtime::launch(runtime::synthetic_kernel(text), 65_536),
        "hsa-kernel" => runtime::submit(runtime::synthetic_kernel(text), 65_536),
        "sync" => runtime::synchronize(),
        "upload" | "download" => runtime::copy(name == "upload", numbers(text)[0]),
        "allocate" => runtime::allocate(numbers(text)[0]),
        "free" => runtime::free(),
        "scratch" => runtime::work(Work::Scratch { bytes: numbers(text)[0] }),
        "thread" => thread::scope(|scope| scope.spawn(|| run(inner)).join().unwrap()),
        "fork" => in_fork(|| run(inner)),
        "range" => {
            roctx(c"roctxRangePushA", Some(text));
            run(inner);
            roctx(c"roctxRangePop", None);
        }
        "pause" => roctx(c"roctxProfilerPause", None),
        "resume" => roctx(c"roctxProfilerResume", None),
        "source" => assert!(Command::new("sh").arg(text).status().unwrap().success()),
        // This gives a sampler stacks to take, until a file appears. A busy machine still gives it the least number of turns.
        "work-until" => (0..)
            .take_while(|&turn| turn < 50_000 || !fs::exists(text).unwrap())
            .for_each(|turn| descend(turn % 97)),
        "print-sdks" => print_sdks(),
        "exit" => process::exit(numbers(text)[0] as i32),
        "_exit" => system::_exit(0),
        "kill" => _ = system::raise(9),
        // Any other step is a function of the runtime: `hipSetDevice=7:101` has one argument, and returns 101.
        _ => {
            let (arguments, result) = text.split_once(':').unwrap_or((text, "0"));
            runtime::call(name, &numbers(arguments), numbers(result)[0], || run(inner));
        }
    }
}

/// Samples of one stack would merge into a few frames, so the depth varies.
fn descend(depth: u64) {
    match depth {
        0 => (0..2000).for_each(|step| _ = std::hint::black_box(step)),
        _ => descend(depth - 1),
    }
}

fn print_sdks() {
    let maps = fs::read_to_string("/proc/self/maps").unwrap();
    let files = maps.lines().filter_map(|line| line.find('/').map(|start| &line[start..]));
    for file in BTreeSet::from_iter(files.filter(|file| file.contains("/librocprofiler-sdk.so"))) {
        println!("{file}");
    }
}
