use gfxprof_base::Progress;
use gfxprof_counters::{Analysis, Mark, OpenOptions, Request, Source};
use gfxprof_metrics::Reason;
use tempfile::{TempDir, tempdir};

use super::*;

fn generate(spec: &Spec) -> TempDir {
    let folder = tempdir().unwrap();
    spec.write(folder.path()).unwrap();
    folder
}

fn analyze(spec: &Spec) -> Analysis {
    let (folder, progress) = (generate(spec), Progress::default());
    let request = Request { per_kernel: spec.kernels, ..Request::default() };
    let source = Source::open(folder.path(), &OpenOptions::default()).unwrap();
    let workload = source.read(&[], &progress).unwrap();
    workload.analyze(&request, &progress).unwrap()
}

#[test]
fn the_bundled_example_is_what_the_defaults_give() {
    crate::folder::assert_is_example(generate(&Spec::default()).path(), "synthetic-mi300x");
}

#[test]
fn every_metric_of_every_kernel_is_possible_and_has_its_counters() {
    for gpu in [Gpu::Mi200, Gpu::Mi300x] {
        for layout in [Layout::Wide, Layout::Long, Layout::Gzip] {
            let analysis = analyze(&Spec { gpu, layout, dispatches: 5, ..Spec::default() });
            assert_eq!((analysis.dispatches(), analysis.per_kernel.count()), (5, 5));
            assert!(analysis.notices.is_empty(), "{gpu:?} {layout:?}: {:?}", analysis.notices);
            let mut faults = Vec::new();
            for metric in (0..5).flat_map(|kernel| analysis.per_kernel.get(kernel).unwrap()) {
                let uncollected = matches!(
                    metric.main(),
                    Err(Reason::NotCollected(_) | Reason::NotCovered | Reason::UnknownFact(_))
                );
                if uncollected || metric.marks.iter().any(|mark| *mark != Mark::CrossPass) {
                    faults.push((metric.row.id.clone(), metric.main().clone(), metric.marks));
                }
            }
            assert!(faults.is_empty(), "{gpu:?} {layout:?}: {faults:?}");
        }
    }
}

#[test]
fn many_kernels_with_long_names_stay_distinct() {
    assert!(kernel::Kernel::numbered(7, 900).1.len() >= 900);
    let spec =
        Spec { gpu: Gpu::Mi200, dispatches: 24, kernels: 12, name_length: 900, ..Spec::default() };
    let calls: Vec<_> = analyze(&spec).kernels.iter().map(|kernel| kernel.calls).collect();
    assert_eq!(calls, [2; 12]);
}

#[test]
fn a_folder_with_files_is_left_alone() {
    let folder = tempdir().unwrap();
    let sysinfo = folder.path().join("sysinfo.csv");
    fs::write(&sysinfo, "recorded").unwrap();
    assert!(Spec::default().write(folder.path()).is_err());
    assert_eq!(fs::read_to_string(sysinfo).unwrap(), "recorded");
}
