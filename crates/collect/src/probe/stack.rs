//! The ROCm that a command would run on, as far as its files tell. The agent decides for itself, by what is really loaded.

use std::env;
use std::path::{Path, PathBuf};

use gfxprof_record::sdk::{self, Generation};
use gfxprof_record::{hip_is_known, hip_version};

use super::library::{AQLPROFILE, HIP_RUNTIME, find_library};
use super::program::Program;
use super::python;
use super::rocm::{Rocm, find_program};
use super::sdk::Sdk;
use super::version::Version;

pub struct Stack {
    pub rocm: Option<Rocm>,
    pub hip: Option<PathBuf>,
    /// The command is linked with that HIP, or its Python has it. Otherwise it is only the one that is installed.
    pub is_own: bool,
    /// The one that came with that HIP. No other may be loaded beside it.
    pub own_sdk: Option<Sdk>,
    /// This machine's, for a HIP that came without one.
    pub spare_sdk: Option<PathBuf>,
    /// Whether that HIP is known to hand its calls to no SDK.
    is_closed: bool,
}

/// How the agent would get HIP's calls and the GPU's work.
pub enum Source {
    Sdk(Sdk, Generation),
    Hook,
    /// The agent does not know this SDK.
    UnknownSdk(Sdk),
    /// There is no SDK, and the agent does not know the hook of this HIP.
    UnknownHip(String),
    /// No HIP was found.
    None,
}

fn sdk_beside(library: &Path) -> Option<PathBuf> {
    sdk::in_folder(library.parent()?)
        .or_else(|| sdk::in_folder(library.canonicalize().ok()?.parent()?))
}

fn installed_sdk(rocm: Option<&Rocm>) -> Option<PathBuf> {
    let named = env::var_os(sdk::SPARE_VARIABLE).map(PathBuf::from).filter(|path| path.is_file());
    let of_tool = || Rocm::around(&find_program(&env::var_os("ROCPROF")?)?);
    let in_rocm = |rocm: &Rocm| {
        ["lib", "lib64"].into_iter().find_map(|lib| sdk::in_folder(&rocm.path.join(lib)))
    };
    named
        .or_else(|| in_rocm(&of_tool()?))
        .or_else(|| in_rocm(rocm?))
        .or_else(|| find_library(sdk::LIBRARY, None))
}

impl Stack {
    /// Without a program, that of one which uses the active Python environment, or else the installed ROCm.
    pub fn of(program: Option<&Program>) -> Self {
        let linked = |name| program?.linked(name);
        let installed = Rocm::installed();
        let spare_sdk = installed_sdk(installed.as_ref());
        if let Some(hip) = linked(HIP_RUNTIME) {
            let own_sdk = linked(sdk::LIBRARY)
                .map(Path::to_owned)
                .or_else(|| sdk_beside(linked(sdk::REGISTER)?));
            let (rocm, is_closed) = (Rocm::around(hip), linked(sdk::REGISTER).is_none());
            return Self {
                rocm,
                hip: Some(hip.into()),
                is_own: true,
                own_sdk: own_sdk.as_deref().map(Sdk::at),
                spare_sdk,
                is_closed,
            };
        }
        let package = python::rocm_package(program.and_then(|program| program.python.as_deref()));
        let (is_own, rocm) =
            (package.is_some(), package.and_then(|package| Rocm::at(&package)).or(installed));
        let root = rocm.as_ref().map(|rocm| rocm.path.canonicalize().unwrap_or(rocm.path.clone()));
        // A distribution's old HIP may lie on the loader's path beside the ROCm in use.
        let is_in_use = |hip: &PathBuf| match &rocm {
            Some(Rocm { version: Some(_), path }) => {
                root.iter().any(|root| hip.starts_with(root))
                    || path.join("lib").join(HIP_RUNTIME).exists()
            }
            _ => true,
        };
        let hip = find_library(HIP_RUNTIME, root.as_deref()).filter(is_in_use);
        let own_sdk = root
            .as_ref()
            .and_then(|root| sdk::in_folder(&root.join("lib")))
            .or_else(|| sdk_beside(hip.as_ref()?));
        Self {
            rocm,
            hip,
            is_own,
            own_sdk: own_sdk.as_deref().map(Sdk::at),
            spare_sdk,
            is_closed: false,
        }
    }

    /// The third number is HIP's build or ROCm's patch level.
    pub fn hip_version(&self) -> Option<Version> {
        match &self.hip {
            Some(hip) => {
                hip_version(hip).map(|[major, minor, build]| Version::new(major, minor, build))
            }
            None => self.rocm.as_ref()?.version,
        }
    }

    /// The SDK that the agent would load.
    pub fn sdk(&self) -> Option<Sdk> {
        let spare = || self.spare_sdk.as_deref().filter(|_| !self.is_closed).map(Sdk::at);
        self.own_sdk.clone().or_else(spare)
    }

    /// The SDK's library for counting, if HSA would not find it. HSA asks for its plain name, and aborts the program without it.
    pub fn hidden_aqlprofile(&self) -> Option<PathBuf> {
        let is_plain = |file: &PathBuf| file.with_file_name(AQLPROFILE).exists();
        if self.hip.iter().chain(&find_library(AQLPROFILE, None)).any(is_plain) {
            return None;
        }
        let sdk = self.own_sdk.as_ref().map(|sdk| &sdk.path).or(self.spare_sdk.as_ref())?;
        find_library(AQLPROFILE, sdk.parent()?.parent())
    }

    /// The version of HIP, if the agent would trace it through its hook.
    pub fn hooked_hip(&self) -> Option<Version> {
        self.own_sdk
            .is_none()
            .then(|| self.hip_version())?
            .filter(|it| hip_is_known([it.major, it.minor, it.patch]))
    }

    /// `trusts` takes a later minor version of the SDK for the last one that is known.
    pub fn source(&self, trusts: bool) -> Source {
        if let Some(sdk) = self.sdk() {
            return match sdk.generation(trusts) {
                Some(generation) => Source::Sdk(sdk, generation),
                None => Source::UnknownSdk(sdk),
            };
        }
        if self.hooked_hip().is_some() {
            return Source::Hook;
        }
        match (self.hip_version(), &self.hip) {
            (Some(it), _) => Source::UnknownHip(format!("HIP {}.{}", it.major, it.minor)),
            (None, Some(hip)) => Source::UnknownHip(hip.display().to_string()),
            (None, None) => Source::None,
        }
    }
}
