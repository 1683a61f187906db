//! HIP's operations, as the calls and the GPU's work that the SDK sees of them. All addresses are synthetic.

use std::sync::{LazyLock, Mutex};

use gfxprof_stub_rocm::functions::Function;
use gfxprof_stub_rocm::hooks::{Launch, Table, Work};
use gfxprof_stub_rocm::machine::MACHINE;
use gfxprof_stub_rocm::rows::Row;

use crate::linkage;

const ON_HOST: u64 = 0x1000;
const ON_GPU: u64 = 0x7000_0000;

/// As HIP does, it registers at its first use, so a child that is forked before that starts afresh.
static HOOKS: LazyLock<Table> = LazyLock::new(|| {
    let mut table = None;
    linkage::stub_register_table(&mut table);
    table
});

pub fn call(name: &str, arguments: &[u64], result: u64, mut body: impl FnMut()) {
    let Some(hooks) = *HOOKS else { return body() };
    hooks.call(Function::named(name), arguments, &mut || {
        body();
        result
    });
}

pub fn work(work: Work) {
    if let Some(hooks) = *HOOKS {
        hooks.work(work);
    }
}

/// The id and descriptor of the kernel, which is loaded at its first launch on each GPU.
fn loaded(row: &'static Row) -> Launch {
    static KERNELS: Mutex<Vec<Launch>> = Mutex::new(Vec::new());
    let mut kernels = KERNELS.lock().unwrap();
    let is_same = |known: &&Launch| {
        ["Kernel_Name", "agent"].iter().all(|key| known.row.text(key) == row.text(key))
    };
    if let Some(known) = kernels.iter().find(is_same) {
        return *known;
    }
    let (vgprs, agprs) = (row.whole("Arch_VGPR") as u32, row.whole("Accum_VGPR") as u32);
    let descriptor = Box::leak(Box::new([0; 16]));
    // These words are COMPUTE_PGM_RSRC3 and COMPUTE_PGM_RSRC1.
    descriptor[11] = vgprs.div_ceil(4).saturating_sub(1);
    descriptor[12] = (vgprs + agprs).div_ceil(8).saturating_sub(1);
    let launch = Launch {
        kernel: kernels.len() as u64 + 1,
        descriptor: descriptor.as_ptr() as u64,
        grid: 0,
        row,
    };
    kernels.push(launch);
    work(Work::Load(launch));
    launch
}

/// Submits a kernel through HSA alone, as OpenMP does.
pub fn submit(row: &'static Row, grid: u64) {
    let launch = Launch { grid: grid as u32, row, ..loaded(row) };
    call("hsa_signal_store_screlease", &[0x50, 1], 0, || work(Work::Launch(launch)));
}

pub fn launch(row: &'static Row, grid: u64) {
    let (workgroup, dynamic) = (
        row.whole("Workgroup_Size").max(1),
        row.whole("LDS_Per_Workgroup") - row.whole("Static_LDS"),
    );
    call("hipLaunchKernel", &[0x400, grid / workgroup, workgroup, 0x800, dynamic, 0], 0, || {
        submit(row, grid)
    });
}

/// A kernel that no recording has.
pub fn synthetic_kernel(name: &str) -> &'static Row {
    let facts = [
        ("agent", MACHINE.cpu_and_gpu()[1]),
        ("Grid_Size", 65_536),
        ("Workgroup_Size", 256),
        ("Static_LDS", 512),
        ("LDS_Per_Workgroup", 1536),
        ("Scratch_Per_Workitem", 16),
        ("Arch_VGPR", 24),
        ("Accum_VGPR", 0),
        ("SGPR", 32),
        ("End_Timestamp", 1000),
    ];
    let row = Row::new("launch").with("Kernel_Name", name);
    Box::leak(Box::new(facts.into_iter().fold(row, |row, (key, value)| row.with(key, value))))
}

pub fn synchronize() {
    call("hipStreamSynchronize", &[0], 0, || work(Work::Finish));
}

pub fn copy(is_to_gpu: bool, bytes: u64) {
    let arguments =
        if is_to_gpu { [ON_GPU, ON_HOST, bytes, 1] } else { [ON_HOST, ON_GPU, bytes, 2] };
    call("hipMemcpy", &arguments, 0, || {
        work(Work::Copy { is_to_gpu, bytes });
        work(Work::Finish);
    });
}

pub fn allocate(bytes: u64) {
    call("hipMalloc", &[ON_HOST, bytes], 0, || {
        call("hsa_amd_memory_pool_allocate", &[0x60, bytes, 0, ON_HOST], 0, || {
            work(Work::Allocate { address: ON_GPU, bytes })
        });
    });
}

pub fn free() {
    call("hipFree", &[ON_GPU], 0, || {
        call("hsa_amd_memory_pool_free", &[ON_GPU], 0, || work(Work::Free { address: ON_GPU }));
    });
}
