//! The columns that say which launch a row is about, under every name they have had.

use std::collections::HashSet;

use super::Header;

pub type Spellings = &'static [&'static str];

pub const KERNEL_NAME: Spellings = &["Kernel_Name", "KernelName"];
pub const KERNEL_ID: Spellings = &["Kernel_Id"];
pub const DISPATCH_ID: Spellings = &["Dispatch_ID", "Index"];
pub const CORRELATION_ID: Spellings = &["Correlation_Id"];
pub const GPU_ID: Spellings = &["GPU_ID", "Agent_Id"];
pub const QUEUE_ID: Spellings = &["Queue_Id"];
pub const STREAM_ID: Spellings = &["Stream_Id"];
pub const GUID: Spellings = &["Guid"];
pub const PID: Spellings = &["Process_Id", "PID"];
pub const TID: Spellings = &["Thread_Id", "TID"];
pub const KIND: Spellings = &["Kind"];
pub const START: Spellings = &["Start_Timestamp", "BeginNs"];
pub const END: Spellings = &["End_Timestamp", "EndNs"];
pub const GRID: Spellings = &["Grid_Size", "grd"];
pub const WORKGROUP: Spellings = &["Workgroup_Size", "wgr"];
pub const LDS: Spellings = &["LDS_Per_Workgroup", "LDS_Block_Size", "Group_Segment_Size", "lds"];
pub const SCRATCH: Spellings =
    &["Scratch_Per_Workitem", "Scratch_Size", "Private_Segment_Size", "scr"];
pub const VGPRS: Spellings = &["Arch_VGPR", "VGPR_Count", "vgpr"];
pub const ACCUM_VGPRS: Spellings = &["Accum_VGPR", "Accum_VGPR_Count"];
pub const SGPRS: Spellings = &["SGPR", "SGPR_Count"];
pub const GRAPH_EXEC: Spellings = &["Graph_Exec_Id"];
pub const GRAPH_NODE: Spellings = &["Graph_Node_Id"];

const UNREAD: Spellings = &[
    "Queue_Index",
    "Wave_Size",
    "sig",
    "obj",
    "fbar",
    "Node",
    "DispatchNs",
    "CompleteNs",
    "DurationNs",
    "Duration",
    "key",
];

/// The one column of a size, or its three where a file has X, Y and Z.
pub fn axes(header: &Header, size: Spellings) -> Vec<usize> {
    let axis = |axis| header.column(&[&format!("{}_{axis}", size[0])]);
    header
        .column(size)
        .map_or_else(|| ["X", "Y", "Z"].iter().filter_map(axis).collect(), |column| vec![column])
}

/// The columns of a wide file that hold counters.
pub fn counters(header: &Header) -> Vec<usize> {
    let described = [
        KERNEL_NAME,
        KERNEL_ID,
        DISPATCH_ID,
        CORRELATION_ID,
        GPU_ID,
        QUEUE_ID,
        STREAM_ID,
        GUID,
        PID,
        TID,
        KIND,
        START,
        END,
        GRID,
        WORKGROUP,
        LDS,
        SCRATCH,
        VGPRS,
        ACCUM_VGPRS,
        SGPRS,
        GRAPH_EXEC,
        GRAPH_NODE,
        UNREAD,
    ];
    let described: HashSet<usize> =
        (described.concat().iter().filter_map(|name| header.column(&[name])))
            .chain(axes(header, GRID))
            .chain(axes(header, WORKGROUP))
            .collect();
    // Joining passes left repeats such as `Wave_Size_3` and `GRBM_COUNT_13`.
    let names: HashSet<&str> = header.names.iter().map(String::as_str).collect();
    let is_repeat = |name: &str| {
        name.rsplit_once(['_', '.'])
            .is_some_and(|(first, n)| n.parse::<u32>().is_ok() && names.contains(first))
    };
    let is_counter =
        |name: &str| !name.is_empty() && !name.starts_with("Unnamed:") && !is_repeat(name);
    (0..header.names.len())
        .filter(|column| !described.contains(column) && is_counter(&header.names[*column]))
        .collect()
}
