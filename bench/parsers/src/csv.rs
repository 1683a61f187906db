//! The CSV reader against the csv crate, which reuses one record of bytes.

use std::path::Path;

use gfxprof_base::{InputError, Progress};
use gfxprof_csv::{Chunk, CsvFile, Cursor};

use crate::measure::compare;

/// Sums the length of each row's name, which is in column 1, and some of its numbers.
fn sum_with_ours(path: &Path, columns: &[usize]) -> u64 {
    let file = CsvFile::open(path, &["Kernel_Name"], &Progress::default()).unwrap();
    let parse = |_: &mut (), chunk: Chunk| {
        let (mut row, mut sum) = (Cursor::new(chunk.header, chunk.bytes), 0u64);
        while row.advance()? {
            sum = sum.wrapping_add(row.field(1).raw().len() as u64 - 2);
            for &column in columns {
                sum = sum.wrapping_add(row.field(column).integer()?.unwrap());
            }
        }
        Ok(sum)
    };
    let mut total = 0u64;
    let add = |sum| {
        total = total.wrapping_add(sum);
        Ok::<_, InputError>(())
    };
    file.read(1, || (), parse, add).unwrap();
    total
}

fn sum_with_crate(path: &Path, columns: &[usize]) -> u64 {
    let mut reader =
        ::csv::ReaderBuilder::new().buffer_capacity(256 << 10).from_path(path).unwrap();
    let (mut row, mut sum) = (::csv::ByteRecord::new(), 0u64);
    while reader.read_byte_record(&mut row).unwrap() {
        sum = sum.wrapping_add(row[1].len() as u64);
        for &column in columns {
            // The digits are not even checked, which favours the crate.
            let number =
                row[column].iter().fold(0, |number, digit| number * 10 + u64::from(digit - b'0'));
            sum = sum.wrapping_add(number);
        }
    }
    sum
}

/// Each row has an id, a name, two times and `numbers` further numbers.
fn compare_on(stage: &str, rows: u64, numbers: usize, largest_bits: u32, columns: &[usize]) {
    let mut random = fastrand::Rng::with_seed(3);
    let mut text = String::from("Dispatch_Id,Kernel_Name,Start_Timestamp,End_Timestamp");
    text.extend((0..numbers).map(|column| format!(",Number_{column}")));
    for id in 1..=rows {
        let (name, start) = (
            "gemm<float, 128, 64>(Arguments)".repeat(random.usize(1..6)),
            63_000_000_000_000 + 9000 * id,
        );
        text += &format!("\n{id},\"{name}\",{start},{}", start + random.u64(..8000));
        text.extend(
            (0..numbers)
                .map(|_| format!(",{}", random.u64(..) >> random.u32(64 - largest_bits..64))),
        );
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, text + "\n").unwrap();
    let (path, bytes) = (file.path(), file.as_file().metadata().unwrap().len() as usize);
    compare(stage, bytes, "csv", || sum_with_ours(path, columns), || sum_with_crate(path, columns));
}

pub fn kernel_trace() {
    compare_on("Kernel trace CSV", 400_000, 18, 10, &[0, 2, 3, 4]);
}

/// Reads every `step`th of 1,000 counters.
pub fn counters(step: usize) {
    let columns = Vec::from_iter((4..1004).step_by(step));
    compare_on(
        &format!("Counter CSV, {} of 1000 columns", columns.len()),
        12_000,
        1000,
        30,
        &columns,
    );
}
