use std::path::Path;
use std::sync::Arc;

use gfxprof_base::Progress;
use gfxprof_model::{Batch, Wants};
use gfxprof_record::{Category, HEADER_BYTES, Header, Kernel, Log, Record, Region, Writer};

use crate::{Result, Trace};

fn log(folder: &Path, pid: u64, start: u64) -> Arc<Log> {
    Arc::new(
        Log::create(
            folder,
            &Header { pid, start, command: format!("app{start} --token x"), ..Header::default() },
        )
        .unwrap(),
    )
}

fn region(writer: &mut Writer, category: Category, name: &str, correlation: u64, values: &[u64]) {
    let region = Region {
        category,
        name: writer.name(name.as_bytes()),
        start: 10,
        end: 20,
        correlation,
        parent: 0,
    };
    writer.write(Record::Region(region, bytemuck::cast_slice(values)));
}

fn read(folder: &Path) -> Result<(Trace, Vec<Batch>)> {
    let (trace, mut batches) = (Trace::open(&[folder.into()])?, Vec::new());
    trace.scan(Wants::ALL, &Progress::default(), |batch| {
        batches.push(batch.clone());
        Ok(())
    })?;
    Ok((trace, batches))
}

#[test]
fn names_survive_shared_slots_and_interleaved_chunks() {
    let folder = tempfile::tempdir().unwrap();
    let log = log(folder.path(), 7, 1);
    let mut writers = [Writer::new(log.clone()), Writer::new(log)];
    for step in 1..=30_000 {
        region(
            &mut writers[step as usize % 2],
            Category::Marker,
            &format!("step {}", step % 5000),
            step,
            &[],
        );
    }
    let (trace, batches) = read(folder.path()).unwrap();
    let regions = || batches.iter().flat_map(|batch| &batch.regions);
    assert!(batches.len() > 4 && regions().count() == 30_000);
    assert!(regions().all(|region| trace.dictionary.text(region.name)
        == format!("step {}", region.correlation % 5000)));
}

#[test]
fn programs_that_one_process_ran_keep_their_launches_apart() {
    let folder = tempfile::tempdir().unwrap();
    for start in [9, 10] {
        let mut writer = Writer::new(log(folder.path(), 7, start));
        region(
            &mut writer,
            Category::Hip,
            "launch(dim3 grid, void* f, int n)",
            1,
            &[4 | 2 << 32, 1, 255, u64::MAX],
        );
        let name = writer.name(b"_Z1kPf");
        writer.write(Record::Kernel(Kernel { name, correlation: 1, ..Kernel::default() }));
    }
    let (trace, batches) = read(folder.path()).unwrap();
    let ties: Vec<_> = batches
        .iter()
        .map(|batch| (batch.regions[0].correlation, batch.dispatches[0].correlation))
        .collect();
    assert_eq!(ties, [(1, 1), (2, 2)]);
    let (batch, dictionary) = (&batches[0], &trace.dictionary);
    assert_eq!(dictionary.processes[batch.regions[0].process].command, "app10");
    assert_eq!(dictionary.kernel_name(batch.dispatches[0].kernel), "k(float*)");
    let values: Vec<_> = batch.arguments.iter().map(|argument| batch.value_of(argument)).collect();
    assert_eq!(values, ["{x=4, y=2, z=1}", "0xff", "-1"]);
}

#[test]
fn a_region_ends_in_place_or_from_afar_or_stays_unfinished() {
    let folder = tempfile::tempdir().unwrap();
    let log = log(folder.path(), 7, 1);
    let [mut early, mut writer] = [(); 2].map(|()| Writer::new(log.clone()));
    // Its chunk comes first in the file.
    early.name(b"");
    let names = ["hung", "near", "handed over", "long"];
    let [_, near, handed_over, long] = [0, 1, 2, 3].map(|index| {
        let name = writer.name(names[index].as_bytes());
        writer.open(Category::Marker, name, [index as u64 + 1, 0], &[])
    });
    writer.close(near, near.start + 1);
    early.close(handed_over, handed_over.start + 2);
    (0..10_000).for_each(|_| region(&mut writer, Category::Frame, "filler", 0, &[]));
    writer.close(long, long.start + 3);

    let markers = || {
        let (trace, batches) = read(folder.path()).unwrap();
        let mut regions: Vec<_> = batches.into_iter().flat_map(|batch| batch.regions).collect();
        regions.retain(|region| region.correlation != 0);
        regions.sort_by_key(|region| region.correlation);
        assert!(regions.iter().map(|region| trace.dictionary.text(region.name)).eq(names));
        let durations: Vec<_> = regions.iter().map(|region| region.span.duration()).collect();
        (durations, trace.dictionary.notices().remove(0).message)
    };
    let (durations, notice) = markers();
    assert_eq!(durations, [None, Some(1), Some(2), Some(3)]);
    assert!(notice.ends_with("unfinished: thread 0 was in \"hung\"."), "{notice}");

    log.note_exit();
    let (durations, notice) = markers();
    assert!(durations[0].is_some() && notice.contains("end with the process: 1"), "{notice}");
}

#[test]
fn lost_records_are_told_and_damage_is_placed() {
    let folder = tempfile::tempdir().unwrap();
    let (log, file) = (log(folder.path(), 7, 1), folder.path().join("7.1.gfxrec"));
    region(&mut Writer::new(log.clone()), Category::Marker, "kept", 1, &[]);
    std::fs::rename(&file, folder.path().join("moved")).unwrap();
    region(&mut Writer::new(log), Category::Marker, "lost", 2, &[]);
    std::fs::rename(folder.path().join("moved"), &file).unwrap();
    assert!(
        read(folder.path()).unwrap().0.dictionary.notices()[0].message.contains("lost 1 record")
    );

    let mut bytes = std::fs::read(&file).unwrap();
    bytes[HEADER_BYTES + 8] = 99;
    std::fs::write(&file, bytes).unwrap();
    assert!(read(folder.path()).err().unwrap().to_string().contains("byte 65544 is damaged"));
}
