//! rocprofv3's tracing flags.

use std::collections::BTreeMap;

use clap::Args;
use clap::builder::BoolishValueParser;
use gfxprof_collect::trace::{Domain, Priority, domains};

/// Declares flags that take an optional truth value, as rocprofv3's do.
macro_rules! switches {
    ($(#[$outer:meta])* $name:ident { $($(#[$inner:meta])* $field:ident,)* }) => {
        #[derive(Args)]
        $(#[$outer])*
        pub struct $name {$(
            $(#[$inner])*
            #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
            #[arg(value_parser = BoolishValueParser::new(), hide_possible_values = true, overrides_with = stringify!($field))]
            pub $field: Option<bool>,
        )*}
    };
}

switches! {
    #[command(next_help_heading = "Tracing (default: HIP calls, kernels, copies and markers)")]
    DomainFlags {
        /// The default, with OpenMP, allocations, scratch memory, RCCL, rocDecode and rocJPEG
        #[arg(short = 'r')]
        runtime_trace,
        /// All of --runtime-trace, with HSA
        #[arg(short = 's')]
        sys_trace,
        /// HIP calls
        hip_trace,
        /// Kernels, those of graphs included
        kernel_trace,
        /// Copies to, from and between GPUs
        memory_copy_trace,
        /// ROCTX marks and ranges
        marker_trace,
        /// OpenMP regions, target regions included
        ompt_trace,
        /// HSA calls
        hsa_trace,
        /// RCCL calls
        rccl_trace,
        /// rocDecode calls
        rocdecode_trace,
        /// rocJPEG calls
        rocjpeg_trace,
        /// Allocations
        memory_allocation_trace,
        /// Scratch memory
        scratch_memory_trace,
        /// The HIP calls that the program makes
        #[arg(hide_short_help = true)]
        hip_runtime_trace,
        /// The HIP calls that the compiler generates
        #[arg(hide_short_help = true)]
        hip_compiler_trace,
        /// HSA's core calls
        #[arg(hide_short_help = true)]
        hsa_core_trace,
        /// HSA's AMD extension
        #[arg(hide_short_help = true)]
        hsa_amd_trace,
        /// HSA's image extension
        #[arg(hide_short_help = true)]
        hsa_image_trace,
        /// HSA's finalizer extension
        #[arg(hide_short_help = true)]
        hsa_finalizer_trace,
    }
}

switches! {
    #[command(next_help_heading = "Sampling")]
    SamplingFlags {
        /// CPU call stacks
        sample,
        /// The memory and CPU time of each process, and the CPUs' load and clocks
        #[arg(short = 'H')]
        host,
        /// Each GPU's activity, temperature, power, memory and links
        #[arg(short = 'D')]
        device,
    }
}

switches! {
    #[command(next_help_heading = "Output")]
    ReportFlags {
        /// Also write each domain's totals as CSV
        stats,
        /// End with a short summary [default: when no tracing flag is given]
        #[arg(short = 'S')]
        summary,
        /// Name each kernel after the innermost marker around its launch
        kernel_rename,
        /// Give timelines a track for each hardware queue, not for each HIP stream
        group_by_queue,
    }
}

impl DomainFlags {
    /// Each flag and what it stands for. A later one has the last word.
    fn meanings(&self) -> Vec<(Option<bool>, Priority, Vec<Domain>)> {
        use {Domain::*, Priority::*};
        let runtimes = [&domains::DEFAULT[..], &domains::RUNTIMES].concat();
        let system = [&runtimes[..], &domains::HSA, &[HipCompiler]].concat();
        let named = [
            (self.hip_runtime_trace, Hip),
            (self.hip_compiler_trace, HipCompiler),
            (self.kernel_trace, Kernel),
            (self.memory_copy_trace, Copy),
            (self.marker_trace, Marker),
            (self.ompt_trace, Ompt),
            (self.memory_allocation_trace, Allocation),
            (self.scratch_memory_trace, Scratch),
            (self.hsa_core_trace, HsaCore),
            (self.hsa_amd_trace, HsaAmd),
            (self.hsa_image_trace, HsaImage),
            (self.hsa_finalizer_trace, HsaFinalizer),
            (self.rccl_trace, Rccl),
            (self.rocdecode_trace, RocDecode),
            (self.rocjpeg_trace, RocJpeg),
        ];
        let sets = [
            (self.runtime_trace.filter(|&on| on), Implied, runtimes),
            (self.sys_trace.filter(|&on| on), Implied, system),
            (self.hip_trace, Named, vec![Hip]),
            (self.hip_trace, Incidental, vec![HipCompiler]),
            (self.hsa_trace, Named, domains::HSA.into()),
        ];
        sets.into_iter().chain(named.map(|(flag, domain)| (flag, Named, vec![domain]))).collect()
    }

    pub fn is_default(&self) -> bool {
        self.meanings().iter().all(|(flag, ..)| *flag != Some(true))
    }

    pub fn priorities(&self) -> BTreeMap<Domain, Priority> {
        let default =
            (self.is_default().then_some(true), Priority::Implied, domains::DEFAULT.into());
        let mut priorities = BTreeMap::new();
        for (flag, priority, domains) in [default].into_iter().chain(self.meanings()) {
            for domain in domains {
                match flag {
                    Some(true) => {
                        let known = priorities.entry(domain).or_insert(priority);
                        *known = priority.max(*known);
                    }
                    Some(false) => _ = priorities.remove(&domain),
                    None => {}
                }
            }
        }
        priorities
    }
}
