//! This process's place in a parallel job.

use std::ffi::OsStr;
use std::path::Path;
use std::sync::LazyLock;

use crate::digest;

/// The variables in which a launcher tells a process its place.
struct Variables {
    rank: &'static str,
    size: &'static str,
    /// Those that name the launch. Each is equal on all ranks, or set on none.
    launch: &'static [&'static str],
}

/// Its variables have such common names that they count only beside its run id.
const TORCHRUN: Variables = Variables {
    rank: "RANK",
    size: "WORLD_SIZE",
    launch: &[TORCHRUN_ID, "TORCHELASTIC_RESTART_COUNT", "MASTER_PORT"],
};
const TORCHRUN_ID: &str = "TORCHELASTIC_RUN_ID";
const SLURM_STEP: [&str; 2] = ["SLURM_JOB_ID", "SLURM_STEP_ID"];

/// MPI's come first, because `mpirun` inside a batch job inherits the scheduler's. It starts some ranks through Slurm and
/// others itself, so Slurm's step does not name its launch.
const VARIABLES: [Variables; 8] = [
    Variables {
        rank: "OMPI_COMM_WORLD_RANK",
        size: "OMPI_COMM_WORLD_SIZE",
        launch: &["PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid"],
    },
    Variables { rank: "MV2_COMM_WORLD_RANK", size: "MV2_COMM_WORLD_SIZE", launch: &["MPIRUN_ID"] },
    // Slurm, PALS and Flux set these too. MPICH's own launcher names no launch.
    Variables {
        rank: "PMI_RANK",
        size: "PMI_SIZE",
        launch: &["PMI_JOBID", "PALS_APID", "FLUX_JOB_ID"],
    },
    Variables { rank: "PALS_RANKID", size: "PALS_WORLD_SIZE", launch: &["PALS_APID"] },
    Variables { rank: "MPI_RANK", size: "MPI_SIZE", launch: &[] },
    Variables { rank: "FLUX_TASK_RANK", size: "FLUX_JOB_SIZE", launch: &["FLUX_JOB_ID"] },
    Variables { rank: "SLURM_PROCID", size: "SLURM_STEP_NUM_TASKS", launch: &SLURM_STEP },
    Variables { rank: "SLURM_PROCID", size: "SLURM_NTASKS", launch: &SLURM_STEP },
];

const LAUNCHERS: [&str; 7] = ["mpirun", "mpiexec", "orterun", "prterun", "srun", "aprun", "jsrun"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rank {
    pub index: u32,
    pub size: u32,
}

impl Rank {
    pub fn of_this_process() -> Option<Self> {
        innermost(&environment).map(|(rank, _)| rank)
    }
}

type Lookup<'a> = &'a dyn Fn(&str) -> Option<String>;

fn environment(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

/// The rank that the innermost launcher gives, and that launcher's variables.
fn innermost(variable: Lookup) -> Option<(Rank, &'static Variables)> {
    let number = |name| variable(name)?.trim().parse().ok();
    // Slurm calls a batch script task 0 of all that were allocated, though it runs alone.
    let is_batch_script = variable("SLURM_JOB_ID").is_some() && variable("SLURM_STEP_ID").is_none();
    let torchrun = variable(TORCHRUN_ID).map(|_| &TORCHRUN);
    torchrun
        .into_iter()
        .chain(&VARIABLES)
        .filter(|names| !(is_batch_script && names.rank.starts_with("SLURM")))
        .filter_map(|names| {
            Some((Rank { index: number(names.rank)?, size: number(names.size)? }, names))
        })
        .find(|(rank, _)| rank.index < rank.size)
}

/// Names the job that this process belongs to. The name is equal on all of its ranks, and differs between launches if the
/// launcher tells them apart. A process that runs alone is a job of its own. No variable's text is in the name.
pub fn job_id() -> String {
    static ALONE: LazyLock<String> = LazyLock::new(digest::random_id);
    launch_id(&environment).unwrap_or_else(|| ALONE.clone())
}

fn launch_id(variable: Lookup) -> Option<String> {
    // A shell under `srun --pty` is a launch of one rank, and each command in it is a run of its own.
    let (Rank { size, .. }, names) = innermost(variable).filter(|(rank, _)| rank.size > 1)?;
    let values: Vec<String> = names.launch.iter().filter_map(|name| variable(name)).collect();
    if values.is_empty() {
        return Some(format!("{size}-ranks"));
    }
    Some(format!("{size}-ranks-{}", &digest::sha256(&values)[..16]))
}

/// The names of the variables that may hold a rank, the most telling first.
pub(crate) fn rank_variables() -> impl Iterator<Item = &'static str> {
    VARIABLES.iter().map(|names| names.rank)
}

/// The launcher that `program` is, if it is one, as `mpirun` for `/usr/bin/mpirun.openmpi`.
pub fn launcher(program: &OsStr) -> Option<&'static str> {
    let stem = Path::new(program).file_stem()?;
    LAUNCHERS.into_iter().find(|name| stem == *name)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn lookup(variables: &str) -> impl Fn(&str) -> Option<String> {
        move |name| {
            variables
                .split(' ')
                .find_map(|pair| Some(pair.strip_prefix(name)?.strip_prefix('=')?.into()))
        }
    }

    fn rank(variables: &str) -> Option<(u32, u32)> {
        innermost(&lookup(variables)).map(|(rank, _)| (rank.index, rank.size))
    }

    #[test]
    fn a_job_has_one_name_on_all_ranks_and_another_at_each_launch() {
        for launcher in [
            "SLURM_JOB_ID=7 SLURM_STEP_ID=<launch> SLURM_PROCID=<rank> SLURM_STEP_NUM_TASKS=2",
            "SLURM_JOB_ID=<launch> SLURM_STEP_ID=0 SLURM_PROCID=<rank> SLURM_STEP_NUM_TASKS=2",
            "PMIX_NAMESPACE=<launch> SLURM_STEP_ID=<rank> OMPI_COMM_WORLD_RANK=<rank> OMPI_COMM_WORLD_SIZE=2",
            "PMI_JOBID=7.<launch> PMI_RANK=<rank> PMI_SIZE=2",
            "TORCHELASTIC_RUN_ID=<launch> RANK=<rank> WORLD_SIZE=2 SLURM_PROCID=0 SLURM_NTASKS=1",
        ] {
            let id = |launch, rank| {
                launch_id(&lookup(&launcher.replace("<launch>", launch).replace("<rank>", rank)))
                    .unwrap()
            };
            assert_eq!(id("first", "0"), id("first", "1"), "{launcher}");
            assert_ne!(id("first", "0"), id("second", "0"), "{launcher}");
            assert!(!id("first", "0").contains("first"));
        }
        assert_eq!(launch_id(&lookup("PMI_RANK=1 PMI_SIZE=4")).as_deref(), Some("4-ranks"));
        assert_eq!(launch_id(&lookup("PMI_JOBID=7.0 PMI_RANK=0 PMI_SIZE=1")), None);
        assert_eq!(launch_id(&lookup("RANK=0 WORLD_SIZE=2")), None);
    }

    #[test]
    fn the_innermost_launcher_names_the_rank() {
        let batch = "SLURM_JOB_ID=7 SLURM_PROCID=0 SLURM_NTASKS=8";
        assert_eq!(rank(batch), None);
        assert_eq!(rank(&format!("{batch} SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=2")), Some((0, 2)));
        assert_eq!(
            rank(&format!("{batch} OMPI_COMM_WORLD_RANK=3 OMPI_COMM_WORLD_SIZE=4")),
            Some((3, 4))
        );
        assert_eq!(rank("PMI_RANK=3"), None);
    }
}
