//! Reports code objects, kernels, copies, allocations and scratch memory.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::{mem, thread};

use gfxprof_stub_rocm::Release::V7_0;
use gfxprof_stub_rocm::hooks::{Launch, Work};
use gfxprof_stub_rocm::machine::MACHINE;
use gfxprof_stub_rocm::rows::Row;
use gfxprof_stub_rocm::system::now;

use crate::contexts::{Audience, ENTER, EXIT, NO_PHASE};
use crate::layout::Fields;
use crate::release::RELEASE;
use crate::{counting, journal};

const QUEUE: u64 = 1;

/// The reports of work that the GPU has not finished.
static PENDING: Mutex<Vec<Box<dyn FnOnce() + Send>>> = Mutex::new(Vec::new());

pub fn report(work: Work) {
    match work {
        Work::Load(launch) => load(launch),
        Work::Launch(launch) => dispatch(launch),
        Work::Copy { is_to_gpu, bytes } => copy(is_to_gpu, bytes),
        Work::Allocate { address, bytes } => {
            allocation((1, "ALLOCATE"), MACHINE.cpu_and_gpu()[1], address, bytes)
        }
        // The SDK does not know whose memory is freed.
        Work::Free { address } => allocation((3, "FREE"), 0, address, 0),
        Work::Scratch { bytes } => scratch(bytes),
        Work::Finish => {
            // Reports come from another thread, and in no promised order.
            let pending = mem::take(&mut *PENDING.lock().unwrap());
            if !pending.is_empty() {
                thread::spawn(|| pending.into_iter().rev().for_each(|report| report()))
                    .join()
                    .unwrap();
            }
        }
    }
}

/// The GPU does one thing at a time.
fn occupy(duration: u64) -> (u64, u64) {
    static FREE_AT: Mutex<u64> = Mutex::new(0);
    let mut free_at = FREE_AT.lock().unwrap();
    let start = now().max(*free_at);
    *free_at = start + duration;
    (start, *free_at)
}

/// Where VGPRs and AGPRs share a file, the SDKs before ROCm 7 subtract before they multiply, and the count wraps around.
fn stated_agprs(row: &Row) -> u64 {
    let arch = MACHINE.agent(row.whole("agent")).map_or("", |agent| agent.text("name"));
    if RELEASE < V7_0 && (arch == "gfx90a" || arch.starts_with("gfx94")) {
        let (vgprs, agprs) = (row.whole("Arch_VGPR") as u32, row.whole("Accum_VGPR") as u32);
        return (vgprs + agprs).div_ceil(8).wrapping_mul(8u32.wrapping_sub(vgprs)).into();
    }
    row.whole("Accum_VGPR")
}

fn load(Launch { kernel, descriptor, row, .. }: Launch) {
    let (object, base) = (100 + kernel, 0x10_0000 * kernel);
    let uri = format!("file:///synthetic/app#offset={}&size=4096", 4096 * kernel);
    let head = Fields::sized().longs([object, row.whole("agent"), 0]).text(&uri);
    let data = head.longs([base, 8192, base - 4096]).int(1).longs([3, 0]);
    Audience::of("CODE_OBJECT", 1).tell(1, ENTER, &data.finish());

    let head =
        Fields::sized().longs([kernel, object]).text(&format!("{}.kd", row.text("Kernel_Name")));
    let sizes =
        ["Static_LDS", "Scratch_Per_Workitem", "SGPR", "Arch_VGPR"].map(|key| row.whole(key));
    let mut data = head.long(descriptor).ints([32, 16]).ints(sizes).int(stated_agprs(row));
    if RELEASE == V7_0 {
        data = data.longs([256, descriptor + 256]);
    }
    Audience::of("CODE_OBJECT", 2).tell(2, ENTER, &data.finish());
}

fn dispatch(Launch { kernel, grid, row, .. }: Launch) {
    static DISPATCHES: AtomicU64 = AtomicU64::new(0);
    const ENQUEUE: u32 = 1;
    const COMPLETE: u32 = 2;
    let id = DISPATCHES.fetch_add(1, Relaxed) + 1;
    // The size of `rocprofiler_kernel_dispatch_info_t` leaves out its reserved bytes.
    let info = Fields::default()
        .longs([72, row.whole("agent"), QUEUE, kernel, id])
        .ints([row.whole("Scratch_Per_Workitem"), row.whole("LDS_Per_Workgroup")])
        .ints([row.whole("Workgroup_Size"), 1, 1, grid.into(), 1, 1])
        .pad_to(128)
        .words();
    let data =
        |start, end| Fields::sized().longs([start, end]).longs(info.iter().copied()).finish();
    let mut audience = Audience::of("KERNEL_DISPATCH", ENQUEUE);
    audience.tell(ENQUEUE, ENTER, &data(0, 0));
    let counted = counting::ask(audience.correlation, &info, row);
    audience.tell(ENQUEUE, EXIT, &data(0, 0));

    let (start, end) = occupy(row.whole("End_Timestamp") - row.whole("Start_Timestamp"));
    journal::add(&audience, start..end, || {
        let keys = "Kernel_Name agent Workgroup_Size Static_LDS LDS_Per_Workgroup Scratch_Per_Workitem SGPR Arch_VGPR";
        let entry = keys
            .split(' ')
            .fold(Row::new("KERNEL_DISPATCH"), |entry, key| entry.with(key, row.text(key)));
        let entry = entry
            .with("id", id)
            .with("kernel", kernel)
            .with("grid", grid)
            .with("Accum_VGPR", stated_agprs(row));
        counting::for_rocprofv3(row)
            .into_iter()
            .fold(entry, |entry, (name, values)| entry.with(&format!("counter {name}"), values))
    });
    let complete = data(start, end);
    let mut reports: Vec<Box<dyn FnOnce() + Send>> =
        vec![Box::new(move || audience.tell(COMPLETE, NO_PHASE, &complete))];
    if let Some(counted) = counted {
        // A client must take the counters before the times as well as after them.
        reports.insert(id as usize % 2, Box::new(move || counted.report(start, end)));
    }
    PENDING.lock().unwrap().extend(reports);
}

fn copy(is_to_gpu: bool, bytes: u64) {
    let [cpu, gpu] = MACHINE.cpu_and_gpu();
    let (operation, name, [to, from]) = if is_to_gpu {
        (2, "HOST_TO_DEVICE", [gpu, cpu])
    } else {
        (3, "DEVICE_TO_HOST", [cpu, gpu])
    };
    let data = move |start, end| {
        let data = Fields::sized().longs([start, end, to, from, bytes]);
        if RELEASE == V7_0 { data.longs([to << 12, from << 12]) } else { data }.finish()
    };
    let mut audience = Audience::of("MEMORY_COPY", operation);
    audience.tell(operation, ENTER, &data(0, 0));
    let (start, end) = occupy(500);
    journal::add(&audience, start..end, || {
        Row::new("MEMORY_COPY")
            .with("operation", format!("MEMORY_COPY_{name}"))
            .with("to", to)
            .with("from", from)
            .with("bytes", bytes)
    });
    PENDING
        .lock()
        .unwrap()
        .push(Box::new(move || audience.tell(operation, EXIT, &data(start, end))));
}

fn allocation((operation, name): (u32, &str), agent: u64, address: u64, bytes: u64) {
    let data = |start, end| Fields::sized().longs([start, end, agent, address, bytes]).finish();
    let (mut audience, start) = (Audience::of("MEMORY_ALLOCATION", operation), now());
    audience.tell(operation, ENTER, &data(0, 0));
    let end = now();
    journal::add(&audience, start..end, || {
        Row::new("MEMORY_ALLOCATION")
            .with("operation", format!("MEMORY_ALLOCATION_{name}"))
            .with("agent", agent)
            .with("bytes", bytes)
    });
    audience.tell(operation, EXIT, &data(start, end));
}

/// Only the end of an allocation has its size.
fn scratch(bytes: u64) {
    let head =
        |event| Fields::sized().longs([MACHINE.cpu_and_gpu()[1], QUEUE]).ints([0, event]).long(1);
    let mut audience = Audience::of("SCRATCH_MEMORY", 1);
    audience.tell(1, ENTER, &head(1).pad_to(56).finish());
    audience.tell(1, EXIT, &head(2).longs([bytes, 32]).finish());
}
