//! Which releases of HIP the agent can trace. The agent and the command that starts it must agree.

use std::fs::File;
use std::ops::RangeInclusive;
use std::os::unix::fs::FileExt;
use std::path::Path;

use elf::ElfStream;
use elf::abi::{EM_X86_64, PF_X, PT_LOAD};
use elf::endian::LittleEndian;

/// The releases whose tracer hook has a tested layout: major, minor, the last patch level, and HIP's build numbers.
const KNOWN: [(u32, u32, u32, RangeInclusive<u32>); 3] =
    [(6, 0, 2, 32830..=32831), (6, 1, 2, 40091..=40093), (6, 3, 3, 42131..=42134)];

/// The third number is ROCm's patch level, that with the other two before it (AMD's packages have 6.3.60303), or HIP's
/// build number.
pub fn hip_is_known([major, minor, third]: [u32; 3]) -> bool {
    KNOWN.iter().filter(|known| (known.0, known.1) == (major, minor)).any(|(.., last, builds)| {
        let patch = third.checked_sub(10_000 * major + 100 * minor).unwrap_or(third);
        patch <= *last || builds.contains(&third)
    })
}

/// The major, minor and build numbers of a `libamdhip64`, found without loading it. Where its file name does not give them,
/// as in PyTorch's wheels, only a known release is recognised.
pub fn hip_version(library: &Path) -> Option<[u32; 3]> {
    let library = library.canonicalize().ok()?;
    named_version(&library).or_else(|| stored_version(&machine_code(&library)?))
}

fn named_version(library: &Path) -> Option<[u32; 3]> {
    let (_, version) = library.file_name()?.to_str()?.split_once(".so.")?;
    let mut numbers = version.split(['.', '-']).map(|number| number.parse().ok());
    Some([numbers.next()??, numbers.next()??, numbers.next()??])
}

/// The executable segment of an ELF file for x86-64.
fn machine_code(library: &Path) -> Option<Vec<u8>> {
    let file = File::open(library).ok()?;
    let elf = ElfStream::<LittleEndian, _>::open_stream(&file).ok()?;
    if elf.ehdr.e_machine != EM_X86_64 {
        return None;
    }
    let segment =
        elf.segments().iter().find(|it| it.p_type == PT_LOAD && it.p_flags & PF_X != 0)?;
    let mut code = vec![0; segment.p_filesz.min(file.metadata().ok()?.len()) as usize];
    file.read_exact_at(&mut code, segment.p_offset).ok()?;
    Some(code)
}

/// What `hipRuntimeGetVersion` would answer. Calling it would start the GPU's driver, which a program may not want yet.
///
/// It and `hipDriverGetVersion` each store the constant `major * 10^7 + minor * 10^5 + build` through their argument.
fn stored_version(code: &[u8]) -> Option<[u32; 3]> {
    let stored = |at: usize| match &code[at..] {
        // `mov dword [register], constant`, with each register's encoding.
        [0xc7, 0..=3 | 6 | 7, rest @ ..]
        | [0xc7, 0x04, 0x24, rest @ ..]
        | [0xc7, 0x45, 0, rest @ ..] => {
            let number = u32::from_le_bytes(*rest.first_chunk()?);
            Some([number / 10_000_000, number / 100_000 % 100, number % 100_000])
        }
        _ => None,
    };
    let is_known = |&[major, minor, build]: &[u32; 3]| {
        KNOWN.iter().any(|known| (known.0, known.1) == (major, minor) && known.3.contains(&build))
    };
    let known: Vec<_> = (0..code.len()).filter_map(stored).filter(is_known).collect();
    matches!(&*known, [first, _, ..] if known.iter().all(|other| other == first)).then(|| known[0])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_in_the_code_counts_if_it_is_known_and_stored_twice() {
        let store =
            |register: &[u8], number: u32| [&[0xc7], register, &number.to_le_bytes()].concat();
        let (runtime, driver) = (store(&[3], 60_342_134), store(&[0x45, 0], 60_342_134));
        let other = store(&[0x04, 0x24], 70_051_831);
        assert_eq!(
            stored_version(&[&*runtime, &other, &driver, &[0xc7, 3]].concat()),
            Some([6, 3, 42134])
        );
        assert_eq!(stored_version(&runtime), None);
        assert_eq!(stored_version(&other.repeat(2)), None);
    }

    #[test]
    fn later_patch_levels_and_other_releases_are_unknown() {
        for known in [[6, 0, 0], [6, 1, 60102], [6, 3, 3], [6, 3, 42134]] {
            assert!(hip_is_known(known), "{known:?}");
        }
        for unknown in [[6, 1, 3], [6, 1, 60105], [6, 2, 0], [6, 3, 42135], [7, 0, 0], [5, 3, 0]] {
            assert!(!hip_is_known(unknown), "{unknown:?}");
        }
    }
}
