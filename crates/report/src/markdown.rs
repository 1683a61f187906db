//! GitHub-flavoured Markdown.

use std::io::{self, Write};

use gfxprof_base::printable;

use crate::{Document, Footnote, Item, Table};

pub fn write_markdown(
    out: &mut impl Write,
    document: &Document,
    decimals: usize,
) -> io::Result<()> {
    for section in &document.sections {
        heading(out, "##", &section.title)?;
        for item in &section.items {
            match item {
                Item::Paragraph(text) => writeln!(out, "{}\n", escape(text))?,
                Item::Pairs(pairs) => list(out, pairs.iter().map(|(key, value)| (key, value)))?,
                Item::Table(rows) => table(out, rows, decimals)?,
                Item::Diagram(lines, notes) => {
                    // Unlike a fence, an indented block cannot be closed by its own text.
                    lines.iter().try_for_each(|line| writeln!(out, "    {}", printable(line)))?;
                    writeln!(out)?;
                    footnotes(out, notes)?;
                }
            }
        }
    }
    Ok(())
}

fn heading(out: &mut impl Write, level: &str, title: &str) -> io::Result<()> {
    if title.is_empty() { Ok(()) } else { writeln!(out, "{level} {}\n", escape(title)) }
}

fn list<'a>(
    out: &mut impl Write,
    pairs: impl Iterator<Item = (&'a String, &'a String)>,
) -> io::Result<()> {
    for (key, value) in pairs {
        writeln!(out, "- **{}** {}", escape(key), escape(value))?;
    }
    writeln!(out)
}

fn footnotes(out: &mut impl Write, notes: &[Footnote]) -> io::Result<()> {
    if notes.is_empty() {
        Ok(())
    } else {
        list(out, notes.iter().map(|note| (&note.sign, &note.text)))
    }
}

fn table(out: &mut impl Write, table: &Table, decimals: usize) -> io::Result<()> {
    heading(out, "###", &table.title)?;
    let mut line = |cells: Vec<String>| writeln!(out, "| {} |", cells.join(" | "));
    line(table.columns.iter().map(|name| escape(name)).collect())?;
    line(
        (0..table.columns.len())
            .map(|column| if table.is_text(column) { "---" } else { "--:" }.into())
            .collect(),
    )?;
    for row in &table.rows {
        line(row.iter().map(|cell| escape(&(cell.display(decimals) + &cell.symbols()))).collect())?;
    }
    writeln!(out)?;
    footnotes(out, &table.footnotes())
}

fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for letter in printable(text).chars() {
        if r"\`*_[]<>|&~#$".contains(letter) {
            escaped.push('\\');
        }
        escaped.push(letter);
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Cell, Section};

    #[test]
    fn text_cannot_break_out_of_its_cell() {
        let rows = [vec![Cell::text("a|<b>\n*"), Cell::Absent("not collected".into())]];
        let items = vec![Item::Table(Table::new("", ["Name", "Avg"]).with_rows(rows))];
        let mut out = Vec::new();
        write_markdown(&mut out, &Document { sections: vec![Section::new("", items)] }, 2).unwrap();
        let expected = "| Name | Avg |\n| --- | --: |\n| a\\|\\<b\\>\\\\n\\* | N/A |\n\n- **N/A** not collected\n\n";
        assert_eq!(String::from_utf8(out).unwrap(), expected);
    }
}
