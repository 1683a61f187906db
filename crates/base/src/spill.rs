use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;

use bytemuck::Pod;

use crate::Temporary;

/// Append-only bytes: in memory up to a budget, then in an unnamed temporary file.
#[derive(Debug)]
pub struct Spill {
    budget: usize,
    memory: Vec<u8>,
    file: Option<File>,
    length: u64,
}

impl Spill {
    pub fn new(budget: usize) -> Self {
        Self { budget, memory: Vec::new(), file: None, length: 0 }
    }

    /// Returns the offset of the bytes.
    pub fn append(&mut self, bytes: &[u8]) -> io::Result<u64> {
        let offset = self.length;
        if self.file.is_none() && self.memory.len() + bytes.len() > self.budget {
            self.file = Some(tempfile::tempfile().map_err(Temporary::failure)?);
        }
        match &mut self.file {
            Some(file) => file.write_all(bytes).map_err(Temporary::failure)?,
            None => self.memory.extend_from_slice(bytes),
        }
        self.length += bytes.len() as u64;
        Ok(offset)
    }

    /// `buffer` is used unless the bytes are all in memory.
    pub fn read<'a>(
        &'a self,
        offset: u64,
        length: usize,
        buffer: &'a mut Vec<u8>,
    ) -> io::Result<&'a [u8]> {
        if let Some(bytes) = self.memory.get(offset as usize..offset as usize + length) {
            return Ok(bytes);
        }
        buffer.resize(length, 0);
        self.fill(buffer, offset).map(|()| &buffer[..])
    }

    /// Everything, if only `T`s were appended.
    pub fn into_vec<T: Pod>(self) -> io::Result<Vec<T>> {
        let mut all = vec![T::zeroed(); self.length as usize / size_of::<T>()];
        self.fill(bytemuck::cast_slice_mut(&mut all), 0).map(|()| all)
    }

    fn fill(&self, target: &mut [u8], offset: u64) -> io::Result<()> {
        let held = self.memory.get(offset as usize..).unwrap_or_default();
        let (near, far) = target.split_at_mut(held.len().min(target.len()));
        near.copy_from_slice(&held[..near.len()]);
        let on_disk = offset.saturating_sub(self.memory.len() as u64);
        let file = self.file.as_ref();
        file.map_or(Ok(()), |file| file.read_exact_at(far, on_disk).map_err(Temporary::failure))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bytes_come_back_from_memory_and_from_disk() {
        let mut spill = Spill::new(8);
        let pieces: [&[u8]; 4] = [b"abc", b"defg", b"hijkl", b"m"];
        let offsets = pieces.map(|piece| spill.append(piece).unwrap());
        assert_eq!(spill.memory.len(), 7);
        for (piece, offset) in pieces.iter().zip(offsets) {
            assert_eq!(&spill.read(offset, piece.len(), &mut Vec::new()).unwrap(), piece);
        }
        assert_eq!(spill.read(5, 4, &mut Vec::new()).unwrap(), b"fghi");
        assert_eq!(spill.into_vec::<u8>().unwrap(), pieces.concat());
    }
}
