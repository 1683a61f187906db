//! Users' text stays text in every format.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::*;
use crate::support::{contents, run_in};

const NAMES: [&[u8]; 6] = [
    b"=cmd|' /C calc'!A0",
    b"say \"hi\", twice'); --",
    b"two\nlines",
    b"\x1b[31mred\x1b]0;title\x07",
    b"</script><img src=x onerror=alert(1)> & [a](b) | c",
    b"caf\xe9",
];

fn awkward() -> TempDir {
    let times = ["900", "800", "700", "600", "500", "400"];
    inputs(
        &NAMES
            .into_iter()
            .zip(times)
            .map(|(name, end)| (name, ["100", end, "1"]))
            .collect::<Vec<_>>(),
    )
}

#[track_caller]
fn check(format: &str, text: &str, place: &str) {
    match format {
        "json" => _ = serde_json::from_str::<serde_json::Value>(text).expect(place),
        "csv" | "stats" => {
            for row in csv::Reader::from_reader(text.as_bytes()).records() {
                assert!(row.expect(place).iter().all(|cell| !cell.starts_with('=')), "{place}");
            }
        }
        "html" | "junit" | "xml" | "md" => {
            assert!(
                !text.replace("\\<", "").contains("<img src=x") && !text.contains('\x1b'),
                "{place}"
            )
        }
        _ => assert!(!text.contains(['\x1b', '\x07']) && !text.contains("two\nlines"), "{place}"),
    }
}

#[test]
fn names_stay_text_in_every_format() {
    let folder = awkward();
    for words in REPORTS.iter().chain(&WRITERS) {
        let done = run(&folder, words);
        assert!([0, 65].contains(&done.code), "{words}: {}", done.stderr);
        check("text", &done.stderr, words);
        if REPORTS.contains(words) {
            check(
                words.split_once("-f ").map_or("text", |(_, format)| format),
                &done.stdout,
                words,
            );
        }
    }
    for (name, bytes) in contents(&folder.path().join("out")) {
        let format = name.extension().unwrap().to_str().unwrap();
        if !["db", "pftrace", "parquet"].contains(&format) {
            check(format, &String::from_utf8(bytes).unwrap(), name.to_str().unwrap());
        }
    }
    check("text", &run(&folder, "summary -i t -k absent").failure(1), "an error");
}

#[test]
fn names_come_back_from_every_format_that_is_read() {
    let folder = awkward();
    for format in ["csv", "json", "rocpd"] {
        run(&folder, &format!("convert -i t -f {format} -d {format}")).text();
    }
    for words in [
        "analyze -p w -b 0",
        "summary -i t",
        "summary -i csv",
        "summary -i json",
        "summary -i rocpd",
    ] {
        let report = run(&folder, &format!("{words} -f json")).json();
        let names = report["kernels"]
            .as_array()
            .unwrap()
            .iter()
            .map(|kernel| kernel["name"].as_str().unwrap());
        // CSV files are read in terminals too, so they spell control characters out.
        let expected =
            NAMES.map(String::from_utf8_lossy).map(|name| match words.ends_with("csv") {
                true => gfxprof_base::printable(&name).into_owned(),
                false => name.into_owned(),
            });
        assert_eq!(names.collect::<Vec<_>>(), expected, "{words}");
    }
}

#[test]
fn paths_may_hold_any_bytes() {
    let folder = awkward();
    let name = |start: &str, end: &str| {
        [start.as_bytes(), b"\xff \"'?#%,\n\x1b[0m", end.as_bytes()].concat()
    };
    let path = |bytes: &[u8]| folder.path().join(OsStr::from_bytes(bytes));
    std::fs::rename(path(b"t/a_kernel_trace.csv"), path(&name("t/", "_kernel_trace.csv"))).unwrap();
    for plain in ["t", "w", "out"] {
        std::fs::rename(path(plain.as_bytes()), path(&name(plain, ""))).unwrap();
    }
    for words in REPORTS
        .iter()
        .chain(&WRITERS)
        .chain(&["summary -i out/m.db", "query -i out/m.db --query SELECT(1)"])
    {
        let renamed = words.split(' ').map(|word| {
            match word.split_at(word.find('/').unwrap_or(word.len())) {
                (plain @ ("t" | "w" | "out"), rest) => {
                    OsStr::from_bytes(&name(plain, rest)).to_owned()
                }
                _ => word.into(),
            }
        });
        let done = run_in(folder.path(), &renamed.collect::<Vec<_>>());
        assert!([0, 65].contains(&done.code), "{words}: {}", done.stderr);
        assert!(!(done.stdout + &done.stderr).contains('\x1b'), "{words}");
    }
}

#[test]
fn the_locale_and_the_path_do_not_matter() {
    let folder = awkward();
    for words in ["analyze -p w -b 0", "summary -i t"] {
        let usual = run(&folder, words).text();
        for locale in ["C", "de_DE.ISO-8859-1"] {
            assert_eq!(
                run_after(&folder, &format!("export LC_ALL={locale} PATH=/none"), words).text(),
                usual
            );
        }
    }
}
