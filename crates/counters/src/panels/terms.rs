//! Users' own named formulas, which rocprof-compute calls collectables.

use std::path::Path;

use foldhash::HashMap;
use gfxprof_base::InputError;
use gfxprof_metrics::Machine;
use gfxprof_metrics::formula::{Expr, Formula};
use indexmap::IndexMap;
use serde_saphyr::Spanned;

use super::{file, spelling};

/// Everything that reads a formula writes its terms out and recurses, so a term's full form is limited.
const MOST_PARTS: usize = 10_000;
const MOST_LEVELS: usize = 300;

pub(super) fn add(path: &Path, terms: &mut HashMap<String, Formula>) -> Result<(), InputError> {
    let mut texts: IndexMap<String, Spanned<String>> = file::read(path)?;
    // A fact stays the machine's, so that --specs-correction still reaches it.
    texts.retain(|name, _| !Machine::is_fact(name));
    let fail = |name: &String, cause| {
        InputError::new(path, format!("{name}: {cause}")).at_line(texts[name].defined.line())
    };
    for (name, text) in &texts {
        terms.insert(
            name.clone(),
            spelling::formula(Some(&text.value), None).map_err(|cause| fail(name, cause))?,
        );
    }
    match texts.keys().find(|name| !is_within_limits(&terms[*name], terms)) {
        Some(name) => Err(fail(
            name,
            format!(
                "it is defined in a circle, or written out it passes the limit of {MOST_PARTS} parts or {MOST_LEVELS} levels"
            ),
        )),
        None => Ok(()),
    }
}

fn is_within_limits(formula: &Formula, terms: &HashMap<String, Formula>) -> bool {
    let mut pending = vec![(formula, 0)];
    for _ in 0..=MOST_PARTS {
        let Some((formula, level)) = pending.pop() else { return true };
        if level > MOST_LEVELS {
            break;
        }
        let parts = match &**formula {
            Expr::Binary(_, left, right) => vec![left, right],
            Expr::If { condition, then, otherwise } => vec![condition, then, otherwise],
            Expr::Call(_, arguments) => arguments.iter().collect(),
            Expr::Variable(name) => terms.get(name).into_iter().collect(),
            _ => Vec::new(),
        };
        pending.extend(parts.into_iter().map(|part| (part, level + 1)));
    }
    false
}
