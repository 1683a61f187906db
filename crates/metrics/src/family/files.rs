//! The families' files as text. They are part of the program, so a fault in them is a panic that the tests catch.

use std::fmt::Display;

use serde::Deserialize;

pub(crate) static FAMILY_FILES: &[FamilyFiles] = include!(concat!(env!("OUT_DIR"), "/families.rs"));

pub(crate) struct FamilyFiles {
    pub family: DataFile,
    pub hardware: DataFile,
    pub events: DataFile,
    pub terms: DataFile,
    pub sets: DataFile,
    pub diagnosis: DataFile,
    pub memory_chart: DataFile,
    /// In order of file name.
    pub blocks: &'static [DataFile],
}

pub(crate) struct DataFile {
    path: &'static str,
    text: &'static str,
}

impl DataFile {
    pub fn parse<T: Deserialize<'static>>(&self) -> T {
        toml::from_str(self.text).unwrap_or_else(|error| self.refuse(error))
    }

    pub fn refuse(&self, cause: impl Display) -> ! {
        panic!("{}: {cause}", self.path)
    }
}
