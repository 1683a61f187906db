use gfxprof_counters::Workload;

use crate::fixture::*;

fn ids(workload: &Workload, filters: &str) -> Vec<u64> {
    workload
        .select(&request(filters).selection)
        .unwrap()
        .into_iter()
        .map(|index| workload.dispatch(index).identity.id)
        .collect()
}

fn error(workload: &Workload, filters: &str) -> String {
    workload.select(&request(filters).selection).unwrap_err().to_string()
}

#[test]
fn filters_intersect() {
    let in_turn: Vec<Launch> = (0..3000)
        .map(|id| (id, ["k0", "k1", "k2"][id as usize % 3], 30 - id % 3, vec![1.0]))
        .collect();
    let workload = merged(wide("SQ_WAVES", &in_turn));
    assert_eq!(ids(&workload, "-k 1 -d >=21"), (22..3000).step_by(3).collect::<Vec<_>>());
    assert_eq!(ids(&workload, "-k k2 --iteration 2-3"), [5, 8]);
    assert_eq!(ids(&workload, "--iteration 1000 -d <2999 --gpu-id 2"), [2997, 2998]);
    assert!(error(&workload, "-k 1 -d 0").contains("the other filters leave dispatch 1, 4"));
    assert_eq!(error(&workload, "--gpu-id 0"), "there is no GPU 0; the input has GPU 2");
}

#[test]
fn dispatch_ids_are_those_in_the_file() {
    let workload = merged(wide("SQ_WAVES", &[1, 2, 7].map(|id| (id, "k", 5, vec![1.0]))));
    assert_eq!([ids(&workload, "-d 7"), ids(&workload, "-d >1")], [vec![7], vec![2, 7]]);
    assert_eq!(error(&workload, "-d 0"), "there is no dispatch 0; the input has dispatch 1-2, 7");
}

#[test]
fn rank_is_by_total_time_and_does_not_move() {
    let launch = |id| {
        if id == 0 {
            (id, "once", 5_000_000, vec![1.0])
        } else {
            (id, "often", 2_000_000, vec![1.0])
        }
    };
    let workload = merged(wide("SQ_WAVES", &(0..11).map(launch).collect::<Vec<_>>()));
    assert_eq!(workload.kernels[0].full, "often");
    assert_eq!(ids(&workload, "-k 0 -d <2"), [1]);
    assert_eq!(analyze(&workload, "-d 0").kernels[0].rank, 1);
}

#[test]
fn a_kernel_equals_all_its_dispatches() {
    let workload = merged(wide(
        "TCC_HIT_sum,TCC_MISS_sum",
        &launches(&[&[1.0, 9.0], &[50.0, 50.0], &[9.0, 1.0]]),
    ));
    assert_eq!(
        ["-k 0", "-d 1,2,3"].map(|filters| value(&analyze(&workload, filters), "l2.hit_rate")),
        [Ok(50.0), Ok(50.0)]
    );
}

const PROCESSES: &str = "Dispatch_Id,Process_Id,Kernel_Name,Start_Timestamp,End_Timestamp";

/// Each selected dispatch as its process and id.
fn identities(workload: &Workload, filters: &str) -> Vec<(u32, u64)> {
    let selected = workload.select(&request(filters).selection).unwrap().into_iter();
    selected.map(|index| workload.dispatch(index).identity).map(|it| (it.process, it.id)).collect()
}

#[test]
fn iterations_count_by_start_in_each_process_and_by_id_without_starts() {
    let rows = "1,70,k,300,310,1\n1,80,k.kd,100,110,1\n2,70,k,200,210,1\n2,80,k,,,1\n";
    let workload = merged(format!("{PROCESSES},SQ_WAVES\n{rows}"));
    assert_eq!(identities(&workload, "--iteration 1"), [(0, 2), (1, 1)]);
    assert_eq!(
        error(&workload, "--iteration 3"),
        "there is no iteration 3; the input has iteration 1-2"
    );
}

#[test]
fn processes_are_matched_between_passes_in_any_order() {
    // Both launch `k`. The one that also launches `fill` comes second in the second pass, and the other lost a launch.
    let hits = "1,70,k,10,20,1\n2,70,fill,30,40,0\n1,71,k,10,20,90\n2,71,k,30,40,0\n";
    let misses = "1,80,k,10,20,10\n1,81,k,10,20,3\n2,81,fill,30,40,0\n";
    let workload = read(&[
        ("pmc_1/a_counter_collection.csv", format!("{PROCESSES},TCC_HIT_sum\n{hits}")),
        ("pmc_2/a_counter_collection.csv", format!("{PROCESSES},TCC_MISS_sum\n{misses}")),
    ]);
    let analysis = analyze(&workload, "-k k -d 1");
    let rate = row(&analysis.metrics, "l2.hit_rate");
    assert_eq!([rate.get("Min"), rate.get("Max")], [Some(&Ok(25.0)), Some(&Ok(90.0))]);
}
