//! The release that this build behaves as.

use gfxprof_stub_rocm::Release;

pub const RELEASE: Release = if cfg!(release = "6.2") {
    Release::V6_2
} else if cfg!(release = "6.3") {
    Release::V6_3
} else if cfg!(release = "6.4") {
    Release::V6_4
} else {
    Release::V7_0
};
