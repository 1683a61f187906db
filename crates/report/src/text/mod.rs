//! Plain text that fits a terminal.

mod style;
mod table;
mod words;

use std::io::{self, Write};

use unicode_width::UnicodeWidthStr;

use crate::{Document, Footnote, Item};
pub use style::TextStyle;
use style::{BOLD, DIM};
use words::wrap;

impl TextStyle {
    fn paragraph(&self, text: &str) -> Vec<String> {
        wrap(&self.clean(text), self.width)
    }

    fn heading(&self, title: &str) -> Vec<String> {
        self.paragraph(title)
            .iter()
            .filter(|line| !line.is_empty())
            .map(|line| self.paint(BOLD, line))
            .collect()
    }

    fn pairs<'a>(&self, pairs: impl Iterator<Item = (&'a String, &'a String)>) -> Vec<String> {
        let pairs: Vec<_> =
            pairs.map(|(key, value)| (self.clean(key), self.clean(value))).collect();
        let keys = pairs.iter().map(|(key, _)| key.width()).max().unwrap_or(0).min(self.width / 2);
        let lines = pairs.iter().flat_map(|(key, value)| {
            table::side_by_side(&[
                (wrap(key, keys), keys),
                (wrap(value, self.width - keys - table::GAP), 0),
            ])
        });
        lines.collect()
    }

    fn footnotes(&self, notes: &[Footnote]) -> Vec<String> {
        let lines = self.pairs(notes.iter().map(|note| (&note.sign, &note.text)));
        lines.iter().map(|line| self.paint(DIM, line)).collect()
    }

    fn item(&self, item: &Item) -> Vec<String> {
        match item {
            Item::Paragraph(text) => self.paragraph(text),
            Item::Pairs(pairs) => self.pairs(pairs.iter().map(|(key, value)| (key, value))),
            Item::Table(rows) => {
                let mut lines = self.heading(&rows.title);
                lines.extend(table::lines(rows, self));
                lines.extend(self.footnotes(&rows.footnotes()));
                lines
            }
            Item::Diagram(lines, notes) => {
                lines.iter().map(|line| self.clean(line)).chain(self.footnotes(notes)).collect()
            }
        }
    }
}

pub fn write_text(out: &mut impl Write, document: &Document, style: &TextStyle) -> io::Result<()> {
    let mut gap = "";
    for section in &document.sections {
        let mut lines = style.heading(&section.title);
        for item in &section.items {
            if !lines.is_empty() && matches!(item, Item::Table(table) if !table.title.is_empty()) {
                lines.push(String::new());
            }
            lines.append(&mut style.item(item));
            out.write_all(std::mem::replace(&mut gap, "\n").as_bytes())?;
            lines.drain(..).try_for_each(|line| writeln!(out, "{line}"))?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Cell, Mark, Section, Table};

    fn draw(table: Table, width: usize) -> String {
        let document = Document { sections: vec![Section::new("", vec![Item::Table(table)])] };
        let mut out = Vec::new();
        write_text(&mut out, &document, &TextStyle { width, ascii: true, ..TextStyle::default() })
            .unwrap();
        String::from_utf8(out).unwrap()
    }

    #[test]
    fn numbers_align_and_signs_are_explained() {
        let rows = [
            vec![
                Cell::text("Hits"),
                Cell::marked(1200.0, vec![Mark { symbol: '!', meaning: "above peak".into() }]),
            ],
            vec![Cell::text("a\x1b[2J"), Cell::number(3.5)],
            vec![Cell::text("Stalls"), Cell::Absent("not collected".into())],
        ];
        let expected = [
            "Metric           Avg",
            "---------------------",
            "Hits        1,200.00!",
            r"a\u{1b}[2J      3.50",
            "Stalls           N/A",
            "!    above peak",
            "N/A  not collected",
        ];
        assert_eq!(
            draw(Table::new("", ["Metric", "Avg"]).with_rows(rows), 80).lines().collect::<Vec<_>>(),
            expected
        );
    }

    #[test]
    fn a_wide_table_fits_and_loses_nothing() {
        let row = [Cell::text("x".repeat(200))]
            .into_iter()
            .chain((1..=9).map(|n| Cell::Integer(n * 1_111_111)));
        let table = Table::new("", "n a b c d e f g h i".split(' ')).with_rows([row.collect()]);
        for width in [40, 80, 120] {
            let text = draw(table.clone(), width);
            assert!(text.lines().all(|line| line.len() <= width), "{text}");
            assert!((1..=9).all(|n| text.contains(&format!("{n},{n}{n}{n},{n}{n}{n}"))), "{text}");
            assert_eq!(text.matches('x').count() % 200, 0);
        }
    }
}
