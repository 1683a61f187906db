//! Reads the files that describe the machine: `sysinfo.csv`, `agent_info.csv` and `roofline.csv`.

use std::path::Path;

use gfxprof_base::{InputError, Notice, NoticeCode};
use gfxprof_csv::{SmallRow, SmallTable};
use gfxprof_import::counters::Fields;
use gfxprof_metrics::{Fact, Machine};

/// Devices whose measured memory bandwidths are further apart than this are not alike.
const LIKE_DEVICES: f64 = 0.1;

/// Where the GPUs are described.
pub(crate) enum AgentFacts<'a> {
    /// An `agent_info.csv`, and the first dispatch's `Agent_Id`.
    Listed(&'a Path, Option<u64>),
    /// From a database: the first dispatch's GPU, and all GPUs.
    Known(u64, Vec<(u64, Fields)>),
}

/// GPUs that are alike.
#[derive(Clone)]
pub(crate) struct GpuFacts {
    /// As dispatches number them.
    pub ids: Vec<u64>,
    pub machine: Machine,
    pub notices: Vec<Notice>,
}

/// Each kind of GPU, with the ids of those that are of it.
type Kinds = Vec<(Vec<u64>, Fields)>;

/// The first is that of the first dispatch, and stands for any GPU that is not listed. `corrections` is the text of `--specs-correction`.
pub(crate) fn read_machines(
    sysinfo: Option<&Path>,
    agents: Option<AgentFacts>,
    roofline: Option<&Path>,
    corrections: Option<&str>,
) -> Result<Vec<GpuFacts>, crate::Error> {
    let mut notices = Vec::new();
    let listed = match agents {
        Some(AgentFacts::Known(first, gpus)) => Ok(group_alike(first, gpus)),
        Some(AgentFacts::Listed(path, first)) => read_agents(path, first, &mut notices),
        None => Ok(vec![Default::default()]),
    };
    let (kinds, benchmarked) = match sysinfo {
        Some(path) => {
            // The list only adds other GPUs to what sysinfo.csv says, so its faults do not matter.
            notices.clear();
            with_sysinfo(listed.unwrap_or_default(), read_sysinfo(path)?)?
        }
        None => (listed?, 0),
    };
    let mut all = Vec::new();
    for (ids, fields) in kinds {
        let (machine, about_facts) = Machine::from_fields(fields, corrections)?;
        let mut notices = [std::mem::take(&mut notices), about_facts].concat();
        if machine.arch().is_empty() {
            let message = "No sysinfo.csv or agent_info.csv says which GPU this ran on. \
                           Name it with --specs-correction, as in \"gpu_arch:gfx942,gpu_model:MI300X,compute_partition:SPX\".";
            notices.push(Notice::new(NoticeCode::MachineUnknown, message));
        }
        all.push(GpuFacts { ids, machine, notices });
    }
    let GpuFacts { machine, notices, .. } = &mut all[benchmarked];
    match roofline.map(|path| read_ceilings(path, notices)) {
        Some(Ok(ceilings)) => machine.set_ceilings(ceilings),
        Some(Err(error)) => notices.push(Notice::new(
            NoticeCode::RooflineUnreadable,
            format!("Measured peaks are absent: {error}."),
        )),
        None => {}
    }
    Ok(all)
}

/// The kind of GPU `first` comes first.
fn group_alike(first: u64, mut gpus: Vec<(u64, Fields)>) -> Kinds {
    gpus.sort_by_key(|&(id, _)| id != first);
    let mut kinds = Kinds::new();
    for (id, fields) in gpus {
        match kinds.iter_mut().find(|(_, known)| *known == fields) {
            Some((ids, _)) => ids.push(id),
            None => kinds.push((vec![id], fields)),
        }
    }
    kinds
}

/// `sysinfo.csv` describes one GPU, and knows more of it than the list does. Also returns which kind that is.
fn with_sysinfo(listed: Kinds, sysinfo: Fields) -> Result<(Kinds, usize), crate::Error> {
    if listed.len() < 2 {
        return Ok((vec![(Vec::new(), sysinfo)], 0));
    }
    let chip = |fields: &Fields| {
        Machine::from_fields(fields.clone(), None)
            .map(|(machine, _)| (machine.arch().to_owned(), machine.number(Fact::ComputeUnits)))
    };
    let (described, mut kinds, mut place) = (chip(&sysinfo)?, Kinds::new(), None::<usize>);
    for (ids, fields) in listed {
        match (chip(&fields)? == described, place) {
            (true, Some(place)) => kinds[place].0.extend(ids),
            (true, None) => {
                place = Some(kinds.len());
                kinds.push((ids, fields));
            }
            (false, _) => kinds.push((ids, fields)),
        }
    }
    let place = place.unwrap_or(0);
    kinds[place].1 = sysinfo;
    Ok((kinds, place))
}

fn cells<'a>(table: &'a SmallTable, row: &'a SmallRow) -> impl Iterator<Item = (&'a str, &'a str)> {
    table.header.iter().zip(&row.cells).map(|(name, cell)| (name.as_str(), cell.as_str()))
}

fn read_sysinfo(path: &Path) -> Result<Fields, InputError> {
    let table = SmallTable::read(path, &["gpu_arch", "gpu_soc", "cu_per_gpu", "numCU"])?;
    let (row, names) = (table.first_row()?, table.header.iter().enumerate());
    names.map(|(column, name)| Ok((name.clone(), table.plain(row, column)?))).collect()
}

fn read_agents(
    path: &Path,
    agent: Option<u64>,
    notices: &mut Vec<Notice>,
) -> Result<Kinds, InputError> {
    let table = SmallTable::read(path, &["Agent_Type"])?;
    let cell =
        |row: &'_ SmallRow, name| Some(row.cells.get(table.column(name)?)?.trim().to_owned());
    let gpus: Vec<_> = table
        .rows
        .iter()
        .filter(|row| cell(row, "Agent_Type").is_some_and(|kind| kind.eq_ignore_ascii_case("GPU")))
        .collect();
    let first = gpus.first().ok_or_else(|| InputError::new(path, "no agent is a GPU"))?;
    let fields = |row: &SmallRow| Machine::agent_fields(cells(&table, row));

    // Dispatches carry the logical id unless rocprofv3 was asked for absolute ones.
    for column in ["Logical_Node_Id", "Node_Id"] {
        let numbered = |row: &&SmallRow| Some((cell(row, column)?.parse().ok()?, fields(row)));
        let numbered: Vec<(u64, Fields)> = gpus.iter().filter_map(numbered).collect();
        if let Some(agent) = agent
            && numbered.iter().any(|&(id, _)| id == agent)
        {
            return Ok(group_alike(agent, numbered));
        }
    }
    if gpus.iter().any(|row| fields(row) != fields(first)) {
        let message = format!(
            "{} lists unlike GPUs and the dispatches name none of them. Using the first.",
            path.display()
        );
        notices.push(Notice::new(NoticeCode::MachineAmbiguous, message));
    }
    Ok(vec![(Vec::new(), fields(first))])
}

/// Rows are numbered by HIP's device index, which nothing ties to a dispatch's agent, so the first row stands for all.
fn read_ceilings(path: &Path, notices: &mut Vec<Notice>) -> Result<Vec<(String, f64)>, InputError> {
    let table = SmallTable::read(path, &["device", "HBMBw"])?;
    let row = table.first_row()?;
    let mut ceilings = Vec::new();
    for (name, cell) in cells(&table, row).filter(|(name, _)| !name.eq_ignore_ascii_case("device"))
    {
        match table.number(cell) {
            Some(value) => ceilings.push((name.to_owned(), value)),
            None if cell.trim().is_empty() => {}
            None => {
                let error = table.error(row, format!("{name} is {cell:?}, not a number"));
                notices.push(Notice::new(
                    NoticeCode::RooflineUnreadable,
                    format!("A measured peak is absent: {error}."),
                ));
            }
        }
    }
    let bandwidth = |row: &SmallRow| table.number(row.cells.get(table.column("HBMBw")?)?);
    if let Some(used) = bandwidth(row)
        && table
            .rows
            .iter()
            .filter_map(bandwidth)
            .any(|other| (other - used).abs() > LIKE_DEVICES * used)
    {
        let message = format!(
            "The devices in {} differ in speed. Measured peaks are those of its first row.",
            path.display()
        );
        notices.push(Notice::new(NoticeCode::RooflineAmbiguous, message));
    }
    Ok(ceilings)
}

#[cfg(test)]
mod tests {
    use super::*;

    const SYSINFO: &str = "gpu_arch,cu_per_gpu,max_sclk\ngfx90a,104,1700\n";
    const AGENTS: &str = "Node_Id,Logical_Node_Id,Agent_Type,Cu_Count,Device_Id,Name\n\
                          0,0,CPU,64,0,Some CPU\n2,1,GPU,120,29580,gfx908\n8,2,GPU,110,29704,gfx90a\n";

    /// Takes the texts of synthetic sysinfo, agent and roofline files; an empty text is no file.
    fn read(texts: [&str; 3], agent: Option<u64>) -> Result<(Machine, Vec<NoticeCode>), String> {
        let folder = tempfile::tempdir().unwrap();
        let paths =
            ["sysinfo.csv", "agent_info.csv", "roofline.csv"].map(|name| folder.path().join(name));
        paths.iter().zip(texts).for_each(|(path, text)| std::fs::write(path, text).unwrap());
        let given = |index: usize| (!texts[index].is_empty()).then_some(paths[index].as_path());
        let GpuFacts { machine, notices, .. } = read_machines(
            given(0),
            given(1).map(|path| AgentFacts::Listed(path, agent)),
            given(2),
            None,
        )
        .map_err(|error| error.to_string())?
        .remove(0);
        Ok((machine, notices.iter().map(|notice| notice.code).collect()))
    }

    #[test]
    fn sysinfo_wins_and_may_come_from_a_spreadsheet() {
        let saved = "\u{feff}My machine\r\nGPU_ARCH;CU_PER_GPU;HBM_BW\r\ngfx1201;64;644,6\r\n";
        let (machine, codes) = read([saved, AGENTS, ""], Some(1)).unwrap();
        assert_eq!(
            (machine.arch(), machine.fact("hbmBandwidth"), codes),
            ("gfx1201", Some(644.6), vec![])
        );
    }

    #[test]
    fn the_agent_is_found_by_logical_then_absolute_id() {
        for (agent, title, expected) in [
            (Some(2), "MI250X (gfx90a)", vec![]),
            (Some(8), "MI250X (gfx90a)", vec![]),
            (Some(1), "MI100 (gfx908)", vec![]),
            (None, "MI100 (gfx908)", vec![NoticeCode::MachineAmbiguous]),
        ] {
            let (machine, codes) = read(["", AGENTS, ""], agent).unwrap();
            assert_eq!((machine.title().as_str(), codes), (title, expected));
        }
    }

    #[test]
    fn no_file_gives_an_unknown_machine_and_an_empty_one_an_error() {
        assert_eq!(read(["", "", ""], None).unwrap().1, [NoticeCode::MachineUnknown]);
        assert!(
            read(["gpu_arch,cu_per_gpu\n", "", ""], None)
                .unwrap_err()
                .contains("sysinfo.csv: the header has no row")
        );
        assert!(
            read(["", "Node_Id,Agent_Type\n0,CPU\n", ""], None)
                .unwrap_err()
                .contains("no agent is a GPU")
        );
    }

    #[test]
    fn ceilings_apply_whatever_the_agent_and_damage_is_only_a_notice() {
        for (roofline, peak, expected) in [
            ("device,HBMBw,L2Bw\n0,1400,5000\n1,1390,5000\n", Some(1400.0), vec![]),
            (
                "device,HBMBw,L2Bw\n0,1400,5000\n1,700,2500\n",
                Some(1400.0),
                vec![NoticeCode::RooflineAmbiguous],
            ),
            (
                "device,HBMBw,L2Bw\n0,1400,oops\n",
                Some(1400.0),
                vec![NoticeCode::RooflineUnreadable],
            ),
            ("device,HBMBw,L2Bw\n", None, vec![NoticeCode::RooflineUnreadable]),
            ("Segmentation fault\n", None, vec![NoticeCode::RooflineUnreadable]),
        ] {
            let (machine, codes) = read([SYSINFO, "", roofline], Some(8)).unwrap();
            assert_eq!(
                (machine.fact("HBMBw_empirical_peak"), codes),
                (peak, expected),
                "{roofline}"
            );
        }
    }
}
