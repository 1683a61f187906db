//! Code objects are accepted unread: every symbol exists, and is a block of zeros.

use crate::abi::{Handle, INVALID_ARGUMENT, Out, Status, succeed};

/// More than a kernel descriptor, which HIP reads.
type Symbol = [u64; 32];

succeed!(
    hsa_code_object_reader_create_from_memory hsa_code_object_reader_destroy
    hsa_executable_load_agent_code_object hsa_executable_agent_global_variable_define
    hsa_executable_freeze hsa_executable_iterate_symbols hsa_executable_destroy
);

#[unsafe(no_mangle)]
extern "C" fn hsa_executable_create_alt(_: u32, _: u32, _: usize, out: Out) -> Status {
    out.put::<Handle>(1)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_executable_get_symbol_by_name(_: Handle, _: usize, _: usize, out: Out) -> Status {
    out.put(Box::into_raw(Box::<Symbol>::default()))
}

#[unsafe(no_mangle)]
extern "C" fn hsa_executable_symbol_get_info(symbol: Handle, attribute: u32, out: Out) -> Status {
    match attribute {
        0 | 9 | 11..=14 => out.put(0_u32), // TYPE: variable; sizes and alignment
        15 => out.put(false),              // KERNEL_DYNAMIC_CALLSTACK
        21 | 22 => out.put(symbol),        // VARIABLE_ADDRESS, KERNEL_OBJECT
        _ => INVALID_ARGUMENT,
    }
}
