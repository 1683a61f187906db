//! What several checks look at.

use std::path::PathBuf;

use super::routes::Routes;
use crate::probe::{Gpu, Program, Source, Stack, Topology, Visibility};
use crate::sysfs;

pub struct System {
    pub stack: Stack,
    pub source: Source,
    pub routes: Routes,
    pub sysfs: PathBuf,
    pub devices: PathBuf,
    pub topology: Topology,
    pub visibility: Visibility,
    pub visible: Vec<Gpu>,
}

impl System {
    pub fn read(program: Option<&Program>) -> Self {
        let (sysfs, devices) = (sysfs::root(), sysfs::devices());
        let (topology, visibility) = (Topology::read(&sysfs), Visibility::from_env());
        let visible = visibility.apply(topology.gpus.clone(), &devices);
        let stack = Stack::of(program);
        let source = stack.source(false);
        Self {
            routes: Routes::of(&stack, &source),
            stack,
            source,
            sysfs,
            devices,
            topology,
            visibility,
            visible,
        }
    }
}
