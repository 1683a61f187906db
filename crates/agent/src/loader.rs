//! The loaded libraries, and their symbols.
//!
//! `dlopen` and `dlsym` would run constructors out of turn, and change what the program's next `dlerror` says. This reads
//! the loader's tables instead.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_int, c_void};
use std::ops::ControlFlow;
use std::ptr::NonNull;
use std::slice;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use elf::abi::{DT_GNU_HASH, DT_NEEDED, DT_STRTAB, DT_SYMTAB, PF_W, PT_DYNAMIC, PT_LOAD};
use elf::dynamic::DynamicTable;
use elf::endian::NativeEndian;
use elf::file::Class::ELF64;
use elf::hash::GnuHashTable;
use elf::string_table::StringTable;
use elf::symbol::SymbolTable;
use libc::{Elf64_Phdr, dl_phdr_info};

/// The loader keeps a library mapped while it is being visited.
pub struct Library<'a>(&'a dl_phdr_info);

type Visit<'a> = &'a mut dyn FnMut(&Library) -> ControlFlow<()>;

/// The first answer that `look` gives, in the order of loading.
pub fn find<T>(mut look: impl FnMut(&Library) -> Option<T>) -> Option<T> {
    unsafe extern "C" fn each(info: *mut dl_phdr_info, _: usize, visit: *mut c_void) -> c_int {
        // SAFETY: the loader gives a valid description, and hands on the pointer from below.
        let (info, visit) = unsafe { (&*info, &mut *visit.cast::<Visit>()) };
        visit(&Library(info)).is_break().into()
    }
    let mut found = None;
    let mut visit: Visit = &mut |library| {
        found = look(library);
        if found.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    // SAFETY: `each` takes the pointer for what it is, and only during this call.
    unsafe { libc::dl_iterate_phdr(Some(each), (&raw mut visit).cast()) };
    found
}

pub fn for_each(mut visit: impl FnMut(&Library)) {
    find(|library| {
        visit(library);
        None::<()>
    });
}

impl Library<'_> {
    /// What is added to the addresses in the library's file.
    pub fn base(&self) -> usize {
        self.0.dlpi_addr as usize
    }

    pub fn path(&self) -> &[u8] {
        // SAFETY: the loader gives a string, which is empty for the program.
        unsafe { CStr::from_ptr(self.0.dlpi_name) }.to_bytes()
    }

    pub fn file_name(&self) -> &[u8] {
        self.path().rsplit(|&byte| byte == b'/').next().unwrap_or_default()
    }

    fn segments(&self, kind: u32) -> impl Iterator<Item = &Elf64_Phdr> {
        // SAFETY: the loader gives this many.
        let all = unsafe { slice::from_raw_parts(self.0.dlpi_phdr, self.0.dlpi_phnum.into()) };
        all.iter().filter(move |segment| segment.p_type == kind)
    }

    /// From an address of the file to the end of its segment; `None` if the segment does not hold it.
    fn bytes_from(&self, address: u64, segment: &Elf64_Phdr) -> Option<&[u8]> {
        let length = segment.p_memsz.checked_sub(address.checked_sub(segment.p_vaddr)?)?;
        let start = (self.base() + address as usize) as *const u8;
        // SAFETY: the segment is mapped. Only the loader's tables in it are read, and those no longer change.
        (length > 0).then(|| unsafe { slice::from_raw_parts(start, length as usize) })
    }

    fn dynamic_section(&self) -> Option<DynamicTable<'_, NativeEndian>> {
        let dynamic = self.segments(PT_DYNAMIC).next()?;
        Some(DynamicTable::new(NativeEndian, ELF64, self.bytes_from(dynamic.p_vaddr, dynamic)?))
    }

    /// Whether it is linked with a library whose name starts so.
    pub fn needs(&self, start: &str) -> bool {
        let (Some(entries), Some(names)) = (self.dynamic_section(), self.table(DT_STRTAB)) else {
            return false;
        };
        let mut needed = entries.iter().filter(|entry| entry.d_tag == DT_NEEDED);
        needed.any(|entry| {
            names
                .get(entry.d_val() as usize..)
                .is_some_and(|name| name.starts_with(start.as_bytes()))
        })
    }

    pub fn is_agent(&self) -> bool {
        let own = (Self::is_agent as *const () as usize).wrapping_sub(self.base()) as u64;
        self.segments(PT_LOAD).any(|segment| own.wrapping_sub(segment.p_vaddr) < segment.p_memsz)
    }

    /// A table of the dynamic section. Not all of them state a size, so each runs to the end of its segment.
    fn table(&self, tag: i64) -> Option<&[u8]> {
        let pointer = self.dynamic_section()?.iter().find(|entry| entry.d_tag == tag)?.d_ptr();
        // The loader has added the base if the dynamic section is writable.
        let address = pointer.checked_sub(self.0.dlpi_addr).unwrap_or(pointer);
        self.segments(PT_LOAD).find_map(|segment| self.bytes_from(address, segment))
    }

    /// A symbol that this library itself defines.
    pub fn symbol(&self, name: &CStr) -> Option<NonNull<c_void>> {
        let names = StringTable::new(self.table(DT_STRTAB)?);
        let symbols = SymbolTable::new(NativeEndian, ELF64, self.table(DT_SYMTAB)?);
        let hashes = GnuHashTable::new(NativeEndian, ELF64, self.table(DT_GNU_HASH)?).ok()?;
        let (_, symbol) = hashes.find(name.to_bytes(), &symbols, &names).ok()??;
        if symbol.is_undefined() {
            return None;
        }
        NonNull::new((self.base() + symbol.st_value as usize) as *mut c_void)
    }

    /// # Safety
    /// `F` must be the type of a pointer to that function, and the library must stay loaded while it is used.
    pub unsafe fn function<F>(&self, name: &CStr) -> Option<F> {
        // SAFETY: the caller's promise.
        self.symbol(name).map(|address| unsafe { std::mem::transmute_copy(&address) })
    }

    /// Whether any of its variables holds this address.
    pub fn holds(&self, address: usize) -> bool {
        self.segments(PT_LOAD).filter(|segment| segment.p_flags & PF_W != 0).any(|segment| {
            let start = ((self.base() + segment.p_vaddr as usize) & !7) as *const AtomicUsize;
            // SAFETY: the segment is mapped, and so is the rest of its first page.
            let words = unsafe { slice::from_raw_parts(start, segment.p_memsz as usize / 8) };
            words.iter().any(|word| word.load(Relaxed) == address)
        })
    }
}
