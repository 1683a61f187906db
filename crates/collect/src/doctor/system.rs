//! What several checks look at.

use std::path::PathBuf;

use crate::probe::{Gpu, Rocm, Topology, Visibility};
use crate::sysfs;

pub struct System {
    pub rocm: Option<Rocm>,
    pub sysfs: PathBuf,
    pub devices: PathBuf,
    pub topology: Topology,
    pub visibility: Visibility,
    pub visible: Vec<Gpu>,
}

impl System {
    pub fn read() -> Self {
        let (sysfs, devices) = (sysfs::root(), sysfs::devices());
        let (topology, visibility) = (Topology::read(&sysfs), Visibility::from_env());
        let visible = visibility.apply(topology.gpus.clone(), &devices);
        Self { rocm: Rocm::find(), sysfs, devices, topology, visibility, visible }
    }
}
