//! No output takes the place of an input or of another report, and none holds a program's arguments unless asked.

use std::path::{Path, PathBuf};
use std::{fs, thread};

use tempfile::TempDir;

use crate::runs::copy;
use crate::support::{EXAMPLE, EXAMPLE_TRACE, Run, contents, run_in};

const TOKEN: &str = "hunter2";

fn gfxprof(folder: &TempDir, line: &str) -> Run {
    run_in(folder.path(), &Vec::from_iter(line.split(' ')))
}

#[test]
fn no_output_replaces_what_was_read_or_found_beside_it() {
    let folder = tempfile::tempdir().unwrap();
    copy(EXAMPLE, &folder.path().join("W"));
    copy(EXAMPLE_TRACE, &folder.path().join("T"));
    gfxprof(&folder, "convert -i T/rank0 -f rocpd chrome pftrace -d T -o rank0").text();
    fs::write(folder.path().join("W/aliases.txt"), "triad = stream_triad\n").unwrap();
    let stored = || ["T", "W"].map(|name| contents(&folder.path().join(name)));
    let before = stored();
    for line in [
        "view T -o T/rank0_results.json",
        "view T -o T/rank0_results.pftrace",
        "view T/*.db -o T/rank0_results.db",
        "view T/rank0_results.db -o T/rank0_kernel_trace.csv",
        "analyze -p W/pmc_perf.csv -o W/sysinfo.csv",
        "analyze -p W/SQ_LEVEL_WAVES.csv -o W/pmc_perf.csv",
        "analyze -p W --kernel-aliases W/aliases.txt -o W/aliases.txt",
        "convert -i T -f csv -d T -o rank0 --start 50%",
        "convert -i T/rank0_results.db -f csv -d T -o rank0 --start 50%",
        "bubbles -i T --junit T/rank0_agent_info.csv",
        "validate -i T -r builtin:integrity -o T/rank0_marker_api_trace.csv",
    ] {
        assert!(gfxprof(&folder, line).failure(1).contains("it is one of the inputs"), "{line}");
        assert!(stored() == before, "{line}");
    }
    // A report is no recording, so a later one may replace it.
    for line in [
        "summary -i T -f csv json -d T",
        "analyze -p W -b 0 -o W/report.csv",
        "analyze -p W -b 0 -o W/report.db",
    ] {
        (0..2).for_each(|_| _ = gfxprof(&folder, line).text());
    }
}

#[test]
fn reports_that_are_written_at_once_do_not_replace_each_other() {
    let at_once = |flags: &str| {
        let folder = tempfile::tempdir().unwrap();
        let line = format!("analyze -p {EXAMPLE} -b 2 {flags}");
        let codes: Vec<i32> = thread::scope(|scope| {
            let runs = Vec::from_iter((0..6).map(|_| scope.spawn(|| gfxprof(&folder, &line).code)));
            runs.into_iter().map(|run| run.join().unwrap()).collect()
        });
        (codes.iter().filter(|&&code| code == 0).count(), folder.path().read_dir().unwrap().count())
    };
    assert_eq!(
        ["-f txt", "-f parquet", "-f json --output-name one"].map(at_once),
        [(6, 6), (6, 6), (1, 1)]
    );
}

fn files_below(folder: &Path) -> Vec<PathBuf> {
    let entries = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_below(&path) } else { vec![path] }).collect()
}

#[test]
fn arguments_reach_no_output_unless_they_are_asked_for() {
    let folder = tempfile::tempdir().unwrap();
    let command = format!("python x.py --token {TOKEN}");
    copy(EXAMPLE, &folder.path().join("W"));
    let sysinfo = folder.path().join("W/sysinfo.csv");
    let mut table = csv::Reader::from_path(&sysinfo).unwrap();
    let (header, row) =
        (table.headers().unwrap().clone(), table.records().next().unwrap().unwrap());
    let cells =
        header.iter().zip(&row).map(|(name, cell)| if name == "command" { &command } else { cell });
    let mut table = csv::Writer::from_path(&sysinfo).unwrap();
    table.write_record(&header).and_then(|()| table.write_record(cells)).unwrap();
    drop(table);

    gfxprof(&folder, &format!("merge -i {EXAMPLE_TRACE} -d T")).text();
    let database = rusqlite::Connection::open(folder.path().join("T/merged.db")).unwrap();
    let table =
        "SELECT name FROM sqlite_master WHERE type = 'table' AND name LIKE 'rocpd_info_process%'";
    let table: String = database.query_row(table, [], |row| row.get(0)).unwrap();
    database.execute(&format!("UPDATE {table} SET command = ?"), [&command]).unwrap();

    let leaks = |line: &str| {
        let out = folder.path().join("out");
        fs::create_dir(&out).unwrap();
        let done = gfxprof(&folder, line);
        let written = files_below(&out)
            .into_iter()
            .map(|file| String::from_utf8_lossy(&fs::read(file).unwrap()).into_owned());
        let all = String::from_iter(written) + &done.stderr.clone() + &done.text();
        fs::remove_dir_all(out).unwrap();
        all.contains(TOKEN)
    };
    for line in [
        "merge -i T -d out",
        "convert -i T -f rocpd -d out --start 10%",
        "convert -i T -f parquet -d out",
        "query -i T --query SELECT*FROM[processes] -f json",
        "query -i T --query SELECT(command)FROM[rocpd_info_process] -f csv",
        "query -i T --query SELECT*FROM[processes] -f csv --start 10%",
        "analyze -p W -b 1",
        "analyze -p W -b 1 -f json",
        "analyze -p W -b 1 -o out/report.db",
    ] {
        assert_eq!(
            [line.into(), format!("{line} --keep-command")].map(|line| leaks(&line)),
            [false, true],
            "{line}"
        );
    }
    for line in [
        "view T W -o out/page.html",
        "convert -i T -f chrome pftrace csv -d out",
        "summary -i T -f json",
    ] {
        assert!(!leaks(line), "{line}");
    }
}
