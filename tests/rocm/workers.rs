//! Python's `multiprocessing`, whose workers end by `_exit`.

use crate::ours::{one_pass, profile, trace};
use crate::programs::{OWN, WORK};
use crate::run::Run;

fn assert_whole(method: &str, when: &str) {
    let program = ["python3", &format!("{OWN}/workers.py"), &WORK, method, when];
    let expected = ["20x2", "30x3", "5x1"];
    let run = Run::of(&mut trace("--hip-trace --kernel-trace", &program)).ended_with(0);
    assert_eq!(run.traced_launches(), expected, "{}", run.stderr);
    assert_eq!(run.notices(), [""; 0]);
    let run = Run::of(&mut profile(&one_pass(), &program)).ended_with(0);
    assert_eq!(run.counted_launches(), expected, "{}", run.stderr);
}

#[test]
fn fork_with_hip_loaded_before() {
    assert_whole("fork", "early");
}

#[test]
fn fork_with_hip_loaded_after() {
    assert_whole("fork", "late");
}

#[test]
fn spawn() {
    assert_whole("spawn", "early");
    assert_whole("spawn", "late");
}

#[test]
fn forkserver() {
    assert_whole("forkserver", "early");
    assert_whole("forkserver", "late");
}
