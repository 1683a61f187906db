//! The physical model: from what a kernel does to the hardware events of one launch.

use std::collections::HashMap;

use super::gpu::Chip;
use super::kernel::{Kernel, WAVES_PER_WORKGROUP};

/// Latencies in cycles.
const L1_LATENCY: f64 = 120.0;
const L2_LATENCY: f64 = 220.0;
const HBM_LATENCY: f64 = 600.0;
const LDS_LATENCY: f64 = 64.0;
const MFMA_OPERATIONS: f64 = 2.0 * 32.0 * 32.0 * 8.0;

/// Parts of the names of events that no modelled kernel causes.
const UNUSED: &str = "ATOMIC BUFFER _F64 _BF16 _F8 _I8 _INT64 _CVT _TRANS_ _MUL_ ADD_F16 FMA_F16 \
    MFMA_F32 MOPS_F32 _GDS _VSKIPPED _SAVED _RESTORED _LDS_ONLY _NC_ _UC_ _CC_ _32B _PROBE _TC_OP_ \
    _STREAMING _IO_CREDIT _GMI_CREDIT _PERMISSION _INVALIDATES _VIOLATIONS _UNALIGNED _ADDR_CONFLICT \
    _TMP_STALL _SGPR_SIMD _BAR_CU _TGLIM _WVLIM _DATA_WRITE _REQ_READ_1 _REQ_READ_8";

#[derive(Clone, Copy)]
pub struct Event {
    pub total: f64,
    /// Counts cycles, so it follows the launch's duration.
    pub timed: bool,
}

pub struct Model {
    pub nanoseconds: f64,
    events: HashMap<&'static str, Event>,
}

/// The totals of one launch, from which the events of every block follow.
struct Work<'a> {
    kernel: &'a Kernel,
    chip: &'a Chip,
    waves: f64,
    cus: f64,
    l1_reads: f64,
    l2_reads: f64,
    l2_writes: f64,
    hbm_reads: f64,
    valu: f64,
    mfma_cycles: f64,
    /// Without conflicts.
    lds_cycles: f64,
}

impl<'a> Work<'a> {
    fn new(kernel: &'a Kernel, chip: &'a Chip) -> Self {
        let waves = kernel.workgroups * WAVES_PER_WORKGROUP;
        let lines =
            if kernel.scattered { 64.0 } else { 64.0 * kernel.lane_bytes / chip.line_bytes };
        let l1_reads = waves * kernel.loads * lines;
        let l2_reads = l1_reads * (1.0 - kernel.l1_hit);
        Self {
            kernel,
            chip,
            waves,
            cus: chip.cus.min(kernel.workgroups),
            l1_reads,
            l2_reads,
            l2_writes: waves * kernel.stores * kernel.lane_bytes,
            hbm_reads: l2_reads * (1.0 - kernel.l2_hit),
            valu: waves * (kernel.fma_f32 + kernel.add_f32 + kernel.int32 + kernel.mfma),
            mfma_cycles: waves * kernel.mfma * MFMA_OPERATIONS / (chip.mfma_rate / 4.0),
            lds_cycles: waves * kernel.lds_accesses * kernel.lane_bytes.max(4.0) / 2.0,
        }
    }

    fn cycles(&self) -> f64 {
        let hbm_bytes = self.chip.line_bytes * self.hbm_reads + 64.0 * self.l2_writes;
        let busy = [
            hbm_bytes / self.chip.hbm_bandwidth() * self.chip.ghz,
            (self.l2_reads + self.l2_writes) / self.chip.l2_channels as f64,
            (self.l1_reads + self.l2_writes) / self.cus,
            self.lds_cycles * (1.0 + self.kernel.lds_conflicts) / self.cus,
            self.mfma_cycles / 4.0 / self.cus,
            self.valu / self.cus,
        ];
        busy.into_iter().fold(0.0, f64::max) / self.kernel.efficiency
    }

    fn l2_latency(&self) -> f64 {
        L2_LATENCY + (1.0 - self.kernel.l2_hit) * HBM_LATENCY
    }

    fn load_latency(&self) -> f64 {
        let replays = if self.kernel.scattered { 4.0 } else { 1.0 };
        replays * (L1_LATENCY + (1.0 - self.kernel.l1_hit) * self.l2_latency())
    }
}

impl Model {
    pub fn new(kernel: &Kernel, chip: &Chip) -> Self {
        let work = Work::new(kernel, chip);
        let cycles = work.cycles();
        let mut model = Self { nanoseconds: cycles / chip.ghz, events: HashMap::new() };
        model.dispatch(&work, cycles);
        model.shaders(&work, cycles);
        model.scalar_caches(&work, cycles);
        model.vector_cache(&work, cycles);
        model.l2(&work, cycles);
        model
    }

    /// `None` when the model does not know the event.
    pub fn event(&self, name: &str) -> Option<Event> {
        let unused = || UNUSED.split(' ').any(|part| name.contains(part));
        self.events
            .get(name)
            .copied()
            .or_else(|| unused().then_some(Event { total: 0.0, timed: false }))
    }

    /// `names` are separated by spaces.
    fn count(&mut self, names: &'static str, total: f64) {
        self.events.extend(names.split(' ').map(|name| (name, Event { total, timed: false })));
    }

    fn time(&mut self, names: &'static str, total: f64) {
        self.events.extend(names.split(' ').map(|name| (name, Event { total, timed: true })));
    }

    fn dispatch(&mut self, work: &Work, cycles: f64) {
        let Work { kernel, chip, waves, .. } = *work;
        let all_dies = cycles * chip.dies;
        self.time("GRBM_COUNT", 1.01 * all_dies);
        self.time("GRBM_GUI_ACTIVE", all_dies);
        self.time("GRBM_SPI_BUSY CPC_CPC_STAT_BUSY CPF_CPF_STAT_BUSY", 0.96 * all_dies);
        self.time("CPC_CPC_STAT_IDLE CPF_CPF_STAT_IDLE", 0.04 * all_dies);
        self.time("CPC_CPC_TCIU_BUSY CPF_CPF_TCIU_BUSY CPC_CPC_UTCL2IU_BUSY", 0.02 * all_dies);
        self.time("CPC_CPC_TCIU_IDLE CPF_CPF_TCIU_IDLE CPC_CPC_UTCL2IU_IDLE", 0.98 * all_dies);
        self.time("CPC_CPC_STAT_STALL CPF_CPF_STAT_STALL", 0.01 * all_dies);
        self.time("CPC_ME1_BUSY_FOR_PACKET_DECODE", 0.05 * all_dies);
        self.time("CPC_UTCL1_STALL_ON_TRANSLATION", 0.004 * all_dies);
        self.time("CPF_CMP_UTCL1_STALL_ON_TRANSLATION CPF_CPF_TCIU_STALL", 0.001 * all_dies);
        self.count("SPI_CSN_NUM_THREADGROUPS", kernel.workgroups);
        self.count("SPI_CSN_WAVE SPI_VWC_CSC_WR SQ_WAVES SQ_INSTS_SENDMSG", waves);
        self.count("SPI_SWC_CSC_WR", 2.0 * waves);
        let engine_cycles = cycles * chip.engines.min(kernel.workgroups);
        self.time("SPI_CSN_BUSY SQ_BUSY_CYCLES", 0.95 * engine_cycles);

        // Workgroups that do not fit at once queue for the scarcest resource.
        let limits = kernel.wave_limits();
        let limit = limits.into_iter().fold(f64::MAX, f64::min);
        let resident = waves.min(limit * work.cus);
        let queued = 1.0 - resident / waves;
        self.time("SQ_LEVEL_WAVES_ACCUM", 0.9 * resident * cycles);
        self.time("CPC_ME1_DC0_SPI_BUSY", (0.01 + 0.85 * queued) * all_dies);
        self.time("SPI_RA_REQ_NO_ALLOC SPI_RA_REQ_NO_ALLOC_CSN", 0.2 * queued * engine_cycles);
        self.time("SPI_RA_RES_STALL_CSN", 0.15 * queued * engine_cycles);
        let full = |resource: usize| {
            if limits[resource] == limit { 0.4 * queued * cycles * work.cus } else { 0.0 }
        };
        self.time("SPI_RA_WAVE_SIMD_FULL_CSN", full(0));
        self.time("SPI_RA_VGPR_SIMD_FULL_CSN", full(1));
        self.time("SPI_RA_LDS_CU_FULL_CSN", full(2) / 4.0);
    }

    /// The sequencer counts most cycles in fours.
    fn shaders(&mut self, work: &Work, cycles: f64) {
        let Work { kernel, waves, valu, .. } = *work;
        let vmem = waves * (kernel.loads + kernel.stores);
        let (salu, smem, lds) = (waves * kernel.salu, waves * 3.0, waves * kernel.lds_accesses);
        let branches = waves * (kernel.salu / 6.0).ceil();
        let instructions = valu + vmem + salu + smem + lds + branches + waves;
        self.count("SQ_INSTS SQ_ACTIVE_INST_ANY", instructions);
        self.count("SQ_INSTS_VALU SQ_ACTIVE_INST_VALU", valu);
        self.count("SQ_THREAD_CYCLES_VALU", 64.0 * valu);
        self.count("SQ_INSTS_VALU_FMA_F32", waves * kernel.fma_f32);
        self.count("SQ_INSTS_VALU_ADD_F32", waves * kernel.add_f32);
        self.count("SQ_INSTS_VALU_INT32", waves * kernel.int32);
        self.count("SQ_INSTS_MFMA SQ_INSTS_VALU_MFMA_F16", waves * kernel.mfma);
        self.count("SQ_INSTS_VALU_MFMA_MOPS_F16", waves * kernel.mfma * MFMA_OPERATIONS / 512.0);
        self.count("SQ_VALU_MFMA_BUSY_CYCLES", work.mfma_cycles);
        self.count("SQ_INSTS_VMEM SQ_ACTIVE_INST_FLAT", vmem);
        self.count("SQ_ACTIVE_INST_VMEM", 0.0);
        self.count("SQ_INSTS_SALU", salu);
        self.count("SQ_INSTS_SMEM SQC_DCACHE_REQ", smem);
        self.count("SQ_ACTIVE_INST_SCA", salu + smem);
        self.count("SQ_INSTS_BRANCH SQ_ACTIVE_INST_MISC", branches);
        self.count("SQ_INSTS_LDS SQ_ACTIVE_INST_LDS", lds);
        self.count("SQ_LDS_BANK_CONFLICT", work.lds_cycles * kernel.lds_conflicts);
        self.count("SQ_LDS_IDX_ACTIVE", work.lds_cycles * (1.0 + kernel.lds_conflicts));
        self.time("SQ_INST_LEVEL_LDS_ACCUM", lds * LDS_LATENCY * (1.0 + kernel.lds_conflicts));
        self.time("SQ_INST_LEVEL_VMEM_ACCUM", vmem * work.load_latency());
        self.time("SQ_BUSY_CU_CYCLES", 0.95 * cycles * work.cus);

        let wave_cycles = self.events["SQ_LEVEL_WAVES_ACCUM"].total / 4.0;
        let waiting = wave_cycles - instructions;
        // A wave waits to issue while the matrix cores are taken, and otherwise for its data.
        let to_issue = 0.05 + work.mfma_cycles / (4.0 * cycles * work.cus);
        self.time("SQ_WAVE_CYCLES", wave_cycles);
        self.time("SQ_WAIT_INST_ANY", to_issue * waiting);
        self.time("SQ_WAIT_ANY", (1.0 - to_issue) * waiting);
    }

    /// Each pair of CUs misses once on the code and on the arguments.
    fn scalar_caches(&mut self, work: &Work, cycles: f64) {
        let fetches = self.events["SQ_INSTS"].total / 8.0;
        let reads = self.events["SQ_INSTS_SMEM"].total;
        let caches = work.cus / 2.0;
        self.count("SQ_IFETCH SQC_ICACHE_REQ", fetches);
        self.count("SQC_ICACHE_HITS", fetches - 24.0 * caches);
        self.count("SQC_ICACHE_MISSES SQC_TC_INST_REQ", 8.0 * caches);
        self.count("SQC_ICACHE_MISSES_DUPLICATE", 16.0 * caches);
        self.time("SQ_IFETCH_LEVEL_ACCUM SQC_ICACHE_INFLIGHT_LEVEL_ACCUM", 22.0 * fetches);
        self.count("SQC_DCACHE_HITS", reads - 6.0 * caches);
        self.count("SQC_DCACHE_MISSES SQC_TC_DATA_READ_REQ", 2.0 * caches);
        self.count("SQC_DCACHE_MISSES_DUPLICATE", 4.0 * caches);
        self.count("SQC_DCACHE_REQ_READ_2", 2.0 * reads / 3.0);
        self.count("SQC_DCACHE_REQ_READ_4", reads / 3.0);
        self.time("SQ_INST_LEVEL_SMEM_ACCUM SQC_DCACHE_INFLIGHT_LEVEL_ACCUM", 48.0 * reads);
        self.time("SQC_TC_STALL", 0.0005 * cycles * caches);
    }

    fn vector_cache(&mut self, work: &Work, cycles: f64) {
        let Work { kernel, waves, l1_reads, l2_reads, l2_writes, .. } = *work;
        let (loads, stores) = (waves * kernel.loads, waves * kernel.stores);
        let requests_per_load = if kernel.scattered { 64.0 } else { 16.0 };
        let lookups = l1_reads + l2_writes;
        self.count("TA_TOTAL_WAVEFRONTS TA_FLAT_WAVEFRONTS", loads + stores);
        self.count("TD_LOAD_WAVEFRONT TCP_TA_TCP_STATE_READ", loads + stores);
        self.count("TA_FLAT_READ_WAVEFRONTS", loads);
        self.count("TA_FLAT_WRITE_WAVEFRONTS TD_STORE_WAVEFRONT", stores);
        self.count("TD_COALESCABLE_WAVEFRONT", if kernel.scattered { 0.0 } else { loads });
        self.count("TCP_TOTAL_READ", requests_per_load * loads);
        self.count("TCP_TOTAL_WRITE", 16.0 * stores);
        self.count("TCP_TOTAL_ACCESSES", requests_per_load * loads + 16.0 * stores);
        self.count("TCP_TOTAL_CACHE_ACCESSES TCP_UTCL1_REQUEST", lookups);
        let untranslated = if kernel.scattered { 0.08 } else { 0.001 };
        self.count("TCP_UTCL1_TRANSLATION_HIT", (1.0 - untranslated) * lookups);
        self.count("TCP_UTCL1_TRANSLATION_MISS", untranslated * lookups);
        self.count("TCP_TCC_READ_REQ TCP_TCC_RW_READ_REQ TCC_READ", l2_reads);
        self.count("TCP_TCC_WRITE_REQ TCP_TCC_RW_WRITE_REQ TCC_WRITE", l2_writes);
        self.time("TCP_TCP_LATENCY", (loads + stores) * work.load_latency());
        self.time("TCP_TCC_READ_REQ_LATENCY", l2_reads * work.l2_latency());
        self.time("TCP_TCC_WRITE_REQ_LATENCY", l2_writes * L2_LATENCY);

        let clocked = cycles * work.cus;
        let working = (lookups / clocked).min(0.9);
        let missing = work.hbm_reads / lookups;
        let stalled = 0.8 * (0.9 - working) * missing * clocked;
        self.time("TCP_GATE_EN1", clocked);
        self.time("TCP_GATE_EN2 TA_TA_BUSY TD_TD_BUSY", working * clocked + stalled);
        self.time("TCP_PENDING_STALL_CYCLES TD_TC_STALL", stalled);
        self.time("TCP_TCR_TCP_STALL_CYCLES TA_ADDR_STALLED_BY_TC_CYCLES", 0.3 * stalled);
        self.time("TA_DATA_STALLED_BY_TC_CYCLES TA_ADDR_STALLED_BY_TD_CYCLES", 0.05 * stalled);
        self.time("TD_SPI_STALL", 0.001 * clocked);
        self.time("SQ_VMEM_TA_ADDR_FIFO_FULL SQ_VMEM_TA_CMD_FIFO_FULL", 0.1 * stalled);
        self.time("SQ_VMEM_WR_TA_DATA_FIFO_FULL", 0.1 * stalled * l2_writes / lookups);
        self.time("TCP_READ_TAGCONFLICT_STALL_CYCLES", untranslated * l1_reads);
        self.time("TCP_WRITE_TAGCONFLICT_STALL_CYCLES", 0.001 * l2_writes);
    }

    /// Every written line goes to memory once, in requests of 64 bytes.
    fn l2(&mut self, work: &Work, cycles: f64) {
        let Work { chip, l2_reads, l2_writes, hbm_reads, .. } = *work;
        let requests = l2_reads + l2_writes;
        // The first half of a line misses, and the second hits.
        let misses = hbm_reads + l2_writes / 2.0;
        self.count("TCC_REQ TCC_RW_REQ", requests);
        self.count("TCC_HIT", requests - misses);
        self.count("TCC_MISS TCC_NORMAL_EVICT", misses);
        self.count("TCC_WRITEBACK TCC_NORMAL_WRITEBACK", l2_writes / 2.0);
        self.count("TCC_EA0_RDREQ TCC_EA0_RDREQ_DRAM", hbm_reads);
        self.count("TCC_BUBBLE", if chip.line_bytes == 128.0 { hbm_reads } else { 0.0 });
        self.count("TCC_EA0_WRREQ TCC_EA0_WRREQ_64B TCC_EA0_WRREQ_DRAM", l2_writes);
        self.time("TCC_EA0_RDREQ_LEVEL", hbm_reads * HBM_LATENCY);
        self.time("TCC_EA0_WRREQ_LEVEL", l2_writes * HBM_LATENCY / 2.0);
        let busy = (4.0 * requests).min(0.93 * cycles * chip.l2_channels as f64);
        self.time("TCC_BUSY", busy);
        self.time("TCC_EA0_RDREQ_DRAM_CREDIT_STALL", 0.1 * busy * hbm_reads / requests);
        let write_stalls = 0.1 * busy * l2_writes / requests;
        self.time("TCC_EA0_WRREQ_STALL TCC_EA0_WRREQ_DRAM_CREDIT_STALL", write_stalls);
        self.time("TCC_TOO_MANY_EA_WRREQS_STALL", 0.1 * write_stalls);
    }
}
