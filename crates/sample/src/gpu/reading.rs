//! A GPU's metrics at one time, and rocprofiler-systems' names for them.

/// What a GPU reports at one time: percent, degrees Celsius, watts and MiB.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reading {
    pub gfx: Option<f64>,
    pub umc: Option<f64>,
    pub mm: Option<f64>,
    pub edge: Option<f64>,
    pub hotspot: Option<f64>,
    pub power: Option<f64>,
    pub memory: Option<f64>,
    /// Each engine's number and activity.
    pub vcn: Vec<(usize, f64)>,
    pub jpeg: Vec<(usize, f64)>,
    pub links: Links,
}

/// In the table's units.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Links {
    pub pcie_width: Option<f64>,
    pub pcie_speed: Option<f64>,
    pub pcie_bandwidth: Option<f64>,
    pub pcie_accumulator: Option<f64>,
    pub xgmi_width: Option<f64>,
    pub xgmi_speed: Option<f64>,
    /// Each link's number and data so far.
    pub xgmi_read: Vec<(usize, f64)>,
    pub xgmi_written: Vec<(usize, f64)>,
}

impl Reading {
    /// Each value with its name, symbol, unit and description.
    pub(super) fn counters(&self) -> Vec<(String, f64)> {
        // Chips that report each video engine give no figure for all of them.
        let video = self.vcn.iter().map(|engine| engine.1).reduce(|sum, busy| sum + busy);
        let mm = self.mm.or(video.map(|sum| sum / self.vcn.len() as f64));
        let links = &self.links;
        let whole = [
            ("busy_gfx\tGFX Busy\t%\tHow busy the compute and graphics engine is", self.gfx),
            ("busy_umc\tUMC Busy\t%\tHow busy the memory controller is", self.umc),
            ("busy_mm\tMM Busy\t%\tHow busy the video engines are", mm),
            (
                "temp\tTemp\tC\tTemperature at the hotspot, or else the edge",
                self.hotspot.or(self.edge),
            ),
            ("power\tPow\tW\tPower drawn", self.power),
            ("memory_usage\tMemUsg\tMB\tVRAM in use, by all processes", self.memory),
            ("pcie_link_width\tPcieLinkWidth\tlanes\tWidth of the PCIe link", links.pcie_width),
            (
                "pcie_link_speed\tPcieLinkSpeed\tGT/s\tSpeed of each PCIe lane",
                links.pcie_speed.map(|tenths| tenths / 10.0),
            ),
            (
                "pcie_bandwidth_inst\tPcieBwInst\tMb/s\tTraffic on the PCIe link",
                links.pcie_bandwidth,
            ),
            (
                "pcie_bandwidth_acc\tPcieBwAcc\tcount\tThe firmware's running sum of PCIe traffic",
                links.pcie_accumulator,
            ),
            ("xgmi_link_width\tXgmiLinkWidth\tlanes\tWidth of the XGMI links", links.xgmi_width),
            ("xgmi_link_speed\tXgmiLinkSpeed\tGb/s\tBit rate of the XGMI links", links.xgmi_speed),
        ];
        let whole = whole.into_iter().filter_map(|(text, value)| Some((text.to_owned(), value?)));
        let parts = [
            ("vcn_activity_#\tVcnAct_#\t%\tHow busy video engine # is", &self.vcn),
            ("jpeg_activity_#\tJpegAct_#\t%\tHow busy JPEG engine # is", &self.jpeg),
            (
                "xgmi_read_data_link#\tXgmiRead_#\tKB\tRead so far over XGMI link #",
                &links.xgmi_read,
            ),
            (
                "xgmi_write_data_link#\tXgmiWrite_#\tKB\tWritten so far over XGMI link #",
                &links.xgmi_written,
            ),
        ];
        let parts = parts.into_iter().flat_map(|(text, values)| {
            values.iter().map(move |&(n, value)| (text.replace('#', &n.to_string()), value))
        });
        whole.chain(parts).map(|(text, value)| (format!("amd_smi\tdevice_{text}"), value)).collect()
    }
}
