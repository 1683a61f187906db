//! A full profile against rocprofv3, which counts by its own definitions.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use crate::installation::{ROCM_6_3, ROCM_6_4, SDK_VERSION, is_simulated};
use crate::ours::{Counted, profile};
use crate::programs::EVERYTHING;
use crate::rocprofv3::{self, REFERENCE, Results, axes, list, number, text};
use crate::run::Run;

/// rocprofv3's counters for the GPU, by name.
type Known<'a> = BTreeMap<&'a str, &'a Value>;

/// The counter of rocprofv3 whose values add up to ours, or are its channels.
fn counterpart<'a>(planned: &str, known: &Known<'a>) -> Option<&'a str> {
    let name = planned.trim_end_matches("[*]");
    // No release names an accumulated level. In a simulation the accumulator reads the same whichever level it follows.
    let name =
        if name.ends_with("_ACCUM") && is_simulated() { "SQ_ACCUM_PREV_HIRES" } else { name };
    let found = [name, name.trim_end_matches("_sum")].into_iter().find_map(|it| known.get(it))?;
    Some(text(&found["name"])).filter(|_| most_values(found) <= room())
}

fn room() -> u64 {
    match *SDK_VERSION {
        version if version < ROCM_6_3 => 256,
        version if version < ROCM_6_4 => 512,
        _ => u64::MAX,
    }
}

fn most_values(counter: &Value) -> u64 {
    let fact = |name: &str| number(&REFERENCE.first_gpu()[name]);
    match text(&counter["block"]) {
        _ if text(&counter["name"]).ends_with("_sum") => 1,
        "TA" | "TD" | "TCP" => 16 * fact("array_count"),
        "TCC" | "TCA" => (16 * fact("num_xcc")).max(32),
        "GRBM" | "CPC" | "CPF" => fact("num_xcc"),
        _ => fact("array_count"),
    }
}

fn in_groups_that_fit<'a>(names: BTreeSet<&'a str>, known: &Known) -> Vec<Vec<&'a str>> {
    let mut groups: Vec<(u64, Vec<&str>)> = vec![];
    for name in names {
        let size = most_values(known[name]);
        match groups.iter_mut().find(|(used, _)| used + size <= room()) {
            Some((used, group)) => {
                *used += size;
                group.push(name);
            }
            None => groups.push((size, vec![name])),
        }
    }
    groups.into_iter().map(|(_, group)| group).collect()
}

/// One for each instance of the hardware block, in the order of the channels.
fn values(theirs: &Results, record: &Value, name: &str) -> Vec<f64> {
    let counters = list(&theirs.0["counters"]).iter();
    let ids = Vec::from_iter(counters.filter(|it| it["name"] == name).map(|it| &it["id"]));
    let own = list(&record["records"]).iter().filter(|it| ids.contains(&&it["counter_id"]));
    own.map(|it| it["value"].as_f64().unwrap()).collect()
}

/// Cycles, stalls and cache hits vary between runs of real hardware.
fn is_deterministic(counter: &str, dispatch: &Counted) -> bool {
    let is_fixed_by_code = counter == "SQ_WAVES" || counter.starts_with("SQ_INSTS_");
    is_simulated() || (is_fixed_by_code && !dispatch.cells["Kernel_Name"].starts_with("__amd"))
}

fn compare_launch(ours: &Counted, theirs: &Results, record: &Value) {
    let info = &record["dispatch_data"]["dispatch_info"];
    let symbol = theirs.symbol(info);
    let registers = if record["sgpr_count"].is_null() { symbol } else { record };
    assert_eq!(ours.cells["Kernel_Name"], symbol["formatted_kernel_name"]);
    for (column, expected) in [
        ("GPU_ID", &json!(theirs.node(&info["agent_id"]))),
        ("Grid_Size", &json!(axes(&info["grid_size"]).iter().product::<u64>())),
        ("Workgroup_Size", &json!(axes(&info["workgroup_size"]).iter().product::<u64>())),
        ("LDS_Per_Workgroup", &info["group_segment_size"]),
        ("Scratch_Per_Workitem", &info["private_segment_size"]),
        ("SGPR", &registers["sgpr_count"]),
    ] {
        assert_eq!(ours.number(column), number(expected), "{column} of {:?}", ours.cells);
    }
    if rocprofv3::knows_vector_registers() {
        assert_eq!(ours.number("Arch_VGPR"), number(&registers["arch_vgpr_count"]));
    }
}

/// Our values of a planned counter: one, or one for each channel.
fn own_values(dispatch: &Counted, planned: &str) -> Vec<f64> {
    let value = |name: &str| dispatch.values.get(name).copied();
    match planned.strip_suffix("[*]") {
        Some(base) => (0..).map_while(|channel| value(&format!("{base}[{channel}]"))).collect(),
        None => Vec::from_iter(value(planned)),
    }
}

fn compare_counter(ours: &Counted, planned: &str, mut expected: Vec<f64>) {
    let subject = format!("{planned} of {}", ours.cells["Kernel_Name"]);
    assert!(!expected.is_empty(), "rocprofv3 lacks {subject}");
    if !planned.ends_with("[*]") {
        expected = vec![expected.iter().sum()];
    }
    let found = own_values(ours, planned);
    assert_eq!(found.len(), expected.len(), "the channels of {subject}");
    if is_deterministic(planned, ours) {
        assert_eq!(found, expected, "{subject}");
    }
}

#[test]
fn every_counter_of_every_pass_agrees() {
    let program = [EVERYTHING.as_str()];
    let run = Run::of(&mut profile("", &program)).ended_with(0);
    assert_eq!(run.notices(), [""; 0]);
    let listing = rocprofv3::count(&["SQ_WAVES"], &program);
    let gpu = &listing.counted()[0]["dispatch_data"]["dispatch_info"]["agent_id"];
    let counters = list(&listing.0["counters"]).iter().filter(|it| it["agent_id"] == *gpu);
    let known = Known::from_iter(counters.map(|it| (text(&it["name"]), it)));

    let (mut compared, mut all) = (BTreeSet::new(), BTreeSet::new());
    for (number, planned) in run.passes() {
        let ours = run.counted(number);
        assert_eq!(ours.len(), listing.counted().len(), "the dispatches of pass {number}");
        for (dispatch, record) in ours.iter().zip(listing.counted()) {
            compare_launch(dispatch, &listing, record);
            let sizes = Vec::from_iter(planned.iter().map(|name| own_values(dispatch, name).len()));
            assert!(!sizes.contains(&0), "{planned:?} have {sizes:?} values");
            assert_eq!(sizes.iter().sum::<usize>(), dispatch.values.len());
        }
        let asked = planned.iter().filter_map(|name| counterpart(name, &known)).collect();
        for group in in_groups_that_fit(asked, &known) {
            let theirs = rocprofv3::count(&group, &program);
            assert_eq!(theirs.counted().len(), ours.len(), "rocprofv3's dispatches for {group:?}");
            for name in &planned {
                let Some(other) = counterpart(name, &known).filter(|it| group.contains(it)) else {
                    continue;
                };
                for (dispatch, record) in ours.iter().zip(theirs.counted()) {
                    compare_counter(dispatch, name, values(&theirs, record, other));
                }
                compared.insert(name.clone());
            }
        }
        all.extend(planned);
    }
    assert!(compared.contains("SQ_WAVES") && compared.contains("TCC_HIT[*]"), "{compared:?}");
    println!(
        "{} passes; {} of {} counters compared. rocprofv3 cannot give {:?}",
        run.passes().len(),
        compared.len(),
        all.len(),
        Vec::from_iter(all.difference(&compared))
    );
}
