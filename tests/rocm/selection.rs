//! Which launches `profile` counts: filters, pauses and `--one-run`.

use std::collections::BTreeSet;

use crate::ours::{one_pass, profile};
use crate::programs::{PAUSE, STEPS};
use crate::rocprofv3::arch;
use crate::run::Run;

#[test]
fn filters_choose_kernels_and_their_iterations() {
    for (flags, expected) in [
        (r"-k \A\x{6f}dd", "2x1 2x3"),
        ("--kernel-iteration-range 2-3", "1x1 2x2 1x3"),
        ("-k even --kernel-iteration-range 1 4", "1x2 1x4"),
    ] {
        let flags = format!("{} {flags}", one_pass());
        let run = Run::of(&mut profile(&flags, &[&STEPS, "2x1", "3x2", "2x3", "2x4"]));
        assert_eq!(run.ended_with(0).counted_launches(), [expected], "{flags}");
    }
}

#[test]
fn nothing_is_counted_during_a_pause() {
    let run = Run::of(&mut profile(&one_pass(), &[&PAUSE])).ended_with(0);
    let mut names = Vec::from_iter(run.counted(0).iter().map(|it| it.cells["Kernel_Name"].clone()));
    names.retain(|name| !name.starts_with("__amd"));
    assert_eq!(names, ["before()", "after()", "after()"]);
}

#[test]
fn one_run_gives_each_launch_the_next_pass_and_names_kernels_with_too_few() {
    let flags = format!("--one-run --arch {}", arch());
    let run = Run::of(&mut profile(&flags, &[&STEPS, "60x1", "2x2"])).ended_with(0);
    assert_eq!(run.counted_launches(), ["60x1 2x2"]);
    let planned = Vec::from_iter(run.passes().into_iter().map(|(_, it)| BTreeSet::from_iter(it)));
    let counted = run.counted(0);
    let odd = counted.iter().filter(|it| it.cells["Kernel_Name"] == "odd()");
    let turns = Vec::from_iter(odd.map(|dispatch| {
        let names = dispatch.values.keys().map(|name| match name.split_once('[') {
            Some((base, _)) => format!("{base}[*]"),
            None => name.clone(),
        });
        let names = BTreeSet::from_iter(names);
        planned.iter().position(|pass| *pass == names).unwrap_or_else(|| panic!("{names:?}"))
    }));
    assert_eq!(turns, Vec::from_iter((0..60).map(|launch| launch % planned.len())));
    assert!(run.stderr.contains("even (2)") && !run.stderr.contains("odd ("), "{}", run.stderr);
}
