//! The CSV trace of kernels, with only the columns that show how it loses dynamic LDS.

use gfxprof_stub_rocm::Release;
use gfxprof_stub_rocm::rows::Row;

pub fn kernel_trace(release: Release, rows: &[Row]) -> String {
    let is_static = release == Release::V7_0;
    let column = if is_static { "LDS_Block_Size" } else { "Group_Segment_Size" };
    let line = |row: &Row| {
        let lds = if is_static {
            row.whole("Static_LDS").next_multiple_of(512)
        } else {
            row.whole("LDS_Per_Workgroup")
        };
        format!("\"{}\",{},{},{lds}\n", row.text("Kernel_Name"), row.text("start"), row.text("end"))
    };
    let lines = rows.iter().filter(|row| row.kind == "KERNEL_DISPATCH").map(line);
    format!("Kernel_Name,Start_Timestamp,End_Timestamp,{column}\n{}", String::from_iter(lines))
}
