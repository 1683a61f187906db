//! All rows here are synthetic.

use gfxprof_model::{AgentKind, AllocationKind, MemoryLevel, RegionKind};

use crate::events::testing::{Folder, Read};

const TIMES: &str = "Start_Timestamp,End_Timestamp";
const SIZES: &str =
    "Workgroup_Size_X,Workgroup_Size_Y,Workgroup_Size_Z,Grid_Size_X,Grid_Size_Y,Grid_Size_Z";
const AGENTS: &str =
    "Node_Id,Logical_Node_Id,Agent_Type,Cu_Count,Name\n0,0,CPU,8,cpu\n5,2,GPU,304,gfx942\n";

fn lone(text: &str) -> Read {
    Folder::of(&[("any.csv", text)]).read("any.csv").unwrap()
}

fn kernels(rows: &str) -> String {
    format!("Kind,Agent_Id,Dispatch_Id,Kernel_Name,Correlation_Id,{TIMES}\n{rows}")
}

#[test]
fn every_generation_gives_the_same_dispatch() {
    let segments = "Private_Segment_Size,Group_Segment_Size";
    for text in [
        format!("Kind,Agent_Id,Queue_Id,Kernel_Id,Kernel_Name,Correlation_Id,{TIMES},{segments},{SIZES}\nKERNEL_DISPATCH,2,3,9,\"k(a, b)\",7,10,25,4,512,64,1,1,128,1,1\n"),
        format!("Kind,Agent_Id,Queue_Id,Stream_Id,Thread_Id,Dispatch_Id,Kernel_Id,Kernel_Name,Correlation_Id,{TIMES},LDS_Block_Size,Scratch_Size,VGPR_Count,{SIZES}\n\"KERNEL_DISPATCH\",\"Agent 2\",3,0,8,1,9,\"k(a, b)\",7,10,25,512,4,8,64,1,1,128,1,1\n"),
        format!("Guid,Kind,Agent_Id,Queue_Id,Dispatch_Id,Kernel_Name,{TIMES},Duration,Lds_Block_Size,Scratch_Size,{SIZES}\ng,KERNEL_DISPATCH,GPU 2,3,1,\"k(a, b)\",10,25,15,512,4,64,1,1,128,1,1\n"),
        "Index,KernelName,gpu-id,queue-id,pid,grd,wgr,lds,scr,sig,DispatchNs,BeginNs,EndNs\n1,\"k(a, b)\",2,3,5,128,64,512,4,0x0,1,10,25\n".into(),
        format!("Dispatch_ID,GPU_ID,Queue_ID,PID,Grid_Size,Workgroup_Size,LDS_Per_Workgroup,Scratch_Per_Workitem,Kernel_Name,{TIMES}\n\n1,2,3,5,128,64,512,4,\"k(a, b)\",10,25\n"),
    ] {
        let read = lone(&text);
        assert_eq!(read.dispatches(), [("k(a, b)", 1, 10, 25)], "{text}");
        let (event, dictionary) = (read.events.dispatches[0], &read.dictionary);
        assert_eq!((event.grid, event.workgroup, event.lds, event.scratch), ([128, 1, 1], [64, 1, 1], 512, 4));
        assert_eq!((dictionary.agents[event.agent].number, dictionary.queues[event.queue].number), (2, 3));
        assert!(read.counter_values().is_empty() && read.notices().is_empty());
    }
}

#[test]
fn a_set_is_one_process_with_every_kind_of_event() {
    let calls = format!("Domain,Function,Process_Id,Thread_Id,Correlation_Id,{TIMES}\n");
    let folder = Folder::of(&[
        ("r_agent_info.csv", AGENTS),
        ("r_kernel_trace.csv", &kernels("KERNEL_DISPATCH,GPU 0,1,k,7,10,25\n")),
        ("r_hip_api_trace.csv", &format!("{calls}HIP_RUNTIME_API,hipLaunchKernel,44,45,7,1,5\n")),
        (
            "r_marker_api_trace.csv",
            &format!("{calls}MARKER_CORE_API,\"say \"hi\" now\",44,45,6,1,9\n"),
        ),
        (
            "r_memory_copy_trace.csv",
            &format!(
                "Direction,Source_Agent_Id,Destination_Agent_Id,{TIMES}\nMEMORY_COPY_HOST_TO_DEVICE,0,2,1,2\n"
            ),
        ),
        (
            "r_memory_allocation_trace.csv",
            &format!("Operation,Agent_Id,Address,{TIMES}\nMEMORY_ALLOCATION_FREE,\"\",0x10,1,2\n"),
        ),
        (
            "r_scratch_memory_trace.csv",
            &format!(
                "Operation,Agent_Id,{TIMES},Allocation_Size\nSCRATCH_MEMORY_ALLOC,Agent 2,1,2,64\n"
            ),
        ),
    ]);
    let Read { events, dictionary } = folder.read("r").unwrap();
    assert_eq!(Vec::from_iter(dictionary.processes.iter().map(|(_, process)| process.pid)), [44]);
    let gpu = events.dispatches[0].agent;
    assert_eq!(
        (&*dictionary.agents[gpu].name, events.copies[0].destination),
        ("gfx942", Some(gpu))
    );
    assert_eq!(dictionary.agents[events.copies[0].source.unwrap()].kind, AgentKind::Cpu);
    let regions = events
        .regions
        .iter()
        .map(|event| (event.kind, dictionary.text(event.name), event.correlation));
    assert_eq!(
        Vec::from_iter(regions),
        [(RegionKind::Api, "hipLaunchKernel", 7), (RegionKind::Marker, "say \"hi\" now", 6)]
    );
    assert_eq!(
        Vec::from_iter(events.allocations.iter().map(|event| (
            event.kind,
            event.level,
            event.agent,
            event.address,
            event.bytes
        ))),
        [
            (AllocationKind::Free, MemoryLevel::Real, None, 16, 0),
            (AllocationKind::Allocate, MemoryLevel::Scratch, Some(gpu), 0, 64)
        ]
    );

    let alone = folder.read("r_kernel_trace.csv").unwrap();
    assert_eq!(alone.dictionary.agents[alone.events.dispatches[0].agent].name, "gfx942");
}

#[test]
fn guids_tell_the_processes_of_one_file_apart() {
    let folder = Folder::of(&[
        ("o_kernel_trace.csv", &format!("Guid,Kernel_Name,{TIMES}\na,k,1,2\nb,k,1,2\n")),
        (
            "o_regions_trace.csv",
            &format!("Guid,Domain,Function,Process_Id,{TIMES}\nb,HIP,f,20,1,2\na,HIP,f,10,1,2\n"),
        ),
    ]);
    let Read { events, dictionary } = folder.read("").unwrap();
    assert_eq!(
        Vec::from_iter(
            events.dispatches.iter().map(|event| dictionary.processes[event.process].pid)
        ),
        [10, 20]
    );
    assert_eq!(events.regions[0].process, events.dispatches[1].process);
}

#[test]
fn counters_join_their_dispatch_which_counts_once() {
    let rows = "1,2,44,k,A,1.5,10,25\n2,2,44,k,A,3,30,40\n1,2,44,k,A,1,10,25\n1,2,44,k,B,4,10,25\n";
    let counters = format!(
        "Dispatch_Id,Agent_Id,Process_Id,Kernel_Name,Counter_Name,Counter_Value,{TIMES}\n{rows}"
    );
    let trace =
        kernels("KERNEL_DISPATCH,Agent 2,1,k,7,10,25\nKERNEL_DISPATCH,Agent 2,2,k,8,30,40\n");
    let folder =
        Folder::of(&[("r_counter_collection.csv", &counters), ("r_kernel_trace.csv", &trace)]);
    for name in ["r", "r_counter_collection.csv"] {
        let read = folder.read(name).unwrap();
        assert_eq!(read.dispatches(), [("k", 1, 10, 25), ("k", 2, 30, 40)]);
        assert_eq!(read.counter_values(), [(1, "A", 2.5), (1, "B", 4.0), (2, "A", 3.0)]);
    }
    assert_eq!(
        lone("Index,KernelName,A,B,BeginNs,EndNs\n0,k,None,6,1,2\n").counter_values(),
        [(0, "B", 6.0)]
    );
}

#[test]
fn damage_is_reported_and_whole_rows_are_kept() {
    for cut in ["KERNEL_DISPATCH,2,2,\"k", "KERNEL_DISPATCH,2,2,k,8,300,4"] {
        let read = lone(&kernels(&format!("KERNEL_DISPATCH,2,1,k,7,10,25\n{cut}")));
        assert_eq!(
            (read.dispatches(), read.notices()),
            (vec![("k", 1, 10, 25)], vec!["file-cut".into()])
        );
    }
    let read = lone(&kernels(
        "OTHER,2,1,k,7,10,None\nKERNEL_DISPATCH,,2,k,7,11,\nKERNEL_DISPATCH,2,3,k,7,,\n",
    ));
    assert_eq!(read.dispatches(), [("k", 1, 10, 0), ("k", 2, 11, 0)]);
    assert_eq!(read.notices(), ["unexpected-kind", "no-start-time"]);
    assert!(lone(&kernels("")).events.is_empty());
}

#[test]
fn faults_name_their_place_and_cause() {
    for (text, cause) in [
        (
            kernels("KERNEL_DISPATCH,2,1,k,7,8.1097E+14,8.1098E+14\n"),
            "line 2: Start_Timestamp \"8.1097E+14\" has been rounded",
        ),
        (
            kernels("KERNEL_DISPATCH,Agent -1,1,k,7,1,2\n"),
            "line 2: Agent_Id \"Agent -1\" is not an agent",
        ),
        (kernels("KERNEL_DISPATCH,-1,1,k,7,1,2\n"), "is not an agent"),
        ("Name,Calls,TotalDurationNs\nk,1,1\n".into(), "holds statistics"),
        ("Index,KernelName,SQ_WAVES\n0,k,1\n".into(), "has no timestamps"),
    ] {
        let error = Folder::of(&[("any.csv", &text)]).error("any.csv");
        assert!(error.contains(cause), "{error}");
    }
}
