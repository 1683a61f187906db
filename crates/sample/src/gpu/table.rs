//! The binary `gpu_metrics` table, as Linux's `kgd_pp_interface.h` lays it out.
//!
//! Formats 2 and 3 are those of consumer APUs, whose units differ from chip to chip. They are left to the text files.

use super::reading::{Links, Reading};

const VCN_ENGINES: usize = 4;
const PARTITIONS: usize = 8;
const XGMI_LINKS: usize = 8;

/// A number of so many bytes. The driver fills the table with ones before it writes what the chip has.
fn value(table: &[u8], at: usize, bytes: usize) -> Option<f64> {
    let bytes = table.get(at..at + bytes).filter(|bytes| bytes.iter().any(|&byte| byte != 0xff))?;
    Some(bytes.iter().rfold(0_u64, |number, &byte| number << 8 | u64::from(byte)) as f64)
}

/// Those of an array that are there, with their places.
fn values(table: &[u8], at: usize, bytes: usize, count: usize) -> Vec<(usize, f64)> {
    (0..count).filter_map(|n| Some((n, value(table, at + bytes * n, bytes)?))).collect()
}

/// An unknown version gives an empty reading.
pub fn parse(bytes: &[u8]) -> Reading {
    let Some(&[low, high, 1, revision]) = bytes.first_chunk() else { return Reading::default() };
    let table = &bytes[..bytes.len().min(u16::from_le_bytes([low, high]).into())];
    let at = |offset| value(table, offset, 2);
    let before_mi300 = |start, link_bytes| Reading {
        edge: at(start),
        hotspot: at(start + 2),
        gfx: at(start + 12),
        umc: at(start + 14),
        mm: at(start + 16),
        power: at(start + 18),
        links: Links {
            pcie_width: value(table, 74, link_bytes),
            pcie_speed: value(table, 74 + link_bytes, link_bytes),
            ..Links::default()
        },
        ..Reading::default()
    };
    let common = |widths, bandwidths, data| Reading {
        hotspot: at(4),
        power: at(10),
        gfx: at(12),
        umc: at(14),
        links: Links {
            pcie_width: at(widths),
            pcie_speed: at(widths + 2),
            xgmi_width: at(widths + 4),
            xgmi_speed: at(widths + 6),
            pcie_accumulator: value(table, bandwidths, 8),
            pcie_bandwidth: value(table, bandwidths + 8, 8),
            xgmi_read: values(table, data, 8, XGMI_LINKS),
            xgmi_written: values(table, data + 8 * XGMI_LINKS, 8, XGMI_LINKS),
        },
        ..Reading::default()
    };
    let by_partition = |start: usize, bytes: usize, jpegs: usize, common| {
        let all = |offset, count| {
            let of = |partition: usize| {
                let own = values(table, start + partition * bytes + offset, 2, count);
                own.into_iter().map(move |(n, busy)| (partition * count + n, busy))
            };
            (0..PARTITIONS).flat_map(of).collect()
        };
        Reading { jpeg: all(32, jpegs), vcn: all(32 + 2 * jpegs, VCN_ENGINES), ..common }
    };
    let vcn = || values(table, 16, 2, VCN_ENGINES);
    match revision {
        0 => before_mi300(16, 1),
        1..=3 => before_mi300(4, 2),
        4 => Reading { vcn: vcn(), ..common(48, 64, 104) },
        5 => Reading { vcn: vcn(), jpeg: values(table, 24, 2, 32), ..common(112, 128, 176) },
        6 => by_partition(312, 168, 32, common(60, 80, 128)),
        7 => by_partition(344, 232, 32, common(68, 88, 136)),
        8 => by_partition(344, 440, 40, common(68, 88, 136)),
        9 => attributes(table).unwrap_or_default(),
        _ => Reading::default(),
    }
}

/// A count, and then packed attributes, each a word that describes the values after it.
fn attributes(table: &[u8]) -> Option<Reading> {
    let (count, mut rest) = table.get(4..)?.split_first_chunk()?;
    let mut reading = Reading::default();
    for _ in 0..u32::from_le_bytes(*count) {
        let (word, after) = rest.split_first_chunk()?;
        let word = u64::from_le_bytes(*word);
        // Kinds are unsigned and signed in turn, of 1, 2, 4 and 8 bytes.
        let (kind, id, count) = (word >> 20 & 0xf, word >> 10 & 0x3ff, word as usize & 0x3ff);
        let (bytes, own) = (1 << (kind / 2), after.get(..count << (kind / 2))?);
        rest = &after[own.len()..];
        let (one, all, links) =
            (value(own, 0, bytes), values(own, 0, bytes, count), &mut reading.links);
        // By `amdgpu_metrics_attr_id`.
        match id {
            0 => reading.hotspot = one,
            3 => reading.power = one,
            4 => reading.gfx = one,
            5 => reading.umc = one,
            16 => links.pcie_width = one,
            17 => links.pcie_speed = one,
            18 => links.xgmi_width = one,
            19 => links.xgmi_speed = one,
            22 => links.pcie_accumulator = one,
            23 => links.pcie_bandwidth = one,
            29 => links.xgmi_read = all,
            30 => links.xgmi_written = all,
            41 => reading.jpeg = all,
            42 => reading.vcn = all,
            _ => {}
        }
    }
    Some(reading)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A synthetic table with values at some offsets, and the rest absent.
    fn table(revision: u8, bytes: u16, values: &[(usize, u16)]) -> Vec<u8> {
        let mut table = vec![0xff; bytes.into()];
        for &(at, value) in
            [(0, bytes), (2, u16::from_le_bytes([1, revision]))].iter().chain(values)
        {
            table[at..at + 2].copy_from_slice(&value.to_le_bytes());
        }
        table
    }

    #[test]
    fn what_a_chip_lacks_is_absent_and_zero_is_a_value() {
        assert!((0..=10).all(|revision| parse(&table(revision, 4000, &[])) == Reading::default()));
        let idle = Reading { gfx: Some(0.0), power: Some(42.0), ..Reading::default() };
        assert_eq!(parse(&table(0, 80, &[(28, 0), (34, 42)])), idle);
        assert_eq!(parse(&table(3, 120, &[(16, 0), (22, 42)])), idle);
        assert_eq!(parse(&table(4, 288, &[(12, 0), (10, 42)])), idle);
    }

    #[test]
    fn engines_are_numbered_through_all_partitions() {
        for (revision, bytes, vcn_at, jpeg_at, vcn, jpeg) in [
            (5, 360, 18, 86, 1, 31),
            (6, 1664, 578, 514, 5, 33),
            (7, 2208, 674, 610, 5, 33),
            (8, 3872, 898, 818, 5, 41),
        ] {
            let reading = parse(&table(revision, bytes, &[(vcn_at, 70), (jpeg_at, 9)]));
            assert_eq!((reading.vcn, reading.jpeg), (vec![(vcn, 70.0)], vec![(jpeg, 9.0)]));
        }
    }

    #[test]
    fn a_self_describing_table_is_read_past_unknown_attributes() {
        let mut bytes = vec![50, 0, 1, 9, 3, 0, 0, 0];
        for (kind, id, count, values) in [
            (6, 7, 1, &[1; 8][..]),
            (2, 3, 1, &[44, 1]),
            (2, 42, 4, &[255, 255, 5, 0, 255, 255, 255, 255]),
        ] {
            bytes.extend(u64::to_le_bytes(kind << 20 | id << 10 | count).iter().chain(values));
        }
        let reading = Reading { power: Some(300.0), vcn: vec![(1, 5.0)], ..Reading::default() };
        assert_eq!(parse(&bytes), reading);
    }

    #[test]
    fn links_are_where_each_version_has_them() {
        // The offsets of the PCIe speed and traffic, and of the data written over the last XGMI link.
        for (revision, speed, traffic, written) in
            [(4, 50, 72, 224), (5, 114, 136, 296), (6, 62, 88, 248), (8, 70, 96, 256)]
        {
            let mut bytes = table(revision, 320, &[(speed, 320)]);
            bytes[traffic..][..8].copy_from_slice(&18_u64.to_le_bytes());
            bytes[written..][..8].copy_from_slice(&(5_u64 << 32).to_le_bytes());
            let counters = parse(&bytes).counters();
            let found =
                counters.iter().map(|(text, value)| (text.split('\t').nth(1).unwrap(), *value));
            let expected = [
                ("device_pcie_link_speed", 32.0),
                ("device_pcie_bandwidth_inst", 18.0),
                ("device_xgmi_write_data_link7", (5_u64 << 32) as f64),
            ];
            assert_eq!(Vec::from_iter(found), expected, "{revision}");
        }
    }

    #[test]
    fn garbage_never_yields_the_mark_of_absence() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..5000 {
            let mut bytes = table(random.u8(..11), 1000, &[]);
            bytes[4..].fill_with(|| [0, 1, 255, random.u8(..)][random.usize(..4)]);
            let Reading { gfx, power, vcn, .. } = parse(&bytes[..random.usize(..1000)]);
            let mut values = vcn.into_iter().map(|(_, busy)| busy).chain(gfx).chain(power);
            assert!(values.all(|value| value != 65535.0));
        }
    }
}
