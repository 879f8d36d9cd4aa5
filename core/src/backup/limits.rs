//! AgentArts' limits for one file, which are also ours for one task.

use crate::{Result, error};

pub(crate) const MOST_RECORDS: u64 = 1_000_000;
pub(crate) const MOST_BYTES: u64 = 1024 << 20;

pub(crate) fn within_limits(records: u64, bytes: u64) -> Result<()> {
    if records <= MOST_RECORDS && bytes <= MOST_BYTES {
        return Ok(());
    }
    Err(error!(
        TooLarge,
        "One task takes at most 1,000,000 records and 1024 MB, so nothing was written; import one file, or a few users of a store, at a time.",
        "单个任务最多处理 1,000,000 条记录和 1024 MB，因此未写入任何内容；请每次只导入一个文件，或存储中的部分用户。"
    ))
}
