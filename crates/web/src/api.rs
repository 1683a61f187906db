//! What stands between a page and its data.

use std::fmt::Display;
use std::str::FromStr;

use gfxprof_base::{in_order, threads};
use serde::Serialize;

/// JSON.
pub type Answer = Result<Vec<u8>, ApiError>;
/// Requests ("route?query"), each with its answer.
pub type Saved = Vec<(String, Vec<u8>)>;
pub type Parameters = Vec<(String, String)>;

pub trait Api: Send + Sync {
    fn answer(&self, route: &str, query: &Query) -> Answer;

    /// What a saved page carries. It is sent to others, so it holds only what the command line selects.
    fn saved(&self) -> Result<Saved, ApiError>;

    /// May begin work in the background, as the server starts.
    fn prepare(&self) {}
}

#[derive(Debug, thiserror::Error)]
pub enum ApiError {
    /// The filters select nothing. People type them, so this is a state of the page and no fault.
    #[error("{message}")]
    Refused {
        /// The filter at fault; none when each is sound and they share no dispatch.
        field: Option<&'static str>,
        message: String,
    },
    #[error("{0}")]
    BadRequest(String),
    #[error("not found")]
    NotFound,
    #[error("{0}")]
    Failed(String),
}

impl ApiError {
    pub fn refused(field: Option<&'static str>, cause: impl Display) -> Self {
        Self::Refused { field, message: cause.to_string() }
    }

    pub fn bad_request(cause: impl Display) -> Self {
        Self::BadRequest(cause.to_string())
    }
}

impl From<std::io::Error> for ApiError {
    fn from(error: std::io::Error) -> Self {
        Self::Failed(error.to_string())
    }
}

impl From<gfxprof_counters::Error> for ApiError {
    fn from(error: gfxprof_counters::Error) -> Self {
        match error {
            gfxprof_counters::Error::Select(error) => Self::refused(None, error),
            error => Self::Failed(error.to_string()),
        }
    }
}

impl From<gfxprof_import::Error> for ApiError {
    fn from(error: gfxprof_import::Error) -> Self {
        gfxprof_counters::Error::from(error).into()
    }
}

pub struct Query(Parameters);

impl Query {
    /// The route and the query of "route?query".
    pub fn split(request: &str) -> (&str, Self) {
        let (route, query) = request.split_once('?').unwrap_or((request, ""));
        (route, Self(form_urlencoded::parse(query.as_bytes()).into_owned().collect()))
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.all(name).first().copied()
    }

    pub fn all(&self, name: &str) -> Vec<&str> {
        self.0.iter().filter(|(key, _)| key == name).map(|(_, value)| value.as_str()).collect()
    }

    pub fn parse_all<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Vec<T>, ApiError> {
        let parsed: Result<_, _> = self.all(name).into_iter().map(str::parse).collect();
        parsed.map_err(|error| ApiError::BadRequest(format!("{name}: {error}")))
    }

    pub fn parse<T: FromStr<Err: Display>>(&self, name: &str) -> Result<Option<T>, ApiError> {
        Ok(self.parse_all(name)?.into_iter().next())
    }

    pub fn required<T: FromStr<Err: Display>>(&self, name: &str) -> Result<T, ApiError> {
        self.parse(name)?.ok_or_else(|| ApiError::BadRequest(format!("{name} is missing")))
    }
}

/// Spells "route?query".
pub fn request(route: &str, parameters: &[(String, String)], more: &[(&str, &str)]) -> String {
    let mut query = form_urlencoded::Serializer::new(String::new());
    format!("{route}?{}", query.extend_pairs(parameters).extend_pairs(more).finish())
}

pub fn json(value: &impl Serialize) -> Answer {
    Ok(serde_json::to_vec(value).map_err(std::io::Error::from)?)
}

/// On all cores.
pub fn answer_all(
    requests: Vec<String>,
    answer: impl Fn(&str, &Query) -> Answer + Sync,
) -> Result<Saved, ApiError> {
    let (mut requests, mut saved) = (requests.into_iter(), Saved::new());
    let work = |_: &mut (), request: String| {
        let (route, query) = Query::split(&request);
        let answer = answer(route, &query)?;
        Ok::<_, ApiError>((request, answer))
    };
    let keep = |answered| {
        saved.push(answered);
        Ok(())
    };
    in_order(threads(), || (), |_| Ok(requests.next()), work, keep)?;
    Ok(saved)
}
