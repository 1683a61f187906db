use std::io::Write;

use gfxprof_base::{InputError, Progress};

use super::scan::{scan, scan_leniently};
use super::*;

type Cells = Vec<Vec<String>>;

fn read_in_chunks(bytes: &[u8], size: usize) -> Result<(Cells, bool), InputError> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    let parse = |_: &mut (), chunk: Chunk| {
        let (mut cursor, mut rows) = (Cursor::new(chunk.header, chunk.bytes), Vec::new());
        while cursor.advance()? {
            let columns = 0..chunk.header.names.len();
            assert!(columns.clone().all(|column| cursor.field(column).range() == cursor.seek_field(column).range()));
            rows.push(columns.map(|column| cursor.field(column).text().into_owned()).collect());
        }
        Ok((rows, cursor.was_cut()))
    };
    let (mut rows, mut cut) = (Vec::new(), false);
    let csv = CsvFile::with_chunk_size(file.path(), &["Id", "Name"], &Progress::default(), size)?;
    let cut_gzip = csv.read(
        3,
        || (),
        parse,
        |(more, was_cut): (Cells, bool)| {
            rows.extend(more);
            cut |= was_cut;
            Ok::<_, InputError>(())
        },
    )?;
    Ok((rows, cut || cut_gzip))
}

fn rows(text: &str) -> Cells {
    read_in_chunks(text.as_bytes(), 4096).unwrap().0
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn saved_forms_read_like_the_clean_one() {
    let clean = "Id,Name\n1,\"a,b\"\n2,c\n";
    let expected = [["1", "a,b"], ["2", "c"]];
    for text in [
        clean,
        "\u{feff}Id,Name\r\n1,\"a,b\"\r\n2,c",
        "Id,Name\r1,\"a,b\"\r2,c\r",
        "My run\n\nsep=;\nID;NAME;;\n1;a,b;;\n;;;\n\n2;c;;\n",
        "id\tname\n1\ta,b\nid\tname\n2\tc\n",
        "Id, Name\n1, \"a,b\" \n2, c\n",
    ] {
        assert_eq!(rows(text), expected, "{text:?}");
    }
    let utf16: Vec<u8> =
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [gzip(clean.as_bytes()), utf16] {
        assert_eq!(read_in_chunks(&bytes, 4096).unwrap().0, expected);
    }
}

#[test]
fn unescaped_quotes_stay_in_their_field() {
    let text = "Name,Id\n\"say \"hi\" now\",1\n\"5\" disk\",2\n\"ends in \"x\"\",3\n";
    assert_eq!(rows(text), [["say \"hi\" now", "1"], ["5\" disk", "2"], ["ends in \"x\"", "3"]]);
}

#[test]
fn bare_quotes_before_a_separator_stay_in_the_text() {
    let texts = [r#"{"op": "mm", "step": 1}"#, r#"a","b"#, r#"5""#, "plain"];
    let lines: String =
        texts.iter().map(|text| format!("\"API\",\"{text}\",7,\"x,y\"\n")).collect();
    let expected = texts.map(|text| ["API", text, "7", "x,y"]);
    assert_eq!(rows(&format!("Domain,Function,Id,More\n{lines}")), expected);
}

#[test]
fn columns_that_no_row_has_leave_the_header() {
    let header = "Id,Name,sig,obj,EndNs,CompleteNs\n\n";
    assert_eq!(rows(&format!("{header}1,a,40,0\n")), [["1", "a", "40", "0"]]);
    assert_eq!(rows(&format!("{header}1,a,2,3,40,0\n")), [["1", "a", "2", "3", "40", "0"]]);
}

#[test]
fn a_row_of_rocprofv3_without_a_newline_is_cut() {
    let read =
        |text: &str| read_in_chunks(text.as_bytes(), 4096).map(|(rows, cut)| (rows.len(), cut));
    assert_eq!(read("\"Name\",\"Correlation_Id\"\n\"a\",304\n\"b\",3").unwrap(), (1, true));
    assert_eq!(read("\"Name\",\"Correlation_Id\"\n\"a\",304\n\"b\",3\n").unwrap(), (2, false));
    assert_eq!(read("Name,Correlation_Id\na,304\nb,3").unwrap(), (2, false));
}

#[test]
fn a_bad_row_costs_only_itself() {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(b"Id,Name\n1,a\n2\n3,c\nx,d\n5,\"e\n6,f\n7,g,h\n8,i").unwrap();
    let csv = CsvFile::open(file.path(), &["Id"], &Progress::default()).unwrap();
    let chunk = Chunk { header: csv.header(), bytes: csv.first_bytes(), offset: 8 };
    let (mut cursor, mut ids) = (Cursor::skipping(chunk), Vec::new());
    while cursor.advance().unwrap() {
        match cursor.field(0).integer() {
            Ok(id) => ids.extend(id),
            Err(fault) => cursor.skip(fault).unwrap(),
        }
    }
    assert_eq!(ids, [1, 3, 6, 8]);
    let message = cursor.skipped().notice(csv.header(), true).unwrap().unwrap().message;
    assert!(message.ends_with("the header has 2. Left out: 4 bad rows"), "{message}");
    assert_eq!(cursor.skipped().notice(csv.header(), false).unwrap_err().line, Some(3));
}

#[test]
fn random_tables_survive_any_chunk_size() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..6 {
        let mut cell = || {
            format!(
                "x{}y",
                (0..random.usize(..90))
                    .map(|_| random.choice("ab,\"\n 1é".chars().collect::<Vec<_>>()).unwrap())
                    .collect::<String>()
            )
        };
        let table: Cells = (0..900).map(|_| vec![cell(), cell(), cell()]).collect();
        let quoted = |row: &Vec<String>| {
            row.iter()
                .map(|cell| format!("\"{}\"", cell.replace('"', "\"\"")))
                .collect::<Vec<_>>()
                .join(",")
        };
        let text =
            format!("Id,Name,More\n{}\n", table.iter().map(quoted).collect::<Vec<_>>().join("\n"));
        assert_eq!(read_in_chunks(text.as_bytes(), random.usize(1..700)).unwrap(), (table, false));
    }
}

#[test]
fn both_scanners_agree_on_random_bytes() {
    let mut random = fastrand::Rng::with_seed(2);
    let (mut fast, mut slow) = (Vec::new(), Vec::new());
    for _ in 0..20_000 {
        let pieces = ["a", ",", ",", "\"", "\",\"", "\r\n", "0123456789abcdefghijklmnopqrstu", " "];
        let text: String =
            (0..random.usize(..20)).map(|_| random.choice(pieces).unwrap()).collect();
        assert_eq!(
            scan(text.as_bytes(), b',', &mut fast),
            scan_leniently(text.as_bytes(), b',', &mut slow),
            "{text:?}"
        );
        assert_eq!(fast, slow, "{text:?}");
    }
}

#[test]
fn faults_name_their_line() {
    let error = read_in_chunks(b"title\nId,Name\n1,a\n2\n3,c\n", 4096).unwrap_err();
    assert_eq!(
        (error.line, error.cause.as_str()),
        (Some(4), "the row has 1 fields, but the header has 2")
    );
    assert_eq!(read_in_chunks(b"\n", 4096).unwrap_err().cause, "the file is empty");
    assert!(read_in_chunks(b"a,b\n1,2\n", 4096).unwrap_err().cause.contains("Id or Name"));
}

#[test]
fn a_cut_file_keeps_its_whole_rows() {
    assert_eq!(
        read_in_chunks(b"Id,Name\n1,a\n2,\"b", 4096).unwrap(),
        (vec![vec!["1".into(), "a".into()]], true)
    );
    let text: String = (0..20_000).map(|n| format!("{n},{}\n", n * 7919)).collect();
    let zipped = gzip(format!("Id,Name\n{text}").as_bytes());
    let (rows, cut) = read_in_chunks(&zipped[..zipped.len() / 2], 4096).unwrap();
    assert!(cut && rows.len() > 5_000);
    assert_eq!(rows.last().unwrap()[1], ((rows.len() - 1) * 7919).to_string());
}

#[test]
fn digits_parse_like_the_standard_library() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..20_000 {
        let value = random.u64(..i64::MAX as u64) >> random.u32(..63);
        let text = format!("12345678,{value}{}", random.choice(["", ".0", ".000000"]).unwrap());
        assert_eq!(number::short_whole(text.as_bytes(), 9, text.len()), Some(value as i64));
    }
    for text in
        ["12345678,1x3", "12345678,-1", "12345678,1.5", "12345678,", "12345678,.0", "12345678,1:"]
    {
        assert_eq!(number::short_whole(text.as_bytes(), 9, text.len()), None, "{text}");
    }
}

#[test]
fn spreadsheet_numbers_are_read_or_refused() {
    let parse = |text: &str, separator| number::parse(text.as_bytes(), separator);
    assert_eq!(parse("\"1,048,576.5\"", b','), Ok(1_048_576.5));
    assert_eq!(parse("\"4,096\"", b','), Ok(4096.0));
    assert_eq!(parse("1.234", b'\t'), Ok(1.234));
    assert_eq!(parse("1.048.576,5", b';'), Ok(1_048_576.5));
    assert_eq!(parse("4096,0", b';'), Ok(4096.0));
    assert_eq!(parse("1 024", b';'), Ok(1024.0));
    assert!(parse("4,096", b';').unwrap_err().contains("ambiguous"));
    assert!(parse("None", b',').unwrap().is_nan());
    assert!(parse("inf", b',').is_err() && parse("12abc", b',').is_err());
}

#[test]
fn timestamps_keep_every_digit_or_say_that_they_lost_some() {
    let parse = |text: &str| number::parse_timestamp(text.as_bytes(), b',').unwrap();
    assert_eq!(parse("13386742234691895.5").until(parse("13386742234691897")), Some(1.5));
    assert_eq!(
        parse("1.3386742234691895e+16"),
        Timestamp::Exact { whole: 13_386_742_234_691_895, fraction: 0.0 }
    );
    assert_eq!(parse("8.1097E+14"), Timestamp::Rounded);
    assert_eq!(parse("8.1097E+14").until(parse("8.1098E+14")), None);
    assert_eq!(parse("7").until(parse("5")), None);
}
