//! The size of a launch.

/// In work-items; all 0 if unknown.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct Geometry {
    pub grid: [u32; 3],
    pub workgroup: [u32; 3],
}

impl Geometry {
    pub fn of_blocks(blocks: [u32; 3], workgroup: [u32; 3]) -> Self {
        let grid = [0, 1, 2].map(|axis| blocks[axis].checked_mul(workgroup[axis]));
        let [Some(x), Some(y), Some(z)] = grid else { return Self::default() };
        Self { grid: [x, y, z], workgroup }
    }
}
