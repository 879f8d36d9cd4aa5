//! The CSV that gives each end user in the traces their id in the store, and perhaps their agent.

use std::collections::BTreeMap;

use csv::StringRecord;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::ports::Input;
use crate::source::Decoded;
use crate::{Result, error};

const MOST_BYTES: usize = 64 << 20;
/// Of two that fit equally well, the later is taken.
const SEPARATORS: [u8; 4] = *b"|,;\t";
/// What a header may call the column of agents, without letter case, spaces and punctuation.
const AGENT_HEADINGS: [&str; 6] = ["agent", "agentid", "assistant", "assistantid", "智能体", "智能体id"];

/// From the traces' ids of end users to the store's.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct IdMap(pub BTreeMap<String, String>);

/// All that the file says.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct IdTable {
    pub ids: IdMap,
    /// Agents by the store's user id. Empty unless a header names a column of agents.
    pub agents: BTreeMap<String, String>,
}

impl IdTable {
    /// Reads rows of the traces' id and then the store's. A title, an empty row and a person with no id yet are
    /// passed over. A header that names no agents needs no telling apart: it maps nobody.
    pub async fn read(input: &dyn Input) -> Result<Self> {
        let name = input.name().escape_debug().to_string();
        let rows = rows(&text_of(input, &name).await?);
        let header = Header::of(&rows);
        let mut table = Self::default();
        for row in &rows[header.map_or(0, |header| header.row + 1)..] {
            let is_header_again = header.is_some_and(|header| rows[header.row] == *row);
            let ids = header.map_or_else(|| first_two(row.iter()), |header| header.ids_in(row));
            let Some((from, to)) = ids.filter(|_| !is_header_again) else { continue };
            let line = row.position().map_or(0, csv::Position::line);
            let agent = header.and_then(|header| row.get(header.agents)).filter(|agent| !agent.is_empty());
            [from, to].into_iter().chain(agent).try_for_each(|id| expect_no_stray_quote(id, line, &name))?;
            insert(&mut table.ids.0, from, to, line, &name)?;
            agent.map_or(Ok(()), |agent| insert(&mut table.agents, to, agent, line, &name))?;
        }
        if table.ids.0.is_empty() {
            return Err(error!(
                BadInput,
                "{name} has no row of two ids; write the id in the traces first, then a comma, and then the id in the store.",
                "{name} 中没有包含两个 ID 的行；请在第一列填写 Trace 中的 ID，第二列填写存储中的 ID，用英文逗号分隔。"
            ));
        }
        Ok(table)
    }
}

/// A header that names a column of agents.
#[derive(Clone, Copy)]
struct Header {
    row: usize,
    agents: usize,
    /// There is only one other column, so people keep their ids.
    keeps_ids: bool,
}

impl Header {
    /// A title may have two cells, but seldom three.
    fn of(rows: &[StringRecord]) -> Option<Self> {
        let width = |row: &StringRecord| row.iter().filter(|cell| !cell.is_empty()).count();
        let row = [3, 2].into_iter().find_map(|least| rows.iter().position(|row| width(row) >= least))?;
        let agents = rows[row].iter().position(is_agent_heading)?;
        Some(Self { row, agents, keeps_ids: width(&rows[row]) == 2 })
    }

    fn ids_in(self, row: &StringRecord) -> Option<(&str, &str)> {
        let mut cells = row.iter().enumerate().filter(|(at, _)| *at != self.agents).map(|(_, cell)| cell);
        if self.keeps_ids { first_two([cells.next()?; 2].into_iter()) } else { first_two(cells) }
    }
}

async fn text_of(input: &dyn Input, name: &str) -> Result<String> {
    let text = Decoded::open(input).await?.whole(MOST_BYTES).await?.ok_or_else(|| {
        error!(
            TooLarge,
            "{name} is over 64 MB; an id map needs only two columns of ids.",
            "{name} 超过 64 MB；ID 对照表只需要两列 ID。"
        )
    })?;
    String::from_utf8(text).map_err(|_| {
        error!(
            BadInput,
            "{name} is not UTF-8; save it as CSV UTF-8.", "{name} 不是 UTF-8 编码；请另存为 CSV UTF-8。"
        )
    })
}

/// Cut at the separator that gives most rows two ids with no other separator in them, or else two ids at all.
fn rows(text: &str) -> Vec<StringRecord> {
    // The library takes a quote for one only at the very start of a cell, and people type a space before it.
    let pieces = text.split('"').enumerate();
    let text =
        pieces.map(|(at, piece)| if at % 2 == 0 { piece.trim_end_matches(' ') } else { piece }).join("\"");
    let cut = |separator| -> Vec<_> {
        let mut builder = csv::ReaderBuilder::new();
        builder.has_headers(false).flexible(true).trim(csv::Trim::All).delimiter(separator);
        builder.from_reader(text.as_bytes()).into_records().flatten().collect()
    };
    let fit = |rows: &Vec<StringRecord>| {
        let pairs = || rows.iter().filter_map(|row| first_two(row.iter()));
        let is_plain = |id: &str| !id.contains([',', ';', '\t']);
        (pairs().filter(|(from, to)| is_plain(from) && is_plain(to)).count(), pairs().count())
    };
    SEPARATORS.into_iter().map(cut).max_by_key(fit).unwrap_or_default()
}

fn first_two<'c>(mut cells: impl Iterator<Item = &'c str>) -> Option<(&'c str, &'c str)> {
    cells.next_tuple().filter(|(from, to): &(&str, &str)| !from.is_empty() && !to.is_empty())
}

fn is_agent_heading(cell: &str) -> bool {
    let letters: String = cell.to_lowercase().chars().filter(|letter| letter.is_alphanumeric()).collect();
    AGENT_HEADINGS.contains(&&*letters)
}

fn expect_no_stray_quote(id: &str, line: u64, name: &str) -> Result<()> {
    if !id.contains(['"', '“', '”', '\n']) && !id.starts_with(['\'', '‘']) {
        return Ok(());
    }
    Err(error!(
        BadInput,
        "Line {line} of {name} has an id with a quote mark or a line break in it; take it out, or enclose the id in a pair of straight double quotes.",
        "{name} 第 {line} 行的 ID 含有引号或换行；请去掉它，或用一对英文双引号括起该 ID。"
    ))
}

fn insert(map: &mut BTreeMap<String, String>, key: &str, id: &str, line: u64, name: &str) -> Result<()> {
    if map.insert(key.to_owned(), id.to_owned()).is_none_or(|earlier| earlier == id) {
        return Ok(());
    }
    let key = key.escape_debug();
    Err(error!(
        BadInput,
        "Line {line} of {name} gives {key} a second, different id; keep one of them, and have the traces' ids in the first column.",
        "{name} 第 {line} 行为 {key} 指定了另一个不同的 ID；请只保留一个，并确认第一列是 Trace 中的 ID。"
    ))
}
