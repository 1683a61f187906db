//! The numbers behind one metric.

use gfxprof_base::Progress;
use gfxprof_metrics::counter::LAUNCH_COLUMNS;
use gfxprof_metrics::eval::{Compiler, Input, Scalar};
use gfxprof_metrics::{Metric, Normalization, Reason};

use super::{InputValue, MetricRow};
use crate::gpu::GpuKind;
use crate::{Result, Workload};

impl Workload {
    /// Each counter that `row` reads, summed over the selection, with its pass; then the machine facts.
    pub fn inputs(
        &self,
        selected: &[u32],
        normalization: Normalization,
        row: &MetricRow,
    ) -> Result<Vec<InputValue>> {
        let gpu = self.main_gpu(selected);
        let GpuKind { machine, catalogue, .. } = &self.gpus[gpu];
        let facts = |name: &str| machine.fact(name);
        let mut compiler = Compiler::new(catalogue, &facts, normalization, &self.available);
        let compiled = compiler.add(&row.metric, row.channel);
        let (mut inputs, mut missing) = (compiled.inputs, Vec::new());
        if let Some(Reason::NotCollected(_)) = compiled.cells[0].absence() {
            // The formula was not compiled, so show each counter on its own: some may be there.
            for name in catalogue.counters_under(&row.metric, normalization) {
                let name = name
                    .replace("[i]", &format!("[{}]", row.channel.unwrap_or(0)))
                    .replace("[*]", "_sum");
                let alone = compiler.add(&Metric::raw_counter(&name), None);
                missing.extend(alone.cells[0].absence().map(|reason| InputValue {
                    name,
                    pass: None,
                    total: Err(reason.clone()),
                    is_fact: false,
                }));
                inputs.extend(alone.inputs);
            }
        }
        let sums: Vec<Scalar> = inputs.iter().map(|&input| compiler.add_total(input)).collect();
        let (program, measured) = (compiler.finish(), self.on_gpu(gpu, selected));
        let totals = self.evaluate(&program, &measured, &Progress::default())?.totals;

        let measured = inputs.iter().zip(sums).map(|(input, sum)| {
            let (name, pass) = match *input {
                Input::One => ("Dispatch_Unit", None),
                Input::Launch(column) => (LAUNCH_COLUMNS[column][0], None),
                Input::Duration(pass) => ("$duration", pass),
                Input::Counter { counter, pass, .. } => {
                    (self.available.names()[counter as usize].as_str(), Some(pass))
                }
            };
            InputValue { name: name.to_owned(), pass, total: sum.value(&totals), is_fact: false }
        });
        let machine =
            catalogue.facts_of(&row.metric, normalization).into_iter().map(|name| InputValue {
                name: format!("${name}"),
                pass: None,
                total: facts(&name).ok_or_else(|| Reason::UnknownFact(name.into())),
                is_fact: true,
            });
        Ok(measured.chain(missing).chain(machine).collect())
    }
}
