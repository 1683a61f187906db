//! What the stand-in SDK, runtime and program share with one another and with the tests.

pub mod functions;
pub mod hooks;
pub mod log;
pub mod machine;
pub mod rows;
pub mod system;
pub mod variable;

/// The ROCm release to behave as.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Release {
    V6_2,
    V6_3,
    V6_4,
    V7_0,
}

impl Release {
    pub const ALL: [Self; 4] = [Self::V6_2, Self::V6_3, Self::V6_4, Self::V7_0];

    pub fn name(self) -> &'static str {
        ["6.2", "6.3", "6.4", "7.0"][self as usize]
    }

    pub fn sdk_version(self) -> &'static str {
        ["0.4.0", "0.5.0", "0.6.0", "1.0.0"][self as usize]
    }
}
