//! How the runtime tells the SDK what happens. The real ones swap tables of functions, which no client sees either.

use std::ffi::{c_char, c_int};

use crate::functions::Function;
use crate::rows::Row;

/// The runtime hands this to rocprofiler-register, and an SDK fills it in.
pub type Table = Option<&'static dyn Hooks>;

/// `rocprofiler_set_api_table`.
pub type SetTable = extern "C" fn(*const c_char, u64, u64, &mut &mut Table, u64) -> c_int;

#[derive(Clone, Copy)]
pub struct Launch {
    pub kernel: u64,
    /// The address of the kernel's descriptor.
    pub descriptor: u64,
    pub grid: u32,
    /// Its resources, duration and counters.
    pub row: &'static Row,
}

#[derive(Clone, Copy)]
pub enum Work {
    /// Loads a code object with the kernel of this launch.
    Load(Launch),
    Launch(Launch),
    Copy {
        is_to_gpu: bool,
        bytes: u64,
    },
    Allocate {
        address: u64,
        bytes: u64,
    },
    Free {
        address: u64,
    },
    Scratch {
        bytes: u64,
    },
    /// The GPU finishes all that it was given.
    Finish,
}

pub trait Hooks: Sync {
    /// `body` is the function itself, and gives its result.
    fn call(&self, function: &'static Function, arguments: &[u64], body: &mut dyn FnMut() -> u64);
    fn work(&self, work: Work);
}
