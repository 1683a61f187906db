//! Finds the call that launched a kernel or a copy. Only that call's arguments give a copy's size and a grid.

use rusqlite::{Connection, OptionalExtension, Params};

use super::super::Fault;
use super::tables::Tables;

/// The values of `hipMemcpyKind`.
const COPY_KINDS: [&str; 4] = ["HostToHost", "HostToDevice", "DeviceToHost", "DeviceToDevice"];

#[derive(Default)]
pub struct Call {
    pub correlation: u64,
    pub name: String,
    /// As in `( dst(0x7f00) src(0x7e00) sizeBytes(4096) kind(1))`.
    pub arguments: String,
}

/// The HIP calls that can launch GPU work, and HSA's copies, in indexed temporary tables.
pub struct Calls<'a> {
    connection: &'a Connection,
}

impl<'a> Calls<'a> {
    pub fn index(connection: &'a Connection, tables: &Tables) -> Result<Self, Fault> {
        // Older versions number HSA's copies from 0, and not as their calls.
        let counts_copies =
            connection.query_row("SELECT min(`Index`) FROM COPY", [], |row| row.get(0)) == Ok(0);
        let copy_id = if counts_copies {
            "row_number() OVER (PARTITION BY pid ORDER BY BeginNs) - 1"
        } else {
            "`Index`"
        };
        let kinds = [
            ("launch", &tables.hip, "`Index`", "Name LIKE '%Launch%' OR Name LIKE 'hipMem%'"),
            ("transfer", &tables.hsa, copy_id, "Name LIKE 'hsa_amd_memory_async_copy%'"),
        ];
        for (name, table, id, condition) in kinds {
            let rows = match ["pid", "tid", "Index", "args"].into_iter().all(|it| table.has(it)) {
                true => format!(
                    "SELECT pid, tid, {id}, BeginNs, EndNs, Name, args FROM main.{} WHERE {condition}",
                    table.name
                ),
                false => "SELECT 0, 0, 0, 0, 0, '', '' WHERE 0".into(),
            };
            connection.execute_batch(&format!(
                "DROP TABLE IF EXISTS temp.{name};
                 CREATE TEMP TABLE {name} (pid INT, tid INT, id INT, start INT, stop INT, name TEXT, arguments TEXT);
                 INSERT INTO temp.{name} {rows};
                 CREATE INDEX temp.{name}_by_id ON {name} (pid, id);
                 CREATE INDEX temp.{name}_by_time ON {name} (pid, tid, start);"
            ))?;
        }
        Ok(Self { connection })
    }

    /// `sql` selects a call's id, name and arguments.
    fn find(&self, sql: &str, parameters: impl Params) -> Result<Option<Call>, Fault> {
        let call = |row: &rusqlite::Row| {
            Ok(Call {
                correlation: row.get::<_, i64>(0).unwrap_or(0) as u64,
                name: row.get(1).unwrap_or_default(),
                arguments: row.get(2).unwrap_or_default(),
            })
        };
        Ok(self.connection.prepare_cached(sql)?.query_row(parameters, call).optional()?)
    }

    pub fn with_id(&self, pid: i64, id: i64) -> Result<Option<Call>, Fault> {
        self.find("SELECT id, name, arguments FROM temp.launch WHERE pid = ? AND id = ?", [pid, id])
    }

    /// The HIP call that a thread was in at some time.
    pub fn around(&self, pid: i64, tid: i64, time: i64) -> Result<Option<Call>, Fault> {
        let sql = "SELECT id, name, arguments FROM
                   (SELECT * FROM temp.launch WHERE pid = ?1 AND tid = ?2 AND start <= ?3 ORDER BY start DESC LIMIT 1)
                   WHERE stop >= ?3";
        self.find(sql, [pid, tid, time])
    }

    /// When the HSA call with this id began, and the bytes that it copies, which are its fifth argument.
    pub fn transfer(&self, pid: i64, id: i64) -> Result<Option<(i64, Option<u64>)>, Fault> {
        let sql = "SELECT start, name, arguments FROM temp.transfer WHERE pid = ? AND id = ?";
        Ok(self.find(sql, [pid, id])?.map(|Call { correlation: start, name, arguments }| {
            let size = arguments.split(", ").nth(4).filter(|_| !name.ends_with("_rect"));
            (start as i64, size.and_then(|size| size.parse().ok()))
        }))
    }
}

/// The number in brackets after a name that follows a space or a brace.
fn number(arguments: &str, name: &str) -> Option<u64> {
    let is_whole = |&(at, _): &(usize, &str)| {
        arguments[..at].ends_with([' ', '{']) && arguments[at + name.len()..].starts_with('(')
    };
    let (at, _) = arguments.match_indices(name).find(is_whole)?;
    arguments[at + name.len() + 1..].split([')', '}']).next()?.parse().ok()
}

impl Call {
    pub fn bytes(&self) -> Option<u64> {
        let number = |name| number(&self.arguments, name);
        number("sizeBytes").or_else(|| number("width")?.checked_mul(number("height")?))
    }

    /// A text that names the two ends of its copy, if it has one.
    pub fn direction(&self) -> Option<&str> {
        let kind = COPY_KINDS.get(number(&self.arguments, "kind")? as usize);
        kind.copied()
    }

    /// The grid in work-items and the workgroup. Older versions print `dim3` as `{}`.
    pub fn shape(&self) -> Option<([u32; 3], [u32; 3])> {
        let small = |size: Option<u64>| u32::try_from(size?).ok();
        let whole = |[x, y, z]: [Option<u32>; 3]| Some([x?, y?, z?]);
        let members = |name: &str| {
            let value =
                self.arguments.split_once(&format!(" {name}("))?.1.split_inclusive('}').next()?;
            whole(["x", "y", "z"].map(|axis| small(number(value, axis))))
        };
        let apart = |name: &str| {
            whole(
                ["X", "Y", "Z"]
                    .map(|axis| small(number(&self.arguments, &format!("{name}{axis}")))),
            )
        };
        let (groups, workgroup) = match () {
            _ if self.arguments.contains(" globalWorkSizeX(") => {
                return apart("globalWorkSize").zip(apart("localWorkSize"));
            }
            _ if self.arguments.contains(" gridDimX(") => (apart("gridDim")?, apart("blockDim")?),
            _ => (members("numBlocks")?, members("dimBlocks")?),
        };
        Some(([0, 1, 2].map(|axis| groups[axis].saturating_mul(workgroup[axis])), workgroup))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_launch_call_gives_its_grid_in_work_items() {
        let shape =
            |arguments: &str| Call { arguments: arguments.into(), ..Call::default() }.shape();
        let expected = Some(([256, 2, 1], [64, 1, 1]));
        for arguments in [
            "( kernel(k(int)) numBlocks({z(1) y(2) x(4}) dimBlocks({z(1) y(1) x(64}) stream(1))",
            "( f(0x1) gridDimX(4) gridDimY(2) gridDimZ(1) blockDimX(64) blockDimY(1) blockDimZ(1))",
            "( globalWorkSizeX(256) globalWorkSizeY(2) globalWorkSizeZ(1) localWorkSizeX(64) localWorkSizeY(1) localWorkSizeZ(1))",
        ] {
            assert_eq!(shape(arguments), expected, "{arguments}");
        }
        assert_eq!(shape("( numBlocks({}) dimBlocks({}) stream(1))"), None);
    }
}
