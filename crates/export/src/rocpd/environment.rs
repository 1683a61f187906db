/// What becomes of the environment variables that rocprofv3 records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Environment {
    Blank,
    Keep,
}
