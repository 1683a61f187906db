//! ROCTX, on the project's own stand-in for the library.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::commands::{GFXPROF, succeed};
use crate::workbench::{Traced, Workbench};

fn build(options: &str) -> (Workbench, PathBuf) {
    let bench = Workbench::new();
    bench.roctx_library();
    let program = bench.compile("cc", "markers.c", "markers", options);
    (bench, program)
}

fn trace(bench: &Workbench, program: &Path, arguments: &[&str]) -> Traced {
    bench.trace(&mut Command::new(GFXPROF), "--marker-trace", program, arguments)
}

fn assert_nested(traced: &Traced) {
    let names =
        ["outer", "inner", "caf\u{fffd} (int x)", "(null)", "handed over", "on another thread"];
    assert_eq!(traced.column("SELECT name FROM regions ORDER BY start"), names);
    let nesting = "SELECT parent.name FROM regions child JOIN regions parent ON child.parent_stack_id = parent.stack_id \
                   WHERE child.start > parent.start AND child.end <= parent.end ORDER BY child.start";
    assert_eq!(traced.column(nesting), ["outer", "inner"]);
    let elsewhere = "SELECT regions.name || ': ' || threads.name FROM regions JOIN threads USING (tid) \
                     WHERE tid != regions.pid";
    assert_eq!(traced.column(elsewhere), ["on another thread: stopper"]);
    assert!(!traced.stderr.contains("ROCTX"), "{}", traced.stderr);
}

#[test]
fn a_linked_or_opened_library_gets_every_call_and_gives_the_results() {
    for options in ["-lroctx64", "-DLATE -ldl", "-lroctx64 -fsanitize=address"] {
        let (bench, program) = build(options);
        let traced = trace(&bench, &program, &["nest"]);
        assert_eq!(traced.stdout, "-1 0 1 1 0 700\n12 calls\n");
        assert_eq!(traced.stdout, succeed(Command::new(&program).arg("nest")));
        assert_nested(&traced);
    }
}

#[test]
fn a_child_s_arguments_are_recorded_only_on_request() {
    let (bench, program) = build("-lroctx64");
    for (flags, ending) in
        [("--marker-trace", "markers"), ("--marker-trace --keep-command", "markers nest")]
    {
        // Only the flag counts, whatever an outer gfxprof has set.
        let mut gfxprof = Command::new(GFXPROF);
        gfxprof.env(gfxprof_record::KEEP_COMMAND_VARIABLE, "1");
        let script = r#""$0" nest && cp "$GFXPROF_RECORDING"/*.gfxrec "$0.header""#;
        bench.trace(
            &mut gfxprof,
            flags,
            Path::new("sh"),
            &["-c", script, program.to_str().unwrap()],
        );
        let bytes = std::fs::read(program.with_extension("header")).unwrap();
        let command = gfxprof_record::Header::parse(&bytes).unwrap().command;
        assert!(command.ends_with(ending), "{command}");
    }
}

#[test]
fn a_python_extension_s_private_library_gets_every_call() {
    let (bench, _) = build("-lroctx64");
    let extension = bench.compile("cc", "markers.c", "extension.so", "-shared -fPIC -lroctx64");
    let script =
        "import ctypes as c, sys; c.CDLL(sys.argv[1]).main(2, (c.c_char_p * 2)(b'', b'nest'))";
    let traced =
        trace(&bench, Path::new("/usr/bin/python3"), &["-c", script, extension.to_str().unwrap()]);
    assert_eq!(traced.stdout, "-1 0 1 1 0 700\n12 calls\n");
    assert_nested(&traced);
}

#[test]
fn a_library_preloaded_by_another_tracer_gets_the_calls() {
    let (bench, program) = build("-lroctx64");
    let other =
        bench.compile("cc", "roctx_library.c", "librocprofiler-sdk-roctx.so", "-shared -fPIC");
    let preload = format!("LD_PRELOAD=$LD_PRELOAD:{} exec \"$0\" nest", other.display());
    let traced = trace(&bench, Path::new("sh"), &["-c", &preload, program.to_str().unwrap()]);
    assert_eq!(traced.stdout, "-1 0 1 1 0 700\n12 calls\n0 calls\n");
    assert_nested(&traced);
}

#[test]
fn without_a_library_the_results_are_those_of_amd_s() {
    let (bench, program) = build("-Wl,--unresolved-symbols=ignore-all,--export-dynamic");
    let traced = trace(&bench, &program, &["nest"]);
    assert_eq!(traced.stdout, "-1 0 1 1 0 1\n");
    assert_nested(&traced);
}

#[test]
fn ranges_left_open_are_recorded_once_and_reported() {
    let (bench, program) = build("-lroctx64");
    let traced = trace(&bench, &program, &["open"]);
    assert_eq!(
        traced.column("SELECT name || ' ' || (tid = pid) FROM regions ORDER BY start"),
        [
            "never popped 1",
            "never stopped 1",
            "thread ended 0",
            "thread runs on 0",
            "roctxProfilerPause 1"
        ]
    );
    let said = traced.stderr.split_whitespace().collect::<Vec<_>>().join(" ");
    for notice in ["with their thread: 1", "with the process: 3"] {
        assert!(said.contains(notice), "{said}");
    }
}

#[test]
fn ranges_that_a_kill_or_an_exec_cuts_off_stay_as_unfinished() {
    let (bench, program) = build("-lroctx64");
    for how in ["kill", "exec"] {
        let script = format!("\"$0\" cut {how}; true");
        let traced = trace(&bench, Path::new("sh"), &["-c", &script, program.to_str().unwrap()]);
        let unfinished = traced.column("SELECT name FROM regions WHERE end = 0 ORDER BY start");
        assert_eq!(unfinished, ["whole run", "solve", "last step"]);
        assert_eq!(traced.column("SELECT COUNT(*) FROM regions WHERE end > start"), ["20000"]);
        assert!(
            traced.stderr.contains(r#"was in "whole run" > "solve" > "last step""#),
            "{}",
            traced.stderr
        );
    }
}

#[test]
fn a_process_that_cannot_record_says_so() {
    let (bench, program) = build("-lroctx64");
    let script = "GFXPROF_RECORDING=$0.absent \"$0\" mark one two";
    let said = trace(&bench, Path::new("sh"), &["-c", script, program.to_str().unwrap()]).stderr;
    assert_eq!(said.matches("is not recorded: cannot write to").count(), 1, "{said}");
}

#[test]
fn a_program_may_be_started_through_the_loader() {
    let (bench, program) = build("-lroctx64");
    let loader = Path::new("/lib64/ld-linux-x86-64.so.2");
    let traced = trace(&bench, loader, &[program.to_str().unwrap(), "nest"]);
    assert_nested(&traced);
    assert!(!traced.stderr.contains("notice"), "{}", traced.stderr);
}

#[test]
fn memory_does_not_follow_the_number_of_messages() {
    let (bench, program) = build("-lroctx64");
    // The recording is measured and then dropped, as converting it would take most of the time.
    let peak = |count: &str| -> u64 {
        let script = "GFXPROF_RECORDING=$2 \"$0\" distinct $1";
        let folder = tempfile::tempdir_in(bench.path()).unwrap();
        let words =
            ["-c", script, program.to_str().unwrap(), count, folder.path().to_str().unwrap()];
        let traced = trace(&bench, Path::new("sh"), &words);
        let recording = folder.path().read_dir().unwrap().next().unwrap().unwrap();
        assert!(recording.metadata().unwrap().len() > 80 * count.parse::<u64>().unwrap());
        traced.stdout.split_whitespace().nth(1).unwrap().parse().unwrap()
    };
    let (few, many) = (peak("20000"), peak("1000000"));
    assert!(many < few + 1024, "{few} kB, then {many} kB");
}
