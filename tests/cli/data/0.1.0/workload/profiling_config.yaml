filter_blocks: ["sol.salu_util","sol.valu_util","sol.mfma_util","sol.vmem_util","sol.valu_active_threads","sol.occupancy","sol.cu_util","sol.active_cus","sol.lds_bw","sol.lds_conflicts_per_access","sol.vl1d_hit_rate","sol.vl1d_bw","sol.l2_hit_rate","sol.l2_bw","sol.fabric_read_bw","sol.fabric_write_bw","lds.util","lds.bank_conflict_cycles","vl1d.coalescing","ta.busy","ta.instructions","ta.buffer","l2.util","mix.valu","mix.mfma","mix.f16_fma","mix.f32_fma","mix.f64_fma","wavefront.cycles","wavefront.dependency_wait","wavefront.kernel_time","wavefront.grid_size","wavefront.workgroup_size","wavefront.vgprs","wavefront.agprs","wavefront.sgprs","wavefront.lds_allocation","wavefront.scratch_allocation","channel.requests"]
format_rocprof_output: "rocpd"
iteration_multiplexing: null
kernel: null
kernel_iteration_range: null
mode: "profile"
name: null
remaining: "true"
