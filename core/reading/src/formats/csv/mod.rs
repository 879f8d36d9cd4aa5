//! A table, from Opik's page or its command line, perhaps saved again by a spreadsheet.

mod columns;
mod rows;

pub use columns::Columns;
pub use rows::{Row, Rows};
