//! What an ELF file tells about its code. Addresses here are the file's own.

use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::Path;

use framehop::x86_64::UnwinderX86_64;
use framehop::{ExplicitModuleSectionInfo, Module, Unwinder};
use gimli::{BaseAddresses, EhFrameHdr, LittleEndian};
use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSection, ObjectSegment, ReadCache, ReadRef};

use super::symbols::Symbols;
use crate::files::code_mappings;

pub struct Binary {
    pub unwinder: UnwinderX86_64<Vec<u8>>,
    /// Each one's place in the file, and its address.
    segments: Vec<(Range<u64>, u64)>,
    symbols: Symbols,
    /// Where functions begin, in order. Stripping leaves these.
    starts: Vec<u64>,
}

impl Binary {
    pub fn open(path: &Path) -> Option<Self> {
        Self::parse(&ReadCache::new(File::open(path).ok()?), path)
    }

    /// The kernel gives every process the same one, so ours will do.
    pub fn vdso() -> Option<Self> {
        let (Range { start, end }, ..) =
            code_mappings("self").into_iter().find(|(.., path)| path == "[vdso]")?;
        let mut bytes = vec![0; (end - start) as usize];
        File::open("/proc/self/mem").ok()?.read_exact_at(&mut bytes, start).ok()?;
        Self::parse(&*bytes, Path::new(""))
    }

    fn parse<'a>(data: impl ReadRef<'a>, path: &Path) -> Option<Self> {
        let elf = ElfFile64::<Endianness, _>::parse(data).ok()?;
        let place = |name| {
            let section = elf.section_by_name(name)?;
            Some(section.address()..section.address().checked_add(section.size())?)
        };
        let bytes = |name| elf.section_by_name(name)?.data().ok();
        let index = place(".eh_frame_hdr").zip(bytes(".eh_frame_hdr"));
        let sections = ExplicitModuleSectionInfo {
            text_svma: place(".text"),
            got_svma: place(".got"),
            eh_frame_svma: place(".eh_frame"),
            eh_frame: bytes(".eh_frame").map(Vec::from),
            eh_frame_hdr_svma: place(".eh_frame_hdr"),
            eh_frame_hdr: bytes(".eh_frame_hdr").map(Vec::from),
            ..Default::default()
        };
        let mut unwinder = UnwinderX86_64::new();
        unwinder.add_module(Module::new(String::new(), 0..u32::MAX.into(), 0, sections));
        let segments = elf.segments().map(|segment| {
            let (offset, bytes) = segment.file_range();
            (offset..offset.saturating_add(bytes), segment.address())
        });
        Some(Self {
            unwinder,
            segments: segments.collect(),
            symbols: Symbols::best(&elf, path),
            starts: index
                .and_then(|(place, bytes)| function_starts(place.start, bytes))
                .unwrap_or_default(),
        })
    }

    pub fn address_of(&self, offset: u64) -> Option<u64> {
        let (place, address) = self.segments.iter().find(|(place, _)| place.contains(&offset))?;
        address.checked_add(offset - place.start)
    }

    /// Where the function around `address` starts, and its symbol.
    pub fn function(&self, address: u64) -> (u64, Option<&[u8]>) {
        let earlier = &self.starts[..self.starts.partition_point(|&start| start <= address)];
        let unnamed = (earlier.last().copied().unwrap_or(address), None);
        self.symbols.at(address).map_or(unnamed, |(start, name)| (start, Some(name)))
    }
}

/// From the search table in `.eh_frame_hdr`, which lies at `address`.
fn function_starts(address: u64, section: &[u8]) -> Option<Vec<u64>> {
    let bases = BaseAddresses::default().set_eh_frame_hdr(address);
    let header = EhFrameHdr::new(section, LittleEndian).parse(&bases, 8).ok()?;
    let table = header.table()?;
    let (mut entries, mut starts) = (table.iter(&bases), Vec::new());
    while let Some((start, _)) = entries.next().ok()? {
        starts.push(start.direct().ok()?);
    }
    Some(starts)
}

#[test]
fn a_damaged_file_is_refused_or_read_without_a_panic() {
    let is_loader = |path: &std::path::PathBuf| path.to_string_lossy().contains("/ld-");
    let loader = code_mappings("self").into_iter().map(|(.., path)| path).find(is_loader).unwrap();
    let (whole, mut random) = (std::fs::read(loader).unwrap(), fastrand::Rng::with_seed(1));
    let intact = Binary::parse(&*whole, Path::new("")).unwrap();
    assert!(intact.starts.iter().any(|&at| intact.function(at).1 == Some(b"__tls_get_addr")));
    for _ in 0..200 {
        let mut bytes = whole.clone();
        for _ in 0..20 {
            // The headers are at both ends.
            bytes[(whole.len() - 2000 + random.usize(..3000)) % whole.len()] = random.u8(..);
        }
        if let Some(binary) = Binary::parse(&*bytes, Path::new("")) {
            let address = binary.address_of(random.u64(..200_000)).unwrap_or(0);
            assert!(binary.function(address).0 <= address);
        }
    }
}
