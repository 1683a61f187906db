//! `diagnosis.toml`: what a family's verdicts, findings and roofline read.

use foldhash::HashMap;
use indexmap::IndexMap;
use serde::Deserialize;

use super::measure::{Measure, MeasureRef, MeasureSource};
use super::roofline::RooflineInputs;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DiagnosisInputs {
    /// What findings call the GPU's own memory.
    pub memory_name: String,
    /// By key: every [`Measure`] in order, then the family's own.
    pub measures: IndexMap<String, MeasureSource>,
    pub limiter: Resources,
    /// By rule, the ids of the metrics that its finding points to.
    pub evidence: HashMap<String, Vec<String>>,
    pub roofline: RooflineInputs,
}

/// What can limit a kernel, by kind.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Resources {
    pub compute: Vec<Resource>,
    pub memory: Vec<Resource>,
    pub lds: Vec<Resource>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Resource {
    pub name: String,
    /// They add up to its percent of peak.
    pub measures: Vec<MeasureRef>,
    /// Its kind can be judged without it.
    #[serde(default)]
    pub optional: bool,
    /// The ids of the metrics behind its measures.
    #[serde(skip)]
    pub metrics: Vec<String>,
}

impl DiagnosisInputs {
    /// Puts the measures in order and finds those that are referred to.
    pub(super) fn resolve(mut self) -> Result<Self, String> {
        let named = Measure::KEYS.iter().map(|&key| (key.to_owned(), MeasureSource::NotMeasurable));
        self.measures = named.chain(self.measures).collect();
        let mut is_used: Vec<bool> =
            (0..self.measures.len()).map(|index| index < Measure::KEYS.len()).collect();
        let mut find = |measure: &mut MeasureRef| -> Result<&MeasureSource, String> {
            let found = self.measures.get_full(&measure.key);
            let (index, _, source) =
                found.ok_or_else(|| format!("no measure is named {}", measure.key))?;
            measure.index = index;
            is_used[index] = true;
            Ok(source)
        };

        let Resources { compute, memory, lds } = &mut self.limiter;
        for resource in [compute, memory, lds].into_iter().flatten() {
            for measure in &mut resource.measures {
                resource.metrics.extend(find(measure)?.metric_id().map(str::to_owned));
            }
        }
        for level in &mut self.roofline.levels {
            find(&mut level.bytes)?;
        }
        for rate in self.roofline.pipes.iter_mut().flat_map(|pipe| &mut pipe.rates) {
            find(&mut rate.operations)?;
        }
        // A misspelled key would otherwise only silence its finding.
        match self.measures.keys().zip(is_used).find(|(_, is_used)| !is_used) {
            Some((key, _)) => Err(format!("nothing reads the measure {key}")),
            None => Ok(self),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolve(measures: &str) -> Result<DiagnosisInputs, String> {
        let text = format!(
            r#"memory_name = "DRAM"
            measures = {{ {measures} }}
            limiter = {{ compute = [], memory = [{{ name = "GL1", measures = ["gl1_busy"] }}], lds = [] }}
            evidence = {{}}
            roofline = {{ levels = [], pipes = [] }}"#
        );
        toml::from_str::<DiagnosisInputs>(&text).unwrap().resolve()
    }

    #[test]
    fn a_family_may_add_measures_and_leave_others_out() {
        let inputs =
            resolve(r#"gl1_busy.percent_of_peak = "gl1.bw", occupancy.metric = "sol.occupancy""#)
                .unwrap();
        let source = |index: usize| inputs.measures[index].metric_id();
        let resource = &inputs.limiter.memory[0];
        assert_eq!(source((&resource.measures[0]).into()), Some("gl1.bw"));
        assert_eq!(resource.metrics, ["gl1.bw"]);
        assert_eq!(source(Measure::Occupancy.into()), Some("sol.occupancy"));
        assert!(matches!(
            inputs.measures[usize::from(Measure::Agprs)],
            MeasureSource::NotMeasurable
        ));
    }

    #[test]
    fn a_misspelled_measure_is_refused() {
        assert_eq!(resolve("").unwrap_err(), "no measure is named gl1_busy");
        let measures = r#"gl1_busy.formula = "1", ocupancy.formula = "1""#;
        assert_eq!(resolve(measures).unwrap_err(), "nothing reads the measure ocupancy");
    }
}
