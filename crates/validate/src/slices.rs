//! What rocprofiler-systems' `validate-perfetto-proto.py` checks, as rules on the tables of a Perfetto trace.

use crate::Comparison::{Equals, GreaterThan};
use crate::{Query, TableRule};

/// How many slices of one name there are at one depth.
pub struct Label {
    pub name: String,
    /// The slices' name need only contain `name`.
    pub is_part: bool,
    pub depth: u64,
    pub count: u64,
}

#[derive(Default)]
pub struct SliceChecks {
    /// In the order in which the names first occur, and for one name in which its depths do.
    pub labels: Vec<Label>,
    /// Those of the slices that the labels tell of; all if it is empty.
    pub categories: Vec<String>,
    /// Annotations, and how many slices have each.
    pub keys: Vec<(String, u64)>,
    /// Parts of the names of counter tracks, whose values must add up to more than 0.
    pub counters: Vec<String>,
}

fn literal(text: &str) -> String {
    format!("'{}'", text.replace('\'', "''"))
}

impl SliceChecks {
    pub fn rules(&self) -> Vec<TableRule> {
        let labels = self.labels.iter().enumerate().map(|(place, label)| self.label(place, label));
        let keys = self.keys.iter().map(|(key, count)| {
            let condition = format!("key = {}", literal(&format!("debug.{key}")));
            Query::count(Equals, *count, &format!("slices with the annotation {key}"), &condition)
        });
        let counters = self.counters.iter().map(|name| {
            let sql = format!(
                "SELECT total(value) FROM counter WHERE track_id IN (SELECT id FROM counter_track WHERE name LIKE {})",
                literal(&format!("%{name}%"))
            );
            Query::new(format!("the values of {name} add up to more than 0"), sql, GreaterThan, 0)
        });
        let rules = [
            TableRule::new("slice", "name category depth", 0, labels),
            TableRule::new("args", "key", 0, keys),
            TableRule::new("counter", "track_id value", 0, counters),
        ];
        let asked = rules.into_iter().filter(|rule| !rule.validation_queries.is_empty());
        asked.map(|rule| TableRule { source: "the command line".into(), ..rule }).collect()
    }

    fn label(&self, place: usize, Label { name, is_part, depth, count }: &Label) -> Query {
        let categories = Vec::from_iter(self.categories.iter().map(|it| literal(it))).join(", ");
        let only = match categories.as_str() {
            "" => String::new(),
            list => format!(" WHERE category IN ({list})"),
        };
        let is_named = match is_part {
            true => format!("instr(name, {})", literal(name)),
            false => format!("name = {}", literal(name)),
        };
        let sql = format!(
            "SELECT coalesce(max(slices), 0) FROM (SELECT name, depth, count(*) AS slices FROM slice{only} \
             GROUP BY name, depth ORDER BY min(min(id)) OVER (PARTITION BY name), min(id) LIMIT 1 OFFSET {place}) \
             WHERE {is_named} AND depth = {depth}"
        );
        let description = format!("label {} is {name}, {count} times at depth {depth}", place + 1);
        Query::new(description, sql, Equals, *count)
    }
}
