//! Gives the kernels of a run their full and short names.

use super::aliases::Aliases;
use super::name::{KernelName, demangle, symbol_stem};
use super::shorten::{nickname_all, shorten_all};

impl KernelName {
    /// Names distinct kernels, in the order given. What a short name keeps depends on the others.
    pub fn for_all(recorded: Vec<String>) -> Vec<KernelName> {
        let full: Vec<String> = recorded
            .iter()
            .map(|name| demangle(symbol_stem(name)).unwrap_or_else(|| name.clone()))
            .collect();
        let short = shorten_all(&full.iter().map(|name| symbol_stem(name)).collect::<Vec<_>>());
        let names = recorded.into_iter().zip(full).zip(short);
        let mut names: Vec<_> =
            names.map(|((recorded, full), short)| KernelName { recorded, full, short }).collect();
        if let Some(aliases) = Aliases::in_use() {
            let stems: Vec<_> = names.iter().map(|name| symbol_stem(&name.full)).collect();
            let short = nickname_all(&stems, &aliases.nicknames(&names));
            names.iter_mut().zip(short).for_each(|(name, short)| name.short = short);
        }
        names
    }
}

#[test]
fn only_mangled_names_are_demangled() {
    let names = KernelName::for_all(["_Z7vecCopyPdS_i.kd", "f", "_Z"].map(String::from).into());
    let spellings: Vec<_> = names.iter().map(|name| (&*name.full, &*name.short)).collect();
    assert_eq!(
        spellings,
        [("vecCopy(double*, double*, int)", "vecCopy"), ("f", "f"), ("_Z", "_Z")]
    );
}
