//! What `-b` and `explain` select.

use std::sync::Arc;

use super::{Catalogue, Metric, Table};
use crate::block;

/// Blocks that hold no metrics, and so are in no catalogue.
const FIXED_BLOCKS: [(u32, &str); 3] = [
    (block::TOP_STATS, "topstats"),
    (block::SYSTEM_INFO, "sysinfo"),
    (block::RAW_COUNTERS, "counters"),
];

/// A metric at its place in the report.
#[derive(Clone, Debug)]
pub struct Row {
    pub block: u32,
    pub table: u32,
    pub position: u32,
    pub per_channel: bool,
    pub metric: Arc<Metric>,
}

#[derive(Clone, Debug)]
pub struct Chosen {
    /// In catalogue order.
    pub rows: Vec<Row>,
    everything: bool,
    fixed_blocks: Vec<u32>,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct ChoiceError(String);

impl Chosen {
    pub fn has_block(&self, number: u32) -> bool {
        self.everything
            || self.names_block(number)
            || self.rows.iter().any(|row| row.block == number)
    }

    /// Whether a selector names this block of no metrics, which `all` does not.
    pub fn names_block(&self, number: u32) -> bool {
        self.fixed_blocks.contains(&number)
    }
}

impl Catalogue {
    pub fn rows(&self) -> impl Iterator<Item = Row> {
        let tables = self
            .blocks
            .iter()
            .flat_map(|block| block.tables.iter().map(|table| (block.number, table)));
        tables.flat_map(|(block, table)| {
            (0..).zip(&table.metrics).map(move |(position, metric)| Row {
                block,
                table: table.number,
                position,
                per_channel: table.per_channel,
                metric: metric.clone(),
            })
        })
    }

    pub fn table(&self, block: u32, table: u32) -> Option<&Table> {
        self.blocks
            .iter()
            .filter(|each| each.number == block)
            .flat_map(|block| &block.tables)
            .find(|each| each.number == table)
    }

    /// The union of what `selectors` name: numbers, aliases, hardware blocks, ids, id prefixes or `all`. None at all means `all`.
    pub fn choose(&self, selectors: &[String]) -> Result<Chosen, ChoiceError> {
        let rows: Vec<Row> = self.rows().collect();
        let mut wanted = vec![false; rows.len()];
        let mut chosen =
            Chosen { rows: Vec::new(), everything: selectors.is_empty(), fixed_blocks: Vec::new() };
        for selector in selectors
            .iter()
            .flat_map(|list| list.split([',', ' ']))
            .filter(|selector| !selector.is_empty())
        {
            let is_table = |numbers: &Vec<u32>| matches!(numbers[..], [_] | [_, 1] | [0, 2]);
            let block_number = numbers(selector).filter(is_table).map(|numbers| numbers[0]);
            let fixed = FIXED_BLOCKS.iter().find(|&&(number, alias)| {
                block_number == Some(number) || alias.eq_ignore_ascii_case(selector)
            });
            chosen.fixed_blocks.extend(fixed.map(|&(number, _)| number));
            chosen.everything |= selector.eq_ignore_ascii_case("all");
            let matches = self.matcher(selector);
            let mut found = fixed.is_some() || selector.eq_ignore_ascii_case("all");
            for (wanted, _) in wanted.iter_mut().zip(&rows).filter(|(_, row)| matches(row)) {
                (*wanted, found) = (true, true);
            }
            if !found {
                return Err(self.unknown(selector));
            }
        }
        chosen.rows = rows
            .into_iter()
            .zip(wanted)
            .filter(|&(_, wanted)| wanted || chosen.everything)
            .map(|(row, _)| row)
            .collect();
        Ok(chosen)
    }

    /// The rows that an id, a number or a metric's name stands for.
    pub fn find(&self, query: &str) -> Result<Vec<Row>, ChoiceError> {
        let query = query.trim();
        let named: Vec<Row> =
            self.rows().filter(|row| row.metric.name.eq_ignore_ascii_case(query)).collect();
        let matches = self.matcher(query);
        let rows = if named.is_empty() { self.rows().filter(matches).collect() } else { named };
        if rows.is_empty() { Err(self.unknown(query)) } else { Ok(rows) }
    }

    fn matcher<'a>(&self, selector: &'a str) -> Box<dyn Fn(&Row) -> bool + 'a> {
        let aliased = self.blocks.iter().find(|block| block.alias.eq_ignore_ascii_case(selector));
        if let Some(numbers) = numbers(selector).or(aliased.map(|block| vec![block.number])) {
            return Box::new(move |row| {
                numbers
                    .iter()
                    .zip([row.block, row.table, row.position])
                    .all(|(wanted, own)| *wanted == own)
            });
        }
        if let Some(hardware) = self
            .family()
            .counters()
            .block_names()
            .find(|block| block.eq_ignore_ascii_case(selector))
        {
            return Box::new(move |row| row.metric.hardware.iter().any(|block| block == hardware));
        }
        Box::new(move |row| {
            let within = |long: &str, short: &str| {
                long.split_at_checked(short.len()).is_some_and(|(head, tail)| {
                    head.eq_ignore_ascii_case(short) && (tail.is_empty() || tail.starts_with('.'))
                })
            };
            within(&row.metric.id, selector) || row.per_channel && within(selector, &row.metric.id)
        })
    }

    fn unknown(&self, selector: &str) -> ChoiceError {
        let table = numbers(selector)
            .and_then(|numbers| Some((numbers[0], self.table(numbers[0], *numbers.get(1)?)?)));
        let block = numbers(selector)
            .and_then(|numbers| self.blocks.iter().find(|block| block.number == numbers[0]));
        let lower = selector.to_lowercase();
        let likeness = |text: &str| {
            strsim::normalized_damerau_levenshtein(&lower, text)
                + f64::from(u8::from(text.contains(&lower)))
        };
        let mut near: Vec<_> = self
            .rows()
            .map(|row| {
                (
                    likeness(&row.metric.id).max(likeness(&row.metric.name.to_lowercase())),
                    row.metric,
                )
            })
            .collect();
        near.retain(|(likeness, _)| *likeness > 0.7);
        near.sort_by(|left, right| right.0.total_cmp(&left.0));
        let hint = if let Some((block, table)) = table {
            format!(
                "table {block}.{} has rows 0 to {}",
                table.number,
                table.metrics.len().saturating_sub(1)
            )
        } else if let Some(block) = block {
            format!(
                "its tables are {}",
                list(block.tables.iter().map(|table| format!("{}.{}", block.number, table.number)))
            )
        } else if numbers(selector).is_none() && !near.is_empty() {
            format!("near it: {}", list(near.iter().take(6).map(|(_, metric)| metric.id.clone())))
        } else {
            let mut blocks: Vec<_> = self
                .blocks
                .iter()
                .map(|block| (block.number, block.alias.as_str()))
                .chain(FIXED_BLOCKS)
                .collect();
            blocks.sort();
            blocks.dedup();
            let blocks = list(blocks.iter().map(|(number, alias)| format!("{number} {alias}")));
            format!("the blocks are {blocks}; --list-metrics shows their metrics")
        };
        let place = if self.arch.is_empty() { String::new() } else { format!(" on {}", self.arch) };
        ChoiceError(format!("no block or metric `{selector}`{place}: {hint}"))
    }
}

fn numbers(selector: &str) -> Option<Vec<u32>> {
    selector
        .split('.')
        .map(|part| part.parse().ok())
        .collect::<Option<Vec<_>>>()
        .filter(|parts| parts.len() <= 3)
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}
