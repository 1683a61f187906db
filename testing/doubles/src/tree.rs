//! Puts the parts of ROCm into a folder, under the names that each kind of package gives them.

use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::{env, fs};

use gfxprof_stub_rocm::Release::{self, *};

const SDK: &str = "librocprofiler-sdk.so";
const REGISTER: &str = "librocprofiler-register.so.0";

pub struct Tree(pub PathBuf);

fn built(name: &str) -> PathBuf {
    Path::new(env!("OUT_DIR")).join(name)
}

impl Tree {
    fn place(&self, name: &str) -> PathBuf {
        let file = self.0.join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        file
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::write(self.place(name), text).unwrap();
    }

    pub fn script(&self, name: &str, text: &str) {
        self.write(name, &format!("#!/bin/sh\n{text}\n"));
        fs::set_permissions(self.0.join(name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// A hard link, unlike a symbolic one, keeps its name and folder when the path is resolved.
    pub fn program(&self, name: &str) {
        let source = if name == "rocprofv3" { env::current_exe().unwrap() } else { built(name) };
        fs::hard_link(source, self.place(&format!("bin/{name}"))).unwrap();
    }

    /// Libraries are copied, since the loader takes two links to one file for one library.
    fn library(&self, source: &str, name: &str, links: &[&str]) {
        fs::copy(built(source), self.place(&format!("lib/{name}"))).unwrap();
        links.iter().for_each(|link| symlink(name, self.place(&format!("lib/{link}"))).unwrap());
    }

    /// HIP and the register that it is linked with.
    pub fn runtime(&self, name: &str, links: &[&str]) {
        self.library("libamdhip64.so", name, links);
        self.library(REGISTER, REGISTER, &[]);
    }

    /// `ending` is what follows `.so` in its name.
    pub fn sdk(&self, release: Release, ending: &str, has_link: bool) {
        let source = format!("sdk-{}", release.name().replace('.', "_"));
        self.library(&source, &format!("{SDK}{ending}"), if has_link { &[SDK] } else { &[] });
    }

    pub fn sdk_files(&self) -> Vec<PathBuf> {
        let files = self.0.join("lib").read_dir().into_iter().flatten().flatten();
        files
            .filter(|file| file.file_name().to_string_lossy().starts_with(SDK))
            .map(|file| file.path())
            .collect()
    }

    /// A synthetic table with one counter. Real ones lack many too, so whoever counts must bring definitions.
    pub fn definitions(&self, release: Release, arch: &str) {
        let write = |name, text: &str| self.write(&format!("share/rocprofiler-sdk/{name}"), text);
        let event = "      block: SQ\n      event: 4\n";
        match release {
            V6_2 => {
                write(
                    "basic_counters.xml",
                    &format!(
                        "<{arch}>\n<metric name=\"SQ_WAVES\" block=SQ event=4></metric>\n</{arch}>\n"
                    ),
                );
                write("derived_counters.xml", "");
            }
            V6_3 | V6_4 => write(
                "counter_defs.yaml",
                &format!("SQ_WAVES:\n  architectures:\n    {arch}:\n{event}"),
            ),
            V7_0 => {
                let head = "rocprofiler-sdk:\n  counters:\n  - name: SQ_WAVES\n    description: Synthetic\n    definitions:";
                write(
                    "counter_defs.yaml",
                    &format!("{head}\n    - architectures:\n      - {arch}\n{event}"),
                );
            }
        }
    }
}
