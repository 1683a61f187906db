//! Keeps the ids of the programs that one process ran apart.

/// Each program counts from 1, so a later one's ids are moved past the highest so far.
#[derive(Default)]
pub(super) struct Numbering {
    earlier: u64,
    highest: u64,
}

impl Numbering {
    pub fn above(highest: u64) -> Self {
        Self { earlier: highest, highest }
    }

    pub fn start_file(&mut self) {
        self.earlier = self.highest;
    }

    /// 0 stands for none, and stays.
    #[inline]
    pub fn of(&mut self, recorded: u64) -> u64 {
        let id = if recorded == 0 { 0 } else { recorded.saturating_add(self.earlier) };
        self.highest = self.highest.max(id);
        id
    }

    /// For what was recorded without an id.
    pub fn new_id(&mut self) -> u64 {
        self.highest = self.highest.saturating_add(1);
        self.highest
    }
}
