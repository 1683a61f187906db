//! What other tests rely on the stub GPU for.

use crate::commands::succeed;
use crate::support::{HIP_VERSIONS, Runtime};

/// The stub's default kernel and gap.
const DISPATCH_NS: u64 = 5_000;

#[test]
fn device_times_are_exact_on_every_runtime() {
    for version in HIP_VERSIONS {
        let (runtime, folder) = (Runtime::stubbed(version), tempfile::tempdir().unwrap());
        let program = runtime.build("timed", folder.path());
        let times = |arguments: [&str; 3], stall_every: &str| -> Vec<u64> {
            let mut command = runtime.exact_command(&program);
            command.args(arguments).env("STUB_HSA_STALL_EVERY", stall_every);
            succeed(&mut command).lines().map(|line| line.parse().unwrap()).collect()
        };
        assert_eq!(times(["graph", "2000", "200"], "0"), [2000 * DISPATCH_NS; 200], "{version}");
        let stalled = 200 * DISPATCH_NS + 2_000_000;
        assert_eq!(times(["graph", "200", "3"], "100"), [stalled; 3], "{version}");
        assert_eq!(times(["pause", "50", "2"], "0"), [50 * DISPATCH_NS; 2], "{version}");
    }
}
