//! A report before it is drawn.

use crate::Cell;

/// A footnote names this many rows and counts the rest.
const NAMED_ROWS: usize = 4;

#[derive(Clone, Debug, Default)]
pub struct Document {
    pub sections: Vec<Section>,
}

#[derive(Clone, Debug, Default)]
pub struct Section {
    /// May be empty.
    pub title: String,
    pub items: Vec<Item>,
}

#[derive(Clone, Debug)]
pub enum Item {
    Paragraph(String),
    Pairs(Vec<(String, String)>),
    Table(Table),
    /// Lines of fixed-width text, which may use box-drawing characters, and their footnotes.
    Diagram(Vec<String>, Vec<Footnote>),
}

#[derive(Clone, Debug, Default)]
pub struct Table {
    /// May be empty.
    pub title: String,
    pub columns: Vec<String>,
    /// The column that names a row. It and those before it repeat when a wide table is split.
    pub key: usize,
    /// One cell a column.
    pub rows: Vec<Vec<Cell>>,
}

/// What a mark or `N/A` means, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Footnote {
    pub sign: String,
    pub text: String,
}

impl Section {
    pub fn new(title: impl Into<String>, items: Vec<Item>) -> Self {
        Self { title: title.into(), items }
    }
}

impl Table {
    pub fn new(title: impl Into<String>, columns: impl IntoIterator<Item: Into<String>>) -> Self {
        Self {
            title: title.into(),
            columns: columns.into_iter().map(Into::into).collect(),
            ..Self::default()
        }
    }

    pub fn keyed_by(self, key: usize) -> Self {
        Self { key, ..self }
    }

    pub fn with_rows(self, rows: impl IntoIterator<Item = Vec<Cell>>) -> Self {
        Self { rows: rows.into_iter().collect(), ..self }
    }

    /// Whether a column holds words, which align left and may wrap.
    pub fn is_text(&self, column: usize) -> bool {
        self.rows.iter().any(|row| matches!(row[column], Cell::Text(_)))
    }

    /// Each mark and each reason once. A sign with several meanings names the rows of each.
    pub fn footnotes(&self) -> Vec<Footnote> {
        let mut uses: Vec<(String, &str, Vec<usize>)> = Vec::new();
        for (index, row) in self.rows.iter().enumerate() {
            let marks = row
                .iter()
                .flat_map(Cell::marks)
                .map(|mark| (mark.symbol.to_string(), &mark.meaning));
            let reasons = row.iter().filter_map(|cell| match cell {
                Cell::Absent(reason) => Some((cell.display(0), reason)),
                _ => None,
            });
            for (sign, meaning) in marks.chain(reasons) {
                match uses.iter_mut().find(|known| known.0 == sign && known.1 == meaning) {
                    Some((.., rows)) if rows.last() == Some(&index) => {}
                    Some((.., rows)) => rows.push(index),
                    None => uses.push((sign, meaning, vec![index])),
                }
            }
        }
        uses.sort_by(|a, b| a.0.cmp(&b.0));
        let notes = uses.iter().map(|(sign, meaning, rows)| {
            let ambiguous = uses.iter().filter(|other| other.0 == *sign).count() > 1;
            let text = if ambiguous {
                format!("{}: {meaning}", self.name_rows(rows))
            } else {
                (*meaning).to_owned()
            };
            Footnote { sign: sign.clone(), text }
        });
        notes.collect()
    }

    fn name_rows(&self, rows: &[usize]) -> String {
        if rows.len() == self.rows.len() && rows.len() > 1 {
            return "every row".into();
        }
        let names: Vec<String> =
            rows.iter().take(NAMED_ROWS).map(|&row| self.rows[row][self.key].display(0)).collect();
        match rows.len() - names.len() {
            0 => names.join(", "),
            more => format!("{} and {more} more", names.join(", ")),
        }
    }
}
