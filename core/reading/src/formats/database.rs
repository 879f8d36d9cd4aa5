//! An app's SQLite database. A host that has SQLite runs the queries, and a format reads what they give.

use super::FORMATS;

/// Whether the database has a table with a column.
pub type HasColumn<'a> = &'a dyn Fn(&str, &str) -> bool;

/// Each cell of the results, in order, is null, a line of JSON, or such a line compressed. There are no queries for a
/// database that no format knows.
pub fn database_queries(has: HasColumn<'_>) -> Vec<String> {
    FORMATS.iter().map(|format| (format.queries)(has)).find(|queries| !queries.is_empty()).unwrap_or_default()
}
