//! Answers many queries with few scans.
//!
//! rocpd's views are joins, and rule files count the rows of the same few again and again. Counts over the same `FROM`
//! become one scan with a `FILTER` each, and scans run side by side. SQLite still evaluates every condition as written.

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use gfxprof_base::in_order_holding;
use indexmap::{IndexMap, IndexSet};
use regex::Regex;
use serde_json::Value;

use crate::sandbox::Sandbox;

pub(crate) type Answers = HashMap<String, Result<Value, String>>;

/// Well under SQLite's limit on result columns.
const COUNTS_A_SCAN: usize = 200;

/// One table, or tables joined on a column each: without its `WHERE`, any other `FROM` could be a cross product.
static COUNT: LazyLock<Regex> = LazyLock::new(|| {
    let (table, alias) = (r"(?:\w+|`\w+`)", r"(?:\s+(?:as\s+)?\w+)??");
    let join = format!(
        r"\s+(?:inner\s+)?join\s+{table}{alias}\s+on\s+\w+\.\w+\s*=\s*\w+\.\w+(?:\s+and\s+\w+\.\w+\s*=\s*\w+\.\w+)*"
    );
    let select = r"^\s*select\s+count\s*\(\s*\*\s*\)(?:\s+(?:as\s+)?\w+)?\s+from\s+";
    Regex::new(&format!(r"(?is-u){select}(?<from>{table}{alias}(?:{join})*)(?:\s+where\s(?<condition>(?u:.)*?))?[\s;]*$")).expect("the pattern is valid")
});

/// The queries of a job, each with its condition if the job is a shared scan.
type Job<'a> = (Option<String>, &'a [(&'a str, &'a str)]);

pub(crate) fn answer(
    queries: &IndexSet<String>,
    views: &HashSet<&str>,
    threads: usize,
    connect: &(dyn Fn() -> Result<Sandbox, String> + Sync),
) -> Result<Answers, String> {
    let mut groups = IndexMap::<Result<String, &str>, Vec<(&str, &str)>>::new();
    for sql in queries {
        let parts = COUNT.captures(sql);
        let from = parts.as_ref().map(|parts| {
            parts["from"].replace('`', "").split_whitespace().collect::<Vec<_>>().join(" ")
        });
        let condition = parts
            .and_then(|parts| parts.name("condition"))
            .map_or("1", |condition| condition.as_str());
        groups.entry(from.ok_or(sql)).or_default().push((sql, condition));
    }
    // A LIMIT keeps SQLite from inlining the view, which would compute a column anew for each condition that names it.
    let source = |from: &String| {
        if views.contains(from.as_str()) {
            format!("(SELECT * FROM `{from}` LIMIT -1) AS `{from}`")
        } else {
            from.clone()
        }
    };
    let mut jobs: Vec<Job> = Vec::new();
    for (from, members) in &groups {
        jobs.extend(members.chunks(COUNTS_A_SCAN).map(|members| {
            let shared = if members.len() > 1 { from.as_ref().ok().map(source) } else { None };
            (shared, members)
        }));
    }
    // Views are the slow ones, and should not be left for last.
    jobs.sort_by_key(|(source, _)| !source.as_ref().is_some_and(|source| source.starts_with('(')));

    let (mut jobs, mut answers) = (jobs.into_iter(), Answers::default());
    let work = |sandbox: &mut Option<Sandbox>, job: Job| {
        let sandbox = match sandbox {
            Some(sandbox) => sandbox,
            None => sandbox.insert(connect()?),
        };
        Ok(run(sandbox, job))
    };
    let keep = |found: Answers| {
        answers.extend(found);
        Ok(())
    };
    // Answers are tiny, so any number may wait behind a slow scan.
    in_order_holding(usize::MAX, threads, || None, |_| Ok::<_, String>(jobs.next()), work, keep)?;
    Ok(answers)
}

fn run(sandbox: &Sandbox, (source, members): Job) -> Answers {
    let mut answers = Answers::default();
    if let Some(source) = source {
        let select = |conditions: &[&str]| {
            let counts: Vec<String> = conditions
                .iter()
                .map(|condition| format!("COUNT(*) FILTER (WHERE {condition}\n)"))
                .collect();
            format!("SELECT {} FROM {source}", counts.join(", "))
        };
        // What follows WHERE is a plain condition only if it compiles both ways.
        let fits = |(sql, condition): &(&str, &str)| {
            sandbox.check(sql).and(sandbox.check(&select(&[condition]))).is_ok()
        };
        let (shared, conditions): (Vec<&str>, Vec<&str>) =
            members.iter().copied().filter(fits).unzip();
        let counts = sandbox.rows(&select(&conditions), 1, |row| {
            (0..shared.len()).map(|column| row.get(column)).collect::<Result<Vec<i64>, _>>()
        });
        // If the scan fails, its queries run one by one, so that only the one at fault fails.
        answers.extend(
            shared
                .iter()
                .zip(counts.into_iter().flatten().flatten())
                .map(|(sql, count)| (sql.to_string(), Ok(count.into()))),
        );
    }
    for (sql, _) in members {
        answers.entry(sql.to_string()).or_insert_with(|| sandbox.value(sql));
    }
    answers
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use rusqlite::Connection;

    use super::*;

    fn connect() -> Result<Sandbox, String> {
        let connection = Connection::open_in_memory().unwrap();
        let tables = "CREATE TABLE t (a INTEGER, b TEXT COLLATE NOCASE); INSERT INTO t VALUES (1, 'x'), (2, 'X'), (2, NULL), (NULL, '{');
                      CREATE VIEW v AS SELECT a, b, (SELECT max(a) FROM t) AS top FROM t";
        connection.execute_batch(tables).unwrap();
        Ok(Sandbox::new(connection, Duration::from_secs(5)).unwrap())
    }

    #[test]
    fn shared_scans_give_what_each_query_gives_alone() {
        let sources = ["t", "v", "v AS w", "t JOIN v w ON t.a = w.a", "t, v w", "missing"];
        let endings = [
            "",
            ";",
            "WHERE a = '2'",
            "where b = 'x' ;",
            "WHERE t.b IS NULL OR 0",
            "WHERE a = top",
            "WHERE rowid > 1",
            "WHERE a > 0 GROUP BY a",
            "WHERE 0 GROUP BY a",
            "WHERE a > 0 LIMIT 0",
            "WHERE a = 1 UNION SELECT 0",
            "WHERE a = 1 -- note",
            "WHERE b = ';é'",
            "WHERE nope",
            "WHERE json_extract(b, '$.k')",
            "WHERE 1), COUNT(*) FILTER (WHERE 0",
            "WHERE a IN (SELECT a FROM t WHERE b = v.b)",
            "WHERE 1; SELECT 2",
        ];
        let sql = |source, ending| format!("SELECT COUNT(*) as count FROM {source} {ending}");
        let queries: IndexSet<String> = sources
            .iter()
            .flat_map(|source| endings.iter().map(move |ending| sql(source, ending)))
            .collect();
        let alone = connect().unwrap();
        for queries in
            [queries.clone(), queries.into_iter().filter(|sql| !sql.contains("json")).collect()]
        {
            let answers = answer(&queries, &["v"].into_iter().collect(), 2, &connect).unwrap();
            queries.iter().for_each(|sql| assert_eq!(answers[sql], alone.value(sql), "{sql}"));
        }
    }

    #[test]
    fn only_counts_over_keyed_joins_are_shared() {
        let from = |sql| COUNT.captures(sql).map(|parts| parts["from"].to_owned());
        assert_eq!(
            from("SELECT COUNT(*) FROM regions WHERE name IS NULL;").as_deref(),
            Some("regions")
        );
        assert_eq!(
            from("select count(*) as count from e event JOIN p info ON event.p = info.id WHERE 1")
                .as_deref(),
            Some("e event JOIN p info ON event.p = info.id")
        );
        assert_eq!(from("SELECT COUNT(*) FROM a, b WHERE a.x = b.x"), None);
        assert_eq!(from("SELECT COUNT(*) FROM a JOIN b WHERE a.x = b.x"), None);
    }
}
