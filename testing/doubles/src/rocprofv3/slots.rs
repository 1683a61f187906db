//! What the hardware can count at once. Written apart from the planner, which it checks.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};

const SLOTS: [(&str, usize); 9] = [
    ("SQ", 8),
    ("TA", 2),
    ("TD", 2),
    ("TCP", 4),
    ("TCC", 4),
    ("CPC", 2),
    ("CPF", 2),
    ("SPI", 6),
    ("GRBM", 2),
];

/// A counter's channels, and its reductions over them, all read one event.
pub fn event(counter: &str) -> &str {
    let name = counter.split('[').next().unwrap_or(counter);
    ["_sum", "_avr", "_min", "_max"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(name)
}

pub fn block(event: &str) -> &str {
    match event.split('_').next().unwrap_or(event) {
        "SQC" => "SQ",
        block => block,
    }
}

pub fn check<'a>(counters: impl IntoIterator<Item = &'a str>) -> Result<()> {
    let events: BTreeSet<_> = counters.into_iter().map(event).collect();
    for (name, slots) in SLOTS {
        let own: Vec<_> = events.iter().filter(|event| block(event) == name).collect();
        let needed = own.len() + own.iter().filter(|event| event.ends_with("_ACCUM")).count();
        ensure!(
            needed <= slots,
            "the request exceeds the hardware: {name} has {slots} slots and {own:?} need {needed}"
        );
    }
    Ok(())
}

pub fn is_counter(column: &str) -> bool {
    SLOTS.iter().any(|(name, _)| block(column) == *name)
}
