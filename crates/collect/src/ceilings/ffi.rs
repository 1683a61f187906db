//! The few entry points of HIP and hiprtc that the benchmarks need, loaded at run time.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_char, c_int, c_uint, c_void};
use std::mem::ManuallyDrop;
use std::path::Path;
use std::ptr::{null, null_mut};

use libloading::Library;

use super::benchmarks::COMPILER_FLAGS;
use super::error::Error;
use crate::probe::{HIP_RUNTIME, HIPRTC, find_library};

type Handle = *mut c_void;

/// `hipDeviceAttributeMultiprocessorCount`. HIP keeps the numbers of retired attributes reserved.
const CU_COUNT: c_int = 63;

/// Calls a function that returns a status, given each argument with its C type.
macro_rules! call {
    ($api:expr, $name:ident($($value:expr => $kind:ty),*)) => {{
        // SAFETY: each use spells the signature in the library's header, and passes pointers that
        // are valid for the call.
        let status = unsafe {
            $api.symbol::<unsafe extern "C" fn($($kind),*) -> c_int>(stringify!($name))
                .map(|function| function($($value),*))
        };
        status.and_then(|status| $api.check(stringify!($name), status))
    }};
}

struct Api {
    /// Never unloaded: the runtime's threads outlive any use of it.
    library: ManuallyDrop<Library>,
    describe_status: &'static str,
}

impl Api {
    fn load(rocm: &Path, name: &'static str, describe_status: &'static str) -> Result<Self, Error> {
        let failed = |reason| Error::Library { name, reason };
        let absent = || format!("it is neither in {} nor on the loader's path", rocm.display());
        let path = find_library(name, Some(rocm)).ok_or_else(|| failed(absent()))?;
        // SAFETY: ROCm's libraries ask nothing of the process that loads them.
        let library = unsafe { Library::new(path) }.map_err(|error| failed(error.to_string()))?;
        Ok(Self { library: ManuallyDrop::new(library), describe_status })
    }

    /// # Safety
    /// `F` must be the function's type.
    unsafe fn symbol<F: Copy>(&self, name: &str) -> Result<F, Error> {
        // SAFETY: the caller gives the type, and the library stays loaded.
        let symbol = unsafe { self.library.get::<F>(name.as_bytes()) };
        symbol.map(|it| *it).map_err(|_| {
            Error::Failed(format!("this HIP lacks {name}; ROCm 6.0 or later is needed"))
        })
    }

    fn check(&self, function: &str, status: c_int) -> Result<(), Error> {
        if status == 0 {
            return Ok(());
        }
        // SAFETY: both libraries' functions take a status and return a static string.
        let text = unsafe {
            let describe: extern "C" fn(c_int) -> *const c_char =
                self.symbol(self.describe_status)?;
            CStr::from_ptr(describe(status))
        };
        Err(Error::Failed(format!("{function}: {}", text.to_string_lossy())))
    }
}

/// hiprtc. It crashes on an architecture that it does not know.
pub struct Compiler(Api);

impl Compiler {
    pub fn load(rocm: &Path) -> Result<Self, Error> {
        Api::load(rocm, HIPRTC, "hiprtcGetErrorString").map(Self)
    }

    /// Turns HIP source into a code object.
    pub fn compile(&self, source: &str, arch: &str) -> Result<Vec<u8>, Error> {
        let text = |text: &str| CString::new(text).expect("sources and options hold no NUL");
        let (source, target) = (text(source), text(&format!("--offload-arch={arch}")));
        let flags = COMPILER_FLAGS.map(text);
        let options = Vec::from_iter([&target].into_iter().chain(&flags).map(|it| it.as_ptr()));
        let mut program = null_mut();
        call!(self.0, hiprtcCreateProgram(
            &mut program => *mut Handle, source.as_ptr() => *const c_char,
            c"ceiling.hip".as_ptr() => *const c_char,
            0 => c_int, null() => *const c_void, null() => *const c_void
        ))?;
        let compiled = call!(self.0, hiprtcCompileProgram(
            program => Handle, options.len() as c_int => c_int,
            options.as_ptr() => *const *const c_char
        ));
        let code = match compiled {
            Ok(()) => self.code(program),
            Err(error) => Err(self.first_complaint(program)?.map_or(error, Error::Failed)),
        };
        call!(self.0, hiprtcDestroyProgram(&mut program => *mut Handle))?;
        code
    }

    fn code(&self, program: Handle) -> Result<Vec<u8>, Error> {
        let mut size = 0;
        call!(self.0, hiprtcGetCodeSize(program => Handle, &mut size => *mut usize))?;
        let mut code = vec![0; size];
        call!(self.0, hiprtcGetCode(program => Handle, code.as_mut_ptr() => *mut u8))?;
        Ok(code)
    }

    fn first_complaint(&self, program: Handle) -> Result<Option<String>, Error> {
        let mut size = 0;
        call!(self.0, hiprtcGetProgramLogSize(program => Handle, &mut size => *mut usize))?;
        let mut log = vec![0; size + 1];
        call!(self.0, hiprtcGetProgramLog(program => Handle, log.as_mut_ptr() => *mut u8))?;
        let log = String::from_utf8_lossy(&log);
        Ok(log.lines().find_map(|line| Some(format!("hiprtc: {}", line.split_once("error: ")?.1))))
    }
}

/// One GPU, through the HIP runtime. Modules and events last until the process ends.
pub struct Gpu {
    hip: Api,
    device: c_int,
    events: [Handle; 2],
}

pub struct Kernel(Handle);

pub struct Buffer<'a> {
    gpu: &'a Gpu,
    address: Handle,
}

impl Drop for Buffer<'_> {
    fn drop(&mut self) {
        let _ = call!(self.gpu.hip, hipFree(self.address => Handle));
    }
}

impl Gpu {
    pub fn open(rocm: &Path, device: u32) -> Result<Self, Error> {
        let hip = Api::load(rocm, HIP_RUNTIME, "hipGetErrorString")?;
        let mut count = 0;
        call!(hip, hipGetDeviceCount(&mut count => *mut c_int))
            .map_err(|error| Error::Failed(format!("HIP finds no GPU ({error})")))?;
        if device >= count.unsigned_abs() {
            let message = format!("there is no GPU {device}: HIP sees {count}, numbered from 0");
            return Err(Error::Failed(message));
        }
        let device = device.cast_signed();
        call!(hip, hipSetDevice(device => c_int))?;
        let mut events = [null_mut(); 2];
        for event in &mut events {
            call!(hip, hipEventCreate(event => *mut Handle))?;
        }
        Ok(Self { hip, device, events })
    }

    /// Such as `gfx942`. No attribute gives it, and its place in `hipDeviceProp_t` has moved between
    /// releases, so it is found by its prefix. Only the product's name, which comes first, could
    /// start the same way.
    pub fn arch(&self) -> Result<String, Error> {
        let mut record = [0_u64; 1024];
        call!(self.hip, hipGetDevicePropertiesR0600(
            record.as_mut_ptr() => *mut u64, self.device => c_int
        ))?;
        let bytes = record.map(u64::to_ne_bytes).concat();
        let start = bytes.windows(3).rposition(|window| window == b"gfx");
        let start = start.ok_or_else(|| Error::Failed("HIP names no AMD architecture".into()))?;
        let name = bytes[start..].iter().take_while(|byte| byte.is_ascii_alphanumeric());
        Ok(name.copied().map(char::from).collect())
    }

    pub fn cus(&self) -> Result<u32, Error> {
        let mut count = 0;
        call!(self.hip, hipDeviceGetAttribute(
            &mut count => *mut c_int, CU_COUNT => c_int, self.device => c_int
        ))?;
        Ok(count.unsigned_abs())
    }

    /// Such as `0000:c1:00.0`.
    pub fn pci_address(&self) -> Result<String, Error> {
        let mut text = [0; 64];
        call!(self.hip, hipDeviceGetPCIBusId(
            text.as_mut_ptr() => *mut u8, 63 => c_int, self.device => c_int
        ))?;
        Ok(String::from_utf8_lossy(&text).trim_end_matches('\0').to_owned())
    }

    pub fn free_bytes(&self) -> Result<u64, Error> {
        let (mut free, mut total) = (0, 0);
        call!(self.hip, hipMemGetInfo(&mut free => *mut usize, &mut total => *mut usize))?;
        Ok(free as u64)
    }

    /// The bytes are written once, so that every page is backed before it is timed.
    pub fn allocate(&self, bytes: u64) -> Result<Buffer<'_>, Error> {
        let (mut address, bytes) = (null_mut(), bytes as usize);
        call!(self.hip, hipMalloc(&mut address => *mut Handle, bytes => usize))?;
        let buffer = Buffer { gpu: self, address };
        call!(self.hip, hipMemset(address => Handle, 0x5a => c_int, bytes => usize))?;
        Ok(buffer)
    }

    /// `code` is what `Compiler::compile` made of a benchmark. The runtime may keep pointing to it.
    pub fn load(&self, code: Vec<u8>) -> Result<Kernel, Error> {
        let (mut module, mut function) = (null_mut(), null_mut());
        call!(self.hip, hipModuleLoadData(
            &mut module => *mut Handle, code.leak().as_ptr() => *const u8
        ))?;
        call!(self.hip, hipModuleGetFunction(
            &mut function => *mut Handle, module => Handle, c"ceiling".as_ptr() => *const c_char
        ))?;
        Ok(Kernel(function))
    }

    /// Runs a kernel between two events and returns the seconds between them.
    pub fn time(
        &self,
        kernel: &Kernel,
        (groups, threads): (u32, u32),
        buffer: &Buffer,
        numbers: [u32; 3],
    ) -> Result<f64, Error> {
        let [start, stop] = self.events;
        let [first, second, third] = numbers.each_ref().map(|it| std::ptr::from_ref(it).cast());
        let arguments: [*const c_void; 4] =
            [(&raw const buffer.address).cast(), first, second, third];
        call!(self.hip, hipEventRecord(start => Handle, null_mut() => Handle))?;
        call!(self.hip, hipModuleLaunchKernel(
            kernel.0 => Handle, groups => c_uint, 1 => c_uint, 1 => c_uint,
            threads => c_uint, 1 => c_uint, 1 => c_uint, 0 => c_uint, null_mut() => Handle,
            arguments.as_ptr() => *const *const c_void, null() => *const c_void
        ))?;
        call!(self.hip, hipEventRecord(stop => Handle, null_mut() => Handle))?;
        call!(self.hip, hipEventSynchronize(stop => Handle))?;
        let mut ms = 0.0;
        call!(self.hip, hipEventElapsedTime(&mut ms => *mut f32, start => Handle, stop => Handle))?;
        Ok(f64::from(ms) / 1e3)
    }
}
