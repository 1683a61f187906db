//! What to record and where. It is read once, as programs may clear their environment.

use std::env;
use std::path::PathBuf;
use std::sync::LazyLock;

pub use gfxprof_record::Domain;
use gfxprof_record::sdk::{SPARE_VARIABLE, TRUST_VARIABLE};
use gfxprof_record::{
    CommandDetail, DOMAINS_VARIABLE, ENDED_FILE, FOLDER_VARIABLE, KEEP_COMMAND_VARIABLE,
    RANK_VARIABLE,
};

const DEFAULT_DOMAINS: &str = "hip,kernel,copy,marker,ompt";

pub struct Settings {
    pub folder: PathBuf,
    pub rank: Option<u32>,
    pub command_detail: CommandDetail,
    pub spare_sdk: Option<PathBuf>,
    pub trusts_sdk: bool,
    domains: [bool; Domain::ALL.len()],
}

impl Settings {
    /// A process may outlive gfxprof, and start others.
    pub fn has_ended(&self) -> bool {
        self.folder.join(ENDED_FILE).exists()
    }
}

static SETTINGS: LazyLock<Option<Settings>> = LazyLock::new(|| {
    let folder = env::var_os(FOLDER_VARIABLE).filter(|folder| !folder.is_empty())?;
    let list = env::var(DOMAINS_VARIABLE).unwrap_or_else(|_| DEFAULT_DOMAINS.into());
    let is_set = |name| env::var(name).is_ok_and(|value| value == "1");
    let settings = Settings {
        folder: std::path::absolute(folder).ok()?,
        rank: env::var(RANK_VARIABLE).ok().and_then(|source| rank(&source)),
        command_detail: CommandDetail::new(is_set(KEEP_COMMAND_VARIABLE)),
        spare_sdk: env::var_os(SPARE_VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from),
        trusts_sdk: is_set(TRUST_VARIABLE),
        domains: Domain::ALL.map(|(_, word)| list.split(',').any(|wanted| wanted == word)),
    };
    Some(settings).filter(|settings| !settings.has_ended())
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
