//! Learns each function's arguments from the SDK at its first call, so that later calls only copy words.

use std::sync::atomic::{AtomicU16, Ordering::Relaxed};

use gfxprof_record::{Parameter, Shape, Signature};

use super::abi::{Event, Payload};
use super::api::{Api, Argument};

/// The most words of one call that are recorded, its result included.
pub const MOST_WORDS: usize = 24;
/// The arguments follow the payload's size.
const FIRST_ARGUMENT: usize = 8;
const STREAM_TYPE: &str = "P12ihipStream_t";

/// What a call of HIP's means for the work on the GPU.
#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    None,
    SetDevice,
    DestroyStream,
    SynchronizeDevice,
    SynchronizeStream,
}

/// Where the payload has the value of one recorded word.
#[derive(Clone, Copy)]
struct Field {
    offset: u16,
    /// How many of the word's high bits are not the value's.
    spare_bits: u8,
    is_signed: bool,
}

impl Field {
    fn new(offset: usize, bytes: usize, shape: Shape) -> Self {
        Self {
            offset: offset as u16,
            spare_bits: 64 - 8 * bytes as u8,
            is_signed: shape == Shape::Signed,
        }
    }

    #[inline]
    fn read(self, payload: Payload) -> u64 {
        let word = payload.word(self.offset.into()) << self.spare_bits;
        if self.is_signed {
            (word as i64 >> self.spare_bits) as u64
        } else {
            word >> self.spare_bits
        }
    }
}

pub struct Call {
    /// A small number that no other call has.
    pub number: u16,
    pub signature: String,
    pub role: Role,
    /// Whether the null stream means the calling thread's own.
    pub has_stream_per_thread: bool,
    fields: Vec<Field>,
    stream: Option<Field>,
    result: Option<Field>,
}

/// Whether the agent must follow this function of HIP's to say where kernels and copies came from and when they are done.
pub fn concerns_gpu_work(name: &str) -> bool {
    role(name) != Role::None
        || ["Launch", "Memcpy", "Memset", "Prefetch"].iter().any(|part| name.contains(part))
}

fn role(name: &str) -> Role {
    match name.trim_end_matches("_spt") {
        "hipSetDevice" => Role::SetDevice,
        "hipStreamDestroy" => Role::DestroyStream,
        "hipDeviceSynchronize" => Role::SynchronizeDevice,
        "hipStreamSynchronize" => Role::SynchronizeStream,
        _ => Role::None,
    }
}

/// And its size in bytes.
fn shape_of(argument: &Argument) -> (Shape, usize) {
    match argument.mangled_type.as_str() {
        pointer if pointer.starts_with('P') => (Shape::Address, 8),
        "b" | "h" => (Shape::Unsigned, 1),
        "a" | "c" => (Shape::Signed, 1),
        "t" => (Shape::Unsigned, 2),
        "s" => (Shape::Signed, 2),
        "j" => (Shape::Unsigned, 4),
        "i" => (Shape::Signed, 4),
        "m" | "y" => (Shape::Unsigned, 8),
        "l" | "x" => (Shape::Signed, 8),
        "f" => (Shape::Float, 4),
        "d" => (Shape::Double, 8),
        "18rocprofiler_dim3_t" | "4dim3" => (Shape::Dimensions, 8),
        // HSA wraps each handle in a structure.
        _ if is_handle(&argument.printed) => (Shape::Address, 8),
        _ if is_enumeration(&argument.printed) => (Shape::Signed, 4),
        _ => (Shape::Opaque, 0),
    }
}

fn is_handle(printed: &str) -> bool {
    printed.trim_start_matches('{').starts_with("handle=") && !printed.contains(',')
}

fn is_enumeration(printed: &str) -> bool {
    !printed.is_empty() && printed.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// The SDK does not say what a function returns. Nearly all return a status.
fn result_of(name: &str) -> Option<(Shape, usize)> {
    let has = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
    if let Some(operation) = name.strip_prefix("hsa_signal_") {
        return match operation.split('_').next() {
            Some("create" | "destroy" | "group") => Some((Shape::Int, 4)),
            Some("load" | "wait" | "exchange" | "cas") => Some((Shape::Signed, 8)),
            _ => None,
        };
    }
    match name {
        _ if has(&[
            "hsa_queue_store_",
            "__hipRegister",
            "__hipUnregister",
            "hipCreateChannelDesc",
        ]) =>
        {
            None
        }
        _ if has(&["hsa_queue_load_", "hsa_queue_cas_", "hsa_queue_add_"]) => {
            Some((Shape::Unsigned, 8))
        }
        // These two of HIP's give their text through an argument.
        "hipDrvGetErrorName" | "hipDrvGetErrorString" => Some((Shape::Int, 4)),
        _ if has(&[
            "GetErrorName",
            "GetErrorString",
            "hipApiName",
            "hipKernelNameRef",
            "hipGetCmdName",
            "ncclGetLastError",
        ]) =>
        {
            None
        }
        _ => Some((Shape::Int, 4)),
    }
}

impl Call {
    /// `result_bytes` is the size of the union that ends the payload.
    #[cold]
    pub fn learn(api: &Api, event: Event, result_bytes: usize) -> Self {
        // HIP's hook numbers its calls below this.
        static NEXT_NUMBER: AtomicU16 = AtomicU16::new(512);
        let name = api.operation_name(event.kind, event.operation);
        let arguments = api.arguments(event).unwrap_or_default();
        let first = arguments.iter().map(|argument| argument.address).min().unwrap_or(0);
        let (mut parameters, mut fields, mut stream) = (Vec::new(), Vec::new(), None);
        for argument in arguments {
            let (offset, (shape, bytes)) =
                (FIRST_ARGUMENT + argument.address - first, shape_of(&argument));
            if fields.len() + 3 > MOST_WORDS {
                break;
            }
            fields.extend((shape != Shape::Opaque).then(|| Field::new(offset, bytes, shape)));
            fields.extend((shape == Shape::Dimensions).then(|| Field::new(offset + 8, 4, shape)));
            if argument.mangled_type == STREAM_TYPE {
                stream = stream.or(fields.last().copied());
            }
            parameters.push(Parameter {
                name: argument.name,
                kind: argument.mangled_type,
                is_mangled: true,
                shape,
            });
        }
        let result = result_of(&name).zip(event.payload.size().checked_sub(result_bytes));
        Self {
            number: NEXT_NUMBER.fetch_add(1, Relaxed),
            role: role(&name),
            has_stream_per_thread: name.ends_with("_spt"),
            signature: Signature { name, parameters, result: result.map(|((shape, _), _)| shape) }
                .to_string(),
            fields,
            stream,
            result: result.map(|((shape, bytes), offset)| Field::new(offset, bytes, shape)),
        }
    }

    /// The arguments, and a word of room for the result.
    #[inline]
    pub fn values<'a>(&self, payload: Payload, words: &'a mut [u64; MOST_WORDS]) -> &'a [u64] {
        words.iter_mut().zip(&self.fields).for_each(|(word, field)| *word = field.read(payload));
        &words[..self.fields.len() + usize::from(self.result.is_some())]
    }

    pub fn first_argument(&self, payload: Payload) -> Option<u64> {
        self.fields.first().map(|field| field.read(payload))
    }

    /// The handle of the stream that it names.
    #[inline]
    pub fn stream(&self, payload: Payload) -> Option<u64> {
        self.stream.map(|field| field.read(payload))
    }

    #[inline]
    pub fn result(&self, payload: Payload) -> Option<u64> {
        self.result.map(|field| field.read(payload))
    }
}
