//! The few dozen numbers that a diagnosis needs of every kernel. They are summed by kernel in the same read as the report.

use std::sync::Arc;

use gfxprof_metrics::eval::{CompiledMetric, Compiler, Totals};
use gfxprof_metrics::formula::parse;
use gfxprof_metrics::{Catalogue, Cell, Metric, Reason};

macro_rules! measures {
    ($($name:ident = $source:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq)]
        pub(crate) enum Measure { $($name),* }

        const SOURCES: &[&str] = &[$($source),*];
    };
}

// A metric's id, with `%` for its percent of peak; or `=` and a formula for one dispatch.
measures! {
    Valu = "sol.valu_util",
    Mfma = "sol.mfma_util",
    Salu = "sol.salu_util",
    Lds = "lds.util",
    FabricRead = "sol.fabric_read_bw%",
    FabricWrite = "sol.fabric_write_bw%",
    L2 = "sol.l2_bw%",
    L1 = "sol.vl1d_bw%",
    L2HitRate = "sol.l2_hit_rate",
    Conflicts = "sol.lds_conflicts_per_access",
    ActiveThreads = "sol.valu_active_threads",
    Occupancy = "sol.occupancy%",
    Workgroup = "=Workgroup_Size",
    Workgroups = "=Grid_Size / Workgroup_Size",
    Vgprs = "=Arch_VGPR",
    Agprs = "=Accum_VGPR",
    LdsBytes = "=LDS_Per_Workgroup",
    Scratch = "=Scratch_Per_Workitem",
    IdleUnits = "=MAX(1 - Grid_Size / Workgroup_Size / $cu_per_gpu, 0)",
    IdleUnitsByTime = "=$duration * MAX(1 - Grid_Size / Workgroup_Size / $cu_per_gpu, 0) / $duration",
    LookupsPerAccess = "=TCP_TOTAL_CACHE_ACCESSES_sum / TA_TOTAL_WAVEFRONTS_sum",
    F16FmaShare = "=SQ_INSTS_VALU_FMA_F16 / SQ_INSTS_VALU",
    F32FmaShare = "=SQ_INSTS_VALU_FMA_F32 / SQ_INSTS_VALU",
    F64FmaShare = "=SQ_INSTS_VALU_FMA_F64 / SQ_INSTS_VALU",
    ChannelRequests = "=TCC_REQ[*] / $total_l2_chan",
    BusiestChannel = "",
    Duration = "=$duration",
    HbmTraffic = "=$hbm_bytes",
    L2Traffic = "=$l2_bytes",
    L1Traffic = "=$vl1d_bytes",
    LdsTraffic = "=$lds_bytes",
    ValuF16 = "=$valu_flops_f16",
    ValuF32 = "=$valu_flops_f32",
    ValuF64 = "=$valu_flops_f64",
    ValuInt = "=$valu_iops",
    MfmaF6F4 = "=$mfma_ops_f6f4",
    MfmaF8 = "=$mfma_ops_f8",
    MfmaF16 = "=$mfma_ops_f16",
    MfmaBf16 = "=$mfma_ops_bf16",
    MfmaF32 = "=$mfma_ops_f32",
    MfmaF64 = "=$mfma_ops_f64",
    MfmaI8 = "=$mfma_ops_i8",
}

/// One metric for each [`Measure`]; none on an architecture without a built-in catalogue.
pub(crate) fn metrics_for(arch: &str, l2_channels: u32) -> Vec<Arc<Metric>> {
    let Some(catalogue) = Catalogue::builtin(arch) else { return Vec::new() };
    let rows: Vec<_> = catalogue.rows().collect();
    let from_formula = |text: &str| {
        let formula = parse(text).expect("measures parse");
        Arc::new(Metric {
            cells: vec![Cell { column: "Avg".into(), formula: formula.clone() }],
            formula,
            ..Metric::raw_counter("")
        })
    };
    let metric = |source: &&str| match source.strip_prefix('=') {
        Some(formula) => from_formula(formula),
        None if source.is_empty() => {
            from_formula(&busiest(0..l2_channels.clamp(1, u16::MAX.into())))
        }
        None => {
            let metric = &rows
                .iter()
                .find(|row| row.metric.id == source.trim_end_matches('%'))
                .expect("measures name metrics")
                .metric;
            match metric.peak.as_ref().filter(|_| source.ends_with('%')) {
                Some(peak) => from_formula(&format!("100 * ({}) / ({peak})", metric.formula)),
                None => from_formula(&metric.formula.to_string()),
            }
        }
    };
    SOURCES.iter().map(metric).collect()
}

fn busiest(channels: std::ops::Range<u32>) -> String {
    let middle = channels.start.midpoint(channels.end);
    match channels.len() {
        1 => format!("TCC_REQ[{}]", channels.start),
        _ => format!("MAX({}, {})", busiest(channels.start..middle), busiest(middle..channels.end)),
    }
}

/// The measures, compiled.
pub(crate) struct Gauges(Vec<CompiledMetric>);

impl Gauges {
    /// Call this before adding anything else to the compiler.
    pub fn compile(compiler: &mut Compiler, metrics: &[Arc<Metric>]) -> Self {
        let gauges = Self(metrics.iter().map(|metric| compiler.add(metric, None)).collect());
        compiler.group_so_far();
        gauges
    }

    pub fn read(&self, totals: &Totals) -> Measures {
        Measures(self.0.iter().map(|gauge| gauge.cells[0].value(totals)).collect())
    }
}

/// One kernel's measures.
pub(crate) struct Measures(Vec<Result<f64, Reason>>);

impl Measures {
    /// Of a measure given twice, the last counts.
    #[cfg(test)]
    pub fn given(values: impl Iterator<Item = (Measure, f64)>) -> Self {
        let mut all = vec![Err(Reason::NotCollected(Default::default())); SOURCES.len()];
        values.for_each(|(measure, value)| all[measure as usize] = Ok(value));
        Self(all)
    }

    pub fn of(&self, measure: Measure) -> Result<f64, Reason> {
        self.0.get(measure as usize).cloned().unwrap_or(Err(Reason::NotMeasurable))
    }

    pub fn get(&self, measure: Measure) -> Option<f64> {
        self.0.get(measure as usize)?.as_ref().ok().copied()
    }
}
