//! The SDK's structures. Each holds the leading fields that we use, in the layout that all known versions share.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_void};

pub const SUCCESS: u32 = 0;

// `rocprofiler_callback_phase_t`.
pub const ENTER: u32 = 1;
pub const EXIT: u32 = 2;

/// A string of the SDK's, which lasts at least until the callback that was given it returns.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text(*const c_char);

impl Text {
    pub const NULL: Self = Self(std::ptr::null());

    pub fn bytes(&self) -> &[u8] {
        // SAFETY: only the SDK makes these, from C strings.
        if self.0.is_null() { &[] } else { unsafe { CStr::from_ptr(self.0) }.to_bytes() }
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(self.bytes()).into()
    }
}

/// `rocprofiler_callback_tracing_record_t`. It is passed by value and states no size, so the version decides how many words
/// its correlation id has.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct CallbackRecord<const WORDS: usize> {
    pub context: u64,
    pub tid: u64,
    pub correlation: [u64; WORDS],
    pub kind: u32,
    pub operation: u32,
    pub phase: u32,
    pub payload: Payload,
}

/// What a callback is told, in any version.
#[derive(Clone, Copy)]
pub struct Event {
    pub kind: u32,
    pub operation: u32,
    pub phase: u32,
    pub payload: Payload,
}

/// A structure of the SDK's whose first word is its size in bytes.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Payload(*const c_void);

/// # Safety
/// The type must be `repr(C)`, and valid with all or the later of its fields zero.
pub unsafe trait Plain: Copy {}

impl Payload {
    /// # Safety
    /// The structure must stay while this is used.
    pub unsafe fn new(start: *const c_void) -> Self {
        Self(start)
    }

    #[inline]
    pub fn size(self) -> usize {
        // SAFETY: every payload starts with its size.
        if self.0.is_null() { 0 } else { unsafe { *self.0.cast::<u64>() as usize } }
    }

    /// Fields that this version lacks read 0.
    #[inline]
    pub fn read<T: Plain>(self) -> T {
        // SAFETY: no more is read than the payload states, and `Plain` allows the zeros.
        unsafe {
            if self.size() >= size_of::<T>() {
                return *self.0.cast();
            }
            let mut value: T = std::mem::zeroed();
            std::ptr::copy_nonoverlapping(
                self.0.cast::<u8>(),
                (&raw mut value).cast(),
                self.size(),
            );
            value
        }
    }

    /// The eight bytes at an offset, or 0 past the end.
    #[inline]
    pub fn word(self, offset: usize) -> u64 {
        // SAFETY: they are within the stated size.
        if offset + 8 <= self.size() {
            unsafe { self.0.byte_add(offset).cast::<u64>().read_unaligned() }
        } else {
            0
        }
    }
}

macro_rules! plain {
    ($($(#[$doc:meta])* $name:ident { $($field:tt)* })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        #[repr(C)]
        pub struct $name {
            size: u64,
            $($field)*
        }

        // SAFETY: it holds numbers, and strings that may be null.
        unsafe impl Plain for $name {}
    )*};
}

plain! {
    /// `rocprofiler_callback_tracing_kernel_dispatch_data_t`.
    DispatchData {
        pub start: u64,
        pub end: u64,
        pub info: DispatchInfo,
    }

    /// `rocprofiler_kernel_dispatch_info_t`.
    DispatchInfo {
        pub agent: u64,
        pub queue: u64,
        pub kernel: u64,
        pub id: u64,
        pub scratch: u32,
        pub lds: u32,
        pub workgroup: [u32; 3],
        pub grid: [u32; 3],
    }

    /// `rocprofiler_callback_tracing_memory_copy_data_t`. The addresses came with ROCm 7.
    CopyData {
        pub start: u64,
        pub end: u64,
        pub destination: u64,
        pub source: u64,
        pub bytes: u64,
        pub destination_address: u64,
        pub source_address: u64,
    }

    /// `rocprofiler_callback_tracing_memory_allocation_data_t`.
    AllocationData {
        pub start: u64,
        pub end: u64,
        pub agent: u64,
        pub address: u64,
        pub bytes: u64,
    }

    /// `rocprofiler_callback_tracing_scratch_memory_data_t`.
    ScratchData {
        pub agent: u64,
        pub queue: u64,
        flags_and_kind: [u32; 2],
        dispatch: u64,
        /// Only as an allocation ends.
        pub bytes: u64,
    }

    /// `rocprofiler_callback_tracing_code_object_load_data_t`.
    CodeObjectData {
        pub id: u64,
        pub agent: u64,
        hsa_agent: u64,
        pub uri: Text,
        pub load_base: u64,
        pub load_size: u64,
        pub load_delta: i64,
    }

    /// `rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t`.
    SymbolData {
        pub id: u64,
        pub code_object: u64,
        pub name: Text,
        pub descriptor: u64,
        arguments: [u32; 2],
        pub lds: u32,
        pub scratch: u32,
        pub sgprs: u32,
        pub vgprs: u32,
        pub accum_vgprs: u32,
    }

    /// `rocprofiler_agent_v0_t`.
    AgentData {
        pub id: u64,
        pub kind: u32,
        pub topology: [u32; 21],
        pub vendor_id: u16,
        pub device_id: u16,
        pub engines: [u32; 17],
        pub local_mem_size: u64,
        pub hive_id: u64,
        pub gpu_id: u64,
        largest_sizes: [u32; 6],
        tables: [usize; 3],
        pub name: Text,
        pub vendor_name: Text,
        pub product_name: Text,
        pub model_name: Text,
        pub node: u32,
        pub logical_node: i32,
        pub index: i32,
    }
}

/// `rocprofiler_dispatch_counting_service_data_t`, which is passed by value. ROCm 6.3 added two words before the dispatch.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct CountingData<const WORDS: usize> {
    pub size: u64,
    correlation_and_times: [u64; WORDS],
    pub info: DispatchInfo,
    reserved: [u8; 56],
}

/// The start of `rocprofiler_counter_record_t`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct CounterRecord {
    pub instance: u64,
    pub value: f64,
    pub dispatch: u64,
}

/// The records come in arrays and state no size. They grew while the SDK's version stayed 0.5, so their contents must tell.
pub const COUNTER_RECORD_BYTES: [usize; 2] = [32, 40];

/// `rocprofiler_counter_info_v0_t`.
#[repr(C)]
pub struct CounterInfo {
    id: u64,
    pub name: Text,
    rest: [usize; 4],
}

impl Default for CounterInfo {
    fn default() -> Self {
        Self { id: 0, name: Text::NULL, rest: [0; _] }
    }
}

/// `rocprofiler_counter_record_dimension_info_t`.
#[repr(C)]
pub struct Dimension {
    pub name: Text,
    pub size: usize,
    pub id: u64,
}
