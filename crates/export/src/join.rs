use std::io;

use gfxprof_base::Sorted;

/// Visits each piece of GPU work with the call that launched it. Both kinds of record start with process and correlation.
pub fn join_calls<const N: usize>(
    calls: &Sorted<[u64; N]>,
    work: &Sorted<[u64; 3]>,
    mut visit: impl FnMut(&[u64; 3], Option<&[u64; N]>) -> io::Result<()>,
) -> io::Result<()> {
    let (mut calls, mut work) = (calls.read()?, work.read()?);
    while let Some(piece) = work.pop()? {
        while calls.pop_if(|call| call[..2] < piece[..2])?.is_some() {}
        visit(&piece, calls.peek().filter(|call| call[..2] == piece[..2]))?;
    }
    Ok(())
}
