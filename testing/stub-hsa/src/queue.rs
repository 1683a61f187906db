//! Queues of AQL packets, each retired by a thread of its own.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::thread::{self, Thread};
use std::time::Duration;

use crate::abi::{Handle, Out, SUCCESS, Status, succeed};
use crate::clock::{Clock, poll_until};
use crate::signal::{Signal, State};

/// Packets gather for this long, which spares the host from waking the device for each.
const NAP: Duration = Duration::from_micros(200);

const VENDOR_SPECIFIC: u8 = 0;
const INVALID: u8 = 1;
const KERNEL_DISPATCH: u8 = 2;
const BARRIER_AND: u8 = 3;
/// `HSA_AMD_PACKET_TYPE_BARRIER_VALUE`, in the third byte of a vendor's packet.
const BARRIER_VALUE: u8 = 2;

#[derive(Default)]
#[repr(C, align(64))]
struct Packet([AtomicU64; 8]);

impl Packet {
    fn word(&self, index: usize) -> u64 {
        self.0[index].load(SeqCst)
    }

    fn signal(&self, index: usize) -> Option<Signal> {
        // SAFETY: such a word is 0 or a handle from `State::create`, which is never freed.
        unsafe { (self.word(index) as *const State).as_ref() }
    }

    fn is_kernel(&self) -> bool {
        self.word(0) as u8 == KERNEL_DISPATCH
    }

    /// Waits for the signals that a barrier names, and returns when the last of them ended.
    fn wait_for_dependencies(&self) -> Option<u64> {
        match self.word(0).to_le_bytes() {
            [BARRIER_AND, ..] => {
                let signals = || (1..=5).filter_map(|index| self.signal(index));
                poll_until(|| signals().all(|signal| signal.value() == 0));
                signals().map(State::end).max()
            }
            [VENDOR_SPECIFIC, _, BARRIER_VALUE, ..] => self.signal(1).map(|signal| {
                poll_until(|| signal.meets(self.word(4) as u32, self.word(2) as i64));
                signal.end()
            }),
            _ => None,
        }
    }
}

/// Starts with the fields of `hsa_queue_t`.
#[repr(C)]
struct Queue {
    kind: u32,
    features: u32,
    base_address: usize,
    doorbell: Signal,
    size: u64,
    id: u64,
    packets: Box<[Packet]>,
    read: AtomicU64,
    written: AtomicU64,
    device: OnceLock<Thread>,
    destroyed: AtomicBool,
}

impl Queue {
    fn packet(&self, index: u64) -> &Packet {
        &self.packets[(index % self.size) as usize]
    }

    fn run(&self) {
        let mut clock = Clock::new();
        while !self.destroyed.load(SeqCst) {
            thread::park();
            thread::sleep(NAP);
            for index in self.read.load(SeqCst)..self.written.load(SeqCst) {
                self.retire(self.packet(index), &mut clock);
            }
        }
    }

    fn retire(&self, packet: &Packet, clock: &mut Clock) {
        poll_until(|| packet.word(0) as u8 != INVALID);
        clock.time = clock.time.max(packet.wait_for_dependencies().unwrap_or(0));
        clock.catch_up();
        let start = if packet.is_kernel() { clock.dispatch() } else { clock.time };
        let completion = packet.signal(7);
        packet.0[0].store(INVALID.into(), SeqCst);
        self.read.fetch_add(1, SeqCst);
        if let Some(signal) = completion {
            signal.complete(start, clock.time);
        }
    }

    fn wake(&self) {
        self.device.wait().unpark();
    }
}

succeed!(hsa_amd_queue_set_priority hsa_amd_queue_cu_set_mask);

#[unsafe(no_mangle)]
extern "C" fn hsa_queue_create(
    _agent: Handle,
    size: u32,
    kind: u32,
    _on_error: usize,
    _data: usize,
    _private_bytes: u32,
    _group_bytes: u32,
    out: Out,
) -> Status {
    static NEXT_ID: AtomicU64 = AtomicU64::new(0);
    let packets: Box<[Packet]> = (0..size).map(|_| Packet::default()).collect();
    packets.iter().for_each(|packet| packet.0[0].store(INVALID.into(), SeqCst));
    let queue: &Queue = Box::leak(Box::new(Queue {
        kind,
        features: 1,
        base_address: packets.as_ptr() as usize,
        doorbell: State::create(0),
        size: size.into(),
        id: NEXT_ID.fetch_add(1, SeqCst),
        packets,
        read: AtomicU64::new(0),
        written: AtomicU64::new(0),
        device: OnceLock::new(),
        destroyed: AtomicBool::new(false),
    }));
    queue.device.get_or_init(|| thread::spawn(|| queue.run()).thread().clone());
    out.put(queue)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_queue_destroy(queue: &Queue) -> Status {
    queue.destroyed.store(true, SeqCst);
    queue.wake();
    SUCCESS
}

#[unsafe(no_mangle)]
extern "C" fn hsa_queue_add_write_index_screlease(queue: &Queue, count: u64) -> u64 {
    let first = queue.written.fetch_add(count, SeqCst);
    queue.wake();
    first
}

#[unsafe(no_mangle)]
extern "C" fn hsa_queue_load_write_index_relaxed(queue: &Queue) -> u64 {
    queue.written.load(SeqCst)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_queue_load_read_index_relaxed(queue: &Queue) -> u64 {
    queue.read.load(SeqCst)
}

#[unsafe(no_mangle)]
extern "C" fn hsa_queue_load_read_index_scacquire(queue: &Queue) -> u64 {
    queue.read.load(SeqCst)
}
