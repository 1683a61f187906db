//! Processes that fork, exec, crash or are killed.

use std::process::Command;

use crate::ours::{one_pass, profile, trace};
use crate::programs::STEPS;
use crate::run::{Run, Running};

const SIGNALS: [(&str, i32); 3] = [("kill", 137), ("segv", 139), ("abort", 134)];

fn program(steps: &str) -> Vec<&str> {
    [STEPS.as_str()].into_iter().chain(steps.split(' ')).collect()
}

#[track_caller]
fn assert_traced(steps: &str, code: i32, expected: &[&str]) -> Run {
    let run = Run::of(&mut trace("--hip-trace --kernel-trace", &program(steps))).ended_with(code);
    assert_eq!(run.traced_launches(), expected, "{steps}\n{}", run.stderr);
    run
}

#[track_caller]
fn assert_whole(steps: &str, expected: &[&str]) {
    let run = assert_traced(steps, 0, expected);
    assert_eq!((run.stdout.as_str(), run.notices()), ("", vec![]), "{steps}");
    let run = Run::of(&mut profile(&one_pass(), &program(steps))).ended_with(0);
    assert_eq!(run.counted_launches(), expected, "{steps}\n{}", run.stderr);
}

#[test]
fn a_child_forked_before_the_gpu_is_used_has_its_own_kernels() {
    assert_whole("fork 2x2 _exit join 3x1", &["2x2", "3x1"]);
    assert_whole("fork 2x2 exit join 3x1", &["2x2", "3x1"]);
}

#[test]
fn a_child_forked_after_the_gpu_is_used_ends_by_underscore_exit() {
    assert_whole("3x1 fork _exit join 2x2", &["3x1 2x2"]);
}

/// HIP's own destructors may crash such a child, so it need only end as it does without gfxprof.
#[test]
fn a_child_forked_after_the_gpu_is_used_ends_by_exit() {
    let steps = "3x1 fork exit join 2x2";
    let alone = Run::of(Command::new(&*STEPS).args(steps.split(' '))).ended_with(0);
    assert_eq!(assert_traced(steps, 0, &["3x1 2x2"]).stdout, alone.stdout);
    let run = Run::of(&mut profile(&one_pass(), &program(steps))).ended_with(0);
    assert_eq!(run.counted_launches(), ["3x1 2x2"]);
    assert_eq!(run.stdout, alone.stdout);
}

#[test]
fn kernels_on_both_sides_of_an_exec_are_kept() {
    assert_whole("3x1 exec 2x2", &["3x1 2x2"]);
}

#[test]
fn a_signal_right_after_a_synchronize_loses_nothing() {
    for (signal, code) in SIGNALS {
        let run = assert_traced(&format!("300x1 {signal}"), code, &["300x1"]);
        assert!(!run.stderr.contains("kernel(s)"), "{}", run.stderr);
    }
}

#[test]
fn kernels_in_flight_at_the_end_are_counted_in_a_notice() {
    for (ending, code) in SIGNALS.into_iter().chain([("_exit", 0)]) {
        let run = assert_traced(&format!("3x1 stuck=7 {ending}"), code, &["3x1"]);
        assert!(run.stderr.contains(" 7 kernel(s)"), "{ending}\n{}", run.stderr);
    }
}

#[test]
fn a_signal_to_the_group_arrives_once_and_the_trace_is_written() {
    let mut running = Running::start(&mut trace("--kernel-trace", &program("3x1 await 2x2 term")));
    running.await_file("ready");
    running.signal_group("TERM");
    let run = running.finish().ended_with(143);
    assert_eq!(run.stdout, "1 SIGTERM\n");
    assert_eq!(run.traced_launches(), ["3x1 2x2"]);
}
