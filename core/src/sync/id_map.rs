//! The CSV that gives each end user in the traces their id in the store.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::ports::Input;
use crate::source::Decoded;
use crate::{Result, error};

const MOST_BYTES: usize = 64 << 20;

/// From the traces' ids of end users to the store's.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "typescript", derive(ts_rs::TS))]
pub struct IdMap(pub BTreeMap<String, String>);

impl IdMap {
    /// Reads rows of the traces' id and then the store's. A header needs no telling apart: it maps nobody.
    pub async fn read(input: &dyn Input) -> Result<Self> {
        let name = input.name().escape_debug();
        let (mut decoded, mut text) = (Decoded::open(input).await?, Vec::new());
        while let Some(chunk) = decoded.next().await? {
            text.extend_from_slice(&chunk);
            if text.len() > MOST_BYTES {
                return Err(error!(
                    TooLarge,
                    "{name} is over 64 MB; an id map needs only two columns of ids.",
                    "{name} 超过 64 MB；ID 对照表只需要两列 ID。"
                ));
            }
        }
        let Ok(text) = String::from_utf8(text) else {
            return Err(error!(
                BadInput,
                "{name} is not UTF-8; save it as CSV UTF-8.", "{name} 不是 UTF-8 编码；请另存为 CSV UTF-8。"
            ));
        };
        let tables = [b'\t', b';', b','].map(|separator| pairs(&text, separator));
        let mut ids = BTreeMap::new();
        for (line, from, to) in tables.into_iter().max_by_key(Vec::len).unwrap_or_default() {
            let shown = from.escape_debug().to_string();
            if ids.insert(from, to.clone()).is_some_and(|earlier| earlier != to) {
                return Err(error!(
                    BadInput,
                    "Line {line} of {name} gives {shown} a second, different id; keep one of them.",
                    "{name} 第 {line} 行为 {shown} 指定了另一个不同的 ID；请只保留一个。"
                ));
            }
        }
        if ids.is_empty() {
            return Err(error!(
                BadInput,
                "{name} has no row of two ids; write the id in the traces first, and then the id in the store.",
                "{name} 中没有包含两个 ID 的行；请在第一列填写 Trace 中的 ID，第二列填写存储中的 ID。"
            ));
        }
        Ok(Self(ids))
    }
}

/// A title, an empty row and a person with no id yet are all passed over.
fn pairs(text: &str, separator: u8) -> Vec<(u64, String, String)> {
    let mut builder = csv::ReaderBuilder::new();
    let reader = builder
        .has_headers(false)
        .flexible(true)
        .trim(csv::Trim::All)
        .delimiter(separator)
        .from_reader(text.as_bytes());
    let pair = |row: csv::StringRecord| {
        let cell = |index| row.get(index).filter(|cell| !cell.is_empty()).map(str::to_owned);
        Some((row.position()?.line(), cell(0)?, cell(1)?))
    };
    reader.into_records().flatten().filter_map(pair).collect()
}
