//! Which file's code is where in a process, and the walk up a stack.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use framehop::x86_64::{CacheX86_64, UnwindRegsX86_64, UnwinderX86_64};
use framehop::{FrameAddress, Unwinder};

use super::code::{CodeFile, Files};
use super::event::Snapshot;
use crate::files::code_mappings;

/// Stands for the callers that could not be found.
const INCOMPLETE: &str = "[incomplete stack]";
/// Code in no file, such as a JIT compiler's.
const UNKNOWN: &str = "[unknown]";
const MAX_DEPTH: usize = 1024;

#[derive(Clone)]
struct Mapping {
    end: u64,
    /// Added to an address, it gives the offset in the file.
    shift: u64,
    file: Option<Rc<CodeFile>>,
}

#[derive(Clone, Default)]
pub struct AddressSpace {
    /// By their start. They never overlap.
    mappings: BTreeMap<u64, Mapping>,
    /// False if the record of a mapping may have been lost.
    pub is_complete: bool,
}

impl AddressSpace {
    pub fn empty() -> Self {
        Self { is_complete: true, ..Self::default() }
    }

    /// Reads the mappings anew after records were lost, if the process still runs.
    pub fn complete(&mut self, pid: u32, files: &mut Files) {
        if !std::mem::replace(&mut self.is_complete, true) {
            for (range, offset, path) in code_mappings(pid) {
                self.map(range, offset, files.find(pid, &path));
            }
        }
    }

    /// The kernel does not tell of unmapping, so a new mapping replaces what it covers.
    pub fn map(
        &mut self,
        Range { start, end }: Range<u64>,
        offset: u64,
        file: Option<Rc<CodeFile>>,
    ) {
        for edge in [start, end] {
            if let Some((_, cut)) =
                self.mappings.range_mut(..edge).next_back().filter(|m| m.1.end > edge)
            {
                let rest = cut.clone();
                cut.end = edge;
                self.mappings.insert(edge, rest);
            }
        }
        self.mappings.extract_if(start..end, |_, _| true).for_each(drop);
        self.mappings.insert(start, Mapping { end, shift: offset.wrapping_sub(start), file });
    }

    fn at(&self, address: u64) -> Option<&Mapping> {
        let (_, mapping) = self.mappings.range(..=address).next_back()?;
        (address < mapping.end).then_some(mapping)
    }

    /// The frames' names, innermost first.
    pub fn unwind(&self, snapshot: &Snapshot, rules: &mut CacheX86_64) -> Vec<Rc<str>> {
        let &Snapshot { bp, sp, ip, ref stack } = snapshot;
        let mut read = |address: u64| {
            let word = stack.get(address.wrapping_sub(sp) as usize..).and_then(<[u8]>::first_chunk);
            word.map(|&word| u64::from_le_bytes(word)).ok_or(())
        };
        let (mut registers, mut frames) = (UnwindRegsX86_64::new(ip, sp, bp), Vec::new());
        let mut address = ip;
        while frames.len() < MAX_DEPTH
            && let Some(mapping) = self.at(address)
        {
            let offset = address.wrapping_add(mapping.shift);
            let binary = mapping.file.as_ref().and_then(|file| file.binary());
            let own = binary.and_then(|binary| binary.address_of(offset)).unwrap_or(offset);
            let frame = match FrameAddress::from_return_address(own) {
                Some(caller) if !frames.is_empty() => caller,
                _ => FrameAddress::from_instruction_pointer(own),
            };
            let name = mapping.file.as_ref().map(|file| file.name(frame.address_for_lookup()));
            frames.push(name.unwrap_or_else(|| UNKNOWN.into()));
            let mut step = |unwinder: &UnwinderX86_64<Vec<u8>>| {
                unwinder.unwind_frame(frame, &mut registers, rules, &mut read)
            };
            let next = match binary {
                Some(binary) => step(&binary.unwinder),
                // One without tables follows the frame pointer.
                None => FRAME_POINTERS.with(|unwinder| step(unwinder)),
            };
            match next {
                Ok(Some(next)) => address = next,
                Ok(None) if binary.is_some() => return frames,
                _ => break,
            }
        }
        frames.push(if frames.is_empty() { UNKNOWN } else { INCOMPLETE }.into());
        frames
    }
}

thread_local! {
    static FRAME_POINTERS: UnwinderX86_64<Vec<u8>> = UnwinderX86_64::new();
}

#[test]
fn a_mapping_replaces_only_what_it_covers() {
    let mut memory = AddressSpace::default();
    for (range, offset) in [(100..200, 0), (120..130, 500), (140..150, 600), (110..145, 1000)] {
        memory.map(range, offset, None);
    }
    let offset = |at: u64| memory.at(at).map(|mapping| at.wrapping_add(mapping.shift));
    assert_eq!([109, 110, 125, 145, 150].map(offset), [9, 1000, 1015, 605, 50].map(Some));
    assert_eq!([99, 200].map(offset), [None, None]);
}
