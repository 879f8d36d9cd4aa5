//! The parameters of a listing or a search, and the rows that they choose.

use std::cmp::Ordering;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::rows::Row;

const TIMES: [&str; 4] = ["start_time", "end_time", "created_at", "last_updated_at"];
const TEXTS: [&str; 6] = ["id", "trace_id", "thread_id", "name", "source", "type"];
const EXCLUDABLE: [&str; 7] = ["input", "output", "metadata", "tags", "usage", "feedback_scores", "comments"];

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Query {
    pub project_id: Option<String>,
    pub project_name: Option<String>,
    pub name: Option<String>,
    pub page: Option<usize>,
    pub size: Option<usize>,
    pub limit: Option<usize>,
    pub last_retrieved_id: Option<String>,
    pub truncate: Option<bool>,
    pub exclude: Vec<String>,
    pub sorting: Vec<Sorting>,
    trace_id: Option<String>,
    from_time: Option<String>,
    to_time: Option<String>,
    filters: Vec<Filter>,
}

#[derive(Deserialize)]
pub struct Sorting {
    pub field: String,
    pub direction: String,
}

#[derive(Deserialize)]
struct Filter {
    field: String,
    operator: String,
    value: String,
}

impl Query {
    /// Fails with the validation error that Opik would give.
    pub fn parse(parameters: &Value) -> Result<Self, String> {
        let query = Self::deserialize(parameters).map_err(|error| error.to_string())?;
        if let Some(unknown) = query.exclude.iter().find(|name| !EXCLUDABLE.contains(&name.as_str())) {
            return Err(format!("Invalid query param exclude '{unknown}'"));
        }
        if query.limit.is_some_and(|limit| !(1..=2000).contains(&limit)) || query.page == Some(0) {
            return Err("limit or page is out of range".into());
        }
        for Filter { field, operator, value } in &query.filters {
            let is_time = TIMES.contains(&field.as_str()) && instant(value).is_some() && !value.contains('+');
            let is_refused = field == "trace_id" && matches!(operator.as_str(), ">=" | "<=");
            if is_refused
                || !(is_time || TEXTS.contains(&field.as_str()))
                || holds(operator, Ordering::Equal).is_none()
            {
                return Err(format!("Invalid operator '{operator}' for field '{field}'"));
            }
        }
        Ok(query)
    }

    pub fn chooses(&self, id: &str, row: &Row) -> bool {
        let in_id = || i64::from_str_radix(id.replace('-', "").get(..12)?, 16).ok();
        let millis = |bound: &String| instant(bound).map(|time| time.as_millisecond());
        self.trace_id.as_ref().is_none_or(|trace| row.fields["trace_id"] == *trace)
            && self.from_time.as_ref().is_none_or(|from| in_id() >= millis(from))
            && self.to_time.as_ref().is_none_or(|to| in_id() <= millis(to))
            && self.filters.iter().all(|filter| filter.passes(row))
    }
}

impl Filter {
    fn passes(&self, row: &Row) -> bool {
        let Some(actual) = row.fields[&self.field].as_str() else { return false };
        let order = if TIMES.contains(&self.field.as_str()) {
            instant(actual).cmp(&instant(&self.value))
        } else {
            actual.to_lowercase().cmp(&self.value.to_lowercase())
        };
        holds(&self.operator, order) == Some(true)
    }
}

fn holds(operator: &str, order: Ordering) -> Option<bool> {
    Some(match operator {
        "=" => order.is_eq(),
        "!=" => order.is_ne(),
        ">" => order.is_gt(),
        ">=" => order.is_ge(),
        "<" => order.is_lt(),
        "<=" => order.is_le(),
        _ => return None,
    })
}

pub fn instant(text: &str) -> Option<Timestamp> {
    text.parse().ok()
}
