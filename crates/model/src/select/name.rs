//! The three spellings of a kernel's name.

use std::fmt;

use cpp_demangle::{DemangleOptions, ParseOptions, Symbol};

/// Substitutions let a short symbol expand exponentially; past this size it stays mangled.
const LONGEST_DEMANGLED: usize = 256 * 1024;
/// Composable Kernel's templates nest deeper than the demangler's default allows.
const DEEPEST_NESTING: u32 = 200;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelName {
    pub recorded: String,
    /// Demangled, otherwise as recorded.
    pub full: String,
    /// For tables. No two kernels of one [`KernelName::for_all`] call share it.
    pub short: String,
}

impl KernelName {
    /// What tells it from other kernels, in every file and every command.
    pub fn identity(&self) -> &str {
        symbol_stem(&self.recorded)
    }

    /// Each name that users may know it by, once and without the descriptor's suffix.
    pub(super) fn spellings(&self) -> impl Iterator<Item = &str> {
        let (full, recorded) = (symbol_stem(&self.full), self.identity());
        [&self.short, full].into_iter().chain((recorded != full).then_some(recorded))
    }
}

/// The name without the kernel descriptor's suffix, which each ROCm version spells its own way.
pub fn symbol_stem(name: &str) -> &str {
    ["[clone .kd]", "(.kd)", ".kd"]
        .iter()
        .find_map(|suffix| name.strip_suffix(suffix))
        .map_or(name, str::trim_end)
}

struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > LONGEST_DEMANGLED { Err(fmt::Error) } else { Ok(()) }
    }
}

/// `None` if the name is not a mangled C++ name.
pub fn demangle(name: &str) -> Option<String> {
    // Without this test a kernel named `f` would be read as the type `float`.
    if !name.starts_with("_Z") {
        return None;
    }
    let symbol =
        Symbol::new_with_options(name, &ParseOptions::default().recursion_limit(DEEPEST_NESTING))
            .ok()?;
    let mut text = Bounded(String::new());
    symbol
        .structured_demangle(
            &mut text,
            &DemangleOptions::new().recursion_limit(2 * DEEPEST_NESTING),
        )
        .ok()?;
    Some(text.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_descriptor_suffix_is_stripped() {
        for name in ["copy(int) [clone .kd]", "copy(int) (.kd)", "copy(int).kd", "copy(int)"] {
            assert_eq!(symbol_stem(name), "copy(int)");
        }
    }
}
