use gfxprof_report::{Format, TextStyle, render};
use serde_json::{json, to_value};

use super::*;
use crate::{Entry, Group, Stats, Summary};

const GEMM: &str = "void gemm(float*)";

fn summary() -> Summary {
    let entry = |name: &str, times: &[u64]| {
        let mut stats = Stats::default();
        times.iter().for_each(|&time| stats.add(time));
        Entry {
            group: Group::Kernels,
            name: name.into(),
            symbol: String::new(),
            stats,
            overrun_ns: 0,
            bytes: None,
            sized: (0, 0),
            launched: None,
        }
    };
    let entries = vec![entry(GEMM, &[3000, 3000]), entry("fill", &[2000])];
    Summary { entries, ..Summary::default() }
}

fn report(summary: &Summary) -> SummaryReport<'_> {
    SummaryReport::new("t".into(), summary, None, Options::default())
}

#[test]
fn every_format_has_the_kernels_of_one_declaration() {
    let summary = summary();
    let report = report(&summary);
    let has_line = |format, line: &str| {
        let mut out = Vec::new();
        render(&mut out, &report, format, &TextStyle::default()).unwrap();
        let text = String::from_utf8(out).unwrap();
        assert!(text.lines().any(|own| own == line), "{text}");
    };
    has_line(Format::Markdown, "| Rank | Name | Calls | Pct | Total (us) | Mean (us) | Max (us) |");
    has_line(Format::Markdown, "| 0 | gemm | 2 | 75.00 | 6.00 | 3.00 | 3.00 |");
    has_line(Format::Csv, "kernels_summary,fill,1,2000,2000,25,2000,2000,");

    let fill = json!({
        "rank": 1, "name": "fill", "short_name": "fill", "calls": 1, "percent": 25.0,
        "total_ns": 2000, "clipped_total_ns": 2000, "mean_ns": 2000.0, "min_ns": 2000,
        "max_ns": 2000, "stddev_ns": null,
    });
    assert_eq!(to_value(report.json()).unwrap()["kernels"][1], fill);

    let page = to_value(report.page()).unwrap();
    let gemm = json!([0, { "value": "gemm", "note": GEMM }, 2, 75.0, 6000, 3000.0, 3000]);
    assert_eq!(page["totals"][0]["table"]["rows"][0], gemm);
    assert_eq!(page["figures"]["rows"], json!([[0, null, 3, 2, 0, 0]]));
}

#[test]
fn runs_are_listed_where_they_are_given() {
    let summary = summary();
    assert_eq!(to_value(report(&summary).json()).unwrap().get("runs"), None);
    let run = |number, name: &str| ListedRun { number, name: name.into(), chosen: number == 2 };
    let listing = report(&summary).with_runs(vec![run(1, "old"), run(2, "new")]);
    let expected = json!([
        { "number": 1, "name": "old", "chosen": false },
        { "number": 2, "name": "new", "chosen": true },
    ]);
    assert_eq!(to_value(listing.json()).unwrap()["runs"], expected);
}
