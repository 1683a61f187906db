//! A Parquet file of flat columns, written row by row in bounded memory.

use std::io;
use std::sync::Arc;

use foldhash::HashMap;
use gfxprof_base::Draft;
use parquet::basic::{Compression, Encoding, LogicalType, Repetition, Type as Physical};
use parquet::data_type::{ByteArray, ByteArrayType, DoubleType, Int64Type};
use parquet::errors::ParquetError;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::schema::types::Type;

/// A row group ends at whichever comes first.
const GROUP_CELLS: usize = 1 << 20;
const GROUP_TEXT_BYTES: usize = 8 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Integer,
    Float,
    /// Dictionary-encoded.
    Text,
}

/// Any column can hold nulls.
#[derive(Clone, Debug)]
pub struct Column {
    pub name: String,
    pub kind: Kind,
}

impl Column {
    pub fn new(name: impl Into<String>, kind: Kind) -> Self {
        Self { name: name.into(), kind }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum Value<'a> {
    Null,
    Integer(i64),
    Float(f64),
    Text(&'a str),
}

impl From<u64> for Value<'_> {
    /// Numbers from 2^63 up keep their bits and read as negative.
    fn from(number: u64) -> Self {
        Self::Integer(number as i64)
    }
}

impl From<u32> for Value<'_> {
    fn from(number: u32) -> Self {
        Self::Integer(number.into())
    }
}

impl From<f64> for Value<'_> {
    fn from(number: f64) -> Self {
        Self::Float(number)
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(text)
    }
}

impl<T: Into<Self>> From<Option<T>> for Value<'_> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

enum Values {
    Integers(Vec<i64>),
    Floats(Vec<f64>),
    /// Places in the group's texts.
    Texts(Vec<u32>),
}

/// One column of the row group being filled.
struct Chunk {
    values: Values,
    /// 1 for a value and 0 for a null.
    levels: Vec<i16>,
}

/// The distinct texts of a row group.
#[derive(Default)]
struct Texts {
    places: HashMap<Box<str>, u32>,
    values: Vec<ByteArray>,
    bytes: usize,
}

impl Texts {
    fn place(&mut self, text: &str) -> u32 {
        self.places.get(text).copied().unwrap_or_else(|| {
            let place = self.values.len() as u32;
            self.places.insert(text.into(), place);
            self.values.push(text.into());
            self.bytes += text.len();
            place
        })
    }
}

pub struct TableWriter {
    file: SerializedFileWriter<Draft>,
    chunks: Vec<Chunk>,
    texts: Texts,
    rows: usize,
}

impl TableWriter {
    pub fn new(file: Draft, columns: &[Column]) -> io::Result<Self> {
        let mut properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_dictionary_enabled(false)
            .set_statistics_enabled(EnabledStatistics::Chunk);
        let (mut fields, mut chunks) = (Vec::new(), Vec::new());
        for Column { name, kind } in columns {
            let path = || name.as_str().into();
            let (physical, logical, values) = match kind {
                Kind::Integer => {
                    properties =
                        properties.set_column_encoding(path(), Encoding::DELTA_BINARY_PACKED);
                    (Physical::INT64, None, Values::Integers(Vec::new()))
                }
                Kind::Float => (Physical::DOUBLE, None, Values::Floats(Vec::new())),
                Kind::Text => {
                    properties = properties
                        .set_column_dictionary_enabled(path(), true)
                        .set_column_statistics_enabled(path(), EnabledStatistics::None);
                    (Physical::BYTE_ARRAY, Some(LogicalType::String), Values::Texts(Vec::new()))
                }
            };
            let field = Type::primitive_type_builder(name, physical).with_logical_type(logical);
            fields.push(Arc::new(field.with_repetition(Repetition::OPTIONAL).build()?));
            chunks.push(Chunk { values, levels: Vec::new() });
        }
        let schema = Type::group_type_builder("schema").with_fields(fields).build()?;
        let file = SerializedFileWriter::new(file, schema.into(), properties.build().into())?;
        Ok(Self { file, chunks, texts: Texts::default(), rows: 0 })
    }

    /// Takes one value a column, each of its column's kind or null.
    pub fn row(&mut self, row: &[Value]) -> io::Result<()> {
        assert_eq!(row.len(), self.chunks.len(), "a row has one value a column");
        for (Chunk { values, levels }, value) in self.chunks.iter_mut().zip(row) {
            levels.push(i16::from(!matches!(value, Value::Null)));
            match (values, *value) {
                (_, Value::Null) => {}
                (Values::Integers(values), Value::Integer(value)) => values.push(value),
                (Values::Floats(values), Value::Float(value)) => values.push(value),
                (Values::Texts(values), Value::Text(text)) => {
                    let same =
                        |&last: &u32| self.texts.values[last as usize].data() == text.as_bytes();
                    let repeated = values.last().copied().filter(same);
                    values.push(repeated.unwrap_or_else(|| self.texts.place(text)));
                }
                _ => panic!("{value:?} is not of its column's kind"),
            }
        }
        self.rows += 1;
        if self.rows * row.len() >= GROUP_CELLS || self.texts.bytes >= GROUP_TEXT_BYTES {
            self.write_group().map_err(io_error)?;
        }
        Ok(())
    }

    fn write_group(&mut self) -> Result<(), ParquetError> {
        let (mut group, texts) = (self.file.next_row_group()?, std::mem::take(&mut self.texts));
        for chunk in &mut self.chunks {
            let mut column = group.next_column()?.expect("the schema has one column a chunk");
            chunk.drain_into(&mut column, &texts.values)?;
            column.close()?;
        }
        self.rows = 0;
        group.close().map(drop)
    }

    pub fn finish(mut self) -> io::Result<()> {
        if self.rows > 0 {
            self.write_group().map_err(io_error)?;
        }
        self.file.close().map(drop).map_err(io_error)
    }
}

/// A failed write has named its file already, and Parquet's wrapping would repeat that.
fn io_error(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(cause) => io::Error::other(cause),
        other => other.into(),
    }
}

impl Chunk {
    fn drain_into(
        &mut self,
        column: &mut SerializedColumnWriter,
        texts: &[ByteArray],
    ) -> Result<(), ParquetError> {
        let levels = Some(&self.levels[..]);
        match &mut self.values {
            Values::Integers(values) => column.typed::<Int64Type>().write_batch(
                values.drain(..).as_slice(),
                levels,
                None,
            )?,
            Values::Floats(values) => column.typed::<DoubleType>().write_batch(
                values.drain(..).as_slice(),
                levels,
                None,
            )?,
            Values::Texts(places) => {
                let values: Vec<_> =
                    places.drain(..).map(|place| texts[place as usize].clone()).collect();
                column.typed::<ByteArrayType>().write_batch(&values, levels, None)?
            }
        };
        self.levels.clear();
        Ok(())
    }
}
