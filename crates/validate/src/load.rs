//! Reads rule files, keeping the line of everything so that errors and hints can point at it.

use std::path::Path;

use gfxprof_base::{InputError, read_text};
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::spelling::{nearest, not_one_of};
use crate::{Comparison, GPU_CATEGORIES, GPU_METRICS, Query, TableRule, Target, builtin};

const TABLE_KEYS: [&str; 5] =
    ["name", "name_prefix", "required_columns", "min_rows", "validation_queries"];
const QUERY_KEYS: [&str; 7] = [
    "description",
    "query",
    "expected_result",
    "error_message",
    "comparison",
    "requires",
    "gpu_category_to_skip",
];

#[derive(Debug, Default)]
pub struct Loaded {
    pub rules: Vec<TableRule>,
    /// Keys and names that are ignored, but look like slips.
    pub hints: Vec<InputError>,
}

/// Loads a file, or with `builtin:NAME` a built-in set.
pub fn load(source: &Path) -> Result<Loaded, InputError> {
    if let Some(name) = source.to_str().and_then(|source| source.strip_prefix(builtin::PREFIX)) {
        return Ok(Loaded {
            rules: builtin::rules(name).map_err(|cause| InputError::new(source, cause))?,
            hints: Vec::new(),
        });
    }
    let text = read_text(source)?;
    let mut reader = Reader {
        path: source,
        text: &text,
        newlines: text.match_indices('\n').map(|(at, _)| at).collect(),
        hints: Vec::new(),
    };
    let root = serde_json::from_str(&text).map_err(|error| {
        let cause = error.to_string();
        let cause = cause.split(" at line ").next().unwrap_or(&cause);
        InputError::new(source, format!("not valid JSON: {cause} (column {})", error.column()))
            .at_line(error.line() as u64)
    })?;
    let root = reader.object(root, "a rule file", &["required_tables"])?;
    let tables: Vec<&RawValue> = reader.required(&root, "required_tables", "a list")?;
    let rules = tables.into_iter().map(|table| reader.table(table)).collect::<Result<_, _>>()?;
    Ok(Loaded { rules, hints: reader.hints })
}

struct Reader<'a> {
    path: &'a Path,
    text: &'a str,
    newlines: Vec<usize>,
    hints: Vec<InputError>,
}

struct Object<'a> {
    whole: &'a RawValue,
    what: &'static str,
    fields: IndexMap<String, &'a RawValue>,
}

impl<'a> Reader<'a> {
    /// Raw values are slices of the text, so their address gives their place.
    fn line(&self, value: &RawValue) -> u64 {
        let offset = value.get().as_ptr().addr() - self.text.as_ptr().addr();
        self.newlines.partition_point(|&newline| newline < offset) as u64 + 1
    }

    fn error(&self, value: &RawValue, cause: String) -> InputError {
        InputError::new(self.path, cause).at_line(self.line(value))
    }

    fn object(
        &mut self,
        whole: &'a RawValue,
        what: &'static str,
        keys: &[&str],
    ) -> Result<Object<'a>, InputError> {
        let fields: IndexMap<String, &RawValue> = serde_json::from_str(whole.get())
            .map_err(|_| self.error(whole, format!("{what} must be an object")))?;
        for (key, value) in
            fields.iter().filter(|(key, _)| !keys.contains(&key.as_str()) && !key.starts_with('_'))
        {
            if let Some(meant) =
                nearest(key, keys.iter().copied()).filter(|meant| !fields.contains_key(*meant))
            {
                self.hints.push(self.error(
                    value,
                    format!("the key \"{key}\" is ignored; did you mean \"{meant}\"?"),
                ));
            }
        }
        Ok(Object { whole, what, fields })
    }

    fn optional<T: Deserialize<'a>>(
        &self,
        object: &Object<'a>,
        key: &str,
        kind: &str,
    ) -> Result<Option<T>, InputError> {
        let parse = |value: &&'a RawValue| {
            serde_json::from_str(value.get())
                .map_err(|_| self.error(value, format!("\"{key}\" must be {kind}")))
        };
        object.fields.get(key).map_or(Ok(None), parse)
    }

    fn required<T: Deserialize<'a>>(
        &self,
        object: &Object<'a>,
        key: &str,
        kind: &str,
    ) -> Result<T, InputError> {
        let Some(value) = object.fields.get(key) else {
            let slip = object.fields.iter().find(|(other, _)| nearest(other, [key]).is_some());
            let hint = slip
                .map(|(other, value)| {
                    format!("; is \"{other}\" on line {} misspelt?", self.line(value))
                })
                .unwrap_or_default();
            return Err(
                self.error(object.whole, format!("{} needs the key \"{key}\"{hint}", object.what))
            );
        };
        serde_json::from_str(value.get())
            .map_err(|_| self.error(value, format!("\"{key}\" must be {kind}")))
    }

    fn table(&mut self, value: &'a RawValue) -> Result<TableRule, InputError> {
        let table = self.object(value, "a table rule", &TABLE_KEYS)?;
        let target = match (
            self.optional::<String>(&table, "name", "a string")?,
            self.optional(&table, "name_prefix", "a string")?,
        ) {
            (Some(_), Some(_)) => {
                return Err(self.error(
                    value,
                    "a table rule has \"name\" or \"name_prefix\", not both".into(),
                ));
            }
            (None, Some(prefix)) => Target::NamePrefix(prefix),
            _ => Target::Name(self.required(&table, "name", "a string").map_err(|error| {
                InputError {
                    cause: error.cause.replacen("\"name\"", "\"name\" or \"name_prefix\"", 1),
                    ..error
                }
            })?),
        };
        if target.label().trim_end_matches('*').is_empty() {
            return Err(self.error(value, "a table rule's name or prefix must not be empty".into()));
        }
        let queries: Vec<&RawValue> =
            self.optional(&table, "validation_queries", "a list")?.unwrap_or_default();
        Ok(TableRule {
            target,
            required_columns: self.required(&table, "required_columns", "a list of strings")?,
            min_rows: self
                .optional::<f64>(&table, "min_rows", "a number")?
                .map_or(1, |rows| rows.ceil() as u64),
            validation_queries: queries
                .into_iter()
                .map(|query| self.query(query))
                .collect::<Result<_, _>>()?,
            source: self.path.display().to_string(),
            line: Some(self.line(value)),
        })
    }

    fn query(&mut self, value: &'a RawValue) -> Result<Query, InputError> {
        let query = self.object(value, "a query", &QUERY_KEYS)?;
        let name = self
            .optional::<String>(&query, "comparison", "a string")?
            .unwrap_or_else(|| "equals".into());
        let Some((_, comparison)) = Comparison::NAMES.into_iter().find(|(known, _)| *known == name)
        else {
            return Err(self.error(
                query.fields["comparison"],
                not_one_of(&name, "comparison", &Comparison::NAMES.map(|(name, _)| name)),
            ));
        };
        let requires: Option<String> = self.optional(&query, "requires", "a string")?;
        let categories: Vec<String> =
            self.optional(&query, "gpu_category_to_skip", "a list of strings")?.unwrap_or_default();
        for (key, names, what, known) in [
            ("requires", requires.as_slice(), "GPU metric", &GPU_METRICS[..]),
            ("gpu_category_to_skip", &categories, "GPU category", &GPU_CATEGORIES),
        ] {
            for name in names.iter().filter(|name| !known.contains(&name.as_str())) {
                self.hints.push(self.error(query.fields[key], not_one_of(name, what, known)));
            }
        }
        Ok(Query {
            description: self.required(&query, "description", "a string")?,
            query: self.required(&query, "query", "a string")?,
            comparison,
            expected_result: self.required(
                &query,
                "expected_result",
                "a number, a string or null",
            )?,
            error_message: self.required(&query, "error_message", "a string")?,
            requires,
            gpu_category_to_skip: categories,
            line: Some(self.line(query.fields["query"])),
        })
    }
}
