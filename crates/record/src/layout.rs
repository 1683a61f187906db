//! The layout of records in 64-bit words.
//!
//! A chunk's first word is its writer's number. Each record then has a head word (kind, a small value, its length in
//! words, and a name's slot), some fixed words, and a tail. A head of 0 ends the chunk.

use crate::record::*;

// The numbers of these are stored, so new ones go last.
const CATEGORIES: [Category; 8] = {
    use Category::*;
    [Hip, OpenMp, Marker, Frame, Hsa, Rccl, RocDecode, RocJpeg]
};
const TOPICS: [Topic; 8] = {
    use Topic::*;
    [
        HipNotTraced,
        OtherTracer,
        OpenMpNotTraced,
        Markers,
        UnknownSdk,
        NotTraced,
        NotCounted,
        Rocprofv3Silent,
    ]
};
const MEMORY_OPERATIONS: [MemoryOperation; 7] = {
    use MemoryOperation::*;
    [Allocate, Free, AllocateVirtual, FreeVirtual, AllocateScratch, FreeScratch, ReclaimScratch]
};
const DIRECTIONS: [Direction; 5] = [
    Direction::HostToDevice,
    Direction::DeviceToHost,
    Direction::DeviceToDevice,
    Direction::HostToHost,
    Direction::Unknown,
];

/// How many words the record with this head has, the head included.
#[inline]
pub(crate) fn length_in(head: u64) -> usize {
    usize::from((head >> 16) as u16)
}

fn join(low: u32, high: u32) -> u64 {
    u64::from(low) | u64::from(high) << 32
}

fn split(word: u64) -> [u32; 2] {
    [word as u32, (word >> 32) as u32]
}

fn join_sizes(grid: [u32; 3], workgroup: [u32; 3]) -> [u64; 3] {
    [0, 1, 2].map(|axis| join(grid[axis], workgroup[axis]))
}

/// The grid and the workgroup.
fn split_sizes(axes: [u64; 3]) -> [[u32; 3]; 2] {
    [0, 1].map(|half| axes.map(|axis| split(axis)[half]))
}

impl<'a> Record<'a> {
    /// Gives `put` the head without its length, the fixed words, and the tail.
    #[inline(always)]
    pub(crate) fn encode(self, put: impl FnOnce(u64, &[u64], &[u8])) {
        let head = |kind: u64, small: u8, name: NameSlot| {
            kind | u64::from(small) << 8 | u64::from(name.0) << 32
        };
        match self {
            Self::Name(slot, text) => put(head(1, 0, slot), &[text.len() as u64], text),
            Self::Thread { tid, name } => put(head(2, 0, name), &[tid], &[]),
            Self::Region(Region { category, name, start, end, correlation, parent }, values) => {
                put(head(3, category as u8, name), &[start, end, correlation, parent], values)
            }
            Self::Kernel(Kernel {
                name,
                start,
                end,
                correlation,
                device,
                queue,
                grid,
                workgroup,
                origin: Origin { tid, stream },
            }) => {
                let [x, y, z] = join_sizes(grid, workgroup);
                put(
                    head(4, 0, name),
                    &[start, end, correlation, join(device, queue), x, y, z, tid, stream],
                    &[],
                )
            }
            Self::Copy(Copy {
                direction,
                start,
                end,
                correlation,
                device,
                queue,
                bytes,
                origin,
            }) => put(
                head(5, direction as u8, NameSlot(0)),
                &[start, end, correlation, join(device, queue), bytes, origin.tid, origin.stream],
                &[],
            ),
            Self::Sample { counter, device, time, value } => put(
                head(6, 0, counter),
                &[device.map_or(u64::MAX, u64::from), time, value.to_bits()],
                &[],
            ),
            Self::Device { device, facts } => put(head(7, 0, facts), &[device.into()], &[]),
            Self::Notice(topic, text) => put(head(8, topic as u8, text), &[], &[]),
            Self::End { correlation, time, result: None } => {
                put(head(9, 0, NameSlot(0)), &[correlation, time], &[])
            }
            Self::End { correlation, time, result: Some(result) } => {
                put(head(9, 0, NameSlot(0)), &[correlation, time, result], &[])
            }
            Self::CodeObject(CodeObject { id, uri, device, load_base, load_size, load_delta }) => {
                put(
                    head(10, 0, uri),
                    &[id, device.into(), load_base, load_size, load_delta as u64],
                    &[],
                )
            }
            Self::Symbol(symbol) => {
                let Symbol { id, name, code_object, address, sgprs, .. } = symbol;
                let vectors = join(symbol.vgprs, symbol.accum_vgprs);
                let memory = join(symbol.static_lds, symbol.static_scratch);
                put(
                    head(11, 0, name),
                    &[id, code_object, address, sgprs.into(), vectors, memory],
                    &[],
                )
            }
            Self::Launch(launch) => {
                let Launch { id, symbol, correlation, origin: Origin { tid, stream }, .. } = launch;
                let (place, memory) =
                    (join(launch.device, launch.queue), join(launch.lds, launch.scratch));
                let [x, y, z] = join_sizes(launch.grid, launch.workgroup);
                let words = [id, symbol, correlation, place, x, y, z, memory, tid, stream];
                put(head(12, launch.is_counted.into(), NameSlot(0)), &words, &[])
            }
            Self::Completion { launch, start, end } => {
                put(head(15, 0, NameSlot(0)), &[launch, start, end], &[])
            }
            Self::Counts { launch, names, values } => put(head(16, 0, names), &[launch], values),
            Self::Transfer(transfer) => {
                let Transfer { direction, start, end, correlation, bytes, origin, .. } = transfer;
                let ([source, destination], [from, to]) = (transfer.devices, transfer.addresses);
                let (Origin { tid, stream }, devices) = (origin, join(source, destination));
                let words = [start, end, correlation, devices, from, to, bytes, tid, stream];
                put(head(13, direction as u8, NameSlot(0)), &words, &[])
            }
            Self::Allocation(allocation) => {
                let Allocation { start, end, correlation, address, bytes, origin, .. } = allocation;
                let (Origin { tid, stream }, place) =
                    (origin, join(allocation.device, allocation.queue));
                let words = [start, end, correlation, place, address, bytes, tid, stream];
                put(head(14, allocation.operation as u8, NameSlot(0)), &words, &[])
            }
        }
    }

    fn decode(head: u64, body: &'a [[u8; 8]]) -> Option<Self> {
        fn fixed<const N: usize>(body: &[[u8; 8]]) -> Option<([u64; N], &[u8])> {
            body.split_first_chunk()
                .map(|(words, tail)| (words.map(u64::from_le_bytes), tail.as_flattened()))
        }
        let (small, name) = (usize::from((head >> 8) as u8), NameSlot((head >> 32) as u16));
        Some(match head as u8 {
            1 => fixed(body).and_then(|([length], text)| {
                Some(Self::Name(name, text.get(..length as usize)?))
            })?,
            2 => fixed(body).map(|([tid], _)| Self::Thread { tid, name })?,
            3 => {
                let ([start, end, correlation, parent], values) = fixed(body)?;
                Self::Region(
                    Region {
                        category: *CATEGORIES.get(small)?,
                        name,
                        start,
                        end,
                        correlation,
                        parent,
                    },
                    values,
                )
            }
            4 => {
                let ([start, end, correlation, place, x, y, z, tid, stream], _) = fixed(body)?;
                let ([device, queue], [grid, workgroup]) = (split(place), split_sizes([x, y, z]));
                Self::Kernel(Kernel {
                    name,
                    start,
                    end,
                    correlation,
                    device,
                    queue,
                    grid,
                    workgroup,
                    origin: Origin { tid, stream },
                })
            }
            5 => {
                let ([start, end, correlation, place, bytes, tid, stream], _) = fixed(body)?;
                let [device, queue] = split(place);
                Self::Copy(Copy {
                    direction: *DIRECTIONS.get(small)?,
                    start,
                    end,
                    correlation,
                    device,
                    queue,
                    bytes,
                    origin: Origin { tid, stream },
                })
            }
            6 => fixed(body).map(|([device, time, value], _)| Self::Sample {
                counter: name,
                device: device.try_into().ok(),
                time,
                value: f64::from_bits(value),
            })?,
            7 => fixed(body)
                .map(|([device], _)| Self::Device { device: device as u32, facts: name })?,
            8 => Self::Notice(*TOPICS.get(small)?, name),
            9 => {
                let ([correlation, time], rest) = fixed(body)?;
                let result = rest.first_chunk().copied().map(u64::from_le_bytes);
                Self::End { correlation, time, result }
            }
            10 => {
                let ([id, device, load_base, load_size, delta], _) = fixed(body)?;
                let (device, load_delta) = (device as u32, delta as i64);
                Self::CodeObject(CodeObject {
                    id,
                    uri: name,
                    device,
                    load_base,
                    load_size,
                    load_delta,
                })
            }
            11 => {
                let ([id, code_object, address, sgprs, vectors, memory], _) = fixed(body)?;
                let ([vgprs, accum_vgprs], [static_lds, static_scratch]) =
                    (split(vectors), split(memory));
                let sgprs = sgprs as u32;
                Self::Symbol(Symbol {
                    id,
                    name,
                    code_object,
                    address,
                    sgprs,
                    vgprs,
                    accum_vgprs,
                    static_lds,
                    static_scratch,
                })
            }
            12 => {
                let ([id, symbol, correlation, place, x, y, z, memory, tid, stream], _) =
                    fixed(body)?;
                let ([device, queue], [lds, scratch]) = (split(place), split(memory));
                let ([grid, workgroup], origin, is_counted) =
                    (split_sizes([x, y, z]), Origin { tid, stream }, small != 0);
                Self::Launch(Launch {
                    id,
                    symbol,
                    correlation,
                    device,
                    queue,
                    grid,
                    workgroup,
                    lds,
                    scratch,
                    origin,
                    is_counted,
                })
            }
            13 => {
                let ([start, end, correlation, devices, from, to, bytes, tid, stream], _) =
                    fixed(body)?;
                let (direction, origin) = (*DIRECTIONS.get(small)?, Origin { tid, stream });
                let (devices, addresses) = (split(devices), [from, to]);
                Self::Transfer(Transfer {
                    direction,
                    start,
                    end,
                    correlation,
                    devices,
                    addresses,
                    bytes,
                    origin,
                })
            }
            14 => {
                let ([start, end, correlation, place, address, bytes, tid, stream], _) =
                    fixed(body)?;
                let (operation, origin) = (*MEMORY_OPERATIONS.get(small)?, Origin { tid, stream });
                let [device, queue] = split(place);
                Self::Allocation(Allocation {
                    operation,
                    start,
                    end,
                    correlation,
                    device,
                    queue,
                    address,
                    bytes,
                    origin,
                })
            }
            15 => fixed(body).map(|([launch, start, end], _)| Self::Completion {
                launch,
                start,
                end,
            })?,
            16 => fixed(body).map(|([launch], values)| Self::Counts {
                launch,
                names: name,
                values,
            })?,
            _ => return None,
        })
    }
}

/// A chunk's records. An error is the offset of a damaged one, and is the last item.
pub struct Records<'a> {
    words: &'a [[u8; 8]],
    at: usize,
}

impl<'a> Records<'a> {
    /// The writer's number, and its records.
    pub fn of(chunk: &'a [u8]) -> (u64, Self) {
        let words = chunk.as_chunks().0;
        (words.first().map_or(0, |&word| u64::from_le_bytes(word)), Self { words, at: 1 })
    }
}

impl<'a> Iterator for Records<'a> {
    type Item = Result<Record<'a>, usize>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let at = self.at;
        let head = Some(u64::from_le_bytes(*self.words.get(at)?)).filter(|&head| head != 0)?;
        let end = at + length_in(head);
        let record = self.words.get(at + 1..end).and_then(|body| Record::decode(head, body));
        self.at = if record.is_some() { end } else { usize::MAX };
        Some(record.ok_or(8 * at))
    }
}
