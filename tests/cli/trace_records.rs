//! What the agent records through the stand-in SDK of each release.

use std::os::unix::process::ExitStatusExt;
use std::process::Command;

use gfxprof_doubles::Release;

use crate::node::Node;

/// The arguments and the result of a function's calls, as `name=value`.
fn values(node: &Node, function: &str) -> String {
    node.ask(&format!(
        "SELECT group_concat(pair, ' ') FROM (SELECT arg.name || '=' || arg.value AS pair FROM regions \
         JOIN rocpd_arg arg USING (event_id) WHERE regions.name = '{function}' ORDER BY start, position)"
    ))
}

#[test]
fn calls_keep_their_arguments_and_results() {
    for release in Release::ALL {
        let node = Node::new(release);
        let script = "hipSetDevice=-3:101 upload=4096 kernel=k sync hsa_signal_load_relaxed=80:-5000000000 \
                      hsa_agent_get_info=16,17,32:4097 ncclAllReduce=1,2,300,7,0,16,0:5 rocDecGetVideoFrame=16,-1:-2 rocJpegStreamParse=16,99,32:-3";
        node.app("--sys-trace", script);
        for (since, function, expected) in [
            (Release::V6_2, "hipSetDevice", "deviceId=-3 retval=101"),
            (
                Release::V6_2,
                "hipMemcpy",
                "dst=0x70000000 src=0x1000 sizeBytes=4096 kind=1 retval=0",
            ),
            (
                Release::V6_2,
                "hipLaunchKernel",
                "function_address=0x400 numBlocks={x=256, y=1, z=1} dimBlocks={x=256, y=1, z=1} args=0x800 sharedMemBytes=1024 stream=0x0 retval=0",
            ),
            (Release::V6_2, "hsa_signal_load_relaxed", "signal=0x50 retval=-5000000000"),
            (Release::V6_2, "hsa_signal_store_screlease", "signal=0x50 value=1"),
            (Release::V6_2, "hsa_agent_get_info", "agent=0x10 attribute=17 value=0x20 retval=4097"),
            (
                Release::V6_3,
                "ncclAllReduce",
                "sendbuff=0x1 recvbuff=0x2 count=300 datatype=7 op=0 comm=0x10 stream=0x0 retval=5",
            ),
            (
                Release::V6_4,
                "rocDecGetVideoFrame",
                "decoder_handle=0x10 pic_idx=-1 dev_mem_ptr=0x0 horizontal_pitch=0x0 vid_postproc_params=0x0 retval=-2",
            ),
            (
                Release::V7_0,
                "rocJpegStreamParse",
                "data=0x10 length=99 jpeg_stream_handle=0x20 retval=-3",
            ),
        ] {
            if release >= since {
                assert_eq!(values(&node, function), expected, "{release:?}");
            }
        }
    }
}

#[test]
fn a_result_arrives_after_the_calls_chunk_is_full() {
    let node = Node::new(Release::V7_0);
    // Each inner call takes more than a word for each of its three arguments and its result.
    let calls = gfxprof_record::CHUNK_BYTES / 32;
    node.app(
        "--hip-trace --hsa-trace",
        &format!("hipSetDevice=2:101 [ {calls}*hsa_agent_get_info ]"),
    );
    assert_eq!(values(&node, "hipSetDevice"), "deviceId=2 retval=101");
    assert_eq!(node.ask("SELECT COUNT(*) FROM regions"), (calls + 1).to_string());
}

#[test]
fn a_kill_loses_only_unfinished_work_and_results_and_says_so() {
    for release in Release::ALL {
        let node = Node::new(release);
        let mut trace = Command::new(env!("CARGO_BIN_EXE_gfxprof"));
        trace.args(
            "trace -d out -o run -- app 2*kernel=done sync kernel=lost hipSetDevice=2 [ kill ]"
                .split(' '),
        );
        let output = trace.envs(node.0.variables()).current_dir(node.0.path()).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.signal(), Some(9), "{said}");
        assert!(
            said.contains("had reported 1 kernel") && said.contains("was in \"hipSetDevice\""),
            "{said}"
        );
        assert_eq!(node.kernels(), ["done"; 2]);
        assert_eq!(values(&node, "hipSetDevice"), "deviceId=2");
    }
}

#[test]
fn workers_that_end_without_exit_keep_their_kernels() {
    for release in Release::ALL {
        let node = Node::new(release);
        let said = node.app(
            "",
            "fork [ kernel=early sync _exit ] kernel=parent sync fork [ kernel=late sync _exit ]",
        );
        assert_eq!(node.kernels(), ["early", "late", "parent"], "{release:?}");
        assert!(!said.contains("notice"), "{said}");
    }
}

#[test]
fn kernels_keep_their_lds_scratch_and_registers() {
    for release in Release::ALL {
        let node = Node::new(release);
        node.app("--kernel-trace", "kernel=_Z5saxpyPf sync");
        let columns = "name, grid_x, workgroup_x, lds_size, static_lds_size, scratch_size, sgpr_count, vgpr_count, accum_vgpr_count, duration";
        let row = node.ask(&format!("SELECT json_array({columns}) FROM kernels"));
        assert_eq!(row, r#"["saxpy(float*)",65536,256,1536,512,16,32,24,0,1000]"#, "{release:?}");
    }
}

#[test]
fn kernels_that_finish_out_of_order_keep_their_calls_threads_and_code_objects() {
    for release in Release::ALL {
        let node = Node::new(release);
        node.app("", "range=first [ kernel=a ] thread [ range=second [ kernel=b ] ] sync");
        let launches = "SELECT kernel.name || ' ' || around.name AS line FROM kernels kernel \
            JOIN regions call ON call.stack_id = kernel.stack_id AND call.tid = kernel.tid \
            JOIN regions around ON around.stack_id = call.parent_stack_id ORDER BY kernel.name";
        assert_eq!(
            node.ask(&format!("SELECT group_concat(line) FROM ({launches})")),
            "a first,b second"
        );
        let object = "SELECT json_array(uri, load_base, load_size, load_delta) FROM rocpd_info_code_object object \
            JOIN rocpd_info_kernel_symbol symbol ON symbol.code_object_id = object.id WHERE display_name = 'b'";
        assert_eq!(
            node.ask(object),
            r#"["file:///synthetic/app#offset=8192&size=4096",2097152,8192,2093056]"#
        );
    }
}

#[test]
fn copies_allocations_and_scratch_keep_their_sizes() {
    for release in Release::ALL {
        let node = Node::new(release);
        node.app("--runtime-trace", "allocate=8192 upload=100 download=200 scratch=65536 free");
        let list = |row: &str, table: &str| {
            node.ask(&format!(
                "SELECT group_concat(it) FROM (SELECT {row} AS it FROM {table} ORDER BY start)"
            ))
        };
        assert_eq!(
            list(
                "name || ' ' || size || ' ' || src_agent_type || '>' || dst_agent_type",
                "memory_copies"
            ),
            "MEMORY_COPY_HOST_TO_DEVICE 100 CPU>GPU,MEMORY_COPY_DEVICE_TO_HOST 200 GPU>CPU"
        );
        let expected =
            if release >= Release::V6_4 { "REAL 8192,SCRATCH 65536" } else { "SCRATCH 65536" };
        assert_eq!(
            list("level || ' ' || size", "rocpd_memory_allocate WHERE type = 'ALLOC'"),
            expected
        );
    }
}

#[test]
fn a_pause_leaves_out_what_begins_in_it() {
    for release in Release::ALL {
        let node = Node::new(release);
        node.app("", "kernel=before pause kernel=during upload=8 resume kernel=after sync");
        assert_eq!(node.kernels(), ["after", "before"]);
        assert_eq!(node.ask("SELECT COUNT(*) FROM memory_copies"), "0");
        assert_eq!(node.ask("SELECT COUNT(*) FROM regions WHERE name = 'hipLaunchKernel'"), "2");
    }
}
