use serde_json::{json, to_value};

use super::*;
use crate::{Mark, TimeUnit, write_csv};

struct Kernel {
    name: &'static str,
    calls: u64,
    mean_ns: f64,
    max_ns: u64,
    bytes: Option<u64>,
}

const KERNELS: [Kernel; 2] = [
    Kernel { name: "gemm<1>", calls: 1200, mean_ns: 2500.0, max_ns: 4_000_000, bytes: None },
    Kernel { name: "=fill", calls: 1, mean_ns: 1500.5, max_ns: 2_000_000, bytes: Some(2_500_000) },
];

fn columns<'a>() -> Columns<'a, &'a Kernel> {
    type Col<'a> = Column<'a, &'a Kernel>;
    Columns::new([
        Col::new("id", "Id", Kind::Id, |_| 1000u64).only(&[View::Document]).hidden_on_page(),
        Col::new("name", "Name", Kind::Kernel, |row| Value::Name {
            short: row.name.trim_end_matches("<1>"),
            full: row.name,
        })
        .naming_rows(),
        Col::new("calls", "Calls", Kind::Count, |row| row.calls),
        Col::new("mean_ns", "Mean", Kind::Duration, |row| row.mean_ns),
        Col::new("max_ns", "Max", Kind::Duration, |row| row.max_ns)
            .unit_of(&["mean_ns"])
            .except(View::Page),
        Col::new("bytes", "Bytes", Kind::Bytes, |row| Value::or_absent(row.bytes, "no sizes"))
            .headed(View::Document, "MB"),
    ])
}

#[test]
fn a_document_scales_and_shortens() {
    let table = columns().table("", &KERNELS);
    assert_eq!(table.columns, ["Id", "Name", "Calls", "Mean (us)", "Max (us)", "MB"]);
    let shown = |row: usize| Vec::from_iter(table.rows[row].iter().map(|cell| cell.display(2)));
    assert_eq!(shown(0), ["1000", "gemm", "1,200", "2.50", "4,000.00", "N/A"]);
    assert_eq!(shown(1), ["1000", "=fill", "1", "1.50", "2,000.00", "2.50"]);
    assert_eq!(table.key, 1);

    let chosen = columns().in_unit(Some(TimeUnit::default())).table("", &KERNELS);
    assert_eq!((&*chosen.columns[3], &*chosen.rows[1][3].display(2)), ("Mean (ns)", "1,501"));
}

#[test]
fn scripts_get_values_in_full() {
    let (mut streamed, mut whole) = (Vec::new(), Vec::new());
    columns().write_csv(&mut streamed, &KERNELS).unwrap();
    write_csv(&mut whole, &columns().csv_table("", &KERNELS)).unwrap();
    let expected = "Name,Calls,Mean,Max,Bytes\n\
                    gemm<1>,1200,2500,4000000,N/A\n\
                    '=fill,1,1500.5,2000000,2500000\n";
    assert_eq!([streamed, whole].map(|csv| String::from_utf8(csv).unwrap()), [expected; 2]);

    let first = json!({
        "name": "gemm<1>", "calls": 1200, "mean_ns": 2500.0, "max_ns": 4_000_000, "bytes": null
    });
    assert_eq!(to_value(columns().json(&KERNELS[..1])).unwrap(), json!([first]));
    assert_eq!(to_value(columns().record(&&KERNELS[0])).unwrap(), first);
}

#[test]
fn another_tools_layout_picks_and_renames() {
    let mut out = Vec::new();
    let layout = columns().csv_layout([("max_ns", "MaxNs"), ("id", "N")]);
    layout.write_csv(&mut out, &KERNELS[..1]).unwrap();
    assert_eq!(out, b"MaxNs,N\n4000000,1000\n");
}

#[test]
fn a_page_gets_kinds_and_notes() {
    let above = || vec![Mark { symbol: '!', meaning: "above peak".into() }];
    let peak = Column::new("peak", "Peak", Kind::Percent, move |_| Value::Marked(101.5, above()));
    let page = to_value(columns().and([peak]).page(&KERNELS[..1])).unwrap();
    assert_eq!(page["columns"][0], json!({ "key": "id", "heading": "", "kind": "id" }));
    assert_eq!(page["columns"][4], json!({ "key": "bytes", "heading": "Bytes", "kind": "bytes" }));
    let row = json!([
        1000,
        { "value": "gemm", "note": "gemm<1>" },
        1200,
        2500.0,
        { "value": null, "note": "no sizes" },
        { "value": 101.5, "note": "above peak", "marks": "!" },
    ]);
    assert_eq!(page["rows"], json!([row]));
}
