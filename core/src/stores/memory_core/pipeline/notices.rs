//! What people are told about the pipeline.

use super::temporary::NUDGE_USER_ID;
use crate::stores::extraction::{Unextracted, UnextractedCause};
use crate::{Error, Text, error, text};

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

pub(super) fn still_busy(waited_ms: u64) -> Text {
    text!(
        "Memory Core's pipeline is still busy after {waited_ms} ms; going on while it works in the background.",
        "等待 {waited_ms} 毫秒后 Memory Core 的流水线仍在忙；将继续执行，它会在后台处理。"
    )
}

pub(super) fn no_status() -> Text {
    text!(
        "This Gateway has no status route, as in service mode, so memferry paces its writes by the generation log. It cannot see whether an extraction that gave no memory ever started.",
        "该网关没有状态接口（如服务模式），因此 memferry 改按生成日志控制写入节奏；对于没有产生记忆的提取，无法确认它是否真的开始过。"
    )
}

pub(super) fn no_log(Text { en, zh }: Text) -> Text {
    text!(
        "Memory Core's generation log cannot be read, so memferry cannot see which conversations give memories. {en}",
        "无法读取 Memory Core 的生成日志，因此看不到哪些对话生成了记忆。{zh}"
    )
}

pub(super) fn leaving_room() -> Text {
    text!(
        "New sessions now go only as fast as Memory Core sums them up, so that its live traffic is not held up.",
        "为避免阻塞线上流量，新会话的写入速度将与 Memory Core 汇总会话的速度保持一致。"
    )
}

pub(super) fn nudging() -> Text {
    text!(
        "Memory Core would not extract all of some sessions by itself, so memferry starts it with temporary rows under the user id {NUDGE_USER_ID}. They never reach the model, and are deleted again.",
        "有些会话 Memory Core 不会自行提取完整，因此 memferry 会在用户 ID {NUDGE_USER_ID} 下写入临时记录来触发提取。这些记录不会交给模型，用后即删。"
    )
}

pub(super) fn temporary_rows_refused(Text { en, zh }: Text) -> Text {
    text!(
        "Memory Core refused memferry's temporary rows, so some messages may stay unextracted until a later run, and its model cannot be tested. {en}",
        "Memory Core 拒绝了 memferry 的临时记录，因此部分消息可能要到之后的运行才会提取，也无法测试它的模型。{zh}"
    )
}

pub(super) fn never_started(sessions: usize) -> Text {
    text!(
        "Memory Core started no extraction for {sessions} session(s), even when asked. It may do so on its idle timer; otherwise check its pipeline settings.",
        "即使主动触发，Memory Core 也没有为 {sessions} 个会话启动提取。空闲定时器触发后它可能会提取；否则请检查它的流水线设置。"
    )
}

pub(super) fn extracting_again(sessions: usize) -> Text {
    text!(
        "{sessions} session(s) may hold messages of which there is no memory, so memferry is having those extracted now.",
        "{sessions} 个会话中可能有消息还没有对应的记忆，memferry 正在重新提取这些消息。"
    )
}

pub(super) fn would_extract_again(sessions: usize) -> Text {
    text!(
        "The real run also extracts what an outage kept from the model in {sessions} session(s), which the estimate leaves out.",
        "实际运行时还会补提取 {sessions} 个会话中因故障而遗漏的内容，这部分未计入估算。"
    )
}

pub(super) fn log_is_incomplete(sessions: usize) -> Text {
    text!(
        "{sessions} session(s) are not extracted again: their users have memories that Memory Core's log no longer accounts for, which may have come from them.",
        "{sessions} 个会话不会重新提取：这些用户有一些记忆在 Memory Core 的日志中已查不到来源，可能正是来自这些会话。"
    )
}

pub(super) fn model_untested() -> Text {
    text!(
        "The last conversations gave no memory, and a test message got no answer in time, so memferry cannot tell whether Memory Core's model works. The import goes on; verify it later.",
        "最近的对话没有生成记忆，测试消息也未能及时得到结果，因此无法确认 Memory Core 的模型是否正常。导入将继续，请稍后校验。"
    )
}

pub(super) fn model_is_dead(tests: usize) -> Error {
    let Text { en, zh } = crate::Setting::WaitEvery.advice(text!(
        " If extraction is switched off on purpose, set {WaitEvery} to 0.",
        "如果是有意关闭了提取，请将 {WaitEvery:#} 设为 0。"
    ));
    error!(
        NotExtracted,
        "Memory Core stores messages but makes no memories, even of {tests} test messages, so memferry stopped. Look in the Gateway's log for its model's error, such as a wrong key or a used-up quota. Then run this again: it extracts what was missed, and goes on.{en}",
        "Memory Core 能保存消息却不生成记忆，{tests} 条测试消息也是如此，因此 memferry 已停止。请在网关日志中查看模型的报错（如密钥错误或配额用尽），然后再次运行：遗漏的内容会补提取，导入也会继续。{zh}"
    )
}

pub(super) fn over_the_limit(session_id: &str, calls: u64) -> Text {
    let session = session_id.escape_debug();
    text!(
        "Session {session} alone may take {calls} model calls, so it waits until {MaxModelCalls} is at least that.",
        "仅会话 {session} 就可能需要 {calls} 次模型调用，需将 {MaxModelCalls:#} 调到不低于此数才会写入。"
    )
}

pub(super) fn left_by_undo(shared_memories: usize) -> Vec<Text> {
    let shared = text!(
        "{shared_memories} L1 memories were merged with older ones, also came from other messages, or are missing from the Gateway's log of sources, so by default they stay.",
        "有 {shared_memories} 条 L1 记忆已与更早的记忆合并、同时来自其他消息，或在网关的来源日志中查不到，因此默认保留。"
    );
    let always = text!(
        "Undo cannot remove what the L2 scenario files and the L3 profile took from these messages, nor the Gateway's own JSONL copy on its disk. Forgetting the person removes the first two.",
        "撤销无法移除 L2 场景文件和 L3 画像从这些消息中提炼的内容，也无法移除网关磁盘上的 JSONL 副本。“遗忘”该用户可以删除前两者。"
    );
    (shared_memories > 0).then_some(shared).into_iter().chain([always]).collect()
}
