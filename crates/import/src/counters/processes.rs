//! Finds which process of one replay is which of another. Their pids differ, and they may start in any order.

use std::collections::BTreeSet;

/// What a process launched, and where.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Footprint {
    pub gpus: BTreeSet<u64>,
    pub kernels: BTreeSet<u32>,
}

/// For each of `new`, its index in `known`, which grows by those that are left without a partner.
pub(super) fn line_up(known: &mut Vec<Footprint>, new: Vec<Footprint>) -> Vec<u32> {
    let likenesses: [fn(&Footprint, &Footprint) -> bool; 3] =
        [|left, right| left == right, |left, right| left.gpus == right.gpus, |_, _| true];
    let (mut free, mut partners) = (Vec::from_iter(0..known.len()), vec![None; new.len()]);
    for are_alike in likenesses {
        for (own, partner) in new.iter().zip(&mut partners).filter(|(_, partner)| partner.is_none())
        {
            let found = free.iter().position(|&other| are_alike(own, &known[other]));
            *partner = found.map(|at| free.remove(at));
        }
    }
    let settle = |(own, partner): (Footprint, Option<usize>)| {
        partner.unwrap_or_else(|| {
            known.push(own);
            known.len() - 1
        }) as u32
    };
    new.into_iter().zip(partners).map(settle).collect()
}
