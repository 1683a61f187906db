//! The one HTML document, served or saved. Users' text enters it only as JSON.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::{Formatter, Serializer};
use serde_json::{Map, Value, json};

use crate::{Input, assets};

/// JSON texts, by "kind/route?query". They stay texts so that a page parses only those it shows.
pub type Answers = BTreeMap<String, String>;

#[derive(Serialize)]
struct Description<'a> {
    version: &'a str,
    inputs: Vec<Value>,
    runs: Vec<Value>,
    problem: Option<String>,
    answers: Option<&'a Answers>,
}

pub struct Contents<'a> {
    pub inputs: &'a [Input],
    /// The numbers and names of the runs to choose among.
    pub runs: &'a [(usize, String)],
    /// Why there are no inputs.
    pub problem: Option<String>,
    /// Those of a saved page.
    pub answers: Option<&'a Answers>,
}

/// 128 random bits.
pub fn secret() -> io::Result<String> {
    let half = || getrandom::u64().map_err(|error| io::Error::other(error.to_string()));
    Ok(format!("{:016x}{:016x}", half()?, half()?))
}

/// Returns its Content-Security-Policy.
pub fn write(out: &mut impl Write, contents: Contents) -> io::Result<String> {
    let Contents { inputs, runs, problem, answers } = contents;
    let (nonce, is_saved) = (secret()?, answers.is_some());
    let connect = if is_saved { "'none'" } else { "'self'" };
    let policy = format!(
        "default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; \
         img-src data: blob:; connect-src {connect}; base-uri 'none'; form-action 'none'"
    );
    let address = |name, text| if is_saved { data_url(text) } else { format!("/assets/{name}") };
    let imports: Map<String, Value> = assets::modules()
        .map(|(name, text)| (format!("gfxprof/{name}"), address(name, text).into()))
        .collect();
    write!(
        out,
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>gfxprof</title>
<link rel="icon" href="data:,">
<style nonce="{nonce}">{styles}</style>
<script type="importmap" nonce="{nonce}">{imports}</script>
</head>
<body data-busy>
<noscript>This page needs JavaScript.</noscript>
<script type="application/json" id="site">"#,
        styles = assets::styles(),
        imports = json!({ "imports": imports }),
    )?;
    let inputs = inputs.iter()
        .map(|input| json!({"kind": input.kind, "title": input.title, "preset": input.preset, "run": input.run}));
    let runs = runs.iter().map(|(number, name)| json!({"number": number, "name": name})).collect();
    Description {
        version: env!("CARGO_PKG_VERSION"),
        inputs: inputs.collect(),
        runs,
        problem,
        answers,
    }
    .serialize(&mut Serializer::with_formatter(&mut *out, InScript))?;
    writeln!(out, "</script>")?;

    let (library, library_text) = assets::ECHARTS;
    if is_saved {
        writeln!(out, r#"<script nonce="{nonce}">{library_text}</script>"#)?;
    } else {
        writeln!(out, r#"<script nonce="{nonce}" defer src="/assets/{library}"></script>"#)?;
        // Otherwise each level of imports would cost a round trip through the tunnel.
        for (name, _) in assets::modules() {
            writeln!(out, r#"<link rel="modulepreload" nonce="{nonce}" href="/assets/{name}">"#)?;
        }
    }
    writeln!(out, r#"<script type="module" nonce="{nonce}">import "gfxprof/app.js";</script>"#)?;
    writeln!(out, "</body>\n</html>")?;
    Ok(policy)
}

fn data_url(script: &str) -> String {
    let encoded: String = form_urlencoded::byte_serialize(script.as_bytes()).collect();
    // Only forms spell a space as a plus.
    format!("data:text/javascript;charset=utf-8,{}", encoded.replace('+', "%20"))
}

/// Writes JSON that cannot end the script element it stands in.
struct InScript;

impl Formatter for InScript {
    fn write_string_fragment<W>(&mut self, out: &mut W, text: &str) -> io::Result<()>
    where
        W: ?Sized + Write,
    {
        out.write_all(text.replace('<', "\\u003c").as_bytes())
    }
}
