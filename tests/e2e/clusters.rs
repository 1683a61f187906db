//! `--shard` under real Open MPI, and under a Slurm of one node that the test starts on loopback.

#[path = "../cli/job.rs"]
mod job;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::thread;
use std::time::{Duration, SystemTime};

use tempfile::TempDir;

use crate::commands::{GFXPROF, succeed};

const RANKS: u64 = 10;
const TASKS: &str = "3";
const WORKLOAD: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/synthetic-mi300x");
const COMMANDS: [&str; 3] = [
    "summary -i traces -f json",
    "validate -i traces -r builtin:integrity -f json",
    "analyze -p workloads -b 2 -f json",
];

/// When each file in and below a folder was written.
fn written(folder: &Path) -> BTreeMap<PathBuf, SystemTime> {
    let below = |path: PathBuf| match path.is_dir() {
        true => written(&path),
        false => [(path.clone(), path.metadata().unwrap().modified().unwrap())].into(),
    };
    folder.read_dir().unwrap().flat_map(|entry| below(entry.unwrap().path())).collect()
}

/// `launcher` starts several tasks of the command that is added to it.
fn check_shards(launcher: impl Fn() -> Command) {
    let folder = tempfile::tempdir().unwrap();
    job::write(&folder.path().join("traces"), RANKS);
    fs::create_dir(folder.path().join("workloads")).unwrap();
    for rank in 0..RANKS {
        let copy = folder.path().join(format!("workloads/rank{rank}"));
        succeed(Command::new("cp").args(["-R", WORKLOAD]).arg(copy));
    }
    for (index, command) in COMMANDS.iter().enumerate() {
        let parts = folder.path().join(format!("parts{index}"));
        let run = |program: &mut Command, sharded: bool| {
            program.current_dir(&folder).args(command.split(' '));
            succeed(if sharded { program.arg("--shard").arg(&parts) } else { program })
        };
        run(launcher().arg(GFXPROF), true);
        let mut first = written(&parts);
        assert_eq!(first.len() as u64, RANKS, "{command}: {first:?}");

        let (lost, _) = first.pop_first().unwrap();
        fs::remove_file(&lost).unwrap();
        run(launcher().arg(GFXPROF), true);
        let whole = run(&mut Command::new(GFXPROF), false);
        let mut second = written(&parts);
        assert_eq!(run(&mut Command::new(GFXPROF), true), whole, "{command}");
        assert_eq!(written(&parts), second, "{command}: reading made partial results anew");
        assert!(second.remove(&lost).is_some(), "{command}: the lost one was not made again");
        assert_eq!(second, first, "{command}: others were made again");
    }
}

#[test]
fn open_mpi_tasks_share_the_ranks() {
    check_shards(|| {
        let mut mpirun = Command::new("mpirun");
        mpirun.args(["--allow-run-as-root", "--oversubscribe", "-np", TASKS]);
        mpirun.args(["--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo"]);
        mpirun
    });
}

#[test]
fn slurm_tasks_share_the_ranks() {
    let slurm = Slurm::start();
    check_shards(|| {
        let mut srun = slurm.command("srun");
        srun.args(["--immediate=120", "--overcommit", "--ntasks", TASKS]);
        srun
    });
}

struct Slurm {
    folder: TempDir,
    daemons: Vec<Child>,
}

impl Slurm {
    /// Another program may take a port before the daemons do, so this tries again.
    fn start() -> Self {
        let mut tries = 1..=5;
        loop {
            let mut slurm = Self::spawn();
            if slurm.comes_up() {
                return slurm;
            }
            assert!(tries.next().is_some(), "Slurm does not start");
        }
    }

    /// Waits until the node takes jobs or a daemon has ended.
    fn comes_up(&mut self) -> bool {
        for _ in 0..1200 {
            if self.daemons.iter_mut().any(|daemon| daemon.try_wait().unwrap().is_some()) {
                return false;
            }
            let state = self.command("sinfo").args(["--noheader", "--format=%T"]).output().unwrap();
            if state.stdout == b"idle\n" {
                return true;
            }
            thread::sleep(Duration::from_millis(100));
        }
        panic!("Slurm's node never became idle");
    }

    fn spawn() -> Self {
        let mut slurm = Self { folder: tempfile::tempdir().unwrap(), daemons: Vec::new() };
        let [controller, node] = [(); 2]
            .map(|()| TcpListener::bind("127.0.0.1:0").unwrap())
            .map(|listener| listener.local_addr().unwrap().port());
        let (folder, user) = (slurm.folder.path().display(), whoami::username().unwrap());
        let settings = format!(
            "ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort={controller}
SlurmdPort={node}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
AuthType=auth/none
CredType=cred/none
SlurmUser={user}
SlurmdUser={user}
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
ReturnToService=2
MessageTimeout=60
StateSaveLocation={folder}
SlurmdSpoolDir={folder}
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
NodeName=localhost NodeAddr=127.0.0.1 CPUs=1
PartitionName=all Nodes=localhost Default=YES State=UP
"
        );
        fs::write(slurm.folder.path().join("slurm.conf"), settings).unwrap();
        for (daemon, flags) in [("slurmctld", &["-D"][..]), ("slurmd", &["-D", "-N", "localhost"])]
        {
            let log = File::create(slurm.folder.path().join(format!("{daemon}.log"))).unwrap();
            let mut command = slurm.command(&format!("/usr/sbin/{daemon}"));
            command.args(flags).stdout(log.try_clone().unwrap()).stderr(log);
            slurm.daemons.push(command.spawn().expect("run `.ci/run e2e` to install Slurm"));
        }
        slurm
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.env("SLURM_CONF", self.folder.path().join("slurm.conf"));
        command
    }
}

impl Drop for Slurm {
    fn drop(&mut self) {
        for daemon in &mut self.daemons {
            let _ = daemon.kill().and_then(|()| daemon.wait());
        }
        if !thread::panicking() {
            return;
        }
        for log in ["slurmctld.log", "slurmd.log"] {
            eprintln!("{}", fs::read_to_string(self.folder.path().join(log)).unwrap_or_default());
        }
    }
}
