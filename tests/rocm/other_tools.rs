//! Another client of rocprofiler-sdk in the same process: both get every kernel.

use std::process::Command;

use crate::ours::{one_pass, profile, trace};
use crate::programs::{STEPS, WORK, with_own_tool};
use crate::rocprofv3::{self, Results};
use crate::run::Run;

fn words(command: &Command) -> Vec<&str> {
    let words = [command.get_program()].into_iter().chain(command.get_args());
    words.map(|word| word.to_str().unwrap()).collect()
}

fn assert_both_traced(command: &mut Command) {
    let run = Run::of(command).ended_with(0);
    assert_eq!(run.traced_launches(), ["3x1"], "{}", run.stderr);
    assert_eq!(Results::read(&run).records("kernel_dispatch").len(), 3);
}

#[test]
fn gfxprof_around_rocprofv3() {
    let inner = rocprofv3::command("--kernel-trace", &[&STEPS, "3x1"]);
    assert_both_traced(&mut trace("--kernel-trace", &words(&inner)));
}

#[test]
fn gfxprof_inside_rocprofv3() {
    let inner = trace("--kernel-trace", &[&STEPS, "3x1"]);
    assert_both_traced(&mut rocprofv3::command("--kernel-trace", &words(&inner)));
}

fn assert_own_tool_works(definition: &str) {
    let program = [&with_own_tool(definition), WORK.as_str()];
    assert_eq!(Run::of(Command::new(program[0]).arg(program[1])).stdout, "4 kernels\n");
    let run = Run::of(&mut trace("--hip-trace --kernel-trace", &program)).ended_with(0);
    assert_eq!(run.stdout, "4 kernels\n", "{}", run.stderr);
    assert_eq!(run.traced_launches(), ["4x1"], "{}", run.stderr);
    let run = Run::of(&mut profile(&one_pass(), &program)).ended_with(0);
    assert_eq!(run.counted_launches(), ["4x1"], "{}", run.stderr);
}

#[test]
fn a_program_that_defines_rocprofiler_configure() {
    assert_own_tool_works("DEFINED");
}

#[test]
fn a_program_that_calls_rocprofiler_force_configure() {
    assert_own_tool_works("FORCED");
}
