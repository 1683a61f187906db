//! The records, and their layout in 64-bit words.
//!
//! A chunk's first word is its writer's number. Each record then has a head word (kind, a small value, its length in
//! words, and a name's slot), some fixed words, and a tail. A head of 0 ends the chunk.

/// A name that the same writer has defined.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct NameSlot(pub u16);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Category {
    /// The name is a signature, `hipFree(void* ptr)`, with a value for each parameter. A `dim3` takes two words.
    Hip,
    /// Named as [`Self::Hip`].
    OpenMp,
    Marker,
    /// One frame of a sampled stack. Its only value is its depth, 0 for the outermost.
    Frame,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Direction {
    HostToDevice,
    DeviceToHost,
    DeviceToDevice,
    HostToHost,
    Unknown,
}

/// What a notice is about.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Topic {
    HipNotTraced,
    OtherTracer,
    OpenMpNotTraced,
    Markers,
}

impl Topic {
    const ALL: [Self; 4] =
        [Self::HipNotTraced, Self::OtherTracer, Self::OpenMpNotTraced, Self::Markers];
}

/// Where work for the GPU was submitted.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Origin {
    /// 0 if it is not known, and then nor is the stream.
    pub tid: u64,
    /// Its handle; 0 for the default stream.
    pub stream: u64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Region {
    pub category: Category,
    pub name: NameSlot,
    pub start: u64,
    /// 0 while it is open. It is then filled in, or else given by a [`Record::End`].
    pub end: u64,
    pub correlation: u64,
    pub parent: u64,
}

impl Region {
    /// The words of its record that come before the values, and which of them is the end.
    pub(crate) const WORDS: usize = 5;
    pub(crate) const END_WORD: usize = 2;
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Kernel {
    /// Its symbol.
    pub name: NameSlot,
    pub start: u64,
    pub end: u64,
    pub correlation: u64,
    pub device: u32,
    pub queue: u32,
    /// In work-items; all 0 if unknown.
    pub grid: [u32; 3],
    pub workgroup: [u32; 3],
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Copy {
    pub direction: Direction,
    pub start: u64,
    pub end: u64,
    pub correlation: u64,
    pub device: u32,
    pub queue: u32,
    /// 0 if unknown.
    pub bytes: u64,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Record<'a> {
    /// Gives a slot its text, until the slot is defined again.
    Name(NameSlot, &'a [u8]),
    /// The thread that this writer's next regions are on.
    Thread {
        tid: u64,
        name: NameSlot,
    },
    /// Its values are little-endian words.
    Region(Region, &'a [u8]),
    /// Ends an open region of any writer. It may come earlier in the file than the region does.
    End {
        correlation: u64,
        time: u64,
    },
    Kernel(Kernel),
    Copy(Copy),
    /// The counter's name has its category, name, symbol, unit and description, with tabs between them.
    Sample {
        counter: NameSlot,
        device: Option<u32>,
        time: u64,
        value: f64,
    },
    /// Lines of `key=value`: `name`, `product`, `node`, `index` among the GPUs, and KFD's properties. It comes before its writer's
    /// first record of the device, or in the file's first chunk.
    Device {
        device: u32,
        facts: NameSlot,
    },
    /// Something that the user should be told.
    Notice(Topic, NameSlot),
}

const CATEGORIES: [Category; 4] =
    [Category::Hip, Category::OpenMp, Category::Marker, Category::Frame];
const DIRECTIONS: [Direction; 5] = [
    Direction::HostToDevice,
    Direction::DeviceToHost,
    Direction::DeviceToDevice,
    Direction::HostToHost,
    Direction::Unknown,
];

fn join(low: u32, high: u32) -> u64 {
    u64::from(low) | u64::from(high) << 32
}

fn split(word: u64) -> [u32; 2] {
    [word as u32, (word >> 32) as u32]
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
                let [x, y, z] = [0, 1, 2].map(|axis| join(grid[axis], workgroup[axis]));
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
            Self::End { correlation, time } => {
                put(head(9, 0, NameSlot(0)), &[correlation, time], &[])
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
                let ([device, queue], [grid, workgroup]) =
                    (split(place), [0, 1].map(|half| [x, y, z].map(|axis| split(axis)[half])));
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
            8 => Self::Notice(*Topic::ALL.get(small)?, name),
            9 => fixed(body).map(|([correlation, time], _)| Self::End { correlation, time })?,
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
        let end = at + usize::from((head >> 16) as u16);
        let record = self.words.get(at + 1..end).and_then(|body| Record::decode(head, body));
        self.at = if record.is_some() { end } else { usize::MAX };
        Some(record.ok_or(8 * at))
    }
}
