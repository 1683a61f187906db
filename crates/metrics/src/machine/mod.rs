//! The machine that a workload ran on: its recorded facts, checked against the hardware table.

mod agent;
mod corrections;
mod fields;
mod identify;
mod reconcile;
#[cfg(test)]
mod tests;

use foldhash::HashMap;
use gfxprof_base::{Notice, NoticeCode};
use indexmap::IndexMap;

use crate::hardware::memory_bandwidth;
pub use corrections::MachineError;
use fields::FIELDS;
use reconcile::Reconciler;

#[derive(Clone, Debug, Default)]
pub struct Machine {
    /// Under their newest names. `None` is a field that was recorded without a usable value.
    fields: IndexMap<String, Option<String>>,
    ceilings: HashMap<String, f64>,
}

/// The fields that say which chip this is. Correcting one of them changes what the hardware table fills in.
const IDENTITY: [&str; 5] =
    ["gpu_arch", "gpu_model", "gpu_chip_id", "compute_partition", "memory_partition"];

impl Machine {
    /// Takes fields under the names of any generation of `sysinfo.csv`, and the text of `--specs-correction`.
    pub fn from_fields(
        fields: impl IntoIterator<Item = (String, String)>,
        corrections: Option<&str>,
    ) -> Result<(Self, Vec<Notice>), MachineError> {
        let corrections = corrections::parse(corrections.unwrap_or_default())?;
        let overridden: Vec<_> = corrections.iter().map(|(name, _)| *name).collect();
        let mut machine = Self::default();
        for (name, value) in fields {
            machine.store(name.trim(), value);
        }
        if overridden.contains(&"gpu_model") {
            machine.fields.shift_remove("gpu_chip_id");
        }
        for (name, value) in &corrections {
            if IDENTITY.contains(name) || (*name == "cu_per_gpu" && machine.fact(name).is_none()) {
                machine.store(name, value.clone());
            }
        }
        let mut notices = Reconciler::run(&mut machine, &overridden);
        for (name, value) in corrections {
            machine.store(name, value);
        }
        machine.derive(overridden.contains(&"hbmBandwidth"));
        notices.extend(machine.missing_clocks());
        Ok((machine, notices))
    }

    /// The instruction set, such as `gfx942`; empty if unknown.
    pub fn arch(&self) -> &str {
        self.text("gpu_arch").unwrap_or_default()
    }

    /// A short name, such as `MI300X (gfx942)` or `MI300X (gfx942, CPX)`.
    pub fn title(&self) -> String {
        let partition =
            self.text("compute_partition").filter(|mode| !mode.eq_ignore_ascii_case("SPX"));
        let details =
            [self.text("gpu_arch"), partition].into_iter().flatten().collect::<Vec<_>>().join(", ");
        let series = self.text("gpu_series");
        let model = self
            .text("gpu_model")
            .filter(|model| series.is_none_or(|series| !series.eq_ignore_ascii_case(model)));
        match (model.or(series), details.is_empty()) {
            (Some(model), false) => format!("{model} ({details})"),
            (Some(model), true) => model.into(),
            (None, false) => details,
            (None, true) => "unknown GPU".into(),
        }
    }

    /// Labels and values for the system information table. Unknown facts are left out.
    pub fn describe(&self) -> Vec<(String, String)> {
        let label = |name| fields::find(name).map_or(name, |field| field.label);
        self.fields().map(|(name, value)| (label(name).to_owned(), value.to_owned())).collect()
    }

    /// The known fields under their newest `sysinfo.csv` names, followed by any that only the file knows.
    pub fn fields(&self) -> impl Iterator<Item = (&str, &str)> {
        let others =
            self.fields.keys().map(String::as_str).filter(|name| fields::find(name).is_none());
        FIELDS
            .iter()
            .map(|field| field.name)
            .chain(others)
            .filter_map(|name| Some((name, self.text(name)?)))
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.fields.get(fields::find(name).map_or(name, |field| field.name))?.as_deref()
    }

    /// A field by any of its names, or a measured ceiling such as `HBMBw_empirical_peak`. Never 0.
    pub fn fact(&self, name: &str) -> Option<f64> {
        match fields::ceiling_of(name) {
            Some(column) => self.ceilings.get(&column).copied(),
            None => self.text(name).and_then(fields::positive),
        }
    }

    /// Whether [`Self::fact`] could know `name` on some machine.
    pub fn is_fact(name: &str) -> bool {
        fields::find(name).is_some_and(|field| field.is_number)
            || fields::ceiling_of(name).is_some()
    }

    /// Takes one row of `roofline.csv`, where 0 stands for a ceiling that was not measured.
    pub fn set_ceilings(&mut self, ceilings: impl IntoIterator<Item = (String, f64)>) {
        let measured = ceilings.into_iter().filter(|(_, value)| value.is_finite() && *value > 0.0);
        self.ceilings =
            measured.map(|(column, value)| (fields::ceiling_key(column.trim()), value)).collect();
    }

    fn store(&mut self, name: &str, value: String) {
        let field = fields::find(name);
        let name = field.map_or(name, |field| field.name);
        let value = value.trim();
        let value = if field.is_some_and(|field| field.is_number) {
            fields::positive(value)
                .filter(|&number| corrections::is_possible(name, number))
                .map(|number| number.to_string())
        } else if fields::is_blank(value) {
            None
        } else if name == "gpu_arch" {
            value.split(':').next().map(str::to_ascii_lowercase)
        } else {
            Some(value.to_owned())
        };
        if !name.is_empty() {
            let slot = self.fields.entry(name.to_owned()).or_default();
            *slot = value.or(slot.take());
        }
    }

    /// Works out the facts that follow from others.
    fn derive(&mut self, bandwidth_is_given: bool) {
        let pair = |first, second| self.fact(first).zip(self.fact(second));
        let channels = pair("l2_banks", "num_xcd").map(|(banks, xcds)| banks * xcds);
        // Two neighbouring CUs of an engine share a scalar cache.
        let scalar_caches = pair("cu_per_gpu", "se_per_gpu")
            .map(|(cus, engines)| (cus / engines / 2.0).ceil() * engines);
        let bandwidth = pair("max_mclk", "num_memory_channels")
            .map(|(clock, channels)| memory_bandwidth(clock, channels));
        let derived = [
            ("total_l2_chan", self.fact("total_l2_chan").or(channels)),
            ("sqc_per_gpu", self.fact("sqc_per_gpu").or(scalar_caches)),
            ("hbmBandwidth", bandwidth.filter(|_| !bandwidth_is_given)),
        ];
        for (name, value) in derived {
            if let Some(value) = value {
                self.store(name, value.to_string());
            }
        }
    }

    fn missing_clocks(&self) -> Option<Notice> {
        let missing: Vec<_> = [("max_sclk", "max_sclk"), ("max_mclk", "hbmBandwidth")]
            .into_iter()
            .filter(|(clock, needed)| {
                self.fields.contains_key(*clock)
                    && self.fact(needed).is_none()
                    && self.fact(clock).is_none()
            })
            .map(|(clock, _)| format!("{clock}:MHZ"))
            .collect();
        (!missing.is_empty()).then(|| {
            let message = format!(
                "A clock of this {} was not recorded, so the peaks that need it are absent. Give it with --specs-correction \"{}\".",
                self.title(),
                missing.join(",")
            );
            Notice::new(NoticeCode::MachineFactMissing, message)
        })
    }
}
