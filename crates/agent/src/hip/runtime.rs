//! The functions of HIP that the agent calls.
#![allow(unsafe_code)]

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::ptr::null_mut;
use std::sync::OnceLock;

use super::geometry::Geometry;
use crate::loader::Library;

/// A graph, a node, a stream or a function.
pub type Handle = u64;
pub type Hook = unsafe extern "C" fn(domain: u32, operation: u32, data: *mut c_void) -> c_int;

const KERNEL_NODE: c_int = 0;
const GRAPH_NODE: c_int = 4;

/// `hipKernelNodeParams`.
#[derive(Default)]
#[repr(C)]
struct KernelNode {
    block: [u32; 3],
    extra: usize,
    function: Handle,
    blocks: [u32; 3],
    arguments: usize,
    shared_bytes: u32,
}

pub struct Runtime {
    pub set_hook: extern "C" fn(Hook),
    api_name: extern "C" fn(u32) -> *const c_char,
    peek_at_error: extern "C" fn() -> c_int,
    take_error: extern "C" fn() -> c_int,
    nodes: unsafe extern "C" fn(Handle, *mut Handle, &mut usize) -> c_int,
    edges: unsafe extern "C" fn(Handle, *mut Handle, *mut Handle, &mut usize) -> c_int,
    node_type: extern "C" fn(Handle, &mut c_int) -> c_int,
    child_graph: extern "C" fn(Handle, &mut Handle) -> c_int,
    kernel_node: extern "C" fn(Handle, &mut KernelNode) -> c_int,
    name_of_host_function: extern "C" fn(Handle, Handle) -> *const c_char,
    name_of_function: unsafe extern "C" fn(Handle) -> *const c_char,
}

static RUNTIME: OnceLock<Runtime> = OnceLock::new();

thread_local! {
    static IS_OWN_CALL: Cell<bool> = const { Cell::new(false) };
}

pub fn load(library: &Library) -> Option<&'static Runtime> {
    // SAFETY: the types are those of `hip_runtime_api.h`. They are called only from the library's own hook.
    let runtime = unsafe {
        Runtime {
            set_hook: library.function(c"hipRegisterTracerCallback")?,
            api_name: library.function(c"hipApiName")?,
            peek_at_error: library.function(c"hipPeekAtLastError")?,
            take_error: library.function(c"hipGetLastError")?,
            nodes: library.function(c"hipGraphGetNodes")?,
            edges: library.function(c"hipGraphGetEdges")?,
            node_type: library.function(c"hipGraphNodeGetType")?,
            child_graph: library.function(c"hipGraphChildGraphNodeGetGraph")?,
            kernel_node: library.function(c"hipGraphKernelNodeGetParams")?,
            name_of_host_function: library.function(c"hipKernelNameRefByPtr")?,
            name_of_function: library.function(c"hipKernelNameRef")?,
        }
    };
    Some(RUNTIME.get_or_init(|| runtime))
}

#[inline]
pub fn get() -> Option<&'static Runtime> {
    RUNTIME.get()
}

/// Whether the call that the hook is told of is the agent's own.
#[inline]
pub fn is_own_call() -> bool {
    IS_OWN_CALL.get()
}

fn as_own_call<T>(ask: impl FnOnce() -> T) -> T {
    IS_OWN_CALL.set(true);
    let answer = ask();
    IS_OWN_CALL.set(false);
    answer
}

pub enum Node {
    Kernel(Box<[u8]>, Geometry),
    Graph(Handle),
    Other,
}

/// Asks about graphs. Doing so overwrites the thread's last error, so there is one only after a call that succeeded.
pub struct Inspector<'a>(&'a Runtime);

impl Runtime {
    pub fn api_name(&self, operation: u32) -> &'static str {
        // SAFETY: it is a literal, "unknown" if nothing else.
        unsafe { CStr::from_ptr((self.api_name)(operation)) }.to_str().unwrap_or_default()
    }

    /// The hook is not given the result, but in these releases every call sets the thread's last error.
    pub fn call_succeeded(&self) -> bool {
        as_own_call(|| (self.peek_at_error)()) == 0
    }

    /// `None` if the call that is ending has failed.
    pub fn inspect<T>(&self, work: impl FnOnce(&Inspector) -> T) -> Option<T> {
        self.call_succeeded().then(|| {
            as_own_call(|| {
                let result = work(&Inspector(self));
                (self.take_error)();
                result
            })
        })
    }
}

fn check(status: c_int) -> Option<()> {
    (status == 0).then_some(())
}

impl Inspector<'_> {
    pub fn nodes(&self, graph: Handle) -> Option<Vec<Handle>> {
        let mut count = 0;
        // SAFETY: without a buffer it only counts.
        check(unsafe { (self.0.nodes)(graph, null_mut(), &mut count) })?;
        let mut nodes = vec![0; count];
        // SAFETY: the buffer holds that many.
        check(unsafe { (self.0.nodes)(graph, nodes.as_mut_ptr(), &mut count) }).map(|()| nodes)
    }

    /// Pairs of a node and one that waits for it.
    pub fn edges(&self, graph: Handle) -> Option<Vec<(Handle, Handle)>> {
        let mut count = 0;
        // SAFETY: without buffers it only counts.
        check(unsafe { (self.0.edges)(graph, null_mut(), null_mut(), &mut count) })?;
        let (mut from, mut to) = (vec![0; count], vec![0; count]);
        // SAFETY: the buffers hold that many.
        check(unsafe { (self.0.edges)(graph, from.as_mut_ptr(), to.as_mut_ptr(), &mut count) })?;
        Some(from.into_iter().zip(to).collect())
    }

    pub fn node(&self, node: Handle) -> Option<Node> {
        let (mut kind, mut child, mut kernel) = (0, 0, KernelNode::default());
        check((self.0.node_type)(node, &mut kind))?;
        match kind {
            GRAPH_NODE => {
                check((self.0.child_graph)(node, &mut child)).map(|()| Node::Graph(child))
            }
            KERNEL_NODE => {
                check((self.0.kernel_node)(node, &mut kernel))?;
                self.kernel(&kernel)
            }
            _ => Some(Node::Other),
        }
    }

    /// # Safety
    /// It must be the address of a `hipKernelNodeParams` that HIP has accepted.
    pub unsafe fn kernel_at(&self, parameters: u64) -> Option<Node> {
        // SAFETY: the caller's promise.
        self.kernel(unsafe { (parameters as *const KernelNode).as_ref() }?)
    }

    fn kernel(&self, kernel: &KernelNode) -> Option<Node> {
        let mut name = (self.0.name_of_host_function)(kernel.function, 0);
        if name.is_null() {
            // SAFETY: HIP has accepted the function, and so it is either a host function or a `hipFunction_t`.
            name = unsafe { (self.0.name_of_function)(kernel.function) };
        }
        // SAFETY: it is a string that lasts as long as the function.
        let name = (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) })?;
        Some(Node::Kernel(name.to_bytes().into(), Geometry::of_blocks(kernel.blocks, kernel.block)))
    }
}
