//! The made-up machine: one CPU, and one GPU shaped like an MI210.

use std::ffi::{CStr, c_void};

use crate::abi::{Handle, INVALID_ARGUMENT, Out, SUCCESS, Status, Visitor, succeed, visit};
use crate::clock;

pub const CPU: Handle = 1;
pub const GPU: Handle = 2;
/// Pages that nothing touches cost nothing.
pub const DEVICE_BYTES: usize = 16 << 30;
const ISA: &CStr = c"amdgcn-amd-amdhsa--gfx90a:sramecc+:xnack-";
const TICKS_PER_SECOND: u64 = 1_000_000_000;

succeed!(hsa_init hsa_shut_down hsa_amd_coherency_set_type);

#[unsafe(no_mangle)]
extern "C" fn hsa_status_string(_: Status, out: Out) -> Status {
    out.put(c"an error of the stub HSA runtime".as_ptr())
}

#[unsafe(no_mangle)]
extern "C" fn hsa_system_get_info(attribute: u32, out: Out) -> Status {
    match attribute {
        2 => out.put(clock::now()),      // TIMESTAMP
        3 => out.put(TICKS_PER_SECOND),  // TIMESTAMP_FREQUENCY
        0x201..=0x206 => out.put(false), // SVM, dma-buf, virtual memory and XNACK support
        _ => INVALID_ARGUMENT,
    }
}

#[unsafe(no_mangle)]
extern "C" fn hsa_system_extension_supported(_: u16, _: u16, _: u16, out: Out) -> Status {
    out.put(false)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_agent_extension_supported(_: u16, _: Handle, _: u16, _: u16, out: Out) -> Status {
    out.put(false)
}

/// HIP asks only for the loader's table, and calls only its first entry.
#[unsafe(no_mangle)]
extern "C" fn hsa_system_get_major_extension_table(_: u16, _: u16, len: usize, out: Out) -> Status {
    extern "C" fn host_address(device_address: usize, out: Out) -> Status {
        out.put(device_address)
    }
    let mut table = (host_address as *const () as usize).to_ne_bytes().to_vec();
    table.resize(len, 0);
    out.put_bytes(&table)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_iterate_agents(visitor: Visitor, data: *mut c_void) -> Status {
    visit(&[CPU, GPU], visitor, data)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_agent_iterate_isas(_: Handle, visitor: Visitor, data: *mut c_void) -> Status {
    visit(&[GPU], visitor, data)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_isa_get_info_alt(_: Handle, attribute: u32, out: Out) -> Status {
    match attribute {
        0 => out.put(ISA.count_bytes() as u32 + 1), // NAME_LENGTH
        1 => out.put_text(ISA),                     // NAME
        _ => INVALID_ARGUMENT,
    }
}

#[unsafe(no_mangle)]
extern "C" fn hsa_agent_get_info(agent: Handle, attribute: u32, out: Out) -> Status {
    let node = u32::from(agent == GPU);
    match attribute {
        0 => out.put_text(c"gfx90a"),                    // NAME
        4 => out.put(0_u32),                             // PROFILE: base
        6 => out.put(64_u32),                            // WAVEFRONT_SIZE
        7 => out.put([1024_u16; 3]),                     // WORKGROUP_MAX_DIM
        8 => out.put(1024_u32),                          // WORKGROUP_MAX_SIZE
        14 => out.put(131_072_u32),                      // QUEUE_MAX_SIZE
        16 | 17 | 0xA004 => out.put(node),               // NODE, DEVICE, DRIVER_NODE_ID
        18 => out.put([16_u32 << 10, 8 << 20, 0, 0]),    // CACHE_SIZE
        19 => out.put(GPU),                              // ISA
        20 => out.put([0_u8; 128]),                      // EXTENSIONS
        21 | 22 => out.put(1_u16),                       // VERSION_MAJOR, VERSION_MINOR
        0xA000 => out.put(0x740f_u32),                   // CHIP_ID
        0xA001 => out.put(64_u32),                       // CACHELINE_SIZE
        0xA002 | 0xA014 => out.put(104_u32),             // COMPUTE_UNIT_COUNT, also COOPERATIVE
        0xA003 => out.put(1700_u32),                     // MAX_CLOCK_FREQUENCY
        0xA006 | 0xA00F | 0xA012 => out.put(0_u32),      // BDFID, DOMAIN, ASIC_REVISION
        0xA007 => out.put(4096_u32),                     // MEMORY_WIDTH
        0xA008 => out.put(1600_u32),                     // MEMORY_MAX_FREQUENCY
        0xA009 => out.put_text(c"Synthetic GPU"),        // PRODUCT_NAME
        0xA00A => out.put(32_u32),                       // MAX_WAVES_PER_CU
        0xA00B => out.put(4_u32),                        // NUM_SIMDS_PER_CU
        0xA00E => out.put([0_usize; 2]),                 // HDP_FLUSH
        0xA010 | 0xA013 => out.put(false), // COOPERATIVE_QUEUES, SVM_DIRECT_HOST_ACCESS
        0xA011 => out.put_text(c"GPU-0000000000000001"), // UUID
        0xA015 => out.put(DEVICE_BYTES),   // MEMORY_AVAIL
        0xA016 => out.put(TICKS_PER_SECOND), // TIMESTAMP_FREQUENCY
        0xA10A => out.put(2_u32),          // NUM_SDMA_ENG
        0xA113 => out.put(CPU),            // NEAREST_CPU
        0xA114 | 0xA115 => out.put([0_u8; 8]), // MEMORY_PROPERTIES, AQL_EXTENSIONS
        // The caller's own default stands.
        _ => SUCCESS,
    }
}
