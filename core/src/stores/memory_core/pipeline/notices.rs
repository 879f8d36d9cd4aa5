//! What people are told about the pipeline.

use crate::stores::extraction::{Unextracted, UnextractedCause};
use crate::{Text, text};

pub(super) fn unextracted(found: &Unextracted) -> Text {
    let (session, count) = (found.session_id.escape_debug(), found.messages);
    match found.cause {
        UnextractedCause::IgnoredSession => text!(
            "Session {session}: {count} message(s) can be stored but will not be extracted, since Memory Core ignores session ids that start with temp: or hold :subagent:.",
            "会话 {session}：{count} 条消息可以保存，但不会被提取，因为 Memory Core 会忽略以 temp: 开头或含有 :subagent: 的会话 ID。"
        ),
        UnextractedCause::Command => text!(
            "Session {session}: {count} message(s) can be stored but will not be extracted, since Memory Core takes text that starts with / for a command.",
            "会话 {session}：{count} 条消息可以保存，但不会被提取，因为 Memory Core 把以 / 开头的文本当作命令。"
        ),
    }
}

pub(super) fn unpaced() -> Text {
    text!(
        "With {WaitEvery} at 0 the writes are not paced, and Memory Core may leave the ends of a few long sessions unextracted.",
        "{WaitEvery:#} 为 0 时写入不会等待流水线，Memory Core 可能漏掉少数长会话的末尾而不提取。"
    )
}

pub(super) fn on_timer(sessions: u64) -> Text {
    text!(
        "The last messages of {sessions} session(s) may be extracted only after ten minutes, when Memory Core's idle timer fires; keep it running until then.",
        "{sessions} 个会话的最后几条消息可能要等十分钟，待 Memory Core 的空闲定时器触发后才会提取；在此之前请保持它运行。"
    )
}

pub(super) fn left_by_undo(shared_memories: usize) -> Vec<Text> {
    let shared = text!(
        "{shared_memories} L1 memories were merged with older ones, also came from other messages, or are missing from the Gateway's log of sources, so by default they stay.",
        "有 {shared_memories} 条 L1 记忆已与更早的记忆合并、同时来自其他消息，或在网关的来源日志中查不到，因此默认保留。"
    );
    let always = text!(
        "Undo cannot remove what the L2 scenario files and the L3 profile took from these messages, nor the Gateway's own JSONL copy on its disk.",
        "撤销无法移除 L2 场景文件和 L3 画像从这些消息中提炼的内容，也无法移除网关磁盘上的 JSONL 副本。"
    );
    (shared_memories > 0).then_some(shared).into_iter().chain([always]).collect()
}
