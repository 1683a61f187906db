//! The simulated program: its launches in each pass, with seeded variation.

use anyhow::{Context, Result};
use fastrand::Rng;

use super::Spec;
use super::gpu::Chip;
use super::kernel::{Kernel, WORKGROUP_SIZE};
use super::model::{Event, Model};
use super::passes::event_of;

pub const LAUNCH_HEADER: &str = "GPU_ID,Dispatch_ID,Grid_Size,Workgroup_Size,LDS_Per_Workgroup,\
    Scratch_Per_Workitem,Arch_VGPR,Accum_VGPR,SGPR,Kernel_Name,Start_Timestamp,End_Timestamp,Kernel_ID";

pub struct Run<'a> {
    spec: &'a Spec,
    chip: &'static Chip,
    /// Each kernel's columns from `Grid_Size` to `Kernel_Name`, and its model.
    kernels: Vec<(String, Model)>,
}

impl<'a> Run<'a> {
    pub fn new(spec: &'a Spec) -> Self {
        let chip = spec.gpu.chip();
        let kernels = (0..spec.kernels).map(|number| {
            let (kernel, name) = Kernel::numbered(number, spec.name_length);
            let Kernel { lds_bytes, vgprs, agprs, sgprs, .. } = kernel;
            let grid = kernel.workgroups * WORKGROUP_SIZE;
            let columns =
                format!("{grid},{WORKGROUP_SIZE},{lds_bytes},0,{vgprs},{agprs},{sgprs},\"{name}\"");
            (columns, Model::new(&kernel, chip))
        });
        Self { spec, chip, kernels: kernels.collect() }
    }

    /// The counters as files spell them, with a name for each channel.
    pub fn column_names(&self, counters: &[&str]) -> Vec<String> {
        let mut names = Vec::new();
        for counter in counters {
            let name = counter.replace("TCC_EA0_", self.chip.fabric_prefix);
            match name.strip_suffix("[i]") {
                Some(event) => names.extend(
                    (0..self.chip.l2_channels).map(|channel| format!("{event}[{channel}]")),
                ),
                None => names.push(name),
            }
        }
        names
    }

    /// Runs the program once. Each launch gives the fields of [`LAUNCH_HEADER`] and a value for each column name.
    pub fn replay(
        &self,
        pass: usize,
        counters: &[&str],
        mut record: impl FnMut(&str, &[u64]) -> std::io::Result<()>,
    ) -> Result<()> {
        let events_of = |(_, model): &(String, Model)| -> Result<Vec<Event>> {
            let event = |name: &&str| {
                model.event(event_of(name)).with_context(|| format!("the model lacks {name}"))
            };
            counters.iter().map(event).collect()
        };
        let events = self.kernels.iter().map(events_of).collect::<Result<Vec<_>>>()?;
        // A launch that is slow is slow in every pass, and passes differ a little on top of that.
        let mut of_launch = Rng::with_seed(self.spec.seed);
        let mut of_pass = Rng::with_seed(of_launch.u64(..) ^ pass as u64);
        let mut shares = vec![0.0; self.chip.l2_channels];
        let mut values = Vec::new();
        let mut now = 7_200_000_000_000_000 + pass as u64 * 1_000_000_000_000;
        for dispatch in 0..self.spec.dispatches {
            let kernel = (dispatch % self.kernels.len() as u64) as usize;
            let (columns, model) = &self.kernels[kernel];
            let pace = 1.0 + noise(&mut of_launch, 0.02) + noise(&mut of_pass, 0.003);
            share_out(&mut of_launch, &mut shares);
            values.clear();
            for (name, event) in counters.iter().zip(&events[kernel]) {
                let total = if event.timed { event.total * pace } else { event.total };
                if name.ends_with("[i]") {
                    values.extend(shares.iter().map(|share| (total * share) as u64));
                } else {
                    values.push(total as u64);
                }
            }
            let start = now + of_pass.u64(4_000..9_000);
            now = start + (model.nanoseconds * pace) as u64;
            record(&format!("0,{dispatch},{columns},{start},{now},{kernel}"), &values)?;
        }
        Ok(())
    }
}

fn noise(rng: &mut Rng, size: f64) -> f64 {
    size * (2.0 * rng.f64() - 1.0)
}

/// Nearly equal shares that add up to 1.
fn share_out(rng: &mut Rng, shares: &mut [f64]) {
    shares.fill_with(|| 1.0 + noise(rng, 0.03));
    let total: f64 = shares.iter().sum();
    shares.iter_mut().for_each(|share| *share /= total);
}
