//! What to record and where. It is read once, as programs may clear their environment.

use std::env;
use std::path::PathBuf;
use std::sync::LazyLock;

use gfxprof_record::{
    CommandDetail, DOMAINS_VARIABLE, FOLDER_VARIABLE, KEEP_COMMAND_VARIABLE, RANK_VARIABLE,
};

#[derive(Clone, Copy, PartialEq)]
pub enum Domain {
    Hip,
    Kernel,
    Copy,
    Marker,
    Ompt,
}

/// By [`Domain`].
const NAMES: [&str; 5] = ["hip", "kernel", "copy", "marker", "ompt"];

pub struct Settings {
    pub folder: PathBuf,
    pub rank: Option<u32>,
    pub command_detail: CommandDetail,
    domains: [bool; NAMES.len()],
}

static SETTINGS: LazyLock<Option<Settings>> = LazyLock::new(|| {
    let folder = env::var_os(FOLDER_VARIABLE).filter(|folder| !folder.is_empty())?;
    let list = env::var(DOMAINS_VARIABLE).unwrap_or_else(|_| NAMES.join(","));
    Some(Settings {
        folder: std::path::absolute(folder).ok()?,
        rank: env::var(RANK_VARIABLE).ok().and_then(|source| rank(&source)),
        command_detail: CommandDetail::new(
            env::var(KEEP_COMMAND_VARIABLE).is_ok_and(|it| it == "1"),
        ),
        domains: NAMES.map(|name| list.split(',').any(|wanted| wanted == name)),
    })
});

/// `source` is a number, or lists the variables that may hold one.
fn rank(source: &str) -> Option<u32> {
    source
        .parse()
        .ok()
        .or_else(|| source.split(',').find_map(|name| env::var(name).ok()?.parse().ok()))
}

#[inline]
pub fn get() -> Option<&'static Settings> {
    SETTINGS.as_ref()
}

#[inline]
pub fn wants(domain: Domain) -> bool {
    get().is_some_and(|settings| settings.domains[domain as usize])
}

#[inline]
pub fn wants_gpu_work() -> bool {
    wants(Domain::Kernel) || wants(Domain::Copy)
}
