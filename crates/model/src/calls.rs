//! What the name of a runtime's call says that it does.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CallKind {
    /// Launches one kernel.
    Launch,
    GraphLaunch,
    /// Copies or fills memory.
    Copy,
    /// Until its end, launches are stored in a graph and do not run.
    BeginCapture,
    EndCapture,
    /// Stops the recorder.
    Pause,
    Resume,
    /// Waits for all work on the thread's GPU.
    DeviceSynchronize,
    /// Puts an error into words, which programs do after a call has failed.
    DescribeError,
    Other,
}

impl CallKind {
    pub fn of(name: &str) -> Self {
        let Some(call) = name.strip_prefix("hip").or_else(|| name.strip_prefix("cuda")) else {
            return match name {
                "roctxProfilerPause" => Self::Pause,
                "roctxProfilerResume" => Self::Resume,
                _ => Self::Other,
            };
        };
        // `_spt` and `_v2` mark variants of one call.
        match call.split_once('_').map_or(call, |(plain, _)| plain) {
            "LaunchKernel"
            | "LaunchKernelExC"
            | "LaunchByPtr"
            | "LaunchCooperativeKernel"
            | "ExtLaunchKernel"
            | "DrvLaunchKernelEx"
            | "ModuleLaunchKernel"
            | "ModuleLaunchCooperativeKernel"
            | "ExtModuleLaunchKernel"
            | "HccModuleLaunchKernel" => Self::Launch,
            "GraphLaunch" => Self::GraphLaunch,
            "StreamBeginCapture" | "StreamBeginCaptureToGraph" => Self::BeginCapture,
            "StreamEndCapture" => Self::EndCapture,
            "DeviceSynchronize" => Self::DeviceSynchronize,
            "GetErrorString" | "GetErrorName" | "DrvGetErrorString" | "DrvGetErrorName" => {
                Self::DescribeError
            }
            _ if call.starts_with("Memcpy") || call.starts_with("Memset") => Self::Copy,
            _ => Self::Other,
        }
    }

    pub fn is_launch(self) -> bool {
        matches!(self, Self::Launch | Self::GraphLaunch)
    }
}

/// Whether a launch call takes its grid in work-items. The others take it in workgroups.
pub fn counts_work_items(call: &str) -> bool {
    matches!(call, "hipExtModuleLaunchKernel" | "hipHccModuleLaunchKernel")
}
