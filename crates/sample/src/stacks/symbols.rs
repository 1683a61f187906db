//! Functions' names, from an ELF file or its separate debug file.
//!
//! Only symbol tables are read. Symbolizers that load DWARF, such as `blazesym`, take up to four times as long.

use std::ffi::OsStr;
use std::fs::File;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use object::read::elf::{ElfFile64, Sym};
use object::{
    Endianness, Object, ObjectSection, ObjectSymbol, ReadCache, ReadRef, SymbolKind, SymbolMap,
    SymbolMapEntry,
};

const DEBUG_FILES: &str = "/usr/lib/debug";

#[derive(Default)]
struct Symbol {
    start: u64,
    bytes: u64,
    /// Its offset in the names.
    name: usize,
    is_local: bool,
}

impl SymbolMapEntry for Symbol {
    fn address(&self) -> u64 {
        self.start
    }

    fn size(&self) -> u64 {
        self.bytes
    }
}

#[derive(Default)]
pub struct Symbols {
    map: SymbolMap<Symbol>,
    names: Vec<u8>,
}

impl Symbols {
    /// The file's full table, or else that of its debug file, or else what it exports.
    pub fn best<'a>(elf: &ElfFile64<'a, Endianness, impl ReadRef<'a>>, path: &Path) -> Self {
        let separate = |path: PathBuf| {
            let file = ReadCache::new(path.is_file().then(|| File::open(path).ok())??);
            let debug = ElfFile64::<Endianness, _>::parse(&file).ok()?;
            if debug.build_id().ok()?? != elf.build_id().ok()?? {
                return None;
            }
            Self::table(&debug, false)
        };
        Self::table(elf, false)
            .or_else(|| debug_files(elf, path).into_iter().find_map(separate))
            .or_else(|| Self::table(elf, true))
            .unwrap_or_default()
    }

    fn table<'a>(elf: &ElfFile64<'a, Endianness, impl ReadRef<'a>>, exports: bool) -> Option<Self> {
        let (symbols, names) =
            if exports { (elf.dynamic_symbols(), ".dynstr") } else { (elf.symbols(), ".strtab") };
        let names = elf.section_by_name(names)?.data().ok()?;
        let functions = symbols.filter(|s| s.kind() == SymbolKind::Text && s.size() > 0);
        let functions = functions.map(|symbol| Symbol {
            start: symbol.address(),
            bytes: symbol.size(),
            name: symbol.elf_symbol().st_name(elf.endian()) as usize,
            is_local: symbol.is_local(),
        });
        let mut sorted: Vec<_> =
            functions.filter(|s| names.get(s.name).is_some_and(|&first| first != 0)).collect();
        // Of several names for one function, people know `malloc` and not `__libc_malloc`.
        let underscores = |at: usize| names[at..].iter().take_while(|&&c| c == b'_').count();
        sorted.sort_by_key(|s| (s.start, s.is_local, underscores(s.name)));
        sorted.dedup_by_key(|symbol| symbol.start);
        (!sorted.is_empty()).then(|| Self { map: SymbolMap::new(sorted), names: names.into() })
    }

    /// The start and the name of the function that holds `address`.
    pub fn at(&self, address: u64) -> Option<(u64, &[u8])> {
        let symbol = self.map.containing(address)?;
        Some((symbol.start, self.names[symbol.name..].split(|&byte| byte == 0).next()?))
    }
}

/// Where GDB would look.
fn debug_files<'a>(elf: &impl Object<'a>, path: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    if let Ok(Some([first, rest @ ..])) = elf.build_id() {
        let rest: String = rest.iter().map(|byte| format!("{byte:02x}")).collect();
        files.push(format!("{DEBUG_FILES}/.build-id/{first:02x}/{rest}.debug").into());
    }
    if let (Ok(Some((name, _))), Some(folder)) = (elf.gnu_debuglink(), path.parent()) {
        let mirror = format!("{DEBUG_FILES}{}", folder.display()).into();
        let folders = [folder.into(), folder.join(".debug"), mirror];
        files.extend(folders.map(|folder: PathBuf| folder.join(OsStr::from_bytes(name))));
    }
    files
}

/// Demangled, and without a version such as `@@GLIBC_2.34`.
pub fn readable(symbol: &[u8]) -> String {
    let symbol = String::from_utf8_lossy(symbol);
    let symbol = symbol.split('@').next().filter(|name| !name.is_empty()).unwrap_or(&symbol);
    // Rust's older scheme is also valid C++, but would keep its hash and escapes.
    let rust = rustc_demangle::try_demangle(symbol).ok().map(|name| format!("{name:#}"));
    let name = rust.or_else(|| gfxprof_model::demangle(symbol));
    name.filter(|name| !name.is_empty()).unwrap_or_else(|| symbol.into())
}

#[test]
fn names_read_as_in_the_source() {
    for (symbol, name) in [
        ("_ZN6solver4stepEPdi", "solver::step(double*, int)"),
        ("_ZN3app4work17h0123456789abcdefE", "app::work"),
        ("_RNvCs15kBYyAo9fc_7mycrate7example", "mycrate::example"),
        ("memcpy@@GLIBC_2.14", "memcpy"),
        ("f", "f"),
    ] {
        assert_eq!(readable(symbol.as_bytes()), name);
    }
}
