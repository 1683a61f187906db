//! A program of repeated steps, with some common faults.

use std::io;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use fastrand::Rng;

use super::files::{FileSet, Kernel, Origin};
use super::{FIRST_TIMESTAMP, Graph};

const GPUS_PER_NODE: u64 = 8;
const SMALL_LAUNCHES: usize = 24;
/// Names and grids. Later kernels are further instances of the first.
const KERNELS: [(&str, u64); 4] =
    [("gemm_f16", 1 << 20), ("adam_update", 4096), ("decode_token", 256), ("normalize", 1 << 16)];

/// What to generate. The default is the bundled example.
#[derive(Clone, Debug, clap::Args)]
pub struct Program {
    /// Each is about 150 events for each rank
    #[arg(long, default_value_t = Self::default().steps)]
    pub steps: u64,
    /// Distinct kernel names, at least 4; every step launches them all
    #[arg(long, default_value_t = Self::default().kernels)]
    pub kernels: usize,
    /// Lengthen kernel names to at least this many bytes
    #[arg(long, default_value_t = Self::default().name_length)]
    pub name_length: usize,
    /// Threads beside the main one, which load data on streams of their own
    #[arg(long, default_value_t = Self::default().loaders)]
    pub loaders: u64,
    /// Processes; each has its own files, named rank0_kernel_trace.csv and so on
    #[arg(long, default_value_t = Self::default().ranks)]
    pub ranks: u64,
    #[arg(long, default_value_t = Self::default().seed)]
    pub seed: u64,
}

impl Default for Program {
    fn default() -> Self {
        Self { steps: 4, kernels: 6, name_length: 0, loaders: 1, ranks: 1, seed: 1 }
    }
}

impl Program {
    /// Writes the trace into a new or empty folder.
    pub fn write(&self, folder: &Path) -> Result<()> {
        self.fill(folder).with_context(|| format!("cannot generate {}", folder.display()))
    }

    fn fill(&self, folder: &Path) -> Result<()> {
        ensure!(self.kernels >= KERNELS.len(), "the program has at least 4 kernels");
        crate::folder::create_empty(folder)?;
        let kernels: Vec<Kernel> = (0..self.kernels).map(|number| self.kernel(number)).collect();
        let mut random = Rng::with_seed(self.seed);
        for rank in 0..self.ranks {
            let (pid, gpu) = (1000 + rank * (self.loaders + 1), 1 + rank % GPUS_PER_NODE);
            let mut files = FileSet::create(folder, &format!("rank{rank}"), pid, gpu)?;
            let mut main = Thread {
                files: &mut files,
                random: &mut random,
                origin: Origin { thread: pid, stream: 1, correlation: 0 },
                now: FIRST_TIMESTAMP,
                drained: 0,
            };
            main.call("hipMalloc", 150_000)?;
            for _ in 0..self.steps {
                main.marked("step", |main| self.step(main, &kernels))?;
            }
            main.call("hipFree", 60_000)?;
            files.finish()?;
        }
        Ok(())
    }

    fn kernel(&self, number: usize) -> Kernel {
        let (function, grid) = *KERNELS.get(number).unwrap_or(&KERNELS[0]);
        let instance = if function == KERNELS[0].0 { format!("<{number}>") } else { String::new() };
        let (start, parameter) = (format!("{function}{instance}(float*"), ", tile::Shape<64, 64>");
        let padding = self.name_length.saturating_sub(start.len() + 1).div_ceil(parameter.len());
        Kernel { id: number + 1, name: format!("{start}{})", parameter.repeat(padding)), grid }
    }

    fn step(&self, main: &mut Thread, kernels: &[Kernel]) -> io::Result<()> {
        let [gemm, update, decode, normalize, instances @ ..] = kernels else {
            unreachable!("the number of kernels was checked")
        };
        main.marked("upload", |main| main.upload("hipMemcpy", 900_000, true))?;
        for loader in 1..=self.loaders {
            main.beside(loader, |loader| {
                loader.marked("prefetch", |loader| {
                    loader.upload("hipMemcpyAsync", 200_000, false)?;
                    loader.launch(normalize, 40_000)?;
                    loader.synchronize()
                })
            })?;
        }
        main.marked("forward", |main| {
            main.launch(gemm, 1_200_000)?;
            for (index, instance) in instances.iter().enumerate() {
                main.launch(instance, 600_000 / (1 + index as u64 % 16))?;
            }
            main.launch(normalize, 40_000)?;
            main.synchronize()
        })?;
        main.marked("optimizer", |main| {
            for _ in 0..SMALL_LAUNCHES {
                main.now += main.about(20_000);
                main.launch(update, 3_000)?;
            }
            main.synchronize()
        })?;
        main.marked("decode", |main| {
            let graph = Graph { kernels: 64, stall_every: Some(16), ..Graph::default() };
            main.call("hipGraphLaunch", 30_000)?;
            let start = main.ready();
            main.drained =
                graph.launch(&mut main.files.kernels, decode, main.origin, start, main.random)?;
            main.synchronize()
        })
    }
}

/// A host thread and its stream.
struct Thread<'a> {
    files: &'a mut FileSet,
    random: &'a mut Rng,
    /// Of the latest call.
    origin: Origin,
    now: u64,
    /// When the stream's work ends.
    drained: u64,
}

impl Thread<'_> {
    fn about(&mut self, nanoseconds: u64) -> u64 {
        nanoseconds * self.random.u64(950..=1050) / 1000
    }

    /// When work that is submitted now starts.
    fn ready(&mut self) -> u64 {
        (self.now + self.about(4_000)).max(self.drained + self.about(2_000))
    }

    fn call(&mut self, function: &str, nanoseconds: u64) -> io::Result<()> {
        let end = self.now + self.about(nanoseconds);
        self.call_until(function, end)
    }

    fn call_until(&mut self, function: &str, end: u64) -> io::Result<()> {
        self.origin.correlation += 1;
        self.files.call(function, self.origin, self.now..end)?;
        self.now = end + self.about(500);
        Ok(())
    }

    fn launch(&mut self, kernel: &Kernel, nanoseconds: u64) -> io::Result<()> {
        self.call("hipLaunchKernel", 6_000)?;
        let start = self.ready();
        self.drained = start + self.about(nanoseconds);
        self.files.kernels.dispatch(kernel, self.origin, start..self.drained)
    }

    fn upload(&mut self, function: &str, nanoseconds: u64, blocking: bool) -> io::Result<()> {
        let start = self.ready();
        self.drained = start + self.about(nanoseconds);
        self.call_until(function, if blocking { self.drained } else { self.now } + 3_000)?;
        self.files.upload(self.origin, start..self.drained)
    }

    fn synchronize(&mut self) -> io::Result<()> {
        self.call_until("hipStreamSynchronize", self.now.max(self.drained) + 5_000)
    }

    fn marked(
        &mut self,
        text: &str,
        work: impl FnOnce(&mut Self) -> io::Result<()>,
    ) -> io::Result<()> {
        self.origin.correlation += 1;
        let (origin, start) = (self.origin, self.now);
        self.now += self.about(500);
        work(self)?;
        self.files.marker(text, origin, start..self.now)?;
        self.now += self.about(500);
        Ok(())
    }

    /// Runs `work` from now on another thread, which must finish within the step.
    fn beside(
        &mut self,
        number: u64,
        work: impl FnOnce(&mut Thread) -> io::Result<()>,
    ) -> io::Result<()> {
        let Origin { thread, stream, correlation } = self.origin;
        let origin = Origin { thread: thread + number, stream: stream + number, correlation };
        let mut other =
            Thread { files: self.files, random: self.random, origin, now: self.now, drained: 0 };
        work(&mut other)?;
        self.origin.correlation = other.origin.correlation;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bundled_example_is_what_the_defaults_give() {
        let folder = tempfile::tempdir().unwrap();
        Program::default().write(folder.path()).unwrap();
        crate::folder::assert_is_example(folder.path(), "synthetic-trace");
    }
}
