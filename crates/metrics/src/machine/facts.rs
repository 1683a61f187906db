//! The values of a machine's facts, and its measured ceilings.

use foldhash::HashMap;
use indexmap::IndexMap;

use super::fact::{Fact, positive};

#[derive(Clone, Debug, Default)]
pub struct Machine {
    /// `None` is a fact that was recorded without a usable value.
    facts: HashMap<Fact, Option<String>>,
    /// Fields that only the file knows.
    others: IndexMap<String, Option<String>>,
    ceilings: HashMap<String, f64>,
}

impl Machine {
    pub fn text(&self, fact: Fact) -> Option<&str> {
        self.facts.get(&fact)?.as_deref()
    }

    /// Never 0.
    pub fn number(&self, fact: Fact) -> Option<f64> {
        positive(self.facts.get(&fact)?.as_deref()?)
    }

    /// A column of `roofline.csv`, such as `HBMBw`. Never 0.
    pub fn ceiling(&self, column: &str) -> Option<f64> {
        self.ceilings.get(&ceiling_key(column)).copied()
    }

    /// What `$name` is in a formula: a fact by any of its names, or a measured ceiling such as `HBMBw_empirical_peak`.
    pub fn fact(&self, name: &str) -> Option<f64> {
        match ceiling_column(name) {
            Some(column) => self.ceiling(column),
            None => self.number(Fact::named(name)?),
        }
    }

    /// Whether [`Self::fact`] could know `name` on some machine.
    pub fn is_fact(name: &str) -> bool {
        Fact::named(name).is_some_and(Fact::is_number) || Self::is_ceiling(name)
    }

    /// Whether `$name` in a formula is a measured ceiling.
    pub fn is_ceiling(name: &str) -> bool {
        ceiling_column(name).is_some()
    }

    /// The instruction set, such as `gfx942`; empty if unknown.
    pub fn arch(&self) -> &str {
        self.text(Fact::Architecture).unwrap_or_default()
    }

    /// A short name, such as `MI300X (gfx942)` or `MI300X (gfx942, CPX)`.
    pub fn title(&self) -> String {
        let partition =
            self.text(Fact::ComputePartition).filter(|mode| !mode.eq_ignore_ascii_case("SPX"));
        let details = [self.text(Fact::Architecture), partition]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join(", ");
        let series = self.text(Fact::GpuSeries);
        let model = self
            .text(Fact::GpuModel)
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
        self.entries(Fact::label).map(|(label, value)| (label.into(), value.into())).collect()
    }

    /// The known facts under their newest `sysinfo.csv` names, followed by any that only the file knows.
    pub fn fields(&self) -> impl Iterator<Item = (&str, &str)> {
        self.entries(Fact::name)
    }

    fn entries(&self, key: fn(Fact) -> &'static str) -> impl Iterator<Item = (&str, &str)> {
        let facts = Fact::ALL.iter().filter_map(move |&fact| Some((key(fact), self.text(fact)?)));
        let others =
            self.others.iter().filter_map(|(name, value)| Some((name.as_str(), value.as_deref()?)));
        facts.chain(others)
    }

    /// Rewrites the recorded command, if there is one. A program's arguments often hold secrets.
    pub fn replace_command(&mut self, replace: impl FnOnce(&str) -> String) {
        if let Some(command) = self.text(Fact::Command).map(replace) {
            self.forget(Fact::Command);
            self.store(Fact::Command, &command);
        }
    }

    /// Takes one row of `roofline.csv`, where 0 stands for a ceiling that was not measured.
    pub fn set_ceilings(&mut self, ceilings: impl IntoIterator<Item = (String, f64)>) {
        let measured = ceilings.into_iter().filter(|(_, value)| value.is_finite() && *value > 0.0);
        self.ceilings =
            measured.map(|(column, value)| (ceiling_key(column.trim()), value)).collect();
    }

    /// Whether the file has a place for the fact, even an empty one.
    pub(super) fn is_recorded(&self, fact: Fact) -> bool {
        self.facts.contains_key(&fact)
    }

    pub(super) fn forget(&mut self, fact: Fact) {
        self.facts.remove(&fact);
    }

    /// A value that cannot be used leaves the earlier one in place.
    pub(super) fn store(&mut self, fact: Fact, value: &str) {
        let value = if fact.is_number() {
            let number = positive(value.trim()).filter(|&number| fact.allows(number));
            number.map(|number| number.to_string())
        } else if fact == Fact::Architecture {
            // Features follow the name, as in `gfx90a:sramecc+`.
            filled(value).and_then(|value| value.split(':').next()).map(str::to_ascii_lowercase)
        } else {
            filled(value).map(str::to_owned)
        };
        let slot = self.facts.entry(fact).or_default();
        *slot = value.or(slot.take());
    }

    pub(super) fn store_field(&mut self, name: &str, value: &str) {
        if let Some(fact) = Fact::named(name) {
            self.store(fact, value);
        } else if !name.is_empty() {
            let slot = self.others.entry(name.to_owned()).or_default();
            *slot = filled(value).map(str::to_owned).or(slot.take());
        }
    }
}

/// A cell's text, unless it is one of the placeholders that tools write for "unknown".
fn filled(cell: &str) -> Option<&str> {
    const BLANKS: [&str; 7] = ["", "N/A", "NA", "None", "nan", "null", "unknown"];
    Some(cell.trim()).filter(|text| !BLANKS.iter().any(|blank| blank.eq_ignore_ascii_case(text)))
}

/// The one spelling of a `roofline.csv` column.
fn ceiling_key(column: &str) -> String {
    column
        .to_ascii_lowercase()
        .replace("mfmafi8", "mfmai8")
        .replace("mfma_flops_f6f4", "mfmaf6f4flops")
}

/// The `roofline.csv` column that a variable such as `HBMBw_empirical_peak` stands for.
fn ceiling_column(variable: &str) -> Option<&str> {
    const SUFFIX: &str = "_empirical_peak";
    let (column, suffix) = variable.split_at_checked(variable.len().checked_sub(SUFFIX.len())?)?;
    suffix.eq_ignore_ascii_case(SUFFIX).then_some(column)
}
