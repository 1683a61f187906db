//! The formats that a report can be asked for.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Text,
    Markdown,
    Html,
    Csv,
    Json,
    Junit,
    // Only some reports have the rest, and each has a writer of its own for them.
    Svg,
    Sqlite,
    Parquet,
}

impl Format {
    pub const ALL: [Self; 9] = [
        Self::Text,
        Self::Markdown,
        Self::Html,
        Self::Csv,
        Self::Json,
        Self::Junit,
        Self::Svg,
        Self::Sqlite,
        Self::Parquet,
    ];

    /// Its usual name, then its other spellings. The extension is among them.
    pub fn names(self) -> &'static [&'static str] {
        match self {
            Self::Text => &["text", "txt", "console", "stdout"],
            Self::Markdown => &["md", "markdown"],
            Self::Html => &["html", "htm"],
            Self::Csv => &["csv"],
            Self::Json => &["json"],
            Self::Junit => &["junit", "xml"],
            Self::Svg => &["svg"],
            Self::Sqlite => &["db"],
            Self::Parquet => &["parquet"],
        }
    }

    pub fn extension(self) -> &'static str {
        match self {
            Self::Text => "txt",
            Self::Junit => "xml",
            format => format.names()[0],
        }
    }

    /// By any of its names or by its extension, in either case.
    pub fn named(name: &str) -> Option<Self> {
        let name = name.to_ascii_lowercase();
        Self::ALL.into_iter().find(|format| format.names().contains(&name.as_str()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_extension_gives_its_format_back() {
        assert_eq!(Format::ALL.map(|it| Format::named(it.extension())), Format::ALL.map(Some));
        assert_eq!(Format::named("Markdown"), Some(Format::Markdown));
        assert_eq!(Format::named("pdf"), None);
    }
}
