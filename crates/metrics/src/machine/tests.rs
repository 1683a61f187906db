//! All machines here are synthetic.

use gfxprof_base::{Notice, NoticeCode};
use indexmap::IndexMap;

use super::*;

const MI300X: &str = "gpu_arch=gfx942 gpu_model=MI300X_A1 cu_per_gpu=304 se_per_gpu=32 max_sclk=2100 max_mclk=1300 num_xcd=8 \
                      total_l2_chan=128 num_hbm_channels=128 compute_partition=SPX memory_partition=NPS1";

/// Later fields replace earlier ones.
fn try_read(
    fields: &str,
    corrections: Option<&str>,
) -> Result<(Machine, Vec<Notice>), MachineError> {
    let pairs = fields.split_whitespace().map(|pair| pair.split_once('=').unwrap());
    Machine::from_fields(
        pairs.map(|(name, value)| (name.into(), value.into())).collect::<IndexMap<_, _>>(),
        corrections,
    )
}

fn read(fields: &str, corrections: Option<&str>) -> (Machine, Vec<NoticeCode>) {
    let (machine, notices) = try_read(fields, corrections).unwrap();
    (machine, notices.iter().map(|notice| notice.code).collect())
}

/// XCDs, L2 channels, memory channels and GB/s, with -1 for an unknown one.
fn layout(machine: &Machine) -> [f64; 4] {
    ["num_xcd", "total_l2_chan", "num_memory_channels", "hbmBandwidth"]
        .map(|name| machine.fact(name).unwrap_or(-1.0))
}

#[test]
fn a_sound_record_is_kept_without_a_notice() {
    let (machine, codes) = read(MI300X, None);
    assert_eq!((layout(&machine), codes), ([8.0, 128.0, 128.0, 5324.8], vec![]));
    assert_eq!(machine.title(), "MI300X (gfx942)");
    assert!(machine.describe().contains(&("Compute units".into(), "304".into())));
}

#[test]
fn omniperf_names_are_read_and_what_they_lack_is_filled_in_silently() {
    let (machine, codes) = read(
        "gpu_soc=gfx90a:sramecc+ NUMCU=104 numSE=8 sclk=1700 mclk=1600 L2Banks=32 name=mi200",
        None,
    );
    assert_eq!((layout(&machine), codes), ([1.0, 32.0, 32.0, 1638.4], vec![]));
    assert_eq!(machine.title(), "MI200 (gfx90a)");
    let facts = ["lds_banks_per_cu", "numPipes", "sqc_per_gpu", "cu_per_gpu", "hbm_bw"]
        .map(|name| machine.fact(name));
    assert_eq!(facts, [32.0, 4.0, 56.0, 104.0, 1638.4].map(Some));
}

#[test]
fn a_whole_chip_recorded_as_one_die_is_corrected_whatever_its_id() {
    let wrong = "gpu_arch=gfx942 gpu_model=MI300 cu_per_gpu=304 max_sclk=2100 max_mclk=1500 num_xcd=1 total_l2_chan=16 hbm_bw=768";
    for (id, title) in
        [("29861", "MI325X (gfx942)"), ("", "MI300 (gfx942)"), ("0x74ff", "MI300 (gfx942)")]
    {
        let (machine, notices) = try_read(&format!("{wrong} chip_id={id}"), None).unwrap();
        assert_eq!(
            (layout(&machine), machine.title().as_str()),
            ([8.0, 128.0, 128.0, 6144.0], title)
        );
        assert!(notices[0].message.contains("num_xcd 8 (recorded: 1)"), "{notices:?}");
    }
}

#[test]
fn mi300a_has_more_memory_channels_than_l2_channels() {
    let record = "gpu_model=MI300A_A1 cu_per_gpu=228 se_per_gpu=24 num_xcd=6 total_l2_chan=96 num_hbm_channels=96";
    let (machine, codes) = read(&format!("{MI300X} {record}"), None);
    assert_eq!(
        (layout(&machine), codes),
        ([6.0, 96.0, 128.0, 5324.8], vec![NoticeCode::MachineFactCorrected])
    );
}

#[test]
fn partitions_stay_partitions() {
    for (mode, xcds, memory, channels) in
        [("DPX", 4, "NPS2", 64), ("QPX", 2, "NPS4", 32), ("CPX", 1, "NPS1", 128)]
    {
        let (cus, engines, banks) = (38 * xcds, 4 * xcds, 16 * xcds);
        let record = format!(
            "{MI300X} compute_partition={mode} memory_partition={memory} cu_per_gpu={cus} se_per_gpu={engines} \
             num_xcd={xcds} total_l2_chan={banks} num_hbm_channels={channels}"
        );
        let (machine, codes) = read(&record, None);
        assert_eq!(
            (&layout(&machine)[..3], codes),
            (&[xcds, banks, channels].map(f64::from)[..], vec![])
        );
        assert_eq!(machine.title(), format!("MI300X (gfx942, {mode})"));
    }
}

#[test]
fn a_partition_recorded_as_a_whole_chip_is_corrected() {
    let (machine, codes) = read(&format!("{MI300X} cu_per_gpu=38 se_per_gpu=4"), None);
    assert_eq!(
        (layout(&machine), codes),
        ([1.0, 16.0, 128.0, 5324.8], vec![NoticeCode::MachineFactCorrected])
    );
    assert_eq!(machine.text(Fact::ComputePartition), Some("CPX"));
}

#[test]
fn a_partitions_share_of_memory_is_not_guessed() {
    let (machine, _) = read("gpu_arch=gfx942 chip_id=29857 cu_per_gpu=38 max_sclk=2100", None);
    assert_eq!(layout(&machine), [1.0, 16.0, -1.0, -1.0]);
}

#[test]
fn a_new_small_model_is_not_taken_for_a_partition() {
    let record = "gpu_arch=gfx950 chip_id=1 cu_per_gpu=128 se_per_gpu=16 max_sclk=2200 max_mclk=2000 compute_partition=SPX \
                  memory_partition=NPS1 num_xcd=4 num_memory_channels=64";
    let (machine, codes) = read(record, None);
    assert_eq!((layout(&machine), codes), ([4.0, 64.0, 64.0, 4096.0], vec![]));
}

#[test]
fn a_clock_is_completed_only_when_the_model_is_certain() {
    let (machine, codes) = read(&format!("{MI300X} max_mclk=N/A"), None);
    assert_eq!(
        (machine.number(Fact::MemoryBandwidth), codes),
        (Some(5324.8), vec![NoticeCode::MachineFactCompleted])
    );
    let (machine, codes) = read(&format!("{MI300X} max_mclk= gpu_model=MI300"), None);
    assert_eq!(
        (machine.number(Fact::MemoryBandwidth), codes),
        (None, vec![NoticeCode::MachineFactMissing])
    );
}

#[test]
fn a_memory_clock_above_the_rated_one_is_corrected_and_a_lower_one_kept() {
    assert_eq!(
        read(&format!("{MI300X} max_mclk=2100"), None).0.number(Fact::PeakMemoryClock),
        Some(1300.0)
    );
    assert_eq!(
        read(&format!("{MI300X} max_mclk=900"), None).0.number(Fact::PeakMemoryClock),
        Some(900.0)
    );
}

#[test]
fn a_prototype_keeps_its_facts_and_gets_no_clock() {
    let record = "gpu_arch=gfx950 gpu_chip_id=30112 cu_per_gpu=128 se_per_gpu=16 max_sclk=0 max_mclk= compute_partition=SPX \
                  num_xcd=8 total_l2_chan=128 num_hbm_channels=128";
    let (machine, codes) = read(record, None);
    assert_eq!(
        (layout(&machine), machine.number(Fact::PeakShaderClock)),
        ([8.0, 128.0, 128.0, -1.0], None)
    );
    assert_eq!(codes, [NoticeCode::MachineFactMissing]);
    let (machine, codes) = read(record, Some("max_sclk:2200,max_mclk:2000"));
    assert_eq!((layout(&machine), codes), ([8.0, 128.0, 128.0, 8192.0], vec![]));
}

#[test]
fn corrections_have_the_last_word() {
    let corrected = |text| read(MI300X, Some(text)).0;
    assert_eq!(layout(&corrected("num_xcd:1, num_hbm_channels: 64")), [1.0, 128.0, 64.0, 2662.4]);
    assert_eq!(layout(&corrected("cu_per_gpu:152,hbm_bw:1000")), [8.0, 128.0, 128.0, 1000.0]);
    assert_eq!(layout(&corrected("memory_partition:NPS4")), [8.0, 128.0, 32.0, 1331.2]);
    assert_eq!(
        layout(&read("", Some("gpu_arch:gfx942,gpu_model:MI325X,cu_per_gpu:304")).0),
        [8.0, 128.0, 128.0, 6144.0]
    );
}

#[test]
fn bad_corrections_say_what_is_wrong() {
    for (text, cause) in [
        ("num_xcds:8", "num_xcd, se_per_gpu"),
        ("max_sclk:fast", "max_sclk needs a number above 0, not \"fast\""),
        ("max_sclk:0", "above 0"),
        ("total_l2_chan:1e12", "up to 4096"),
        ("gpu_arch:", "needs a value"),
        ("num_xcd", "key:value"),
    ] {
        let message = try_read(MI300X, Some(text)).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn ceilings_are_facts_under_any_spelling() {
    let mut machine = Machine::default();
    machine.set_ceilings(
        [("hbmBwHigh", 2.0), ("MFMAFI8OpsLow", 3.0), ("FP8Flops", 0.0)]
            .map(|(name, value)| (name.into(), value)),
    );
    let facts = ["HBMBwHigh", "MFMAI8OpsLow", "FP8Flops"]
        .map(|column| machine.fact(&format!("{column}_empirical_peak")));
    assert_eq!(facts, [Some(2.0), Some(3.0), None]);
    assert!(
        Machine::is_fact("L2Bw_empirical_peak")
            && Machine::is_fact("numCU")
            && !Machine::is_fact("hostname")
    );
    assert_eq!((machine.arch(), machine.title().as_str()), ("", "unknown GPU"));
}

#[test]
fn kfd_properties_describe_a_machine() {
    let read = |text: &str| {
        let fields =
            Machine::agent_fields(text.split(", ").map(|pair| pair.split_once(' ').unwrap()));
        let (machine, notices) = Machine::from_fields(fields, None).unwrap();
        assert!(notices.is_empty(), "{notices:?}");
        machine
    };
    let shared = "simd_per_cu 4, simd_arrays_per_engine 1, max_waves_per_simd 8, num_xcc 1, max_engine_clk_fcompute 1400";
    let whole = read(&format!(
        "{shared}, gfx_target_version 90010, device_id 29711, simd_count 416, array_count 8"
    ));
    assert_eq!(
        (whole.title().as_str(), layout(&whole)),
        ("MI210 (gfx90a)", [1.0, 32.0, 32.0, 1638.4])
    );
    assert_eq!(
        ["max_sclk", "max_waves_per_cu", "se_per_gpu"].map(|name| whole.fact(name)),
        [1400.0, 32.0, 8.0].map(Some)
    );
    let part = read(&format!(
        "{shared}, GFX_Target_Version 90402, Device_Id 29858, Simd_Count 80, Array_Count 4"
    ));
    assert_eq!(
        (part.title().as_str(), layout(&part)),
        ("MI308X (gfx942, CPX)", [1.0, 16.0, -1.0, -1.0])
    );
}

#[test]
fn a_replaced_command_leaves_no_trace() {
    let record =
        format!("{MI300X} num_xcd=1 Command=./app--token=secret COMMAND=./app--token=secret");
    let (mut machine, notices) = try_read(&record, None).unwrap();
    machine.replace_command(|command| command[..5].to_owned());
    assert_eq!(machine.text(Fact::Command), Some("./app"));
    assert_eq!(notices.len(), 1);
    assert!(!format!("{machine:?} {notices:?}").contains("secret"));
    machine.replace_command(|_| String::new());
    assert_eq!(machine.text(Fact::Command), None);
}
