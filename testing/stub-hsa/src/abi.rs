//! What all calls share: statuses, handles, and answers through pointers.

use std::ffi::{CStr, c_void};

pub type Status = u32;
pub type Handle = u64;
pub type Visitor = extern "C" fn(Handle, *mut c_void) -> Status;

pub const SUCCESS: Status = 0;
pub const INVALID_ARGUMENT: Status = 0x1001;
pub const OUT_OF_RESOURCES: Status = 0x1008;

/// Where the caller wants an answer. Only the runtime makes these.
#[repr(transparent)]
pub struct Out(*mut u8);

impl Out {
    /// `T` must be the type that the header gives for the answer.
    pub fn put<T>(self, value: T) -> Status {
        // SAFETY: the caller has room for the documented type.
        unsafe { self.0.cast::<T>().write_unaligned(value) };
        SUCCESS
    }

    pub fn put_bytes(self, bytes: &[u8]) -> Status {
        // SAFETY: the caller has room for the documented length.
        unsafe { self.0.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        SUCCESS
    }

    pub fn put_text(self, text: &CStr) -> Status {
        self.put_bytes(text.to_bytes_with_nul())
    }
}

/// Visits handles until the visitor returns something other than success.
pub fn visit(handles: &[Handle], visitor: Visitor, data: *mut c_void) -> Status {
    let mut statuses = handles.iter().map(|&handle| visitor(handle, data));
    statuses.find(|&status| status != SUCCESS).unwrap_or(SUCCESS)
}

/// Calls that have nothing to do on a made-up device. C lets them ignore their arguments.
macro_rules! succeed {
    ($($name:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name() -> $crate::abi::Status {
            $crate::abi::SUCCESS
        }
    )*};
}
pub(crate) use succeed;
